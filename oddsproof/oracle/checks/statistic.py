"""The check of `statistic`: G, or each cue's ΔP or odds ratio."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from oddsproof.common.arrays import FloatArray
from oddsproof.oracle.errors import CheckFailedError, UnsupportedOperationError
from oddsproof.oracle.requests import Generator, Json, Request, StatisticRequest
from oddsproof.oracle.session import SubjectSession
from oddsproof.oracle.specification import Specification
from oddsproof.oracle.tolerances import FLOAT32_ROUNDOFF, compute_printing_error
from oddsproof.perceptron.bayes import compute_cue_cells, compute_delta_p, compute_odds_ratio
from oddsproof.perceptron.metrics import compute_error_ratio, compute_independence_test
from oddsproof.perceptron.table import Table, enumerate_patterns

# The cue count, the maximum count in a cell, and the fraction of cells that are empty.
TABLE_SHAPES = {
    "one-cue": (1, 9, 0.0),
    "two-cues": (2, 9, 0.0),
    "three-cues": (3, 9, 0.0),
    "empty-cells": (3, 6, 0.4),
    "many-cues": (8, 3, 0.85),
    "many-rows": (2, 125, 0.0),
}
TABLES_PER_CHECK = 3


@dataclass(frozen=True, eq=False)
class StatisticCase:
    request: Request
    table: Table

    @classmethod
    def from_table(cls, table: Table, specification: Specification, generator: Generator) -> Self:
        return cls(StatisticRequest(specification, *table.trials()).shuffle_rows(generator), table)

    @cached_property
    def expected(self) -> FloatArray:
        """One value for G, and otherwise one for each cue. A value is not finite if undefined."""
        statistic = self.request.specification.statistic
        if statistic == "g":
            return np.array([compute_independence_test(self.table).g])
        function = compute_delta_p if statistic == "delta-p" else compute_odds_ratio
        with np.errstate(all="ignore"):
            return np.asarray(function(*compute_cue_cells(self.table)))

    @cached_property
    def tolerance(self) -> FloatArray:
        # G may be computed as a difference of sums of n ln n, one for each cue.
        request, magnitude = self.request, 1 + np.abs(self.expected)
        if request.specification.statistic == "g":
            magnitude += (2 + request.cue_count) * request.row_count * np.log(request.row_count)
        return np.asarray(8 * FLOAT32_ROUNDOFF * magnitude + compute_printing_error(self.expected))

    def compute_error_ratio(self, actual: FloatArray, reference: FloatArray | None = None) -> float:
        """Compare `actual` with `reference`, or with the expected answer if that is None."""
        expected = self.expected if reference is None else reference
        return compute_error_ratio(
            actual, expected, self.tolerance + compute_printing_error(actual - self.expected)
        )

    def format_answer(self, values: FloatArray) -> Json:
        is_scalar = self.request.specification.statistic == "g"
        return {"value": float(values[0]) if is_scalar else values.tolist()}


def list_table_names(specification: Specification) -> list[str]:
    """G has no degrees of freedom with one cue."""
    return [name for name in TABLE_SHAPES if (name, specification.statistic) != ("one-cue", "g")]


def generate_cases(
    name: str, specification: Specification, generator: Generator
) -> Iterator[StatisticCase]:
    """Yield random tables on which each cue varies under both outcomes."""
    cue_count, max_count, empty_fraction = TABLE_SHAPES[name]
    patterns, case_count = enumerate_patterns(cue_count), 0
    while case_count < TABLES_PER_CHECK:
        counts = generator.integers(1, max_count + 1, (2, len(patterns)))
        counts *= generator.random(counts.shape) >= empty_fraction
        if (counts @ patterns).all() and (counts @ (1 - patterns)).all():
            case_count += 1
            table = Table.from_counts(patterns, counts.sum(axis=0), counts[1])
            yield StatisticCase.from_table(table, specification, generator)


def check_case(session: SubjectSession, case: StatisticCase) -> None:
    if not np.isfinite(case.expected).all():
        raise UnsupportedOperationError(f"{session.specification.name} is undefined on this table")
    if case.compute_error_ratio(actual := session.send_request(case.request)) <= 1:
        return
    session.wrong_answers.append((case.request, actual))
    index = (np.abs(actual - case.expected) / case.tolerance).argmax()
    name = "the value" if len(actual) == 1 else f"the value for cue {index + 1}"
    raise CheckFailedError(
        f"{name} is {actual[index]:.8g}, and should be {case.expected[index]:.8g} "
        f"(within {case.tolerance[index]:.1g})",
        request=case.request.to_json(),
        actual=case.format_answer(actual),
        expected=case.format_answer(case.expected),
        tolerance=case.format_answer(case.tolerance),
    )


def check_tables(name: str, session: SubjectSession, generator: Generator) -> None:
    for case in generate_cases(name, session.specification, generator):
        check_case(session, case)


def check_statelessness(session: SubjectSession, generator: Generator) -> None:
    """Send the same inputs twice with different targets, to expose a cache."""
    order_seed = generator.integers(2**32)
    for rewarded in ([1, 2, 1, 4], [2, 1, 2, 2]):
        table, order = Table.of([4, 3, 3, 5], rewarded), np.random.default_rng(order_seed)
        check_case(session, StatisticCase.from_table(table, session.specification, order))
