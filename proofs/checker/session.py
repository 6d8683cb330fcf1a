"""Elaborate the statements of one file, and report on each step."""

from collections.abc import Iterator, Sequence

from oddsproof.proofs.checker import messages
from oddsproof.proofs.checker.client import StepFields
from oddsproof.proofs.checker.counterexamples import Counterexample
from oddsproof.proofs.checker.decision import ContradictionError, Decider, Outcome, Undecided
from oddsproof.proofs.checker.goals import Goal, StepContext
from oddsproof.proofs.checker.hints import find_hint
from oddsproof.proofs.checker.proof_text import describe_theorem
from oddsproof.proofs.checker.results import Verdict
from oddsproof.proofs.checker.zero_cells import requires_positive_cells
from oddsproof.proofs.language.elaboration.scope import Scope
from oddsproof.proofs.language.syntax import Assumption, Comment, Show, SourceError, Statement
from oddsproof.proofs.trusted.indexed.kernel import IndexedTheorem
from oddsproof.proofs.trusted.indexed.models import Model
from oddsproof.proofs.trusted.kernel import Theorem
from oddsproof.proofs.trusted.time_limits import get_cpu_time

MAX_HINT_SECONDS = 1.0  # Most take 0.01 s, and those about independence or sums a few tenths.
_MAX_TRIAL_SECONDS = 0.5


class Session:
    """The constructor raises SourceError for a statement that has no meaning."""

    def __init__(self, statements: Sequence[Statement]) -> None:
        self.scope, self.decider = Scope(statements), Decider()
        self.goals: list[Goal] = []
        self.outcomes: dict[int, Outcome] = {}
        """The kernel's result for each checked step, by its index in `goals`."""
        context = StepContext()
        for statement in statements:
            if isinstance(statement, Assumption | Show):
                context = context.declare(self.scope.declarations, self.scope.domain)
            if isinstance(statement, Assumption):
                context = context.assume(statement, self.scope.assume(statement))
            elif isinstance(statement, Show):
                assertion = self.scope.elaborate_step(statement.formula)
                self.goals.append(Goal(statement, context, assertion, context.lower(assertion)))
            elif not isinstance(statement, Comment):
                self.scope.declare(statement)
        self.final_context = context
        self._witnesses: dict[StepContext, Model | None] = {}

    def find_witness(self, context: StepContext, seconds: float) -> Model | None:
        """Return values that satisfy the premises. Raise SourceError if there are provably none."""
        if context not in self._witnesses:
            try:
                self._witnesses[context] = self.decider.find_witness(
                    context, get_cpu_time() + seconds
                )
            except ContradictionError:
                raise self._explain_contradiction(context, seconds) from None
        return self._witnesses[context]

    def _explain_contradiction(self, context: StepContext, seconds: float) -> SourceError:
        """Return an error that lists a minimal set of contradictory assumptions."""
        trial_seconds = min(_MAX_TRIAL_SECONDS, seconds / 2 / (len(context.sources) + 1))

        def is_satisfiable(trial: StepContext) -> bool | None:
            try:
                return bool(Decider().find_witness(trial, get_cpu_time() + trial_seconds)) or None
            except ContradictionError:
                return False

        needed = list(range(len(context.sources)))
        for candidate in needed[::-1]:
            remaining = [i for i in needed if i != candidate]
            if is_satisfiable(context.rebuild(context.theory.domain, remaining)) is False:
                needed = remaining
        statements = list({id(context.sources[i]): context.sources[i] for i in needed}.values())
        if not statements:
            return SourceError(self.scope.last_index_location, messages.EMPTY_RANGE)
        table = self.scope.table
        needs_zero_cells = bool(table.cells) and not table.allows_zero_cells
        needs_zero_cells = needs_zero_cells and bool(
            is_satisfiable(context.allow_zero_cells(table))
        )
        return SourceError.from_node(
            statements[-1], messages.describe_conflict(statements, needs_zero_cells)
        )

    def check_step(self, index: int, seconds: float) -> Iterator[StepFields]:
        """Yield a step's verdict, and then its hint or note, which a time limit may cut off."""
        goal, deadline = self.goals[index], get_cpu_time() + seconds
        witness = self.find_witness(goal.context, seconds / 2)
        outcome = self.outcomes[index] = self.decider.decide(goal, witness, deadline)
        if isinstance(outcome, Undecided):
            timeout = seconds if get_cpu_time() >= deadline else None
            yield {
                "verdict": Verdict.UNKNOWN,
                "reason": messages.describe_undecided(goal, outcome, timeout),
            }
            yield {}
        elif isinstance(outcome, Theorem | IndexedTheorem):
            yield {"verdict": Verdict.PROVED, **describe_theorem(outcome)}
            deadline = min(deadline, get_cpu_time() + MAX_HINT_SECONDS)
            needs_positive = witness and requires_positive_cells(
                goal, self.scope.table, witness.point, deadline
            )
            yield {"note": messages.POSITIVE_CELLS if needs_positive else None}
        else:
            counterexample = Counterexample(goal, outcome)
            yield {"verdict": Verdict.REFUTED, **counterexample.describe(self.scope)}
            deadline = min(deadline, get_cpu_time() + MAX_HINT_SECONDS)
            yield {"hint": find_hint(self.scope, counterexample, deadline)}
