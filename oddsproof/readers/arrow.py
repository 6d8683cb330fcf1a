"""Parse a block of delimited text with PyArrow, where the result equals that of `csv`."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from oddsproof.readers.cells import MAX_COLUMNS, OMITTED, CodeArray, ColumnBuilder, WorksheetBuilder

MAX_PADDING_PER_BYTE = 4  # one very wide row would otherwise multiply the size of its block


def append_with_arrow(sheet: WorksheetBuilder, block: str, delimiter: str) -> bool:
    """Append the rows of `block` and return True, unless `csv` would parse it differently."""
    has_quotes = '"' in block
    if has_quotes and delimiter != " " and (f'{delimiter} "' in block or '  "' in block):
        return False  # PyArrow does not skip initial spaces
    if delimiter == " " and ("  " in block or "\n " in block or block[0] == " "):
        return False
    if block.startswith("\ufeff"):
        return False  # PyArrow would remove it
    # The extra line becomes a row only if the block does not end inside a quoted cell.
    content = block.encode(errors="replace") + b"\n" * (2 - block.endswith("\n"))
    width, widths = max(1, int(sheet.widths[-1][-1])), None
    pair, is_boolean = _find_boolean_columns(sheet.columns[:width])
    table = _parse_block(content, delimiter, sheet.columns[:width], width, pair, is_boolean)
    # It fails on another text in a Boolean column, or on rows of different widths.
    if table is None and (padded := _pad_rows(content, delimiter)):
        content, widths = padded
        width = int(widths.max())
        table = _parse_block(content, delimiter, sheet.columns[:width], width, pair, ())
    if table is None or (has_quotes and table.num_rows != content.count(b"\n")):
        return False
    (batch,) = table.to_batches()
    widths = np.full(batch.num_rows, width, np.int16) if widths is None else widths
    for builder, array in zip(sheet.begin_batch(widths[:-1]), batch.columns, strict=True):
        texts, indices = _decode_array(array, pair)
        builder.append_encoded(texts, indices[:-1])
    return True


def _find_boolean_columns(columns: Sequence[ColumnBuilder]) -> tuple[Sequence[str], list[bool]]:
    """Return the two texts that the most columns last had, and whether each column had them.

    PyArrow compares cells with such a pair twice as fast as it dictionary-encodes them.
    """
    pairs = [column.last_pair for column in columns]
    pair = next((pair for pair, _ in Counter(pairs).most_common(2) if pair), ())
    return pair, [bool(pair) and other == pair for other in pairs]


def _parse_block(
    content: bytes,
    delimiter: str,
    columns: Sequence[ColumnBuilder],
    width: int,
    pair: Sequence[str],
    is_boolean: Sequence[bool],
) -> pa.Table | None:
    """Return None if a row does not have `width` cells, or a Boolean cell is not in `pair`."""
    types = {str(index): pa.dictionary(pa.int32(), pa.string()) for index in range(width)}
    types |= {str(index): pa.bool_() for index, value in enumerate(is_boolean) if value}
    types |= {str(index): pa.string() for index, c in enumerate(columns) if c.omits_texts}
    try:
        return arrow_csv.read_csv(
            pa.BufferReader(content),
            arrow_csv.ReadOptions(
                use_threads=False, block_size=len(content), column_names=[*types]
            ),
            arrow_csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False
            ),
            arrow_csv.ConvertOptions(
                check_utf8=False,
                column_types=types,
                null_values=[""],
                false_values=pair[:1],
                true_values=pair[1:],
            ),
        )
    except pa.ArrowInvalid:
        return None


def _pad_rows(content: bytes, delimiter: str) -> tuple[bytes, CodeArray] | None:
    """Return `content` with rows of equal width, and the original cell count of each row.

    A row whose quotation marks mislead the count gets another width, which PyArrow rejects.
    None means that a row is too wide.
    """
    characters = np.frombuffer(content, np.uint8)
    is_quoted = np.logical_xor.accumulate(characters == ord('"')) if b'"' in content else np.False_
    ends = np.flatnonzero(characters == ord("\n"))
    delimiters = np.flatnonzero((characters == ord(delimiter)) & ~is_quoted)
    widths = 1 + np.diff(np.searchsorted(delimiters, ends), prepend=0)
    padding = widths.max() - widths
    if widths.max() <= MAX_COLUMNS and padding.sum() <= MAX_PADDING_PER_BYTE * len(content):
        return np.insert(characters, np.repeat(ends, padding), ord(delimiter)).tobytes(), widths
    return None


def _decode_array(array: pa.Array, pair: Sequence[str]) -> tuple[Sequence[str], CodeArray]:
    """Return texts, and an index into them for each row. `to_numpy` would import pandas."""
    buffers = array.buffers()
    if array.type == pa.bool_():  # the extra line is null, so there is a validity bitmap
        is_valid, bits = (
            np.unpackbits(np.frombuffer(buffer, np.uint8), count=len(array), bitorder="little")
            for buffer in buffers
        )
        return ["", *pair], is_valid << bits
    if array.type == pa.string():
        return ["", OMITTED], np.diff(np.frombuffer(buffers[1], np.int32, len(array) + 1)).clip(
            0, 1
        )
    return array.dictionary.to_pylist(), np.frombuffer(buffers[1], np.int32, len(array))
