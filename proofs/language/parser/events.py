"""Parse events, and statements of independence.

joint        = union {"," union}
union        = intersection {"or" intersection}
intersection = complement {["&"] complement}
complement   = "~" complement | (name ["=" ("0" | "1")] | "(" union ")") ["^c"]
independence = union ("independent of" | "⊥") union ["given" joint]
             | union {"," union} "independent" ["given" joint]
"""

from itertools import product

from oddsproof.proofs.language import syntax
from oddsproof.proofs.language.names import SymbolKind
from oddsproof.proofs.language.parser.diagnostics import DEPENDENCE_ADVICE
from oddsproof.proofs.language.parser.juxtaposition import split_name
from oddsproof.proofs.language.parser.tokens import (
    BRACKETS,
    RELATIONS,
    Token,
    TokenStream,
    UnexpectedTokenError,
)
from oddsproof.proofs.language.syntax import Event, Formula

MAX_CONDITION_COUNT = 8


def is_event_next(stream: TokenStream, distance: int = 0) -> bool:
    while stream.peek(distance).kind in BRACKETS:
        distance += 1
    token = stream.peek(distance)
    name = token.name if token.name in stream.symbols else token.name.removesuffix("_bar")
    if token.kind == "name" and stream.peek(distance + 1).kind in ("&", "∪"):
        return stream.get_kind(name) in (SymbolKind.EVENT, None)
    is_call = stream.peek(distance + 1).kind in BRACKETS  # An event may be named P or N.
    return token.kind in ("~", r"\bar") or (
        stream.get_kind(name) is SymbolKind.EVENT and not is_call
    )


def parse_probability(stream: TokenStream) -> syntax.Probability | syntax.Count:
    """Parse `P(...)` or `N(...)`."""
    head = stream.advance()
    with stream.enter_brackets():
        if head.name == "N":
            is_total = stream.peek().kind in BRACKETS.values()
            return syntax.Count(
                None if is_total else _parse_joint(stream), location=stream.locate(head)
            )
        event = _parse_joint(stream)
        condition = _parse_joint(stream) if stream.accept("|", r"\lvert") else None
        return syntax.Probability(event, condition, location=stream.locate(head))


def parse_union(stream: TokenStream, *, may_end_formula: bool = False) -> Event:
    """Parse an event. With `may_end_formula`, stop at an `and` that a formula follows."""
    operands = [_parse_intersection(stream, may_end_formula)]
    while stream.accept("∪"):
        operands.append(_parse_intersection(stream, may_end_formula))
    return _combine_events(syntax.Union, operands)


def _parse_joint(stream: TokenStream) -> Event:
    operands = [parse_union(stream)]
    while stream.accept(","):
        operands.append(parse_union(stream))
    return _combine_events(syntax.Intersection, operands)


def _combine_events(cls: type[syntax.Union | syntax.Intersection], operands: list[Event]) -> Event:
    return cls(tuple(operands), location=operands[0].location) if operands[1:] else operands[0]


def _parse_intersection(stream: TokenStream, may_end_formula: bool) -> Event:
    operands = [_parse_complement(stream)]
    while True:
        token = stream.peek()
        if token.kind == "&" and not (may_end_formula and _is_formula_after_and(stream)):
            stream.advance()
        elif token.kind != "name" or token.follows_separator or not is_event_next(stream):
            return _combine_events(syntax.Intersection, operands)
        operands.append(_parse_complement(stream))


def _is_formula_after_and(stream: TokenStream) -> bool:
    for _, token in stream.scan_level(1):
        if token.kind in RELATIONS or _is_independence_sign(token):
            return True
        if token.kind in ("&", "⇒", "⇔") or token.text in ("iff", "implies"):
            break
    return False


def _parse_complement(stream: TokenStream) -> Event:
    location = stream.locate()
    with stream.limit_nesting():
        if stream.accept("~", r"\bar"):
            return syntax.Complement(_parse_complement(stream), location=location)
        if stream.peek().kind in BRACKETS:
            with stream.enter_brackets():
                event = parse_union(stream)
        else:
            event = _parse_event_name(stream)
    if not stream.accept("^"):
        return event
    is_braced = stream.accept("{")
    if stream.peek().name not in ("c", "C") and stream.peek().kind != r"\complement":
        raise stream.make_error("the only superscript of an event is `c`, for its complement")
    stream.advance()
    if is_braced:
        stream.expect("}")
    return syntax.Complement(event, location=location)


def _parse_event_name(stream: TokenStream) -> Event:
    split_name(stream)
    if stream.peek().kind == "number":
        raise stream.make_error("an event is needed here, and this is a number")
    token = stream.expect("name")
    name, location = token.name, stream.locate(token)
    event: Event = syntax.EventName(name, location=location)
    stem = name.replace("_bar", "")
    if name not in stream.symbols and stream.get_kind(stem) is SymbolKind.EVENT:
        event = syntax.Complement(syntax.EventName(stem, location=location), location=location)
    if stream.peek().kind != "=":
        return event
    if stream.peek(1).text not in ("0", "1"):
        raise stream.make_error("an event is binary; write P(H = 1) or P(H = 0)")
    stream.advance()
    return event if stream.advance().text == "1" else syntax.Complement(event, location=location)


def _is_independence_sign(token: Token) -> bool:
    return token.kind == "⊥" or token.text.lower() == "independent"


def is_independence_next(stream: TokenStream) -> bool:
    for distance, token in stream.scan_level():
        if _is_independence_sign(token):
            return True
        is_connective = token.kind in ("⇒", "⇔") or (
            token.text in ("iff", "implies") and distance and token.text not in stream.symbols
        )
        if token.kind in RELATIONS or is_connective:
            break
    return False


def parse_independence(stream: TokenStream) -> Formula:
    first, location = stream.peek(), stream.locate()
    if first.text.lower() == "not":
        raise stream.make_error(f"write `~X` for the complement of an event; {DEPENDENCE_ADVICE}")
    events = [parse_union(stream)]
    while stream.accept(","):
        events.append(parse_union(stream))
    sign = stream.peek()
    if len(events) > 1:
        stream.accept_words("are")
        stream.accept_words("mutually")
        if not stream.accept_words("independent") or stream.peek().text == "of":
            raise UnexpectedTokenError(sign)
    elif (
        stream.accept("⊥")
        or stream.accept_words("independent", "of")
        or stream.accept_words("is", "independent", "of")
    ):
        events.append(parse_union(stream, may_end_formula=True))
    else:
        raise UnexpectedTokenError(sign)
    if not stream.accept("|"):
        return syntax.Independence(tuple(events), location=location)
    values = [_parse_condition_values(stream, is_variable=sign.kind == "⊥")]
    while stream.accept(","):
        values.append(_parse_condition_values(stream, is_variable=sign.kind == "⊥"))
    if len(values) > MAX_CONDITION_COUNT:
        raise stream.make_error(f"at most {MAX_CONDITION_COUNT} conditions may be listed", sign)
    conditions = (_combine_events(syntax.Intersection, list(case)) for case in product(*values))
    cases = [syntax.Independence(tuple(events), case, location=location) for case in conditions]
    return syntax.Conjunction(tuple(cases), location=location) if cases[1:] else cases[0]


def _parse_condition_values(stream: TokenStream, *, is_variable: bool) -> list[Event]:
    """Parse a condition. With `is_variable`, a bare name Z stands for both Z and ~Z."""
    start = stream.index
    event = parse_union(stream, may_end_formula=True)
    names_value = any(token.kind == "=" for token in stream.tokens[start : stream.index])
    if is_variable and isinstance(event, syntax.EventName) and not names_value:
        return [event, syntax.Complement(event, location=event.location)]
    return [event]
