"""Detect a proved step that fails, though it is defined, on a table with an empty cell."""

from collections.abc import Sequence
from functools import lru_cache
from random import Random
from typing import cast

from flint import arb

from oddsproof.proofs.checker.decision import create_indexed_prover
from oddsproof.proofs.checker.goals import Goal
from oddsproof.proofs.language.elaboration.events import EventTable
from oddsproof.proofs.search.prover import Prover
from oddsproof.proofs.trusted.indexed.assertions import Assertion
from oddsproof.proofs.trusted.indexed.formulas import TRUE, disjoin, list_conjuncts
from oddsproof.proofs.trusted.indexed.kernel import check_countermodel
from oddsproof.proofs.trusted.intervals import enclose_columns, enclose_terms, get_ball_signs
from oddsproof.proofs.trusted.kernel import Premises, Refutation, check_counterexample
from oddsproof.proofs.trusted.points import Point
from oddsproof.proofs.trusted.terms import (
    ZERO,
    Constraint,
    Term,
    Variable,
    iter_subterms,
    make_number,
    sort_variables,
)
from oddsproof.proofs.trusted.time_limits import get_cpu_time

_TABLE_COUNT = 128
_MAX_WEAK_TABLE_COUNT = 12
_MAX_SEARCH_SECONDS = 0.1


def requires_positive_cells(goal: Goal, table: EventTable, witness: Point, deadline: float) -> bool:
    """Return whether the kernel confirms such a table. False means that none was found."""
    cells, context, formula = set(table.cells), goal.context, goal.assertion.formula
    has_cell_assumption = any(
        not cells.isdisjoint(a.formula.variables) for a in context.theory.assumptions
    )
    is_closed = goal.proposition is not None and bool(goal.proposition.signs & ZERO)
    if table.allows_zero_cells or not cells or not cells <= set(witness.values):
        return False
    if not has_cell_assumption and (is_closed or cells.isdisjoint(formula.variables)):
        return False  # By continuity, it holds wherever it is defined.
    deadline = min(deadline, get_cpu_time() + _MAX_SEARCH_SECONDS)
    if not context.premises or not goal.proposition:
        undefined = (
            condition.negate()
            for condition in list_conjuncts(Assertion(goal.assertion.conditions, TRUE).goal)
        )
        weakened = Assertion((), disjoin(*undefined, formula))
        relaxed = context.allow_zero_cells(table)
        model = create_indexed_prover(relaxed).sample_models(weakened, range(3), 100, deadline)
        return bool(model and check_countermodel(relaxed.theory, weakened, model))
    rows = _list_tables(context.premises, tuple(table.cells), witness)
    *guards, relation = goal.proposition.constraints
    rows = rows[:_MAX_WEAK_TABLE_COUNT] if is_closed else rows
    rows = _filter_tables(rows, [*guards, relation.negate()], table.cells, witness)
    if not rows and (is_closed or not has_cell_assumption):
        return False
    premises = cast("Premises", context.allow_zero_cells(table).premises)
    for row in rows[:3]:
        values = dict(witness.values)
        values.update(zip(table.cells, map(make_number, row), strict=True))
        refutation = check_counterexample(
            premises, goal.proposition, Point(values, witness.unknowns, witness.equations)
        )
        if refutation and not refutation.failed_guard:
            return True
    if is_closed or not premises:
        return False
    defined = Premises([*premises.domain, *guards], premises.assumptions)
    return isinstance(
        Prover(max_effort=1).decide(defined, goal.proposition, None, deadline), Refutation
    )


@lru_cache(4)
def _list_tables(
    premises: Premises, cells: tuple[Variable, ...], witness: Point
) -> list[tuple[int, ...]]:
    """Return tables of zeros and ones that seem to satisfy the assumptions."""
    random = Random(0)
    rows = dict.fromkeys(tuple(random.choices((0, 1), k=len(cells))) for _ in range(_TABLE_COUNT))
    constraints = [c for assumption in premises.assumptions for c in assumption.constraints]
    return _filter_tables(
        [row for row in rows if 0 in row and 1 in row], constraints, cells, witness
    )


def _filter_tables(
    rows: list[tuple[int, ...]],
    constraints: Sequence[Constraint],
    cells: Sequence[Variable],
    witness: Point,
) -> list[tuple[int, ...]]:
    for term, allowed in constraints:
        if not rows or not term.variables <= witness.values.keys():
            return []
        others = sort_variables(term.variables.difference(cells))
        balls = enclose_terms([witness.values[x] for x in others], witness.box)
        columns: dict[Term, list[arb]] = {
            x: [b] * len(rows) for x, b in zip(others, balls, strict=True)
        }
        columns |= {cell: [arb(row[i]) for row in rows] for i, cell in enumerate(cells)}
        values = enclose_columns(iter_subterms([term]), columns, len(rows))[term]
        signs = (
            value.is_finite() and (ZERO if 0 in value else get_ball_signs(value))
            for value in values
        )
        rows = [row for row, sign in zip(rows, signs, strict=True) if sign & allowed]
    return rows
