"""The spellings of names, and what each name has been declared to be."""

import re
import unicodedata
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from oddsproof.proofs.language.syntax import Range

_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho "
    "varsigma sigma tau upsilon phi chi psi omega"
)
GREEK = {chr(ord("α") + index): name for index, name in enumerate(_GREEK_NAMES.split())}
GREEK |= {letter.upper(): name.title() for letter, name in GREEK.items()}

LETTER = r"[^\W\d_⁰¹²³⁴-⁹¼-¾₀-ₜ]"
WORD_CHARACTER = r"[^\W⁰¹²³⁴-⁹¼-¾]"
STYLED_WORD = r"\\(?:text(?:it|rm)?|math(?:bf|it|rm|bb|cal|sf)|boldsymbol|operatorname)\{\\?\w+\}"
_ACCENT = r"\\(?:wide)?(hat|tilde|bar|overline)"
_SYMBOL = rf"(?:{STYLED_WORD}|\\[a-zA-Z]+|{LETTER})"
SUBSCRIPT = rf"_\{{(?:{STYLED_WORD}|[\w\\ ])+\}}|_{STYLED_WORD}|_\\[a-zA-Z]+"
ACCENTED_SYMBOL = rf"{_ACCENT}(?: *\{{ *({_SYMBOL})(_\w|{SUBSCRIPT})? *\}}| +({_SYMBOL}))"
_MARKUP = r"\\(text(it|rm)?|math(bf|it|rm|bb|cal|sf)|boldsymbol|operatorname)\{|\\var|[\\{} ]"


@lru_cache(maxsize=4096)
def normalize_name(spelling: str) -> str:
    r"""Return one name for θ, \theta and theta; for w_{x}, w_x and wₓ; for \hat{y} and y_hat."""
    if spelling.isascii() and spelling.isidentifier():
        return spelling
    text = re.sub(ACCENTED_SYMBOL, r"\2\4_\1\3", spelling).replace("_overline", "_bar")
    text = re.sub(r"_?([₀-ₜᵢⱼ]+)", r"_\1", text).replace("′", "'")
    text = re.sub(_MARKUP, "", unicodedata.normalize("NFKC", text))
    return "".join(GREEK.get(letter, letter) for letter in text)


def is_unknown_command(spelling: str) -> bool:
    r"""Return whether `spelling` is a TeX command, such as \pm, that is not known as a letter."""
    is_command = re.fullmatch(r"\\[a-zA-Z]+", spelling) is not None
    return is_command and normalize_name(spelling) not in (*GREEK.values(), "ell")


class SymbolKind(Enum):
    NUMBER = auto()
    INTEGER = auto()
    EVENT = auto()
    FUNCTION = auto()
    ARRAY = auto()


class Symbol(NamedTuple):
    kind: SymbolKind
    ranges: tuple[Range, ...] = ()
    """The declared ranges of an array's indices, or the range of an `index`."""
    dependencies: frozenset[str] = frozenset()
    """The names that a definition depends on, directly or through other definitions."""
    is_bound: bool = False
    is_definition: bool = False
    arguments: tuple[str, ...] = ()
    """The declared names that may follow a number in brackets, as `w` does in `L(w)`."""
