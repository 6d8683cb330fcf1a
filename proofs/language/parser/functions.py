"""Parse calls: built-in functions, functions from `let`, and `sum(...)`, `diff(...)` and so on.

A word that is not reserved has its built-in meaning only where it is not declared.
"""

from collections.abc import Callable
from typing import Literal, cast

from oddsproof.proofs.language import syntax
from oddsproof.proofs.language.names import SymbolKind
from oddsproof.proofs.language.parser import events, expressions, formulas
from oddsproof.proofs.language.parser.dependencies import refuse_capture, refuse_limit_capture
from oddsproof.proofs.language.parser.tokens import BRACKETS, Token, TokenStream
from oddsproof.proofs.language.printing import format_node
from oddsproof.proofs.language.syntax import Expression, Location

_ALIASES = {"log": "ln", "sigma": "logistic"}
_PROBABILITY_NAMES = ("P", "Pr", "N")


def parse_call(stream: TokenStream) -> Expression | None:
    """Parse a call if one is next; otherwise consume nothing and return None."""
    token, following = stream.peek(), stream.peek(1)
    if token.kind not in ("name", "function"):
        return None
    name, kind = token.name, stream.get_kind(token.name)
    is_number = kind in (SymbolKind.NUMBER, SymbolKind.INTEGER)
    is_builtin = token.kind == "function" and not (is_number and following.kind not in BRACKETS)
    if is_builtin or (kind is None and name == "tanh"):
        return _parse_builtin(stream)
    if kind is None and (delta := _parse_kronecker_delta(stream)):
        return delta
    if following.kind == "^" and (kind is SymbolKind.FUNCTION):
        raise stream.make_ambiguity_error(token, f"{name}(x)^k", f"{name} composed k times")
    if following.kind not in BRACKETS or following.follows_separator or name.endswith("_"):
        return None
    if kind is SymbolKind.FUNCTION:
        return _parse_application(stream)
    stem = stream.symbols.get(name) or stream.symbols.get(name.rstrip("'"))
    if stem and stem.arguments and following.kind == "(":
        return _parse_number_with_arguments(stream, stem.arguments)
    if kind is SymbolKind.ARRAY and following.kind != "(":
        return None
    if name in _PROBABILITY_NAMES and (
        not is_number or stream.peek(2).kind == ")" or events.is_event_next(stream, 2)
    ):
        return events.parse_probability(stream)
    if name in _SPECIAL_FORMS and (kind is None or _has_comma(stream)):
        location = stream.locate(stream.advance())
        with stream.enter_brackets():
            return _SPECIAL_FORMS[name](stream, name, location)
    if kind is SymbolKind.ARRAY:
        raise stream.make_error(f"`{name}` is indexed; write {name}[i] or {name}_i")
    if kind is None and name in ("min", "max", "sigma"):
        return _parse_builtin(stream)
    if kind is None:
        return _parse_application(stream) if following.kind == "(" else None
    if is_number:
        _refuse_function_notation(stream)
    return None


def _parse_kronecker_delta(stream: TokenStream) -> Expression | None:
    r"""Parse `\delta_{jk}` if j and k are integers and `delta` is not declared."""
    stem, _, subscript = stream.peek().name.partition("_")
    kinds = list(map(stream.get_kind, subscript))
    if stem != "delta" or stem in stream.symbols or kinds != [SymbolKind.INTEGER] * 2:
        return None
    location = stream.locate(stream.advance())
    first, second = (syntax.Name(letter, location=location) for letter in subscript)
    one, zero = (syntax.Number(digit, location=location) for digit in "10")
    test = syntax.Relation("=", first, second, location=location)
    return syntax.Conditional(test, one, zero, location=location)


def _has_comma(stream: TokenStream) -> bool:
    return any(token.kind == "," for _, token in stream.scan_level(2))


def _parse_number_with_arguments(stream: TokenStream, arguments: tuple[str, ...]) -> Expression:
    """Parse `L(w)` or `L'(w)`, where the definition of `L` uses the declared `w` itself."""
    token = stream.advance()
    location = stream.locate(token)
    stem = token.name if token.name in stream.symbols else token.name.rstrip("'")
    primes = token.name.removeprefix(stem)
    with stream.enter_brackets():
        names = [stream.advance().name]
        while stream.accept(",", "‖"):
            names.append(stream.advance().name)
        if tuple(names) != arguments or stream.peek().kind != ")" or (primes and arguments[1:]):
            listed = ", ".join(arguments)
            cause = (
                f"`{stem}` is defined only as `{stem}({listed})`, since it uses the declared "
                f"{listed} through an index or another definition"
            )
            raise stream.make_error(cause, token)
    number: Expression = syntax.Name(stem, location=location)
    for _ in primes:
        number = syntax.Derivative(
            number, syntax.Name(names[0], location=location), location=location
        )
    return number


def _parse_application(stream: TokenStream) -> Expression:
    token = stream.advance()
    location, arguments = stream.locate(token), expressions.parse_list(stream)
    stem, variable = token.name.rstrip("'"), arguments[0]
    is_sigma = stem == "sigma" and stem not in stream.symbols
    is_function = is_sigma or stream.get_kind(stem) is SymbolKind.FUNCTION
    if token.name in stream.symbols or not is_function:
        return syntax.Application(token.name, arguments, location=location)
    if arguments[1:] or not isinstance(variable, syntax.Name | syntax.Element):
        raise stream.make_error(f"the argument of {token.name} must be one variable", token)
    if not is_sigma and variable.name in stream.symbols[stem].dependencies:
        text = format_node(variable)
        readings = f"diff({stem}({text}), {text})", "the derivative by the parameter alone"
        raise stream.make_ambiguity_error(token, *readings)
    call: Expression = syntax.Application(stem, arguments, location=location)
    if is_sigma:
        call = syntax.Call("logistic", arguments, location=location)
    for _ in token.name.removeprefix(stem):
        call = syntax.Derivative(call, variable, location=location)
    return call


def _refuse_function_notation(stream: TokenStream) -> None:
    """Refuse `a(w)` and `x[i]` for a number `a` or `x`, where a product is unlikely to be meant."""
    token, opening = stream.peek(), stream.peek(1)
    *_, (end, _) = stream.scan_level(2)
    inside = [stream.peek(distance) for distance in range(2, end)]
    names = {item.name for item in inside if item.kind == "name"}
    is_single = [item.kind for item in inside if item.kind != "-"] in (["name"], ["number"])
    is_single = is_single and (inside[0].kind == "-" or len(inside) == 1)
    is_index = opening.kind == "[" and all(
        stream.get_kind(name) is SymbolKind.INTEGER for name in names
    )
    is_substitution = names and names <= stream.symbols[token.name].dependencies
    if opening.kind in "([" and inside and (is_single or is_index or is_substitution):
        text = stream.line.text[inside[0].start : inside[-1].end]
        readings = f"{token.text} * ({text})", f"{token.text} as a function, at {text}"
        raise stream.make_ambiguity_error(token, *readings)


def _parse_builtin(stream: TokenStream) -> Expression:
    token = stream.advance()
    name, _, base = token.name.partition("_")
    function = cast("syntax.BuiltinFunction", _ALIASES.get(name, name))
    location = stream.locate(token)
    exponent = None
    if stream.peek().kind in ("^", "superscript"):
        exponent = _parse_function_power(stream, token)
    if function in ("min", "max"):
        arguments = expressions.parse_list(stream)
        if len(arguments) < 2:
            raise stream.make_error(f"{name} takes two or more arguments, got 1", token)
    else:
        arguments = (_parse_operand(stream, token, function),)
    call: Expression = syntax.Call(function, arguments, location=location)
    if base:
        divisor = syntax.Call("ln", (syntax.Number(base, location=location),), location=location)
        call = syntax.Product("*/", (call, divisor), location=location)
    return syntax.Power(call, exponent, location=location) if exponent else call


def _parse_function_power(stream: TokenStream, token: Token) -> Expression:
    r"""Parse the exponent of `\ln^2 p`."""
    if stream.peek().kind == "superscript":
        exponent = expressions.parse_exponent(stream, token.text, is_constant_base=False)
    else:
        stream.advance()
        exponent = expressions.parse_argument(stream)
    if not isinstance(exponent, syntax.Number):
        readings = f"{token.text}(x)^k", f"the inverse or iterate of {token.text}"
        raise stream.make_ambiguity_error(token, *readings)
    return exponent


def _parse_operand(stream: TokenStream, token: Token, function: str) -> Expression:
    """Parse the one argument of a function, and refuse it if its extent is ambiguous."""
    first = stream.peek()
    if token.text == r"\sqrt" and first.kind == "[":
        raise stream.make_error(r"write x^(1/3) for \sqrt[3]{x}", token)
    is_tex_root = token.text == r"\sqrt" and (first.kind == "{" or stream.line.is_typeset)
    if is_tex_root:
        return expressions.parse_argument(stream)
    has_invisible_braces = first.kind == "{" and [token.kind for _, token in stream.scan_level(1)][
        :-1
    ] not in (["("], ["["])
    is_bracketed = first.kind in BRACKETS and not (has_invisible_braces and stream.line.is_typeset)
    if is_bracketed:
        argument, *others = expressions.parse_list(stream)
        if others:
            raise syntax.SourceError.from_node(others[0], f"{token.text} takes one argument")
    else:
        argument = expressions.parse_factor(stream, is_operand=True)
    text, following = stream.get_text(first), stream.peek()
    is_logarithm = function == "ln"
    if is_bracketed:
        is_printed = stream.line.is_typeset and is_logarithm
        if following.kind in ("^", "superscript") and (has_invisible_braces or is_printed):
            inner = format_node(argument)
            readings = f"({function}({inner}))^k", f"{function}(({inner})^k)"
            raise stream.make_ambiguity_error(token, *readings)
        is_extensible = has_invisible_braces or (is_logarithm and following.kind == "(")
        is_continued = is_extensible and expressions.is_factor_next(stream)
    else:
        is_continued = following.kind in ("*", "/") or expressions.is_factor_next(stream)
    has_sign = following.kind in ("*", "/")
    # By convention `ln p ln q` is a product of logarithms, but `ln s sqrt(2)` may be one logarithm.
    next_name = stream.peek(has_sign).name.partition("_")[0]
    if is_continued and _ALIASES.get(next_name, next_name) not in (function, "ln"):
        rest = f"{following.kind if has_sign else '*'} {stream.get_group_text(has_sign)}"
        readings = f"{token.text}({text} {rest})", f"{token.text}({text}) {rest}"
        raise stream.make_ambiguity_error(token, *readings)
    return argument


def _parse_derivative(stream: TokenStream, name: str, location: Location) -> Expression:
    advice = "write diff(expression, name)"
    body = expressions.parse_sum(stream)
    stream.expect(",", advice)
    variable = expressions.parse_sum(stream)
    if not isinstance(variable, syntax.Name | syntax.Element) or stream.peek().kind == ",":
        raise syntax.SourceError(location, advice)
    return syntax.Derivative(body, variable, location=location)


def _parse_conditional(stream: TokenStream, name: str, location: Location) -> Expression:
    advice = "write if(condition, a, b)"
    condition = formulas.parse_formula(stream)
    stream.expect(",", advice)
    if_true = expressions.parse_sum(stream)
    stream.expect(",", advice)
    return syntax.Conditional(condition, if_true, expressions.parse_sum(stream), location=location)


def _parse_reduction(stream: TokenStream, name: str, location: Location) -> Expression:
    advice = f"write {name}(i = 1..n, expression)"
    variable = stream.expect("name", advice).name
    if not stream.accept_words("in"):
        stream.expect("=", advice)
    index_range = expressions.parse_range(stream)
    stream.expect(",", advice)
    cls = syntax.IndexedSum if name == "sum" else syntax.IndexedProduct
    with stream.bind_names(variable, kind=SymbolKind.INTEGER):
        body = expressions.parse_sum(stream)
    refuse_capture(stream, body, variable)
    return cls(variable, index_range, body, location=location)


def _parse_limit(stream: TokenStream, name: str, location: Location) -> Expression:
    advice = "write limit(expression, t -> oo)"
    arrows = [distance for distance, token in stream.scan_level() if token.kind == "->"]
    if not arrows:
        raise syntax.SourceError(location, advice)
    with stream.bind_names(stream.peek(arrows[0] - 1).name, kind=SymbolKind.INTEGER):
        body = expressions.parse_sum(stream)
    stream.expect(",", advice)
    variable, target, side = parse_approach(stream)
    return refuse_limit_capture(
        stream, syntax.Limit(variable, target, body, side, location=location)
    )


def parse_approach(
    stream: TokenStream,
) -> tuple[str, Expression | syntax.Infinity, Literal["", "+", "-"]]:
    """Parse `x -> target`, which may end in `+`, `^+` or `^{+}`, or the same with `-`."""
    variable = stream.expect("name").name
    stream.expect("->")
    sign, location = stream.peek().kind, stream.locate()
    token = stream.peek(has_sign := sign in ("+", "-"))
    if token.kind == "∞" or (token.name == "oo" and "oo" not in stream.symbols):
        stream.index += 1 + has_sign
        return variable, syntax.Infinity(sign == "-", location=location), ""
    target, side = expressions.parse_sum(stream), stream.accept("side")
    return variable, target, "" if not side else "+" if "+" in side.text else "-"


_SPECIAL_FORMS: dict[str, Callable[[TokenStream, str, Location], Expression]] = {
    "diff": _parse_derivative,
    "if": _parse_conditional,
    "sum": _parse_reduction,
    "prod": _parse_reduction,
    "limit": _parse_limit,
}
