"""`train`: networks trained on a user's table, in one phase or in several."""

import shlex
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from oddsproof.analysis.prediction import Prediction, PredictOptions
from oddsproof.analysis.procedure import Procedure, parse_options
from oddsproof.analysis.training_results import PhasedTraining, Training
from oddsproof.common.errors import InputError
from oddsproof.common.parallel import Progress, Scheduler
from oddsproof.common.validation import validate_integer
from oddsproof.perceptron import training as trainer
from oddsproof.perceptron.phases import Phase, parse_design
from oddsproof.perceptron.rules import GRADIENT_DESCENT, Rule
from oddsproof.perceptron.table import Table
from oddsproof.perceptron.training.config import BOOK_EPOCHS, BOOK_LEARNING_RATE, BOOK_NETWORKS
from oddsproof.perceptron.training.phases import train_phases
from oddsproof.readers import Data, ReadOptions, ReadResult, read_source
from oddsproof.readers.result import OrderedRows

MAX_RESPONSES = 10**8  # networks times patterns; they are all stored, and all printed as JSON
_MAX_SNAPSHOTS = 30  # for the learning curves
_MAX_STORED_PARAMETERS = 10**7  # over all snapshots, so very many networks get fewer snapshots


def train(
    data: Data | None = None,
    rule: Rule | str = GRADIENT_DESCENT,
    *,
    phase: str | None = None,
    design: str | None = None,
    networks: int = BOOK_NETWORKS,
    epochs: int | None = None,
    learning_rate: float = BOOK_LEARNING_RATE,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: Scheduler | None = None,
    on_progress: Progress | None = None,
    **options: Unpack[PredictOptions],
) -> Training:
    """Train networks on a table as the book does. `data` and `options` are as for `predict`.

    `phase` names a column of `data`, and `design` (such as "20A+ | 20AB+") replaces `data`. With
    either, phases are trained in order, and `epochs=None` is 1 for each phase in place of 2,500.
    The result depends on `seed`, and not on `jobs`, the number of threads (None is all cores), or
    on `scheduler`, a Dask address or `Client`. `on_progress` gets the completed fraction.
    """
    if epochs is None:
        epochs = BOOK_EPOCHS if phase is None and design is None else 1
    procedure, read_options = parse_options(rule, epochs, learning_rate, options)
    networks = validate_integer("networks", networks, 1, trainer.MAX_NETWORKS)
    seed = validate_integer("seed", seed, 0)
    source, phases = _load_phases(data, phase, design, procedure, read_options)
    table = source.table
    validate_integer("networks for this table", networks, 1, MAX_RESPONSES // len(table.patterns))
    settings: dict[str, Any] = {
        "variant": procedure.variant,
        "networks": networks,
        "epochs": procedure.epochs,
        "learning_rate": procedure.learning_rate,
        "seed": seed,
        "jobs": jobs,
        "scheduler": scheduler,
        "on_progress": on_progress,
    }
    if phases:
        results = train_phases(phases, procedure.rule, **settings)
        ensemble = replace(results[-1].ensemble, table=table)
        prediction = Prediction(source, procedure)
        return PhasedTraining(source, procedure, prediction, ensemble, seed, (), results)
    rows = _build_phase("", table, source.rows)
    prediction = Prediction(source, procedure, rows.get_weighted_table(procedure.variant))
    max_snapshots = _MAX_STORED_PARAMETERS // (networks * (1 + len(table.cues)))
    snapshot_epochs = np.geomspace(epochs, 1, np.clip(max_snapshots, 1, _MAX_SNAPSHOTS))
    snapshots = sorted({round(epoch) for epoch in snapshot_epochs.tolist()})
    ensemble = trainer.train(rows, procedure.rule, snapshots=snapshots, **settings)
    return Training(source, procedure, prediction, ensemble, seed, snapshots)


def _load_phases(
    data: Data | None,
    phase: str | None,
    design: str | None,
    procedure: Procedure,
    read_options: ReadOptions,
) -> tuple[ReadResult, list[Phase]]:
    """Return all the trials, and the phases. There are none without `phase` or `design`."""
    if design is not None:
        if data is not None or phase is not None or any(read_options.values()):
            raise InputError("--design gives all the trials, so it takes no file or column option")
        phases = parse_design(design)
        fields = ((each.patterns, each.presented, each.rewarded) for each in phases)
        patterns, presented, rewarded = map(np.concatenate, zip(*fields, strict=True))
        return ReadResult(Table.from_counts(patterns, presented, rewarded, phases[0].cues)), phases
    if data is None:
        raise InputError('train needs a table, or a design such as --design "20A+ | 20AB+"')
    source = read_source(
        data, phase=phase, keep_order=not procedure.variant.shuffle, **read_options
    )
    if names := source.phase_candidates:
        raise InputError(
            f"column {names[0]!r} may hold phases, whose order changes what is learned; train them "
            f"in order with --phase {shlex.quote(names[0])}, or together with "
            f"--ignore {shlex.quote(','.join(names))}; if it is a cue, list it in --cues"
        )
    return source, [_build_phase(each.name, each.table, each.rows) for each in source.phases]


def _build_phase(name: str, table: Table, ordered_rows: OrderedRows | None) -> Phase:
    rows = ordered_rows or table
    return Phase(name, rows.patterns, rows.presented, rows.rewarded, table.cues, table.variables)
