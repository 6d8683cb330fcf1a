"""The flow's distance from its equilibrium after training, and the epochs that it needs."""

from dataclasses import dataclass

import numpy as np

from oddsproof.analysis.formatting import format_number
from oddsproof.analysis.procedure import Procedure
from oddsproof.common.arrays import FloatArray
from oddsproof.common.formatting import format_count
from oddsproof.perceptron.equilibrium import MAX_PATTERNS_FOR_RESTART, Equilibrium
from oddsproof.perceptron.fit import Outcome
from oddsproof.perceptron.solver.flow import Flow, compute_trajectory
from oddsproof.perceptron.solver.linear_algebra import compute_row_space
from oddsproof.perceptron.table import Table

# About the gaps between the book's own networks and their equilibria.
RESPONSE_TOLERANCE = 0.01
WEIGHT_TOLERANCE = 0.05

_MIN_TIME_CONSTANTS = 100  # many, since the flow is slower far from its equilibrium
_EPOCH_MULTIPLIERS = np.array(
    [first * 10**power for power in range(4) for first in (1, 2, 4)] + [10**4]
)


@dataclass(frozen=True, eq=False)
class Convergence:
    """The state of the flow from zero weights at the end of training."""

    epochs: int
    learning_rate: float
    parameters: FloatArray
    responses: FloatArray
    response_gap: float
    """The maximum distance of a response from the equilibrium."""
    weight_gap: float
    """The same for the parameters that the equilibrium determines."""
    epochs_needed: int | None
    """An estimate. It is `epochs` if those are enough, and None if 10,000 times as many are not."""

    @property
    def settled(self) -> bool:
        return self.epochs_needed == self.epochs

    @property
    def warning(self) -> str:
        if self.settled:
            return ""
        weights = f" and a weight {format_number(self.weight_gap)}" * (
            self.weight_gap > WEIGHT_TOLERANCE
        )
        needed = (
            f"It needs about {self.epochs_needed:,} epochs."
            if self.epochs_needed
            else f"Even {self.epochs * _EPOCH_MULTIPLIERS[-1]:,} epochs are too few."
        )
        return (
            f"Training has not settled after {format_count(self.epochs, 'epoch')} at learning rate "
            f"{self.learning_rate:g}: a response is still {format_number(self.response_gap)}"
            f"{weights} from the equilibrium. {needed}"
        )


def compute_convergence(table: Table, procedure: Procedure, fit: Equilibrium) -> Convergence | None:
    """Return None if the outcome depends on the start, or a large table may not have converged.

    In the first case networks leave the flow from zero. In the second, integration takes minutes.
    """
    if fit.outcome is Outcome.DEPENDS_ON_START:
        return None
    epochs, learning_rate = procedure.epochs, procedure.learning_rate
    if len(table.patterns) > MAX_PATTERNS_FOR_RESTART:
        if fit.limit is None:
            return None
        if epochs < _MIN_TIME_CONSTANTS * _compute_time_constant(table, procedure, fit.limit):
            return None
        return Convergence(epochs, learning_rate, fit.limit, fit.responses, 0, 0, epochs)
    times = epochs * learning_rate * _EPOCH_MULTIPLIERS
    trajectory = compute_trajectory(table, procedure.rule, times, variant=procedure.variant)
    responses = procedure.rule.activation(trajectory @ table.design.T)
    response_gaps = np.abs(responses - fit.responses).max(axis=1)
    weight_gaps = np.nan_to_num(np.abs(trajectory - np.array(fit.determined, dtype=float))).max(
        axis=1
    )
    is_near = (response_gaps <= RESPONSE_TOLERANCE) & (weight_gaps <= WEIGHT_TOLERANCE)
    needed = epochs * int(_EPOCH_MULTIPLIERS[np.argmax(is_near)]) if is_near.any() else None
    gaps = float(response_gaps[0]), float(weight_gaps[0])
    return Convergence(epochs, learning_rate, trajectory[0], responses[0], *gaps, needed)


def describe_convergence_rate(table: Table, procedure: Procedure, fit: Equilibrium) -> str:
    """Return the warning for a table on which `compute_convergence` returns None."""
    if fit.outcome is Outcome.DEPENDS_ON_START:
        return ""
    if fit.limit is None:
        return "Training never settles: the responses only approach their limits."
    epochs = np.log(10) * _compute_time_constant(table, procedure, fit.limit)
    return (
        "Training may not have settled. The table is too large to integrate the flow, but near the "
        f"equilibrium the slowest gap takes about {epochs:,.0f} epochs at "
        f"learning rate {procedure.learning_rate:g} to shrink tenfold."
    )


def _compute_time_constant(table: Table, procedure: Procedure, limit: FloatArray) -> float:
    """Return the epochs in which the slowest gap near `limit` shrinks by a factor of e."""
    flow = Flow.from_table(table, procedure.rule, procedure.variant)
    # In coordinates scaled by the root of the salience, the flow stays in the row space.
    scale = np.sqrt(flow.salience)
    axes = scale[:, None] * compute_row_space(flow.design * scale)
    eigenvalues = np.linalg.eigvalsh(axes.T @ flow.compute_hessian(flow.design @ limit) @ axes)
    trial_count = float(table.presented.sum())
    epoch_time = procedure.variant.compute_flow_time(trial_count, procedure.learning_rate, 1)
    return 1 / max(float(eigenvalues.min(initial=np.inf) * epoch_time), 1e-12)
