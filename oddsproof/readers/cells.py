"""Dictionary-encoded columns of cells, in which each distinct text is interpreted only once."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from oddsproof.common.arrays import BoolArray, IntArray
from oddsproof.common.errors import InputError

type CodeArray = NDArray[np.integer[Any]]

MAX_FILE_BYTES = 10**9
MAX_COLUMNS = 2000
MAX_CELLS = 10**9
MAX_DISTINCT_TEXTS = 1000  # a column with more is not a cue, and its texts are not interpreted
MAX_STORED_TEXTS = 2 * MAX_DISTINCT_TEXTS  # beyond this, a column that no option names is truncated
UNCALCULATED = "#UNCALCULATED"  # the text of a formula cell that has no stored result
OMITTED = "<omitted>"  # replaces further texts in a column that has too many to be used

_MAX_COMPARED_TEXTS = 8  # up to this, a comparison for each text is faster than `bincount`
# Line breaks are not padding, since they are the evidence of an unclosed quotation mark.
_PADDING = " \t\r\xa0\u202f\u3000\u200b\ufeff\x1a"


class FloatText(str):
    """The text of a cell stored as a float, whose point is certainly a decimal point."""


def format_cell(value: object) -> str:
    """Return a value from a workbook or a data frame as it would be typed."""
    if isinstance(value, float):
        return FloatText(str(value).removesuffix(".0"))
    return "" if value is None else str(value)


def sanitize_name(text: str) -> str:
    """Return a column name on one line, without control characters."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", text).split())


def quote_text(text: str) -> str:
    """Return a user's text for a message: escaped, and truncated to 40 characters."""
    return repr(text if len(text) <= 40 else text[:37] + "...")


def quote_texts(texts: Sequence[str], max_count: int = 30) -> str:
    return ", ".join(map(quote_text, texts[:max_count])) + ", ..." * (len(texts) > max_count)


def iterate_chunks(row_count: int, min_size: int = 0) -> Iterator[slice]:
    """Yield slices small enough that NumPy's int64 copy of their codes stays in the CPU cache."""
    size = max(2**15, min_size)
    return (slice(start, start + size) for start in range(0, row_count, size))


def select_items(items: Any, mask: BoolArray) -> Any:
    """Return `items[mask]`, without a copy if the selection is contiguous. It accepts a range."""
    start, count = int(mask.argmax()), np.count_nonzero(mask)
    if mask[start : start + count].all():
        return items[start : start + count]
    return (np.arange(items.start, items.stop) if isinstance(items, range) else items)[mask]


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    """Empty if the header gives none."""
    number: int
    texts: Sequence[str]
    """The texts that occur in the column, without padding."""
    codes: CodeArray
    """For each row, an index into `texts`."""
    row_labels: Any
    """For each row, its number or index label in messages."""

    @property
    def title(self) -> str:
        return f"column {quote_text(self.name)}" if self.name else f"column {self.number} (no name)"

    @cached_property
    def frequencies(self) -> IntArray:
        """The row count of each text."""
        if len(self.texts) <= _MAX_COMPARED_TEXTS:
            return np.array([np.count_nonzero(self.codes == n) for n in range(len(self.texts))])
        chunks = (self.codes[rows] for rows in iterate_chunks(len(self.codes), len(self.texts)))
        empty = np.zeros(len(self.texts), np.int64)
        return sum((np.bincount(chunk, minlength=len(empty)) for chunk in chunks), empty)

    @property
    def is_unique(self) -> bool:
        """Whether no stored text occurs twice."""
        return set(itertools.compress(self.texts, self.frequencies > 1)) <= {OMITTED}

    def map_texts(self, values: Sequence[Any], dtype: Any = None) -> NDArray[Any]:
        """Return for each row the element of `values` that corresponds to its text."""
        lookup = np.array(values, dtype)
        result = np.empty(len(self.codes), lookup.dtype)
        for rows in iterate_chunks(len(result)):
            lookup.take(self.codes[rows], out=result[rows], mode="clip")
        return result

    def find_first_row(self, is_marked: Sequence[bool]) -> int:
        """Return the index of the first row whose text is marked."""
        return int(self.map_texts(is_marked).argmax())

    def get_text(self, index: int) -> str:
        return self.texts[int(self.codes[index])]

    def get_labels(self, indices: Iterable[int]) -> tuple[int | str, ...]:
        labels = (self.row_labels[index] for index in indices)
        return tuple(int(x) if isinstance(x, int | np.integer) else str(x) for x in labels)

    def make_error(self, index: int, cause: str) -> InputError:
        return InputError(f"row {self.row_labels[index]}, {self.title}: {cause}")

    def make_missing_error(self, index: int, hint: str = "") -> InputError:
        mark = f" ({quote_text(text)})" if (text := self.get_text(index)) else ""
        return self.make_error(index, f"the value is missing{mark}{hint}")

    def drop_unused_texts(self) -> Self:
        is_used = self.frequencies > 0
        texts = list(itertools.compress(self.texts, is_used.tolist()))
        codes = self.map_texts((np.cumsum(is_used) - 1).clip(0).tolist(), self.codes.dtype)
        column = replace(self, texts=texts, codes=codes)
        vars(column)["frequencies"] = self.frequencies[is_used]
        return column


def select_rows(columns: Sequence[Column], mask: BoolArray) -> list[Column]:
    """Return `columns` with only the rows where `mask` is true."""
    labels = select_items(columns[0].row_labels, mask)
    return [
        replace(c, codes=select_items(c.codes, mask), row_labels=labels).drop_unused_texts()
        for c in columns
    ]


def count_runs(values: NDArray[Any]) -> int:
    """Return the number of runs of equal consecutive `values`."""
    return 1 + int(np.count_nonzero(values[1:] != values[:-1]))


def refine_groups(groups: IntArray, keys: Sequence[Column]) -> IntArray:
    """Return a group index for each row, after splitting `groups` by the texts of `keys`."""
    for key in keys:
        groups = np.unique(groups * len(key.texts) + key.codes, return_inverse=True)[1]
    return groups


class ColumnBuilder:
    """Accumulates the cells of a column in batches. Code 0 is the blank cell."""

    def __init__(self, blank_count: int = 0) -> None:
        self.codes_by_text = {"": 0}
        self.batches: list[CodeArray] = [np.zeros(blank_count, np.uint8)]
        self.omits_texts = False  # whether to store further texts as `OMITTED`
        self.last_pair: tuple[str, ...] = ()  # the nonblank texts of the last batch, if only two

    def append_encoded(self, texts: Sequence[str], indices: CodeArray) -> None:
        """Append the cells `texts[indices]`."""
        known = self.codes_by_text
        nonblank = sorted(filter(None, texts[:4]))
        self.last_pair = tuple(nonblank) if len(nonblank) == 2 else ()
        stripped = (text if type(text) is FloatText else text.strip(_PADDING) for text in texts)
        codes = [known.setdefault(text, len(known)) for text in stripped]
        self.batches.append(np.array(codes, np.min_scalar_type(len(known))).take(indices))

    def append_cells(self, cells: Sequence[str]) -> None:
        if self.omits_texts:
            self.append_encoded(["", OMITTED], np.fromiter(map(bool, cells), np.uint8))
        else:
            indices = dict(zip(dict.fromkeys(cells), itertools.count()))
            self.append_encoded([*indices], np.fromiter(map(indices.__getitem__, cells), np.int32))

    def build(self, name: str, number: int, row_labels: Any) -> Column:
        codes, self.batches = np.concatenate(self.batches), []
        return Column(name, number, list(self.codes_by_text), codes, row_labels)


@dataclass(frozen=True)
class Worksheet:
    """All cells of a sheet or a text file, header included. Code 0 is the blank cell."""

    name: str
    columns: Sequence[Column]
    widths: CodeArray
    """The cell count of each row, trailing blank cells included."""
    delimiter: str = ""
    """Empty for a workbook."""
    is_hidden: bool = False

    @cached_property
    def is_nonempty(self) -> BoolArray:
        """For each row, whether any cell has text."""
        mask = np.zeros(len(self.widths), bool)
        for column in self.columns:
            mask |= column.codes != 0
        return mask

    def get_row(self, index: int) -> list[str]:
        return [column.get_text(index) for column in self.columns]


class WorksheetBuilder:
    def __init__(self) -> None:
        self.columns: list[ColumnBuilder] = []
        self.widths: list[CodeArray] = [np.zeros(0, np.int16)]
        self.row_count = 0

    def begin_batch(self, widths: CodeArray) -> list[ColumnBuilder]:
        """Add rows with `widths` cells, and return the columns to which the caller must append."""
        width = int(widths.max())
        if width > MAX_COLUMNS:
            raise InputError(f"has {width:,} columns, and the limit is {MAX_COLUMNS:,}")
        if max(width, len(self.columns)) * (self.row_count + len(widths)) > MAX_CELLS:
            raise InputError(f"has more than {MAX_CELLS:,} cells (rows × columns), the limit")
        self.columns += [ColumnBuilder(self.row_count) for _ in range(width - len(self.columns))]
        for column in self.columns[width:]:
            column.batches.append(np.zeros(len(widths), np.uint8))
        self.widths.append(widths.astype(np.int16))
        self.row_count += len(widths)
        return self.columns[:width]

    def append_rows(self, rows: Sequence[Sequence[str]]) -> None:
        if rows:
            columns = self.begin_batch(np.fromiter(map(len, rows), np.int32))
            transposed = itertools.zip_longest(*rows, fillvalue="")
            for column, cells in zip(columns, transposed, strict=True):
                column.append_cells(cells)

    def build(self, name: str = "", delimiter: str = "", *, is_hidden: bool = False) -> Worksheet:
        labels = range(1, self.row_count + 1)
        columns = [column.build("", n, labels) for n, column in enumerate(self.columns, start=1)]
        return Worksheet(name, columns, np.concatenate(self.widths), delimiter, is_hidden)
