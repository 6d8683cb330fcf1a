"""The census: the laws, checked on every table of a size, in constant memory."""

from dataclasses import dataclass
from functools import partial, reduce
from typing import Literal

import numpy as np

from oddsproof.common.arrays import IntArray
from oddsproof.common.errors import InputError
from oddsproof.common.formatting import format_count
from oddsproof.common.parallel import Progress, Scheduler, Steps, run_chunks
from oddsproof.common.validation import validate_integer
from oddsproof.perceptron.rules import GRADIENT_DESCENT, Rule, resolve_rule
from oddsproof.perceptron.table import Table
from oddsproof.properties.census.metrics import EQUALITY_TOLERANCE, Metric, build_metrics
from oddsproof.properties.domain import Domain, decode_table_numbers
from oddsproof.properties.reference_batch import ReferenceTableBatch
from oddsproof.properties.table_batch import PreciseTableBatch

MAX_CUES = 3
MAX_TABLES = 10**12
MAX_CONFIRMED_CASES = 50  # of a law; the smallest counterexamples go to the reference solver

# Fixed, so that sums are added in the same order wherever the chunks run.
BATCH_SIZE, CHUNK_SIZE = 2**13, 2**17


@dataclass(frozen=True)
class Example:
    """A table, with a metric's value as the reference solver gives it."""

    table: Table
    value: float


@dataclass(frozen=True)
class MetricSummary:
    metric: Metric
    tables: int
    """The number that meet the premise."""
    above: tuple[int, ...]
    """The number of those above each level."""
    mean: float
    extreme: Example | None
    """The table with the highest value: for a law that holds, the closest case."""
    smallest: Example | None
    """The confirmed case with the fewest trials."""
    confirmed: int
    """The number of the smallest cases that the reference solver confirmed."""
    disputed: tuple[Table, ...]
    """The tables on which it disagreed with the batch solver."""

    @property
    def cases(self) -> int:
        return self.above[0]

    @property
    def verdict(self) -> Literal["held", "refuted", "unknown"]:
        """That of a law. Only the reference solver refutes it, and a dispute makes it unknown."""
        return "refuted" if self.confirmed else "unknown" if self.disputed else "held"


@dataclass(frozen=True)
class Census:
    rule: Rule
    cues: int
    largest_cell: int
    tables: int
    laws: dict[str, MetricSummary]
    differences: dict[str, MetricSummary]


def count_census_tables(cues: int, largest_cell: int) -> int:
    """Return the size of a census, or raise `InputError` if it exceeds `MAX_TABLES`."""
    cue_count = validate_integer("cues", cues, 1, MAX_CUES)
    max_cell = int(MAX_TABLES ** (1 / 2 ** (cue_count + 1)) + 1e-9)
    name = f"with {format_count(cue_count, 'cue')}, the largest cell"
    domain = Domain(max_cell=validate_integer(name, largest_cell, 1, max_cell))
    return domain.count_tables(cue_count)


def census(
    cues: int = 2,
    largest_cell: int = 5,
    rule: Rule | str = GRADIENT_DESCENT,
    *,
    jobs: int | None = None,
    scheduler: Scheduler | None = None,
    on_progress: Progress | None = None,
) -> Census:
    """Measure every table with `cues` cues and cells from 1 to `largest_cell`."""
    table_count, rule = count_census_tables(cues, largest_cell), resolve_rule(rule)
    if not rule.activation.is_logistic:
        raise InputError(f"rule must have a logistic activation in a census, got {rule.name!r}")
    numbers, metrics = range(table_count), build_metrics(rule)
    results = run_chunks(
        partial(_measure_chunk, rule, cues, largest_cell),
        (numbers[first : first + CHUNK_SIZE] for first in numbers[::CHUNK_SIZE]),
        total=table_count,
        jobs=jobs,
        scheduler=scheduler,
        on_progress=on_progress,
    )
    laws: dict[str, MetricSummary] = {}
    differences: dict[str, MetricSummary] = {}
    for metric, accumulator in zip(metrics, reduce(_merge_accumulators, results), strict=True):
        summary = _summarize_metric(metric, accumulator, cues, largest_cell)
        (laws if metric.is_law else differences)[metric.name] = summary
    return Census(rule, cues, largest_cell, table_count, laws, differences)


@dataclass(frozen=True)
class _Accumulator:
    """What is kept of the values of one metric."""

    table_count: int
    counts_above: IntArray
    total: float
    extreme: list[tuple[float, int]]
    """The negated highest value and its table's number, if there is a table."""
    cases: list[tuple[int, int]]
    """The trial count and the number of each of the smallest cases."""

    def __add__(self, other: _Accumulator) -> _Accumulator:
        return _Accumulator(
            self.table_count + other.table_count,
            self.counts_above + other.counts_above,
            self.total + other.total,
            sorted(self.extreme + other.extreme)[:1],
            sorted(self.cases + other.cases)[:MAX_CONFIRMED_CASES],
        )


def _merge_accumulators(
    first: list[_Accumulator], second: list[_Accumulator]
) -> list[_Accumulator]:
    return [left + right for left, right in zip(first, second, strict=True)]


def _measure_chunk(
    rule: Rule, cue_count: int, max_cell: int, chunk: range
) -> Steps[list[_Accumulator]]:
    results = []
    for first in chunk[::BATCH_SIZE]:
        numbers = np.arange(first, min(first + BATCH_SIZE, chunk.stop))
        tables = PreciseTableBatch(decode_table_numbers(numbers, cue_count, max_cell))
        if (is_unsolved := np.isnan(tables.fit(rule).bias)).any():
            table = tables.get_table(int(is_unsolved.argmax()))
            raise InputError(f"rule {rule.name!r} converges to no finite weights on {table}")
        sort_keys = tables.cells.sum(axis=(0, 1)).astype(np.int64) * MAX_TABLES + numbers
        results.append(
            [_measure_batch(metric, tables, sort_keys) for metric in build_metrics(rule)]
        )
        yield len(numbers)
    return reduce(_merge_accumulators, results)


def _measure_batch(metric: Metric, tables: PreciseTableBatch, sort_keys: IntArray) -> _Accumulator:
    """Accumulate `metric`. `sort_keys` order the tables by their trials and then their numbers."""
    values = metric.compute_values(tables)
    if not np.isfinite(values).all():  # NaN is above no level, so it would pass every law
        raise FloatingPointError(f"{metric.name}: a value is not a finite number")
    if metric.premise:
        is_included = metric.premise(tables)
        values, sort_keys = values[is_included], sort_keys[is_included]
    highest = [values.argmax()] if len(values) else []
    case_keys = np.sort(sort_keys[values > metric.levels[0]])[:MAX_CONFIRMED_CASES]
    return _Accumulator(
        len(values),
        np.array([np.count_nonzero(values > level) for level in metric.levels]),
        float(values.sum()),
        [(-float(values[index]), int(sort_keys[index] % MAX_TABLES)) for index in highest],
        [divmod(key, MAX_TABLES) for key in case_keys.tolist()],
    )


def _summarize_metric(
    metric: Metric, accumulator: _Accumulator, cue_count: int, max_cell: int
) -> MetricSummary:
    """Measure again, by the reference solver, every table that may be shown."""

    def measure_table(number: int) -> Example:
        tables = ReferenceTableBatch(decode_table_numbers(np.array([number]), cue_count, max_cell))
        value = float(metric.compute_values(tables)[0])
        return Example(tables.get_table(0), value if tables.check_formulas() else np.nan)

    cases = accumulator.cases if metric.is_law else accumulator.cases[:1]
    examples = [measure_table(number) for _, number in cases]
    confirmed = [example for example in examples if example.value > metric.levels[0]]
    disputed = [example.table for example in examples if not example.value > metric.levels[0]]
    extreme = None
    for negated_value, number in accumulator.extreme:
        extreme = measure_table(number)
        if not np.isclose(extreme.value, -negated_value, rtol=1e-3, atol=EQUALITY_TOLERANCE):
            disputed.append(extreme.table)
    return MetricSummary(
        metric,
        accumulator.table_count,
        tuple(accumulator.counts_above.tolist()),
        accumulator.total / max(accumulator.table_count, 1),
        extreme,
        confirmed[0] if confirmed else None,
        len(confirmed),
        tuple(disputed),
    )
