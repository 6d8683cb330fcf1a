"""Partition networks into SIMD batches, train the batches and collect the results."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import ArrayLike

from oddsproof.common.arrays import FloatArray, IntArray
from oddsproof.common.errors import InputError
from oddsproof.common.parallel import Progress, Scheduler, Steps, resolve_thread_count, run_chunks
from oddsproof.perceptron.phases import Trials, get_table
from oddsproof.perceptron.rules import RESCORLA_WAGNER
from oddsproof.perceptron.training.config import (
    MAX_MAGNITUDE,
    TrainingConfig,
    count_trials,
    get_trial_dtype,
    validate_start,
)
from oddsproof.perceptron.training.ensemble import Ensemble

_SIMD_WIDTHS = (1, 8, 16, 24)  # each is compiled on first use
_MAX_BUFFER_BYTES = 2**27  # for the trial buffers of a batch of more than one network
_MIN_LONG_RUN_TRIALS = 10**7  # for each network; takes about as long as compiling another width
_TRIALS_PER_STEP = 2**17  # between checks for cancellation


def train_ensembles(
    config: TrainingConfig,
    tables: Sequence[Trials],
    start: ArrayLike | None,
    jobs: int | None,
    scheduler: Scheduler | None,
    on_progress: Progress | None,
    start_velocities: FloatArray | None = None,
) -> list[Ensemble]:
    """Return an ensemble for each table, in order. `start_velocities` is (networks, 1 + cues)."""
    if start is None and config.variant.initialization == "given":
        raise InputError("initialization='given' requires start, the initial bias and weights")
    indices_by_shape = defaultdict(list)
    for index, table in enumerate(tables):
        salience = tuple(config.variant.get_salience(table.cues))
        indices_by_shape[salience, count_trials(table)].append(index)
    groups = [
        _TableGroup(config, tables, indices, start, start_velocities)
        for indices in indices_by_shape.values()
    ]
    thread_count = resolve_thread_count(jobs) if scheduler is None else 1
    batches = [(group, rows) for group in groups for rows in group.partition_networks(thread_count)]
    results = run_chunks(
        _train_batch,
        (group.build_task(rows) for group, rows in batches),
        total=(config.epochs + 1) * config.network_count * sum(map(count_trials, tables)),
        jobs=jobs,
        scheduler=scheduler,
        on_progress=on_progress,
    )
    with closing(results):
        for (group, rows), (checkpoints, velocities, choices) in zip(batches, results, strict=True):
            group.checkpoints[:, rows], group.velocities[rows] = checkpoints, velocities
            group.choices += choices
    ensembles = dict(chain.from_iterable(group.build_ensembles() for group in groups))
    return [ensembles[index] for index in range(len(tables))]


@dataclass(frozen=True)
class _BatchTask:
    """The input of one batch. Every field but `config` has an element for each network."""

    config: TrainingConfig
    tables: list[Trials]
    table_indices: IntArray
    network_indices: IntArray
    initial_parameters: FloatArray | None
    initial_velocities: FloatArray


class _TableGroup:
    """Tables with equal cue counts, saliences and trial counts, whose networks can share a batch.

    Each network has a row, in order of table.
    """

    def __init__(
        self,
        config: TrainingConfig,
        tables: Sequence[Trials],
        table_indices: list[int],
        start: ArrayLike | None,
        start_velocities: FloatArray | None,
    ) -> None:
        self._config, self._tables, self._table_indices = config, tables, np.array(table_indices)
        first_table = tables[table_indices[0]]
        self._cue_count, self._trial_count = len(first_table.cues), count_trials(first_table)
        shape = config.network_count, 1 + self._cue_count
        if start is None and config.variant.initialization == "zero":
            start = np.zeros(shape[1])
        self._start = None if start is None else validate_start(start, shape)
        self._row_count = len(table_indices) * config.network_count
        self.checkpoints = np.empty((len(config.checkpoint_epochs), self._row_count, shape[1]))
        velocities = np.zeros(shape) if start_velocities is None else start_velocities
        self.velocities = np.tile(velocities, (len(table_indices), 1))
        self.choices: list[IntArray] = []

    def partition_networks(self, thread_count: int) -> list[slice]:
        """Return row ranges of the widest SIMD width that fits `_MAX_BUFFER_BYTES`.

        For a long run, use the narrowest width that covers all rows with `thread_count` batches.
        """
        from oddsproof.perceptron.kernels.compilation import has_wide_registers

        lane_bytes = 2 * self._trial_count * get_trial_dtype(self._cue_count).itemsize
        max_width, row_count = max(_MAX_BUFFER_BYTES // lane_bytes, 1), self._row_count
        widths = [width for width in _SIMD_WIDTHS if width <= max_width]
        if row_count > _SIMD_WIDTHS[-1] and not has_wide_registers():  # the widest would spill
            widths = widths[: len(_SIMD_WIDTHS) - 1]
        if self._trial_count * self._config.epochs >= _MIN_LONG_RUN_TRIALS:
            widths = [width for width in widths if width * thread_count >= row_count][:1] or widths
        width = widths[-1]
        return [slice(row, min(row + width, row_count)) for row in range(0, row_count, width)]

    def build_task(self, rows: slice) -> _BatchTask:
        row_indices = np.arange(rows.start, rows.stop)
        member_indices, network_indices = np.divmod(row_indices, self._config.network_count)
        table_indices = self._table_indices[member_indices]
        tables = [self._tables[index] for index in table_indices]
        start = None if self._start is None else self._start[network_indices]
        indices = table_indices + self._config.first_table_index, network_indices
        return _BatchTask(self._config, tables, *indices, start, self.velocities[rows])

    def build_ensembles(self) -> Iterator[tuple[int, Ensemble]]:
        """Yield each table's index and its ensemble."""
        config, network_count = self._config, self._config.network_count
        snapshot_indices = [
            bisect_left(config.checkpoint_epochs, epoch) for epoch in config.snapshots
        ]
        settings = config.rule, config.epochs, config.coding
        for member_index, table_index in enumerate(self._table_indices.tolist()):
            rows = slice(member_index * network_count, (member_index + 1) * network_count)
            choices = np.array(self.choices[rows]) if config.count_choices else None
            results = self.checkpoints[-1, rows], self.checkpoints[snapshot_indices, rows], choices
            table = get_table(self._tables[table_index])
            yield table_index, Ensemble(table, *settings, *results, self.velocities[rows])


def _train_batch(task: _BatchTask) -> Steps[tuple[FloatArray, FloatArray, list[IntArray]]]:
    """Return the parameters (checkpoints, networks, 1 + cues), final velocities and choices."""
    from oddsproof.perceptron.kernels import randomness
    from oddsproof.perceptron.training.network_batch import NetworkBatch

    config, network_count = task.config, len(task.tables)
    cue_count, trial_count = len(task.tables[0].cues), count_trials(task.tables[0])
    width = min(width for width in _SIMD_WIDTHS if width >= network_count)
    lanes = np.arange(width) % network_count  # unused lanes duplicate a network
    keys = randomness.derive_network_keys(config.seed, task.table_indices, task.network_indices)
    if (start := task.initial_parameters) is None:
        start = randomness.generate_initial_parameters(keys, cue_count)
    tables = [task.tables[lane] for lane in lanes]
    start = config.variant.resolve_start(start, cue_count)
    batch = NetworkBatch(config, tables, keys[lanes], start[lanes], task.initial_velocities[lanes])

    checkpoints = np.empty((len(config.checkpoint_epochs), network_count, 1 + cue_count))
    for index, epoch in enumerate(config.checkpoint_epochs):
        stop_counter = int((epoch + 1) * trial_count)
        while step := min(stop_counter - batch.trial_counter, _TRIALS_PER_STEP):
            batch.advance_to(batch.trial_counter + step)
            checkpoints[index], velocities = (rows[:network_count] for rows in batch.get_state())
            _check_divergence(checkpoints[index], config, tables[0].cues)
            yield step * network_count
    return checkpoints, velocities, batch.choices[:network_count]


def _check_divergence(parameters: FloatArray, config: TrainingConfig, cues: Sequence[str]) -> None:
    if (np.abs(parameters) <= MAX_MAGNITUDE).all():
        return
    message = f"{config.rule.name} diverges at learning rate {config.learning_rate:g}"
    variant = config.variant
    if config.rule.is_equivalent_to(RESCORLA_WAGNER) and not (variant.momentum or variant.l2):
        # An update that changes the response by more than twice the error increases the error.
        salience, max_input = variant.get_salience(cues), max(map(abs, config.coding))
        max_gain = salience[0] + salience[1:].sum() * max_input**2
        max_rate = 2 / (max_gain * max(variant.unrewarded_scale, 1))
        message += f": its weights grow without bound. Any rate below {max_rate:.3g} is safe here"
    raise InputError(message)
