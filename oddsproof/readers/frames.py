"""Convert a data frame, an Arrow table or a dict of columns, without importing their libraries."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddsproof.common.errors import InputError
from oddsproof.readers.cells import (
    MAX_STORED_TEXTS,
    OMITTED,
    Column,
    ColumnBuilder,
    format_cell,
    sanitize_name,
)
from oddsproof.readers.options import ReadConfig, normalize_text

_FIRST_BATCH_ROWS = 10_000  # enough to show that a column has too many values to be a cue


def convert_frame(frame: Any, config: ReadConfig) -> list[Column]:
    """Return the columns. A row's label is that of a pandas index, or else its position from 0."""
    items, index = _list_items(frame)
    required_names = config.list_required_names()
    columns: list[Column] = []
    for number, (name, values) in enumerate(items, start=1):
        array, builder = _convert_values(name, values), ColumnBuilder()
        row_count = len(array)
        _append_array(builder, array[:_FIRST_BATCH_ROWS])
        is_large = len(builder.codes_by_text) > MAX_STORED_TEXTS
        if is_large and normalize_text(sanitize_name(str(name))) not in required_names:
            builder.append_encoded([OMITTED], np.zeros(len(array[_FIRST_BATCH_ROWS:]), np.uint8))
        else:
            _append_array(builder, array[_FIRST_BATCH_ROWS:])
        if columns and row_count != len(columns[0].codes):
            expected = f"{columns[0].title} has {len(columns[0].codes)}"
            raise InputError(f"column {name!r} has {row_count} values, but {expected}")
        labels = range(row_count) if index is None else index
        columns.append(builder.build(sanitize_name(str(name)), number, labels).drop_unused_texts())
    if not columns:
        raise InputError("the table has no columns")
    return columns


def _list_items(frame: Any) -> tuple[Iterable[tuple[object, Any]], Any]:
    """Return the name and values of each column, and the pandas index or None."""
    if isinstance(frame, Mapping):
        return _align_series(frame)
    if hasattr(frame, "iloc"):
        frame = frame.to_frame() if frame.ndim == 1 else frame  # as from value_counts
        index = frame.index
        # groupby leaves the cues in the index, and an index of text may label a row of totals.
        levels = [(name, index.get_level_values(level)) for level, name in enumerate(index.names)]
        named = [
            (name, values)
            for name, values in levels
            if name is not None
            and not (name in frame and [*map(str, frame[name])] == [*map(str, values)])
        ]
        is_position = index.nlevels == 1 and index.dtype.kind != "O"
        unnamed = [("", values) for name, values in levels if name is None and not is_position]
        return [*named, *frame.items(), *unnamed], index
    if hasattr(frame, "column_names"):  # PyArrow
        return zip(frame.column_names, frame.columns, strict=True), None
    if hasattr(frame, "collect"):  # a lazy frame
        raise InputError(f"data is a {type(frame).__name__}; call its collect() first")
    names = getattr(frame, "columns", None) or getattr(getattr(frame, "dtype", None), "names", None)
    if names is None:
        raise InputError(
            "data must be a path, a data frame, a dict of columns or a pair (inputs, targets), "
            f"got {type(frame).__name__}"
        )
    return ((name, frame[name]) for name in names), None


def _align_series(columns: Mapping[Any, Any]) -> tuple[Iterable[tuple[object, Any]], Any]:
    """Pair pandas Series by index label, as `DataFrame` does."""
    indexes = {name: values.index for name, values in columns.items() if hasattr(values, "iloc")}
    first_name, first_index = next(iter(indexes.items()), (None, None))
    if first_index is None or all(map(first_index.equals, indexes.values())):
        return columns.items(), first_index
    for name in columns:
        index = indexes.get(name)
        if index is None or not index.is_unique or len(index.symmetric_difference(first_index)):
            raise InputError(
                f"the Series have different indexes, and column {name!r} cannot be paired with "
                f"column {first_name!r} by label; align them first"
            )
    return [(name, values.reindex(first_index)) for name, values in columns.items()], first_index


def _convert_values(name: object, values: Any) -> NDArray[Any]:
    if hasattr(values, "mask") and np.ma.is_masked(values):  # numpy.ma is slow to import
        row = np.flatnonzero(np.ma.getmaskarray(values))[0]
        raise InputError(f"row {row}, column {name!r}: the value is masked; remove or fill it")
    if getattr(values, "null_count", 0) and hasattr(values, "to_pylist"):
        values = values.to_pylist()  # NumPy conversion fills the nulls of an Arrow dictionary
    array = np.asarray(values, dtype=None if hasattr(values, "__array__") else object)
    if not array.ndim or not len(array):
        raise InputError(f"column {name!r} must be a list of one or more values")
    return array


def _append_array(builder: ColumnBuilder, array: NDArray[Any]) -> None:
    if array.dtype.kind in "biufmM" and array.ndim == 1:
        distinct = np.unique(array)
        cells = distinct.astype(str) if array.dtype.kind in "mM" else distinct
        texts = [format_cell(cell) for cell in cells.tolist()]
        builder.append_encoded(texts, np.searchsorted(distinct, array))
    else:
        builder.append_cells([format_cell(value) for value in array.tolist()])
