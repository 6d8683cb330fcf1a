"""Read the published values, which keep the digits that the sources print."""

import csv
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from importlib.resources import files

import numpy as np

from oddsproof.common.arrays import FloatArray

_interceptor: ContextVar[Callable[[str], str]] = ContextVar("interceptor", default=str)


@contextmanager
def intercept_values(interceptor: Callable[[str], str]) -> Iterator[None]:
    """Parse `interceptor(text)` in place of each published value's text, to record or mutate it."""
    with _interceptor.set(interceptor):
        yield


class CellText(str):
    """The text of a CSV cell. Its origin tells it apart from an equal text in another cell."""

    row: Row
    column: str


@dataclass(frozen=True)
class PublishedValue:
    """A number in its printed form: `0.973`, `25,000`, `1.1e-09`, or a bound such as `< 2e-16`.

    `text` is empty if the value is missing from our copy of the source.
    """

    text: str
    max_rounding_error: float | None = None
    """The maximum rounding error, such as 500 for "about 25,000". None infers it from `text`."""
    may_be_truncated: bool = False

    @property
    def is_missing(self) -> bool:
        return not self.text

    @property
    def bound_operator(self) -> str:
        """`<` or `>` if the value is a bound, otherwise an empty string."""
        text = _interceptor.get()(self.text)
        return text[0] if text.startswith(("<", ">")) else ""

    @property
    def value(self) -> float:
        return float(self._parse_decimal())

    @property
    def decimal_places(self) -> int:
        return -int(self._parse_decimal().as_tuple().exponent)

    @property
    def rounding_error(self) -> float:
        """The maximum absolute difference between `value` and the unrounded number."""
        if self.max_rounding_error is not None:
            return self.max_rounding_error
        last_digit_unit = 0.0 if self.bound_operator else 10.0**-self.decimal_places
        return last_digit_unit if self.may_be_truncated else last_digit_unit / 2

    def _parse_decimal(self) -> Decimal:
        if self.is_missing:
            raise ValueError("text is empty: the value is missing from our copy of the source")
        return parse_decimal(_interceptor.get()(self.text))


def parse_decimal(text: str) -> Decimal:
    """Parse a printed number, without its bound operator."""
    return Decimal(text.lstrip("<> ").replace(",", "").replace("−", "-"))


@dataclass(frozen=True)
class Row:
    """One observation of a published table. `row[column]` is the text of a cell."""

    cells: Mapping[str, str]

    def __getitem__(self, column: str) -> str:
        text = CellText(self.cells[column])
        text.row, text.column = self, column
        return text

    def get_value(self, column: str = "value") -> PublishedValue:
        return PublishedValue(self[column])


@cache
def load_dataset(dataset: str) -> list[Row]:
    """Return every row of `published/<dataset>.csv`."""
    path = files("oddsproof.reproductions") / "published" / f"{dataset}.csv"
    return [Row(cells) for cells in csv.DictReader(path.read_text("utf-8").splitlines())]


def read_rows(dataset: str, **filters: object) -> list[Row]:
    """Return the rows of `dataset` whose cells equal `filters`, in printed order."""
    required_cells = {column: str(cell) for column, cell in filters.items()}.items()
    rows = [row for row in load_dataset(dataset) if required_cells <= row.cells.items()]
    if not rows:
        raise LookupError(f"{dataset}.csv has no row that matches filters={filters}")
    return rows


def read_values(dataset: str, column: str = "value", **filters: object) -> list[PublishedValue]:
    return [row.get_value(column) for row in read_rows(dataset, **filters)]


def read_value(dataset: str, column: str = "value", **filters: object) -> PublishedValue:
    """Return `column` of the only row that matches `filters`."""
    (value,) = read_values(dataset, column, **filters)
    return value


def get_values(published_values: Sequence[PublishedValue]) -> FloatArray:
    return np.array([published.value for published in published_values])


def align_precision(column: Sequence[PublishedValue]) -> list[PublishedValue]:
    """Give every value the highest precision in `column`: beside 0.475, `0` means 0.000."""
    min_rounding_error = min(published.rounding_error for published in column)
    return [PublishedValue(published.text, min_rounding_error) for published in column]


def parse_truncated_value(text: str) -> PublishedValue:
    """Parse a value that may have been truncated or rounded twice, which is not an erratum."""
    return PublishedValue(text, may_be_truncated=True)
