"""The premises and the statement of each step, and their scalar forms where they have one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from oddsproof.proofs.language.elaboration.events import EventTable
from oddsproof.proofs.language.elaboration.scope import Declaration
from oddsproof.proofs.language.syntax import Show, Statement
from oddsproof.proofs.trusted.indexed.assertions import Assertion, lower_assertion
from oddsproof.proofs.trusted.indexed.binders import Array, IntegerVariable
from oddsproof.proofs.trusted.indexed.formulas import Comparison, Formula, compare
from oddsproof.proofs.trusted.indexed.kernel import Theory
from oddsproof.proofs.trusted.kernel import Premises
from oddsproof.proofs.trusted.propositions import Proposition
from oddsproof.proofs.trusted.terms import POSITIVE, Variable, collect_variables


@dataclass(frozen=True, eq=False)
class StepContext:
    """The declarations and assumptions above a step.

    `sources` has the statement of each assumption. `premises` is None unless all of `theory` is
    scalar.
    """

    declarations: tuple[Declaration, ...] = ()
    theory: Theory = field(default_factory=lambda: Theory((), ()))
    sources: tuple[Statement, ...] = ()
    premises: Premises | None = field(default_factory=lambda: Premises([], []))

    @property
    def integers(self) -> list[Variable]:
        return [x for x, _ in self.declarations if isinstance(x, IntegerVariable)]

    def declare(
        self, declarations: Sequence[Declaration], domain: Sequence[Formula]
    ) -> StepContext:
        """Return this context with all the `declarations` so far, and their `domain`."""
        if len(declarations) == len(self.declarations):
            return self
        premises = None
        constraints = [f.constraint for f in domain if isinstance(f, Comparison)]
        is_real = not any(isinstance(x, IntegerVariable | Array) for x in collect_variables(domain))
        if self.premises and is_real and len(constraints) == len(domain):
            premises = Premises(constraints, self.premises.assumptions)
        theory = Theory(tuple(domain), self.theory.assumptions)
        return StepContext(tuple(declarations), theory, self.sources, premises)

    def assume(self, source: Statement, assertions: Sequence[Assertion]) -> StepContext:
        premises = None
        if self.premises and all(propositions := list(map(self.lower, assertions))):
            assumptions = [*self.premises.assumptions, *filter(None, propositions)]
            premises = Premises(self.premises.domain, assumptions)
        theory = Theory(self.theory.domain, (*self.theory.assumptions, *assertions))
        sources = (*self.sources, *[source] * len(assertions))
        return StepContext(self.declarations, theory, sources, premises)

    def lower(self, assertion: Assertion) -> Proposition | None:
        return lower_assertion(assertion, self.premises.case) if self.premises else None

    def rebuild(self, domain: Sequence[Formula], indices: Iterable[int]) -> StepContext:
        """Return a context with another `domain`, and only the assumptions at `indices`."""
        context = StepContext().declare(self.declarations, domain)
        for i in indices:
            context = context.assume(self.sources[i], [self.theory.assumptions[i]])
        return context

    def allow_zero_cells(self, table: EventTable) -> StepContext:
        positive = {compare(cell, POSITIVE) for cell in table.cells}
        domain = [*table.list_domain(True), *(f for f in self.theory.domain if f not in positive)]
        return self.rebuild(domain, range(len(self.sources)))


class Goal(NamedTuple):
    """One step. `proposition` is None unless both the step and its premises are scalar."""

    statement: Show
    context: StepContext
    assertion: Assertion
    proposition: Proposition | None
