"""Find the rows below the header that are not trials."""

import re
from collections.abc import Sequence

import numpy as np

from oddsproof.common.arrays import BoolArray
from oddsproof.readers.cells import MAX_DISTINCT_TEXTS, UNCALCULATED, Column
from oddsproof.readers.options import normalize_text
from oddsproof.readers.roles import CUE_ROLES, OUTCOME_ROLES, Roles
from oddsproof.readers.values import MISSING, is_value, normalize_value, parse_truth

MAX_LABEL_ROWS = 3

_DESCRIPTION = re.compile(r"^[(\[{]|\?$")  # units, JSON or a question


def validate_calculated(columns: Sequence[Column]) -> None:
    for column in columns:
        if UNCALCULATED in column.texts:
            raise column.make_error(
                column.find_first_row([text == UNCALCULATED for text in column.texts]),
                "the formula was never calculated; open the workbook in a spreadsheet program "
                "and save it, or use --ignore if the column is not needed",
            )


def count_label_rows(columns: Sequence[Column], outcomes: Sequence[Column]) -> int:
    """Return how many of the first rows describe the columns, as in a Qualtrics export.

    Such a row has no value, and no text that a trial has. The last is not a misspelled trial: its
    outcome is a description, or it has three different texts above columns of bits.
    """
    for row_count in range(min(MAX_LABEL_ROWS, len(columns[0].codes) - 1), 0, -1):
        cells = [(c, code) for c in columns for code in c.codes[:row_count] if c.texts[code]]
        if any(is_value(c.texts[code]) for c, code in cells) or any(
            code in c.codes[row_count:] for c, code in cells
        ):
            continue
        bit_labels = {
            column.get_text(row_count - 1)
            for column in columns
            if parse_truth(column.get_text(row_count)) is not None
        }
        if len(bit_labels - {""}) > 2 or all(_has_label_cells(c, row_count) for c in outcomes):
            return row_count
    return 0


def _has_label_cells(outcome: Column, row_count: int) -> bool:
    labels = [outcome.get_text(row) for row in range(row_count)]
    values = {normalize_value(t) for t in outcome.texts[:MAX_DISTINCT_TEXTS] if t not in labels}
    last_label = labels[-1]
    is_description = (
        normalize_text(last_label) == normalize_text(outcome.name)
        or len(last_label.split()) > 2
        or _DESCRIPTION.search(last_label) is not None
    )
    if not all(labels):
        return False
    if all(map(is_value, values)):
        return is_description or not (last_label.isalpha() or any(map(str.isdigit, last_label)))
    return is_description and len(values - {MISSING}) >= 2


def validate_filler_rows(columns: Sequence[Column], roles: Roles) -> None:
    """Refuse a row that has no outcome, but has a cue, a misaligned trial or another header."""
    cues = [column for column in columns if roles[column.number] in (*CUE_ROLES, "cue_list")]
    outcome = next(column for column in columns if roles[column.number] in OUTCOME_ROLES)
    if not cues:
        return
    misaligned_counts = sum(
        column.map_texts([_count_misaligned_bits(text, column.name) for text in column.texts])
        for column in columns
    )
    is_trial = ~mask_empty_rows(cues) | (misaligned_counts > len(cues))
    outcome_name = normalize_text(outcome.name)
    for column in columns:
        if any(is_header := [normalize_text(text) == outcome_name for text in column.texts]):
            row = column.find_first_row(is_header)
            if row + 1 < len(is_trial) and is_value(column.get_text(row + 1) or "-"):
                cause = "this is the header of another table; remove it, or use --skip-rows"
                raise column.make_error(row, cause)
    if is_trial.any():
        hint = "; if the row is not a trial, remove it or use --skip-rows"
        raise outcome.make_missing_error(int(is_trial.argmax()), hint)


def _count_misaligned_bits(text: str, column_name: str) -> int:
    """Count the truth values that are in an unnamed column, or joined by another delimiter."""
    items = re.split(r"[,;|\t]", text)
    return sum(parse_truth(item) is not None for item in items if len(items) > 1 or not column_name)


def mask_empty_rows(columns: Sequence[Column]) -> BoolArray:
    """Return the rows in which all `columns` are blank or NA. An error such as #N/A is neither."""
    mask = np.ones(len(columns[0].codes), bool)
    for column in columns:
        is_empty = [
            len(text) < 5 and normalize_value(text) == MISSING and "#" not in text
            for text in column.texts
        ]
        if not any(is_empty):
            return np.zeros_like(mask)
        mask &= column.map_texts(is_empty)
    return mask
