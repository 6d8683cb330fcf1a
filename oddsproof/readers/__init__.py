"""Read a user's file, data frame or arrays as a `Table`.

`files`, `delimited` and `workbooks` parse a file into worksheets. `header` and `frames` produce
named columns. `layout` builds the table from them, and reports each unused row and column.
"""

import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol, Unpack

import numpy as np
from numpy.typing import ArrayLike

from oddsproof.common.errors import InputError
from oddsproof.common.formatting import escape_unprintable
from oddsproof.common.validation import validate_numeric_array
from oddsproof.perceptron.table import Table
from oddsproof.readers.files import read_worksheets
from oddsproof.readers.frames import convert_frame
from oddsproof.readers.header import LocatedTable, locate_table
from oddsproof.readers.layout import TableReader
from oddsproof.readers.options import ReadConfig, ReadOptions
from oddsproof.readers.result import OrderedRows, Phase, ReadResult

__all__ = ["Data", "OrderedRows", "Phase", "ReadOptions", "ReadResult", "read_source", "read_table"]


class Frame(Protocol):
    """A pandas or Polars data frame, or a PyArrow table."""

    @property
    def columns(self) -> Any: ...


type Data = (
    Table | str | os.PathLike[str] | Frame | Mapping[str, ArrayLike] | tuple[ArrayLike, ArrayLike]
)


def read_source(
    data: Data,
    *,
    phase: str | None = None,
    keep_order: bool = False,
    **options: Unpack[ReadOptions],
) -> ReadResult:
    """Read a text file, a workbook, a data frame, a dict of columns, or `(inputs, targets)`.

    `phase` names a column, and gives a table for each of its values. `keep_order` also returns the
    rows in input order.
    """
    config = ReadConfig.from_options({**options, "phase": phase})
    if isinstance(data, str | os.PathLike):
        try:
            reader = TableReader(locate_table(read_worksheets(Path(data), config), config), config)
            return reader.read(keep_order=keep_order)
        except InputError as error:
            raise InputError(f"{escape_unprintable(os.fspath(data))}: {error}") from error
    if isinstance(data, Table):
        if config != ReadConfig():
            raise InputError("a Table takes no column options")
        rows = OrderedRows(data.patterns, data.presented, data.rewarded)
        return ReadResult(data, rows=rows if keep_order else None)
    if isinstance(data, tuple) and len(data) == 2:
        return _read_arrays(data[0], data[1], config, keep_order=keep_order)
    if config.skip_rows:
        raise InputError("skip_rows applies only to a file; drop the rows from the frame instead")
    return TableReader(LocatedTable(convert_frame(data, config)), config).read(
        keep_order=keep_order
    )


def read_table(data: Data, **options: Unpack[ReadOptions]) -> Table:
    """Return the table of `read_source`, and issue each of its notes as a warning."""
    result = read_source(data, **options)
    for note in result.notes:
        warnings.warn(note, stacklevel=2)
    return result.table


def _read_arrays(inputs: Any, targets: Any, config: ReadConfig, *, keep_order: bool) -> ReadResult:
    if config != ReadConfig(cues=config.cues, variables=config.variables):
        raise InputError("arrays take only `cues`, which names their columns, and `variables`")
    is_arrow = isinstance(getattr(inputs, "column_names", None), list)
    labels = list(map(str, getattr(inputs, "column_names" if is_arrow else "columns", ())))
    names = config.cues or labels
    indexes = [data.index for data in (inputs, targets) if hasattr(data, "iloc")]
    if len(indexes) == 2 and not indexes[0].equals(indexes[1]):
        raise InputError("the inputs and the targets have different indexes; align them first")
    patterns = validate_numeric_array("inputs", inputs)
    rewards = validate_numeric_array("targets", targets).ravel()
    if patterns.shape[:1] != rewards.shape:
        raise InputError(f"inputs of shape {patterns.shape} do not fit {len(rewards)} targets")
    patterns = patterns[:, None] if patterns.ndim == 1 else patterns
    if config.cues and set(names) <= set(labels):  # renaming by position would mislabel them
        patterns = patterns[:, [labels.index(name) for name in names]]
    table = Table.from_trials(patterns, rewards, names or None, config.variables)
    if not keep_order:
        return ReadResult(table)
    bits = rewards.astype(np.uint8)
    return ReadResult(table, rows=OrderedRows(patterns.astype(np.uint8), np.ones_like(bits), bits))
