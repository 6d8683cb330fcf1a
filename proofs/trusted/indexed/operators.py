"""The real-valued nodes that scalar arithmetic treats as unknowns."""

from collections.abc import Callable
from typing import Any

from oddsproof.proofs.trusted.indexed.binders import (
    Array,
    Compound,
    IntegerArray,
    Lambda,
    canonicalize_integer,
    is_integer,
    make_function,
)
from oddsproof.proofs.trusted.indexed.formulas import FALSE, TRUE, Formula, Ranged, equate
from oddsproof.proofs.trusted.terms import Number, Term, make_number

MAX_INTEGER_EXPONENT = 10_000


class Element(Compound):
    """The array `operands[0]` at the indices `operands[1:]`."""

    @property
    def is_integer(self) -> bool:
        return isinstance(self.operands[0], IntegerArray)

    def rebuild(self, *operands: Any) -> Element:
        return make_element(*operands)


class FiniteSum(Ranged):
    """It is 0 if `upper` < `lower`."""


class FiniteProduct(Ranged):
    """It is 1 if `upper` < `lower`."""


class Conditional(Compound):
    """`operands[1]` if the formula `operands[0]` holds, and otherwise `operands[2]`."""

    @property
    def is_integer(self) -> bool:
        return all(map(is_integer, self.operands[1:]))

    def rebuild(self, *operands: Any) -> Term:
        return make_conditional(*operands)


class RealPower(Compound):
    """`operands[0]` raised to `operands[1]`.

    x^0 is 1, and otherwise 0^y is 0. A negative base with a fractional exponent gives 0.
    """

    def rebuild(self, *operands: Any) -> Term:
        return make_real_power(*operands)


class Floor(Compound):
    """It expresses that the exponent of a negative base is an integer."""

    @property
    def is_integer(self) -> bool:
        return True

    def rebuild(self, *operands: Any) -> Term:
        return make_floor(*operands)


class Recurrence(Compound):
    """The term at `index` of a sequence that has `initial_values` from `start` on.

    With k initial values, term t + k is `step(t, term t, ..., term t + k - 1)`. Terms below `start`
    are 0.
    """

    @property
    def index(self) -> Term:
        return self.operands[0]  # type: ignore[no-any-return]

    @property
    def start(self) -> Term:
        return self.operands[1]  # type: ignore[no-any-return]

    @property
    def step(self) -> Lambda:
        return self.operands[2]  # type: ignore[no-any-return]

    @property
    def initial_values(self) -> tuple[Term, ...]:
        return self.operands[3:]

    def rebuild(self, *operands: Any) -> Recurrence:
        return make_recurrence(*operands)

    def get_term(self, index: Term) -> Recurrence:
        return make_recurrence(index, *self.operands[1:])

    def list_step_arguments(self, index: Term) -> list[Term]:
        """Return the arguments of `step` at t = `index`."""
        return [index, *(self.get_term(index + i) for i in range(len(self.initial_values)))]


class LimitValue(Compound):
    """The limit of the function `operands[0]` at +oo, or 0 if it has no finite limit."""


def make_element(array: Array, *indices: Term) -> Element:
    return Element.intern(array, *map(canonicalize_integer, indices))


def make_sum(lower: Term, upper: Term, get_body: Callable[[Term], Term]) -> FiniteSum:
    return FiniteSum.build(lower, upper, make_function(get_body))  # type: ignore[no-any-return]


def make_conditional(condition: Formula, if_true: Term, if_false: Term) -> Term:
    if condition is TRUE or if_true is if_false:
        return if_true
    return if_false if condition is FALSE else Conditional.intern(condition, if_true, if_false)


def make_real_power(base: Term, exponent: Term) -> Term:
    if is_integer(exponent):
        exponent = canonicalize_integer(exponent)
        if isinstance(exponent, Number) and abs(exponent.value) <= MAX_INTEGER_EXPONENT:
            return base ** int(exponent.value)
    return RealPower.intern(base, exponent)


def make_floor(term: Term) -> Term:
    if isinstance(term, Number):
        return make_number(int(term.value.floor()))
    return term if is_integer(term) else Floor.intern(term)


def require_integer(term: Term) -> Formula:
    """Return the formula that the value of `term` is an integer."""
    return equate(term, make_floor(term))


def make_recurrence(index: Term, start: Term, step: Lambda, *initial_values: Term) -> Recurrence:
    bounds = map(canonicalize_integer, (index, start))
    return Recurrence.intern(*bounds, step, *initial_values)
