"""The training configuration, its limits and its validation."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from oddsproof.common.arrays import FloatArray
from oddsproof.common.errors import InputError
from oddsproof.common.validation import (
    validate_integer,
    validate_numeric_array,
    validate_positive_number,
)
from oddsproof.perceptron.phases import Trials, get_table
from oddsproof.perceptron.rules import Rule, resolve_rule
from oddsproof.perceptron.variant import Variant

if TYPE_CHECKING:
    from fractions import Fraction

BOOK_NETWORKS, BOOK_EPOCHS, BOOK_LEARNING_RATE = 20, 2500, 0.05

MAX_NETWORKS = 10**6
MAX_EPOCHS = 10**9
MAX_LEARNING_RATE = 1000
MAX_EPOCH_TRIALS = 10**8  # each network stores an epoch's trials
MAX_STORED_VALUES = 10**8  # parameters and choices in all, over tables, networks and snapshots
MAX_COUNTED_CUES = 16  # choices have a counter for every possible pattern
MAX_MAGNITUDE = 1e100  # of a parameter or an input, so that products of three stay finite


@dataclass(frozen=True)
class TrainingConfig:
    rule: Rule
    variant: Variant
    network_count: int
    epochs: int
    learning_rate: float
    seed: int
    coding: tuple[float, float] = (0.0, 1.0)
    snapshots: tuple[int | Fraction, ...] = ()
    """The epochs after which parameters are recorded. A fraction stops within an epoch."""
    count_choices: bool = False
    first_table_index: int = 0
    """Added to each table's index in its random keys, so that phases have independent orders."""

    @cached_property
    def checkpoint_epochs(self) -> list[int | Fraction]:
        """The distinct snapshots and the last epoch, in ascending order."""
        return sorted({*self.snapshots, self.epochs})


def build_config(
    rule: Rule | str, variant: Variant, networks: int, epochs: int, learning_rate: float, seed: int
) -> TrainingConfig:
    """Validate the arguments that all training has."""
    if not isinstance(variant, Variant):
        raise InputError(f"variant must be a Variant, got {variant!r}")
    return TrainingConfig(
        resolve_rule(rule),
        variant,
        validate_integer("networks", networks, 1, MAX_NETWORKS),
        validate_integer("epochs", epochs, 0, MAX_EPOCHS),
        validate_learning_rate(learning_rate),
        validate_integer("seed", seed, 0),
    )


def count_trials(trials: Trials) -> int:
    return int(trials.presented.sum())


def get_trial_dtype(cue_count: int) -> np.dtype[Any]:
    """Return the smallest unsigned type with a bit for each cue and one for the target."""
    return np.min_scalar_type(2**cue_count)


def validate_learning_rate(learning_rate: object) -> float:
    return validate_positive_number("learning_rate", learning_rate, MAX_LEARNING_RATE)


def _validate_magnitudes(name: str, values: ArrayLike) -> FloatArray:
    array = validate_numeric_array(name, values).astype(float)
    if (invalid := array[~(np.abs(array) <= MAX_MAGNITUDE)]).size:
        raise InputError(f"{name} must be within {MAX_MAGNITUDE} of zero, got {invalid[0]}")
    return array


def validate_coding(coding: ArrayLike) -> tuple[float, float]:
    inputs = _validate_magnitudes("coding", coding)
    if inputs.shape != (2,):
        raise InputError(f"coding must be the inputs (absent, present), got shape {inputs.shape}")
    return float(inputs[0]), float(inputs[1])


def validate_start(start: ArrayLike, shape: tuple[int, int]) -> FloatArray:
    """Return `start` broadcast to `shape`, which is (networks, 1 + cues)."""
    parameters = _validate_magnitudes("start", start)
    if parameters.shape not in (shape[1:], shape):
        raise InputError(
            f"start must be the bias and then the weights, with shape {shape[1:]} or {shape}, "
            f"got {parameters.shape}"
        )
    return np.broadcast_to(parameters, shape)


def validate_tables(trials: Sequence[Trials], config: TrainingConfig) -> None:
    """Require integer counts, the cues of the variant's salience, and sizes within the limits."""
    tables = list(map(get_table, trials))
    for rows, table in zip(trials, tables, strict=True):
        config.variant.get_salience(table.cues)
        is_float = rows.presented.dtype.kind == "f" or rows.rewarded.dtype.kind == "f"
        if is_float and (fractional := np.flatnonzero(rows.presented % 1 + rows.rewarded % 1)).size:
            index = fractional[0]
            raise InputError(
                "training requires integer counts, but pattern "
                f"{''.join(map(str, rows.patterns[index]))} has presented={rows.presented[index]}, "
                f"rewarded={rows.rewarded[index]}; `predict` accepts weighted counts"
            )
        if (trial_count := count_trials(table)) > MAX_EPOCH_TRIALS:
            raise InputError(
                f"a table of {trial_count:,} trials is too large to train on; "
                f"the limit is {MAX_EPOCH_TRIALS:,}"
            )
        if config.count_choices and len(table.cues) > MAX_COUNTED_CUES:
            raise InputError(
                f"count_choices supports at most {MAX_COUNTED_CUES} cues, got {len(table.cues)}"
            )
    parameter_count = (1 + len(config.snapshots)) * sum(1 + len(table.cues) for table in tables)
    counter_count = config.count_choices * sum(len(table.patterns) for table in tables)
    if (
        value_count := config.network_count * (parameter_count + counter_count)
    ) > MAX_STORED_VALUES:
        raise InputError(
            f"networks={config.network_count:,} with {len(config.snapshots):,} snapshots would "
            f"store {value_count:,} values; the limit is {MAX_STORED_VALUES:,}"
        )
