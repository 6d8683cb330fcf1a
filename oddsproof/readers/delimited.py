"""Parse delimited text in blocks, so that the file is never in memory as a whole.

The `csv` module parses the first block, so a small file does not pay for importing PyArrow, and any
other that PyArrow would parse differently.
"""

import csv
import io
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import TextIO

import numpy as np

from oddsproof.common.errors import InputError
from oddsproof.readers.cells import MAX_STORED_TEXTS, Worksheet, WorksheetBuilder
from oddsproof.readers.header import MAX_ROWS_ABOVE_HEADER
from oddsproof.readers.options import ReadConfig, normalize_text
from oddsproof.readers.values import is_value

FIRST_BLOCK_CHARACTERS = 2**17
BLOCK_CHARACTERS = 2**20

_DELIMITERS = ",;\t|"
_SAMPLE_CHARACTERS, _SAMPLE_LINES = 32_768, 200


def parse_delimited(text: TextIO, config: ReadConfig) -> Worksheet:
    block = text.read(FIRST_BLOCK_CHARACTERS) + text.readline()
    delimiter = _detect_delimiter(block, config)
    sheet = WorksheetBuilder()
    _append_with_csv(sheet, block, text, delimiter)
    names = config.list_required_names()
    required_columns = {
        index
        for index, column in enumerate(sheet.columns)
        for cell in itertools.islice(column.codes_by_text, MAX_ROWS_ABOVE_HEADER + 2)
        if normalize_text(cell) in names
    }
    required_columns |= {index + 1 for index in required_columns if _has_row_names(sheet)}
    while block := text.read(BLOCK_CHARACTERS) + text.readline():
        from oddsproof.readers.arrow import append_with_arrow

        for index, column in enumerate(sheet.columns):
            is_large = len(column.codes_by_text) > MAX_STORED_TEXTS
            column.omits_texts = is_large and index not in required_columns
        if not append_with_arrow(sheet, block, delimiter):
            _append_with_csv(sheet, block, text, delimiter)
    return sheet.build(delimiter=delimiter)


def _has_row_names(sheet: WorksheetBuilder) -> bool:
    """Return whether the header may be one cell short, as R's `write.table` writes it."""
    widths = sheet.widths[-1]
    return bool((widths[: MAX_ROWS_ABOVE_HEADER + 1] == widths[-1] - 1).any())


def _detect_delimiter(text: str, config: ReadConfig) -> str:
    """Choose among the delimiters on the lines that name the outcome, as the header must."""
    outcome = normalize_text(config.reward or config.rewarded or "reward")
    lines = text[:_SAMPLE_CHARACTERS].splitlines()[:_SAMPLE_LINES]
    header = "".join(line for line in lines if outcome in normalize_text(line)) or "".join(lines)
    candidates = [delimiter for delimiter in _DELIMITERS if delimiter in header] or [" "]
    if len(candidates) == 1:
        return candidates[0]
    from clevercsv import Detector

    # Quoting is always standard, and apostrophes in remarks would mislead the detector.
    # It also rejects NUL, which a later message reports with its location.
    dialect = Detector().detect(re.sub("[\"'\0]", "", "\n".join(lines)), delimiters=candidates)
    return (dialect and dialect.delimiter) or candidates[0]


def _append_with_csv(
    sheet: WorksheetBuilder, block: str, remainder: Iterator[str], delimiter: str
) -> None:
    """Append the rows of `block`. A quoted cell in its last row may continue in `remainder`."""
    lines = io.StringIO(block).readlines()
    reader = csv.reader(
        itertools.chain(lines, remainder), delimiter=delimiter, skipinitialspace=True
    )
    rows: list[list[str]] = []
    try:
        while reader.line_num < len(lines):
            rows.append(next(reader))
    except csv.Error as error:
        row_number = sheet.row_count + len(rows) + 1
        raise InputError(f"row {row_number}: {error}; is a quotation mark unclosed?") from error
    sheet.append_rows(rows)
    if reader.line_num > len(rows):
        _validate_multiline_cells(sheet, rows, delimiter)


def _validate_multiline_cells(
    sheet: WorksheetBuilder, rows: Sequence[Sequence[str]], delimiter: str
) -> None:
    """Refuse a cell that contains whole rows, which a stray quotation mark would otherwise lose."""
    widths = next(batch[batch > 0] for batch in sheet.widths if batch.any())
    delimiter_count = max(1, int(np.median(widths)) - 1)
    for number, row in enumerate(rows, start=sheet.row_count - len(rows) + 1):
        continuations = (line for cell in row if "\n" in cell for line in cell.split("\n")[1:])
        if any(
            line.count(delimiter) >= delimiter_count and not _is_prose(line, delimiter)
            for line in continuations
        ):
            raise InputError(f"row {number}: a quotation mark is unclosed, and spans the next row")


def _is_prose(line: str, delimiter: str) -> bool:
    """Return whether each delimiter is punctuation: followed by a space, and between words."""
    cells = line.removesuffix(delimiter).split(delimiter)
    return all(cell.startswith(" ") for cell in cells[1:]) and not any(map(is_value, cells))
