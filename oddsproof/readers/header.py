"""Locate the table in a file: its sheet, its header and its data rows."""

import itertools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from oddsproof.common.arrays import BoolArray
from oddsproof.common.errors import InputError
from oddsproof.readers.cells import (
    Column,
    Worksheet,
    quote_text,
    quote_texts,
    sanitize_name,
    select_rows,
)
from oddsproof.readers.options import ReadConfig, normalize_text
from oddsproof.readers.result import SkippedRows
from oddsproof.readers.values import is_value, parse_number, parse_truth

MAX_ROWS_ABOVE_HEADER = 100
MAX_FOOTNOTE_ROWS = 100

_FOOTNOTE_MARK = re.compile(r"[*†]|#\s|[^\W\d]+:\s|notes?\.\s", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]{2,}")


@dataclass(frozen=True)
class LocatedTable:
    columns: Sequence[Column]
    skipped_rows: Sequence[SkippedRows] = ()
    notes: Sequence[str] = ()
    delimiter: str = ""


def locate_table(sheets: Sequence[Worksheet], config: ReadConfig) -> LocatedTable:
    sheet, header = _find_table(_list_candidate_sheets(sheets, config), config)
    is_data = _mask_usable_rows(sheet, config)
    excluded = np.flatnonzero(sheet.is_nonempty & ~is_data).tolist()
    title = np.flatnonzero(is_data[:header]).tolist()
    is_data[: header + 1] = False
    footnote = _find_footnote(sheet, header, is_data)
    is_data[footnote] = False
    if not is_data.any():
        raise InputError(f"there are no rows below the header in row {header + 1}")
    names = _get_column_names(sheet, header, is_data)
    named = [replace(c, name=name) for c, name in zip(sheet.columns, names, strict=False)]
    columns = select_rows(named, is_data)
    _validate_title(sheet, title, header, columns, config)

    footnote_text = _list_cells(sheet, footnote[0])[0] if footnote else ""
    reasons = {
        "--skip-rows says so": excluded,
        f"a title above the header in row {header + 1}": title,
        f"a footnote, {quote_text(footnote_text)}": footnote,
    }
    skipped = [
        SkippedRows(tuple(r + 1 for r in rows), why) for why, rows in reasons.items() if rows
    ]
    others = [other.name for other in sheets if other is not sheet]
    note = f"Read the sheet {quote_text(sheet.name)}, and not {quote_texts(others)}."
    return LocatedTable(columns, skipped, [note] if others else [], sheet.delimiter)


def _list_candidate_sheets(sheets: Sequence[Worksheet], config: ReadConfig) -> list[Worksheet]:
    hidden_names = [sheet.name for sheet in sheets if sheet.is_hidden]
    if config.sheet is not None:
        names = [sheet.name for sheet in sheets if sheet.name]
        sheets = [s for s in sheets if normalize_text(s.name) == normalize_text(config.sheet)]
        if not sheets:
            others = f"the sheets are {quote_texts(names)}" if names else "this is not a workbook"
            raise InputError(f"there is no sheet {quote_text(config.sheet)}; {others}")
        return [sheet for sheet in sheets if _mask_usable_rows(sheet, config).any()]
    visible = [s for s in sheets if not s.is_hidden and _mask_usable_rows(s, config).any()]
    if hidden_names and not any(_find_header(sheet, config) is not None for sheet in visible):
        cause = _make_header_error(visible, config)
        raise InputError(f"{cause}. A hidden sheet needs --sheet: {quote_texts(hidden_names)}")
    return visible


def _mask_usable_rows(sheet: Worksheet, config: ReadConfig) -> BoolArray:
    mask = sheet.is_nonempty.copy()
    if invalid := [number for number in config.skip_rows if number < 1]:
        raise InputError(f"skip_rows must be row numbers from 1, got {invalid[0]}")
    mask[[number - 1 for number in config.skip_rows if number <= len(mask)]] = False
    return mask


def _list_cells(sheet: Worksheet, row: int) -> list[str]:
    return [text for text in sheet.get_row(row) if text]


def _get_top_rows(sheet: Worksheet, config: ReadConfig) -> dict[int, list[str]]:
    """Return the nonblank cells of each row that may be the header."""
    rows = itertools.compress(itertools.count(), _mask_usable_rows(sheet, config))
    return {
        row: _list_cells(sheet, row) for row in itertools.islice(rows, MAX_ROWS_ABOVE_HEADER + 1)
    }


def _find_header(sheet: Worksheet, config: ReadConfig) -> int | None:
    """Return the row that names the columns of a layout. A title may too, with fewer names."""
    top_rows = _get_top_rows(sheet, config)
    widest_row = _find_row_with_most_names(top_rows)
    matching = {
        row: cells
        for row, cells in top_rows.items()
        if config.match_layouts(set(map(normalize_text, cells)))
        # In a data row, "reward" is a value.
        and (row <= widest_row or all(parse_truth(text) is None for text in cells))
    }
    above_values = {
        row: matching[row]
        for row, next_row in itertools.pairwise(top_rows)
        if row in matching and any(map(is_value, top_rows[next_row]))
    }
    return _find_row_with_most_names(above_values or matching) if matching else None


def _find_row_with_most_names(rows: Mapping[int, Sequence[str]]) -> int:
    return max(rows, key=lambda row: sum(parse_number(text) is None for text in rows[row]))


def _is_codebook(sheet: Worksheet, header: int, table: Worksheet, table_header: int) -> bool:
    """Return whether `header` is one entry in a list of the columns of `table`."""
    names = set(map(normalize_text, _list_cells(table, table_header)))
    texts = {normalize_text(text) for column in sheet.columns for text in column.texts}
    return names <= texts and not names <= set(map(normalize_text, sheet.get_row(header)))


def _find_table(sheets: Sequence[Worksheet], config: ReadConfig) -> tuple[Worksheet, int]:
    tables = [(sheet, row) for sheet in sheets if (row := _find_header(sheet, config)) is not None]
    codebooks = [a[0].name for a, b in itertools.permutations(tables, 2) if _is_codebook(*a, *b)]
    tables = [(sheet, row) for sheet, row in tables if sheet.name not in codebooks] or tables
    if len(tables) > 1:
        names = quote_texts([sheet.name for sheet, _ in tables])
        raise InputError(f"the sheets {names} each hold a table; choose one with --sheet")
    if not tables:
        raise _make_header_error(sheets, config)
    return tables[0]


def _make_header_error(sheets: Sequence[Worksheet], config: ReadConfig) -> InputError:
    if not sheets:
        return InputError("is empty")
    top_rows = _get_top_rows(sheets[0], config)
    row = _find_row_with_most_names(top_rows)
    return config.make_layout_error(f"row {row + 1} has {quote_texts(top_rows[row])}")


def _validate_title(
    sheet: Worksheet,
    rows: Sequence[int],
    header: int,
    columns: Sequence[Column],
    config: ReadConfig,
) -> None:
    """Refuse data above the header: another table, or trials that sorting moved there."""
    if not rows:
        return
    data_texts = {text for column in columns for text in column.texts}
    data_texts |= {str(value) for value in config.present.values()}
    min_cell_count = len(_list_cells(sheet, header)) - 1
    for row in rows:
        cells = _list_cells(sheet, row)
        truth_count = sum(parse_truth(text) is not None for text in cells)
        value_count = sum(text in data_texts or is_value(text) for text in cells)
        is_mostly_values = truth_count > 1 or value_count > max(1, len(cells) / 2)
        if is_mostly_values and (len(cells) >= min_cell_count or value_count == len(cells)):
            raise InputError(
                f"row {row + 1} looks like data, but the header is row {header + 1}. Keep one "
                f"table in the file, or skip what is above with --skip-rows 1-{header}"
            )
        # The header of another table is followed by a row with an outcome below its name.
        for layout in config.match_layouts(set(map(normalize_text, cells))):
            names = set(map(normalize_text, layout.values()))
            pairs = zip(sheet.get_row(row), sheet.get_row(row + 1), strict=True)
            outcomes = [text for name, text in pairs if normalize_text(name) in names]
            if len(cells) > 1 and all(t and (t in data_texts or is_value(t)) for t in outcomes):
                raise InputError(
                    f"rows {row + 1} and {header + 1} are each the header of a table. Keep one "
                    f"table in the file, or skip the first with --skip-rows 1-{header}"
                )


def _find_footnote(sheet: Worksheet, header: int, is_data: BoolArray) -> list[int]:
    """Return the final rows of prose that begin after an empty row or with a mark (`Source:`)."""
    header_width = len(_list_cells(sheet, header))
    from_end = itertools.compress(range(len(is_data) - 1, -1, -1), is_data[::-1])
    rows = list(itertools.islice(from_end, MAX_FOOTNOTE_ROWS + 1))[::-1][1:]
    start = len(rows)
    for index, row in reversed(list(enumerate(rows))):
        cells = _list_cells(sheet, row)
        is_marked = _FOOTNOTE_MARK.match(cells[0])
        words = [word for word in _WORD.findall(cells[0]) if not is_value(word)]
        if not (is_marked or len(words) > 1) or len(cells) >= header_width:
            break
        # A trial, even an incomplete one, has a value or shares a text with the rows above.
        codes = (column.codes[: row + 1] for column in sheet.columns if column.codes[row])
        if any(map(is_value, cells)) or any(column[-1] in column[:-1] for column in codes):
            break
        if is_marked or not is_data[row - 1]:
            start = index
    return rows[start:]


def _get_column_names(sheet: Worksheet, header: int, is_data: BoolArray) -> list[str]:
    """Return the header's names. A cell beyond the last means that its row is misaligned."""
    width = int(sheet.widths[header])
    names = [sanitize_name(name) for name in sheet.get_row(header)[:width]]
    is_too_long = np.zeros_like(is_data)
    for column in sheet.columns[width:]:
        is_too_long |= is_data & (column.codes != 0)
    if not is_too_long.any():
        return names
    first_column = select_rows(sheet.columns[:1], is_data)[0]
    if (sheet.widths[is_data] == width + 1).all() and first_column.is_unique:
        return ["", *names]  # R's write.table writes no header cell for the row names
    row = is_too_long.argmax()
    raise InputError(f"row {row + 1} has {sheet.widths[row]} cells, but the header has {width}")
