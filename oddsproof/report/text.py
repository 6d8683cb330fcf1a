"""Cells, tables and paragraphs as plain text."""

import textwrap
from collections.abc import Iterable

from oddsproof.common.formatting import align_columns, escape_unprintable
from oddsproof.evidence import Cell, TableExhibit

type Block = str | TableExhibit

LINE_WIDTH = 96


def format_cell(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{cell:,.0f}" if abs(cell) >= 1e5 else f"{cell:z.5g}"
    return "" if cell is None else escape_unprintable(str(cell))


def format_table(table: TableExhibit) -> str:
    """Return the title and the aligned rows. No cell is truncated."""
    rows = [[format_cell(cell) for cell in row] for row in (table.columns, *table.rows)]
    return "\n".join([_wrap_paragraph(table.title), *(f"  {line}" for line in align_columns(rows))])


def format_blocks(blocks: Iterable[Block]) -> str:
    return "\n\n".join(
        _wrap_paragraph(block) if isinstance(block, str) else format_table(block)
        for block in blocks
    )


def _wrap_paragraph(paragraph: str) -> str:
    text = escape_unprintable(paragraph)
    return textwrap.fill(text, LINE_WIDTH, break_long_words=False, break_on_hyphens=False)
