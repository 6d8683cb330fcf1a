"""Parse an xlsx, xls or ods file into worksheets."""

import io
import itertools
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from xml.etree import ElementTree

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from oddsproof.common.errors import InputError
from oddsproof.readers.cells import (
    MAX_COLUMNS,
    MAX_FILE_BYTES,
    UNCALCULATED,
    Worksheet,
    WorksheetBuilder,
    format_cell,
    quote_text,
)

type CellIndex = tuple[int, int]  # row and column, from 0
type CellRange = tuple[CellIndex, CellIndex]  # the first and the last cell

# A sheet is loaded as a full rectangle, so one stray cell in a small file can require gigabytes.
_MAX_BASE_CELLS, _MAX_CELLS_PER_BYTE = 2 * 10**6, 100

_FORMAT_ERRORS = (
    *(CalamineError, zipfile.BadZipFile, zlib.error, ElementTree.ParseError),
    *(EOFError, KeyError, RuntimeError, ValueError),
)
_ENCRYPTED_STREAM = "EncryptedPackage".encode("utf-16-le")
_DECLARED_CORNER = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]{1,3})(\d{1,9})"')
_CELL_WITH_VALUE = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^<>/]*><[vfi]')
_FORMULA_TAG = re.compile(rb"<(?:\w+:)?f[ >/]")
_ODS_FORMULA_OR_SPAN = re.compile(rb":formula=|-spanned=")
_ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_ODS_VALUE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value"


def parse_workbook(content: bytes) -> list[Worksheet]:
    max_cells = _MAX_BASE_CELLS + _MAX_CELLS_PER_BYTE * len(content)
    try:
        uncalculated: defaultdict[str, list[CellIndex]] = defaultdict(list)
        merged: defaultdict[str, list[CellRange]] = defaultdict(list)
        is_ods = False
        if content.startswith(b"PK"):
            archive = zipfile.ZipFile(io.BytesIO(content))
            _validate_declared_sizes(archive, max_cells)
            uncalculated |= _find_uncalculated_cells(archive)
            is_ods = "content.xml" in archive.namelist()
            for name, index, cell in _iterate_ods_cells(archive) if is_ods else ():
                # An application stores the displayed text of a result. A library stores 0 or none.
                is_formula = _ODS_TABLE + "formula" in cell.attrib
                if is_formula and len(cell) == 0 and cell.get(_ODS_VALUE, "0") == "0":
                    uncalculated[name].append(index)
                bottom = index[0] + _get_ods_count(cell, "rows-spanned") - 1
                right = index[1] + _get_ods_count(cell, "columns-spanned") - 1
                if (bottom, right) != index:
                    merged[name].append((index, (bottom, right)))
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = []
        for metadata in book.sheets_metadata:
            if metadata.typ == SheetTypeEnum.WorkSheet:
                sheet = book.get_sheet_by_name(metadata.name, load_merged_cells=not is_ods)
                rows = _read_rows(sheet, uncalculated[sheet.name], max_cells)
                _fill_merged_ranges(
                    rows, merged[sheet.name] if is_ods else sheet.merged_cell_ranges
                )
                builder = WorksheetBuilder()
                builder.append_rows(rows)
                is_hidden = metadata.visible != SheetVisibleEnum.Visible
                sheets.append(builder.build(sheet.name, is_hidden=is_hidden))
        return sheets
    except InputError:
        raise
    except _FORMAT_ERRORS as error:
        if isinstance(error, PasswordError) or _ENCRYPTED_STREAM in content:
            raise InputError("is password-protected; save a copy without a password") from error
        raise InputError(f"is not a workbook that can be read: {error}") from error


def _read_rows(
    sheet: CalamineSheet, uncalculated: Sequence[CellIndex], max_cells: int
) -> list[list[str]]:
    corners = [sheet.end or (0, 0), *uncalculated]
    row_count, column_count = (max(indices) + 1 for indices in zip(*corners, strict=True))
    _validate_extent(f"the sheet {quote_text(sheet.name)}", row_count, column_count, max_cells)
    # Errors are preserved, since as blanks a row of #N/A would be taken for an empty row.
    rows = [
        [cell.value if isinstance(cell, CellError) else format_cell(cell) for cell in row]
        for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)
    ]
    rows += [[] for _ in range(row_count - len(rows))]
    for row in rows:
        row.extend([""] * (column_count - len(row)))
    for row_index, column_index in uncalculated:
        rows[row_index][column_index] = UNCALCULATED
    return rows


def _fill_merged_ranges(rows: list[list[str]], ranges: Sequence[CellRange]) -> None:
    """Copy the first cell of each range, up to a cell with text: pandas overstates ods ranges."""
    # A merged cell that is alone in its row is a title or a footnote.
    ranges = [r for r in ranges if r[0][0] < len(rows) and sum(map(bool, rows[r[0][0]])) > 1]
    for (top, left), (bottom, right) in ranges:
        first, *others = rows[top][left : right + 1] or [""]
        width = 1 + len(list(itertools.takewhile(lambda text: not text, others)))
        for index in range(top, min(bottom + 1, len(rows)) if first else top):
            if index > top and any(rows[index][left : left + width]):
                break
            rows[index][left : left + width] = [first] * width


def _iterate_ods_cells(
    archive: zipfile.ZipFile,
) -> Iterator[tuple[str, CellIndex, ElementTree.Element]]:
    """Yield the sheet name, index and element of each cell, if any is merged or a formula."""
    xml = archive.read("content.xml")
    if not _ODS_FORMULA_OR_SPAN.search(xml):
        return
    for table in ElementTree.fromstring(xml).iter(_ODS_TABLE + "table"):
        row_index = 0
        for row in table.iter(_ODS_TABLE + "table-row"):
            column_index = 0
            for cell in row:
                yield table.get(_ODS_TABLE + "name", ""), (row_index, column_index), cell
                column_index += _get_ods_count(cell, "columns-repeated")
            row_index += _get_ods_count(row, "rows-repeated")


def _get_ods_count(element: ElementTree.Element, name: str) -> int:
    return max(1, int(element.get(f"{_ODS_TABLE}number-{name}", 1)))


def _find_uncalculated_cells(archive: zipfile.ZipFile) -> dict[str, list[CellIndex]]:
    """Return by sheet name the formula cells of an xlsx file that have no stored result."""
    if "xl/workbook.xml" not in archive.namelist():
        return {}
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    relationships = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {item.get("Id"): item.get("Target", "") for item in relationships}
    is_stale = any(
        item.get("fullCalcOnLoad") in ("1", "true") for item in book.iterfind("{*}calcPr")
    )
    cells = {}
    for sheet in book.iterfind("{*}sheets/{*}sheet"):
        target = next((targets[v] for key, v in sheet.items() if key.endswith("}id")), "")
        member = "xl/" + target.removeprefix("/").removeprefix("xl/")
        if target and _FORMULA_TAG.search(xml := archive.read(member)):
            cells[sheet.get("name", "")] = _find_formulas_without_result(xml, is_stale=is_stale)
    return cells


def _find_formulas_without_result(xml: bytes, *, is_stale: bool) -> list[CellIndex]:
    """Libraries that write formulas store no result, or store 0 and mark the workbook as stale."""
    results: defaultdict[int, dict[int, str | None]] = defaultdict(dict)
    for _, row in ElementTree.iterparse(io.BytesIO(xml)):
        if row.tag.endswith("}row"):
            for cell in row.iterfind("{*}c[@r]/{*}f/.."):
                letters = cell.attrib["r"].rstrip("0123456789")
                row_index = int(cell.attrib["r"].removeprefix(letters)) - 1
                result = cell.findtext("{*}v") or ("" if cell.get("t") == "str" else None)
                results[_parse_column_letters(letters.encode()) - 1][row_index] = result
            row.clear()
    cells = []
    for column_index, column in results.items():
        has_placeholders = is_stale and set(column.values()) <= {"0", "", None}
        cells += [(row, column_index) for row in column if has_placeholders or column[row] is None]
    return cells


def _validate_declared_sizes(archive: zipfile.ZipFile, max_cells: int) -> None:
    """Check the extent that an xlsx file declares for each sheet, before the sheet is loaded."""
    for member in archive.infolist():
        if member.file_size > MAX_FILE_BYTES:
            raise InputError("is over the limit of 1 GB when unpacked; save it as CSV")
        if not member.filename.startswith("xl/worksheets/"):
            continue
        with archive.open(member) as xml:
            declared = _DECLARED_CORNER.search(xml.read(4096))
        if declared and int(declared[2]) * _parse_column_letters(declared[1]) > max_cells:
            # The declaration includes cells that are only formatted, which use no memory.
            cells = _CELL_WITH_VALUE.findall(archive.read(member))
            row_count = max((int(row) for _, row in cells), default=0)
            column_count = max(map(_parse_column_letters, {cell[0] for cell in cells}), default=0)
            _validate_extent("a sheet", row_count, column_count, max_cells)


def _validate_extent(sheet: str, row_count: int, column_count: int, max_cells: int) -> None:
    if column_count > MAX_COLUMNS or row_count * column_count > max_cells:
        raise InputError(
            f"{sheet} extends to row {row_count} and column {_format_column_letters(column_count)}"
            ", which is over the size limit; delete any stray cells there"
        )


def _parse_column_letters(letters: bytes) -> int:
    return _parse_column_letters(letters[:-1]) * 26 + letters[-1] - ord("A") + 1 if letters else 0


def _format_column_letters(number: int) -> str:
    prefix, last = divmod(number - 1, 26)
    return _format_column_letters(prefix) + chr(ord("A") + last) if number else ""
