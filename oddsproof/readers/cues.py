"""Convert cue columns, category columns and cue lists into patterns and variables."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from oddsproof.common.arrays import BitArray, BoolArray
from oddsproof.common.errors import InputError
from oddsproof.perceptron.table import MAX_CUES
from oddsproof.readers.cells import MAX_COLUMNS, Column, quote_text, quote_texts, sanitize_name
from oddsproof.readers.options import normalize_text
from oddsproof.readers.values import MISSING, ColumnValues, normalize_value, parse_number

LIST_SEPARATOR = "_"


def _parse_lists(column: Column) -> list[list[str]]:
    """Return the items of each text. A blank cell is an empty list, but NA is an error."""
    if any(is_missing := [bool(t) and normalize_value(t) == MISSING for t in column.texts]):
        raise column.make_missing_error(column.find_first_row(is_missing))
    return [
        [name for item in text.split(LIST_SEPARATOR) if (name := sanitize_name(item))]
        for text in column.texts
    ]


def expand_cue_list(column: Column, first_number: int) -> list[Column]:
    """Return a 0/1 column for each name in the lists, in order of first appearance."""
    lists = _parse_lists(column)
    if any(has_duplicate := [len(set(names)) < len(names) for names in lists]):
        raise column.make_error(column.find_first_row(has_duplicate), "a cue is listed twice")
    names = dict.fromkeys(name for code in list_codes_in_order(column) for name in lists[code])
    if len(names) > MAX_COLUMNS:
        raise InputError(f"{column.title} has {len(names):,} cues; the limit is {MAX_COLUMNS:,}")
    return [
        replace(column, name=name, number=number, texts=["01"[name in items] for items in lists])
        for number, name in enumerate(names, start=first_number)
    ]


def match_outcome_list(column: Column, outcome: str) -> BitArray:
    """Return for each row whether its list of outcomes contains `outcome`."""
    expected = normalize_value(outcome)
    matches = [
        {item for item in (text, *items) if normalize_value(item) == expected}
        for text, items in zip(column.texts, _parse_lists(column), strict=True)
    ]
    spellings = sorted(set().union(*matches))
    if not spellings:
        raise InputError(f"{column.title} never has the value {quote_text(outcome)}")
    if len(spellings) > 1:
        raise InputError(f"{column.title} spells the outcome as {quote_texts(spellings)}; use one")
    return column.map_texts(list(map(bool, matches)), np.uint8)


def list_codes_in_order(column: Column) -> list[int]:
    """Return the codes of `column` in order of first appearance."""
    return list(np.argsort(np.unique(column.codes, return_index=True)[1]).tolist())


def split_categories(values: ColumnValues, has_trials: BoolArray) -> list[Column]:
    """Return a 0/1 column for each value but the first in sorted order, which is the baseline.

    A value that occurs only in rows without trials, as an unused level in R, is neither.
    """
    column = values.column
    values.validate_complete()
    used = {values.values[code] for code in np.flatnonzero(np.bincount(column.codes[has_trials]))}
    if not 2 <= len(used) <= MAX_CUES:
        raise InputError(f"--split needs 2 to {MAX_CUES} different values in {column.title}")
    levels = sorted(used, key=lambda v: (parse_number(v) or 0, v.casefold(), v))
    return [
        replace(
            column,
            name=sanitize_name(f"{column.name}={values.get_spelling(level)}"),
            texts=["01"[value == level] for value in values.values],
        )
        for level in levels[1:]
    ]


def assign_variables(
    cues: Sequence[Column], patterns: BitArray, declared: Mapping[str, Sequence[str]]
) -> dict[str, list[str]]:
    """Return the cues of each variable: those `declared`, and exclusive cues named NAME=LEVEL."""
    names = [cue.name for cue in cues]
    normalized_names = {normalize_text(name): name for name in names}
    variables = {}
    for variable, members in declared.items():
        resolved = [
            m if m in names else normalized_names.get(normalize_text(m), m) for m in members
        ]
        if unknown := [member for member in resolved if member not in names]:
            raise InputError(
                f"--variable {quote_text(variable)}: {quote_text(unknown[0])} is not a cue; "
                f"the cues are {quote_texts(names)}"
            )
        indices = sorted({names.index(member) for member in resolved})
        if (row := _find_cooccurrence(patterns, indices)) is not None:
            present = quote_texts([names[index] for index in indices if patterns[row, index]])
            raise InputError(
                f"row {cues[0].row_labels[row]}: the cues of --variable {quote_text(variable)} "
                f"must be mutually exclusive, but {present} are present together"
            )
        variables[variable] = resolved

    assigned = {member for members in variables.values() for member in members}
    groups = defaultdict(list)
    for index, name in enumerate(names):
        if "=" in name and name not in assigned:
            groups[name.partition("=")[0].strip()].append(index)
    for variable, indices in groups.items():
        if len(indices) > 1 and _find_cooccurrence(patterns, indices) is None:
            while variable in names or variable in variables:
                variable += "="
            variables[variable] = [names[index] for index in indices]
    return variables


def _find_cooccurrence(patterns: BitArray, indices: Sequence[int]) -> int | None:
    """Return the first row in which two of the cues `indices` are present, or None."""
    is_invalid = patterns[:, indices].sum(axis=1, dtype=np.uint8) > 1
    return int(is_invalid.argmax()) if is_invalid.any() else None
