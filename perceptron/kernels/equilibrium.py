"""Integrate the flows of many complete tables to equilibrium, one table in each lane.

The flow is stiff, so it is integrated by the linearly implicit two-stage Rosenbrock method ROS2,
with the step size controlled by the difference from an implicit Euler step. Newton's method takes
the final steps, or all steps if the rule is convex.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from oddsproof.common.arrays import BoolArray, FloatArray, Numeric
from oddsproof.perceptron.kernels.compilation import compile_kernel, copy_aligned, register_inline
from oddsproof.perceptron.kernels.logistic import compute_logistic
from oddsproof.perceptron.kernels.matrices import factorize_ldl, get_packed_index, solve_ldl
from oddsproof.perceptron.kernels.simd import (
    all_lanes,
    allocate_lanes,
    fma,
    load_row,
    store_row,
    where,
)
from oddsproof.perceptron.rules import Rule
from oddsproof.perceptron.update_curves import (
    INTERVALS_PER_UNIT,
    MAX_ABS_NET_INPUT,
    SPLINE_DEGREE,
    fit_polynomial,
    fit_spline,
)

_WIDTH = 8
_MAX_STEPS = 4000
_GAMMA = 1 - 0.5**0.5  # makes ROS2 L-stable

# Step sizes are L1 norms in the parameters, which bound the change of any net input.
_MAX_NEWTON_STEP = 1.0  # a Newton step this short always lowers the cross-entropy
_NEWTON_RADIUS = 0.1  # a Newton step this short stays in the basin
_CONVERGENCE_TOLERANCE = 1e-8  # a Newton step this short leaves an error of about its square
_MAX_ROUNDING_STEP = 1e-3  # Newton steps that stop shrinking below this are rounding errors


class EquilibriumBatch(NamedTuple):
    parameters: FloatArray
    """(1 + cues, tables)"""
    stable: BoolArray
    """Whether the point is a minimum of the loss. If not, integration stopped there."""


def solve_equilibrium_batch(
    rule: Rule,
    fractions: FloatArray,
    starts: FloatArray,
    tolerance: float,
    saddle_distance: float = 0.0,
    *,
    newton_only: bool = False,
) -> EquilibriumBatch:
    """Return the limit of each table's flow. Arrays have a column for each table.

    `fractions` are the unrewarded and the rewarded cells over all trials: (2, patterns, tables).
    `tolerance` bounds a step's error. Integration stops within `saddle_distance` of a saddle.
    `newton_only` does not follow the flow, and so is valid only for a convex rule.
    """
    table_count = fractions.shape[-1]
    padded_count = table_count + -table_count % _WIDTH
    cells, parameters = (
        _pad_columns(array, table_count, padded_count) for array in (fractions, starts)
    )
    stable = copy_aligned(np.zeros(padded_count))
    polynomial = fit_polynomial(rule)
    coefficients = fit_spline(rule) if polynomial is None else polynomial
    _build_kernel(len(starts) - 1, polynomial is not None)(
        cells, coefficients, parameters, stable, tolerance, saddle_distance, newton_only
    )
    return EquilibriumBatch(parameters[:, :table_count], stable[:table_count] > 0)


def _pad_columns(array: FloatArray, column_count: int, padded_count: int) -> FloatArray:
    """Return an aligned copy in which the last column is repeated."""
    padded = copy_aligned(np.broadcast_to(array[..., -1:], (*array.shape[:-1], padded_count)))
    padded[..., :column_count] = array
    return padded


@register_inline
def _evaluate_polynomial(
    coefficients: Numeric, _: Numeric, unrewarded: Numeric, rewarded: Numeric, net_input: Numeric
) -> tuple[Numeric, Numeric]:
    """Return a pattern's mean update and its negative derivative, from `fit_polynomial`."""
    smaller = compute_logistic(-abs(net_input))
    a = where(net_input < 0.0, smaller, 1.0 - smaller)
    b = where(net_input < 0.0, 1.0 - smaller, smaller)
    aa, ab, bb = a * a, a * b, b * b
    term_0 = fma(rewarded, coefficients[1, 0], unrewarded * coefficients[0, 0]) * (bb * bb)
    term_1 = fma(rewarded, coefficients[1, 1], unrewarded * coefficients[0, 1]) * (ab * bb)
    term_2 = fma(rewarded, coefficients[1, 2], unrewarded * coefficients[0, 2]) * (ab * ab)
    term_3 = fma(rewarded, coefficients[1, 3], unrewarded * coefficients[0, 3]) * (ab * aa)
    term_4 = fma(rewarded, coefficients[1, 4], unrewarded * coefficients[0, 4]) * (aa * aa)
    # The derivative of a^i b^j with respect to the net input is a^i b^j (i b - j a).
    times_a = fma(term_0, 4.0, fma(term_1, 3.0, fma(term_2, 2.0, term_3)))
    times_b = fma(term_4, 4.0, fma(term_3, 3.0, fma(term_2, 2.0, term_1)))
    return (term_0 + term_1) + term_2 + (term_3 + term_4), fma(times_a, a, -(times_b * b))


@register_inline
def _evaluate_spline(
    coefficients: Numeric,
    scratch: Numeric,
    unrewarded: Numeric,
    rewarded: Numeric,
    net_input: Numeric,
) -> tuple[Numeric, Numeric]:
    """Return the same from `fit_spline`, lane by lane. Both are NaN outside its range."""
    store_row(scratch, 0, (net_input + float(MAX_ABS_NET_INPUT)) * float(INTERVALS_PER_UNIT))
    store_row(scratch, 1, net_input)
    for lane in range(_WIDTH):
        is_in_range = 0.0 <= scratch[0, lane] < len(coefficients)
        interval = int(scratch[0, lane]) if is_in_range else 0
        center = interval + (0.5 - MAX_ABS_NET_INPUT * INTERVALS_PER_UNIT)
        variable = scratch[1, lane] * INTERVALS_PER_UNIT - center if is_in_range else np.nan
        for target in range(2):
            value, slope = coefficients[interval, target, SPLINE_DEGREE], 0.0
            for power in range(SPLINE_DEGREE - 1, -1, -1):
                slope = slope * variable + value
                value = value * variable + coefficients[interval, target, power]
            scratch[target, lane], scratch[2 + target, lane] = value, -slope * INTERVALS_PER_UNIT
    return (
        fma(unrewarded, load_row(scratch, 0, _WIDTH), rewarded * load_row(scratch, 1, _WIDTH)),
        fma(unrewarded, load_row(scratch, 2, _WIDTH), rewarded * load_row(scratch, 3, _WIDTH)),
    )


@register_inline
def _sum_over_supersets(values: Numeric, cue_count: int) -> None:
    """Replace each pattern's value by the sum over the patterns that have all of its cues."""
    for cue in range(cue_count):
        for index in range(1 << (cue_count - 1)):
            pattern = index + (index >> cue << cue)  # `index` with a 0 inserted at bit `cue`
            values[pattern] = values[pattern] + values[pattern | 1 << cue]


@register_inline
def _get_cue_mask(parameter_index: int, cue_count: int) -> int:
    """Return the pattern that has only the parameter's cue. That of the bias has none."""
    return (1 << (cue_count - parameter_index)) & ((1 << cue_count) - 1)


@register_inline
def _compute_l1_norm(step: Numeric, parameter_count: int) -> Numeric:
    norm = abs(step[0])
    for i in range(1, parameter_count):
        norm = norm + abs(step[i])
    return norm


@cache
def _build_kernel(cue_count: int, is_polynomial: bool) -> Callable[..., None]:
    evaluate_update = _evaluate_polynomial if is_polynomial else _evaluate_spline
    parameter_count, pattern_count = cue_count + 1, 2**cue_count
    cell_count, entry_count = 2 * pattern_count, get_packed_index(parameter_count, 0)

    def integrate_flows(
        fractions: FloatArray,
        coefficients: FloatArray,
        parameters: FloatArray,
        stable: FloatArray,
        tolerance: float,
        saddle_distance: float,
        newton_only: bool,
    ) -> None:
        block_count, scratch = len(stable) // _WIDTH, np.empty((4, _WIDTH))
        for block in range(block_count):
            zero = load_row(stable, block, _WIDTH)
            cells = allocate_lanes(cell_count, zero)
            updates = allocate_lanes(pattern_count, zero)
            curvatures = allocate_lanes(pattern_count, zero)
            point = allocate_lanes(parameter_count, zero)
            stage_point = allocate_lanes(parameter_count, zero)
            flow = allocate_lanes(parameter_count, zero)
            newton_step = allocate_lanes(parameter_count, zero)
            first_stage = allocate_lanes(parameter_count, zero)
            correction = allocate_lanes(parameter_count, zero)
            hessian, factors = allocate_lanes(entry_count, zero), allocate_lanes(entry_count, zero)
            for cell in range(cell_count):
                cells[cell] = load_row(fractions, cell * block_count + block, _WIDTH)
            for i in range(parameter_count):
                point[i] = load_row(parameters, i * block_count + block, _WIDTH)
            shift = zero + 0.5  # 1 / (γ × the step in time)
            previous_distance = zero + 1.0
            done = converged = zero > 0.0

            def compute_flow(
                at: Numeric, cells: Numeric, updates: Numeric, curvatures: Numeric, flow: Numeric
            ) -> None:
                updates[0] = at[0]  # first the net inputs
                for cue in range(cue_count):
                    for pattern in range(1 << cue):
                        updates[pattern | 1 << cue] = updates[pattern] + at[cue_count - cue]
                for pattern in range(pattern_count):
                    updates[pattern], curvatures[pattern] = evaluate_update(
                        coefficients,
                        scratch,
                        cells[pattern],
                        cells[pattern_count + pattern],
                        updates[pattern],
                    )
                _sum_over_supersets(updates, cue_count)
                for i in range(parameter_count):
                    flow[i] = updates[_get_cue_mask(i, cue_count)]

            for _ in range(_MAX_STEPS):
                compute_flow(point, cells, updates, curvatures, flow)
                _sum_over_supersets(curvatures, cue_count)
                for i in range(parameter_count):
                    for j in range(i + 1):
                        mask = _get_cue_mask(i, cue_count) | _get_cue_mask(j, cue_count)
                        hessian[get_packed_index(i, j)] = curvatures[mask]
                is_convex = factorize_ldl(hessian, zero, parameter_count, factors)
                solve_ldl(factors, parameter_count, flow, newton_step)
                distance = _compute_l1_norm(newton_step, parameter_count)
                is_outside_range = ~(abs(flow[0]) < np.inf)

                if newton_only:
                    damping = where(distance < _MAX_NEWTON_STEP, 1.0, _MAX_NEWTON_STEP / distance)
                    for i in range(parameter_count):
                        point[i] = where(done, point[i], fma(newton_step[i], damping, point[i]))
                else:
                    solvable = factorize_ldl(hessian, shift, parameter_count, factors)
                    solve_ldl(factors, parameter_count, flow, first_stage)
                    for i in range(parameter_count):
                        stage_point[i] = fma(first_stage[i], 1 / _GAMMA, point[i])
                    compute_flow(stage_point, cells, updates, curvatures, flow)
                    for i in range(parameter_count):
                        flow[i] = fma(first_stage[i] * shift, -2.0, flow[i])
                    solve_ldl(factors, parameter_count, flow, correction)
                    for i in range(parameter_count):
                        correction[i] = (first_stage[i] + correction[i]) * (0.5 / _GAMMA)
                    error_ratio = _compute_l1_norm(correction, parameter_count) * (1 / tolerance)
                    error_ratio = where(solvable & (error_ratio < 10.0), error_ratio, 10.0)
                    use_newton = is_convex & (distance < _NEWTON_RADIUS)
                    shift = where(use_newton, shift, shift * (error_ratio + 0.4))
                    accepted = ~done & (use_newton | (error_ratio < 1.0))
                    for i in range(parameter_count):
                        next_point = where(
                            use_newton, point[i] + newton_step[i], stage_point[i] + correction[i]
                        )
                        point[i] = where(accepted, next_point, point[i])

                has_stalled = (distance < _MAX_ROUNDING_STEP) & (previous_distance <= distance)
                is_minimum = is_convex & ((distance < _CONVERGENCE_TOLERANCE) | has_stalled)
                converged, previous_distance = converged | (~done & is_minimum), distance
                done = done | converged | is_outside_range
                done = done | (~is_convex & (distance < saddle_distance))
                if all_lanes(done):
                    break

            for i in range(parameter_count):
                store_row(parameters, i * block_count + block, point[i])
            store_row(stable, block, where(converged, 1.0, 0.0))

    constants = SPLINE_DEGREE, INTERVALS_PER_UNIT, MAX_ABS_NET_INPUT
    return compile_kernel(integrate_flows, cue_count, is_polynomial, constants)
