"""Check a violation at a discontinuity of a law or of its premise, by interval arithmetic.

There a rounding error of any size can change the result, so no tolerance applies.
"""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import Any, cast

import numpy as np

from oddsproof.common.arrays import FloatArray
from oddsproof.perceptron.rules import Rule
from oddsproof.properties.law import Inequality, Law, LawError
from oddsproof.properties.search.interval import AmbiguousComparisonError, Interval
from oddsproof.properties.search.rounding import (
    CONFIRMATION_COPIES,
    SAFETY_FACTOR,
    NoisyCopies,
    RoundingEstimate,
    ShiftedCopies,
    estimate_rounding,
)
from oddsproof.properties.table_batch import TableBatch

_PREMISE_SHIFT = 1e-10  # relative; below the usual tolerances in a premise, such as 1e-9
_SCALE_SHIFT = 1e-6  # relative; its square must exceed the rounding error of a logarithm
_RANDOM_TABLE_COUNT, _MAX_RANDOM_CELL = 8, 100
_convert_to_intervals = np.frompyfunc(Interval.from_number, 1, 1)


def certify_violation(
    law: Law, tables: TableBatch, element: int, estimate: RoundingEstimate
) -> bool:
    """Return whether no discontinuity can explain the violation of `element` on the one table."""
    copies = (
        ShiftedCopies(tables, CONFIRMATION_COPIES, _PREMISE_SHIFT),
        _ScaledCopies(tables, CONFIRMATION_COPIES, _SCALE_SHIFT),
    )
    is_interior = _evaluate_check(lambda: all(law.evaluate_premise(c).all() for c in copies))
    is_assumed = _evaluate_check(lambda: law.evaluate_premise(_build_interval_batch(tables))[0])
    if not (is_interior if is_assumed is None else is_assumed):
        return False
    is_continuous = estimate.is_continuous[0, element]
    if is_continuous and not estimate.is_constant[0, element]:
        return True
    if (is_violated := compare_intervals(law, tables, element)) is not None:
        return is_violated
    # Outside the premise, constant sides say nothing of the table: `x != 0` is true all around it.
    return bool(is_continuous and is_interior) and not _is_rounding_sensitive(law, tables, element)


def compare_intervals(law: Law, tables: TableBatch, element: int) -> bool | None:
    """Return whether intervals prove `left > right`, or None if the law cannot evaluate them."""

    def bound_sides(intervals: TableBatch) -> Inequality:
        left, right = map(_convert_to_intervals, law(intervals))
        return np.vectorize(lambda x: x.lower)(left), np.vectorize(lambda x: x.upper)(right)

    def compare_bounds() -> Any:
        sides = replace(law, function=bound_sides).evaluate_sides(_build_interval_batch(tables))
        return sides.left[0, element] > sides.right[0, element]

    return _evaluate_check(compare_bounds)


def _build_interval_batch(tables: TableBatch) -> TableBatch:
    return cast(TableBatch, _IntervalBatch(tables))


def _is_rounding_sensitive(law: Law, tables: TableBatch, element: int) -> bool:
    """Return whether, on random tables, rounding changes the sides by as much as the violation.

    It does for `a != b` where `a` equals `b` but for rounding, although that is seldom false.
    """
    left, right, _ = law.evaluate_sides(tables)
    shape = (*tables.cells.shape[:2], _RANDOM_TABLE_COUNT)
    max_cell = min(law.domain.max_cell, _MAX_RANDOM_CELL)
    cells = np.random.default_rng(0).integers(1, max_cell, shape, endpoint=True).astype(float)
    try:
        estimate = estimate_rounding(law, TableBatch(cells, tables.seed), CONFIRMATION_COPIES)
    except LawError:  # the law may require its premise
        return True
    return bool((estimate.tolerance >= (left - right)[0, element]).any())


def _evaluate_check(check: Callable[[], Any]) -> bool | None:
    """Return False if a comparison is ambiguous, and None if the law rejects the batch's type."""
    try:
        return bool(check())
    except LawError as error:
        return False if isinstance(error.__cause__, AmbiguousComparisonError) else None


class _ScaledCopies(ShiftedCopies):
    """Copies with all counts times one factor, which keeps a tie and changes its rounding."""

    def _modify_cells(self, cells: FloatArray) -> FloatArray:
        return cells * (1 + self._generator.uniform(0, self._relative_shift, cells.shape[2]))


class _IntervalView:
    """The arrays of a batch of one table, as intervals that span those of its noisy copies."""

    def __init__(self, source: object, copies: object) -> None:
        self._source, self._copies = source, copies

    def __getattr__(self, name: str) -> Any:
        values = getattr(self._source, name)
        errors = np.abs(np.asarray(getattr(self._copies, name)) - values).max(axis=0, keepdims=True)
        bounds = (values + sign * SAFETY_FACTOR * errors for sign in (-1, 1))
        return np.frompyfunc(lambda *pair: Interval(*map(Fraction, pair)), 2, 1)(*bounds)


class _IntervalBatch:
    """The members of a batch of one table. All but `g` and the fits are exact."""

    def __init__(self, source: TableBatch) -> None:
        self._source = source
        self._copies = NoisyCopies(source, CONFIRMATION_COPIES, is_tolerant=False)
        self._exact = TableBatch(_convert_to_intervals(source.cells))

    def __len__(self) -> int:
        return 1

    def __getattr__(self, name: str) -> Any:
        return getattr(self._exact, name)

    @property
    def g(self) -> Any:
        return _IntervalView(self._source, self._copies).g

    def fit(self, model: Rule | str) -> _IntervalView:
        return _IntervalView(self._source.fit(model), self._copies.fit(model))
