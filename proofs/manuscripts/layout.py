r"""Split a displayed equation into statements, by its rows, columns, spacing and punctuation.

The equation is cut into segments at `\\`, `&`, `\quad`, commas and words. A segment continues the
statement before it, or starts a new one, or is a remark or a condition; where it could be two of
these, it is an error.
"""

import re
from itertools import chain, pairwise
from typing import NamedTuple

from oddsproof.proofs.language.parser.tokens import RELATIONS, AmbiguityError
from oddsproof.proofs.language.syntax import SourceError
from oddsproof.proofs.manuscripts.notation import (
    PUNCTUATION,
    get_words,
    iterate_top_level,
    strip_tokens,
)
from oddsproof.proofs.manuscripts.tex import Token, get_kind, join_tokens, make_tokens, wrap_tokens

MAX_SEPARATOR_COUNT = 500

_SEPARATORS = {r"\\", "&", r"\quad", ",", ";"}
_CONNECTIVES = ("⇒", "⇔")
_ASSERTIONS = (*RELATIONS, "⊥")
_INFIX_KINDS = (*_ASSERTIONS, *_CONNECTIVES, "+", "-", "*", "/")
_JOINING_WORDS = re.compile(r"(and )?(so( that)?|hence|thus|therefore)|and|that is|i\.e\.")
_CONDITION_WORDS = re.compile(r"if|when(ever)?|provided( that)?|for( all| every| each| any)?")
_JUSTIFICATION = re.compile(r"[(\[]?(by|since|because|using|from|see)\b", re.IGNORECASE)
_QUALIFICATION = re.compile(
    r"\b(if|for|when(ever)?|where|with|provided|unless|assuming|given|as|at|only|otherwise"
    r"|limit|under|approx\w*|asympt\w*)\b",
    re.IGNORECASE,
)
_UNREADABLE_CONDITION = (
    "this condition cannot be read; write the equation and its condition in directives instead"
)
_EQUATION_NUMBER = re.compile(r" *\(\d+([.-]\d+)?[a-z]?\) *")
_NAME_LIST = re.compile(r"\\?[a-zA-Z]+(, *\\?[a-zA-Z]+)*( *\\in *\\mathbb\{R\})?")
_INDEX_RANGE = re.compile(
    r"(?P<name>\\?[a-zA-Z]+)(?:=|\\in\\\{)(?P<lower>\d)(?:,(?P<second>\d))?,?\\[lc]?dots[c]?,?"
    r"(?P<upper>[^,]+?)(?:\\\})?"
)


class _Segment(NamedTuple):
    separators: set[str]
    """The separators between the previous segment and this one."""
    tokens: list[Token]


def split_statements(tokens: list[Token], environment: str, keyword: str) -> list[list[Token]]:
    """Return the tokens of each statement. `keyword` is `show`, `assume` or `let`."""
    separators = [token for token in tokens if token.text in _SEPARATORS]
    if len(separators) > MAX_SEPARATOR_COUNT:
        cause = f"an equation may have at most {MAX_SEPARATOR_COUNT} rows, columns and commas"
        raise SourceError(separators[MAX_SEPARATOR_COUNT].location, cause)
    statements: list[list[Token]] = []
    for rows in _group_rows(_split_rows(tokens), environment):
        statements += _split_row_group(rows, keyword)
    return statements


def _split_rows(tokens: list[Token]) -> list[list[Token]]:
    cuts = [index for index, token in iterate_top_level(tokens) if token.text == r"\\"]
    rows = [tokens[start + 1 : end] for start, end in pairwise([-1, *cuts, len(tokens)])]
    return [row for row in map(_remove_remark, rows) if strip_tokens(row)]


def _remove_remark(row: list[Token]) -> list[Token]:
    r"""Remove the justification or number that ends a row, as in `= b && \text{by symmetry}`."""
    top_level = [(index, token) for index, token in iterate_top_level(row) if token.text != " "]
    for (_, previous), (index, token) in pairwise([*top_level[:1], *top_level]):
        words = get_words(token) or ""
        if token.text == r"\quad" and _EQUATION_NUMBER.fullmatch(join_tokens(row[index + 1 :])):
            return row[:index] if _has_assertion(row[:index]) else row
        if _JUSTIFICATION.match(words) or token.text in (r"\text{by}", r"\text{since}"):
            return row[:index]
        is_text = words or token.text.startswith((r"\text{", r"\eqref"))
        is_set_apart = previous.text == "&" or (" " in words and previous.text == r"\quad")
        if (
            (words.startswith(("(", "[")) or (is_text and is_set_apart))
            and not _has_assertion(row[index:])
            and not _QUALIFICATION.search(join_tokens(row[index:]))
            and not _JOINING_WORDS.fullmatch(words)
            and _is_complete(strip_tokens(row[:index]), needs_assertion=False)
        ):
            return row[:index]
    return row


def _has_assertion(tokens: list[Token]) -> bool:
    return any(get_kind(token) in _ASSERTIONS for _, token in iterate_top_level(tokens))


def _is_complete(tokens: list[Token], *, needs_assertion: bool = True) -> bool:
    """Return whether `tokens` could be a whole statement, or with `needs_assertion` off, a side."""
    if not tokens or get_kind(tokens[-1]) in _INFIX_KINDS:
        return False
    starts = [
        index for index, token in iterate_top_level(tokens) if get_kind(token) in _CONNECTIVES
    ]
    return not needs_assertion or _has_assertion(tokens[max(starts, default=0) :])


def _group_rows(rows: list[list[Token]], environment: str) -> list[list[list[Token]]]:
    """Group each row with the rows that continue it."""
    groups: list[list[list[Token]]] = []
    for row in rows:
        if groups and _continues_rows(row, groups[-1], environment):
            groups[-1].append(row)
        else:
            groups.append([row])
    return groups


def _continues_rows(row: list[Token], previous_rows: list[list[Token]], environment: str) -> bool:
    content, previous = strip_tokens(row), strip_tokens(list(chain(*previous_rows)))
    first, kind = content[0], get_kind(content[0])
    if kind == "-" == get_kind(previous[-1]):
        raise AmbiguityError(first.location, "one minus sign, repeated after the break", "- (-...)")
    if not _is_complete(previous) or (kind in _INFIX_KINDS and kind != "-"):
        return True
    if words := get_words(first):
        return not _JOINING_WORDS.fullmatch(words.rstrip(","))
    trailing = previous_rows[-1][len(previous_rows[-1]) - _count_trailing(previous_rows[-1]) :]
    if any(token.text in PUNCTUATION for token in trailing):
        return False
    is_indented = next(token for token in row if token.text != " ").text in ("&", r"\quad")
    if kind == "-" and not _has_assertion(content):
        if is_indented or all(token.text != "&" for token in row):
            return True
        raise AmbiguityError(first.location, "more of the row above", "a new equation")
    starts_like_rest = any(
        token.text == "&" for token in previous_rows[0][: previous_rows[0].index(previous[0])]
    )
    if environment == "multline" or (is_indented and (kind == "-" or not starts_like_rest)):
        if kind == "-" and environment == "multline":
            return True
        raise AmbiguityError(first.location, "more of the row above", "a new equation")
    return False


def _count_trailing(row: list[Token]) -> int:
    blanks = (" ", "&", r"\quad", *PUNCTUATION)
    return next(count for count, token in enumerate(reversed(row)) if token.text not in blanks)


def _split_row_group(rows: list[list[Token]], keyword: str) -> list[list[Token]]:
    tokens = [token for row in rows for token in (*row, row[-1]._replace(text=r"\\"))]
    tokens, condition = _split_condition(tokens)
    statements: list[list[Token]] = []
    for segment in _split_segments(tokens):
        if not statements or _starts_statement(segment, statements[-1], keyword):
            statements.append(segment.tokens)
        elif len(statements) > 1 and r"\\" in segment.separators:
            readings = "more of the first equation above", "more of the last equation above"
            raise AmbiguityError(segment.tokens[0].location, *readings)
        elif get_kind(segment.tokens[0]) == get_kind(statements[-1][-1]) in RELATIONS:
            statements[-1][-1:] = segment.tokens  # The sign is repeated after a line break.
        else:
            statements[-1] += [*_make_joint(segment, statements[-1][-1]), *segment.tokens]
    if condition and len(statements) > 1 and keyword != "let":
        readings = "a condition on every equation of the row", "a condition on the last"
        raise AmbiguityError(condition[0].location, *readings)
    links = [link for statement in statements for link in _split_connectives(statement)]
    return [_apply_condition(_remove_line_breaks(link), condition, keyword) for link in links]


def _split_segments(tokens: list[Token]) -> list[_Segment]:
    segments, separators, start = [], set[str](), 0
    tokens = _remove_alignment_points(tokens)
    for index, token in iterate_top_level(tokens):
        is_in_number = token.text == "," and all(
            item.text.isdigit() for item in tokens[max(index - 1, 0) : index + 2 : 2]
        )
        words = (get_words(token) or "").rstrip(",")
        is_separator = token.text in _SEPARATORS and not is_in_number
        if is_separator or _JOINING_WORDS.fullmatch(words):
            if content := strip_tokens(tokens[start:index]):
                segments.append(_Segment(separators, content))
                separators = set()
            separators.add(token.text if is_separator else words)
            start = index + 1
    return segments


def _remove_alignment_points(tokens: list[Token]) -> list[Token]:
    """Remove each `&` before a relation, which separates nothing."""
    kept: list[Token] = []
    is_before_relation = False
    for token in reversed(tokens):
        if token.text not in (" ", "&"):
            is_before_relation = get_kind(token) in _ASSERTIONS
        if token.text != "&" or not is_before_relation:
            kept.append(token)
    return kept[::-1]


def _starts_statement(segment: _Segment, previous: list[Token], keyword: str) -> bool:
    first, separators = segment.tokens[0], segment.separators
    kind, is_punctuated = get_kind(first), not separators <= {r"\\", "&", r"\quad"}
    if not _is_complete(previous) or (kind in _INFIX_KINDS and kind != "-"):
        return False
    if r"\\" in separators:  # `_group_rows` found that the row continues.
        return False
    if any(get_kind(token) in _CONNECTIVES for token in previous) and is_punctuated:
        raise AmbiguityError(first.location, "more of the conclusion", "a new statement")
    if not _has_assertion(segment.tokens) and get_words(first):
        raise SourceError(first.location, _UNREADABLE_CONDITION)
    if kind == "-" and not is_punctuated:
        if not _has_assertion(segment.tokens):
            return False
        if "&" in separators:  # The next column has an equation of its own.
            return True
        raise AmbiguityError(first.location, "a subtraction", "a new equation")
    signs = [
        index for index, token in iterate_top_level(previous) if get_kind(token) in _ASSERTIONS
    ]
    last_side = strip_tokens(previous[signs[-1] + 1 :])
    is_list = get_kind(previous[signs[-1]]) != "=" and get_kind(last_side[0]) == "name"
    if is_list and separators == {","}:  # as in 0 < x, y < 1
        raise AmbiguityError(first.location, "one relation for a list of names", "two relations")
    kinds = {get_kind(token) for _, token in iterate_top_level(segment.tokens)}
    is_worded = not separators <= _SEPARATORS
    if keyword == "show" and kinds & {*RELATIONS} - {"="} and not is_worded:
        text = join_tokens(segment.tokens)
        raise AmbiguityError(first.location, rf"\text{{for }} {text}", rf"\text{{and }} {text}")
    return True


def _make_joint(segment: _Segment, previous: Token) -> list[Token]:
    """Return what to put between the parts of a statement. A wide space implies no product."""
    first = segment.tokens[0]
    if "and" in segment.separators:
        return make_tokens([" and "], first)
    if get_kind(first) in _INFIX_KINDS or get_kind(previous) in _INFIX_KINDS:
        return make_tokens(" ", first)
    return make_tokens([", " if "," in segment.separators else r" \\ "], first)


def _remove_line_breaks(tokens: list[Token]) -> list[Token]:
    """Replace by a space each break inside brackets that is next to an operator."""
    breaks = (" ", "&", r"\quad", r"\\")
    result: list[Token] = []
    gap: list[Token] = []
    for token in tokens:
        if token.text in breaks:
            gap.append(token)
            continue
        is_joined = result and {get_kind(result[-1]), get_kind(token)} & {*_INFIX_KINDS}
        result += [*(make_tokens(" ", token) if gap and is_joined else gap), token]
        gap = []
    return result


def _split_connectives(tokens: list[Token]) -> list[list[Token]]:
    """Split `A ⇔ B ⇒ C` into `A ⇔ B` and `B ⇒ C`, which is how a displayed chain is read."""
    cuts = [index for index, token in iterate_top_level(tokens) if get_kind(token) in _CONNECTIVES]
    if not cuts:
        return [tokens]
    bounds = [-1, *cuts, len(tokens)]
    return [
        strip_tokens(tokens[start + 1 : end])
        for start, end in zip(bounds, bounds[2:], strict=False)
    ]


def _split_condition(tokens: list[Token]) -> tuple[list[Token], list[Token]]:
    r"""Split off `\text{for } x > 0`, `\forall x` or `i = 1, \dots, n` at the end."""
    end_mark = tokens[-1:]
    for index, token in iterate_top_level(tokens):
        words = get_words(token) or ""
        if words == "where":
            raise SourceError(token.location, "put what follows `where` in a `let` directive")
        if not (
            token.text in (r"\forall", r"\quad", ",", "&") or _CONDITION_WORDS.fullmatch(words)
        ):
            continue
        rest = strip_tokens(tokens[index + 1 :])
        is_marked = token.text == r"\forall" or words
        if _is_bracketed(rest) and _has_assertion(rest[1:-1]):  # as in \quad (x > 0)
            rest, is_marked = rest[1:-1], True
        if (
            rest
            and _is_complete(strip_tokens(tokens[:index]))
            and (is_marked or _match_range(rest))
        ):
            return tokens[:index] + end_mark, rest
    return tokens, []


def _is_bracketed(tokens: list[Token]) -> bool:
    return bool(tokens) and tokens[0].text == "(" and not any(iterate_top_level(tokens))


def _match_range(tokens: list[Token]) -> re.Match[str] | None:
    match = _INDEX_RANGE.fullmatch(join_tokens(tokens).replace(" ", ""))
    has_unit_step = match and (
        not match["second"] or int(match["second"]) == int(match["lower"]) + 1
    )
    return match if has_unit_step else None


def _apply_condition(tokens: list[Token], condition: list[Token], keyword: str) -> list[Token]:
    if not condition:
        return tokens
    origin = tokens[0]
    if match := _match_range(condition):
        if keyword == "let":  # A definition is defined wherever its body is.
            return tokens
        quantifier = f"for {match['name']} in {match['lower']}..{match['upper']}: "
        return [origin._replace(text=quantifier), *tokens]
    if _NAME_LIST.fullmatch(text := join_tokens(condition)):
        if keyword != "assume":
            return tokens  # "For all x" is what a step or a definition means already.
        if r"\in" not in text:
            quantifiers = "".join(f"for {name.strip()}: " for name in text.split(","))
            return [origin._replace(text=quantifiers), *tokens]
    if keyword != "show" or not _has_assertion(condition):
        raise SourceError(condition[0].location, _UNREADABLE_CONDITION)
    premise = wrap_tokens("(", condition, ")", origin)
    return [*premise, origin._replace(text=r" \implies "), *wrap_tokens("(", tokens, ")", origin)]
