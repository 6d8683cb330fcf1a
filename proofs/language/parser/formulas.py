"""Parse formulas.

formula     = "for" name ["in" range] ":" formula | implication ["iff" implication]
implication = conjunction ["implies" conjunction]
conjunction = atom {"and" atom}
atom        = "(" formula ")" | independence | sum relation sum {relation sum}
"""

from collections.abc import Callable
from typing import NamedTuple, cast

from oddsproof.proofs.language import syntax
from oddsproof.proofs.language.names import SymbolKind
from oddsproof.proofs.language.parser import events, expressions, operators
from oddsproof.proofs.language.parser.dependencies import refuse_capture
from oddsproof.proofs.language.parser.tokens import (
    RELATIONS,
    Token,
    TokenStream,
    UnexpectedTokenError,
)
from oddsproof.proofs.language.syntax import Expression, Formula

CONNECTIVES = {"iff": "⇔", "implies": "⇒"}


class Side(NamedTuple):
    expression: Expression
    text: str


class Link(NamedTuple):
    """One relation of a chain, with the side to its right."""

    sign: Token
    side: Side


def parse_formula(stream: TokenStream) -> Formula:
    location = stream.locate()
    if not is_quantifier_next(stream):
        return _parse_connective(stream, "iff", _parse_implication)
    keyword, variable = stream.advance(), stream.advance().name
    index_range = expressions.parse_range(stream) if stream.accept_words("in") else None
    stream.expect(":", "write `for i in 1..n: ...`")
    with stream.bind_names(variable, kind=SymbolKind.INTEGER), stream.limit_nesting():
        body = parse_formula(stream)
    refuse_capture(stream, body, variable)
    index_range = index_range or operators.infer_range(stream, keyword, variable, body)
    return syntax.ForAll(variable, index_range, body, location=location)


def is_quantifier_next(stream: TokenStream) -> bool:
    first, second, third = map(stream.peek, range(3))
    return (first.text.lower(), second.kind) == ("for", "name") and third.text.lower() in (
        "in",
        ":",
    )


def _parse_implication(stream: TokenStream) -> Formula:
    return _parse_connective(stream, "implies", _parse_conjunction)


def _parse_connective(
    stream: TokenStream, word: str, parse_operand: Callable[[TokenStream], Formula]
) -> Formula:
    left = parse_operand(stream)
    if not (stream.accept(CONNECTIVES[word]) or stream.accept_words(word)):
        return left
    right, token = parse_operand(stream), stream.peek()
    if token.kind == CONNECTIVES[word] or token.text.lower() == word:
        readings = f"(A {word} B) and (B {word} C)", f"A {word} (B {word} C)"
        raise stream.make_ambiguity_error(token, *readings)
    cls = syntax.Equivalence if word == "iff" else syntax.Implication
    return cls(left, right, location=left.location)


def _parse_conjunction(stream: TokenStream) -> Formula:
    operands = [_parse_atom(stream)]
    while stream.accept("&"):
        operands.append(_parse_atom(stream))
    if stream.peek().kind == "∪":
        raise stream.make_error("`or` joins events, not relations; state the cases with `implies`")
    return _combine_formulas(operands)


def _combine_formulas(operands: list[Formula]) -> Formula:
    first, *rest = operands
    return syntax.Conjunction(tuple(operands), location=first.location) if rest else first


def _parse_atom(stream: TokenStream) -> Formula:
    if is_quantifier_next(stream):
        return parse_formula(stream)
    if is_bracketed_formula_next(stream):
        with stream.limit_nesting(), stream.enter_brackets():
            return parse_formula(stream)
    if events.is_independence_next(stream):
        return events.parse_independence(stream)
    side = parse_side(stream)
    relations: list[Formula] = []
    for link in parse_links(stream, side):
        relations.append(make_relation(side, link))
        side = link.side
    if relations:
        return _combine_formulas(relations)
    if stream.peek().kind in ("end", ",", "&", *CONNECTIVES.values()):
        raise syntax.SourceError.from_node(side.expression, "a relation is needed, such as = or <")
    raise UnexpectedTokenError(stream.peek())


def is_bracketed_formula_next(stream: TokenStream) -> bool:
    distance = 0
    while stream.peek(distance).kind == "(" and distance <= expressions.MAX_LOOKAHEAD_DEPTH:
        distance += 1
        for _, token in stream.scan_level(distance):
            if token.kind in (*RELATIONS, "⊥") or token.text.lower() == "independent":
                return True
    return False


def parse_side(stream: TokenStream) -> Side:
    start = stream.tokens[stream.index - 1].end
    expression = expressions.parse_sum(stream)
    is_last = stream.peek().kind == "end"
    text = stream.line.text[start : None if is_last else stream.peek().start]
    return Side(expression, text.strip().removesuffix("&").strip())


def parse_links(stream: TokenStream, side: Side | None) -> list[Link]:
    """Parse the relations that follow `side`, which is None at the start of a line."""
    links = []
    while stream.peek().kind in RELATIONS:
        if side and _may_be_factorial(stream, side.expression):
            readings = f"{side.text} != ...", f"factorial({side.text}) = ..."
            raise stream.make_ambiguity_error(stream.peek(), *readings)
        sign = stream.advance()
        links.append(Link(sign, side := parse_side(stream)))
    return links


def _may_be_factorial(stream: TokenStream, left: Expression) -> bool:
    """Return whether the next token is a `!=` that TeX, or a reader of `3!=6`, takes for `! =`."""
    sign, previous = stream.peek(), stream.tokens[stream.index - 1]
    if sign.text != "!=" or stream.line.is_typeset:
        return sign.text == "!="
    return previous.end == sign.start and expressions.is_integer_valued(stream, left)


def make_relation(left: Side, link: Link) -> syntax.Relation:
    operator = cast("syntax.RelationOperator", link.sign.kind)
    location = left.expression.location
    return syntax.Relation(operator, left.expression, link.side.expression, location=location)
