"""Small symmetric systems, one in each lane. A matrix is its row-major packed lower triangle."""

from oddsproof.common.arrays import Numeric
from oddsproof.perceptron.kernels.compilation import register_inline
from oddsproof.perceptron.kernels.simd import fma


@register_inline
def get_packed_index(row: int, column: int) -> int:
    return row * (row + 1) // 2 + column


@register_inline
def factorize_ldl(matrix: Numeric, shift: Numeric, size: int, factors: Numeric) -> Numeric:
    """Factorize matrix + shift I as L D Lᵀ, and return whether it is positive definite.

    `factors` receives L below the diagonal and 1 / D on it.
    """
    is_positive_definite = ~(shift < 0.0)
    for row in range(size):
        for column in range(row):
            entry = matrix[get_packed_index(row, column)]
            for k in range(column):
                entry = fma(
                    -factors[get_packed_index(row, k)], factors[get_packed_index(column, k)], entry
                )
            factors[get_packed_index(row, column)] = entry
        pivot = matrix[get_packed_index(row, row)] + shift
        for column in range(row):
            entry = factors[get_packed_index(row, column)]
            factors[get_packed_index(row, column)] = (
                entry * factors[get_packed_index(column, column)]
            )
            pivot = fma(-entry, factors[get_packed_index(row, column)], pivot)
        factors[get_packed_index(row, row)] = 1.0 / pivot
        is_positive_definite = is_positive_definite & (pivot > 0.0)
    return is_positive_definite


@register_inline
def solve_ldl(factors: Numeric, size: int, right_side: Numeric, solution: Numeric) -> None:
    for row in range(size):
        entry = right_side[row]
        for k in range(row):
            entry = fma(-factors[get_packed_index(row, k)], solution[k], entry)
        solution[row] = entry
    for row in range(size - 1, -1, -1):
        entry = solution[row] * factors[get_packed_index(row, row)]
        for k in range(row + 1, size):
            entry = fma(-factors[get_packed_index(k, row)], solution[k], entry)
        solution[row] = entry
