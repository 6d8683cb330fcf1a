"""The kernel for scalar steps: it checks proofs and counterexamples against a step's statement."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from oddsproof.proofs.trusted.cases import Case, InvalidInferenceError, require
from oddsproof.proofs.trusted.certificate import Certificate, Proof, RealArithmetic
from oddsproof.proofs.trusted.points import Point
from oddsproof.proofs.trusted.propositions import Guard, Proposition
from oddsproof.proofs.trusted.rules import check_case
from oddsproof.proofs.trusted.signs import is_subset
from oddsproof.proofs.trusted.terms import (
    NONZERO,
    Abs,
    Constraint,
    ExpressionTooLargeError,
    Sqrt,
    Substitution,
    Term,
    Variable,
    differentiate,
    iter_conditions,
    iter_subterms,
    make_variable,
)


@dataclass(frozen=True)
class Theorem:
    """The record of an accepted proof. The kernel never takes one as input."""

    premises: Premises
    proposition: Proposition
    proof: Proof
    uses_z3: bool
    """Whether the proof, or a lemma that it uses, contains a `RealArithmetic` rule."""


@dataclass(frozen=True)
class Refutation:
    point: Point
    failed_guard: Guard | None
    """None if both sides are defined at `point`, and the relation is false."""


class Premises:
    """The ranges of the variables, and the assumptions.

    A witness satisfies all of `required`. A proof may assume `case`, which omits an assumption that
    could hold without one of its guards.
    """

    def __init__(self, domain: Sequence[Constraint], assumptions: Sequence[Proposition]) -> None:
        self.domain, self.assumptions = tuple(domain), tuple(assumptions)
        self.required = (*domain, *(c for a in assumptions for c in a.constraints))
        exact = [a for a in assumptions if all(guard.is_necessary for guard in a.guards)]
        self.case = Case([*domain, *(c for a in exact for c in a.constraints)], {})
        for assumption in assumptions:
            is_exact = all(guard.is_necessary for guard in assumption.guards)
            if not is_exact and all(map(self._is_implied, assumption.guards)):
                self.case = self.case.add_constraints(*assumption.constraints)

    def __reduce__(self) -> tuple[Any, ...]:
        return Premises, (self.domain, self.assumptions)

    def _is_implied(self, guard: Guard) -> bool:
        """Return whether `guard` must hold wherever its expression is defined."""
        if guard.is_necessary:
            return True
        try:
            is_necessary_here = is_nondifferentiable(guard, self.case.signs.infer)
            return is_necessary_here or self.case.entails(guard.constraint)
        except ExpressionTooLargeError:
            return False

    def is_satisfied_at(self, point: Point) -> bool:
        return point.exists and all(map(point.satisfies, self.required))

    def is_refuted_by(self, certificate: Certificate) -> bool:
        """Return whether `certificate` shows that no point satisfies the premises."""
        try:
            check_case(self.case, [certificate])
        except InvalidInferenceError:
            return False
        return True

    def list_failure_cases(self, proposition: Proposition) -> list[tuple[Constraint, ...]]:
        """Return the constraints under which an unentailed guard, or the relation, fails first."""
        *guards, relation = proposition.constraints
        # Only the premises on the step's own variables are normalized, and first only the ranges.
        variables = frozenset().union(*(term.variables for term, _ in proposition.constraints))
        cases = [
            _get_case(tuple(c for c in constraints if c.term.variables <= variables))
            for constraints in (self.domain, self.case.constraints)
            if guards
        ]
        failures = [
            (*guards[:i], guard.negate())
            for i, guard in enumerate(guards)
            if not any(case.entails(guard) for case in cases)
        ]
        return [*failures, (*guards, relation.negate())]


@lru_cache(8)  # Keeps the normal forms from one step to the next.
def _get_case(constraints: tuple[Constraint, ...]) -> Case:
    return Case(constraints, {})


class Kernel:
    """Checks the proofs of one file, and stores the accepted theorems for use as lemmas."""

    def __init__(self) -> None:
        self._theorems: list[Theorem] = []

    @property
    def theorems(self) -> Sequence[Theorem]:
        return tuple(self._theorems)

    def check_proof(self, premises: Premises, proposition: Proposition, proof: Proof) -> Theorem:
        """Replay `proof` from the statement. Raise InvalidInferenceError if it is invalid."""
        require(
            all(0 <= index < len(self._theorems) for index in proof.lemma_indices),
            f"lemma_indices {proof.lemma_indices} are not all indices of earlier theorems",
        )
        lemmas = [self._theorems[index] for index in proof.lemma_indices]
        known = premises.case
        for lemma in lemmas:
            is_applicable = set(lemma.premises.case.constraints) <= set(premises.case.constraints)
            require(is_applicable, "a lemma has a premise that this step lacks")
            known = known.add_constraints(*lemma.proposition.constraints)
        for failure in premises.list_failure_cases(proposition):
            check_case(known.add_constraints(*failure), proof.certificates)
        require(premises.is_satisfied_at(proof.witness), "the witness violates the premises")
        uses_z3 = any(lemma.uses_z3 for lemma in lemmas) or any(
            isinstance(node.rule, RealArithmetic)
            for certificate in proof.certificates
            for _, node in certificate.iter_nodes()
        )
        self._theorems.append(Theorem(premises, proposition, proof, uses_z3))
        return self._theorems[-1]


def check_counterexample(
    premises: Premises, proposition: Proposition, point: Point
) -> Refutation | None:
    """Return a refutation if `point` satisfies `premises` and provably violates `proposition`."""
    if not premises.is_satisfied_at(point):
        return None
    is_defined = True
    for side in (proposition.left, proposition.right):
        if guard := next((g for g in side.guards if not point.satisfies(g.constraint)), None):
            if _is_undefined_at(guard, point):
                return Refutation(point, guard)
            is_defined = False
    is_violated = is_defined and point.satisfies(proposition.relation.negate())
    return Refutation(point, None) if is_violated else None


def _is_undefined_at(guard: Guard, point: Point) -> bool:
    if not point.satisfies(guard.constraint.negate()):
        return False
    return not guard.derivative or is_nondifferentiable(guard, point.infer_signs)


def is_nondifferentiable(guard: Guard, infer_signs: Callable[[Term], int]) -> bool:
    """Return whether the function of `guard.derivative` has no derivative where the guard fails.

    That holds if it depends to first order on abs(inner) or sqrt(inner) as inner crosses zero: its
    one-sided derivatives then differ, or are infinite.
    """
    if not guard.derivative:
        return False
    (function, x), inner = guard.derivative, guard.constraint.term
    nodes = [
        node
        for node in iter_subterms([function])
        if isinstance(node, Abs | Sqrt) and node.args[0] is inner
    ]
    if len(nodes) != 1 or not isinstance(x, Variable):
        return False
    placeholder = make_variable("(nonsmooth)")
    outer = Substitution({nodes[0]: placeholder})(function)
    restore = Substitution({placeholder: nodes[0]})
    conditions = [
        *iter_conditions(inner, x),
        *iter_conditions(outer, x),
        *iter_conditions(outer, placeholder),
        Constraint(differentiate(inner, x), NONZERO),
        Constraint(differentiate(outer, placeholder), NONZERO),
    ]
    return all(is_subset(infer_signs(restore(term)), signs) for term, signs in conditions)
