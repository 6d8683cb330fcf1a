"""Validation of the scalars and arrays that callers pass in."""

import math
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

from oddsproof.common.errors import InputError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray


def validate_integer(name: str, value: object, minimum: int, maximum: int | None = None) -> int:
    """Return `value` as an int in [`minimum`, `maximum`]. `name` is its parameter's name."""
    if isinstance(value, Integral) and minimum <= int(value) <= (
        math.inf if maximum is None else maximum
    ):
        return int(value)
    bounds = f">= {minimum:,}" if maximum is None else f"in [{minimum:,}, {maximum:,}]"
    raise InputError(f"{name} must be an integer {bounds}, got {value!r}")


def validate_positive_number(name: str, value: object, maximum: float) -> float:
    """Return `value` as a float in (0, `maximum`]."""
    if isinstance(value, Real) and not value <= 0 and value <= maximum:
        return float(value)
    raise InputError(f"{name} must be in (0, {maximum:g}], got {value!r}")


def validate_numeric_array(name: str, values: ArrayLike) -> NDArray[Any]:
    """Return `values` as a boolean, integer or float array."""
    import numpy as np  # deferred: `check` validates scalars and never loads NumPy

    # np.asarray would expose the values under a mask. numpy.ma is slow to import.
    if hasattr(values, "mask") and np.ma.is_masked(values):
        raise InputError(f"{name} has masked values; remove or fill them")
    try:
        array = np.asarray(values)
        return array if array.dtype.kind in "biuf" else array.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from error
