"""Rational intervals as elements of object arrays, which `np.asarray` preserves."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from numbers import Real
from typing import Any, Self

import numpy as np

_RELATIVE_ERROR = Fraction(1, 2**50)  # of a function of `math`, or of an inexact constant
_MAX_DENOMINATOR = 10**6
_MAX_EXACT_EXPONENT = 64


class AmbiguousComparisonError(ArithmeticError):
    """The result of a comparison is not the same for all values of the intervals."""


def _define_operator(function: Callable[[Interval, Interval], Any]) -> Callable[..., Any]:
    """Convert a numeric operand to an `Interval`, and leave an array operand to NumPy."""

    def apply_operator(self: Interval, other: object) -> Any:
        if not isinstance(other, Interval | Real | np.bool):
            return NotImplemented
        return function(self, Interval.from_number(other))

    return apply_operator


def _define_monotone(function: Callable[[float], float]) -> Callable[[Interval], Interval]:
    return lambda self: self._apply_monotone(function)


@dataclass(frozen=True, eq=False)
class Interval:
    """A real number between `lower` and `upper`. Conversion to `float` or `int` is a TypeError."""

    lower: Fraction
    upper: Fraction

    @classmethod
    def from_number(cls, value: Any) -> Interval:
        """Read a float such as 0.3 as the fraction that it rounds, and widen any other."""
        if isinstance(value, Interval):
            return value
        exact = Fraction(np.asarray(value).item())
        simple = exact.limit_denominator(_MAX_DENOMINATOR)
        if simple == exact or float(simple) == value:
            return cls(simple, simple)
        return cls(exact, exact)._widen()

    def _widen(self) -> Self:
        lower, upper = self.lower, self.upper
        return type(self)(
            lower - abs(lower) * _RELATIVE_ERROR, upper + abs(upper) * _RELATIVE_ERROR
        )

    def _apply_monotone(self, function: Callable[[float], float]) -> Interval:
        is_float = self.lower == self.upper == float(self.lower)
        argument = self if is_float else self._widen()
        values = (Fraction(function(float(bound))) for bound in (argument.lower, argument.upper))
        return Interval(*sorted(values))._widen()

    def _combine(self, other: Interval, function: Callable[[Any, Any], Any]) -> Interval:
        values = [
            function(a, b) for a in (self.lower, self.upper) for b in (other.lower, other.upper)
        ]
        return Interval(min(values), max(values))

    def _compare(self, other: Interval) -> int:
        """Return the sign of `self - other`."""
        if self.lower == self.upper == other.lower == other.upper:
            return 0
        if self.lower <= other.upper and other.lower <= self.upper:
            raise AmbiguousComparisonError
        return 1 if self.lower > other.upper else -1

    def _divide(self, other: Interval) -> Interval:
        if not other:
            raise ZeroDivisionError
        return self._combine(other, operator.truediv)

    def _compute_power(self, exponent: Interval) -> Interval:
        if exponent.lower == exponent.upper and exponent.lower in range(_MAX_EXACT_EXPONENT):
            return math.prod([self] * int(exponent.lower), start=Interval.from_number(1))
        result: Interval = (exponent * self.log()).exp() if self else self
        return result

    def __floor__(self) -> Interval:
        if math.floor(self.lower) != math.floor(self.upper):
            raise AmbiguousComparisonError
        return Interval.from_number(math.floor(self.lower))

    def __ceil__(self) -> Interval:
        return -(-self).__floor__()

    def __neg__(self) -> Interval:
        return Interval(-self.upper, -self.lower)

    def __abs__(self) -> Interval:
        return Interval(max(self.lower, -self.upper, Fraction(0)), max(-self.lower, self.upper))

    def __bool__(self) -> bool:
        return bool(self != 0)

    def conjugate(self) -> Self:
        """Return `self`. `np.var` calls this."""
        return self

    __add__ = __radd__ = _define_operator(lambda a, b: a._combine(b, operator.add))
    __mul__ = __rmul__ = _define_operator(lambda a, b: a._combine(b, operator.mul))
    __sub__ = _define_operator(lambda a, b: a + -b)
    __rsub__ = _define_operator(lambda a, b: b + -a)
    __truediv__ = _define_operator(_divide)
    __rtruediv__ = _define_operator(lambda a, b: b / a)
    __floordiv__ = _define_operator(lambda a, b: math.floor(a / b))
    __mod__ = _define_operator(lambda a, b: a - a // b * b)
    __pow__ = _define_operator(_compute_power)
    __rpow__ = _define_operator(lambda a, b: b**a)
    __eq__ = _define_operator(lambda a, b: a._compare(b) == 0)
    __ne__ = _define_operator(lambda a, b: a._compare(b) != 0)
    __lt__ = _define_operator(lambda a, b: a._compare(b) < 0)
    __le__ = _define_operator(lambda a, b: a._compare(b) <= 0)
    __gt__ = _define_operator(lambda a, b: a._compare(b) > 0)
    __ge__ = _define_operator(lambda a, b: a._compare(b) >= 0)

    # On an object array, a ufunc calls the method of the same name.
    sqrt, exp, expm1, tanh = map(_define_monotone, (math.sqrt, math.exp, math.expm1, math.tanh))
    log, log1p, log2, log10 = map(_define_monotone, (math.log, math.log1p, math.log2, math.log10))
