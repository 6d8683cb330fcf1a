"""Integrate the flow until it converges or diverges.

Under a non-convex rule Newton's method can converge to an equilibrium that training never reaches,
so an ODE solver follows the trajectory and Newton's method only refines its limit.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from oddsproof.common.arrays import FloatArray
from oddsproof.perceptron.solver.flow import Flow, NoLimitError
from oddsproof.perceptron.solver.linear_algebra import Basis

NEWTON_RADIUS = 0.1  # the maximum change of a net input that is left to Newton's method
SAMPLE_SIZE = 2**15  # a table of over twice as many patterns is integrated on a sample
SAMPLE_NEWTON_RADIUS = 1.0  # above the sampling error of a net input, below a basin's width
CONVERGENCE_TOLERANCE = 1e-10  # a smaller Newton step in a net input is rounding error
MIN_DIVERGENT_STEP = 1e-3  # a net input whose final step is larger diverges
CONVEX_NET_INPUT = 2.2  # beyond it, the loss of an always or never rewarded pattern is convex
INFINITE_NET_INPUT = 1e150  # gives an activation's limit, where infinity itself can give NaN
SATURATED_NET_INPUT = 25  # beyond it, a response is within 1e-10 of its limit
# By this time a divergent net input exceeds about 20. An update too small to stop it earlier
# (1e-30 of a trial's) would not stop any training either.
MIN_HORIZON = 1e30
NUMERICAL_HORIZON = 1e10  # later, the rounding error of a numerical update would accumulate
DESCENT_STEPS, MAX_DESCENT_STEP = 60, 0.5
ODE_TOLERANCE = 1e-5  # of the third-order error estimate; the fourth-order step is more accurate
# A sample's flow is trusted only where the loss stays convex after every curvature is lowered by
# this fraction. The relative sampling error of the Hessian is about 0.09 at 62 cues.
SAMPLE_CONVEXITY_MARGIN = 0.15


@dataclass(frozen=True)
class FlowLimit:
    parameters: FloatArray
    divergence_signs: FloatArray
    """For each pattern, the sign of its net input if that diverges, and otherwise 0."""
    direction: FloatArray
    """The direction in which the parameters diverge, or zeros."""
    stable: bool = True
    confirmed: bool = True
    """Whether Newton's method converged on the patterns that do not diverge."""


def integrate_to_limit(
    flow: Flow, start: FloatArray, perturbation: float = 0, horizon: float | None = None
) -> tuple[FlowLimit, bool]:
    """Return the limit of a polynomial flow from `start`, and whether it met non-convexity.

    During integration each pattern's weight changes by a fixed pseudorandom fraction of at most
    `perturbation`. This breaks symmetries, so opposite signs leave a saddle on opposite sides.
    `horizon` is the maximum time, in trials; None derives it from the table.
    """
    horizon = horizon or _compute_horizon(flow)
    if len(flow.design) > 2 * SAMPLE_SIZE and (
        limit := _integrate_sample(flow, start, perturbation, horizon)
    ):
        return limit, False
    limit, saw_nonconvexity, _ = _integrate_flow(flow, start, perturbation, horizon)
    return limit, saw_nonconvexity


def descend_from_starts(flow: Flow, starts: FloatArray) -> FloatArray:
    """Move all `starts` (starts, 1 + cues) towards minima of the loss at once.

    The steps are Newton's, damped by the gradient's norm, so they follow the flow only roughly.
    """
    axes, coordinates = flow.row_basis
    tiled_flow = flow.select_patterns(np.tile(np.arange(len(flow.design)), len(starts)))
    for _ in range(DESCENT_STEPS):
        net_inputs = (starts @ flow.design.T).ravel()
        gradients = (
            tiled_flow.compute_negative_gradients(net_inputs).reshape(len(starts), 1, -1)
            @ coordinates
        )
        curvatures = tiled_flow.compute_curvatures(net_inputs).reshape(len(starts), 1, -1)
        eigenvalues, eigenvectors = np.linalg.eigh((coordinates.T * curvatures) @ coordinates)
        damping = np.linalg.norm(gradients, axis=2, keepdims=True) / MAX_DESCENT_STEP + 1e-15
        steps = (gradients @ eigenvectors) / (np.abs(eigenvalues[:, None]) + damping)
        starts = starts + (steps @ eigenvectors.mT)[:, 0] @ axes.T
        if np.abs(steps).max() < 1e-4:
            break
    return starts


def _compute_horizon(flow: Flow) -> float:
    """Return a time by which the flow has fitted even its smallest cell.

    A response reaches a rate p in a time of up to 1 / p³, under the operant rules.
    """
    cells = np.concatenate([flow.rewarded, flow.unrewarded, flow.decays])
    horizon = max(MIN_HORIZON, 1e3 / max(float(cells[cells > 0].min()), 1e-20) ** 3)
    return horizon / float(flow.salience.min(initial=1, where=flow.salience > 0))


def _integrate_flow(
    flow: Flow, start: FloatArray, perturbation: float, horizon: float
) -> tuple[FlowLimit, bool, list[FloatArray]]:
    """Return the limit, whether the loss was non-convex at a checkpoint, and the checkpoints."""
    row_basis = flow.row_basis
    noise = np.random.default_rng(0).uniform(-1, 1, len(flow.design))
    perturbed_flow = flow.scale_weights(1 + perturbation * noise)
    saw_nonconvexity, checkpoints = False, []
    for parameters in _generate_checkpoints(perturbed_flow, start, horizon):
        checkpoints.append(parameters)
        step = _compute_newton_step(flow, row_basis, flow.design @ parameters)
        saw_nonconvexity |= step is None
        if limit := _refine_by_newton(flow, row_basis, parameters, step):
            return limit, saw_nonconvexity, checkpoints
    return _classify_at_horizon(flow, *checkpoints[-2:]), True, checkpoints


def integrate_numerical_flow(flow: Flow, start: FloatArray, perturbation: FloatArray) -> FlowLimit:
    """Return an isolated or separating limit of any rule's flow, or raise `NoLimitError`.

    `start` is first moved by the part of `perturbation` that training can change.
    """
    axes = flow.row_basis.axes
    start = start + axes @ (perturbation[: axes.shape[1]] / np.linalg.norm(axes, axis=0))
    with np.errstate(all="ignore"):
        limit, _, _ = _integrate_flow(flow, start, 0, NUMERICAL_HORIZON)
        if not (limit.confirmed and _is_isolated(flow, limit) and _is_separation(flow, limit)):
            raise NoLimitError.from_rule(flow.rule, "its flow reaches no isolated, stable limit")
    return limit


def _is_isolated(flow: Flow, limit: FlowLimit) -> bool:
    """Return whether the finite patterns' loss is strictly convex on both sides of the limit."""
    flow = flow.select_patterns(limit.divergence_signs == 0)
    net_inputs = flow.design @ limit.parameters
    curvatures = np.minimum(*(flow.compute_curvatures(net_inputs + step) for step in (-1e-3, 1e-3)))
    eigenvalues = np.linalg.eigvalsh(flow.row_basis.compute_hessian(curvatures))
    return bool((eigenvalues > 1e-14 * eigenvalues.max(initial=0)).all())


def _is_separation(flow: Flow, limit: FlowLimit) -> bool:
    """Return whether each divergent pattern's update never reverses, and tends to zero."""
    is_divergent = limit.divergence_signs != 0
    flow, signs = flow.select_patterns(is_divergent), limit.divergence_signs[is_divergent]
    net_inputs = flow.design @ limit.parameters
    return bool(
        (np.abs(flow.compute_negative_gradients(signs * INFINITE_NET_INPUT)) < 1e-100).all()
    ) and all(
        (signs * flow.compute_negative_gradients(net_inputs + signs * distance) >= 0).all()
        for distance in np.geomspace(0.01, 1e6, 200)
    )


def _integrate_sample(
    flow: Flow, start: FloatArray, perturbation: float, horizon: float
) -> FlowLimit | None:
    """Integrate a sample of the patterns and refine on all. None means the sample is unreliable."""
    sample = flow.sample_patterns(SAMPLE_SIZE)
    sample_limit, _, checkpoints = _integrate_flow(sample, start, perturbation, horizon)
    basis = sample.row_basis
    # Near a saddle, the sampling error would select the basin.
    if not flow.rule.convex and any(
        _compute_newton_step(sample, basis, sample.design @ parameters, SAMPLE_CONVEXITY_MARGIN)
        is None
        for parameters in (*checkpoints, sample_limit.parameters)
    ):
        return None
    # A pattern outside the sample may prevent a divergence.
    if _count_misclassified_divergent(
        flow, sample_limit.direction
    ) != _count_misclassified_divergent(sample, sample_limit.direction):
        return None
    return _refine_finite_patterns(
        flow, sample_limit.parameters, sample_limit.direction, SAMPLE_NEWTON_RADIUS
    )


def _generate_checkpoints(flow: Flow, start: FloatArray, horizon: float) -> Iterator[FloatArray]:
    """Yield the parameters at geometrically increasing times, until one exceeds `horizon`."""
    yield start
    checkpoint_time = 4.0
    for time, parameters, _ in flow.generate_steps(start, ODE_TOLERANCE):
        if time > checkpoint_time:
            yield parameters
            if time >= horizon:
                return
            checkpoint_time = time * (1e4 if time > 1e9 and flow.is_polynomial else 2)


def _compute_newton_step(
    flow: Flow, basis: Basis, net_inputs: FloatArray, margin: float = 0
) -> FloatArray | None:
    """Return the Newton step, or None if the Hessian is not positive definite.

    Each curvature is first lowered by the fraction `margin` of its magnitude.
    """
    if not basis.axes.size:  # no parameter can change these net inputs
        return np.zeros(len(basis.axes))
    curvatures = flow.compute_curvatures(net_inputs)
    curvatures -= margin * np.abs(curvatures)
    hessian = basis.compute_hessian(curvatures)
    magnitudes = np.abs(np.linalg.eigvalsh(hessian))
    if magnitudes.min() <= 1e-5 * magnitudes.max():
        basis = flow.build_graded_basis(net_inputs)
        hessian = basis.compute_hessian(curvatures)
    if (diagonal := hessian.diagonal()).min() <= 0:
        return None
    scale = diagonal**-0.5
    scaled_hessian = hessian * scale * scale[:, None]
    if np.linalg.eigvalsh(scaled_hessian)[0] <= 1e-14:
        return None
    step = scale * np.linalg.solve(
        scaled_hessian, scale * (flow.compute_negative_gradients(net_inputs) @ basis.coordinates)
    )
    return np.asarray(basis.axes @ step)


def _refine_by_newton(
    flow: Flow,
    basis: Basis,
    parameters: FloatArray,
    step: FloatArray | None,
    radius: float = NEWTON_RADIUS,
) -> FlowLimit | None:
    """Iterate from the Newton `step`. Return None on leaving the convex region or `radius`."""
    separation_signs = _get_separation_signs(flow)
    net_inputs = initial_net_inputs = flow.design @ parameters
    for _ in range(100):
        if step is None:
            return None
        net_input_step = flow.design @ step
        parameters, net_inputs = parameters + step, net_inputs + net_input_step
        in_tail = (
            np.minimum(initial_net_inputs * separation_signs, net_inputs * separation_signs)
            > CONVEX_NET_INPUT
        )
        is_near = in_tail | (np.abs(net_inputs - initial_net_inputs) < radius)
        if not ((flow.rule.convex and flow.is_polynomial) or is_near.all()):
            return None
        is_diverging = (net_input_step * separation_signs > MIN_DIVERGENT_STEP) & (
            net_inputs * separation_signs > SATURATED_NET_INPUT
        )
        if (is_diverging | (np.abs(net_input_step) < CONVERGENCE_TOLERANCE)).all():
            # A step that changes only saturated patterns, towards their targets, proves separation.
            saturated = is_diverging.any() & (net_inputs * separation_signs > SATURATED_NET_INPUT)
            return FlowLimit(
                parameters, separation_signs * (is_diverging | saturated), step * is_diverging.any()
            )
        step = _compute_newton_step(flow, basis, net_inputs)
    # Newton's method is slow only at a degenerate minimum, where rounding limits it to about 1e-4.
    return (
        FlowLimit(parameters, 0 * net_inputs, 0 * parameters)
        if np.abs(net_input_step).max() < 1e-4
        else None
    )


def _get_separation_signs(flow: Flow) -> FloatArray:
    """Return +1 for a pattern that is always rewarded, -1 if never, and otherwise 0.

    All are 0 unless the rule is logistic and polynomial, so that saturation implies divergence.
    """
    can_saturate = flow.is_polynomial and flow.rule.activation.is_logistic
    return np.asarray(((flow.unrewarded == 0) * 1.0 - (flow.rewarded == 0)) * can_saturate)


def _compute_divergence_signs(flow: Flow, direction: FloatArray) -> FloatArray:
    net_input_step = flow.design @ direction
    return np.asarray(np.sign(net_input_step) * (np.abs(net_input_step) > MIN_DIVERGENT_STEP))


def _count_misclassified_divergent(flow: Flow, direction: FloatArray) -> int:
    """Count the divergent patterns whose limit contradicts some of their own trials."""
    divergence_signs = _compute_divergence_signs(flow, direction)
    return int(
        np.count_nonzero(divergence_signs * (divergence_signs - _get_separation_signs(flow)))
    )


def _refine_finite_patterns(
    flow: Flow, parameters: FloatArray, direction: FloatArray, radius: float
) -> FlowLimit | None:
    """Refine the limit on the patterns that do not diverge along `direction`."""
    divergence_signs = _compute_divergence_signs(flow, direction)
    if divergence_signs.all():
        return FlowLimit(parameters, divergence_signs, direction)
    finite_flow = flow.select_patterns(divergence_signs == 0)
    basis = finite_flow.row_basis
    if limit := _refine_by_newton(
        finite_flow,
        basis,
        parameters,
        _compute_newton_step(finite_flow, basis, finite_flow.design @ parameters),
        radius,
    ):
        divergence_signs[divergence_signs == 0] = limit.divergence_signs
        return FlowLimit(limit.parameters, divergence_signs, direction)
    return None


def _classify_at_horizon(
    flow: Flow, previous_parameters: FloatArray, parameters: FloatArray
) -> FlowLimit:
    """Return the limit of a flow that diverges without separation, or has a singular Hessian."""
    direction = parameters - previous_parameters
    if limit := _refine_finite_patterns(flow, parameters, direction, NEWTON_RADIUS):
        return limit
    eigenvalues = np.linalg.eigvalsh(
        flow.row_basis.compute_hessian(flow.compute_curvatures(flow.design @ parameters))
    )
    return FlowLimit(
        parameters,
        _compute_divergence_signs(flow, direction),
        direction,
        bool(eigenvalues[0] > -1e-6 * eigenvalues[-1]),
        confirmed=False,
    )
