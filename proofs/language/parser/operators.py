r"""Parse the prefix operators of print: `\sum`, `\prod`, `\lim` and Leibniz's derivatives.

Each applies to the product that follows it, and is refused where that extent is in doubt.
"""

import re
from typing import NamedTuple

from oddsproof.proofs.language import syntax
from oddsproof.proofs.language.names import SymbolKind, normalize_name
from oddsproof.proofs.language.parser import expressions, functions
from oddsproof.proofs.language.parser.dependencies import (
    find_dependencies,
    refuse_capture,
    refuse_limit_capture,
)
from oddsproof.proofs.language.parser.juxtaposition import split_first_character
from oddsproof.proofs.language.parser.tokens import BRACKETS, Token, TokenStream, tokenize
from oddsproof.proofs.language.printing import format_node
from oddsproof.proofs.language.syntax import Expression

MAX_DERIVATIVE_ORDER = 9
MAX_BINDER_DEPTH = 8  # The factors after a body are parsed again at each depth.

_BINDERS = ("∑", "∏", r"\lim")
_DIFFERENTIAL = re.compile(r"\\(?:mathrm|text|operatorname)\{d\}|d")


def parse_prefix_operator(stream: TokenStream, is_operand: bool) -> Expression | None:
    """Parse an operator and its operand if one is next; otherwise return None."""
    match stream.peek().kind:
        case "∑" | "∏":
            return _parse_reduction(stream, is_operand)
        case r"\lim":
            token = stream.advance()
            stream.expect("_", r"write \lim_{t \to \infty}")
            with stream.enter_brackets():
                variable, target, side = functions.parse_approach(stream)
            body, _ = _parse_body(stream, token, (variable,), is_operand)
            limit = syntax.Limit(variable, target, body, side, location=stream.locate(token))
            return refuse_limit_capture(stream, limit)
        case r"\frac" if _is_derivative_next(stream):
            return _parse_derivative_fraction(stream)
        case "∂":
            return _parse_inline_derivative(stream)
    return None


def find_open_variables(factor: expressions.Factor) -> set[str]:
    """Return the variables of the binders that `factor` starts with, if no bracket ends them."""
    variables: set[str] = set()
    node = factor.expression
    if not factor.text.lstrip("-−+ ").startswith(("∑", "∏", r"\sum", r"\prod", r"\lim")):
        return variables
    while True:
        match node:
            case syntax.Negation(operand) | syntax.Product(_, (*_, operand)):
                node = operand
            case syntax.IndexedSum() | syntax.IndexedProduct() | syntax.Limit():
                variables.add(node.variable)
                node = node.body
            case _:
                return variables


class _Subscript(NamedTuple):
    r"""What stands under `\sum`. A bound is None if it is not written."""

    variables: tuple[str, ...]
    lower: Expression | None = None
    upper: Expression | None = None
    excluded: Expression | None = None


def _parse_reduction(stream: TokenStream, is_operand: bool) -> Expression:
    token = stream.advance()
    location, advice = stream.locate(token), f"write {token.text}_{{i=1}}^{{n}}"
    upper = _parse_upper_bound(stream)
    stream.expect("_", advice)
    variables, lower, inline_upper, excluded = _parse_subscript(stream, advice)
    upper = upper or _parse_upper_bound(stream)
    if (upper and inline_upper) or (lower is None) != ((upper := upper or inline_upper) is None):
        raise stream.make_error(advice, token)
    body, term = _parse_body(stream, token, variables, is_operand)
    refuse_capture(stream, body, *variables)
    cls = syntax.IndexedSum if token.kind == "∑" else syntax.IndexedProduct
    if excluded:
        body = _exclude_index(stream, token, variables[0], excluded, body, term)
    for variable in reversed(variables):
        if lower is None or upper is None:
            index_range = infer_range(stream, token, variable, body)
        elif isinstance(upper, syntax.Infinity):  # A series is the limit of its partial sums.
            if variables[1:]:
                raise stream.make_error(f"write one {token.text} for each index of a series", token)
            bound = "m"
            while bound in {variable, *stream.symbols, *find_dependencies(stream, body)}:
                bound += "'"
            last = syntax.Name(bound, location=location)
            index_range = syntax.Range(lower, last, location=location)
            partial = cls(variable, index_range, body, location=location)
            return syntax.Limit(bound, upper, partial, location=location)
        else:
            index_range = syntax.Range(lower, upper, location=lower.location)
        body = cls(variable, index_range, body, location=location)
    return body


def _parse_subscript(stream: TokenStream, advice: str) -> _Subscript:
    r"""Parse `i`, `{i, j}`, `{i = 1}`, `{i, j = 1}`, `{i \ne j}` or `{1 \le i \le n}`."""
    if not stream.accept("{"):
        split_first_character(stream)
        return _Subscript((stream.expect("name", advice).name,))
    lower = upper = excluded = None
    if [token.kind for _, token in stream.scan_level()].count("<=") == 2:
        lower = expressions.parse_sum(stream)
        stream.expect("<=", advice)
    variables = [stream.expect("name", advice).name]
    while stream.accept(","):
        variables.append(stream.expect("name", advice).name)
    if lower:
        stream.expect("<=", advice)
        upper = expressions.parse_sum(stream)
    elif stream.accept("="):
        lower = expressions.parse_sum(stream)
    elif not variables[1:] and stream.accept("!="):
        excluded = expressions.parse_sum(stream)
    stream.expect("}", advice)
    return _Subscript(tuple(variables), lower, upper, excluded)


def _exclude_index(
    stream: TokenStream,
    token: Token,
    variable: str,
    excluded: Expression,
    body: Expression,
    term: Expression,
) -> Expression:
    r"""Return the body of `\sum_{i \ne j}`. Refuse it if `term` suggests a sum over j too."""
    names = {node.name for node in syntax.walk_tree(excluded) if isinstance(node, syntax.Name)}
    shared = names & find_dependencies(stream, term)
    if stream.is_bound(variable) or not all(map(stream.is_bound, shared)):
        other = format_node(excluded)
        single = f"{token.text}_{variable} if({variable} != {other}, ...)"
        raise stream.make_ambiguity_error(token, single, f"{token.text}_{other} {single}")
    location = stream.locate(token)
    index = syntax.Name(variable, location=location)
    identity = syntax.Number("0" if token.kind == "∑" else "1", location=location)
    test = syntax.Relation("!=", index, excluded, location=location)
    return syntax.Conditional(test, body, identity, location=location)


def _parse_upper_bound(stream: TokenStream) -> Expression | syntax.Infinity | None:
    if not stream.accept("^"):
        return None
    for kinds in (["∞"], ["{", "∞", "}"], ["{", "+", "∞", "}"]):
        if [stream.peek(distance).kind for distance in range(len(kinds))] == kinds:
            stream.index += len(kinds)
            return syntax.Infinity()
    return expressions.parse_argument(stream)


def find_ranges(stream: TokenStream, variable: str, body: syntax.Node) -> set[syntax.Range]:
    """Return the declared range of each array index in `body` that is just `variable`."""
    ranges = set()
    for node in syntax.walk_tree(body):
        if isinstance(node, syntax.Element) and (array := stream.symbols.get(node.name)):
            pairs = zip(node.indices, array.ranges, strict=False)
            ranges |= {bounds for index, bounds in pairs if index == syntax.Name(variable)}
    return ranges


def infer_range(
    stream: TokenStream, token: Token, variable: str, body: syntax.Node
) -> syntax.Range:
    r"""Return the range of `\sum_i`: the one that `index i` and all arrays indexed by i share."""
    symbol = stream.symbols.get(variable)
    ranges = set(symbol.ranges if symbol and symbol.kind is SymbolKind.INTEGER else ())
    ranges |= find_ranges(stream, variable, body)
    if len(ranges) != 1:
        cause = f"the declarations give {len(ranges)} ranges for {variable}; write the bounds"
        raise stream.make_error(cause, token)
    return ranges.pop()


def _parse_body(
    stream: TokenStream, token: Token, variables: tuple[str, ...], is_operand: bool
) -> tuple[Expression, Expression]:
    """Parse a binder's body, which ends at the last factor that has one of `variables`.

    Return the body, and the whole product that it starts.
    """
    if len(stream.symbols.maps) > MAX_BINDER_DEPTH:
        cause = f"over {MAX_BINDER_DEPTH} operators follow each other; put some in brackets"
        raise stream.make_error(cause, token)
    with stream.bind_names(*variables, kind=SymbolKind.INTEGER):
        factors = expressions.parse_factors(stream)
    ends = [
        index + 1
        for index, factor in enumerate(factors)
        if not find_dependencies(stream, factor.expression).isdisjoint(variables)
    ]
    binders = (index for index, item in enumerate(factors) if item.first_token.kind in _BINDERS)
    count = ends[-1] if ends else next(filter(None, binders), len(factors))
    body = expressions.join_factors(factors[:count])
    if count == len(factors):
        return body, body
    # A constant factor can be moved out of a sum or a limit, but not out of a product.
    rest = factors[count]
    if is_operand or (token.kind == "∏" and rest.first_token.kind not in _BINDERS):
        inside, outside = format_node(body), f"{rest.operator} {rest.text}"
        readings = f"{token.text} ({inside} {outside})", f"({token.text} {inside}) {outside}"
        raise stream.make_ambiguity_error(token, *readings)
    stream.index = factors[count - 1].end_index
    return body, expressions.join_factors(factors)


def _match_differential(stream: TokenStream, token: Token) -> str | None:
    """Return the `d` that `token` starts with, unless the token is a longer declared name."""
    if token.kind == "∂":
        return token.text
    match = _DIFFERENTIAL.match(token.text) if token.kind == "name" else None
    return match[0] if match and (token.name == "d" or token.name not in stream.symbols) else None


def _is_derivative_next(stream: TokenStream) -> bool:
    if stream.peek(1).kind != "{" or not (sign := _match_differential(stream, stream.peek(2))):
        return False
    *_, (end, _) = stream.scan_level(2)
    first, second = stream.peek(end + 2), stream.peek(end + 3)
    if stream.peek(end + 1).kind != "{" or not (lower_sign := _match_differential(stream, first)):
        return False
    if first.text == lower_sign and second.kind != "name":
        return False
    if sign == "d" and "d" in stream.symbols:
        if any(token.kind in "+-" for _, token in stream.scan_level(end + 2)):
            return False
        readings = "diff(..., ...)", r"\frac{d * ...}{d * ...}"
        raise stream.make_ambiguity_error(stream.peek(), *readings)
    return True


def _accept_differential(stream: TokenStream) -> bool:
    token = stream.peek()
    if not (sign := _match_differential(stream, token)):
        return False
    rest = tokenize(token.text.removeprefix(sign), token.start + len(sign))
    stream.replace_token([token._replace(text=sign), *rest])
    stream.advance()
    return True


def _parse_order(stream: TokenStream) -> int:
    token = stream.peek()
    if stream.accept("superscript"):
        text = normalize_name(token.text)
    elif stream.accept("^"):
        order = expressions.parse_argument(stream)
        text = order.text if isinstance(order, syntax.Number) else ""
    else:
        return 1
    if text not in map(str, range(1, MAX_DERIVATIVE_ORDER + 1)):
        cause = f"the order of a derivative must be an integer in [1, {MAX_DERIVATIVE_ORDER}]"
        raise stream.make_error(cause, token)
    return int(text)


def _parse_variables(stream: TokenStream) -> list[syntax.Name | syntax.Element]:
    r"""Parse `\partial w^2 \partial b` into the variables, in the order in which they apply."""
    variables: list[syntax.Name | syntax.Element] = []
    while _accept_differential(stream):
        variables += [expressions.parse_reference(stream)] * _parse_order(stream)
    return variables[::-1]


def _differentiate(
    stream: TokenStream,
    token: Token,
    body: Expression,
    variables: list[syntax.Name | syntax.Element],
    order: int,
) -> Expression:
    if len(variables) != order:
        cause = f"the numerator has order {order}, and the denominator order {len(variables)}"
        raise stream.make_error(cause, token)
    for variable in variables:
        _refuse_independent_variable(stream, body, variable)
        body = syntax.Derivative(body, variable, location=stream.locate(token))
    return body


def _refuse_independent_variable(
    stream: TokenStream, body: Expression, variable: syntax.Name | syntax.Element
) -> None:
    """Refuse dy/dx for a declared variable y: it is 0, but y was surely meant to depend on x."""
    if isinstance(body, syntax.Name) and body.name != variable.name:
        symbol = stream.symbols.get(body.name)
        if symbol and symbol.kind is not SymbolKind.FUNCTION and not symbol.dependencies:
            cause = f"`{body.name}` does not depend on `{variable.name}`; define it with `let`"
            raise syntax.SourceError.from_node(body, cause)


def _parse_derivative_fraction(stream: TokenStream) -> Expression:
    token = stream.advance()
    with stream.enter_brackets():
        _accept_differential(stream)
        order = _parse_order(stream)
        body = None if stream.peek().kind == "}" else expressions.parse_sum(stream)
    with stream.enter_brackets():
        variables = _parse_variables(stream)
    if body is None:
        first, *rest = factors = expressions.parse_factors(stream)
        is_closed = first.first_token.kind in BRACKETS and first.text[-1] in ")]}"
        if rest and (
            (is_closed and not isinstance(first.expression, syntax.Power))
            or any(factor.operator == "*" and not factor.is_juxtaposed for factor in rest)
            or any(isinstance(factor.expression, syntax.Derivative) for factor in rest)
        ):
            outside, name = f"{rest[0].operator} {rest[0].text}", variables[0].name
            readings = (
                f"diff({first.text} {outside}, {name})",
                f"diff({first.text}, {name}) {outside}",
            )
            raise stream.make_ambiguity_error(token, *readings)
        body = expressions.join_factors(factors)
    derivative = _differentiate(stream, token, body, variables, order)
    if stream.peek().kind == "^":
        raise stream.make_error("put a derivative in brackets to raise it to a power")
    return derivative


def _parse_inline_derivative(stream: TokenStream) -> Expression:
    """Parse `∂L/∂w`."""
    token = stream.advance()
    order, body = _parse_order(stream), expressions.parse_factor(stream, is_operand=True)
    stream.expect("/", r"write ∂L/∂w, \frac{\partial L}{\partial w} or diff(L, w)")
    return _differentiate(stream, token, body, _parse_variables(stream), order)


def refuse_inline_derivative(
    stream: TokenStream, dividend: expressions.Factor, divisor: expressions.Factor
) -> None:
    """Refuse `da/dw` for undeclared `da` and `dw`, with the spellings that are read."""
    match dividend.expression, divisor.expression:
        case syntax.Name(top), syntax.Name(bottom) if top[0] == bottom[0] == "d":
            if top not in stream.symbols and bottom[1:] in stream.symbols:
                cause = rf"write diff({top[1:]}, {bottom[1:]}) or \frac{{{top}}}{{{bottom}}}"
                raise stream.make_error(cause, dividend.first_token)
