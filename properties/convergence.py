"""Train networks until they converge, and derive how far from the equilibrium they may be.

Near a stable equilibrium with Hessian H, training at a small rate η is a linear, noisy process.
Three terms separate the mean of the networks from the equilibrium:

- The flow has not fully converged. That distance is integrated.
- Noise. Were trials drawn with replacement, the covariance S would solve HS + SH = ηC, where C
  sums the squared updates of an epoch. Shuffling each epoch only lowers it.
- Bias of order η, from the rule's curvature acting on that noise, and from a trial never following
  itself within an epoch. Both are bounded term by term, and doubled for the higher orders.
"""

from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache

import numpy as np

from oddsproof.common.arrays import BoolArray, FloatArray
from oddsproof.perceptron.batch import equilibria, is_same_equilibrium, solve_from_starts
from oddsproof.perceptron.reference import INITIAL_WEIGHT_RANGE
from oddsproof.perceptron.rules import Rule
from oddsproof.perceptron.solver.flow import Flow, compute_trajectory
from oddsproof.perceptron.table import Table
from oddsproof.perceptron.training import train
from oddsproof.properties.table_batch import FitBatch, TableBatch

NETWORK_COUNT = 32
MAX_STANDARD_ERRORS = 6.5  # exceeded by chance once in 1e10 times
MAX_NET_DEVIATION = 0.04  # the default η keeps each net input's standard deviation below this
CONVERGENCE_TOLERANCE = 1e-3
MAX_UPDATES = 1e6  # of one network
OTHER_EQUILIBRIUM = "some networks ended at another equilibrium"


class SkipReason(StrEnum):
    SLOW_AT_EQUILIBRIUM = "converging from near the equilibrium takes over a million updates"
    SLOW_FROM_ZERO = "reaching the equilibrium from zero takes over a million updates"


@dataclass(frozen=True)
class ConvergedEnsemble:
    """The networks that ended in the basin of `equilibrium`. Parameters are bias, then weights."""

    equilibrium: FloatArray
    mean: FloatArray
    parameter_tolerance: FloatArray
    response_tolerance: FloatArray
    other_basin_count: int
    """The networks from which the flow leads to another stable equilibrium."""


@dataclass(frozen=True)
class EnsembleBatch:
    """A `ConvergedEnsemble` for each table, as arrays that are NaN where there is none."""

    equilibrium: FitBatch
    mean: FitBatch
    parameter_tolerance: FloatArray
    response_tolerance: FloatArray
    other_basin_count: FloatArray


def train_tables(
    tables: TableBatch,
    rule: Rule,
    learning_rate: float | None = None,
    where: BoolArray | None = None,
) -> EnsembleBatch:
    """Train on the tables that `where` selects, and note in `tables` which were skipped and why."""
    equilibria, means, tolerances = np.full((3, len(tables), tables.cue_count + 1), np.nan)
    response_tolerances = np.full((len(tables), len(tables.patterns)), np.nan)
    other_basin_counts = np.zeros(len(tables))
    for index in range(len(tables)) if where is None else np.flatnonzero(where).tolist():
        result = train_to_convergence(tables.get_table(index), rule, tables.seed, learning_rate)
        if isinstance(result, SkipReason):
            tables.skipped[result.value][index] = True
            continue
        equilibria[index], means[index] = result.equilibrium, result.mean
        tolerances[index] = result.parameter_tolerance
        response_tolerances[index] = result.response_tolerance
        other_basin_counts[index] = result.other_basin_count
    tables.remarks[OTHER_EQUILIBRIUM] |= other_basin_counts > 0
    equilibrium, mean = (
        FitBatch(tables.cells, row, rule.activation) for row in (equilibria, means)
    )
    tables.fits[f"{rule.name} networks"] = mean
    return EnsembleBatch(equilibrium, mean, tolerances, response_tolerances, other_basin_counts)


@lru_cache(maxsize=4096)  # confirming and shrinking return to the same tables
def train_to_convergence(
    table: Table, rule: Rule, seed: int, learning_rate: float | None = None
) -> ConvergedEnsemble | SkipReason:
    """Train on a table with no empty cell. `learning_rate=None` selects one with little noise."""
    result, trial_count = (
        equilibria([table.presented], [table.rewarded], rule),
        table.presented.sum(),
    )
    limit = result.parameters[0]
    # The flow from zero stops on a saddle where the start decides.
    start = INITIAL_WEIGHT_RANGE / 10 * np.sign(limit - result.others[0])
    hessian = trial_count * Flow.from_table(table, rule).compute_hessian(table.design @ limit)
    min_curvature, max_curvature = np.linalg.eigvalsh(hessian)[[0, -1]]
    if min_curvature <= max_curvature / MAX_UPDATES:
        return SkipReason.SLOW_AT_EQUILIBRIUM
    projection = np.vstack([np.eye(len(limit)), table.design])  # to parameters and net inputs
    bias, variance = _compute_bias_and_variance(table, rule, limit, hessian, projection)
    rate = learning_rate or 1 / max(
        variance.max() / MAX_NET_DEVIATION**2, bias.max() / MAX_NET_DEVIATION, 2 * max_curvature
    )

    # The random initial weights must decay too, along the direction of least curvature.
    decay_time = np.log(INITIAL_WEIGHT_RANGE * len(limit) / CONVERGENCE_TOLERANCE) / min_curvature
    times = decay_time * 1.5 ** np.arange(8)
    times = times[np.ceil(times / rate) * trial_count <= MAX_UPDATES]
    if not times.size:
        return SkipReason.SLOW_AT_EQUILIBRIUM
    distances = np.abs((compute_trajectory(table, rule, times, start) - limit) @ projection.T)
    if not (has_converged := distances.max(axis=1) <= CONVERGENCE_TOLERANCE)[-1]:
        return SkipReason.SLOW_FROM_ZERO
    epochs = int(np.ceil(times[has_converged.argmax()] / rate))
    networks = train(
        table, rule, networks=NETWORK_COUNT, epochs=epochs, learning_rate=rate, seed=seed, jobs=1
    ).parameters

    is_elsewhere = _find_other_basins(table, rule, networks, limit)
    with np.errstate(divide="ignore"):  # no network in the basin gives an infinite tolerance
        standard_error = np.sqrt(rate * variance / np.count_nonzero(~is_elsewhere))
    tolerance = 3 * CONVERGENCE_TOLERANCE + rate * bias + MAX_STANDARD_ERRORS * standard_error
    net_bounds = table.design @ limit + np.outer([-1, 1], tolerance[len(limit) :])
    return ConvergedEnsemble(
        limit,
        networks[~is_elsewhere | is_elsewhere.all()].mean(axis=0),
        tolerance[: len(limit)],
        np.abs(rule.activation(net_bounds) - result.responses).max(axis=0),
        int(is_elsewhere.sum()),
    )


def _compute_bias_and_variance(
    table: Table, rule: Rule, limit: FloatArray, hessian: FloatArray, projection: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return bounds for each row of `projection`, per unit of learning rate."""
    from scipy.linalg import solve_continuous_lyapunov

    design, step = table.design, 1e-3
    counts, targets = np.array([table.unrewarded, table.rewarded]), np.array([[0], [1]])
    responses = [rule.activation(design @ limit + offset) for offset in (-step, 0, step)]
    squares = rule.update_probability(responses[1]) * rule.error(targets, responses[1]) ** 2
    noise = (design.T * (counts * squares).sum(axis=0)) @ design
    covariance = solve_continuous_lyapunov(hessian, noise)
    variance = ((projection @ covariance) * projection).sum(axis=1)
    lower, update, upper = (rule.compute_expected_update(targets, value) for value in responses)
    slope, curvature = (upper - lower) / (2 * step), (upper - 2 * update + lower) / step**2
    drift = np.abs((counts * curvature).sum(axis=0)) * variance[len(limit) :]
    drift += np.abs((counts * slope * update).sum(axis=0)) * (design**2).sum(axis=1)
    return np.abs(projection @ np.linalg.solve(hessian, design.T)) @ drift, variance


def _find_other_basins(
    table: Table, rule: Rule, networks: FloatArray, limit: FloatArray
) -> BoolArray:
    """Return from which of `networks` the flow converges to an equilibrium other than `limit`."""
    if rule.convex:
        return np.zeros(len(networks), dtype=bool)
    cells = TableBatch.from_table(table).cells.repeat(len(networks), axis=2)
    limits = solve_from_starts(cells, rule, networks)
    return np.asarray(np.isfinite(limits[:, 0]) & ~is_same_equilibrium(rule, limits, limit[None]))
