"""Interpret a column as bits or as categories, or report the first cell that is invalid."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import numpy as np

from oddsproof.common.arrays import BitArray
from oddsproof.common.errors import InputError
from oddsproof.readers.cells import Column, format_cell, quote_text
from oddsproof.readers.options import normalize_text

MISSING = ""
_MISSING_MARKS = {"na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "?", "."}
_TRUTH_VALUES = {"0": 0, "1": 1, "false": 0, "true": 1, "no": 0, "yes": 1}
# A lone F may be a sex and a lone N a direction, so a letter needs its opposite in the column.
_LETTER_PAIRS = ({"f": 0, "t": 1}, {"n": 0, "y": 1})

_NUMBER = re.compile(r"[+-]?(\d{1,30}([.,]\d{0,30})?|[.,]\d{1,30})(e[+-]?\d{1,3})?", re.ASCII)
# Values whose spelling may carry meaning: doubled letters (genotypes) and decimals (versions).
_CODE = re.compile(r"(?:([^\W\d])\1)+|.*\d\.\d+")


def parse_number(text: str) -> Decimal | None:
    """Parse a number with a decimal point or a decimal comma. SPSS writes 0 as `.00`."""
    return Decimal(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def normalize_value(text: str) -> str:
    """Return the canonical spelling of a value."""
    word = normalize_text(text)
    if word in _MISSING_MARKS:
        return MISSING
    number = parse_number(word)
    return word if number is None else f"{(number + 0).normalize():f}"


def parse_truth(text: str) -> int | None:
    return _TRUTH_VALUES.get(normalize_value(text))


def is_value(text: str) -> bool:
    """Return whether a nonblank cell is a number, a truth value or a missing-value mark."""
    value = normalize_value(text)
    return value == MISSING or value in _TRUTH_VALUES or parse_number(value) is not None


def _normalize_spelling(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


@dataclass(frozen=True)
class ColumnValues:
    column: Column
    is_exact: bool = False
    """Whether different spellings of one normalized value are different values."""

    @cached_property
    def values(self) -> list[str]:
        """The value of each of the column's texts."""
        return [self._get_value(text) for text in self.column.texts]

    @cached_property
    def row_counts(self) -> Counter[str]:
        """The row count of each value other than `MISSING`."""
        row_counts: Counter[str] = Counter()
        for value, row_count in zip(self.values, self.column.frequencies.tolist(), strict=True):
            row_counts[value] += row_count
        del row_counts[MISSING]
        return row_counts

    @cached_property
    def truth_values(self) -> dict[str, int]:
        """The bit of each value that needs no option to be read as absent or present."""
        pairs = (pair for pair in _LETTER_PAIRS if pair.keys() <= self.row_counts.keys())
        return {v: bit for v, bit in next(pairs, _TRUTH_VALUES).items() if v in self.row_counts}

    @cached_property
    def spelling_conflicts(self) -> list[tuple[str, str]]:
        """The pairs of spellings that have one value, in a column that is not of truth values."""
        if len(self.truth_values) == len(self.row_counts):
            return []
        first_texts: dict[str, str] = {}
        return [
            (first_texts[value], text)
            for value, text in zip(self.values, self.column.texts, strict=True)
            if value != MISSING
            and _normalize_spelling(first_texts.setdefault(value, text))
            != _normalize_spelling(text)
        ]

    def get_spelling(self, value: str) -> str:
        return self.column.texts[self.values.index(value)]

    def resolve_spellings(self, spellings: str | None, *, is_binary: bool) -> ColumnValues:
        """Apply the option `spellings`. Without it, refuse spellings that may be distinct values.

        In a column of two values, only codes such as AA and Aa may be.
        """
        if spellings == "merge" or not self.spelling_conflicts:
            return self
        if spellings == "distinct" or len(self.row_counts) == 1:
            return ColumnValues(self.column, is_exact=True)
        for first, second in self.spelling_conflicts:
            if not is_binary or _CODE.fullmatch(normalize_value(first)):
                raise self.column.make_error(
                    self.column.find_first_row([text == second for text in self.column.texts]),
                    f"{quote_text(second)} and {quote_text(first)} may be one value or two; "
                    "use --spellings merge or --spellings distinct",
                )
        return self

    def parse_bits(self, present: object = None, *, is_optional: bool = False) -> BitArray:
        """`present` is the value that is 1. The error for an optional column suggests --ignore."""
        bits = self._get_bits_by_value(present)
        if any(is_invalid := [value not in bits for value in self.values]):
            raise self._make_value_error(self.column.find_first_row(is_invalid), bits, is_optional)
        return self.column.map_texts([bits[value] for value in self.values], np.uint8)

    def validate_complete(self) -> None:
        if any(is_missing := [value == MISSING for value in self.values]):
            row = self.column.find_first_row(is_missing)
            raise self.column.make_missing_error(row)

    def _get_value(self, text: str) -> str:
        value = normalize_value(text)
        return _normalize_spelling(text) if self.is_exact and value != MISSING else value

    def _get_bits_by_value(self, present: object) -> dict[str, int]:
        if present is None:
            return self.truth_values
        present_value = self._get_value(format_cell(present))
        if present_value not in self.row_counts:
            raise InputError(f"{self.column.title} never has the value {quote_text(str(present))}")
        others = (value for value, _ in self.row_counts.most_common(2) if value != present_value)
        return {next(others, present_value): 0, present_value: 1}

    def _make_value_error(self, index: int, bits: dict[str, int], is_optional: bool) -> InputError:
        column, row_counts = self.column, self.row_counts
        ignore_hint = f"; if it is not a cue, use --ignore {quote_text(column.name)}" * is_optional
        pair = [value for value, _ in row_counts.most_common(2)]
        if len(set(bits.values())) == 2:
            pair = [next(value for value in bits if bits[value] == bit) for bit in (0, 1)]
        elif len(row_counts) > 2:
            index = column.find_first_row([value not in pair for value in self.values])
        elif len(row_counts) == 1 and MISSING in self.values:  # such as x and blank
            index = column.find_first_row([value == MISSING for value in self.values])
        text = column.get_text(index)
        if index and len(row_counts) > 2 and text == column.name != "":
            return column.make_error(index, "the header is repeated; remove it, or use --skip-rows")
        if normalize_value(text) == MISSING:
            is_sparse = 2 * row_counts.total() <= len(column.codes)
            hints = "; if a blank means absent, write 0" * (len(row_counts) == 1 and not text)
            return column.make_missing_error(index, hints + ignore_hint * is_sparse)
        if len(row_counts) > 2:
            hints = ignore_hint + "; if it holds categories, --split it" * is_optional
            first, second = (quote_text(self.get_spelling(value)) for value in pair)
            cause = f"{quote_text(text)} is neither {first} nor {second}{hints}"
            return column.make_error(index, cause)
        assignments = (f"{column.name}={self.get_spelling(value)}" for value in sorted(row_counts))
        options = " or ".join(f"--present {quote_text(assignment)}" for assignment in assignments)
        return column.make_error(
            index,
            f"{quote_text(text)} is not 0 or 1, true or false, yes or no. "
            f'Correct it, or say which value is "present" with {options}{ignore_hint}',
        )
