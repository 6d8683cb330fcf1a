"""Run the shipped numeric functions on symbols, so that a proof is about the code itself."""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from oddsproof.proofs.symbolic import lazy_sympy as sympy

# An alias is evaluated lazily; a dataclass field's annotation would import SymPy.
type Relation = sympy.Basic
type Expression = sympy.Expr


@dataclass(frozen=True)
class Obligation:
    """A statement derived by SymPy, for the checker to prove under the assumptions `given`."""

    remark: str
    claim: Relation
    given: Sequence[Relation] = ()


class DerivedValue(NamedTuple):
    """An expression from SymPy, for the checker to compare with a formula in a `.proof` file."""

    description: str
    expression: Expression
    printed_index: int = 0
    """The index of that formula among the lines of its section that are marked `# As printed.`"""


type DerivedValues = Mapping[str, Sequence[DerivedValue]]
"""The derived values for each section label of a `.proof` file."""


def evaluate_definition(function: Callable[..., Any], *arguments: Any) -> DerivedValue:
    """Evaluate a shipped function on symbols, and name it as the source of the value."""
    return DerivedValue(f"`{function.__name__}`", evaluate_symbolically(function, *arguments))


def make_equation(left: Any, right: Any) -> Relation:
    """Build an unevaluated equation, so that the checker decides it and SymPy does not."""
    return sympy.Eq(left, right, evaluate=False)


def evaluate_symbolically(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a NumPy function on expressions, or on lists or named tuples of them."""
    return _map_elements(
        function(*(_map_elements(element, _TracedExpression) for element in arguments)),
        _to_expression,
    )


def _map_elements(value: Any, convert: Callable[[Any], Any]) -> Any:
    if isinstance(value, tuple):
        return type(value)(*(_map_elements(element, convert) for element in value))
    if isinstance(value, list | np.ndarray):
        return np.frompyfunc(convert, 1, 1)(np.array(value, dtype=object))
    return convert(value)


def _to_expression(value: Any) -> sympy.Expr:
    if isinstance(value, _TracedExpression):
        return value.expression
    return sympy.nsimplify(value, [sympy.pi]) if isinstance(value, float) else sympy.S(value)


def _make_binary_method(operation: Callable[[Any, Any], Any], reflected: bool = False) -> Any:
    def method(self: _TracedExpression, other: Any) -> Any:
        if isinstance(other, np.ndarray):
            return NotImplemented  # NumPy then applies it to each element
        operands = self.expression, _to_expression(other)
        return _TracedExpression(operation(*(reversed(operands) if reflected else operands)))

    return method


class _TracedExpression:
    """An expression with the methods that NumPy's `exp` and `log` look for on objects."""

    def __init__(self, value: Any) -> None:
        self.expression = _to_expression(value)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if ufunc is np.heaviside:  # it has no loop for objects
            return _TracedExpression(sympy.Heaviside(*map(_to_expression, inputs)))
        return getattr(ufunc, method)(*(np.array(x, dtype=object) for x in inputs), **options)

    def exp(self) -> _TracedExpression:
        return _TracedExpression(sympy.exp(self.expression))

    def log(self) -> _TracedExpression:
        return _TracedExpression(sympy.log(self.expression))

    def log2(self) -> _TracedExpression:
        return _TracedExpression(sympy.log(self.expression, 2))

    def __abs__(self) -> _TracedExpression:
        return _TracedExpression(abs(self.expression))

    def __neg__(self) -> _TracedExpression:
        return _TracedExpression(-self.expression)

    __add__, __radd__ = (
        _make_binary_method(operator.add),
        _make_binary_method(operator.add, reflected=True),
    )
    __sub__, __rsub__ = (
        _make_binary_method(operator.sub),
        _make_binary_method(operator.sub, reflected=True),
    )
    __mul__, __rmul__ = (
        _make_binary_method(operator.mul),
        _make_binary_method(operator.mul, reflected=True),
    )
    __truediv__, __rtruediv__ = (
        _make_binary_method(operator.truediv),
        _make_binary_method(operator.truediv, reflected=True),
    )
    __pow__ = _make_binary_method(operator.pow)
