"""The unoptimized reference trainer, against which the oracle and the kernels are checked."""

import random
from collections.abc import Sequence
from itertools import batched
from math import sumprod

import numpy as np

from oddsproof.common.arrays import FloatArray, IntArray
from oddsproof.perceptron.rules import Rule
from oddsproof.perceptron.variant import STANDARD, Variant, apply_update

INITIAL_WEIGHT_RANGE = 0.1  # initial weights are uniform in ± this; the initial bias is 0


def sample_initial_parameters(
    generator: np.random.Generator, network_count: int, cue_count: int
) -> FloatArray:
    """Return a zero bias and uniform weights for each network: (networks, 1 + cues)."""
    shape = network_count, 1 + cue_count
    parameters = generator.uniform(-INITIAL_WEIGHT_RANGE, INITIAL_WEIGHT_RANGE, shape)
    parameters[:, 0] = 0
    return parameters


def sample_epoch_orders(
    generator: np.random.Generator, network_count: int, row_count: int, epoch_count: int = 1
) -> IntArray:
    """Return each network's row indices, shuffled in each epoch: (networks, epochs * rows)."""
    row_indices = np.broadcast_to(np.arange(row_count), (network_count, epoch_count, row_count))
    return generator.permuted(row_indices, axis=-1).reshape(network_count, -1)


class Network:
    """One network's parameters (the bias, then the weights) and their velocities."""

    def __init__(
        self, rule: Rule, variant: Variant, learning_rate: float, parameters: Sequence[float]
    ) -> None:
        self._rule, self._variant = rule, variant
        cue_count = len(parameters) - 1
        self._settings = (
            variant.get_decay(cue_count).tolist(),
            [variant.momentum] * len(parameters),
            (learning_rate * variant.get_salience(cue_count)).tolist(),
        )
        self.parameters = [parameters[0] if variant.bias else 0.0, *parameters[1:]]
        self.velocities = [0.0] * len(parameters)

    def train_epoch(
        self,
        inputs: Sequence[Sequence[float]],
        targets: Sequence[float],
        draws: Sequence[float] | None,
    ) -> None:
        """Train on the rows in order. `draws` is as for `replay_trials`."""
        batch_size = self._variant.get_batch_size(len(inputs))
        for batch in batched(range(len(inputs)), batch_size, strict=False):
            gradient = [0.0] * len(self.parameters)
            for index in batch:
                row, draw = (1, *inputs[index]), None if draws is None else draws[index]
                error = self._compute_error(row, targets[index], draw) / len(batch)
                gradient = [total + error * x for total, x in zip(gradient, row, strict=True)]
            state = self.parameters, self.velocities, gradient
            updates = map(apply_update, *state, *self._settings, strict=True)
            self.parameters, self.velocities = map(list, zip(*updates, strict=True))

    def _compute_error(self, row: Sequence[float], target: float, draw: float | None) -> float:
        # A rule is a NumPy function, and `~`, `+` and `/` differ on Python's own scalars.
        response = np.float64(self._rule.activation(np.float64(sumprod(self.parameters, row))))
        if draw is not None and draw > self._rule.update_probability(response):
            return 0.0
        error = float(self._rule.error(np.float64(target), response))
        return float(self._variant.scale_error(target, error))


def replay_trials(
    rule: Rule,
    parameters: Sequence[float],
    inputs: Sequence[Sequence[float]],
    targets: Sequence[float],
    learning_rate: float,
    draws: Sequence[float] | None = None,
    variant: Variant = STANDARD,
) -> list[float]:
    """Train on each row once, in order. `parameters` is the bias, then the weights.

    A row has an error only if its draw is at most the rule's update probability. If `draws` is
    None, every row does.
    """
    network = Network(rule, variant, learning_rate, parameters)
    network.train_epoch(inputs, targets, draws)
    return network.parameters


def train_network(
    rule: Rule,
    inputs: Sequence[Sequence[float]],
    targets: Sequence[float],
    *,
    epochs: int,
    learning_rate: float,
    seed: int,
    variant: Variant = STANDARD,
    start: Sequence[float] | None = None,
) -> list[float]:
    """Train one network. `start` is the bias and the weights; None follows the variant."""
    generator, row_count = random.Random(seed), len(inputs)
    if start is None:
        weight_range = INITIAL_WEIGHT_RANGE if variant.initialization != "zero" else 0.0
        start = [0.0, *(generator.uniform(-weight_range, weight_range) for _ in inputs[0])]
    network = Network(rule, variant, learning_rate, start)
    for _ in range(epochs):
        order = (
            generator.sample(range(row_count), row_count) if variant.shuffle else range(row_count)
        )
        draws = [generator.random() for _ in order] if rule.operant else None
        network.train_epoch([inputs[i] for i in order], [targets[i] for i in order], draws)
    return network.parameters
