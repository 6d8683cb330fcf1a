"""Convert SymPy trees to syntax trees, node by node."""

import math
from typing import Any

import sympy

from oddsproof.common.errors import InputError
from oddsproof.proofs.language import syntax
from oddsproof.proofs.language.names import normalize_name
from oddsproof.proofs.language.parser.tokens import MAX_NESTING_DEPTH, tokenize
from oddsproof.proofs.language.syntax import Expression, Formula

MAX_INTEGER_BITS = 10_000

_SIGNS = {
    "positive": ">",
    "negative": "<",
    "nonnegative": ">=",
    "nonpositive": "<=",
    "nonzero": "!=",
}
_FUNCTIONS: dict[type, syntax.BuiltinFunction] = {
    sympy.exp: "exp",
    sympy.log: "ln",
    sympy.Abs: "abs",
    sympy.tanh: "tanh",
    sympy.Min: "min",
    sympy.Max: "max",
}
_ONE = syntax.Number("1")


class SympyConverter:
    """Converts relations, and collects in `declarations` the lines that declare their symbols."""

    def __init__(self) -> None:
        self.declarations: list[str] = []
        self._names: dict[Any, str] = {}

    def convert_formula(self, formula: Any) -> Formula:
        match formula:
            case sympy.Rel(args=(left, right)):
                operator = formula.rel_op.replace("==", "=")
                return syntax.Relation(operator, self._convert(left, 0), self._convert(right, 0))
            case sympy.And(args=operands):
                return syntax.Conjunction(tuple(map(self.convert_formula, operands)))
            case sympy.Implies(args=(left, right)):
                return syntax.Implication(self.convert_formula(left), self.convert_formula(right))
            case sympy.Equivalent(args=(left, right)):
                return syntax.Equivalence(self.convert_formula(left), self.convert_formula(right))
        if str(formula) in ("True", "False"):
            raise InputError(
                f"this relation was already evaluated to {formula} when it was built; "
                "write Eq(left, right, evaluate=False), and so on"
            )
        raise InputError(f"{formula} is not a relation such as Eq(left, right) or left < right")

    def _convert(self, node: Any, depth: int) -> Expression:
        if depth > MAX_NESTING_DEPTH:
            raise InputError(f"the expression is nested more than {MAX_NESTING_DEPTH} deep")

        def convert(child: Any) -> Expression:
            return self._convert(child, depth + 1)

        match node:
            case sympy.Symbol():
                return self._convert_symbol(node)
            case sympy.Rational() | sympy.Float():
                return _convert_number(node)
            case sympy.Add(args=terms):
                return _build_sum(list(map(convert, terms)))
            case sympy.Mul(args=factors):
                return _build_product(list(map(convert, factors)))
            case sympy.log(args=(argument, base)):
                logarithms = (syntax.Call("ln", (convert(child),)) for child in (argument, base))
                return syntax.Product("*/", tuple(logarithms))
            case _ if type(node) in _FUNCTIONS:
                return syntax.Call(_FUNCTIONS[type(node)], tuple(map(convert, node.args)))
            case sympy.Pow(args=(base, exponent)):
                if not exponent.is_Rational or exponent >= 0:
                    return _build_power(convert(base), convert(exponent))
                return syntax.Product("*/", (_ONE, _build_power(convert(base), convert(-exponent))))
            case sympy.Derivative(args=(body, *counts)):
                result = convert(body)
                for variable, count in counts:
                    depth += int(count) if count.is_Integer else MAX_NESTING_DEPTH + 1
                    if not variable.is_Symbol or depth > MAX_NESTING_DEPTH:
                        raise InputError(f"{node} must be by symbols, and of a small integer order")
                    for _ in range(count):
                        result = syntax.Derivative(result, self._convert_symbol(variable))
                return result
            case sympy.E:
                return syntax.Call("exp", (_ONE,))
        raise InputError(f"{node} cannot be written in the language of derivations")

    def _convert_symbol(self, symbol: Any) -> syntax.Name:
        if symbol not in self._names:
            domain = "integer" if symbol.is_integer else "real"
            signs = [sign for sign in _SIGNS if symbol.assumptions0.get(sign)][:1]
            declared = sympy.Symbol("x", **dict.fromkeys([domain, *signs], True))
            if not symbol.assumptions0.items() <= declared.assumptions0.items():
                raise InputError(
                    f"{symbol} may be assumed real or integer, with a sign, and no more"
                )
            is_name = [token.kind for token in tokenize(symbol.name)] == ["name"]
            name = normalize_name(symbol.name) if is_name else "symbol"
            name = name if name.rstrip("'").isidentifier() else "symbol"
            while name in self._names.values() or name.lower() in (*syntax.RESERVED_WORDS, "e"):
                name = name.rstrip("'") + "_"
            self._names[symbol] = name
            self.declarations.append(f"{domain} {name}")
            self.declarations += [f"assume {name} {_SIGNS[sign]} 0" for sign in signs]
        return syntax.Name(self._names[symbol])


def _convert_number(number: Any) -> Expression:
    """Convert a Python float as Python prints it, and any other number exactly."""
    if number < 0:
        return syntax.Negation(_convert_number(-number))
    exact = sympy.Rational(number)
    if max(exact.p, exact.q).bit_length() > MAX_INTEGER_BITS:
        raise InputError(f"a number may have at most {MAX_INTEGER_BITS:,} bits")
    if number.is_Float and math.isfinite(number) and exact == sympy.Rational(float(number)):
        return syntax.Number(repr(float(number)))
    numerator, denominator = syntax.Number(str(exact.p)), syntax.Number(str(exact.q))
    return numerator if exact.q == 1 else syntax.Product("*/", (numerator, denominator))


def _build_sum(terms: list[Expression]) -> Expression:
    first, *rest = terms
    signs = "".join("-" if isinstance(term, syntax.Negation) else "+" for term in rest)
    return syntax.Sum("+" + signs, (first, *map(_remove_sign, rest)))


def _remove_sign(node: Expression) -> Expression:
    return node.operand if isinstance(node, syntax.Negation) else node


def _build_product(factors: list[Expression]) -> Expression:
    """Multiply `factors`, with one sign in front and each reciprocal as a divisor."""
    multipliers, divisors = [], []
    for factor in map(_remove_sign, factors):
        match factor:
            case syntax.Product("*/", (numerator, denominator)):
                multipliers.append(numerator)
                divisors.append(denominator)
            case _:
                multipliers.append(factor)
    multipliers = [factor for factor in multipliers if factor != _ONE] or [_ONE]
    operators = "*" * len(multipliers) + "/" * len(divisors)
    product = (
        syntax.Product(operators, (*multipliers, *divisors)) if operators[1:] else multipliers[0]
    )
    is_negative = sum(isinstance(factor, syntax.Negation) for factor in factors) % 2
    return syntax.Negation(product) if is_negative else product


def _build_power(base: Expression, exponent: Expression) -> Expression:
    if exponent == syntax.Product("*/", (_ONE, syntax.Number("2"))):
        return syntax.Call("sqrt", (base,))
    return base if exponent == _ONE else syntax.Power(base, exponent)
