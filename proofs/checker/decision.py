"""Route a step to the scalar or the indexed prover, and have a kernel check the result."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from oddsproof.proofs.checker.goals import Goal, StepContext
from oddsproof.proofs.search.prover import Prover
from oddsproof.proofs.trusted.indexed.derivations import Derivation
from oddsproof.proofs.trusted.indexed.kernel import (
    IndexedKernel,
    IndexedRefutation,
    IndexedTheorem,
    check_countermodel,
)
from oddsproof.proofs.trusted.indexed.models import Model
from oddsproof.proofs.trusted.kernel import Refutation, Theorem
from oddsproof.proofs.trusted.points import Point
from oddsproof.proofs.trusted.terms import Term

if TYPE_CHECKING:
    from oddsproof.proofs.search.indexed.prover import IndexedProver


class Undecided(NamedTuple):
    """`is_entailed` means that only a witness is missing. `instances` were proved."""

    is_entailed: bool = False
    instances: Sequence[Mapping[Term, Term]] = ()


type Outcome = Theorem | IndexedTheorem | Refutation | IndexedRefutation | Undecided


class ContradictionError(Exception):
    """The kernel has accepted a proof that no values satisfy the premises."""


def create_indexed_prover(context: StepContext) -> IndexedProver:
    from oddsproof.proofs.search.indexed.prover import IndexedProver

    return IndexedProver(context.theory, context.integers)


class Decider:
    """Holds the provers and kernels of one file. With `is_quick`, it makes only brief attempts."""

    def __init__(self, is_quick: bool = False) -> None:
        self.is_quick = is_quick
        self.prover = Prover(max_effort=1) if is_quick else Prover()
        self.indexed_kernel = IndexedKernel(self.prover.kernel)
        self._latest_point = Point({})

    def find_witness(self, context: StepContext, deadline: float) -> Model | None:
        """Return values that satisfy the premises, or None. Raise ContradictionError if none do."""
        if premises := context.premises:
            found = self.prover.find_witness(premises, self._latest_point, deadline)
            if isinstance(found, Point):
                self._latest_point = found
                return Model(found)
            is_contradictory = bool(found and premises.is_refuted_by(found.build_certificate()))
        else:
            result = create_indexed_prover(context).find_witness(deadline)
            if isinstance(result, Model):
                return result
            is_contradictory = bool(result and context.theory.is_refuted_by(result))
        if is_contradictory:
            raise ContradictionError
        return None

    def decide(self, goal: Goal, witness: Model | None, deadline: float) -> Outcome:
        premises, proposition = goal.context.premises, goal.proposition
        if not premises or not proposition:
            return self._decide_indexed(goal, witness, deadline)
        result = self.prover.decide(premises, proposition, witness and witness.point, deadline)
        if isinstance(result, Refutation):
            return result
        if result is None or witness is None:
            return Undecided(result is not None)
        return self.prover.submit_proof(premises, proposition, result, witness.point)

    def _decide_indexed(self, goal: Goal, witness: Model | None, deadline: float) -> Outcome:
        theory, prover = goal.context.theory, create_indexed_prover(goal.context)
        lemmas = list(self.indexed_kernel.list_lemmas(theory))
        result = prover.decide(goal.assertion, lemmas, deadline, self.is_quick)
        if isinstance(result, Model):
            return check_countermodel(theory, goal.assertion, result) or Undecided()
        if not isinstance(result, Derivation):
            return Undecided(instances=result.instances)
        if witness is None:
            return Undecided(is_entailed=True)
        return self.indexed_kernel.check_proof(theory, goal.assertion, result, witness)
