"""The compiled trainer: the algorithm of `reference.train_network`, for many networks at once."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypedDict, Unpack

from numpy.typing import ArrayLike

from oddsproof.common.parallel import Progress, Scheduler
from oddsproof.common.validation import validate_integer
from oddsproof.perceptron.phases import Trials
from oddsproof.perceptron.rules import GRADIENT_DESCENT, Rule
from oddsproof.perceptron.training.config import (
    BOOK_EPOCHS,
    BOOK_LEARNING_RATE,
    BOOK_NETWORKS,
    MAX_EPOCHS,
    MAX_NETWORKS,
    build_config,
    validate_coding,
    validate_tables,
)
from oddsproof.perceptron.training.ensemble import Ensemble
from oddsproof.perceptron.training.scheduling import train_ensembles
from oddsproof.perceptron.variant import STANDARD, Variant

__all__ = ["MAX_EPOCHS", "MAX_NETWORKS", "Ensemble", "TrainingOptions", "train", "train_many"]


class TrainingOptions(TypedDict, total=False):
    """The keywords of `train_many`."""

    variant: Variant
    networks: int
    epochs: int
    learning_rate: float
    seed: int
    start: ArrayLike | None
    coding: tuple[float, float]
    snapshots: Sequence[int]
    count_choices: bool
    jobs: int | None
    scheduler: Scheduler | None
    on_progress: Progress | None


def train(
    table: Trials, rule: Rule | str = GRADIENT_DESCENT, **options: Unpack[TrainingOptions]
) -> Ensemble:
    """Train networks on a table. `train_many` describes the options."""
    return train_many([table], rule, **options)[0]


def train_many(
    tables: Sequence[Trials],
    rule: Rule | str = GRADIENT_DESCENT,
    *,
    variant: Variant = STANDARD,
    networks: int = BOOK_NETWORKS,
    epochs: int = BOOK_EPOCHS,
    learning_rate: float = BOOK_LEARNING_RATE,
    seed: int = 0,
    start: ArrayLike | None = None,
    coding: tuple[float, float] = (0, 1),
    snapshots: Sequence[int] = (),
    count_choices: bool = False,
    jobs: int | None = None,
    scheduler: Scheduler | None = None,
    on_progress: Progress | None = None,
) -> list[Ensemble]:
    """Train `networks` networks on each table, or on each `Phase` separately.

    A network's random numbers depend only on `seed`, its index and its table's index.
    `start` is the initial bias and weights, as (1 + cues) or (networks, 1 + cues); None follows
    `variant.initialization`.
    `coding` is the input for an absent and for a present cue.
    `snapshots` are the epochs after which `history` records the parameters; 0 is before training.
    `count_choices` records an operant rule's `choices`, which adds about 50% to the run time.
    The work runs on `jobs` threads (None is all cores), or on `scheduler`, which is a Dask
    scheduler's address or a `Client`. The tables' counts must be integers.
    """
    config = build_config(rule, variant, networks, epochs, learning_rate, seed)
    config = replace(
        config,
        coding=validate_coding(coding),
        snapshots=tuple(validate_integer("snapshots", epoch, 0, epochs) for epoch in snapshots),
        count_choices=count_choices and config.rule.operant,
    )
    validate_tables(tables, config)
    return train_ensembles(config, tables, start, jobs, scheduler, on_progress)
