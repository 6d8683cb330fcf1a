"""Counter-based random numbers: any network's n-th number is a function of its key and n.

The generator is SplitMix64.
"""

import hashlib

import numpy as np
from numpy.typing import NDArray

from oddsproof.common.arrays import FloatArray, IntArray, Numeric
from oddsproof.perceptron.kernels.compilation import register_inline
from oddsproof.perceptron.kernels.simd import reinterpret
from oddsproof.perceptron.reference import INITIAL_WEIGHT_RANGE

_INCREMENT = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MULTIPLIER, _SECOND_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)
_BITS_OF_ONE = np.float64(1).view(np.uint64)


@register_inline
def generate_bits(key: Numeric, counter: Numeric) -> Numeric:
    """Return 64 random bits for each key, in lanes or in a uint64 array."""
    bits = key + counter * _INCREMENT
    bits = (bits ^ (bits >> 30)) * _FIRST_MULTIPLIER
    bits = (bits ^ (bits >> 27)) * _SECOND_MULTIPLIER
    return bits ^ (bits >> 31)


@register_inline
def to_bounded_integer(bits: Numeric, limit: int) -> Numeric:
    """Return an integer in [0, `limit`), from the upper 32 bits."""
    return (bits >> 32) * np.uint32(limit) >> 32


@register_inline
def to_unit_interval(bits: Numeric) -> Numeric:
    """Return the midpoint of one of 2^32 equal subintervals of (0, 1), from the lower 32 bits."""
    return reinterpret(bits << 32 >> 12 | _BITS_OF_ONE) - (1 - 2.0**-33)


def derive_network_keys(
    seed: int, table_indices: IntArray, network_indices: IntArray
) -> NDArray[np.uint64]:
    """Return each network's key, from its table's index and its own index within that table."""
    root_key = np.frombuffer(hashlib.sha256(hex(seed).encode()).digest(), dtype="<u8")[:1]
    table_keys = generate_bits(root_key, table_indices.astype(np.uint64))
    return np.asarray(generate_bits(table_keys, network_indices.astype(np.uint64)))


def generate_initial_parameters(keys: NDArray[np.uint64], cue_count: int) -> FloatArray:
    """Return a zero bias and small uniform weights for each key: (keys, 1 + cues)."""
    bits = generate_bits(keys[:, None], ~np.arange(cue_count, dtype=np.uint64))  # unused by trials
    return np.column_stack([np.zeros(len(keys)), (bits / 2**63 - 1) * INITIAL_WEIGHT_RANGE])
