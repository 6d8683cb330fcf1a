"""Exact points, and the sign of a term at one."""

from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

from flint import arb, arb_mat, ctx, fmpq

from oddsproof.proofs.trusted.intervals import enclose_terms, evaluate_signs
from oddsproof.proofs.trusted.signs import Signs, get_sign, is_subset
from oddsproof.proofs.trusted.terms import (
    ANY,
    POSITIVE,
    ZERO,
    Constraint,
    ExpressionTooLargeError,
    Number,
    Substitution,
    Term,
    Variable,
    differentiate,
    exp,
    iter_conditions,
    make_number,
)

PRECISION_BITS = 320
_RADIUS = fmpq(1, 2**140)


class Point:
    """A value for each variable, as a term.

    Values with no closed form use `unknowns`: the solution of as many `equations` that lies next to
    the given approximations. Nothing may be concluded from a point unless it `exists`.
    """

    def __init__(
        self,
        values: Mapping[Term, Term],
        unknowns: Mapping[Term, fmpq] | None = None,
        equations: Sequence[Term] = (),
    ) -> None:
        self.values, self.unknowns, self.equations = values, unknowns or {}, list(equations)
        self.substitute = Substitution(values)
        with ctx.workprec(PRECISION_BITS):
            self.box = {
                variable: arb(estimate) + arb(0, 1) * (abs(estimate) or 1) * _RADIUS
                for variable, estimate in self.unknowns.items()
            }

    def __reduce__(self) -> tuple[Any, ...]:
        return Point, (self.values, self.unknowns, self.equations)

    @cached_property
    def exists(self) -> bool:
        terms = [*self.equations, *self.values.values()]
        if len(self.equations) != len(self.box) or any(
            t.variables - self.box.keys() for t in terms
        ):
            return False
        if any(not isinstance(variable, Variable) for variable in (*self.values, *self.box)):
            return False
        if self.box and not self._has_root_in_box():
            return False
        required = (
            condition for value in self.values.values() for condition in iter_conditions(value)
        )
        return all(is_subset(self._evaluate_signs(term), signs) for term, signs in required)

    def _has_root_in_box(self) -> bool:
        """Apply Krawczyk's test: a Newton step that maps the box into itself has a fixed point."""
        variables, size = list(self.box), len(self.box)
        smoothness = [
            condition
            for f in self.equations
            for x in variables
            for condition in iter_conditions(f, x)
        ]
        if not all(
            is_subset(evaluate_signs(term, self.box, [PRECISION_BITS]), signs)
            for term, signs in smoothness
        ):
            return False
        with ctx.workprec(PRECISION_BITS):
            center = {variable: ball.mid() for variable, ball in self.box.items()}
            derivatives = [differentiate(f, x) for f in self.equations for x in variables]
            jacobian = arb_mat(size, size, enclose_terms(derivatives, self.box))
            inverse = jacobian.mid().inv(nonstop=True).mid()
            offsets = arb_mat(size, 1, [self.box[x] - center[x] for x in variables])
            residuals = arb_mat(size, 1, enclose_terms(self.equations, center))
            step = (
                offsets.mid() - inverse * residuals + (jacobian**0 - inverse * jacobian) * offsets
            )
            return all(
                self.box[x].contains_interior(center[x] + step[i, 0])
                for i, x in enumerate(variables)
            )

    def infer_signs(self, term: Term) -> int:
        """Return the possible signs of `term`, which must be defined at this point."""
        try:
            value = self.substitute(term)
        except ExpressionTooLargeError:
            return ANY
        return ANY if value.variables - self.box.keys() else self._evaluate_signs(value)

    def _evaluate_signs(self, value: Term) -> int:
        if isinstance(value, Number):
            return get_sign(value.value)
        signs = evaluate_signs(value, self.box, [PRECISION_BITS])
        if signs == ANY:
            signs = self._infer_algebraically(value)
        if signs == ANY:  # A sum of logarithms may be zero because a product is one.
            signs = self._infer_algebraically(exp(value) - 1)
        return signs or ANY

    def _infer_algebraically(self, value: Term) -> int:
        constraints = [Constraint(equation, ZERO) for equation in self.equations]
        with ctx.workprec(PRECISION_BITS):
            for variable, ball in self.box.items():
                low, high = (make_number(end.fmpq()) for end in (ball.lower(), ball.upper()))
                constraints[:0] = [
                    Constraint(margin, POSITIVE | ZERO)
                    for margin in (variable - low, high - variable)
                ]
        return _infer_under_constraints(tuple(constraints), value)

    def satisfies(self, constraint: Constraint) -> bool:
        term, allowed = constraint
        if self.box:
            return is_subset(self.infer_signs(term), allowed)
        values = tuple([self.values.get(variable, variable) for variable in term.variables])
        return is_subset(_infer_at_values(term, values), allowed)


@lru_cache(2**14)  # Successive points of a file differ in few variables.
def _infer_at_values(term: Term, values: tuple[Term, ...]) -> int:
    return Point(dict(zip(term.variables, values, strict=True))).infer_signs(term)


@lru_cache(4096)  # Each step of a file evaluates the same assumptions.
def _infer_under_constraints(constraints: tuple[Constraint, ...], value: Term) -> int:
    try:
        signs = Signs(constraints, [value])
        if signs.is_contradictory:
            return ANY
        # The remainder modulo the equations has the same value.
        remainder = signs.ring.normalize(value).numerator
        for factor in [f for f, known in signs.known.items() if known == ZERO] * 3:
            remainder = remainder % factor.polynomial
        return ZERO if remainder.is_zero() else signs.infer(value)
    except ExpressionTooLargeError:
        return ANY
