"""Split letters that are written together, such as `ad` and `w_ix_i`, into declared names."""

import re

from oddsproof.proofs.language import names
from oddsproof.proofs.language.names import SymbolKind, normalize_name
from oddsproof.proofs.language.parser.tokens import Token, TokenStream, tokenize

MAX_SPLIT_LENGTH = 200

_SYMBOL = rf"{names.ACCENTED_SYMBOL}|{names.STYLED_WORD}|\\[a-zA-Z]+|{names.LETTER}"
_SUFFIX = rf"(?P<subscript>{names.SUBSCRIPT}|_[^\W_]|_$|[₀-ₜᵢⱼ]+)?['′]*"
_LETTER_UNIT = re.compile(rf"(?P<stem>(?:\\Delta ?|Δ)?(?:{_SYMBOL})){_SUFFIX}")
_WORD_UNIT = re.compile(rf"(?P<stem>\w+?(?=_)(?:_hat|_bar|_tilde)?){_SUFFIX}")
# These are more likely words than products of their letters.
_COMMON_WORDS = {
    *re.findall(r"\w+", "sin cos tan sinh cosh tanh min max sum prod lim limit diff Pr var cov"),
    *re.findall(r"\w+", "sgn mod inf oo if in"),
    *names.GREEK.values(),
}


def split_name(stream: TokenStream) -> None:
    """Replace the next token, if it is an undeclared name, by the declared names that it spells."""
    token = stream.peek()
    if token.kind != "name" or token.name in stream.symbols or len(token.text) > MAX_SPLIT_LENGTH:
        return
    if token.name in _COMMON_WORDS:
        return
    pieces: list[Token] = []
    offset = 0
    while offset < len(token.text):
        unit = _WORD_UNIT.match(token.text, offset)
        if not (unit and stream.get_kind(normalize_name(unit["stem"])) is SymbolKind.ARRAY):
            unit = _LETTER_UNIT.match(token.text, offset)
        if not unit or not (unit_tokens := _tokenize_unit(stream, unit, token.start)):
            return
        pieces += unit_tokens
        offset = unit.end()
    stream.replace_token(pieces)


def _tokenize_unit(stream: TokenStream, unit: re.Match[str], offset: int) -> list[Token]:
    """Return the tokens of one letter and its subscript, or none if they are not declared."""
    name, start = normalize_name(unit[0]), offset + unit.start()
    is_last = unit.end() == len(unit.string)
    if name in stream.symbols or (is_last and name in ("e", "P", "N", "sigma")):
        return [Token("name", unit[0], start)]
    stem, subscript = unit["stem"], unit["subscript"]
    if not subscript and (inner := re.search(r"(_.+)\}$", stem)):  # \hat{y_i} is \hat{y}_i.
        stem, subscript = stem[: inner.start()] + "}", inner[1]
    if not subscript or name[-1] == "'":
        return []
    if stream.get_kind(normalize_name(stem)) is not SymbolKind.ARRAY:
        return []
    index_start = start + len(stem)
    index = subscript[1:] if subscript[0] == "_" else "{" + normalize_name(subscript)[1:] + "}"
    stem_tokens = [Token("name", stem, start), Token("_", "_", index_start)]
    return stem_tokens + tokenize(index, index_start + 1)


def split_first_character(stream: TokenStream) -> None:
    r"""Make the next token one character, which is what TeX takes as an argument in `\frac14`."""
    token = stream.peek()
    if token.kind in ("name", "number") and len(token.text) > 1 and token.text[0] != "\\":
        first, rest = token.text[0], token.text[1:]
        stream.replace_token([*tokenize(first, token.start), *tokenize(rest, token.start + 1)])
