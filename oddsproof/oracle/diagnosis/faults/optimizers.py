"""Faults of the optimizer: penalties, clipping, momentum and batches."""

import numpy as np

from oddsproof.common.arrays import FloatArray, Numeric
from oddsproof.oracle.diagnosis.faults.registry import FaultModel, ParameterRange, register_fault
from oddsproof.oracle.specification import Specification


@register_fault(
    "l2-penalty",
    "There is an L2 penalty (weight decay) of about {value} on the weights.",
    penalty=ParameterRange(1e-6, 0.0001, 1),
)
class L2Penalty(FaultModel):
    def __init__(self, specification: Specification, **values: Numeric) -> None:
        super().__init__(specification, **values)
        self.l2 = 0.0  # this model's penalty replaces the variant's

    def get_equivalent_specification(self) -> Specification | None:
        return (
            self.specification.replace_variant(l2=self.penalty) if self.id == L2Penalty.id else None
        )

    def compute_decay(self, parameters: FloatArray) -> Numeric:
        return self.get_learning_rate() * parameters * self.is_weight

    def compute_change(
        self, parameters: FloatArray, inputs: FloatArray, target: Numeric, response: Numeric
    ) -> Numeric:
        step = super().compute_change(parameters, inputs, target, response)
        return step - self.penalty * self.compute_decay(parameters)


@register_fault(
    "l2-penalty-on-all",
    "There is an L2 penalty (weight decay) of about {value} on the weights and the bias.",
)
class L2PenaltyOnAll(L2Penalty):
    def compute_decay(self, parameters: FloatArray) -> Numeric:
        return self.get_learning_rate() * parameters


# In `train`, an absent cue's decay looks like another start.
@register_fault(
    "l2-penalty-on-present",
    "There is an L2 penalty (weight decay) of about {value} on the weights of cues present.",
    ops=["replay"],
)
class L2PenaltyOnPresent(L2Penalty):
    def compute_change(
        self, parameters: FloatArray, inputs: FloatArray, target: Numeric, response: Numeric
    ) -> Numeric:
        return super().compute_change(parameters * inputs, inputs, target, response)


@register_fault("l1-penalty", "There is an L1 penalty of about {value} on the weights.")
class L1Penalty(L2Penalty):
    def compute_decay(self, parameters: FloatArray) -> Numeric:
        return super().compute_decay(np.sign(parameters))


@register_fault(
    "weights-shrink",
    "The weights decay by a share of about {value} a trial, as under an L2 penalty.",
)
class WeightsShrink(L2Penalty):
    def compute_decay(self, parameters: FloatArray) -> Numeric:
        return parameters * self.is_weight


@register_fault(
    "weights-shrink-after-step",
    "The weights decay by a share of about {value} after each step, as under an L2 penalty.",
    shrinkage=ParameterRange(1e-6, 0.0001, 0.5),
)
class WeightsShrinkAfterStep(FaultModel):
    def apply_change(self, parameters: FloatArray, change: Numeric, selected: Numeric) -> Numeric:
        return super().apply_change(parameters, change, selected) * (
            1 - selected * self.shrinkage * self.is_weight
        )


@register_fault(
    "step-clipped",
    "Each step is clipped at about ±{value}.",
    max_step=ParameterRange(1e-3, 0.1, 100),
)
class StepClipped(FaultModel):
    def apply_change(self, parameters: FloatArray, change: Numeric, selected: Numeric) -> Numeric:
        return super().apply_change(
            parameters, np.clip(change, -self.max_step, self.max_step), selected
        )


@register_fault(
    "gradient-norm-clipped",
    "The gradient's norm is clipped at about {value}.",
    max_norm=ParameterRange(1e-3, 1, 1000),
)
class GradientNormClipped(FaultModel):
    def apply_change(self, parameters: FloatArray, change: Numeric, selected: Numeric) -> Numeric:
        norm = np.linalg.norm(change, axis=-1, keepdims=True) / self.get_learning_rate()
        return super().apply_change(
            parameters, change / np.maximum(1, norm / self.max_norm), selected
        )


@register_fault(
    "weights-clipped",
    "The weights are clipped at about ±{value}.",
    max_weight=ParameterRange(0.3, 10, 1000),
)
class WeightsClipped(FaultModel):
    def apply_change(self, parameters: FloatArray, change: Numeric, selected: Numeric) -> Numeric:
        updated = super().apply_change(parameters, change, selected)
        return np.where(
            selected & self.get_clipped_mask(),
            np.clip(updated, -self.max_weight, self.max_weight),
            updated,
        )

    def get_clipped_mask(self) -> Numeric:
        return self.is_weight


@register_fault("all-clipped", "The weights and the bias are clipped at about ±{value}.")
class AllClipped(WeightsClipped):
    def get_clipped_mask(self) -> Numeric:
        return True


@register_fault(
    "momentum",
    "Steps carry momentum of about {value}.",
    step_momentum=ParameterRange(1e-3, 0.9, 0.999),
)
class Momentum(FaultModel):
    def __init__(self, specification: Specification, **values: Numeric) -> None:
        super().__init__(specification, **values)
        self.momentum = 0.0  # this model's momentum replaces the variant's

    def get_equivalent_specification(self) -> Specification | None:
        is_plain = self.id == Momentum.id
        return self.specification.replace_variant(momentum=self.step_momentum) if is_plain else None

    def apply_change(self, parameters: FloatArray, change: Numeric, selected: Numeric) -> Numeric:
        previous = self.state["step_velocity"]
        velocity = np.where(selected, self.get_step_momentum() * previous + change, previous)
        self.state["step_velocity"] = velocity
        return super().apply_change(parameters, self.compute_step(velocity, change), selected)

    def compute_step(self, velocity: Numeric, change: Numeric) -> Numeric:
        return velocity

    def get_step_momentum(self) -> Numeric:
        return self.step_momentum


@register_fault(
    "momentum-on-weights",
    "Steps carry momentum of about {value} on the weights only, and none on the bias.",
)
class MomentumOnWeights(Momentum):
    def get_step_momentum(self) -> Numeric:
        return self.step_momentum * self.is_weight


@register_fault(
    "nesterov-momentum",
    "Steps carry Nesterov momentum of about {value}.",
    step_momentum=ParameterRange(0.05, 0.9, 0.999),
)
class NesterovMomentum(Momentum):
    def compute_step(self, velocity: Numeric, change: Numeric) -> Numeric:
        return self.step_momentum * velocity + change


@register_fault(
    "dampened-momentum",
    "Steps are a moving average with momentum of about {value}: the gradient is scaled by 1 - "
    "momentum.",
)
class DampenedMomentum(Momentum):
    def compute_step(self, velocity: Numeric, change: Numeric) -> Numeric:
        return (1 - self.step_momentum) * velocity


@register_fault("adam", "The optimiser is Adam, and should be plain gradient descent.")
class Adam(FaultModel):
    def apply_change(self, parameters: FloatArray, change: Numeric, selected: Numeric) -> Numeric:
        mean, square, count = self.state["adam"] if self.trial_index else (0.0, 0.0, 0)
        gradient, count = change / self.get_learning_rate(), count + selected
        mean = mean + selected * 0.1 * (gradient - mean)
        square = square + selected * 0.001 * (gradient**2 - square)
        self.state["adam"], count = (mean, square, count), np.maximum(count, 1)
        step = mean / (1 - 0.9**count) / (np.sqrt(square / (1 - 0.999**count)) + 1e-8)
        return super().apply_change(parameters, self.get_learning_rate() * step, selected)


@register_fault(
    "batched", "Updates are batched: they are added up over all rows, and should follow each row."
)
class Batched(FaultModel):
    def __init__(self, specification: Specification, **values: Numeric) -> None:
        super().__init__(specification, **values)
        self.has_independent_updates = False

    def get_batch_size(self) -> Numeric:
        return self.request.row_count

    def reduce_batch(self, total_change: Numeric, row_count: Numeric) -> Numeric:
        return total_change


@register_fault(
    "batched-mean",
    "Updates are batched: they are averaged over all rows, and should follow each row.",
)
class BatchedMean(Batched):
    def reduce_batch(self, total_change: Numeric, row_count: Numeric) -> Numeric:
        return total_change / row_count


@register_fault(
    "mini-batched",
    "Updates are batched: they are added up {value} rows at a time.",
    fixed_batch_size=ParameterRange(2, 2, 32, is_integer=True),
)
class MiniBatched(Batched):
    def get_batch_size(self) -> Numeric:
        return self.fixed_batch_size


@register_fault(
    "mini-batched-mean", "Updates are batched: they are averaged {value} rows at a time."
)
class MiniBatchedMean(MiniBatched, BatchedMean):
    pass


@register_fault("batches-summed", "A batch's updates are summed, and should be averaged.")
class BatchesSummed(FaultModel):
    def reduce_batch(self, total_change: Numeric, row_count: Numeric) -> Numeric:
        return total_change


@register_fault(
    "short-batch-underweighted",
    "A short last batch is divided by the batch size, and should be by its own row count.",
)
class ShortBatchUnderweighted(FaultModel):
    def reduce_batch(self, total_change: Numeric, row_count: Numeric) -> Numeric:
        batch_size = self.specification.variant.batch_size
        return total_change / (row_count if batch_size == "full" else batch_size)


@register_fault("short-batch-dropped", "A short last batch is dropped, and should be learned from.")
class ShortBatchDropped(FaultModel):
    def reduce_batch(self, total_change: Numeric, row_count: Numeric) -> Numeric:
        is_complete = self.specification.variant.batch_size in ("full", row_count)
        return is_complete * total_change / row_count


@register_fault(
    "averaged", "The answer is the average of the weights along the way, and should be the last."
)
class Averaged(FaultModel):
    def apply_change(self, parameters: FloatArray, change: Numeric, selected: Numeric) -> Numeric:
        updated = super().apply_change(parameters, change, selected)
        self.state["average"] = self.state["average"] + (updated - self.state["average"]) / (
            1 + self.trial_index
        )
        return updated

    def report_parameters(self, parameters: FloatArray) -> Numeric:
        return self.state.get("average", parameters)
