"""The flow: a rule's mean update, as a differential equation.

    d parameters / d time = salience * (mean of error * (1, *pattern)  -  decay * parameters)

where time is the learning rate times the number of updates, divided by 1 - momentum.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice
from typing import Self

import numpy as np
from numpy.polynomial.legendre import leggauss
from numpy.typing import ArrayLike

from oddsproof.common.arrays import BoolArray, FloatArray, IntArray
from oddsproof.common.errors import InputError
from oddsproof.perceptron.activations import logit
from oddsproof.perceptron.metrics import compute_deviance, compute_squared_error
from oddsproof.perceptron.rules import DELTA, RESCORLA_WAGNER, Rule, find_equivalent_builtin
from oddsproof.perceptron.solver.gradients import (
    NumericalGradients,
    PolynomialGradients,
    build_gradients,
)
from oddsproof.perceptron.solver.linear_algebra import (
    Basis,
    compute_graded_basis,
    compute_row_space,
)
from oddsproof.perceptron.solver.ode import Step, generate_exponential_steps, generate_radau_steps
from oddsproof.perceptron.table import Table
from oddsproof.perceptron.variant import STANDARD, Variant

TRAJECTORY_TOLERANCE = 1e-6  # of the third-order error estimate; the actual error is about 1e-7
MAX_EXPONENTIAL_STEPS = 2000
# A smooth flow takes tens of steps in a later stage. A discontinuous one would never complete it.
MAX_STEPS, MAX_NUMERICAL_STEPS = 50_000, 300


class NoLimitError(InputError):
    """The flow of a user's rule cannot be integrated, or has no limit that can be confirmed."""

    @classmethod
    def from_rule(cls, rule: Rule, cause: str) -> Self:
        return cls(f"rule {rule.name!r} has no prediction on this table: {cause}")


@dataclass(frozen=True)
class Flow:
    """A rule's mean update on a table.

    `design` has a row for each pattern and then, under L2 decay, a unit row for each weight.
    """

    rule: Rule
    design: FloatArray
    rewarded: FloatArray
    """Each row's rewarded trials, as a fraction of all trials."""
    unrewarded: FloatArray
    """The same for the unrewarded trials, multiplied by `unrewarded_scale`."""
    decays: FloatArray
    """Each row's L2 coefficient, which is 0 for a pattern."""
    salience: FloatArray
    """Each parameter's factor of the learning rate."""

    @classmethod
    def from_table(cls, table: Table, rule: Rule, variant: Variant = STANDARD) -> Self:
        trial_count, design = table.presented.sum(), table.design
        unrewarded = variant.scale_error(0, table.unrewarded / trial_count)
        columns = np.array([table.rewarded / trial_count, unrewarded, np.zeros(len(design))])
        if variant.l2:
            decays = variant.get_decay(len(table.cues))[1:]
            design = np.vstack([design, np.eye(design.shape[1])[1:]])
            columns = np.hstack([columns, [0 * decays, 0 * decays, decays]])
        return cls(
            rule, design, columns[0], columns[1], columns[2], variant.get_salience(table.cues)
        )

    @property
    def is_polynomial(self) -> bool:
        """Whether the update keeps its relative precision where a response saturates."""
        return isinstance(self._gradients, PolynomialGradients)

    @cached_property
    def trainable_design(self) -> FloatArray:
        """`design` with zeros in the column of each parameter that never changes."""
        return self.design if self.salience.all() else self.design * (self.salience > 0)

    def select_patterns(self, mask: BoolArray | IntArray) -> Self:
        arrays = self.design[mask], self.rewarded[mask], self.unrewarded[mask], self.decays[mask]
        return type(self)(self.rule, *arrays, self.salience)

    def scale_weights(self, factors: FloatArray) -> Self:
        return replace(self, rewarded=self.rewarded * factors, unrewarded=self.unrewarded * factors)

    def sample_patterns(self, sample_size: int) -> Self:
        """Return an unbiased approximation on about `sample_size` patterns, sampled by leverage."""
        weights, design = self.rewarded + self.unrewarded, self.trainable_design
        inverse_gram = np.linalg.pinv((design.T * weights) @ design, 1e-13, hermitian=True)
        leverage = weights * np.einsum("ij,ij->i", design @ inverse_gram, design)
        probabilities = np.minimum(sample_size * leverage / (leverage.sum() or 1), 1)
        probabilities[self.decays > 0] = 1
        is_sampled = np.random.default_rng(0).random(len(probabilities)) < probabilities
        return self.select_patterns(is_sampled).scale_weights(1 / probabilities[is_sampled])

    def compute_negative_gradients(self, net_inputs: FloatArray) -> FloatArray:
        """Return the negative gradient of the mean loss with respect to each row's net input."""
        updates = self._gradients.compute_updates(net_inputs)
        mean_updates: FloatArray = self.unrewarded * updates[0] + self.rewarded * updates[1]
        return mean_updates - self.decays * net_inputs

    def compute_curvatures(self, net_inputs: FloatArray) -> FloatArray:
        """Return the second derivative of the mean loss with respect to each row's net input."""
        curvatures = self._gradients.compute_curvatures(net_inputs)
        return np.asarray(
            self.unrewarded * curvatures[0] + self.rewarded * curvatures[1] + self.decays
        )

    def compute_hessian(self, net_inputs: FloatArray) -> FloatArray:
        """Return the Hessian of the mean loss with respect to the bias and the weights."""
        return np.asarray((self.design.T * self.compute_curvatures(net_inputs)) @ self.design)

    @cached_property
    def row_basis(self) -> Basis:
        axes = compute_row_space(self.trainable_design)
        return Basis(axes, self.trainable_design @ axes).apply_salience(self.salience)

    def build_graded_basis(self, net_inputs: FloatArray) -> Basis:
        priorities = np.abs(self.compute_curvatures(net_inputs))
        return compute_graded_basis(self.trainable_design, priorities).apply_salience(self.salience)

    def generate_steps(self, start: FloatArray, tolerance: float) -> Iterator[Step]:
        """Yield the steps of the trajectory from `start`: forever, or none if nothing can change.

        The trajectory is integrated in stages, each from t = 0 and y = 0, so that float64 resolves
        a fast transient at a late time. After the first, they use a graded basis.
        """
        if not self.row_basis.axes.size:
            return
        method, basis = partial(generate_exponential_steps, tolerance=tolerance), self.row_basis
        growth, max_steps = (1e4, MAX_STEPS) if self.is_polynomial else (10, MAX_NUMERICAL_STEPS)
        step = Step(0.0, start, lambda _: start)
        stage = self._generate_stage(method, basis, step)
        for step in islice(stage, MAX_EXPONENTIAL_STEPS):
            yield step
        while True:
            method = partial(
                generate_radau_steps, tolerance=1e-5, duration=growth * max(step.time, 1)
            )
            stage = self._generate_stage(
                method, self.build_graded_basis(self.design @ step.value), step
            )
            step_count = 0
            for step in islice(stage, max_steps):
                step_count += 1
                yield step
            if step_count in (0, max_steps):
                raise NoLimitError.from_rule(self.rule, "its mean update is not smooth")

    def _generate_stage(
        self, method: Callable[..., Iterator[Step]], basis: Basis, origin: Step
    ) -> Iterator[Step]:
        net_inputs, coordinates = self.design @ origin.value, basis.coordinates

        def compute_velocity(offset: FloatArray) -> FloatArray:
            return self._check_finite(
                self.compute_negative_gradients(net_inputs + coordinates @ offset) @ coordinates
            )

        def compute_jacobian(offset: FloatArray) -> FloatArray:
            curvatures = self.compute_curvatures(net_inputs + coordinates @ offset)
            return self._check_finite(-basis.compute_hessian(curvatures))

        def interpolate(step: Step, times: FloatArray) -> FloatArray:
            return origin.value + step.interpolate(times - origin.time) @ basis.axes.T

        for step in method(compute_velocity, compute_jacobian, coordinates.shape[1]):
            parameters = origin.value + basis.axes @ step.value
            yield Step(origin.time + step.time, parameters, partial(interpolate, step))

    def _check_finite(self, values: FloatArray) -> FloatArray:
        if not np.abs(values).max() < 1e100:
            raise NoLimitError.from_rule(self.rule, "its mean update grows without bound")
        return values

    @cached_property
    def _gradients(self) -> PolynomialGradients | NumericalGradients:
        return build_gradients(self.rule)


def compute_trajectory(
    table: Table,
    rule: Rule,
    times: ArrayLike,
    start: ArrayLike | None = None,
    variant: Variant = STANDARD,
) -> FloatArray:
    """Return the parameters at the ascending `times`: (times, 1 + cues).

    A time is the learning rate times the epochs. `start=None` is zero.
    """
    times = variant.compute_flow_time(float(table.presented.sum()), 1, np.ravel(times) + 0.0)
    origin = variant.resolve_start(start, len(table.cues))
    trajectory, index = np.tile(origin, (len(times), 1)), np.searchsorted(times, 0, "right")
    steps = Flow.from_table(table, rule, variant).generate_steps(origin, TRAJECTORY_TOLERANCE)
    while index < len(times) and (step := next(steps, None)):
        if (stop := np.searchsorted(times, step.time, "right")) > index:
            trajectory[index:stop], index = step.interpolate(times[index:stop]), stop
    return trajectory


def compute_loss(
    table: Table, rule: Rule, responses: FloatArray, log_odds: FloatArray | None = None
) -> float:
    """Return the loss that the flow minimizes, relative to a perfect fit.

    Pass a fit's `log_odds` to keep the cross-entropy finite where a response rounds to 1. The loss
    is NaN unless the activation is logistic or linear, as only their inverses are known.
    """
    builtin, rates = find_equivalent_builtin(rule), table.observed
    if builtin == RESCORLA_WAGNER:
        return compute_squared_error(table, responses) / 2
    if builtin == DELTA:
        return compute_deviance(table, responses, log_odds) / 2
    if builtin:
        # Integrate -update / slope from the observed rate to the response. The integrand is a
        # polynomial of degree at most 2, so two-point Gauss quadrature is exact.
        nodes, weights = leggauss(2)
        half_widths = (responses - rates) / 2
        points = np.clip(rates + half_widths * (1 + nodes[:, None]), 1e-300, 1 - 1e-16)
        integrand = -builtin.compute_expected_update(rates, points) / (points * (1 - points))
        return float(table.presented @ (half_widths * (weights @ integrand)))
    if rule.activation.is_logistic:
        with np.errstate(divide="ignore"):
            bounds = np.clip(
                [logit(rates), logit(responses) if log_odds is None else log_odds], -36, 36
            )
    elif rule.activation.is_linear:
        bounds = np.array([rates, responses])
    else:
        return np.nan
    flow, half_widths = Flow.from_table(table, rule), (bounds[1] - bounds[0]) / 2
    mean_loss = -sum(
        weight * half_widths @ flow.compute_negative_gradients(bounds[0] + half_widths * (1 + node))
        for node, weight in zip(*leggauss(64), strict=True)
    )
    return float(mean_loss * table.presented.sum())
