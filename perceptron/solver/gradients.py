"""A trial's mean update, and its curvature, as functions of the net input.

Both are (2, net inputs), with a row for each of the targets 0 and 1.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.polynomial import Polynomial

from oddsproof.common.arrays import FloatArray
from oddsproof.perceptron.rules import Rule, find_equivalent_builtin

_DIFFERENCE_STEP = (
    2.0**-17
)  # near the cube root of the machine epsilon, best for central differences


@dataclass(frozen=True)
class NumericalGradients:
    """Evaluates any rule, with an absolute error near the machine epsilon."""

    rule: Rule

    def compute_updates(self, net_inputs: FloatArray) -> FloatArray:
        targets = np.repeat([[0.0], [1.0]], len(net_inputs), axis=1)
        with np.errstate(all="ignore"):  # the integrator rejects values that are not finite
            responses = np.broadcast_to(self.rule.activation(net_inputs), targets.shape) + 0.0
            errors = self.rule.error(targets, responses.copy())
            return np.broadcast_to(errors * self.rule.update_probability(responses), targets.shape)

    def compute_curvatures(self, net_inputs: FloatArray) -> FloatArray:
        lower, upper = (self.compute_updates(net_inputs + s * _DIFFERENCE_STEP) for s in (-1, 1))
        return (lower - upper) / (2 * _DIFFERENCE_STEP)


@dataclass(frozen=True)
class PolynomialGradients:
    """Evaluates a polynomial in the response, with a relative error near the machine epsilon.

    The variable is the response's distance to 0 or to 1, which stays accurate where the response
    itself rounds to 1.
    """

    rule: Rule
    coefficients: FloatArray
    """Of the update and the curvature, for both targets near a response of 0 and then near 1."""

    def compute_updates(self, net_inputs: FloatArray) -> FloatArray:
        return self._evaluate(self.coefficients[0], net_inputs)

    def compute_curvatures(self, net_inputs: FloatArray) -> FloatArray:
        return self._evaluate(self.coefficients[1], net_inputs)

    def _evaluate(self, coefficients: FloatArray, net_inputs: FloatArray) -> FloatArray:
        activation = self.rule.activation
        distances = net_inputs if activation.is_linear else activation(-np.abs(net_inputs))
        powers = np.ones((coefficients.shape[1], len(net_inputs)))
        for degree in range(1, len(powers)):
            np.multiply(powers[degree - 1], distances, out=powers[degree])
        values = coefficients @ powers
        if activation.is_linear:
            return values[:2]
        return np.where(net_inputs > 0, values[2:], values[:2])


@lru_cache
def build_gradients(rule: Rule) -> PolynomialGradients | NumericalGradients:
    """Return polynomial gradients if `rule` corrects errors and has them, and else numerical."""
    rule = find_equivalent_builtin(rule) or rule
    numerical = NumericalGradients(rule)
    is_supported = rule.activation.is_logistic or (rule.activation.is_linear and rule.convex)
    if not (is_supported and rule.corrects_errors):
        return numerical
    try:
        polynomial = PolynomialGradients(rule, _expand_polynomials(rule))
    except Exception:  # a user's function can raise anything on an argument that is not an array
        return numerical
    net_inputs = np.linspace(-6, 6, 97)
    actual, expected = (model.compute_updates(net_inputs) for model in (polynomial, numerical))
    return polynomial if np.allclose(actual, expected, rtol=1e-12, atol=1e-13) else numerical


def _expand_polynomials(rule: Rule) -> FloatArray:
    """Return the coefficients of `PolynomialGradients`: (2, 4, degree + 1)."""
    distance = Polynomial([0, 1])
    slope = 1 if rule.activation.is_linear else distance * (1 - distance)
    updates, curvatures = [], []
    for response, direction in ((distance, 1), (1 - distance, -1)):
        for target in (0, 1):
            updates.append(rule.compute_expected_update(target, response))
            curvatures.append(-updates[-1].deriv() * (direction * slope))
    length = max(map(len, updates + curvatures))
    padded = [np.pad(terms.coef, (0, length - len(terms))) for terms in updates + curvatures]
    coefficients = np.reshape(padded, (2, 4, length))
    # A rounding error in place of 0 would dominate the update of a saturated response.
    return np.where(np.abs(coefficients) > 1e-14 * np.abs(coefficients).max(), coefficients, 0)
