"""A rule's mean update as a function of the net input, in coefficients that a kernel evaluates.

The kernel then serves every rule, including those whose functions cannot be compiled.
"""

from functools import lru_cache

import numpy as np

from oddsproof.common.arrays import FloatArray
from oddsproof.perceptron.activations import SAMPLE_NET_INPUTS, are_close, logistic
from oddsproof.perceptron.rules import Rule

POLYNOMIAL_DEGREE = 4  # that of the operant rules
SPLINE_DEGREE = 5
INTERVALS_PER_UNIT = 32  # interpolates the logistic to about 1e-15
MAX_ABS_NET_INPUT = 128


@lru_cache
def fit_polynomial(rule: Rule) -> FloatArray | None:
    """Return the coefficients of a^j (1 - a)^(4 - j) for the targets 0 and 1: (2, 5).

    This basis keeps its relative accuracy at both ends of the logistic response a. None means that
    the update is not such a polynomial.
    """
    if not rule.activation.is_logistic:
        return None
    nodes = np.linspace(-2, 2, POLYNOMIAL_DEGREE + 1)
    coefficients = np.linalg.solve(_evaluate_basis(nodes).T, _evaluate_updates(rule, nodes).T).T
    # Rounding in place of a zero would dominate the update of a saturated response.
    coefficients[np.abs(coefficients) < 1e-12 * np.abs(coefficients).max()] = 0
    is_integer = np.abs(coefficients - coefficients.round()) < 1e-12 * np.abs(coefficients)
    coefficients = np.where(is_integer, coefficients.round(), coefficients)
    actual = coefficients @ _evaluate_basis(SAMPLE_NET_INPUTS)
    is_exact = are_close(actual, _evaluate_updates(rule, SAMPLE_NET_INPUTS))
    return np.ascontiguousarray(coefficients) if is_exact else None


@lru_cache
def fit_spline(rule: Rule) -> FloatArray:
    """Return a piecewise polynomial for the targets 0 and 1: (intervals, 2, 6).

    The intervals start at -`MAX_ABS_NET_INPUT`. The variable runs from -1/2 to 1/2 in each.
    """
    nodes = np.polynomial.chebyshev.chebpts1(SPLINE_DEGREE + 1) / 2
    centers = np.arange(2 * MAX_ABS_NET_INPUT * INTERVALS_PER_UNIT) + 0.5
    net_inputs = (centers[:, None] + nodes) / INTERVALS_PER_UNIT - MAX_ABS_NET_INPUT
    values = _evaluate_updates(rule, net_inputs).transpose(1, 0, 2)
    offsets = values[..., :1]  # subtracted, so that the rounding scales with the variation
    coefficients = (values - offsets) @ np.linalg.inv(np.vander(nodes, increasing=True)).T
    coefficients[..., :1] += offsets
    return np.ascontiguousarray(coefficients)


def _evaluate_basis(net_inputs: FloatArray) -> FloatArray:
    powers = np.arange(POLYNOMIAL_DEGREE + 1)[:, None]
    return np.asarray(logistic(net_inputs) ** powers * logistic(-net_inputs) ** powers[::-1])


def _evaluate_updates(rule: Rule, net_inputs: FloatArray) -> FloatArray:
    with np.errstate(all="ignore"):
        responses = rule.activation(net_inputs)
        targets = np.zeros_like(net_inputs), np.ones_like(net_inputs)
        return np.array([rule.compute_expected_update(target, responses) for target in targets])
