"""Test a law on tables that Hypothesis generates, targets and shrinks."""

from contextlib import suppress

import hypothesis
import numpy as np
from hypothesis import HealthCheck, Phase, Verbosity, given, settings, target

from oddsproof.common.arrays import FloatArray
from oddsproof.common.hypothesis_home import use_temporary_hypothesis_home
from oddsproof.perceptron.table import Table
from oddsproof.properties.law import Law
from oddsproof.properties.search.evaluation import Evaluator, SearchRecord, compute_closeness
from oddsproof.properties.strategies import build_strategy
from oddsproof.properties.table_batch import TableBatch


class _ViolationError(Exception):
    """Makes Hypothesis shrink the table."""


def search_with_hypothesis(law: Law, seed: int, max_examples: int) -> SearchRecord:
    """Return the record of at most `max_examples` tables. A repeated table counts once."""
    evaluator = Evaluator(law, seed)
    results: dict[Table, tuple[float, bool]] = {}
    violations: list[FloatArray] = []

    def evaluate_table(table: Table) -> tuple[float, bool]:
        """Return the closeness, and whether to shrink. Only the first violation is confirmed."""
        cells = TableBatch.from_table(table).cells
        evaluate = evaluator.evaluate_tables if violations else evaluator.test_tables
        evaluation = evaluate(cells)
        if is_violated := bool(evaluator.record.counterexample and evaluation.is_violated.any()):
            violations.append(cells)
        closeness = compute_closeness(evaluation.left, evaluation.right)
        return float(closeness.max(initial=-2)), is_violated

    @hypothesis.seed(seed)
    @settings(
        max_examples=max_examples,
        database=None,
        deadline=None,
        derandomize=False,
        phases=(Phase.generate, Phase.target, Phase.shrink),
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    @given(build_strategy(law.domain))
    def test_table(table: Table) -> None:
        if table not in results:
            results[table] = evaluate_table(table)
        closeness, is_violated = results[table]
        target(closeness)
        if is_violated:
            raise _ViolationError

    with use_temporary_hypothesis_home(), suppress(_ViolationError):
        test_table()
    shrinker = Evaluator(law, seed)
    for cells in sorted(violations, key=np.sum):
        shrinker.confirm_first(cells)
        if shrinker.record.counterexample:
            evaluator.record.counterexample = shrinker.record.counterexample
            break
    return evaluator.record
