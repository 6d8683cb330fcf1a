"""Faults in an answer's `responses`, when its weights and bias are correct."""

from dataclasses import dataclass

import numpy as np

from oddsproof.common.arrays import FloatArray, Numeric
from oddsproof.oracle.checks.replay import build_replay_case
from oddsproof.oracle.checks.responses import compute_expected_responses
from oddsproof.oracle.diagnosis.faults.registry import AnswerFault
from oddsproof.oracle.requests import ReplayRequest, Request
from oddsproof.perceptron.activations import logistic
from oddsproof.perceptron.metrics import compute_error_ratio


@dataclass(frozen=True, eq=False)
class ResponseCase:
    request: Request
    parameters: FloatArray
    actual: FloatArray

    @property
    def net_inputs(self) -> FloatArray:
        return self.request.design @ self.parameters

    @property
    def expected(self) -> FloatArray:
        return self.apply_activation(self.net_inputs)

    def apply_activation(self, net_inputs: Numeric) -> FloatArray:
        return np.asarray(self.request.specification.rule.activation(net_inputs))

    def compute_error_ratio(self, actual: FloatArray, reference: FloatArray | None = None) -> float:
        expected, tolerance = compute_expected_responses(self.request, self.parameters)
        if reference is None:
            return compute_error_ratio(actual, expected, tolerance)
        return compute_error_ratio(actual, reference, tolerance + 1e-4 * (1 + np.abs(reference)))


def _compute_earlier_responses(case: ResponseCase, trials: slice) -> FloatArray:
    """Return the responses at the parameters that `trials` selects from a replay's trajectory."""
    if isinstance(case.request, ReplayRequest) and (replay := build_replay_case(case.request)):
        return case.apply_activation((case.request.design * replay.trajectory[trials]).sum(axis=1))
    return np.array([np.nan])


def _reorder_like_actual(case: ResponseCase, _: float) -> FloatArray:
    return np.sort(case.expected)[case.actual.argsort().argsort()]


RESPONSE_FAULTS = (
    AnswerFault(
        "responses-are-net-inputs",
        "The responses are net inputs: the activation is missing.",
        lambda case, _: case.net_inputs,
    ),
    AnswerFault(
        "responses-logistic",
        "The logistic is applied to the responses, and is not this rule's activation.",
        lambda case, _: logistic(case.net_inputs),
    ),
    AnswerFault(
        "responses-without-bias",
        "The bias is left out of the responses.",
        lambda case, _: case.apply_activation(case.net_inputs - case.parameters[0]),
    ),
    AnswerFault(
        "responses-bias-subtracted",
        "The bias is subtracted in the responses, and should be added.",
        lambda case, _: case.apply_activation(case.net_inputs - 2 * case.parameters[0]),
    ),
    AnswerFault(
        "responses-complemented",
        "The responses are 1 minus the correct ones: the probability of no reward.",
        lambda case, _: 1 - case.expected,
    ),
    AnswerFault(
        "responses-thresholded",
        "The responses are thresholded to class labels.",
        lambda case, _: np.where(
            np.abs(case.expected - 0.5) < 1e-5, case.actual, case.expected > 0.5
        ),
    ),
    AnswerFault(
        "responses-clipped",
        "The responses are clipped to between 0 and 1.",
        lambda case, _: np.clip(case.expected, 0, 1),
    ),
    AnswerFault(
        "responses-reordered",
        "The responses are not in the order of the rows of `inputs`.",
        _reorder_like_actual,
    ),
    AnswerFault(
        "responses-at-start",
        "The responses are those of the initial weights, and should be of the final ones.",
        lambda case, _: _compute_earlier_responses(case, slice(1)),
    ),
    AnswerFault(
        "responses-before-update",
        "The responses are recorded during training, before each update, and should be those of "
        "the final weights.",
        lambda case, _: _compute_earlier_responses(case, slice(-1)),
    ),
    AnswerFault(
        "responses-after-update",
        "The responses are recorded during training, after each update, and should be those of "
        "the final weights.",
        lambda case, _: _compute_earlier_responses(case, slice(1, None)),
    ),
)
