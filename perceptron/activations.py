"""Activation functions, which map a net input (including the bias) to a response."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from oddsproof.common.arrays import FloatArray, Numeric
from oddsproof.common.errors import InputError

# Traits are derived from values at these points, so a copy of a function has the same traits.
SAMPLE_NET_INPUTS = np.arange(-480, 481) / 16
_LARGE_NET_INPUTS = np.array([-1e6, -500, 500, 1e6])


def evaluate_elementwise(
    label: str, function: Callable[..., Numeric], **arguments: FloatArray
) -> FloatArray:
    """Call a user's `function` on arrays of one shape, and require finite, repeatable values."""
    signature = f"{label}({', '.join(arguments)})"
    subset = np.s_[..., 500:100:-3]

    def evaluate_subset(index: Any) -> FloatArray:
        arrays = [array[index].copy() for array in arguments.values()]
        return np.broadcast_to(function(*arrays), arrays[0].shape).astype(
            float, casting="same_kind"
        )

    try:
        with np.errstate(all="ignore"):
            values, subset_values = evaluate_subset(np.s_[...]), evaluate_subset(subset)
    except Exception as error:
        raise InputError(
            f"{signature} must be an elementwise function of NumPy arrays (use np.where for `if`, "
            f"and np.exp for math.exp), but raised {type(error).__name__}: {error}"
        ) from error
    if not (is_finite := np.isfinite(values)).all():
        point = ", ".join(f"{name}={array[~is_finite][0]:g}" for name, array in arguments.items())
        raise InputError(f"{signature} must be finite, got {values[~is_finite][0]} at {point}")
    if not are_close(values[subset], subset_values):
        raise InputError(
            f"{signature} must be deterministic and elementwise, but two calls gave different "
            "values for the same element"
        )
    return values


def are_close(first: Numeric, second: Numeric) -> bool:
    """Return whether two functions' values differ by no more than rounding error."""
    return bool((np.abs(first - second) <= 1e-14 * (1 + np.abs(second))).all())


@dataclass(frozen=True)
class Activation:
    """An elementwise NumPy function from net input to response. It can be used as a decorator."""

    function: Callable[[Numeric], Numeric]

    def __post_init__(self) -> None:
        evaluate_elementwise("activation", self.function, net_input=SAMPLE_NET_INPUTS)

    def __call__(self, net_input: Numeric) -> Numeric:
        return self.function(net_input)

    @cached_property
    def is_logistic(self) -> bool:
        return self.is_equivalent_to(logistic)

    @cached_property
    def is_linear(self) -> bool:
        """Whether the response equals the net input."""
        return self.is_equivalent_to(linear)

    def is_equivalent_to(self, other: Activation) -> bool:
        net_inputs = np.concatenate([SAMPLE_NET_INPUTS, _LARGE_NET_INPUTS])
        with np.errstate(all="ignore"):
            return are_close(self(net_inputs), other(net_inputs))


@Activation
def logistic(net_input: Numeric) -> Numeric:
    """Return 1 / (1 + exp(-net_input)) (Eq 1-4)."""
    with np.errstate(over="ignore"):  # an infinite denominator gives the right limit, 0
        return 1 / (1 + np.exp(-net_input))


def logit(probability: Numeric) -> Numeric:
    """Return the log odds, the inverse of the logistic."""
    return np.log(probability / (1 - probability))


@Activation
def linear(net_input: Numeric) -> Numeric:
    return net_input


@Activation
def heaviside(net_input: Numeric) -> Numeric:
    """Return the step function (Eq 1-2). The bias is minus the threshold."""
    return np.heaviside(net_input, 0)


@Activation
def gaussian(net_input: Numeric) -> Numeric:
    """Return the response of Chapter 8's value unit. The bias is minus its mean."""
    return np.exp(-np.pi * net_input * net_input)


ACTIVATIONS = {"logistic": logistic, "linear": linear, "heaviside": heaviside, "gaussian": gaussian}
