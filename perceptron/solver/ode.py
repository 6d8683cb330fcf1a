"""Adaptive steps of a gradient system `dy/dt = f(y)`, whose Jacobian is symmetric.

Importing `scipy.integrate` takes longer than solving a usual table, so SciPy's Radau method is kept
for the ill-conditioned systems on which the exponential method stops.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from oddsproof.common.arrays import FloatArray

type Function = Callable[[FloatArray], FloatArray]

# An eigenvalue's rounding error is 1e-16 of the largest, and a step multiplies it by its size.
MAX_STIFFNESS = 1e9
MAX_EXPONENT = 30  # of the growth along an unstable direction in one step


class Step(NamedTuple):
    time: float
    """The time at the end of the step."""
    value: FloatArray
    interpolate: Function
    """Maps times within the step to values: (times, dimension)."""


def generate_exponential_steps(
    compute_velocity: Function, compute_jacobian: Function, dimension: int, tolerance: float
) -> Iterator[Step]:
    """Integrate from y = 0 until the step size underflows or the stiffness is too large.

    The method is exprb43 (Hochbruck, Ostermann and Schweitzer, 2009). It solves the linearized
    system exactly, in the Jacobian's eigenbasis, and fits a cubic in time to the remainder.
    """
    time, size, value = 0.0, 0.1, np.zeros(dimension)
    while True:
        rates, axes = np.linalg.eigh(compute_jacobian(value))
        magnitudes = np.abs(rates)
        if min(size, 1 / max(magnitudes.min(), 1e-300)) * magnitudes.max() > MAX_STIFFNESS:
            return
        size = min(size, MAX_EXPONENT / max(rates[-1], 1e-300))
        velocity = compute_velocity(value) @ axes
        while True:
            phi_1, phi_3, phi_4 = _evaluate_phi_functions(size * rates)
            offset = size / 2 * _evaluate_phi_1(size / 2 * rates) * velocity
            first = compute_velocity(value + axes @ offset) @ axes - velocity - rates * offset
            offset = size * phi_1 * (velocity + first)
            second = compute_velocity(value + axes @ offset) @ axes - velocity - rates * offset
            terms = velocity, 16 * first - 2 * second, 12 * second - 48 * first
            correction = size * phi_4 * terms[2]  # the difference from the third-order solution
            error_ratio = np.abs(correction).max() / (tolerance * (1 + np.abs(value).max()))
            factor = min(max(0.9 / max(error_ratio, 1e-8) ** 0.25, 0.1), 5)
            if error_ratio <= 1:
                break
            size *= factor if np.isfinite(error_ratio) else 0.1
            if size <= 1e-10 * time or size < 1e-100:
                return
        interpolate = partial(_interpolate, time, size, value, rates, axes, terms)
        value = value + axes @ (size * (phi_1 * terms[0] + phi_3 * terms[1]) + correction)
        time, size = time + size, size * factor
        yield Step(time, value, interpolate)


def generate_radau_steps(
    compute_velocity: Function,
    compute_jacobian: Function,
    dimension: int,
    tolerance: float,
    duration: float,
) -> Iterator[Step]:
    """Integrate from y = 0 for `duration`, or until the step size underflows."""
    from scipy.integrate import Radau

    solver = Radau(
        lambda _, value: compute_velocity(value),
        0,
        np.zeros(dimension),
        duration,
        jac=lambda _, value: compute_jacobian(value),
        first_step=0.1,
        rtol=tolerance,
        atol=tolerance,
    )
    while solver.status == "running" and solver.step() is None:
        yield Step(solver.t, solver.y, lambda times: solver.dense_output()(times).T)


def _interpolate(
    start_time: float,
    size: float,
    start: FloatArray,
    rates: FloatArray,
    axes: FloatArray,
    terms: tuple[FloatArray, FloatArray, FloatArray],
    times: FloatArray,
) -> FloatArray:
    elapsed = times[:, None] - start_time
    phi_1, phi_3, phi_4 = _evaluate_phi_functions(elapsed * rates)
    remainder = (elapsed / size) ** 2 * (phi_3 * terms[1] + elapsed / size * phi_4 * terms[2])
    return np.asarray(start + elapsed * (phi_1 * terms[0] + remainder) @ axes.T)


def _evaluate_phi_1(z: FloatArray) -> FloatArray:
    z = np.where(z, z, 1e-300)
    return np.expm1(z) / z


def _evaluate_phi_functions(z: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return φ₁, φ₃ and φ₄, where φₖ(z) is the sum of zⁿ / (n + k)! over n >= 0."""
    # Near 0 the recurrence cancels. φ₃ and φ₄ multiply small terms, so two of their terms suffice.
    is_small, phi_1 = np.abs(z) < 0.005, _evaluate_phi_1(z)
    divisor = np.where(is_small, 1, z)
    phi_3 = np.where(is_small, 1 / 6 + z / 24, ((phi_1 - 1) / divisor - 1 / 2) / divisor)
    return phi_1, phi_3, np.where(is_small, 1 / 24 + z / 120, (phi_3 - 1 / 6) / divisor)
