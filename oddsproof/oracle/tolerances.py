"""Bounds on the error of a correct subject that computes in float32 and prints six digits."""

from collections.abc import Callable

import numpy as np

from oddsproof.common.arrays import BoolArray, FloatArray, IntArray, Numeric
from oddsproof.oracle.requests import LearningRequest
from oddsproof.oracle.simulator import TrainingSimulator
from oddsproof.oracle.specification import Specification
from oddsproof.perceptron.rules import Rule

FLOAT32_ROUNDOFF = 2.0**-24
SAFETY_FACTOR = 2  # covers the terms that a first-order bound omits
MAX_ERROR_GROWTH = 20  # a request that amplifies an early error by more is never sent
MAX_ABS_PARAMETER = 1e12  # a product of two such values is finite in float32
DISCONTINUITY_MARGIN = 1e-3


def get_response_error(rule: Rule) -> float:
    """Return the rounding error, or for a nonlinear activation that of a clamp at 1e-6."""
    return 4 * FLOAT32_ROUNDOFF if rule.activation.is_linear else 1e-6


def compute_printing_error(values: Numeric) -> Numeric:
    """Return the error of printing six decimals or six digits, as C's %f and %g do."""
    return 1e-6 + 6e-6 * np.abs(values)


def differentiate(function: Callable[[Numeric], Numeric], point: Numeric) -> Numeric:
    return (function(point + 1e-5) - function(point - 1e-5)) / 2e-5


def is_smooth_at(function: Callable[[Numeric], Numeric], point: Numeric) -> Numeric:
    """Return whether `function` has no jump within `DISCONTINUITY_MARGIN` of each `point`."""
    steps = DISCONTINUITY_MARGIN * np.array([1, -1, 0.5, -0.5])
    far_right, far_left, right, left = (function(point + step) for step in steps)
    return np.abs(far_right - far_left - 2 * (right - left)) <= 1e-7 * (1 + np.abs(right))


def compute_trajectory_tolerance(
    request: LearningRequest, batches: list[slice], trajectory: FloatArray, selected: BoolArray
) -> FloatArray | None:
    """Return a bound on each final parameter's error, or None if the request is ill-conditioned.

    `batches` index the trials of all epochs, and `trajectory` has the parameters before each batch
    and after the last. Each rounding error is taken at its maximum, and multiplied by the Jacobian
    of the remaining updates.
    """
    specification, variant = request.specification, request.specification.variant
    if not np.abs(trajectory).max() <= MAX_ABS_PARAMETER:
        return None
    design = np.tile(request.design, (request.epochs, 1))
    row_counts = np.array([batch.stop - batch.start for batch in batches])
    terms = np.repeat(trajectory[:-1], row_counts, axis=0) * design
    trial_bounds = _bound_trial_errors(request, terms, np.repeat(row_counts, row_counts))
    if trial_bounds is None:
        return None
    slopes, trial_errors = trial_bounds * selected / np.repeat(row_counts, row_counts)
    step_sizes = request.learning_rate * variant.get_salience(request.cue_count)
    decay = variant.get_decay(request.cue_count)
    is_inertial = variant.l2 > 0 or variant.momentum > 0
    first_rows = [batch.start for batch in batches]
    is_stored = np.add.reduceat(design * selected[:, None], first_rows) + is_inertial > 0
    # A decay may be applied as a factor, which is itself rounded and multiplied.
    storage_errors = (
        FLOAT32_ROUNDOFF * (3 if variant.l2 else 1) * np.abs(trajectory[1:]) * is_stored
    )
    velocities = np.diff(trajectory, axis=0) / np.where(step_sizes, step_sizes, 1)
    velocity_errors = 4 * FLOAT32_ROUNDOFF * (np.abs(velocities) + decay * np.abs(trajectory[:-1]))

    # The Jacobians of the final parameters with respect to the parameters and to the velocity.
    jacobian = np.eye(1 + request.cue_count)
    velocity_jacobian, bound = 0 * jacobian, np.zeros(len(jacobian))
    for index in np.flatnonzero(is_stored[:, 0])[::-1]:
        batch, magnitudes = batches[index], np.abs(jacobian)
        if not magnitudes.max() <= MAX_ERROR_GROWTH:
            return None
        if is_inertial:
            velocity_jacobian = jacobian * step_sizes + variant.momentum * velocity_jacobian
            bound += np.abs(velocity_jacobian) @ velocity_errors[index]
            jacobian -= velocity_jacobian * decay
        else:
            velocity_jacobian = jacobian * step_sizes
        error_jacobian = velocity_jacobian @ design[batch].T
        bound += np.abs(error_jacobian) @ trial_errors[batch] + magnitudes @ storage_errors[index]
        jacobian += (error_jacobian * slopes[batch]) @ design[batch]
    bound += np.abs(jacobian) @ (FLOAT32_ROUNDOFF * np.abs(trajectory[0]))
    tolerance: FloatArray = SAFETY_FACTOR * bound + compute_printing_error(trajectory[-1])
    # Beyond this, a first-order bound does not show that no discontinuity is crossed.
    is_linearizable = specification.has_builtin_rule or bound.sum() < DISCONTINUITY_MARGIN / 2
    return tolerance if is_linearizable and np.isfinite(tolerance).all() else None


def _bound_trial_errors(
    request: LearningRequest, terms: FloatArray, batch_sizes: IntArray
) -> FloatArray | None:
    """Return d error / d net input and a bound on the error's rounding, for each trial.

    `terms` are the products of parameters and inputs. None means that the rule is not smooth there.
    """
    specification, rule = request.specification, request.specification.rule
    targets, net_inputs = np.tile(request.targets, request.epochs).astype(float), terms.sum(axis=1)

    def compute_errors(net_input: Numeric) -> Numeric:
        return specification.compute_error(targets, net_input) + 0 * net_input

    slopes, errors = differentiate(compute_errors, net_inputs), compute_errors(net_inputs)
    response_errors = get_response_error(rule) * specification.variant.scale_error(targets, 1)
    if not specification.has_builtin_rule:
        responses = rule.activation(net_inputs)
        is_smooth = is_smooth_at(compute_errors, net_inputs) & is_smooth_at(
            lambda net_input: rule.update_probability(rule.activation(net_input)), net_inputs
        )
        if not (is_smooth & (np.abs(responses) <= MAX_ABS_PARAMETER)).all():
            return None
        sensitivity = differentiate(lambda response: rule.error(targets, response), responses)
        response_errors *= np.maximum(1, np.abs(sensitivity)) * np.maximum(1, np.abs(responses))
    term_counts = np.tile(request.design.sum(axis=1), request.epochs)
    net_input_errors = FLOAT32_ROUNDOFF * term_counts * np.abs(terms).sum(axis=1)
    arithmetic_errors = (5 + batch_sizes) * FLOAT32_ROUNDOFF * np.abs(errors)
    return np.array(
        [slopes, response_errors + np.abs(slopes) * net_input_errors + arithmetic_errors]
    )


def compute_training_tolerance(request: LearningRequest, max_magnitude: Numeric) -> Numeric:
    """Return the tolerance of training that amplifies no error and stays within `max_magnitude`.

    An unknown start is inferred for each cue that is present. That brings in the weight's error,
    which a learning rate above the stable one amplifies.
    """
    specification, learning_rate = request.specification, request.learning_rate
    storage_error = FLOAT32_ROUNDOFF * max_magnitude * (3 if specification.variant.l2 else 1)
    step_error = request.gain * learning_rate * get_response_error(specification.rule)
    cue_count = int(request.inputs.any(axis=0).sum()) if request.start is None else 0
    stable_rate = specification.get_stable_learning_rate(cue_count, request.step_count)
    inference_factor = 1 + cue_count * max(1, 2 * learning_rate / stable_rate - 1)
    rounding_error = SAFETY_FACTOR * request.step_count * (step_error + storage_error)
    return inference_factor * (rounding_error + compute_printing_error(max_magnitude))


class _PerturbedSimulator(TrainingSimulator):
    """Adds a rounding error of one sign to every net input and response."""

    def __init__(self, specification: Specification, sign: int) -> None:
        super().__init__(specification)
        self._sign = sign

    def compute_response(self, net_input: Numeric) -> Numeric:
        net_input = net_input + self._sign * 4 * FLOAT32_ROUNDOFF * (1 + np.abs(net_input))
        return super().compute_response(net_input) + self._sign * get_response_error(self.rule)


def measure_rounding_sensitivity(
    request: LearningRequest, start: FloatArray, orders: IntArray, draws: FloatArray | None
) -> float:
    """Return how far rounding errors of opposite signs move any result. NaN becomes infinity."""
    high, low = (
        _PerturbedSimulator(request.specification, sign).run(request, start, orders, draws)[0]
        for sign in (1, -1)
    )
    return float(np.nan_to_num(np.abs(high - low), nan=np.inf).max()) / 2
