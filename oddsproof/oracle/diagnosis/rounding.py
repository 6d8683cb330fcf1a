"""The detection of rounded answers and of half precision."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oddsproof.common.arrays import FloatArray
from oddsproof.oracle.diagnosis.faults.registry import DiagnosedFault
from oddsproof.oracle.requests import round_significant

DIGIT_NAMES = ("no", "one", "two", "three", "four", "five")
MAX_UNROUNDED_VALUE = 1e-5  # jsonlite writes numbers up to this size with an exponent
MIN_DISTINCT_VALUES = 9
HALF_PRECISION_BITS = {"bfloat16": 8, "float16": 11}


class Rounding(NamedTuple):
    fault: DiagnosedFault
    absolute_error: float = 0.0
    relative_error: float = 0.0


def detect_rounding(answers: Sequence[FloatArray]) -> Rounding | None:
    """Return the rounding that all `answers` have, if any."""
    values = np.unique(np.concatenate([np.zeros(1), *(answer.ravel() for answer in answers)]))
    values = values[np.abs(values) > MAX_UNROUNDED_VALUE]
    if len(values) < MIN_DISTINCT_VALUES:
        return None
    for digit_count, name in enumerate(DIGIT_NAMES):
        # Single precision changes a rounded number in its eighth digit.
        if np.allclose(values, values.round(digit_count), rtol=1e-7, atol=0):
            hint = ", as R's jsonlite does unless given digits = NA" if digit_count == 4 else ""
            message = f"Answers are rounded to {name} decimal{'s' * (digit_count != 1)}{hint}."
            return Rounding(
                DiagnosedFault("rounded", message), absolute_error=10.0**-digit_count / 2
            )
    for digit_count, name in list(enumerate(DIGIT_NAMES))[1:]:
        if all(value == round_significant(value, digit_count) for value in values):
            message = f"Answers are rounded to {name} significant digits."
            return Rounding(
                DiagnosedFault("rounded", message), relative_error=5 * 10.0**-digit_count
            )
    for name, bit_count in HALF_PRECISION_BITS.items():
        significands = np.frexp(values)[0] * 2**bit_count
        if np.allclose(significands, significands.round(), rtol=6e-6, atol=0):
            message = (
                f"It computes in half precision ({name}), and needs at least single precision."
            )
            return Rounding(
                DiagnosedFault("half-precision", message), relative_error=2.0**-bit_count
            )
    return None
