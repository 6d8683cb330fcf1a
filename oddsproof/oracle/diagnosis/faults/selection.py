"""Faults in how an operant rule selects the trials from which it learns."""

import numpy as np

from oddsproof.common.arrays import FloatArray, IntArray, Numeric
from oddsproof.oracle.diagnosis.faults.registry import FaultModel, register_fault
from oddsproof.oracle.requests import LearningRequest


class SelectionFault(FaultModel):
    """A fault that only an operant rule can have."""

    operant_only = True


@register_fault(
    "strict-draw",
    "The comparison with the draw is strict (<): it should learn when draw == update probability.",
    ops=["replay"],
)
class StrictDraw(SelectionFault):
    def is_selected(self, draw: Numeric, probability: Numeric) -> Numeric:
        return draw < probability


@register_fault(
    "draw-inverted",
    "The comparison with the draw is inverted: it learns when draw > update probability.",
    ops=["replay"],
)
class DrawInverted(SelectionFault):
    def is_selected(self, draw: Numeric, probability: Numeric) -> Numeric:
        return draw > probability


@register_fault(
    "draw-mirrored",
    "The comparison with the draw is mirrored: it learns when 1 - draw <= update probability.",
    ops=["replay"],
)
class DrawMirrored(SelectionFault):
    def is_selected(self, draw: Numeric, probability: Numeric) -> Numeric:
        return 1 - draw <= probability


@register_fault(
    "greedy",
    "The draws are not used: a row is selected whenever its update probability is at least 0.5.",
)
class Greedy(SelectionFault):
    def compute_update_probability(self, response: Numeric) -> Numeric:
        return 1.0 * (super().compute_update_probability(response) >= 0.5)

    def is_selected(self, draw: Numeric, probability: Numeric) -> Numeric:
        return probability > 0


@register_fault(
    "coin-toss",
    "The update probability is always 0.5, whatever the response.",
    ops=["replay"],
)
class CoinToss(SelectionFault):
    def compute_update_probability(self, response: Numeric) -> Numeric:
        return 0.5


@register_fault(
    "own-draws",
    "The given draws are not followed, as when a replay uses random numbers of its own.",
    ops=["replay"],
)
class OwnDraws(SelectionFault):
    is_fallback = True

    def get_draws(self, request: LearningRequest, orders: IntArray) -> FloatArray | None:
        return None


@register_fault("first-draw-only", "The first draw is used for every row.", ops=["replay"])
class FirstDrawOnly(SelectionFault):
    def get_draws(self, request: LearningRequest, orders: IntArray) -> FloatArray | None:
        return super().get_draws(request, 0 * orders)


@register_fault(
    "one-draw-an-epoch",
    "One draw serves a whole epoch, and each row should have its own.",
    ops=["train"],
)
class OneDrawAnEpoch(SelectionFault):
    low: Numeric
    high: Numeric

    def compute_update_probability(self, response: Numeric) -> Numeric:
        """Condition on the range to which the epoch's earlier selections confine its draw."""
        if self.trial_index % self.request.row_count == 0:
            self.low, self.high = 0.0, 1.0
        self.threshold = np.clip(super().compute_update_probability(response), self.low, self.high)
        return np.nan_to_num((self.threshold - self.low) / (self.high - self.low))

    def is_selected(self, draw: Numeric, probability: Numeric) -> Numeric:
        selected = super().is_selected(draw, probability)
        self.low, self.high = (
            np.where(selected, self.low, self.threshold),
            np.where(selected, self.threshold, self.high),
        )
        return selected


@register_fault(
    "unchosen-as-unrewarded",
    "A row that is not chosen is learned from as if unrewarded, and should be passed over.",
)
class UnchosenAsUnrewarded(SelectionFault):
    def compute_change(
        self, parameters: FloatArray, inputs: FloatArray, target: Numeric, response: Numeric
    ) -> Numeric:
        self.state["unrewarded"] = super().compute_change(parameters, inputs, 0.0, response)
        return super().compute_change(parameters, inputs, target, response)

    def apply_change(self, parameters: FloatArray, change: Numeric, selected: Numeric) -> Numeric:
        return super().apply_change(
            parameters, np.where(selected, change, self.state["unrewarded"]), True
        )


@register_fault(
    "step-times-chance",
    "A selected row's step is also scaled by the update probability, which is applied twice.",
)
class StepTimesProbability(SelectionFault):
    def compute_error(self, target: Numeric, response: Numeric) -> Numeric:
        return self.rule.compute_expected_update(target, response)


@register_fault(
    "expected-step",
    "Every row is learned from, with a step scaled by the update probability; draws are unused.",
)
class ExpectedStep(StepTimesProbability):
    def is_selected(self, draw: Numeric, probability: Numeric) -> Numeric:
        return True
