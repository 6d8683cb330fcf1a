"""The kernel for indexed steps: it checks derivations and models against a step's statement."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from oddsproof.proofs.trusted.cases import require
from oddsproof.proofs.trusted.certificate import RealArithmetic
from oddsproof.proofs.trusted.indexed.assertions import Assertion, Condition
from oddsproof.proofs.trusted.indexed.derivations import Derivation, Scalar, check_derivation
from oddsproof.proofs.trusted.indexed.formulas import (
    FALSE,
    TRUE,
    Formula,
    compare,
    conjoin,
    list_conjuncts,
)
from oddsproof.proofs.trusted.indexed.models import Evaluator, Model, UndecidedError
from oddsproof.proofs.trusted.kernel import Kernel, Theorem


@dataclass(frozen=True, eq=False)
class Theory:
    """The ranges of the variables, and the assumptions."""

    domain: tuple[Formula, ...]
    assumptions: tuple[Assertion, ...]

    @cached_property
    def hypotheses(self) -> tuple[Formula, ...]:
        return (*self.domain, *(assumption.hypothesis for assumption in self.assumptions))

    @cached_property
    def assertions(self) -> tuple[Assertion, ...]:
        return (Assertion((), conjoin(*self.domain)), *self.assumptions)

    def is_satisfied_by(self, evaluator: Evaluator) -> bool:
        try:
            return evaluator.is_valid and not any(map(evaluator.find_violation, self.assertions))
        except UndecidedError:
            return False

    def is_refuted_by(self, derivation: Derivation) -> bool:
        check_derivation(derivation)
        return derivation.conclusion is FALSE and derivation.hypotheses <= set(self.hypotheses)


@dataclass(frozen=True)
class IndexedTheorem:
    """The record of an accepted derivation. The kernel never takes one as input.

    `lemmas` are the earlier theorems whose statements `derivation` assumes.
    """

    theory: Theory
    assertion: Assertion
    derivation: Derivation
    witness: Model
    lemmas: tuple[IndexedTheorem | Theorem, ...]
    uses_z3: bool


@dataclass(frozen=True)
class IndexedRefutation:
    model: Model
    failed_condition: Condition | None
    """None if the step is defined in `model`, and false."""


def check_model(model: Model) -> Evaluator:
    """Return the evaluator of `model`, after checking its derivations about limits."""
    for _, derivation in model.limits:
        check_derivation(derivation)
        require(not derivation.hypotheses, "a derivation about a limit has hypotheses")
    return Evaluator(model.point, {node: d.conclusion for node, d in model.limits}.get)


def check_countermodel(
    theory: Theory, assertion: Assertion, model: Model
) -> IndexedRefutation | None:
    """Return a refutation if `model` satisfies `theory` and provably violates `assertion`."""
    evaluator = check_model(model)
    with suppress(UndecidedError):
        if theory.is_satisfied_by(evaluator) and (part := evaluator.find_violation(assertion)):
            return IndexedRefutation(model, part if isinstance(part, Condition) else None)
    return None


class IndexedKernel:
    """Checks the derivations of one file. Earlier theorems, also of `scalar_kernel`, are lemmas."""

    def __init__(self, scalar_kernel: Kernel) -> None:
        self._scalar_kernel = scalar_kernel
        self._theorems: list[IndexedTheorem] = []

    def list_lemmas(self, theory: Theory) -> dict[Formula, IndexedTheorem | Theorem]:
        """Return the statement of each earlier theorem whose premises are in `theory`."""
        known = {part for formula in theory.hypotheses for part in list_conjuncts(formula)}
        lemmas: dict[Formula, IndexedTheorem | Theorem] = {}
        for scalar in self._scalar_kernel.theorems:
            if {compare(*c) for c in scalar.premises.case.constraints} <= known | {TRUE}:
                lemmas[conjoin(*(compare(*c) for c in scalar.proposition.constraints))] = scalar
        for theorem in self._theorems:
            if set(theorem.theory.hypotheses) <= set(theory.hypotheses):
                lemmas[theorem.assertion.goal] = theorem
        return lemmas

    def check_proof(
        self, theory: Theory, assertion: Assertion, derivation: Derivation, witness: Model
    ) -> IndexedTheorem:
        """Replay `derivation` from the statement. Raise InvalidInferenceError if it is invalid."""
        check_derivation(derivation)
        require(derivation.conclusion is assertion.goal, "the derivation proves another formula")
        available, assumed = (
            self.list_lemmas(theory),
            derivation.hypotheses - set(theory.hypotheses),
        )
        require(assumed <= available.keys(), "the derivation has an undischarged hypothesis")
        require(theory.is_satisfied_by(check_model(witness)), "the witness violates the premises")
        lemmas = tuple(lemma for formula, lemma in available.items() if formula in assumed)
        uses_z3 = any(lemma.uses_z3 for lemma in lemmas) or any(
            isinstance(step.rule, RealArithmetic)
            for node in derivation.iter_nodes()
            if isinstance(node.rule, Scalar)
            for _, step in node.rule.certificate.iter_nodes()
        )
        self._theorems.append(
            IndexedTheorem(theory, assertion, derivation, witness, lemmas, uses_z3)
        )
        return self._theorems[-1]
