"""Split one logical line into tokens, and step through them."""

import re
from collections import ChainMap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from oddsproof.proofs.language import names
from oddsproof.proofs.language.names import Symbol, SymbolKind, normalize_name
from oddsproof.proofs.language.syntax import RESERVED_FUNCTIONS, Location, SourceError

MAX_NESTING_DEPTH = 100

RELATIONS = ("=", "!=", "<", "<=", ">", ">=")
BRACKETS = {"(": ")", "[": "]", "{": "}", r"\{": r"\}"}
CLOSING_BRACKETS = tuple(BRACKETS.values())

# The kind of each fixed token, and its other spellings.
_SPELLINGS = {
    "=": r":= \coloneqq \triangleq",
    "!=": r"≠ \ne \neq \not=",
    "<": r"\lt",
    "<=": r"≤ ⩽ \le \leq \leqslant",
    ">": r"\gt",
    ">=": r"≥ ⩾ \ge \geq \geqslant",
    "-": "− ‐ ‑ –",
    "*": r"· × ⋅ ∙ ∗ \cdot \times \ast",
    "/": r"÷ ∕ ⁄ \div",
    "^": "**",
    "~": r"¬ ∼ \neg \lnot \sim",
    "&": r"∩ ∧ \cap \land \wedge \&",
    "∪": r"∨ \cup \lor \vee",
    "|": r"∣ \mid \vert",
    "‖": r"∥ \| \Vert \parallel",
    "≈": r"\approx",
    "⊥": r"\perp",
    "->": r"→ \to \rightarrow",
    "⇒": r"⟹ \implies \Rightarrow \Longrightarrow",
    "⇔": r"⟺ \iff \Leftrightarrow \Longleftrightarrow",
    "∞": r"\infty",
    "∂": r"\partial",
    "∑": r"\sum",
    "∏": r"\prod",
    r"\frac": r"\dfrac \tfrac \cfrac",
    r"\bar": r"\overline",
    r"\lvert": r"\left| \left\vert \bigl| \Bigl|",
    r"\rvert": r"\right| \right\vert \bigr| \Bigr|",
    r"\{": r"\lbrace",
    r"\}": r"\rbrace",
    **dict.fromkeys([*"+()[]{},:", "..", r"\lim", r"\complement"], ""),
}
_KINDS = {
    spelling: kind for kind, others in _SPELLINGS.items() for spelling in [kind, *others.split()]
}
_KEYWORDS = {"and": "&", "or": "∪", "not": "~", "given": "|"}
_OPERAND_ENDS = ("name", "number", *CLOSING_BRACKETS)
_FIXED = "|".join(
    re.escape(spelling) + "(?![a-zA-Z])" * (spelling[-1].isalpha() and spelling != r"\sim")
    for spelling in sorted(_KINDS.keys() - {r"\bar", r"\overline"}, key=len, reverse=True)
)
_PATTERNS = {
    # These are skipped too, but no product is implied across them.
    "separator": r"\\q?quad *\([0-9]+-[0-9]+\)(?=[\s$\\]*$)|\\q?quad(?![a-zA-Z])|\\\\|\$"
    r"|\\(?:begin|end)\{aligned\}|\\tag\{[\w.-]+\}|& *(?=[=<>≤≥≠⩽⩾]|!=|\\(?:[lgn]eq?|[lg]t"
    r"|[lg]eqslant)(?![a-zA-Z]))",
    "⊥": r"[⊥⟂⫫]+|\\perp(?:\\!)*\\perp\b",
    "side": r"(?:\^\{[-−+]\}|\^?[-−+])(?= *[)}])",  # of a limit, as in `x -> 0+`
    "fixed": _FIXED,
    "_": r"(?<=[∑∏)\]}^])_|_(?!\w)|(?<=\\sum|\\lim|prod|mits)_",  # Elsewhere it starts a name.
    "space": r"\\(?:left|middle|right|[bB]igg?[lrm]?|(?:no)?limits|(?:display|text)style)"
    r"(?![a-zA-Z])|\\[,;:! ]|[\s\u200b\ufeff]+",
    "function": r"√|\\log_(?:[0-9]|\{[0-9]+\})|\\(?:ln|log|exp|sqrt|tanh|min|max)(?![a-zA-Z_])",
    "superscript": "⁻?[⁰¹²³⁴-⁹]+",
    "number": r"(?:[0-9]+(?:\.(?!\.)[0-9]*)?|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?",
    "name": rf"(?:\\Delta ?(?=\w|\\(?:theta|beta|text|math)))?(?:{names.ACCENTED_SYMBOL}"
    rf"|{names.STYLED_WORD}|(?!\\(?:bar|overline)\b)\\?(?!\d){names.WORD_CHARACTER})"
    rf"(?:{names.SUBSCRIPT}|{names.WORD_CHARACTER})*['′]*",
    "overline": r"\\(?:bar|overline)",
    "invalid": r"\\?.",
}
_KIND_OF_GROUP = {f"group{index}": kind for index, kind in enumerate(_PATTERNS)}
_TOKEN = re.compile(
    "|".join(f"(?P<{group}>{_PATTERNS[kind]})" for group, kind in _KIND_OF_GROUP.items()),
    re.DOTALL,
)


class Token(NamedTuple):
    kind: str
    text: str
    start: int
    follows_separator: bool = False

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def name(self) -> str:
        """The normalized name of a name or a function, and otherwise the empty string."""
        is_named = self.kind in ("name", "function")
        return normalize_name(self.text).replace("√", "sqrt") if is_named else ""


class SourceLine(NamedTuple):
    """One statement's text. `locate` maps an offset in it to a location in the file."""

    text: str
    locate: Callable[[int], Location]
    is_typeset: bool = False
    """Whether TeX typesets the text, so that braces are invisible and `x^10` is x¹0."""


def tokenize(text: str, offset: int = 0) -> list[Token]:
    tokens, follows_separator = list[Token](), False
    for match in _TOKEN.finditer(text):
        kind, spelling = _KIND_OF_GROUP[match.lastgroup or ""], match[0]
        if kind in ("space", "separator"):
            follows_separator |= kind == "separator"
            continue
        if kind in ("fixed", "overline"):
            kind = _KINDS[spelling]
        elif kind == "name":
            kind = _classify_word(spelling, tokens)
        tokens.append(Token(kind, spelling, offset + match.start(), follows_separator))
        follows_separator = False
    return tokens


def _classify_word(spelling: str, preceding: list[Token]) -> str:
    """Return the kind of a word. `OR` is an operator only after an operand, so it can be a name."""
    if normalize_name(spelling) in RESERVED_FUNCTIONS:
        return "function"
    kind = _KEYWORDS.get(spelling.lower(), "name")
    if spelling.islower() or kind == "~":
        return kind
    has_operand = len(preceding) > 1 and preceding[-1].text != "of"  # The first is a keyword.
    return kind if has_operand and preceding[-1].kind in _OPERAND_ENDS else "name"


class TokenStream:
    """A cursor over the tokens of one line, with the symbols that are in scope."""

    def __init__(self, line: SourceLine, symbols: dict[str, Symbol]) -> None:
        self.line, self.symbols = line, ChainMap(symbols)
        self.tokens = [*tokenize(line.text), Token("end", "", len(line.text.rstrip()))]
        self.index = self.depth = 0
        self.is_inside_bars = False
        if line.is_typeset:
            self._refuse_mixed_fonts()

    def _refuse_mixed_fonts(self) -> None:
        r"""Refuse \mathcal{L} beside L: they are one name here, but two symbols in print."""
        spellings: dict[str, tuple[list[str], str]] = {}
        for token in self.tokens:
            fonts = re.findall(r"\\(?:math(?:cal|bb|bf|sf)|boldsymbol|var)", token.text)
            first_fonts, first_text = spellings.setdefault(token.name, (fonts, token.text))
            if token.name and fonts != first_fonts:
                readings = f"the same symbol as {first_text}", "another symbol, with its own name"
                raise self.make_ambiguity_error(token, *readings)

    def peek(self, distance: int = 0) -> Token:
        return self.tokens[min(self.index + distance, len(self.tokens) - 1)]

    def advance(self) -> Token:
        token = self.peek()
        self.index += token.kind != "end"
        return token

    def accept(self, *kinds: str) -> Token | None:
        return self.advance() if self.tokens[self.index].kind in kinds else None

    def accept_words(self, *words: str) -> bool:
        """Consume `words` if they are next. They are keywords only where the grammar asks."""
        is_match = all(self.peek(index).text.lower() == word for index, word in enumerate(words))
        self.index += is_match * len(words)
        return is_match

    def expect(self, kind: str, advice: str = "") -> Token:
        if token := self.accept(kind):
            return token
        raise self.make_error(advice) if advice else UnexpectedTokenError(self.peek())

    def replace_token(self, tokens: list[Token]) -> None:
        first = tokens[0]._replace(follows_separator=self.peek().follows_separator)
        self.tokens[self.index : self.index + 1] = [first, *tokens[1:]]

    def scan_level(self, distance: int = 0) -> Iterator[tuple[int, Token]]:
        """Yield the distance and token of each token outside brackets, up to the closing one."""
        depth = 0
        for index in range(self.index + distance, len(self.tokens)):
            token = self.tokens[index]
            if depth == 0 or token.kind == "end":
                yield index - self.index, token
            depth += (token.kind in BRACKETS) - (token.kind in CLOSING_BRACKETS)
            if depth < 0:
                return

    def get_kind(self, name: str) -> SymbolKind | None:
        symbol = self.symbols.get(name)
        return symbol.kind if symbol else None

    def is_bound(self, name: str) -> bool:
        return name in self.symbols and self.symbols[name].is_bound

    @contextmanager
    def bind_names(self, *bound_names: str, kind: SymbolKind) -> Iterator[None]:
        self.symbols.maps.insert(0, dict.fromkeys(bound_names, Symbol(kind, is_bound=True)))
        try:
            yield
        finally:
            del self.symbols.maps[0]

    @contextmanager
    def limit_nesting(self) -> Iterator[None]:
        if self.depth > MAX_NESTING_DEPTH:
            raise self.make_error(f"this is nested more than {MAX_NESTING_DEPTH} deep")
        self.depth += 1
        yield
        self.depth -= 1

    @contextmanager
    def enter_brackets(self) -> Iterator[None]:
        """Consume an opening bracket, and its closing bracket after the body has run."""
        opening = self.peek()
        if opening.kind not in BRACKETS:
            raise UnexpectedTokenError(opening)
        self.advance()
        was_inside_bars, self.is_inside_bars = self.is_inside_bars, False
        yield
        self.is_inside_bars, closing = was_inside_bars, BRACKETS[opening.kind]
        if self.accept(closing):
            return
        *_, (_, last) = self.scan_level()
        if last.kind != closing:
            raise self.make_error(f"this `{opening.text}` is never closed by `{closing}`", opening)
        raise UnexpectedTokenError(self.peek())

    def locate(self, token: Token | None = None) -> Location:
        return self.line.locate((token or self.peek()).start)

    def get_text(self, first: Token) -> str:
        """Return the source text from `first` to the last consumed token."""
        return self.line.text[first.start : self.tokens[self.index - 1].end]

    def get_group_text(self, distance: int) -> str:
        """Return the text of the token at `distance`, or of the whole group that it opens."""
        first = last = self.peek(distance)
        if first.kind in BRACKETS:
            *_, (_, last) = self.scan_level(distance + 1)
        return self.line.text[first.start : last.end]

    def make_error(self, cause: str, token: Token | None = None) -> SourceError:
        return SourceError(self.locate(token), cause)

    def make_ambiguity_error(self, token: Token, first: str, second: str) -> AmbiguityError:
        return AmbiguityError(self.locate(token), first, second)


class AmbiguityError(SourceError):
    """Notation with two readings."""

    def __init__(self, location: Location, first: str, second: str) -> None:
        cause = f"this has two readings, `{first}` and `{second}`; write the one that you mean"
        super().__init__(location, cause)
        self.args, self.readings = (location, first, second), (first, second)


class UnexpectedTokenError(Exception):
    """No rule accepts `token`. `diagnostics.explain_token` turns this into a `SourceError`."""

    def __init__(self, token: Token) -> None:
        self.token = token
