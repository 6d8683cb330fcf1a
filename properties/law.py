"""A law: an inequality over a batch of tables, which every search engine evaluates."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike

from oddsproof.common.arrays import BoolArray, FloatArray
from oddsproof.common.errors import InputError
from oddsproof.common.loading import describe_user_error
from oddsproof.common.validation import validate_integer
from oddsproof.perceptron.table import Table
from oddsproof.properties.domain import MAX_CUES, Domain
from oddsproof.properties.table_batch import TableBatch

type Inequality = tuple[ArrayLike, ArrayLike]
type LawFunction = Callable[[TableBatch], Inequality]
type Premise = Callable[[TableBatch], ArrayLike]

DEFAULT_MIN_CUES, DEFAULT_MAX_CUES = 2, 4


class LawError(InputError):
    """A law or its premise raised an exception, or returned a value of the wrong type or shape."""


class Sides(NamedTuple):
    """Both sides of a law, broadcast to tables × elements."""

    left: FloatArray
    right: FloatArray
    element_shape: tuple[int, ...]
    """The shape of one table's elements, as the law returned them."""


@dataclass(frozen=True)
class Law:
    """The statement that `left <= right` on every table of `domain` that satisfies `assume`."""

    id: str
    function: LawFunction
    domain: Domain
    assume: Premise | None = None
    max_tables: int | None = None
    """The size of a search, unless the caller gives one. None selects it by the cue counts."""
    examples: Sequence[Table] = ()
    """Tables that earlier searches found hard. Every search tests them first."""
    violation_format: str = "the left side is {left}, against {right}"
    """How the ledger words the sides of a counterexample."""

    def __call__(self, tables: TableBatch) -> Inequality:
        return self.function(tables)

    @property
    def location(self) -> tuple[str, int]:
        """The file and the first line of `function`."""
        return _locate_function(self.function)

    def evaluate_premise(self, tables: TableBatch) -> BoolArray:
        """Return whether each table satisfies `assume`."""
        if self.assume is None:
            return np.ones(len(tables), dtype=bool)
        mask = self._call_function(self.assume, tables, np.asarray)
        if mask.dtype != bool or mask.shape not in ((), (len(tables),), (len(tables), 1)):
            raise self._build_error(
                self.assume,
                f"assume must return one boolean for each table, shape ({len(tables)},), "
                f"got {mask.dtype} of shape {mask.shape}",
            )
        return np.broadcast_to(mask.reshape(-1), len(tables))

    def evaluate_sides(self, tables: TableBatch) -> Sides:
        """Return both sides. A side with fewer axes is repeated along the other's last axes."""
        sides = self._call_function(self.function, tables, _convert_sides)
        shapes = f"{sides[0].shape} and {sides[1].shape}"
        if any(side.ndim and len(side) != len(tables) for side in sides):
            raise self._build_error(
                self.function,
                f"the first axis of a side must be the {len(tables)} tables, got shapes {shapes}",
            )
        axis_count = max(side.ndim for side in sides) or 1
        aligned = [side.reshape(side.shape + (1,) * (axis_count - side.ndim)) for side in sides]
        try:
            shape = (len(tables), *np.broadcast_shapes(*(side.shape[1:] for side in aligned)))
        except ValueError:
            shape = (0,)
        if 0 in shape:
            raise self._build_error(
                self.function, f"the sides must have compatible, non-empty shapes, got {shapes}"
            )
        left, right = (np.broadcast_to(side, shape).reshape(len(tables), -1) for side in aligned)
        return Sides(left, right, shape[1:])

    def _call_function[Result](
        self, function: Callable[..., Any], tables: TableBatch, convert: Callable[[Any], Result]
    ) -> Result:
        try:
            with np.errstate(all="ignore"):
                value = function(tables)
        except (Exception, SystemExit) as error:
            path = _locate_function(function)[0]
            location, _, cause = describe_user_error(error, path).removeprefix(path).partition(": ")
            location = location or f":{_locate_function(function)[1]}"
            raise LawError(f"{path}{location}: law {self.id}: {cause}") from error
        try:
            return convert(value)
        except (TypeError, ValueError, OverflowError) as error:
            raise self._build_error(function, str(error)) from error

    def _build_error(self, function: Callable[..., Any], cause: str) -> LawError:
        path, line = _locate_function(function)
        return LawError(f"{path}:{line}: law {self.id}: {cause}")


@overload
def law(function: LawFunction, /) -> Law: ...
@overload
def law(
    *,
    min_cues: int | None = None,
    max_cues: int | None = None,
    max_cell: int = ...,
    assume: Premise | None = None,
) -> Callable[[LawFunction], Law]: ...
def law(
    function: LawFunction | None = None,
    /,
    *,
    min_cues: int | None = None,
    max_cues: int | None = None,
    max_cell: int = 10**6,
    assume: Premise | None = None,
) -> Law | Callable[[LawFunction], Law]:
    """Make a `Law` of a function that maps a `TableBatch` to `(left, right)`.

    The law states that `left <= right` on every table with `min_cues` to `max_cues` cues (2 to 4
    by default) and cells from 1 to `max_cell`, for which `assume` is true.
    """
    if max_cues is not None:
        validate_integer("max_cues", max_cues, 1, MAX_CUES)
    if min_cues is None:
        min_cues = min(DEFAULT_MIN_CUES, max_cues or DEFAULT_MAX_CUES)
    validate_integer("min_cues", min_cues, 1, MAX_CUES)
    if isinstance(max_cell, float) and max_cell.is_integer():  # such as 1e6
        max_cell = int(max_cell)
    domain = Domain(min_cues, max_cues or max(DEFAULT_MAX_CUES, min_cues), max_cell)
    if not (assume is None or callable(assume)):
        raise InputError(f"assume must be a function of the tables, got {assume!r}")

    def build_law(function: LawFunction) -> Law:
        if not callable(function):
            raise InputError(f"law takes a function or keywords, got {function!r}")
        return Law(getattr(function, "__name__", repr(function)), function, domain, assume)

    return build_law if function is None else build_law(function)


def _convert_sides(value: object) -> list[FloatArray]:
    if not isinstance(value, tuple | list) or len(value) != 2:
        size = f" of length {len(value)}" if isinstance(value, tuple | list) else ""
        raise TypeError(f"it must return a pair (left, right), got {type(value).__name__}{size}")
    for side in value:
        array = np.asarray(side)
        if side is None or array.dtype.kind not in "biufO":
            raise TypeError(f"a side must be real numbers, got {side!r:.60}")
    return [np.ma.filled(np.asanyarray(side, float), np.nan).view(np.ndarray) for side in value]


def _locate_function(function: Callable[..., Any]) -> tuple[str, int]:
    function = inspect.unwrap(getattr(function, "func", function))  # `func` is that of a partial
    code = getattr(function, "__code__", None)
    return (code.co_filename, code.co_firstlineno) if code else ("<unknown>", 0)
