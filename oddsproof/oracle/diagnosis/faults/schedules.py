"""Faults in the initial parameters, the number of epochs and the order of the rows."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice, permutations, product

import numpy as np

from oddsproof.common.arrays import FloatArray, IntArray, Numeric
from oddsproof.oracle.diagnosis.faults.registry import DiagnosedFault, FaultModel, register_fault
from oddsproof.oracle.enumeration import MAX_ORDERS
from oddsproof.oracle.requests import LearningRequest
from oddsproof.oracle.simulator import MAX_PERMUTED_ROWS, Order
from oddsproof.oracle.specification import Specification

# Too late in a run to be enumerated, so it is recognized by the check that it fails.
FIRST_EPOCHS_SHUFFLED = DiagnosedFault(
    "shuffled-in-first-epochs",
    "The rows are shuffled only in the first epochs; later epochs all have the same order.",
)


@register_fault(
    "start-ignored",
    "The given weights and bias are ignored: the replay starts from zero.",
    ops=["replay"],
)
class StartIgnored(FaultModel):
    def initialize_parameters(self, start: FloatArray) -> FloatArray:
        return 0 * start


@register_fault(
    "starting-bias-ignored", "The given bias is ignored: it starts from zero.", ops=["replay"]
)
class StartingBiasIgnored(FaultModel):
    def initialize_parameters(self, start: FloatArray) -> FloatArray:
        return start * self.is_weight


# `train` starts from 0, where this is the same as using a threshold.
@register_fault(
    "bias-reported-as-threshold",
    "The bias is answered as a threshold, with the opposite sign.",
    ops=["replay"],
)
class BiasReportedAsThreshold(FaultModel):
    def report_parameters(self, parameters: FloatArray) -> Numeric:
        return np.where(self.is_weight, parameters, -parameters)


@register_fault("weights-reversed", "The weights are answered in reverse order.")
class WeightsReversed(FaultModel):
    def report_parameters(self, parameters: FloatArray) -> Numeric:
        return np.roll(parameters[..., ::-1], 1, axis=-1)


@register_fault("last-row-skipped", "The last row of each pass is skipped.")
class LastRowSkipped(FaultModel):
    def generate_epoch_orders(self, request: LearningRequest) -> Iterable[Order]:
        return (order[:-1] for order in super().generate_epoch_orders(request))


# After a shuffle, this is the same as skipping the last.
@register_fault("first-row-skipped", "The first row of each pass is skipped.", ops=["replay"])
class FirstRowSkipped(FaultModel):
    def generate_epoch_orders(self, request: LearningRequest) -> Iterable[Order]:
        return (order[1:] for order in super().generate_epoch_orders(request))


@register_fault("last-row-never-seen", "The last row of the table is never seen.", ops=["train"])
class LastRowNeverSeen(FaultModel):
    def generate_epoch_orders(self, request: LearningRequest) -> Iterable[Order]:
        return permutations(range(request.row_count - 1))


@register_fault("first-row-never-seen", "The first row of the table is never seen.", ops=["train"])
class FirstRowNeverSeen(FaultModel):
    def generate_epoch_orders(self, request: LearningRequest) -> Iterable[Order]:
        return permutations(range(1, request.row_count))


@register_fault("rows-reversed", "The rows are seen in reverse order.")
class RowsReversed(FaultModel):
    def generate_epoch_orders(self, request: LearningRequest) -> Iterable[Order]:
        return [range(request.row_count)[::-1]]


@register_fault(
    "replay-shuffled",
    "The rows of a replay are shuffled, and should be seen in the order given.",
    ops=["replay"],
)
class ReplayShuffled(FaultModel):
    def generate_orders(self, request: LearningRequest) -> Iterable[Order]:
        return permutations(range(request.row_count))


@register_fault(
    "one-epoch-too-many",
    "There is one pass too many through the rows: the number of epochs is off by one.",
)
class OneEpochTooMany(FaultModel):
    def get_epoch_count(self, request: LearningRequest) -> int:
        return request.epochs + 1


@register_fault(
    "one-epoch-too-few",
    "There is one epoch too few: the number of epochs is off by one.",
    ops=["train"],
)
class OneEpochTooFew(FaultModel):
    def get_epoch_count(self, request: LearningRequest) -> int:
        return request.epochs - 1


@register_fault(
    "one-epoch-too-few", "There is one epoch too few, unless only one is requested.", ops=["train"]
)
class OneEpochTooFewAfterFirst(FaultModel):
    def get_epoch_count(self, request: LearningRequest) -> int:
        return max(1, request.epochs - 1)


@register_fault(
    "one-epoch-only", "The number of epochs is ignored: there is only ever one.", ops=["train"]
)
class OneEpochOnly(FaultModel):
    def get_epoch_count(self, request: LearningRequest) -> int:
        return 1


@register_fault(
    "one-row-an-epoch",
    "Each epoch sees one row drawn at random, and should see every row.",
    ops=["train"],
)
class OneRowAnEpoch(FaultModel):
    def generate_epoch_orders(self, request: LearningRequest) -> Iterable[Order]:
        return product(range(request.row_count))


@register_fault(
    "with-replacement",
    "Rows are sampled with replacement, and each should be seen exactly once an epoch.",
    ops=["train"],
)
class WithReplacement(FaultModel):
    def generate_epoch_orders(self, request: LearningRequest) -> Iterable[Order]:
        return product(range(request.row_count), repeat=request.row_count)


@register_fault(
    "never-shuffled",
    "The rows are never shuffled: each epoch sees them in the order given.",
    ops=["train"],
)
class NeverShuffled(FaultModel):
    def generate_epoch_orders(self, request: LearningRequest) -> Iterable[Order]:
        return [range(request.row_count)]

    def get_equivalent_specification(self) -> Specification:
        return self.specification.replace_variant(shuffle=False)


@register_fault(
    "last-row-stays", "The shuffle is off by one: the last row never moves.", ops=["train"]
)
class LastRowStays(FaultModel):
    def is_possible_order(self, order: Order) -> bool:
        return [*order[-1:]] == [len(order) - 1]

    def generate_epoch_orders(self, request: LearningRequest) -> Iterable[Order]:
        return filter(
            self.is_possible_order, islice(super().generate_epoch_orders(request), MAX_ORDERS)
        )


@register_fault(
    "first-row-stays", "The shuffle is off by one: the first row never moves.", ops=["train"]
)
class FirstRowStays(LastRowStays):
    def is_possible_order(self, order: Order) -> bool:
        return [*order[:1]] == [0]


@register_fault(
    "no-row-stays",
    "The shuffle is off by one: no row is ever left in its place (Sattolo's algorithm).",
    ops=["train"],
)
class NoRowStays(FaultModel):
    def generate_orders(self, request: LearningRequest) -> Iterable[Order]:
        rows, orders = range(request.row_count), super().generate_orders(request)
        if request.row_count == 1:
            return orders
        if request.epochs > 1:  # unknown, since the shuffle may or may not be done in place
            return ()
        return (
            order
            for order in orders
            if all(row != index for index, row in enumerate(order[: len(rows)]))
        )


@register_fault(
    "empty-rows-skipped",
    "Rows with no cue present are skipped, though the bias should learn from them.",
)
class EmptyRowsSkipped(FaultModel):
    def compute_change(
        self, parameters: FloatArray, inputs: FloatArray, target: Numeric, response: Numeric
    ) -> Numeric:
        any_cue = inputs[..., 1:].any(axis=-1, keepdims=True)
        return any_cue * super().compute_change(parameters, inputs, target, response)


@register_fault("repeats-dropped", "Rows that repeat an earlier one are dropped.", ops=["train"])
class RepeatsDropped(FaultModel):
    def generate_epoch_orders(self, request: LearningRequest) -> Iterable[Order]:
        trials = np.column_stack([request.inputs, request.targets])
        return permutations(np.unique(trials, axis=0, return_index=True)[1])


@register_fault(
    "shuffled-once",
    "One shuffle serves epoch after epoch, and each should have a fresh order.",
    ops=["train"],
)
class ShuffledOnce(FaultModel):
    def generate_orders(self, request: LearningRequest) -> Iterable[Order]:
        return (
            list(order) * self.get_epoch_count(request)
            for order in self.generate_epoch_orders(request)
        )


@register_fault(
    "shuffled-after-epoch",
    "The rows are shuffled after each epoch and not before it, so the first epoch sees them in "
    "the order given.",
    ops=["train"],
)
class ShuffledAfterEpoch(FaultModel):
    def generate_orders(self, request: LearningRequest) -> Iterable[Order]:
        later_epochs = replace(request, epochs=request.epochs - 1)
        return (
            [*range(request.row_count), *order] for order in super().generate_orders(later_epochs)
        )


@register_fault(
    FIRST_EPOCHS_SHUFFLED.id,
    "The rows are shuffled only in the first epoch; later epochs see them in the order given.",
    ops=["train"],
)
class FirstEpochShuffled(FaultModel):
    def generate_orders(self, request: LearningRequest) -> Iterable[Order]:
        later_rows = [*range(request.row_count)] * (request.epochs - 1)
        return ([*order, *later_rows] for order in self.generate_epoch_orders(request))


@register_fault(
    "permutation-reapplied",
    "One random permutation is applied again in each epoch, as in scikit-learn's SGD models, "
    "and each epoch should have an independent shuffle.",
    ops=["train"],
)
class PermutationReapplied(FaultModel):
    def generate_orders(self, request: LearningRequest) -> Iterable[Order]:
        if request.row_count > MAX_PERMUTED_ROWS:  # only some permutations are enumerated
            return
        for permutation in self.generate_epoch_orders(request):
            order = list(permutation)
            for _ in range(request.epochs - 1):
                order += [order[row - request.row_count] for row in permutation]
            yield order


@register_fault(
    "inputs-not-shuffled", "The targets are shuffled without their inputs.", ops=["train"]
)
class InputsNotShuffled(FaultModel):
    def get_inputs(self, design: FloatArray, rows: IntArray) -> FloatArray:
        return super().get_inputs(design, np.full_like(rows, self.trial_index % len(design)))


@register_fault(
    "targets-not-shuffled", "The inputs are shuffled without their targets.", ops=["train"]
)
class TargetsNotShuffled(FaultModel):
    def get_target(self, rows: IntArray) -> Numeric:
        return super().get_target(np.full_like(rows, self.trial_index % self.request.row_count))


@register_fault(
    "shuffled-separately",
    "The inputs are shuffled without their targets: each has a shuffle of its own.",
    ops=["train"],
)
class ShuffledSeparately(FaultModel):
    """An order's entry encodes two rows: input row + row count * target row."""

    def generate_epoch_orders(self, request: LearningRequest) -> Iterable[Order]:
        orders = np.array(list(islice(super().generate_epoch_orders(request), MAX_ORDERS)))
        return (
            (first + request.row_count * second).tolist() for first in orders for second in orders
        )

    def get_inputs(self, design: FloatArray, rows: IntArray) -> FloatArray:
        return super().get_inputs(design, rows % self.request.row_count)

    def get_target(self, rows: IntArray) -> Numeric:
        return super().get_target(rows // self.request.row_count)
