"""Classify a column that no option names as a cue or as unused.

A cue with invalid values must remain a cue, so that they are reported. Every doubt therefore
resolves to "cue".
"""

import itertools
import re
from collections import Counter

import numpy as np

from oddsproof.common.arrays import FloatArray
from oddsproof.readers.cells import MAX_DISTINCT_TEXTS, Column, count_runs
from oddsproof.readers.options import normalize_text
from oddsproof.readers.values import MISSING, ColumnValues, parse_number

LABEL_NAME = re.compile(
    r"(.*[ _.])?(id|no|nr|num|number|notes?|remarks?|comments?|date|name)"
    r"|(subject|participant|patient|trial|case|row)(id|no|nr|num)?"
    r"|index|obs|rownames|unnamed: \d+|timestamp|#"
)
PLURAL_NAME = re.compile(r"subjects|participants|patients|trials|cases|rows")  # labels, or counts
_PHASE_NAME = re.compile(r"block|session|day|week|phase|stage|run|round|epoch")
_DATE = re.compile(r"\d{1,4}([-/.])\d\d?\1\d")


def get_exclusion_reason(values: ColumnValues) -> str | None:
    """Return the reason to leave a column unused, or None if it must be read as a cue."""
    column = values.column
    if len(column.texts) > MAX_DISTINCT_TEXTS:
        return f"it has more than {MAX_DISTINCT_TEXTS:,} different values"
    row_counts, name = values.row_counts, normalize_text(column.name)
    row_count, filled_count = len(column.codes), row_counts.total()
    truth_count = sum(row_counts[value] for value in values.truth_values)
    is_label = not name or bool(LABEL_NAME.fullmatch(name) or PLURAL_NAME.fullmatch(name))
    is_phase_number = (
        _PHASE_NAME.fullmatch(name) and len(row_counts) != 2 and all(map(str.isdecimal, row_counts))
    )
    if not filled_count:
        return "no trial has a value in it"
    if len(row_counts) == row_count and _is_identifier(column, truth_count, is_label):
        return "every row has another value"
    # Numbering from 0 also gives some 0s and 1s.
    min_truth_fraction = 0.75 if is_label or is_phase_number else 0.5
    has_both_bits = len(set(values.truth_values.values())) == 2
    if has_both_bits and truth_count >= filled_count * min_truth_fraction:
        return None
    if is_label or all(map(_DATE.match, row_counts)):
        is_binary = is_label and len(row_counts) == 2 and filled_count == row_count
        return "it holds labels or remarks" + " (--present makes it a cue)" * is_binary
    if is_phase_number:
        return "it numbers the stages of the experiment"
    if truth_count == filled_count:
        return None
    if len(row_counts) == 1 and filled_count == row_count and not values.spelling_conflicts:
        return "every row has the same value"
    if not truth_count and filled_count <= row_count / 2 and _are_remarks(row_counts):
        return "it holds remarks"
    top_two_count = sum(count for _, count in row_counts.most_common(2))
    if len(row_counts) <= 3 or 3 * top_two_count > 2 * filled_count or _are_two_words(row_counts):
        return None
    hint = " (--split makes cues of them)" * (len(row_counts) <= min(12, row_count / 2))
    return f"it has {len(row_counts):,} different values{hint}"


def is_derived_from_counts(column: Column, presented: FloatArray, rewarded: FloatArray) -> bool:
    """Return whether `column` is another count of the row, or its reward rate, as rounded."""
    if not 2 < len(column.texts) <= MAX_DISTINCT_TEXTS:  # a cue could match by coincidence
        return False
    numbers = [n for text in column.texts if (n := parse_number(text.rstrip("% "))) is not None]
    if len(numbers) < len(column.texts):
        return False
    actual = column.map_texts(numbers, float)
    decimal_count = max(len(f"{number.normalize():f}".partition(".")[2]) for number in numbers)
    rates = rewarded / np.where(presented, presented, 1)
    return any(
        np.allclose(actual, expected, rtol=1e-12, atol=0.51 * 0.1**decimal_count)
        for expected in (presented, presented - rewarded, rates, 100 * rates)
    )


def _has_phase_name(column: Column) -> bool:
    words = re.findall("[A-Z]?[a-z]+|[A-Z]+", column.name)
    return any(_PHASE_NAME.fullmatch(word.lower().removesuffix("s")) for word in words)


def is_phase_candidate(column: Column) -> bool:
    """Return whether `column` is named like a phase, or has each value on consecutive rows."""
    name = normalize_text(column.name)
    if not 2 <= len(column.texts) <= MAX_DISTINCT_TEXTS:
        return False
    if _has_phase_name(column):
        return True
    if not name or (LABEL_NAME.fullmatch(name) and "date" not in name):
        return False
    is_complete = MISSING not in ColumnValues(column).values
    return is_complete and count_runs(column.codes) == len(column.texts) < len(column.codes)


def is_binary_phase(cue: Column) -> bool:
    """Return whether `cue` is named like a phase, and changes its value once."""
    return _has_phase_name(cue) and count_runs(cue.codes) == 2


def is_serial(column: Column) -> bool:
    """Return whether the first rows count up in steps of 1."""
    numbers = (parse_number(column.texts[code]) for code in column.codes[:MAX_DISTINCT_TEXTS])
    return all(
        previous is not None and number == previous + 1
        for previous, number in itertools.pairwise(numbers)
    )


def _are_remarks(row_counts: Counter[str]) -> bool:
    """A single text repeated among blanks is not a remark: it may mean that a cue is present."""
    if len(row_counts) == 1 and row_counts.total() > 2:
        return False
    are_unique_words = all(
        count == 1 and len(value) > 1 and value.isalpha() for value, count in row_counts.items()
    )
    return are_unique_words or any(" " in value for value in row_counts)


def _are_two_words(row_counts: Counter[str]) -> bool:
    """Return whether the values are two words and their abbreviations: m, f, male and female."""
    words = sorted(row_counts)
    prefix_count = sum(word.startswith(prefix) for prefix, word in itertools.pairwise(words))
    return len(words) - prefix_count == 2 and all(map(str.isalpha, words))


def _is_identifier(column: Column, truth_count: int, is_label: bool) -> bool:
    """Return whether a column of unique values is an ID. In two or three rows, a cue is unique."""
    row_count = len(column.codes)
    if row_count <= 2:
        return is_label and (truth_count < row_count or (column.number == 1 and is_serial(column)))
    return 2 * truth_count < row_count or is_serial(column)
