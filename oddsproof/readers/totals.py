"""Find the rows whose counts are sums of other rows, and would count their trials twice.

A row of totals also needs a label that distinguishes it from the rows that it sums. Without one it
is an ordinary pattern, and in small tables one pattern is often the sum of two others.
"""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from oddsproof.common.arrays import BoolArray, FloatArray
from oddsproof.readers.cells import OMITTED, Column, refine_groups, select_rows
from oddsproof.readers.values import is_value, parse_number

MAX_ROWS_FOR_SUBTOTALS = 100_000  # margins and grand totals are found at any size

# In longer tables, or with smaller counts, a row often equals the sum of its neighbours by chance.
MAX_ROWS_FOR_ISOLATED_SUBTOTAL = 50
MIN_TRIALS_IN_ISOLATED_SUBTOTAL = 20

_WEIGHT_TOLERANCE = 2e-3  # relative; non-integer counts are rounded before they are printed
# Relative. A published grand total is rounded separately, or includes a category that is not shown.
_GRAND_TOTAL_TOLERANCE = 0.03
_TOTAL_LABEL = re.compile(r"((sub|grand )?totals?|sum):?", re.IGNORECASE)


def find_total_rows(
    columns: Sequence[Column], cue_numbers: Sequence[int], counts: FloatArray
) -> BoolArray:
    """Return a mask of the totals. `counts` is rows × 2, and `columns` excludes the outcome."""
    is_total = np.zeros(len(counts), bool)
    tolerance = _get_tolerance(counts)
    while True:  # the margins of one column may have margins of their own
        rows = np.flatnonzero(~is_total)
        masks = _find_total_masks(columns, cue_numbers, counts[rows], tolerance)
        if (mask := next(masks, None)) is None:
            return is_total
        is_total[rows[mask]] = True
        columns = select_rows(columns, ~mask)


def find_outcome_totals(reward: Column, trial_counts: FloatArray) -> BoolArray:
    """Return the rows of a word in `reward` that has half of all trials, in a third of the rows."""
    sums = np.bincount(reward.codes, trial_counts)[:, None]
    is_total = _is_equal(sums, sums.sum() - sums, _get_tolerance(trial_counts))
    is_total &= 3 * reward.frequencies == len(trial_counts)
    is_total &= [not is_value(text) for text in reward.texts]
    return reward.map_texts((is_total & (is_total.sum() == 1)).tolist())


def _get_tolerance(counts: FloatArray) -> float:
    return _WEIGHT_TOLERANCE if (counts % 1).any() else 0


def _find_total_masks(
    columns: Sequence[Column], cue_numbers: Sequence[int], counts: FloatArray, tolerance: float
) -> Iterator[BoolArray]:
    if len(counts) < 3 or not counts.any():
        return
    for column in columns:
        yield from _find_margins(column, column.number in cue_numbers, counts, tolerance)
    cues = [column for column in columns if column.number in cue_numbers]
    groupings: list[list[Column]] = [[]]
    groupings += [
        [cue for cue in cues if cue is not column]
        for column in columns
        if len(column.texts) > 2 and not all(map(is_value, column.texts))
    ]
    masks = [_find_group_totals(keys, counts, tolerance) for keys in groupings]
    if len(counts) <= MAX_ROWS_FOR_SUBTOTALS:
        masks += [_find_subtotals(counts[::step], tolerance)[::step] for step in (1, -1)]
    if len(counts) > 3:  # with fewer rows, an allocation of 2:1:1 is more likely
        errors = abs(counts[:-1].sum(axis=0) - counts[-1])
        if (errors <= _GRAND_TOTAL_TOLERANCE * counts[-1]).all():
            masks.append(np.arange(len(counts)) == len(counts) - 1)
    yield from (mask for mask in masks if mask.any() and _has_labels(columns, mask))
    if len(counts) <= MAX_ROWS_FOR_ISOLATED_SUBTOTAL:
        isolated = _find_isolated_subtotals(counts, tolerance)
        yield from (mask for mask in isolated if _has_labels(columns, mask))
    for column in columns:  # a total of rows that were later edited or removed does not add up
        mask = column.map_texts([bool(_TOTAL_LABEL.fullmatch(text)) for text in column.texts])
        if 0 < 2 * mask.sum() < len(mask):
            repeats_previous_row = (counts == np.roll(counts, 1, axis=0))[mask].all()
            if repeats_previous_row or counts[mask, 0].max() > counts[~mask, 0].max():
                yield mask


def _is_equal(actual: FloatArray, expected: FloatArray, tolerance: float) -> BoolArray:
    return np.asarray((abs(actual - expected) <= tolerance * expected[..., :1]).all(axis=-1))


def _find_margins(
    column: Column, is_cue: bool, counts: FloatArray, tolerance: float
) -> Iterator[BoolArray]:
    """Yield the rows of each level of `column` that is the sum or the mean of the other levels."""
    sums = np.column_stack([np.bincount(column.codes, values) for values in counts.T])
    others = counts.sum(axis=0) - sums
    is_margin = _is_equal(sums, others, tolerance)
    # A level of a balanced design is often the mean too, but then its counts are integers.
    fractional = np.unique(column.codes[(counts % 1).any(axis=1)]) if tolerance else ()
    if len(fractional) == 1 < len(sums):
        is_margin[fractional] |= _is_equal(sums, others / (len(sums) - 1), tolerance)[fractional]
    for code in np.flatnonzero(is_margin):
        label = column.texts[int(code)]
        is_row_number = column.is_unique and not is_cue and parse_number(label) is not None
        has_other_levels = len(column.texts) > 2 or not label
        if has_other_levels and not is_row_number and 2 * column.frequencies[code] < len(counts):
            yield column.codes == code


def _find_subtotals(counts: FloatArray, tolerance: float) -> BoolArray:
    """Return the rows that partition the table into runs that each end with their own sum.

    The last row may be the sum of the runs instead.
    """
    is_total = np.zeros(len(counts), bool)
    presented_sum = rewarded_sum = 0.0
    for row, (presented, rewarded) in enumerate(counts.tolist()):
        error = max(abs(presented - presented_sum), abs(rewarded - rewarded_sum))
        if presented and error <= tolerance * presented:
            is_total[row], presented_sum, rewarded_sum = True, 0.0, 0.0
        else:
            presented_sum, rewarded_sum = presented_sum + presented, rewarded_sum + rewarded
    if is_total[-2] and _is_equal(counts[-1], counts[:-1][is_total[:-1]].sum(axis=0), tolerance):
        is_total[-1] = True
    has_long_run = (~is_total[1:] & ~is_total[:-1]).any()
    return is_total & (is_total[-1] and has_long_run)


def _find_isolated_subtotals(counts: FloatArray, tolerance: float) -> Iterator[BoolArray]:
    """Yield each row that is the sum of two or more rows directly above it or below it."""
    for row in np.flatnonzero(counts[:, 0] >= MIN_TRIALS_IN_ISOLATED_SUBTOTAL):
        for run in (counts[:row][::-1], counts[row + 1 :]):
            sums = np.cumsum(run[run[:, 0] > 0], axis=0)[1:]
            if _is_equal(counts[row], sums, tolerance).any():
                yield np.arange(len(counts)) == row


def _find_group_totals(keys: Sequence[Column], counts: FloatArray, tolerance: float) -> BoolArray:
    """Return the rows that are the sum of the rest of their group, if each group has one."""
    groups = refine_groups(np.zeros(len(counts), np.int64), keys)
    sums = np.column_stack([np.bincount(groups, values) for values in counts.T])
    sizes = np.bincount(groups)
    is_total = _is_equal(counts, sums[groups] - counts, tolerance) & (sizes[groups] > 2)
    is_total &= counts[:, 0] > 0
    return np.asarray(is_total & (np.bincount(groups, is_total)[sizes > 2] == 1).all())


def _has_labels(columns: Sequence[Column], mask: BoolArray) -> bool:
    """Return whether each masked row has a blank or a word that no other row has in its column."""
    has_label = np.zeros(mask.sum(), bool)
    for column in columns:
        is_label = np.array([not text or not is_value(text) for text in column.texts])
        is_label[column.codes[~mask]] = False
        if OMITTED in column.texts:  # it stands for many different texts
            is_label[column.texts.index(OMITTED)] = True
        has_label |= is_label[column.codes[mask]]
    return bool(has_label.all())
