"""Rewrite a statement's TeX tokens as a line of the derivation language."""

import re
from collections.abc import Iterator

from oddsproof.proofs.language.parser.tokens import BRACKETS, RELATIONS, SourceLine
from oddsproof.proofs.language.syntax import Location, SourceError
from oddsproof.proofs.manuscripts.markup import PROSE_COMMAND
from oddsproof.proofs.manuscripts.tex import Token, TokenReader, get_kind, make_tokens, wrap_tokens

PUNCTUATION = (",", ".", ";")
_NEGATED_RELATIONS = {"<": ">=", "<=": ">", "=": "!=", ">": "<=", ">=": "<", "!=": "="}


def get_words(token: Token) -> str | None:
    """Return the words of a prose token, or None for any other token."""
    is_prose = token.text.startswith(PROSE_COMMAND + "{")
    return token.text[len(PROSE_COMMAND) + 1 : -1] if is_prose else None


def iterate_top_level(tokens: list[Token]) -> Iterator[tuple[int, Token]]:
    """Yield the index and token of each token outside all brackets and `cases`."""
    depth = 0
    for index, token in enumerate(tokens):
        is_closing = token.text in (*BRACKETS.values(), r"\end{cases}")
        depth += token.text in (*BRACKETS, r"\begin{cases}")
        if depth <= 0 and not is_closing:
            yield index, token
        depth -= is_closing


def validate_brackets(tokens: list[Token]) -> None:
    """Raise SourceError unless brackets pair up, which splitting into statements relies on."""
    unclosed: list[Token] = []
    for token in tokens:
        if token.text in BRACKETS:
            unclosed.append(token)
        elif token.text in BRACKETS.values():
            if not unclosed:
                raise SourceError(token.location, f"this `{token.text}` closes nothing")
            if BRACKETS[unclosed[-1].text] != token.text:
                break
            unclosed.pop()
    if unclosed:
        opening = unclosed[-1]
        cause = f"this `{opening.text}` is never closed by `{BRACKETS[opening.text]}`"
        raise SourceError(opening.location, cause)


def split_top_level(tokens: list[Token], *separators: str) -> list[list[Token]]:
    cuts = [index for index, token in iterate_top_level(tokens) if token.text in separators]
    pairs = zip([-1, *cuts], [*cuts, len(tokens)], strict=True)
    return [tokens[start + 1 : end] for start, end in pairs]


def strip_tokens(tokens: list[Token]) -> list[Token]:
    """Remove the spacing and punctuation at both ends."""
    blanks = (" ", "&", r"\quad", r"\\")
    start, end = 0, len(tokens)
    while end > start and tokens[end - 1].text in (*blanks, *PUNCTUATION):
        end -= 1
    while start < end and tokens[start].text in (*blanks, ",", ";"):
        start += 1
    return tokens[start:end]


def rewrite_cases(tokens: list[Token]) -> list[Token]:
    """Replace each `cases` environment by nested `if(condition, a, b)`, innermost first."""
    stack: list[list[Token]] = [[]]
    for token in tokens:
        if token.text == r"\begin{cases}":
            stack.append([])
        elif token.text == r"\end{cases}":
            if not stack[1:]:
                raise SourceError(token.location, r"this `\end{cases}` closes nothing")
            conditional = _build_conditional(stack.pop(), token)
            stack[-1] += [token._replace(text=" "), *conditional]
        else:
            stack[-1].append(token)
    if stack[1:]:
        raise SourceError(tokens[0].location, r"this `\begin{cases}` is never closed")
    return stack[0]


def _build_conditional(tokens: list[Token], origin: Token) -> list[Token]:
    rows = filter(strip_tokens, split_top_level(tokens, r"\\"))
    cases = [_split_case(row) for row in rows]
    if len(cases) < 2 or not all(condition for _, condition in cases[:-1]):
        raise SourceError(origin.location, "`cases` needs two or more rows; `otherwise` comes last")
    if not cases[-1][1] or _is_negation(cases[-2][1], cases[-1][1]):
        result = cases.pop()[0]
    else:
        result = make_tokens("0/0", origin)  # Where no case applies, there is no value.
    comma = make_tokens(", ", origin)
    for value, condition in reversed(cases):
        arguments = wrap_tokens("(", [*condition, *comma, *value, *comma, *result], ")", value[0])
        result = [value[0]._replace(text="if"), *arguments]
    return result


def _split_case(row: list[Token]) -> tuple[list[Token], list[Token]]:
    """Return a row's value and its condition, which is empty for `otherwise`."""
    cells = list(filter(None, map(strip_tokens, split_top_level(row, "&"))))
    if len(cells) != 2:
        raise SourceError(row[-1].location, "a row of `cases` must be `value & condition`")
    value, condition = cells
    words = (get_words(condition[0]) or "").rstrip(".,")
    if words in ("otherwise", "else") and len(condition) == 1:
        return value, []
    return value, strip_tokens(condition[1:]) if words in ("if", "when", "for") else condition


def _is_negation(first: list[Token], second: list[Token]) -> bool:
    """Return whether two conditions have the same sides and opposite relations."""
    first, second = ([token for token in side if token.text != " "] for side in (first, second))
    negated = [_NEGATED_RELATIONS.get(get_kind(token), token.text) for token in first]
    kinds = [get_kind(token) if get_kind(token) in RELATIONS else token.text for token in second]
    return negated == kinds and sum(get_kind(token) in RELATIONS for token in first) == 1


def build_source_line(keyword: str, tokens: list[Token]) -> SourceLine:
    """Join `tokens` after `keyword`, keeping the location of each character."""
    tokens = _order_scripts(tokens)
    pieces, locations = [f"{keyword} "], [tokens[0].location] * (len(keyword) + 1)
    for index, token in enumerate(tokens):
        text, previous = _spell_token(token), pieces[-1]
        following = tokens[index + 1].text if index + 1 < len(tokens) else ""
        if text == " " and (previous[-1] in " _^" or following in ("_", "^", "'")):
            continue
        if re.fullmatch(r"\\[a-zA-Z]+", previous) and text[0].isalnum():
            text = f" {text}"  # Expansion may have removed the space that ends a command.
        pieces.append(text)
        locations += [token.location] * len(text)

    def locate(offset: int) -> Location:
        return locations[min(offset, len(locations) - 1)]

    return SourceLine("".join(pieces), locate, is_typeset=True)


def _spell_token(token: Token) -> str:
    if (words := get_words(token)) is None:
        return " " if token.text == "&" else token.text
    if words in ("and", "or", "not", "given", "independent", "independent of"):
        return f" {words} "
    if not (name := words.replace(" ", "_")).isidentifier():
        raise SourceError(token.location, f"the words `{words}` cannot be read as mathematics")
    return rf"\text{{{name}}}"


def _order_scripts(tokens: list[Token]) -> list[Token]:
    """Rewrite `x^2_i` as `x_i^2`."""
    reader, ordered = TokenReader(tokens=tokens), []
    for token in reader:
        if token.text != "^":
            ordered.append(token)
            continue
        exponent = _read_script(reader, token)
        if reader.accept("_"):
            ordered += [token._replace(text="_"), *_read_script(reader, token)]
        ordered.append(token)
        reader.push(exponent)
    return ordered


def _read_script(reader: TokenReader, origin: Token) -> list[Token]:
    if reader.accept("{"):
        return wrap_tokens("{", reader.read_until("}", origin), "}", origin)
    return reader.read_argument(origin)
