"""Messages for undecided steps, contradictory assumptions, and steps that need positive cells."""

from collections.abc import Mapping, Sequence
from typing import cast

from oddsproof.proofs.checker.decision import Undecided
from oddsproof.proofs.checker.goals import Goal
from oddsproof.proofs.language.syntax import Statement
from oddsproof.proofs.trusted.indexed.formulas import Comparison, SufficientCondition
from oddsproof.proofs.trusted.indexed.operators import Element
from oddsproof.proofs.trusted.terms import Number, Term, Variable

POSITIVE_CELLS = (
    "It holds only because every cell of the table is positive, and fails `with zero cells`."
)
EMPTY_RANGE = "the range of an index is empty for all values of the integers"


def describe_undecided(goal: Goal, outcome: Undecided, timeout: float | None) -> str:
    """`timeout` is the time limit in seconds, if the search reached it."""
    if outcome.is_entailed:
        return "it follows from the assumptions, but no values were found that meet them"
    reason = "neither a proof nor a counterexample was found"
    reason += f" in {timeout:g} s" if timeout else ""
    if proved := _describe_instances(goal, outcome.instances):
        return f"{reason}; it was proved only for {proved}"
    for assertion in (goal.assertion, *goal.context.theory.assumptions):
        for formula, _ in assertion.conditions:
            if isinstance(formula, SufficientCondition) and len(formula.operands) == 3:
                sufficient, _, variable = formula.operands
                premises = goal.context.premises
                if (
                    premises
                    and isinstance(sufficient, Comparison)
                    and premises.case.entails(sufficient.constraint)
                ):
                    continue
                if not isinstance(variable, Variable | Element):
                    return f"{reason}; the name in a diff may be unable to vary on its own"
                return f"{reason}; it may help to assume that what is inside abs or sqrt is not 0"
    return reason


def _describe_instances(goal: Goal, instances: Sequence[Mapping[Term, Term]]) -> str:
    """Return the proved values of the step's integers, such as "n up to 4"."""
    used = goal.assertion.goal.variables
    variables = [
        x for x in goal.context.integers if x in used or len({v[x] for v in instances}) > 1
    ]
    rows = [tuple(int(cast("Number", values[x]).value) for x in variables) for values in instances]
    if not variables or not rows:
        return ""
    values = sorted(row[0] for row in rows)
    if len(variables) == 1 and values == list(range(values[0], values[-1] + 1)):
        name = variables[0].name
        return (
            f"{name} = {values[0]}"
            if len(values) == 1
            else f"{name} from {values[0]} up to {values[-1]}"
        )
    listed = ", ".join(f"({', '.join(map(str, row))})" for row in rows[:12])
    return f"({', '.join(x.name for x in variables)}) = {listed}"


def describe_conflict(assumptions: Sequence[Statement], needs_zero_cells: bool) -> str:
    if len(assumptions) == 1:
        message = (
            f"no values that the declarations allow meet the assumption `{assumptions[0].text}`"
        )
    else:
        listed = ", ".join(f"`{a.text}` (line {a.location.line})" for a in assumptions)
        message = f"these assumptions contradict each other: {listed}"
    if needs_zero_cells:
        message += (
            "; every count is positive, unless you add `with zero cells` to the `events` line"
        )
    return message
