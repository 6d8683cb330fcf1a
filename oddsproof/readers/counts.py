"""Parse columns of counts, and refuse to guess whether a column holds counts."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from oddsproof.common.arrays import BitArray, FloatArray
from oddsproof.common.errors import InputError
from oddsproof.perceptron.table import MAX_TRIALS, CountArray, pack_patterns
from oddsproof.readers.cells import (
    MAX_DISTINCT_TEXTS,
    MAX_STORED_TEXTS,
    Column,
    FloatText,
    quote_text,
    refine_groups,
)
from oddsproof.readers.column_inference import LABEL_NAME, PLURAL_NAME, is_serial
from oddsproof.readers.options import normalize_text
from oddsproof.readers.values import MISSING, normalize_value, parse_number

MAX_FREQUENCY_TABLE_ROWS = 100_000

_GROUPED_NUMBER = re.compile(
    r"[1-9]\d{0,2}([,. '’])\d{3}(?:\1\d{3}){0,5}(?:(?!\1)[.,]\d+)?", re.ASCII
)
_COUNT_NAME = re.compile(
    rf"(n|num|number|no)([ _.]*(of[ _.])?({PLURAL_NAME.pattern}|obs|times|people))?"
    r"|counts?|freq|frequency|total|trials|times|cases|presented|presentations|repeats|reps"
    r"|((survey|sample|sampling|case|final|freq|[fp])[ _.]?)?(wt|wgt|weights?)"
)
_UNIT_MEAN_TOLERANCE = 5e-4  # for rounded weights; a response time is rarely this close to 1 s
_INTEGER_TOLERANCE = 1e-15  # relative; the rounding error of a few float64 operations


def parse_counts(column: Column, decimal: str | None, delimiter: str) -> FloatArray:
    """`decimal` is the decimal mark, or None to infer it from the column and the `delimiter`."""
    texts = [text if type(text) is FloatText else normalize_text(text) for text in column.texts]
    if decimal is None:
        marks = [
            mark
            for mark in ".,"
            if any(
                mark in t and parse_number(t) and not _GROUPED_NUMBER.fullmatch(t) for t in texts
            )
        ]
        decimal = marks.pop() if len(marks) == 1 else None
    counts = [_parse_count(text, decimal, delimiter) for text in texts]
    if any(is_invalid := [isinstance(count, str) for count in counts]):
        index = column.find_first_row(is_invalid)
        text, cause = column.get_text(index), counts[int(column.codes[index])]
        raise column.make_error(
            index, f"{quote_text(text)} {cause}" if text else "the count is missing"
        )
    return column.map_texts(counts, np.float64)


def _parse_count(text: str, decimal: str | None, delimiter: str) -> float | str:
    """Return the count, or else the reason that `text` is invalid."""
    if type(text) is not FloatText and (grouped := _GROUPED_NUMBER.fullmatch(text)):
        mark, is_ambiguous = grouped[1], parse_number(text) is not None
        if is_ambiguous and decimal is None and mark != delimiter:
            return "may have decimals or thousands; give the decimal mark with --decimal"
        if not (is_ambiguous and mark == decimal):
            text = text.replace(mark, "")
    number = parse_number(text)
    if number is None or number < 0:
        return "is not a count (a number that is 0 or more)"
    if number > MAX_TRIALS:
        return f"is over the limit of {MAX_TRIALS:.0e} trials"
    count = float(number)
    return float(round(count)) if abs(count - round(count)) <= _INTEGER_TOLERANCE * count else count


def validate_reward_counts(column: Column, counts: Mapping[str, FloatArray]) -> None:
    """Check the `rewarded` column against the other count column. `counts` is keyed by role."""
    rewarded, presented = counts["rewarded"], counts.get("presented")
    totals = rewarded + counts["unrewarded"] if presented is None else presented
    if (is_fractional := rewarded % 1 > 0).any():
        if presented is None:  # normalized by row, and perhaps rounded
            is_rate = any(np.allclose(totals, scale, rtol=0.011) for scale in (1, 100))
        else:
            is_rate = not (totals % 1).any() and _are_rates(column, rewarded, totals)
        if is_rate:
            row = int(is_fractional.argmax())
            cause = "looks like a proportion or a percentage; give the count of trials instead"
            raise column.make_error(row, f"{quote_text(column.get_text(row))} {cause}")
    if (is_excess := rewarded > totals).any():
        row = int(is_excess.argmax())
        raise column.make_error(
            row, f"{rewarded[row]:.15g} rewards in only {totals[row]:.15g} trials"
        )


def _are_rates(column: Column, values: FloatArray, presented: FloatArray) -> bool:
    """Return whether `values` are proportions, or rounded percentages of whole reward counts."""
    if values.max() <= 1:
        return bool(presented.max() > 1)
    decimal_count = max(len(re.sub(r"^[^.,]*.?", "", text)) for text in column.texts)
    percentages = 100 * np.round(values * presented / 100) / presented.clip(1)
    is_exact = np.allclose(percentages, values, rtol=1e-12, atol=0.51 * 0.1**decimal_count)
    return bool(values.max() <= 100 and is_exact)


def validate_default_count_column(column: Column, counts: FloatArray) -> None:
    """Refuse a column that has the role only by its name `count`, and may be a cue or a counter."""
    steps = np.diff(counts)
    is_counter = len(counts) > 2 and (
        (counts.min() <= 1 and (np.diff(np.sort(counts)) == 1).all())
        or max((steps == 1).mean(), (steps == -1).mean()) > 0.5
        or (len(counts) > 4 and np.isin(steps, (0, 1)).all() and steps.any())
    )
    is_binary = np.isin(counts, (0, 1)).all() and not counts.all()
    if is_counter or is_binary:
        alternative = "a cue" if is_binary else "a counter"
        name = quote_text(column.name)
        raise InputError(
            f"{column.title} may be {alternative}, and not counts of trials: use --count {name} "
            f"if it holds counts, --ignore {name} to leave it out, or --cues to make it a cue"
        )


def validate_not_unrewarded(column: Column, presented: CountArray, rewarded: CountArray) -> None:
    """Refuse a 0/1 column that equals the unrewarded count, as in a sparse cross-tabulation."""
    if set(column.texts) != {"0", "1"} or presented.max() <= 1:
        return
    if (column.map_texts([int(text) for text in column.texts]) == presented - rewarded).all():
        raise InputError(
            f"{column.title} may be a cue or the count of unrewarded trials: list it in --cues, "
            f"or use --ignore {quote_text(column.name)}"
        )


def validate_no_weights(columns: Sequence[Column]) -> None:
    """Refuse normalized weights, and numbers named like `Freq`, unless `n` numbers the rows."""
    for column in columns:
        name = normalize_text(column.name)
        numbers_rows = name.startswith("n") and _is_row_number(column)
        is_named = _COUNT_NAME.fullmatch(name) and _is_numeric(column) and not numbers_rows
        if is_named or _has_unit_mean(column):
            raise _make_count_error(column)


def _has_unit_mean(column: Column) -> bool:
    """Return whether `column` has positive fractions with mean 1, as normalized weights do."""
    if not 2 < len(column.texts) <= MAX_STORED_TEXTS:
        return False
    numbers = np.array([parse_number(text) or 0 for text in column.texts], float)
    mean = numbers @ column.frequencies / len(column.codes)
    # The levels of a design factor, such as 0.5, 1 and 1.5, may also average 1.
    is_weight = (
        numbers.min() > 0 and (numbers.round(1) != numbers).any() and not _are_levels(column)
    )
    return bool(is_weight and abs(mean - 1) < _UNIT_MEAN_TOLERANCE)


def validate_no_frequency_table(
    unused: Sequence[Column], strata: Sequence[Column], patterns: BitArray, rewards: BitArray
) -> None:
    """Refuse an `unused` numeric column if the rows are the cells of a frequency table.

    They are if no row repeats a pattern and a reward, perhaps within the levels of some of
    `strata`, and most patterns have a row for each value of the reward. If the strata are not in
    the file, every pattern and reward still has the same number of rows.
    """
    candidates = [column for column in unused if not _is_identifier(column) and _is_numeric(column)]
    if not candidates or len(rewards) > MAX_FREQUENCY_TABLE_ROWS:
        return
    groups = np.unique(pack_patterns(patterns), return_inverse=True)[1]
    max_level_count = min(len(rewards) // 2, MAX_DISTINCT_TEXTS)
    strata = [column for column in strata if 1 < len(column.texts) <= max_level_count]
    # A table without its empty cells may have one row for most patterns.
    is_dense = groups.max() + 1 >= max(3, 2 ** (patterns.shape[1] - 1))
    cell_sizes = np.bincount(2 * groups + rewards)
    is_balanced = len(cell_sizes) >= 4 and cell_sizes.min() == cell_sizes.max()
    for column in candidates:
        if is_balanced and _is_numeric(column, integers_only=True) and not _are_levels(column):
            raise _make_count_error(column)
        others = [other for other in strata if other is not column]
        for keys in ([], others, *([other] for other in others)):
            if (groups.max() + 1) * 2 * np.prod([float(len(k.texts)) for k in keys]) < len(groups):
                continue
            cells = refine_groups(groups, keys)
            is_distinct = np.bincount(2 * cells + rewards).max() == 1
            is_sparse_table = is_dense and not keys and _is_numeric(column, integers_only=True)
            if is_distinct and (is_sparse_table or 2 * len(cells) >= 3 * (cells.max() + 1)):
                raise _make_count_error(column)


def _are_levels(column: Column) -> bool:
    """Return whether all values recur equally often, as those of a design factor do."""
    return bool(1 < column.frequencies.min() == column.frequencies.max())


def _is_identifier(column: Column) -> bool:
    name = normalize_text(column.name)
    if _COUNT_NAME.fullmatch(name):
        return False
    if LABEL_NAME.fullmatch(name):  # "patient number" may be either
        return not name.endswith(("no", "nr", "num", "number")) or is_serial(column)
    return _is_row_number(column)


def _is_row_number(column: Column) -> bool:
    return len(column.codes) > 1 and column.get_text(0) in ("0", "1") and is_serial(column)


def _is_numeric(column: Column, *, integers_only: bool = False) -> bool:
    """Return whether most values are counts, other than only 0 and 1. A typo must not hide them."""
    texts = [t for t in column.texts[:MAX_DISTINCT_TEXTS] if normalize_value(t) != MISSING]
    parsed = (
        _parse_count(normalize_text(text), None if integers_only else ".", ",") for text in texts
    )
    counts = [c for c in parsed if isinstance(c, float) and (c.is_integer() or not integers_only)]
    return 2 * len(counts) > len(texts) and bool(set(counts) - {0, 1})


def _make_count_error(column: Column) -> InputError:
    name = quote_text(column.name)
    resolution = (
        f"use --count {name} if so, and --ignore {name} if not"
        if column.name
        else "name it 'count' if so, and remove it if not"
    )
    return InputError(f"{column.title} may hold counts of trials: {resolution}")
