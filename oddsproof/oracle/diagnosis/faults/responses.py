"""Faults in the inputs, the response and the error."""

import numpy as np

from oddsproof.common.arrays import FloatArray, IntArray, Numeric
from oddsproof.oracle.diagnosis.faults.registry import FaultModel, ParameterRange, register_fault
from oddsproof.perceptron.activations import heaviside, logistic
from oddsproof.perceptron.rules import compute_residual


@register_fault(
    "threshold-for-bias",
    "The bias is a threshold: it is subtracted from the net input, and should be added.",
)
class ThresholdForBias(FaultModel):
    def encode_inputs(self, design: FloatArray) -> FloatArray:
        return np.where(self.is_weight, design, -1.0)


@register_fault(
    "bias-subtracted",
    "The bias is subtracted from the net input like a threshold, but learns like a bias.",
)
class BiasSubtracted(FaultModel):
    def compute_net_input(self, parameters: FloatArray, inputs: FloatArray) -> Numeric:
        return super().compute_net_input(parameters, inputs) - 2 * parameters[..., :1]


@register_fault("bias-unused", "The bias is left out of the net input.")
class BiasUnused(FaultModel):
    def compute_net_input(self, parameters: FloatArray, inputs: FloatArray) -> Numeric:
        return super().compute_net_input(parameters, inputs * self.is_weight)


# `train` starts from 0, where this is the same as a frozen bias.
@register_fault(
    "no-bias",
    "There is no bias: it is left out of the net input, and never learns.",
    ops=["replay"],
)
class NoBias(FaultModel):
    def encode_inputs(self, design: FloatArray) -> FloatArray:
        return design * self.is_weight


@register_fault(
    "no-bias",
    "There is no bias: it is left out of the net input, and answered as 0.",
    ops=["replay"],
)
class NoBiasAnsweredAsZero(NoBias):
    def report_parameters(self, parameters: FloatArray) -> Numeric:
        return super().report_parameters(parameters) * self.is_weight


@register_fault(
    "first-cue-ignored",
    "The loops over the cues are off by one: the first cue neither counts nor learns.",
)
class FirstCueIgnored(FaultModel):
    def encode_inputs(self, design: FloatArray) -> FloatArray:
        return np.where(np.arange(1 + self.request.cue_count) == 1, 0, design)


@register_fault(
    "last-cue-ignored",
    "The loops over the cues are off by one: the last cue neither counts nor learns.",
)
class LastCueIgnored(FaultModel):
    def encode_inputs(self, design: FloatArray) -> FloatArray:
        return np.where(np.arange(1 + self.request.cue_count) == self.request.cue_count, 0, design)


@register_fault(
    "cue-ignored",
    "Cue {value} is ignored: it neither counts nor learns.",
    ignored_cue=ParameterRange(2, 5, 20, is_integer=True),
)
class CueIgnored(FaultModel):
    def encode_inputs(self, design: FloatArray) -> FloatArray:
        return np.where(
            np.arange(design.shape[1]) != self.ignored_cue, super().encode_inputs(design), 0.0
        )


@register_fault(
    "later-cues-ignored",
    "The cues from cue {value} on are ignored: they neither count nor learn.",
    first_ignored_cue=ParameterRange(2, 5, 19, is_integer=True),
)
class LaterCuesIgnored(FaultModel):
    def encode_inputs(self, design: FloatArray) -> FloatArray:
        return np.where(
            np.arange(design.shape[1]) < self.first_ignored_cue, super().encode_inputs(design), 0.0
        )


@register_fault("bipolar-inputs", "An absent cue is coded as -1, and should be 0.")
class BipolarInputs(FaultModel):
    def encode_inputs(self, design: FloatArray) -> FloatArray:
        return 2 * design - 1


@register_fault(
    "soft-targets",
    "Targets are moved in from 0 and 1 by about {value} (label smoothing).",
    smoothing=ParameterRange(1e-4, 0.1, 0.4),
)
class SoftTargets(FaultModel):
    def get_target(self, rows: IntArray) -> Numeric:
        return self.smoothing + (1 - 2 * self.smoothing) * super().get_target(rows)


@register_fault("bipolar-targets", "An unrewarded trial has the target -1, and should have 0.")
class BipolarTargets(FaultModel):
    def get_target(self, rows: IntArray) -> Numeric:
        return 2 * super().get_target(rows) - 1


@register_fault("net-negated", "The net input has the wrong sign, as in 1 / (1 + exp(net)).")
class NetNegated(FaultModel):
    def compute_response(self, net_input: Numeric) -> Numeric:
        return super().compute_response(-net_input)


@register_fault(
    "gain",
    "The net input is multiplied by about {value} before it becomes a response.",
    net_input_gain=ParameterRange(0.05, 2, 20),
)
class Gain(FaultModel):
    def compute_response(self, net_input: Numeric) -> Numeric:
        return super().compute_response(self.net_input_gain * net_input)


@register_fault("step-activation", "The response is cut to 0 or 1, as in Rosenblatt's perceptron.")
class StepActivation(FaultModel):
    def compute_response(self, net_input: Numeric) -> Numeric:
        return heaviside(net_input)

    def compute_error(self, target: Numeric, response: Numeric) -> Numeric:
        return compute_residual(target, response)


@register_fault("tanh-activation", "The activation is tanh.")
class TanhActivation(FaultModel):
    def compute_response(self, net_input: Numeric) -> Numeric:
        return np.tanh(net_input)


@register_fault(
    "net-clipped",
    "The net input is clipped at about ±{value}, which changes what large weights learn.",
    max_net_input=ParameterRange(1, 10, 1000),
)
class NetClipped(FaultModel):
    def compute_response(self, net_input: Numeric) -> Numeric:
        return super().compute_response(np.clip(net_input, -self.max_net_input, self.max_net_input))

    def describe_fault(self) -> str:
        if not self.rule.activation.is_logistic:
            return super().describe_fault()
        margin = logistic(-self.max_net_input)
        return (
            f"{super().describe_fault()} Or, alike, the response is kept {margin:.1g} from 0 and 1."
        )


@register_fault(
    "linear-response-clipped", "The response is clipped to between 0 and 1, and this rule's is not."
)
class LinearResponseClipped(FaultModel):
    def compute_response(self, net_input: Numeric) -> Numeric:
        return np.clip(super().compute_response(net_input), 0, 1)


@register_fault(
    "slope-missing", "The factor a(1-a) is missing from the step, as in the `delta` rule."
)
class SlopeMissing(FaultModel):
    operant_only = True

    def compute_error(self, target: Numeric, response: Numeric) -> Numeric:
        return compute_residual(target, response)


@register_fault(
    "slope-of-response",
    "The logistic's slope is taken at the response, and should be at the net input: a(1-a).",
)
class SlopeOfResponse(FaultModel):
    def compute_error(self, target: Numeric, response: Numeric) -> Numeric:
        return compute_residual(target, response) * logistic(response) * logistic(-response)


@register_fault(
    "slope-without-complement", "The step has the factor a, and lacks the factor (1-a)."
)
class SlopeWithoutComplement(FaultModel):
    def compute_error(self, target: Numeric, response: Numeric) -> Numeric:
        return compute_residual(target, response) * response


@register_fault("slope-only-complement", "The step has the factor (1-a), and lacks the factor a.")
class SlopeOnlyComplement(FaultModel):
    def compute_error(self, target: Numeric, response: Numeric) -> Numeric:
        return compute_residual(target, response) * (1 - response)


@register_fault("slope-twice", "The step has the factor a(1-a) twice.")
class SlopeTwice(FaultModel):
    def compute_error(self, target: Numeric, response: Numeric) -> Numeric:
        return compute_residual(target, response) * (response * (1 - response)) ** 2


@register_fault(
    "slope-of-tanh", "The step has tanh's slope 1-a^2 in place of the logistic's a(1-a)."
)
class SlopeOfTanh(FaultModel):
    def compute_error(self, target: Numeric, response: Numeric) -> Numeric:
        return compute_residual(target, response) * (1 - response**2)


@register_fault(
    "slope-raised",
    "About {value} is added to the slope a(1-a), as is done against flat spots.",
    slope_offset=ParameterRange(1e-5, 0.1, 1),
)
class SlopeRaised(FaultModel):
    def compute_error(self, target: Numeric, response: Numeric) -> Numeric:
        return compute_residual(target, response) * (response * (1 - response) + self.slope_offset)


@register_fault(
    "error-clipped",
    "The gradient is clipped at about ±{value}.",
    max_error=ParameterRange(1e-3, 0.1, 1000),
)
class ErrorClipped(FaultModel):
    def compute_error(self, target: Numeric, response: Numeric) -> Numeric:
        return np.clip(super().compute_error(target, response), -self.max_error, self.max_error)


@register_fault(
    "small-errors-ignored",
    "Small errors are skipped: nothing is learned when the response is within about {value} of "
    "the target.",
    min_residual=ParameterRange(1e-5, 0.1, 0.6),
)
class SmallErrorsIgnored(FaultModel):
    def compute_error(self, target: Numeric, response: Numeric) -> Numeric:
        return super().compute_error(target, response) * (
            np.abs(target - response) >= self.min_residual
        )


@register_fault(
    "small-gradients-ignored",
    "Small errors are skipped: nothing is learned when the error term is below about {value}.",
    min_error=ParameterRange(1e-6, 0.01, 0.2),
)
class SmallGradientsIgnored(FaultModel):
    def compute_error(self, target: Numeric, response: Numeric) -> Numeric:
        error = super().compute_error(target, response)
        # Under a convex rule the error is the residual, which `SmallErrorsIgnored` covers.
        return error * ((np.abs(error) >= self.min_error) | self.rule.convex)


@register_fault(
    "correct-trials-skipped",
    "Nothing is learned from a trial that is classified correctly, as in Rosenblatt's rule.",
)
class CorrectTrialsSkipped(FaultModel):
    def compute_error(self, target: Numeric, response: Numeric) -> Numeric:
        return super().compute_error(target, response) * ((response > 0.5) != target)


@register_fault("only-rewards-teach", "Nothing is learned from unrewarded trials.")
class OnlyRewardsTeach(FaultModel):
    def compute_error(self, target: Numeric, response: Numeric) -> Numeric:
        return super().compute_error(target, response) * target
