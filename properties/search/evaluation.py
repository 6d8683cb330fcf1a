"""Evaluate a law on batches, count the outcomes, and confirm violations by the reference solver."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from oddsproof.common.arrays import BoolArray, FloatArray, IntArray
from oddsproof.perceptron.rules import Rule
from oddsproof.properties.law import Law
from oddsproof.properties.reference_batch import ReferenceTableBatch
from oddsproof.properties.results import Case
from oddsproof.properties.search.certification import certify_violation, compare_intervals
from oddsproof.properties.search.rounding import CONFIRMATION_COPIES, estimate_rounding
from oddsproof.properties.table_batch import (
    NOT_CONVERGED,
    PreciseTableBatch,
    TableBatch,
)

PREMISE_FALSE = "the premise is false"
NOT_A_NUMBER = "a side is not a number"
START_DECIDES = "the result depends on the initial weights"
UNCONFIRMED = "the batch solver shows a violation that the reference solver did not check"
UNCERTIFIED = "rounding may decide a sign or a comparison that violates the law"
FORMULAS_DISAGREE = "the formulas for a batch and for one table disagree"

MAX_REFERENCE_CHECKS = 40  # for one evaluator; each takes some 20 ms
MAX_UNSOLVED_CHECKS, _MAX_UNSOLVED_CELL = 2, 1000
_MAX_DISCONTINUOUS_CHECKS = 10  # of each kind, which leaves reference checks for continuous cases
_SCREENING_COPIES = 4
_CONFIRMATION_BATCH_SIZE = 32
# Nearly all smaller violations are rounding, so only a sample of every few batches is screened.
_SMALL_VIOLATION, _SMALL_VIOLATION_SAMPLE_SIZE, _SMALL_VIOLATION_INTERVAL = 1e-11, 128, 16
_MIN_JUMP = 1e-6  # a smaller `left - right` within the tolerance is not checked by intervals
_SAMPLE_STRIDE, _MAX_BATCH_SAMPLE_SIZE = 512, 300
_NEGLIGIBLE_SIDE = 1e-6  # keeps 0 <= 0 from being the closest case


class Evaluation(NamedTuple):
    """The sides on those tables of a batch that have them."""

    tables: TableBatch
    indices: IntArray
    """The positions of `tables` in the batch."""
    left: FloatArray
    right: FloatArray
    is_violated: BoolArray
    """Whether a first estimate of the rounding error does not explain `left > right`."""


@dataclass
class SearchRecord:
    """What is kept of the tables that were evaluated."""

    table_count: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    remarks: Counter[str] = field(default_factory=Counter)
    counterexample: Case | None = None
    closest_score: float = -np.inf
    closest_cells: FloatArray | None = None
    sample: list[tuple[float, float]] = field(default_factory=list)
    """Pairs of `left` and `right`, for a chart."""

    @property
    def is_unsolvable(self) -> bool:
        """Whether the batch solver fails on so many tables that searching further is futile."""
        return self.skipped[NOT_CONVERGED] > self.table_count / 4 + 1000

    def merge(self, other: SearchRecord) -> None:
        self.table_count += other.table_count
        self.skipped += other.skipped
        self.remarks += other.remarks
        self.counterexample = self.counterexample or other.counterexample
        if other.closest_score > self.closest_score:
            self.closest_score, self.closest_cells = other.closest_score, other.closest_cells
        self.sample += other.sample


def compute_closeness(left: FloatArray, right: FloatArray) -> FloatArray:
    """Return a score in [-1, 1] that is near 0 for equal sides, and rises with `left - right`."""
    with np.errstate(all="ignore"):
        scale = np.abs(left) + np.abs(right) + 1.05 * _NEGLIGIBLE_SIDE  # 0 <= 0 scores -0.95
        return np.asarray(np.fmax((left - right - _NEGLIGIBLE_SIDE) / scale, -1))


class Evaluator:
    """Evaluates one law for a search engine, and keeps its `record`."""

    def __init__(self, law: Law, seed: int) -> None:
        self.law, self.seed, self.record = law, seed, SearchRecord()
        self._reference_check_count = self._unsolved_check_count = self._screening_delay = 0
        self._tie_check_count = 0

    def test_tables(self, cells: FloatArray) -> Evaluation:
        """Evaluate the law, and record the first violation that is confirmed."""
        evaluation = self.evaluate_tables(cells)
        candidates = cells[..., evaluation.indices[evaluation.is_violated]]
        self.confirm_first(candidates[..., np.argsort(candidates.sum(axis=(0, 1)), stable=True)])
        return evaluation

    def evaluate_tables(self, cells: FloatArray) -> Evaluation:
        """Evaluate the law on 2 × P × T `cells` by the batch solver."""
        tables, indices = TableBatch(cells, self.seed), np.arange(cells.shape[2])
        if self.law.assume and len(tables):
            is_false = ~self.law.evaluate_premise(tables)
            indices = self._apply_skips(tables, {**tables.skipped, PREMISE_FALSE: is_false})
            tables = tables.select(indices)
        if not len(tables):
            no_sides = np.empty((0, 1))
            return Evaluation(tables, indices, no_sides, no_sides, np.empty(0, dtype=bool))
        left, right, _ = self.law.evaluate_sides(tables)
        is_undefined = ~((left < np.inf) & (right > -np.inf))
        # An element that is violated counts although another of its table is undefined.
        left, right = np.where(is_undefined, -np.inf, left), np.where(is_undefined, 0, right)
        is_violated = self._screen_violations(tables, left, right)
        is_skipped = is_undefined.any(axis=1) & ~is_violated
        kept = self._apply_skips(tables, {**tables.skipped, NOT_A_NUMBER: is_skipped})
        evaluation = Evaluation(tables, indices, left, right, is_violated)
        if len(kept) < len(tables):
            evaluation = Evaluation(
                tables.select(kept), indices[kept], left[kept], right[kept], is_violated[kept]
            )
        self.record.remarks += {
            text: int(mask[kept].sum()) for text, mask in tables.remarks.items()
        }
        self._record_evaluation(cells, evaluation)
        return evaluation

    def confirm_first(self, candidates: FloatArray) -> None:
        """Record the first of the tables in `candidates` that the reference solver confirms."""
        for first in range(0, candidates.shape[2], _CONFIRMATION_BATCH_SIZE):
            cells = candidates[..., first : first + _CONFIRMATION_BATCH_SIZE]
            tables = PreciseTableBatch(np.ascontiguousarray(cells), self.seed)
            left, right, _ = self.law.evaluate_sides(tables)
            estimate = estimate_rounding(self.law, tables, CONFIRMATION_COPIES)
            is_violated = (left - right > estimate.tolerance) & estimate.is_premise_stable[:, None]
            is_continuous = (is_violated & estimate.is_continuous).any(axis=1)
            is_selected = is_violated.any(axis=1) | tables.skipped[NOT_CONVERGED]
            # The noisy copies break an exact tie, so only intervals can confirm a violation at one.
            is_tie = ((left - right > _MIN_JUMP) & ~estimate.is_continuous).any(
                axis=1
            ) & ~is_selected
            ties = np.flatnonzero(is_tie)[: _MAX_DISCONTINUOUS_CHECKS - self._tie_check_count]
            is_selected[ties], self._tie_check_count = True, self._tie_check_count + len(ties)
            for index in np.flatnonzero(is_selected):
                if self.record.counterexample:
                    return
                is_at_limit = self.record.skipped[UNCERTIFIED] >= _MAX_DISCONTINUOUS_CHECKS
                if is_at_limit and not is_continuous[index]:
                    self.record.skipped[UNCERTIFIED] += 1
                elif self._reference_check_count < MAX_REFERENCE_CHECKS:
                    self._reference_check_count += 1
                    self.check_by_reference(cells[..., [index]])
                else:
                    self.record.skipped[UNCONFIRMED] += 1
            if self.record.counterexample:
                return

    def rescore_closest(self) -> None:
        """Score the closest table by the precise solver, since a search exploits solver errors."""
        if (cells := self.record.closest_cells) is not None:
            left, right, _ = self.law.evaluate_sides(PreciseTableBatch(cells, self.seed))
            self.record.closest_score = float(compute_closeness(left, right).max())

    def check_by_reference(self, cells: FloatArray) -> Case | None:
        """Solve one table by the reference solver, and record it if it is a counterexample.

        Return None if it is outside the premise, if a side is not a number, or if its violation
        is not certified.
        """
        tables = ReferenceTableBatch(cells, self.seed)
        case, is_violated = self._build_case(tables)
        if not tables.check_formulas():
            self.record.skipped[FORMULAS_DISAGREE] += 1
        elif is_violated:
            if tables.start_decides and not self._build_case(tables.other_side)[1]:
                self.record.skipped[START_DECIDES] += 1
                return None
            self.record.counterexample = case
        return case

    def _build_case(self, tables: ReferenceTableBatch) -> tuple[Case | None, bool]:
        """Return the element that is closest to a violation, and whether it is one."""
        if not self.law.evaluate_premise(tables)[0]:
            return None, False
        (left,), (right,), shape = self.law.evaluate_sides(tables)
        is_defined = (left < np.inf) & (right > -np.inf)
        masks = {**tables.skipped, NOT_A_NUMBER: ~is_defined.any(keepdims=True)}
        if reasons := [reason for reason, mask in masks.items() if mask[0]]:
            self.record.skipped[reasons[0]] += 1
            return None, False
        fits = {
            model.name if isinstance(model, Rule) else model: fit
            for model, fit in tables.fits.items()
        }
        estimate = estimate_rounding(self.law, tables, CONFIRMATION_COPIES)
        (tolerance,), (is_stable,), (is_continuous,), (is_constant,) = estimate
        is_tie = ~is_continuous & (left - right > _MIN_JUMP) & (left - right <= tolerance)
        for tie in np.flatnonzero(is_tie & is_stable)[:1].tolist():
            if is_proved := compare_intervals(self.law, tables, tie):
                tolerance[tie] = 0
            elif is_proved is None and is_constant[tie]:
                self.record.skipped[UNCERTIFIED] += 1
        is_violated = is_defined & (left - right > tolerance) & is_stable
        priority = np.sum([is_defined, is_violated, is_violated & is_continuous], axis=0)
        element = int(np.argmax(compute_closeness(left, right) + 3 * priority))
        if is_violated[element] and not certify_violation(self.law, tables, element, estimate):
            self.record.skipped[UNCERTIFIED] += 1
            return None, False
        index = tuple(map(int, np.unravel_index(element, shape))) if len(left) > 1 else ()
        values = float(left[element]), float(right[element]), index, float(tolerance[element])
        return Case(tables.get_table(0), *values, fits), bool(is_violated[element])

    def _screen_violations(
        self, tables: TableBatch, left: FloatArray, right: FloatArray
    ) -> BoolArray:
        is_violated: BoolArray = (left > right).any(axis=1)
        if not (rows := np.flatnonzero(is_violated)).size:
            return is_violated
        left, right = left[rows], right[rows]
        is_large = (left - right > _SMALL_VIOLATION * (1 + np.abs(right))).any(axis=1)
        self._screening_delay -= 1
        sample_size = _SMALL_VIOLATION_SAMPLE_SIZE * (self._screening_delay <= 0)
        is_screened = is_large | (np.cumsum(~is_large) <= sample_size)
        is_violated[rows] = False
        if is_screened.any():
            selection = tables.select(rows[is_screened])
            tolerance = estimate_rounding(self.law, selection, _SCREENING_COPIES).tolerance
            is_violated[rows[is_screened]] = ((left - right)[is_screened] > tolerance).any(axis=1)
        if sample_size and not is_violated.any():
            self._screening_delay = _SMALL_VIOLATION_INTERVAL
        return is_violated

    def _apply_skips(self, tables: TableBatch, masks: Mapping[str, BoolArray]) -> IntArray:
        """Count each skipped table under its first reason, and return the other indices."""
        is_kept = np.ones(len(tables), dtype=bool)
        for reason, mask in masks.items():
            self.record.skipped += {reason: int(np.count_nonzero(mask & is_kept))}
            is_kept &= ~mask
        # On a small table the cause is the rule, such as one without an equilibrium.
        for index in np.flatnonzero(masks.get(NOT_CONVERGED, ())):
            if self._unsolved_check_count >= MAX_UNSOLVED_CHECKS or self.record.counterexample:
                break
            if tables.cells[..., index].max() <= _MAX_UNSOLVED_CELL:
                self._unsolved_check_count += 1
                self.check_by_reference(tables.cells[..., [index]])
        return np.flatnonzero(is_kept)

    def _record_evaluation(self, cells: FloatArray, evaluation: Evaluation) -> None:
        _, indices, left, right, is_violated = evaluation
        if not len(indices):
            return
        self.record.table_count += len(indices)
        closeness = compute_closeness(left, right)
        # The violations are either confirmed later, or errors of the batch solver.
        scores = np.where(is_violated, -2, closeness.max(axis=1))
        best = int(scores.argmax())
        if scores[best] > self.record.closest_score:
            self.record.closest_score = float(scores[best])
            self.record.closest_cells = cells[..., [indices[best]]]
        # The first batch is sampled densely, since a refutation may make it the only one.
        rows = range(0, len(indices), _SAMPLE_STRIDE if self.record.sample else 1)
        for row in rows[:_MAX_BATCH_SAMPLE_SIZE]:
            element = closeness[row].argmax()
            self.record.sample.append((float(left[row, element]), float(right[row, element])))
