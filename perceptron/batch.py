"""Solve for the equilibria of many small tables. `equilibrium` is the reference solver.

Every cell must be positive, so the flow of a built-in rule converges to finite weights. The limit
can still depend on the initial parameters.
"""

from dataclasses import dataclass
from functools import cache
from itertools import combinations
from math import comb

import numpy as np
from numpy.typing import ArrayLike

from oddsproof.common.arrays import BoolArray, FloatArray
from oddsproof.common.errors import InputError
from oddsproof.perceptron.equilibrium import LOG_ODDS_TOLERANCE, RESPONSE_TOLERANCE, equilibrium
from oddsproof.perceptron.rules import GRADIENT_DESCENT, Rule, resolve_rule
from oddsproof.perceptron.solver.flow import NoLimitError
from oddsproof.perceptron.table import Table, enumerate_patterns

MAX_CUES = 8
MAX_CELL = 10**6  # beyond it, float64 cannot always resolve the smallest curvature
MAX_STARTS = 70  # every subset of the patterns of three cues

# Trajectories contract except near a saddle, so a coarse tolerance suffices away from one.
_COARSE_TOLERANCE, _FINE_TOLERANCE = 0.1, 1e-4
_SADDLE_DISTANCE = 0.5
_PERTURBATION = 1e-4  # above the error of fine steps, and well below the noise of training


@dataclass(frozen=True, eq=False)
class Equilibria:
    parameters: FloatArray
    """The bias and then the weights: (tables, 1 + cues). NaN where no finite limit was found."""
    others: FloatArray
    """The limit on the other side of a saddle where `start_decides`; otherwise `parameters`."""
    rule: Rule

    @property
    def responses(self) -> FloatArray:
        """The responses at `parameters`: (tables, patterns)."""
        return np.asarray(self.rule.activation(compute_net_inputs(self.parameters)))

    @property
    def start_decides(self) -> BoolArray:
        return np.asarray((np.abs(self.parameters - self.others) > 0).any(axis=1))


def equilibria(
    presented: ArrayLike, rewarded: ArrayLike, rule: Rule | str = GRADIENT_DESCENT
) -> Equilibria:
    """Return each table's equilibrium. The counts are (tables, patterns), patterns ascending."""
    cells, rule = _validate_counts(presented, rewarded), resolve_rule(rule)
    result = solve_equilibria(cells, rule)
    for index in np.flatnonzero(np.isnan(result.parameters[:, 0])):
        table = Table.of(cells[..., index].sum(axis=0), cells[1, :, index])
        result.parameters[index], result.others[index] = solve_by_reference(table, rule)
    return result


def solve_equilibria(cells: FloatArray, rule: Rule) -> Equilibria:
    """Return `equilibria` by the kernel alone, with NaN where it does not converge.

    `cells` are the unrewarded and the rewarded counts, (2, patterns, tables), not validated.
    """
    from oddsproof.perceptron.kernels.equilibrium import solve_equilibrium_batch

    fractions, parameter_count = cells / cells.sum(axis=(0, 1)), cells.shape[1].bit_length()
    parameters, stable = solve_equilibrium_batch(
        rule,
        fractions,
        np.zeros((parameter_count, 1)),
        _COARSE_TOLERANCE,
        _SADDLE_DISTANCE,
        newton_only=rule.convex,
    )
    result = Equilibria(parameters.T, parameters.copy().T, rule)
    if (retry_indices := np.flatnonzero(~stable)).size:
        # Opposite perturbations leave a saddle on opposite sides.
        starts = np.kron([1, -1], _build_perturbation(parameter_count))
        parameters, stable = solve_equilibrium_batch(
            rule,
            np.repeat(fractions[..., retry_indices], 2, axis=-1),
            np.tile(starts, len(retry_indices)),
            _FINE_TOLERANCE,
        )
        parameters[:, np.repeat(~(stable[::2] & stable[1::2]), 2)] = np.nan
        first, second = parameters.T[::2], parameters.T[1::2]
        is_same = is_same_equilibrium(rule, first, second)
        result.parameters[retry_indices] = first
        result.others[retry_indices] = np.where(is_same[:, None], first, second)
    return result


def solve_by_reference(table: Table, rule: Rule, start: ArrayLike | None = None) -> FloatArray:
    """Return the limits on both sides of a saddle, or one twice: (2, 1 + cues), or NaN."""
    try:
        fit = equilibrium(table, rule, start)
    except NoLimitError:
        return np.full((2, len(table.cues) + 1), np.nan)
    return np.array([limit.determined for limit in fit.ends or (fit, fit)], dtype=float)


def solve_from_starts(
    cells: FloatArray, rule: Rule, starts: FloatArray, tolerance: float = _COARSE_TOLERANCE
) -> FloatArray:
    """Return the stable limit from near each row of `starts`, or NaN: (tables, 1 + cues).

    One integration is made, so next to a saddle the limit may be that of the wrong side.
    """
    from oddsproof.perceptron.kernels.equilibrium import solve_equilibrium_batch

    parameters, stable = solve_equilibrium_batch(
        rule,
        cells / cells.sum(axis=(0, 1)),
        starts.T + _build_perturbation(starts.shape[1]),
        tolerance,
        newton_only=rule.convex,
    )
    return np.where(stable, parameters, np.nan).T


def solve_from_exact_fits(cells: FloatArray, rule: Rule) -> list[FloatArray]:
    """Return `solve_from_starts` for several distant starts. The search is incomplete.

    Alternative equilibria fit a subset of the patterns, so each start fits a subset's log odds.
    """
    log_odds = np.log(cells[1] / cells[0])
    starts = (
        np.einsum("ij,jt->it", inverse, log_odds[subset])
        for subset, inverse in _list_exact_fits(len(log_odds).bit_length() - 1)
    )
    return [solve_from_starts(cells, rule, start.T) for start in starts]


def is_same_equilibrium(rule: Rule, first: FloatArray, second: FloatArray) -> BoolArray:
    """Compare two arrays of parameters, (tables, 1 + cues), row by row."""
    first, second = compute_net_inputs(first), compute_net_inputs(second)
    is_close = np.abs(rule.activation(first) - rule.activation(second)) < RESPONSE_TOLERANCE
    return np.asarray((is_close & (np.abs(first - second) <= LOG_ODDS_TOLERANCE)).all(axis=1))


def compute_net_inputs(parameters: FloatArray) -> FloatArray:
    """Map parameters (tables, 1 + cues) to net inputs (tables, patterns), in Fortran order."""
    shape = 2 ** (parameters.shape[1] - 1), len(parameters)
    net_inputs = np.empty_like(parameters, order="C", shape=shape)
    net_inputs[0] = parameters[:, 0]
    for bit, weight in enumerate(parameters.T[:0:-1]):
        np.add(net_inputs[: 1 << bit], weight, out=net_inputs[1 << bit : 2 << bit])
    return net_inputs.T


def _build_perturbation(parameter_count: int) -> FloatArray:
    """Return a small offset that no symmetry of a table preserves."""
    return _PERTURBATION * np.cos(2.0 * np.arange(parameter_count) + 1)[:, None]


@cache
def _list_exact_fits(cue_count: int) -> list[tuple[list[int], FloatArray]]:
    """Return full-rank subsets of the patterns, each with the inverse of its design matrix."""
    pattern_count, size = 2**cue_count, cue_count + 1
    design = np.column_stack([np.ones(pattern_count), enumerate_patterns(cue_count)])
    if comb(pattern_count, size) <= MAX_STARTS:
        subsets = list(map(list, combinations(range(pattern_count), size)))
    else:
        generator = np.random.default_rng(0)
        subsets = [generator.permutation(pattern_count)[:size].tolist() for _ in range(MAX_STARTS)]
    return [
        (subset, np.linalg.inv(design[subset]))
        for subset in subsets
        if round(np.linalg.det(design[subset]))
    ]


def _validate_counts(presented: ArrayLike, rewarded: ArrayLike) -> FloatArray:
    """Return the unrewarded and the rewarded cells: (2, patterns, tables)."""
    try:
        count_arrays = np.broadcast_arrays(presented, rewarded)
        presented_counts, rewarded_counts = (
            np.array(counts.T, dtype=float, order="C") for counts in count_arrays
        )
    except (TypeError, ValueError) as error:
        raise InputError(
            f"presented and rewarded must be numeric arrays of one shape: {error}"
        ) from error
    if (
        presented_counts.ndim != 2
        or len(presented_counts) not in 2 ** np.arange(1, MAX_CUES + 1)
        or not presented_counts.size
    ):
        raise InputError(
            f"presented and rewarded must have shape (tables, 2**cues) with 1 to {MAX_CUES} cues, "
            f"got {presented_counts.T.shape}"
        )
    for cells in rewarded_counts, presented_counts - rewarded_counts:
        if not (is_valid := (cells >= 1) & (cells <= MAX_CELL) & (cells == np.floor(cells))).all():
            table_index, pattern_index = np.argwhere(~is_valid.T)[0]
            raise InputError(
                f"table {table_index + 1}, pattern {pattern_index + 1}: "
                f"{rewarded_counts[pattern_index, table_index]:g} rewards in "
                f"{presented_counts[pattern_index, table_index]:g} trials. In a batch each cell "
                f"must be an integer in [1, {MAX_CELL:,}]; `equilibrium` accepts any table"
            )
    return np.array([presented_counts - rewarded_counts, rewarded_counts])
