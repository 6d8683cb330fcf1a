"""Faults in the learning rate, and in which parameters an update changes."""

from dataclasses import replace

import numpy as np

from oddsproof.common.arrays import FloatArray, Numeric
from oddsproof.oracle.diagnosis.faults.registry import FaultModel, ParameterRange, register_fault
from oddsproof.oracle.specification import Specification


@register_fault("nothing-learned", "Nothing is learned: the answer is the start.")
class NothingLearned(FaultModel):
    def get_learning_rate(self) -> Numeric:
        return 0.0


@register_fault(
    "wrong-sign", "Steps have the wrong sign: the error should be the target less the response."
)
class WrongSign(FaultModel):
    def get_learning_rate(self) -> Numeric:
        return -super().get_learning_rate()


@register_fault(
    "steps-scaled",
    "Steps are about {value} times as long as they should be.",
    step_scale=ParameterRange(1e-3, 2, 100),
)
class StepsScaled(FaultModel):
    def get_learning_rate(self) -> Numeric:
        return self.step_scale * super().get_learning_rate()

    def describe_fault(self) -> str:
        if self.step_scale == 2:
            return "Steps are twice too long, as with MSELoss: the loss is half the squared error."
        return super().describe_fault()


@register_fault(
    "rate-ignored",
    "The learning rate that was asked for is ignored: it is always about {value}.",
    fixed_rate=ParameterRange(1e-4, 0.05, 10),
)
class RateIgnored(FaultModel):
    def get_learning_rate(self) -> Numeric:
        return self.fixed_rate


@register_fault(
    "rate-capped",
    "The learning rate is capped at about {value}.",
    max_rate=ParameterRange(1e-3, 1, 100),
)
class RateCapped(FaultModel):
    def get_learning_rate(self) -> Numeric:
        return np.minimum(super().get_learning_rate(), self.max_rate)

    def get_equivalent_specification(self) -> Specification:
        return replace(self.specification, max_learning_rate=self.max_rate)


@register_fault("rate-over-rows", "Steps are divided by the number of rows.")
class RateOverRows(FaultModel):
    def get_learning_rate(self) -> Numeric:
        return super().get_learning_rate() / self.request.row_count


@register_fault("rate-over-cues", "Steps are divided by the number of cues.")
class RateOverCues(FaultModel):
    def get_learning_rate(self) -> Numeric:
        return super().get_learning_rate() / self.request.cue_count


@register_fault(
    "rate-runs-out",
    "The learning rate decays in a straight line, to reach 0 after the last epoch.",
    ops=["train"],
)
class RateRunsOut(FaultModel):
    def get_learning_rate(self) -> Numeric:
        return super().get_learning_rate() * (
            1 - self.trial_index // self.request.row_count / self.request.epochs
        )


@register_fault(
    "rate-decays",
    "The learning rate decays: it is divided by 1 + about {value} x the trials so far.",
    hyperbolic_decay=ParameterRange(1e-5, 0.01, 10),
)
class RateDecays(FaultModel):
    def get_elapsed_count(self) -> int:
        return self.trial_index

    def get_learning_rate(self) -> Numeric:
        return super().get_learning_rate() / (1 + self.hyperbolic_decay * self.get_elapsed_count())


@register_fault(
    "rate-decays-by-epoch",
    "The learning rate decays: it is divided by 1 + about {value} x the epochs so far.",
    ops=["train"],
)
class RateDecaysByEpoch(RateDecays):
    def get_elapsed_count(self) -> int:
        return self.trial_index // self.request.row_count


@register_fault(
    "rate-shrinks",
    "The learning rate decays by a share of about {value} a trial.",
    exponential_decay=ParameterRange(1e-5, 0.01, 0.9),
)
class RateShrinks(FaultModel):
    def get_elapsed_count(self) -> int:
        return self.trial_index

    def get_learning_rate(self) -> Numeric:
        return (
            super().get_learning_rate() * (1 - self.exponential_decay) ** self.get_elapsed_count()
        )


@register_fault(
    "rate-shrinks-by-epoch",
    "The learning rate decays by a share of about {value} an epoch.",
    ops=["train"],
)
class RateShrinksByEpoch(RateShrinks):
    def get_elapsed_count(self) -> int:
        return self.trial_index // self.request.row_count


@register_fault(
    "inverse-scaling",
    "The learning rate decays as the trial's number to the power -{value} (invscaling).",
    decay_power=ParameterRange(0.05, 0.25, 0.95),
)
class InverseScaling(FaultModel):
    def get_elapsed_count(self) -> int:
        return self.trial_index

    def get_learning_rate(self) -> Numeric:
        return super().get_learning_rate() / (1 + self.get_elapsed_count()) ** self.decay_power


@register_fault(
    "inverse-scaling-by-epoch",
    "The learning rate decays as the epoch's number to the power -{value}.",
    ops=["train"],
)
class InverseScalingByEpoch(InverseScaling):
    def get_elapsed_count(self) -> int:
        return self.trial_index // self.request.row_count


@register_fault("bias-frozen", "The bias never learns: it is frozen, or there is no bias.")
class BiasFrozen(FaultModel):
    def get_learning_rate(self) -> Numeric:
        return super().get_learning_rate() * self.is_weight

    def get_equivalent_specification(self) -> Specification:
        return self.specification.replace_variant(bias=False)


@register_fault(
    "bias-backwards",
    "The bias steps the wrong way, like a threshold, though it is added to the net input.",
)
class BiasBackwards(FaultModel):
    def get_learning_rate(self) -> Numeric:
        return super().get_learning_rate() * np.where(self.is_weight, 1, -1)


@register_fault(
    "bias-rate",
    "The bias has a separate learning rate: about {value} times that of the weights.",
    bias_rate_scale=ParameterRange(1e-3, 0.5, 100),
)
class BiasRate(FaultModel):
    def get_learning_rate(self) -> Numeric:
        return super().get_learning_rate() * np.where(self.is_weight, 1, self.bias_rate_scale)


@register_fault(
    "bias-rate-fixed",
    "The bias has a separate learning rate: about {value}, whatever rate is requested.",
    bias_rate=ParameterRange(1e-4, 0.01, 10),
)
class BiasRateFixed(FaultModel):
    def get_learning_rate(self) -> Numeric:
        return np.where(self.is_weight, super().get_learning_rate(), self.bias_rate)


@register_fault("bias-without-rate", "The bias's step is not multiplied by the learning rate.")
class BiasWithoutRate(FaultModel):
    def get_learning_rate(self) -> Numeric:
        return np.where(self.is_weight, super().get_learning_rate(), 1)


@register_fault(
    "bias-steps-for-each-cue",
    "The bias learns at another rate: its step is inside the loop over the cues.",
)
class BiasStepsForEachCue(FaultModel):
    def get_learning_rate(self) -> Numeric:
        return super().get_learning_rate() * np.where(self.is_weight, 1, self.request.cue_count)


@register_fault("last-weight-frozen", "The last weight never learns.")
class LastWeightFrozen(FaultModel):
    def get_learning_rate(self) -> Numeric:
        return super().get_learning_rate() * (
            np.arange(1 + self.request.cue_count) != self.request.cue_count
        )


@register_fault("first-weight-frozen", "The first weight never learns.")
class FirstWeightFrozen(FaultModel):
    def get_learning_rate(self) -> Numeric:
        return super().get_learning_rate() * (np.arange(1 + self.request.cue_count) != 1)


@register_fault(
    "weight-frozen",
    "The weight of cue {value} never learns.",
    frozen_cue=ParameterRange(2, 5, 20, is_integer=True),
)
class WeightFrozen(FaultModel):
    def get_learning_rate(self) -> Numeric:
        return super().get_learning_rate() * (np.arange(len(self.is_weight)) != self.frozen_cue)


@register_fault(
    "later-weights-frozen",
    "The weights from cue {value} on never learn.",
    first_frozen_cue=ParameterRange(2, 5, 19, is_integer=True),
)
class LaterWeightsFrozen(FaultModel):
    def get_learning_rate(self) -> Numeric:
        return super().get_learning_rate() * (
            np.arange(len(self.is_weight)) < self.first_frozen_cue
        )


@register_fault(
    "absent-cues-learn", "Absent cues learn too: the step is not multiplied by the input."
)
class AbsentCuesLearn(FaultModel):
    def compute_change(
        self, parameters: FloatArray, inputs: FloatArray, target: Numeric, response: Numeric
    ) -> Numeric:
        return super().compute_change(parameters, np.ones_like(inputs), target, response)


@register_fault(
    "bias-first",
    "The response is computed again after the bias has moved; one response serves a whole step.",
)
class BiasFirst(FaultModel):
    def get_first_mask(self) -> Numeric:
        return ~self.is_weight

    def compute_change(
        self, parameters: FloatArray, inputs: FloatArray, target: Numeric, response: Numeric
    ) -> Numeric:
        first = super().compute_change(parameters, inputs, target, response) * self.get_first_mask()
        new_response = self.compute_response(self.compute_net_input(parameters + first, inputs))
        return (
            first
            + super().compute_change(parameters, inputs, target, new_response)
            * ~self.get_first_mask()
        )


@register_fault(
    "weights-first",
    "The response is computed again after the weights have moved, and before the bias does.",
)
class WeightsFirst(BiasFirst):
    def get_first_mask(self) -> Numeric:
        return self.is_weight


@register_fault(
    "one-weight-at-a-time",
    "The response is computed again after each weight moves; one response serves a whole step.",
)
class OneWeightAtATime(FaultModel):
    def compute_change(
        self, parameters: FloatArray, inputs: FloatArray, target: Numeric, response: Numeric
    ) -> Numeric:
        updated = parameters
        for mask in np.roll(np.eye(1 + self.request.cue_count), -1, axis=0):
            response = self.compute_response(self.compute_net_input(updated, inputs))
            updated = updated + mask * super().compute_change(updated, inputs, target, response)
        return updated - parameters
