"""Train networks on phases in sequence, beside the flow's prediction."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import accumulate

import numpy as np

from oddsproof.common.arrays import FloatArray, IntArray
from oddsproof.common.errors import InputError
from oddsproof.common.parallel import Progress, Scheduler
from oddsproof.perceptron.phases import Phase
from oddsproof.perceptron.rules import GRADIENT_DESCENT, Rule
from oddsproof.perceptron.solver.flow import NoLimitError, compute_trajectory
from oddsproof.perceptron.training.config import (
    BOOK_LEARNING_RATE,
    BOOK_NETWORKS,
    TrainingConfig,
    build_config,
    count_trials,
    validate_tables,
)
from oddsproof.perceptron.training.ensemble import Ensemble
from oddsproof.perceptron.training.scheduling import train_ensembles
from oddsproof.perceptron.variant import STANDARD, Variant

MAX_PHASES = 1000
MAX_SNAPSHOTS = 100  # in each phase, besides its start
MAX_HISTORY_VALUES = 10**7  # over all phases; very many networks get fewer snapshots


@dataclass(frozen=True, eq=False)
class PhaseResult:
    phase: Phase
    ensemble: Ensemble
    """The networks at the end of the phase. `history` has a snapshot for each of `trial_counts`."""
    trial_counts: IntArray
    """The number of trials since the phase began, ascending from 0 to all of them."""
    flow: FloatArray | None
    """The predicted parameters: (snapshots, 1 + cues). None if the flow cannot be integrated."""


def train_phases(
    phases: Sequence[Phase],
    rule: Rule | str = GRADIENT_DESCENT,
    *,
    variant: Variant = STANDARD,
    networks: int = BOOK_NETWORKS,
    epochs: int = 1,
    learning_rate: float = BOOK_LEARNING_RATE,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: Scheduler | None = None,
    on_progress: Progress | None = None,
) -> list[PhaseResult]:
    """Train on each phase for `epochs`, from the parameters and velocities after the last one.

    The keywords are those of `train_many`. The flow starts at zero.
    """
    config = build_config(rule, variant, networks, epochs, learning_rate, seed)
    _validate_phases(phases, config)
    value_count = len(phases) * config.network_count * (1 + len(phases[0].cues))
    snapshot_count = int(np.clip(MAX_HISTORY_VALUES // value_count, 1, MAX_SNAPSHOTS))
    totals = [0, *accumulate(map(count_trials, phases))]
    results: list[PhaseResult] = []
    for index, phase in enumerate(phases):
        epoch_size, last = count_trials(phase), results[-1] if results else None
        steps = range(snapshot_count + 1)
        trial_counts = sorted({config.epochs * epoch_size * i // snapshot_count for i in steps})
        snapshots = tuple(Fraction(count, epoch_size) for count in trial_counts)
        (ensemble,) = train_ensembles(
            replace(config, snapshots=snapshots, first_table_index=index),
            [phase],
            last.ensemble.parameters if last else None,
            jobs,
            scheduler,
            on_progress
            and _scale_progress(on_progress, *np.divide(totals[index : index + 2], totals[-1])),
            last.ensemble.velocities if last else None,
        )
        flow = _predict_phase(phase, config, np.array(snapshots, dtype=float), last)
        results.append(PhaseResult(phase, ensemble, np.array(trial_counts), flow))
    return results


def _validate_phases(phases: Sequence[Phase], config: TrainingConfig) -> None:
    if not 1 <= len(phases) <= MAX_PHASES:
        raise InputError(f"there must be 1 to {MAX_PHASES:,} phases, got {len(phases):,}")
    for phase in phases:
        if phase.cues != phases[0].cues:
            raise InputError(
                f"phase {phase.name!r} must have the cues {list(phases[0].cues)} of the first "
                f"phase, got {list(phase.cues)}"
            )
    validate_tables(phases, replace(config, snapshots=(0, config.epochs)))


def _scale_progress(on_progress: Progress, start: float, stop: float) -> Progress:
    return lambda fraction: on_progress((1 - fraction) * start + fraction * stop)


def _predict_phase(
    phase: Phase, config: TrainingConfig, epochs: FloatArray, last: PhaseResult | None
) -> FloatArray | None:
    start = None
    if last:
        if last.flow is None:
            return None
        start = last.flow[-1]
    table, times = phase.get_weighted_table(config.variant), config.learning_rate * epochs
    try:
        return compute_trajectory(table, config.rule, times, start, config.variant)
    except NoLimitError:
        return None
