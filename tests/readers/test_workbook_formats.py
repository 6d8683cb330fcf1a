"""The ods and xls formats, and encrypted workbooks."""

import io
import zipfile
from pathlib import Path

import pytest

from oddsproof import InputError, Table, read_table

DATA_DIRECTORY = Path(__file__).with_name("data")
NAMESPACES = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for name in ("office", "table", "text")
)
BLANK, COVERED = "<table:table-cell/>", "<table:covered-table-cell/>"
EXPECTED = Table.of(9, [1, 2, 3, 4], ["x", "y"])


def build_cell(value, attributes=""):
    if isinstance(value, str) and value.startswith("<"):
        return value
    value_type = '"string"' if isinstance(value, str) else f'"float" office:value="{value}"'
    tag = f"table:table-cell office:value-type={value_type} {attributes}"
    return f"<{tag}><text:p>{value}</text:p></table:table-cell>"


def build_merged_cell(value, row_count, column_count=1):
    spans = f'table:number-rows-spanned="{row_count}" table:number-columns-spanned="{column_count}"'
    return build_cell(value, spans)


def build_ods(*rows):
    """Return a workbook with three empty rows, a header and `rows`."""
    xml = f'<table:table-row table:number-rows-repeated="3">{BLANK}</table:table-row>' + "".join(
        f"<table:table-row>{''.join(map(build_cell, row))}</table:table-row>"
        for row in [["x", "y", "presented", "rewarded"], *rows]
    )
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {NAMESPACES}><office:body><office:spreadsheet>"
            f'<table:table table:name="data">{xml}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return buffer.getvalue()


@pytest.mark.parametrize(
    "x_cells",
    [
        [0, 0, 1, 1],
        [build_merged_cell(0, 2), COVERED, build_merged_cell(1, 2), COVERED],
        [build_merged_cell(0, 4, 2), BLANK, 1, 1],  # pandas writes the last index as the span
        [build_cell(0, 'table:formula="of:=0"'), 0, 1, 1],
    ],
    ids=["plain", "merged", "overstated span", "calculated formula"],
)
def test_ods_is_read(read_content, x_cells):
    rows = [[cell, index % 2, 9, index + 1] for index, cell in enumerate(x_cells)]
    assert read_content(build_ods(*rows)).table == EXPECTED


@pytest.mark.parametrize("result", ["", 'office:value-type="float" office:value="0"'])
def test_uncalculated_ods_formula_is_refused(read_content, result):
    repeated = build_cell(1, 'table:number-columns-repeated="3"')
    formula = f'<table:table-cell table:formula="of:=1" {result}/>'
    with pytest.raises(InputError, match="row 6, column 'rewarded': the formula"):
        read_content(build_ods([0, 0, 9, 1], [repeated, formula]))


def test_xls_with_merged_cells_is_read():
    assert read_table(DATA_DIRECTORY / "merged.xls") == EXPECTED


def test_encrypted_workbook_is_refused():
    with pytest.raises(InputError, match="password"):
        read_table(DATA_DIRECTORY / "encrypted.xlsx")
