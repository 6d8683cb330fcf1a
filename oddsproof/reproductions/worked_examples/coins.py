"""The two coins of Chapter 2. As in Tables 2-2 and 2-3, the first cue is the biased coin."""

import numpy as np

from oddsproof.common.arrays import FloatArray
from oddsproof.perceptron.activations import logistic
from oddsproof.perceptron.rules import GRADIENT_DESCENT
from oddsproof.perceptron.solver.flow import compute_trajectory
from oddsproof.perceptron.table import Table
from oddsproof.perceptron.training import train
from oddsproof.reproductions import printed

LEARNING_RATE = 0.1
PHASE_EPOCHS = 150  # epochs before the reversal, and after it
NETWORK_COUNT = 256
COINS = ("fair", "biased")  # the patterns 01 and 10, in a table's order


def read_training_set(*, swapped: bool = False) -> Table:
    """Read Table 2-1. With `swapped`, exchange the coins' probabilities."""
    rows = printed.read_rows("coin_training_set")
    units = ("a1", "a2") if swapped else ("a2", "a1")
    inputs = [[int(row[unit]) for unit in units] for row in rows]
    return Table.from_trials(inputs, [row.get_value("target").value for row in rows])


def train_history(
    seed: int,
    *,
    reversal: bool,
    initial_parameters: FloatArray | None = None,
    initial_epoch: int = 0,
) -> FloatArray:
    """Return the parameters from `initial_epoch` to 300, as (epochs, networks, parameters).

    If `initial_parameters` is None, the networks are initialized randomly, as in the book.
    """
    history: list[FloatArray] = []
    for phase, epoch_count in enumerate((PHASE_EPOCHS - initial_epoch, PHASE_EPOCHS)):
        ensemble = train(
            read_training_set(swapped=reversal and phase == 1),
            networks=NETWORK_COUNT,
            epochs=epoch_count,
            learning_rate=LEARNING_RATE,
            seed=seed + phase,
            start=initial_parameters,
            snapshots=range(phase, epoch_count + 1),
            jobs=1,
        )
        history.append(ensemble.history)
        initial_parameters = ensemble.parameters
    return np.concatenate(history)


def compute_flow(*, reversal: bool) -> FloatArray:
    """Return the mean trajectory from zero weights, for epochs 0 to 300."""
    times = LEARNING_RATE * np.arange(1, PHASE_EPOCHS + 1)
    first_phase = compute_trajectory(read_training_set(), GRADIENT_DESCENT, times)
    second_phase = compute_trajectory(
        read_training_set(swapped=reversal), GRADIENT_DESCENT, times, first_phase[-1]
    )
    return np.concatenate([np.zeros((1, 3)), first_phase, second_phase])


def compute_responses(parameters: FloatArray) -> FloatArray:
    """Return the responses to the initially fair coin and to the initially biased coin."""
    return np.asarray(logistic(parameters @ read_training_set().design.T))


def get_head_probabilities(*, reversal: bool) -> FloatArray:
    """Return P(heads) for epochs 0 to 300, with shape (epochs, coins)."""
    phase_probabilities = [
        read_training_set().observed,
        read_training_set(swapped=reversal).observed,
    ]
    return np.repeat(phase_probabilities, [PHASE_EPOCHS + 1, PHASE_EPOCHS], axis=0)
