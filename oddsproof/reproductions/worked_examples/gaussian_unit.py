"""Perceptrons with a Gaussian unit (Section 8.3.5).

The book names the unit but prints neither it nor its rule. Here it is exp(-π net²), and it descends
half the squared error plus half of target × net², a penalty that is zero at the Gaussian's peak.
"""

from collections.abc import Sequence

import numpy as np

from oddsproof.common.arrays import FloatArray, Numeric
from oddsproof.perceptron.activations import gaussian
from oddsproof.perceptron.reference import INITIAL_WEIGHT_RANGE
from oddsproof.perceptron.table import Table


def compute_gaussian_error(target: Numeric, net_input: Numeric) -> Numeric:
    """Return Eq 1-6 with the Gaussian's slope, minus the gradient of the penalty term."""
    response = gaussian(net_input)
    return (target - response) * -2 * np.pi * net_input * response - target * net_input


def train_gaussian_responses(
    tables: Sequence[Table], *, epochs: int, learning_rate: float, seed: int
) -> FloatArray:
    """Train one network per table, and return the responses, as (tables, patterns).

    The tables must differ only in their rewards. The update is not a `Rule`, because it needs the
    net input, which the response does not determine.
    """
    rng, design = np.random.default_rng(seed), tables[0].design
    inputs = np.repeat(design, tables[0].presented, axis=0)
    targets = np.array([table.trials()[1] for table in tables], dtype=float)
    network_indices = np.arange(len(tables))
    parameters = rng.uniform(
        -INITIAL_WEIGHT_RANGE, INITIAL_WEIGHT_RANGE, (len(tables), design.shape[1])
    )
    parameters[:, 0] = 0
    row_indices = np.tile(np.arange(len(inputs))[:, None], len(tables))
    for _ in range(epochs):
        for trial_indices in rng.permuted(row_indices, axis=0):
            trial_inputs = inputs[trial_indices]
            step = learning_rate * compute_gaussian_error(
                targets[network_indices, trial_indices], np.vecdot(trial_inputs, parameters)
            )
            parameters += step[:, None] * trial_inputs
    return np.asarray(gaussian(parameters @ design.T))
