"""A vectorized logistic function. The C library's `exp` is scalar."""

import math

from oddsproof.common.arrays import Numeric
from oddsproof.perceptron.kernels.compilation import register_inline
from oddsproof.perceptron.kernels.simd import fma, reinterpret, where

_LN2 = math.log(2)
NET_TO_EXPONENT = -1 / _LN2
_MAX_EXPONENT = 1021  # beyond it the logistic is within 1e-307 of 0 or 1
# Adding this rounds to an integer, and leaves its biased exponent in the low bits.
_ROUNDING_OFFSET = 1.5 * 2**52 + 1023
# The [5/5] Padé approximant of 2^f is P(f) / P(-f), within 9e-16 for |f| <= 1/2.
# These are the coefficients of P.
_P1, _P2, _P3, _P4, _P5 = (
    _LN2**degree / divisor for degree, divisor in enumerate((2, 9, 72, 1008, 30240), start=1)
)


@register_inline
def compute_logistic(net_input: Numeric) -> Numeric:
    return compute_logistic_from_exponent(net_input * NET_TO_EXPONENT)


@register_inline
def compute_logistic_from_exponent(exponent: Numeric) -> Numeric:
    """Return 1 / (1 + 2^exponent) from 2^integer * 2^fraction, with a single division."""
    rounded = exponent + _ROUNDING_OFFSET
    fraction = exponent - (rounded - _ROUNDING_OFFSET)
    rounded = where(
        rounded < _ROUNDING_OFFSET + _MAX_EXPONENT, rounded, _ROUNDING_OFFSET + _MAX_EXPONENT
    )
    rounded = where(
        rounded > _ROUNDING_OFFSET - _MAX_EXPONENT, rounded, _ROUNDING_OFFSET - _MAX_EXPONENT
    )
    power = reinterpret(reinterpret(rounded) << 52)
    square = fraction * fraction
    even = fma(fma(square, _P4, _P2), square, 1.0)
    odd = fma(fma(square, _P5, _P3), square, _P1)
    denominator = fma(-fraction, odd, even)
    return denominator / fma(power, fma(fraction, odd, even), denominator)
