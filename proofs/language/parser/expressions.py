"""Parse arithmetic.

sum     = product {("+" | "-") product}
product = factor {["*" | "/"] factor}
factor  = ("+" | "-") factor | atom ["^" factor] | prefix operator
atom    = number | name | name "[" sum {"," sum} "]" | "(" sum ")" | "|" sum "|" | fraction | call
"""

import re
import unicodedata
from typing import NamedTuple

from oddsproof.proofs.language import syntax
from oddsproof.proofs.language.names import SymbolKind, is_unknown_command
from oddsproof.proofs.language.parser import functions, operators
from oddsproof.proofs.language.parser.dependencies import find_dependencies
from oddsproof.proofs.language.parser.juxtaposition import split_first_character, split_name
from oddsproof.proofs.language.parser.tokens import (
    BRACKETS,
    RELATIONS,
    Token,
    TokenStream,
    UnexpectedTokenError,
)
from oddsproof.proofs.language.syntax import Expression

MAX_LOOKAHEAD_DEPTH = 20

_FACTOR_STARTS = {"name", "number", "function", r"\frac", r"\lvert", "∑", "∏", r"\lim", *BRACKETS}


class Factor(NamedTuple):
    operator: str
    """`*` or `/`."""
    expression: Expression
    first_token: Token
    text: str
    is_juxtaposed: bool
    end_index: int
    """The index of the token after it."""


def parse_sum(stream: TokenStream) -> Expression:
    first = stream.peek()
    signs, terms, open_variables = "+", [], set[str]()
    while True:
        term_start, factors = stream.peek(), parse_factors(stream)
        terms.append(join_factors(factors))
        if open_variables and open_variables & find_dependencies(stream, terms[-1]):
            before, term = stream.line.text[first.start : term_start.start], factors[-1].text
            readings = f"({before.rstrip('+- ')}) {signs[-1]} ...", f"... (... {signs[-1]} {term})"
            raise stream.make_ambiguity_error(term_start, *readings)
        open_variables = open_variables.union(*map(operators.find_open_variables, factors))
        if not (sign := stream.accept("+", "-")):
            break
        signs += sign.kind
    return syntax.Sum(signs, tuple(terms), location=terms[0].location) if terms[1:] else terms[0]


def parse_range(stream: TokenStream) -> syntax.Range:
    lower = parse_sum(stream)
    stream.expect("..", "write a range with two dots, as in 1..n")
    return syntax.Range(lower, parse_sum(stream), location=lower.location)


def parse_list(stream: TokenStream) -> tuple[Expression, ...]:
    """Parse expressions that are separated by commas, in brackets."""
    with stream.enter_brackets():
        items = [parse_sum(stream)]
        while stream.accept(",", "‖"):
            items.append(parse_sum(stream))
        return tuple(items)


def join_factors(factors: list[Factor]) -> Expression:
    signs, operands = "".join(f.operator for f in factors), tuple(f.expression for f in factors)
    location = operands[0].location
    return syntax.Product(signs, operands, location=location) if factors[1:] else operands[0]


def is_factor_next(stream: TokenStream) -> bool:
    """Return whether the next token starts a juxtaposed factor."""
    token = stream.peek()
    if token.follows_separator or token.text.lower() in ("iff", "implies"):
        return False
    return token.kind in _FACTOR_STARTS or (token.kind == "|" and not stream.is_inside_bars)


def parse_factors(stream: TokenStream) -> list[Factor]:
    factors: list[Factor] = []
    sign, previous_sign = None, None
    while True:
        first, is_divisor = stream.peek(), bool(sign and sign.kind == "/")
        expression = parse_factor(stream, is_operand=is_divisor)
        operator, is_juxtaposed = "/" if is_divisor else "*", bool(factors) and not sign
        text = stream.get_text(first)
        factors.append(Factor(operator, expression, first, text, is_juxtaposed, stream.index))
        if is_juxtaposed:
            _validate_juxtaposition(stream, factors)
        elif sign and is_divisor:
            _validate_division(stream, factors, previous_sign, sign)
        previous_sign, sign = sign, stream.accept("*", "/")
        if not sign and not is_factor_next(stream):
            return factors


def _validate_juxtaposition(stream: TokenStream, factors: list[Factor]) -> None:
    left, right = factors[-2:]
    readings = None
    if left.operator == "/":
        dividend = factors[-3].text
        readings = (
            f"{dividend} / ({left.text} * {right.text})",
            f"({dividend} / {left.text}) * {right.text}",
        )
    elif right.first_token.kind == "number":
        if left.text[-1].isdigit() or isinstance(right.expression, syntax.Number):
            raise UnexpectedTokenError(right.first_token)
    elif right.first_token.kind == r"\frac" and left.text.lstrip("-−+ ").isdigit():
        operands = syntax.list_children(right.expression)
        if all(isinstance(operand, syntax.Number) for operand in operands):
            readings = f"{left.text} * {right.text}", f"{left.text} + {right.text}"
    if readings:
        raise stream.make_ambiguity_error(right.first_token, *readings)


def _validate_division(
    stream: TokenStream, factors: list[Factor], previous_sign: Token | None, sign: Token
) -> None:
    """Refuse `6 ÷ 1/2` and `2^1⁄2`, where the slash may be that of a fraction."""
    left, right = factors[-2:]
    if previous_sign and left.operator == "/" and previous_sign.text != sign.text:
        dividend = factors[-3].text
        readings = (
            f"{dividend} / ({left.text} / {right.text})",
            f"({dividend} / {left.text}) / {right.text}",
        )
        raise stream.make_ambiguity_error(sign, *readings)
    is_power = any(isinstance(factor.expression, syntax.Power) for factor in (left, right))
    if sign.text == "⁄" and is_power:
        readings = f"({left.text}) / ({right.text})", "a power with the fraction in brackets"
        raise stream.make_ambiguity_error(sign, *readings)
    operators.refuse_inline_derivative(stream, left, right)


def parse_factor(stream: TokenStream, *, is_operand: bool = False) -> Expression:
    """Parse a factor. `is_operand` is true for a divisor, an exponent or an argument."""
    with stream.limit_nesting():
        location = stream.locate()
        if sign := stream.accept("+", "-"):
            operand = parse_factor(stream, is_operand=is_operand)
            return syntax.Negation(operand, location=location) if sign.kind == "-" else operand
        if prefixed := operators.parse_prefix_operator(stream, is_operand):
            return prefixed
        split_name(stream)
        first = stream.peek()
        base = functions.parse_call(stream) or _parse_atom(stream)
        if stream.peek().kind not in ("^", "superscript"):
            return base
        base_text = stream.get_text(first)
        is_euler = base == syntax.Name("e") and "e" not in stream.symbols
        exponent = parse_exponent(stream, base_text, is_euler or first.kind == "number")
        if is_euler:
            return syntax.Call("exp", (exponent,), location=location)
        return syntax.Power(base, exponent, location=base.location)


def parse_exponent(stream: TokenStream, base_text: str, is_constant_base: bool) -> Expression:
    caret = stream.advance()
    if caret.kind == "superscript":
        digits = unicodedata.normalize("NFKC", caret.text)
        number = syntax.Number(digits.lstrip("−"), location=stream.locate(caret))
        return number if digits.isdigit() else syntax.Negation(number, location=number.location)
    first = stream.peek()
    if stream.line.is_typeset:
        return _parse_typeset_exponent(stream, base_text)
    exponent = parse_factor(stream, is_operand=True)
    text, following = stream.get_text(first), stream.peek()
    if first.kind not in BRACKETS and is_factor_next(stream):
        is_adjacent = following.kind == "name" and following.start == first.start + len(text)
        if first.kind == "-" or (is_adjacent and (is_constant_base or first.kind == "name")):
            rest = following.text if following.kind == "name" else "..."
            readings = f"{base_text}^({text} * {rest})", f"{base_text}^({text}) * {rest}"
            raise stream.make_ambiguity_error(first, *readings)
    return exponent


def _parse_typeset_exponent(stream: TokenStream, base_text: str) -> Expression:
    split_name(stream)
    first = stream.peek()
    if first.kind not in ("{", r"\frac") and not (
        first.kind in ("name", "number") and (len(first.text) == 1 or first.text[0] == "\\")
    ):
        text = first.text if first.text[1:] else first.text + stream.peek(1).text
        readings = f"{base_text}^{{{text}...}}", f"{base_text}^{{{text[:1]}}}{text[1:]}..."
        raise stream.make_ambiguity_error(first, *readings)
    if [stream.peek(distance).kind for distance in (0, 1, 3, 4)] == ["{", "(", ")", "}"]:
        index = stream.peek(2).text
        raise stream.make_ambiguity_error(first, f"{base_text}^{{{index}}}", f"{base_text}_{index}")
    return parse_argument(stream)


def parse_argument(stream: TokenStream) -> Expression:
    """Parse the argument of a TeX command: a group, or else one character."""
    split_first_character(stream)
    token = stream.peek()
    if token.kind in BRACKETS:
        with stream.enter_brackets():
            return parse_sum(stream)
    if token.kind == "name":
        return syntax.Name(stream.advance().name, location=stream.locate(token))
    return _parse_atom(stream)


def _parse_atom(stream: TokenStream) -> Expression:
    token, location = stream.peek(), stream.locate()
    if token.kind in BRACKETS:
        opening_index = stream.index
        with stream.enter_brackets():
            expression = parse_sum(stream)
        _refuse_invisible_group(stream, opening_index, expression)
        return expression
    match token.kind:
        case "number":
            if stream.line.is_typeset and "e" in token.text:
                digits, _, exponent = token.text.partition("e")
                readings = rf"{digits} \times 10^{{{exponent}}}", rf"{digits} \cdot e {exponent}"
                raise stream.make_ambiguity_error(token, *readings)
            return syntax.Number(stream.advance().text.replace("−", "-"), location=location)
        case "name":
            return parse_reference(stream)
        case r"\frac":
            stream.advance()
            operands = parse_argument(stream), parse_argument(stream)
            return syntax.Product("*/", operands, location=location)
        case "|" | r"\lvert":
            return _parse_absolute_value(stream)
    raise UnexpectedTokenError(token)


def _refuse_invisible_group(stream: TokenStream, opening_index: int, content: Expression) -> None:
    """Refuse `{a + b}c` and `{ab}^2` in a manuscript, whose reader sees a + bc and ab²."""
    previous, opening = stream.tokens[opening_index - 1 : opening_index + 1]
    if not stream.line.is_typeset or opening.kind != "{":
        return
    distance = opening_index + 1 - stream.index
    kinds = [token.kind for _, token in stream.scan_level(distance)][:-1]
    is_power = stream.peek().kind == "^"
    if {"+", "-"} & set(kinds[1:]):
        is_first = previous.kind in ("+", *RELATIONS, *BRACKETS) or opening_index == 1
        is_misleading = not is_first or is_power or is_factor_next(stream)
        is_misleading |= stream.peek().kind in ("*", "/")
    else:
        is_compound = isinstance(content, syntax.Product | syntax.Negation | syntax.Power)
        is_compound &= len(kinds) > 1 and kinds != [r"\frac", "{", "{"]
        is_misleading = is_compound and is_power
        is_misleading |= is_compound and previous.kind == "/" and "^" not in kinds[1:2]
        is_misleading |= kinds[0] in ("+", "-") and previous.kind in ("name", "number", ")", "}")
    if is_misleading:
        text = stream.get_text(opening)[1:-1].strip()
        raise stream.make_ambiguity_error(opening, f"({text})", f"{text}, with no brackets")


def _parse_absolute_value(stream: TokenStream) -> Expression:
    opening = stream.advance()
    was_inside_bars, stream.is_inside_bars = stream.is_inside_bars, opening.kind == "|"
    argument = parse_sum(stream)
    stream.is_inside_bars = was_inside_bars
    if not stream.accept("|" if opening.kind == "|" else r"\rvert"):
        raise stream.make_error("this `|` is never closed; `A | B` belongs inside P(...)", opening)
    if opening.kind == "|" and stream.peek().kind != "|" and is_factor_next(stream):
        _refuse_nested_bars(stream, opening)
    return syntax.Call("abs", (argument,), location=stream.locate(opening))


def _refuse_nested_bars(stream: TokenStream, opening: Token) -> None:
    """Refuse `|a|b|c|`: the bar just read may open an inner pair, which the next bar closes."""
    for distance, token in stream.scan_level():
        if token.kind in RELATIONS:
            return
        if token.kind == "|":
            if stream.peek(distance - 1).kind in ("+", "-", "*", "/"):
                return
            outer = stream.get_text(opening)[1:-1]
            inner = stream.line.text[stream.peek().start : token.start]
            readings = f"abs({outer}) * {inner} * abs(...)", f"abs({outer} * abs({inner}) ...)"
            raise stream.make_ambiguity_error(opening, *readings)


def parse_reference(stream: TokenStream) -> syntax.Name | syntax.Element:
    """Parse a name, with its indices if it has any."""
    split_name(stream)
    token = stream.expect("name")
    name, location = token.name, stream.locate(token)
    kind = stream.get_kind(name)
    if stream.peek().kind == "[" and kind in (SymbolKind.ARRAY, None):
        return syntax.Element(name, parse_list(stream), location=location)
    if kind is SymbolKind.ARRAY and stream.accept("_"):
        return syntax.Element(name, _parse_subscript(stream, name), location=location)
    if name.endswith("_") and kind is None and stream.peek().kind == "{":
        return syntax.Element(name[:-1], parse_list(stream), location=location)
    if kind is None and is_unknown_command(token.text):
        raise stream.make_error(f"`{token.text}` is neither supported notation nor declared", token)
    stem, _, subscript = name.rpartition("_")
    if kind and stem and (index := stream.symbols.get(subscript)):
        is_index = index.kind is SymbolKind.INTEGER
        if is_index and (index.is_bound or stream.get_kind(stem) is SymbolKind.ARRAY):
            readings = f"the single number {name}", f"{stem}[{subscript}], of {stem}[1..n]"
            raise stream.make_ambiguity_error(token, *readings)
    return syntax.Name(name, location=location)


def _parse_subscript(stream: TokenStream, name: str) -> tuple[Expression, ...]:
    """Parse `i`, `{i + 1}`, `{i, j}` or `{ij}`."""
    if stream.peek().kind != "{":
        return (parse_argument(stream),)
    word, index_count = stream.peek(1), len(stream.symbols[name].ranges)
    if index_count > 1 and re.match(rf"[^\W_]{{{index_count}}}\}}", stream.line.text[word.start :]):
        with stream.enter_brackets():
            return tuple(parse_argument(stream) for _ in range(index_count))
    is_one_word = stream.peek(2).kind == "}" or stream.peek(3).kind == "}"
    indices = parse_list(stream)
    match indices:
        case (syntax.Product(_, (syntax.Name(), *_) as operands),) if is_one_word:
            return operands
    return indices


def is_integer_valued(stream: TokenStream, expression: Expression) -> bool:
    """Return whether `expression` is arithmetic on integer literals and integer names only."""
    for node in syntax.walk_tree(expression):
        match node:
            case syntax.Number(text) if text.isdigit():
                pass
            case syntax.Name(name) if stream.get_kind(name) is SymbolKind.INTEGER:
                pass
            case syntax.Sum() | syntax.Product() | syntax.Negation():
                pass
            case _:
                return False
    return True
