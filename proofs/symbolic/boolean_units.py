"""Which Boolean operators one unit can compute. A truth table lists 00, 01, 10 and 11."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from oddsproof.perceptron import activations
from oddsproof.proofs.symbolic import lazy_sympy as sympy
from oddsproof.proofs.symbolic.tracing import Obligation, evaluate_symbolically, make_equation

_PATTERNS = tuple(product((0, 1), repeat=2))
_CANDIDATE_VALUES = (0, 1, -1, 2, -2)  # by magnitude, so that the simplest solution is found first


def derive_threshold_units(*truth_tables: str) -> Iterator[Obligation]:
    """Search for integer weights and a threshold, and yield the inequalities of Eq 1-2."""
    candidates = np.array(list(product(_CANDIDATE_VALUES, repeat=3)))
    responses = activations.heaviside(
        candidates[:, :2] @ np.transpose(_PATTERNS) - candidates[:, 2:]
    )
    for truth_table in truth_tables:
        expected = [int(digit) for digit in truth_table]
        w_x, w_y, theta = candidates[(responses == expected).sum(axis=1).argmax()].tolist()
        for (x, y), is_on in zip(_PATTERNS, expected, strict=True):
            yield Obligation(
                f"Operator {truth_table}, with weights {w_x} and {w_y} and threshold {theta}, "
                f"is {'on' if is_on else 'off'} for {x}{y}.",
                (sympy.Gt if is_on else sympy.Le)(w_x * x + w_y * y, theta, evaluate=False),
            )


def derive_logistic_cut() -> Iterator[Obligation]:
    net_input, increment = sympy.Symbol("net", real=True), sympy.Symbol("increment", positive=True)
    lower, higher = (
        evaluate_symbolically(activations.logistic, value)
        for value in (net_input, net_input + increment)
    )
    yield Obligation(
        "`logistic` is increasing, so a criterion on its response is a threshold on the net input.",
        sympy.Gt(higher, lower, evaluate=False),
    )


def derive_gaussian_xor() -> Iterator[Obligation]:
    for x, y in _PATTERNS:
        response = evaluate_symbolically(activations.gaussian, x + y - 1)
        # The checker's language has no π, so compare exponents.
        exponent = sympy.log(response) / sympy.pi
        yield Obligation(
            f"With both weights 1 and its peak at 1, `gaussian` gives {response} for {x}{y}.",
            make_equation(exponent, 0 if x != y else -1),
        )
