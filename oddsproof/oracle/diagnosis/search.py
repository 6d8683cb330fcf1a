"""The search for the value of a fault's parameter."""

from collections.abc import Callable

import numpy as np

from oddsproof.common.arrays import FloatArray, Numeric
from oddsproof.oracle.diagnosis.faults.registry import ParameterRange
from oddsproof.oracle.requests import round_significant

FLAT_GRID_RATIO = 0.05  # a finer grid is useless once the objective varies this little across one
ROUND_SIGNIFICANDS = (1, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 9)


def minimize_on_grids(
    objective: Callable[[FloatArray], Numeric],
    bounds: ParameterRange,
    point_count: int,
    level_count: int,
) -> tuple[float, float]:
    """Return the argmin and the minimum of `objective` by nested grids. It may be discontinuous."""
    low, high = bounds.minimum, bounds.maximum
    for _ in range(level_count):
        grid = np.geomspace(low, high, point_count)
        values = objective(grid)
        ties = np.flatnonzero(values <= values.min() * (1 + 1e-9))
        best = ties[len(ties) // 2]
        if not np.ptp(values) >= FLAT_GRID_RATIO * max(1, values.min()):
            break
        low, high = grid[max(ties[0] - 1, 0)], grid[min(ties[-1] + 1, point_count - 1)]
    return float(grid[best]), float(values[best])


def list_roundings(value: float) -> list[float]:
    """Return `value` to more and more digits, since people choose round numbers."""
    return list(dict.fromkeys(round_significant(value, digit_count) for digit_count in range(1, 8)))


def list_round_values(bounds: ParameterRange) -> list[float]:
    """Return the integers in `bounds`, or its numbers with one significant digit and a few more."""
    if bounds.is_integer:
        return list(range(int(bounds.minimum), int(bounds.maximum) + 1))
    values = (
        round_significant(factor * 10.0**power)
        for power in range(-6, 4)
        for factor in ROUND_SIGNIFICANDS
    )
    return [value for value in (*values, 0.95, 0.99) if bounds.minimum <= value <= bounds.maximum]
