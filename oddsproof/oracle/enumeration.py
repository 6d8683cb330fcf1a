"""The execution paths of a short request, and the distance from an answer to each one's result."""

from itertools import islice, product
from typing import NamedTuple

import numpy as np

from oddsproof.common.arrays import FloatArray, IntArray
from oddsproof.oracle.requests import LearningRequest, get_probe_index
from oddsproof.oracle.simulator import TrainingSimulator
from oddsproof.perceptron.reference import INITIAL_WEIGHT_RANGE

MAX_ORDERS = 300
MAX_FREE_DRAWS = 8
MAX_INFERENCE_ITERATIONS = 80
CONVERGENCE_TOLERANCE = 3e-7  # well within the tolerance of any check
SELECTED, SKIPPED = -1.0, 2.0  # draws that decide the selection at any update probability
START_GRID_SIZE = 21


class ExecutionPaths(NamedTuple):
    """Arrays with a row for each path and a column for each trial."""

    orders: IntArray
    draws: FloatArray | None


class StartRange(NamedTuple):
    """Bounds on the initial parameters. They may have a row for each answer."""

    low: FloatArray
    high: FloatArray


class ProbeOutcomes(NamedTuple):
    """The range of the probe parameter's final value: (intervals of the start, paths)."""

    low: FloatArray
    high: FloatArray
    probability: FloatArray


def get_start_range(request: LearningRequest) -> StartRange:
    if request.start is not None:
        return StartRange(request.start, request.start)
    high = np.array([0.0, *[INITIAL_WEIGHT_RANGE] * request.cue_count])
    return StartRange(-high, high)


def enumerate_paths(
    simulator: TrainingSimulator, request: LearningRequest, max_order_count: int = MAX_ORDERS
) -> ExecutionPaths | None:
    """Return all orders with all outcomes of the draws, or None if there are too many."""
    order_list = list(islice(simulator.generate_orders(request), max_order_count + 1))
    if not 0 < len(order_list) <= max_order_count:
        return None
    orders = np.array(order_list, dtype=np.int64)
    if not simulator.rule.operant:
        return ExecutionPaths(orders, None)
    if (given_draws := simulator.get_draws(request, orders)) is not None:
        return ExecutionPaths(orders, given_draws)
    trial_count = orders.shape[1]
    if trial_count <= MAX_FREE_DRAWS:
        draws = np.array(list(product((SELECTED, SKIPPED), repeat=trial_count)))
    elif request.row_count == 1 and simulator.has_independent_updates:
        # Only the number of selected trials matters.
        draws = np.where(np.tri(trial_count + 1, trial_count, -1), SELECTED, SKIPPED)
    else:
        return None
    return ExecutionPaths(np.repeat(orders, len(draws), axis=0), np.tile(draws, (len(orders), 1)))


def is_decoupled(simulator: TrainingSimulator, request: LearningRequest) -> bool:
    """Return whether no trial involves two parameters."""
    return bool(request.inputs.sum(axis=1).max() + simulator.specification.variant.bias <= 1)


def compute_nearest_results(
    simulator: TrainingSimulator,
    request: LearningRequest,
    paths: ExecutionPaths,
    answers: FloatArray,
    start_range: StartRange | None = None,
) -> FloatArray:
    """Return the result of each path that is nearest to each answer: (answers, paths, parameters).

    If the parameters interact, an unknown start is found by fixed-point iteration within
    `start_range`: each weight's final value follows its initial value. The bias, which starts at 0,
    then remains as an exact test.
    """
    actual = answers[:, None, :]
    low, high = (bound[..., None, :] for bound in start_range or get_start_range(request))
    if (low == high).all():
        return simulator.run(request, low + 0 * actual, *paths)[0]
    if is_decoupled(simulator, request):  # each result lies in the image of its start's range
        low, high = (bound.reshape(-1, 1, bound.shape[-1])[0] for bound in (low, high))
        is_trained = (low < high) & request.design.any(axis=0)
        starts = np.linspace(low, high, START_GRID_SIZE if is_trained.any() else 2)
        results = simulator.run(request, starts, *paths)[0]
        minimum, maximum = results.min(axis=-3, keepdims=True), results.max(axis=-3, keepdims=True)
        # If the map is not monotonic, an extremum can lie between the grid's points.
        variation = np.abs(np.diff(results, axis=-3)).sum(axis=-3, keepdims=True)
        margin = np.where(variation > maximum - minimum + CONVERGENCE_TOLERANCE, variation, 0)
        return np.asarray(np.clip(actual, minimum - margin, maximum + margin))
    start = np.clip(actual - actual[..., :1] * request.design.mean(axis=0), low, high)
    for _ in range(MAX_INFERENCE_ITERATIONS):
        results = simulator.run(request, start, *paths)[0]
        previous_start, start = start, np.clip(start + actual - results, low, high)
        is_moving = (np.abs(start - previous_start) > CONVERGENCE_TOLERANCE).any(-1, keepdims=True)
        if not is_moving.any():
            break
    # Under a fault that overshoots, the iteration may not converge. Then nothing is ruled out.
    return np.where(is_moving, actual, results)


def compute_probe_outcomes(
    simulator: TrainingSimulator, request: LearningRequest, paths: ExecutionPaths
) -> ProbeOutcomes:
    """Return the outcomes of a request from `build_probe_request`. The probabilities sum to 1."""
    index, (low, high) = get_probe_index(request.specification), get_start_range(request)
    grid_size = 2 if low[index] == high[index] else START_GRID_SIZE
    starts = np.tile((low + high) / 2, (grid_size, len(paths.orders), 1))
    starts[..., index] = np.linspace(low[index], high[index], grid_size)[:, None]
    results, likelihood = simulator.run(request, starts, *paths)
    values = results[..., index]
    weights = np.broadcast_to(likelihood, (*values.shape, 1))[..., 0]
    weights = weights[:-1] + weights[1:]
    bounds = np.minimum(values[:-1], values[1:]), np.maximum(values[:-1], values[1:])
    return ProbeOutcomes(*bounds, weights / weights.sum())
