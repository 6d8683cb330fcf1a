"""Search for a counterexample to a law, and give the verdict."""

import os
from contextlib import closing
from functools import partial

from oddsproof.common.errors import InputError
from oddsproof.common.formatting import escape_unprintable, format_count
from oddsproof.common.loading import import_file
from oddsproof.common.parallel import Progress, Scheduler, run_chunks
from oddsproof.common.validation import validate_integer
from oddsproof.evidence import Verdict
from oddsproof.properties.law import Law
from oddsproof.properties.reference_batch import NO_EQUILIBRIUM
from oddsproof.properties.results import LawResult
from oddsproof.properties.search.evaluation import (
    FORMULAS_DISAGREE,
    NOT_A_NUMBER,
    UNCERTIFIED,
    UNCONFIRMED,
    Evaluator,
    SearchRecord,
)
from oddsproof.properties.search.runs import execute_run, plan_runs
from oddsproof.properties.table_batch import NOT_CONVERGED, TableBatch

MAX_TABLES = 10**12
DEFAULT_TABLES = (1_200_000, 1_200_000, 900_000, 600_000, 400_000, *[300_000] * 3)  # by cue count
MIN_HELD_TABLES = 1000  # or a tenth of a smaller search
MAX_UNSOLVED_FRACTION = 0.05
MAX_SAMPLE_SIZE = 4000

_UNDECIDED_REASONS = FORMULAS_DISAGREE, NO_EQUILIBRIUM, NOT_A_NUMBER, UNCERTIFIED, UNCONFIRMED


def falsify(
    law: Law,
    *,
    seed: int = 0,
    max_tables: int | None = None,
    jobs: int | None = None,
    scheduler: Scheduler | None = None,
    on_progress: Progress | None = None,
) -> LawResult:
    """Search at most `max_tables` tables for a counterexample to `law`, fewest cues first.

    The result depends on `seed`, and not on `jobs` (threads; None is all cores) or `scheduler` (a
    Dask address or client). Raise `LawError` if the law raises, or returns the wrong shape.
    """
    record, exhaustive = search_tables(law, seed, max_tables, jobs, scheduler, on_progress)
    return judge_record(law, seed, record, exhaustive=exhaustive)


def search_tables(
    law: Law,
    seed: int,
    max_tables: int | None,
    jobs: int | None = None,
    scheduler: Scheduler | None = None,
    on_progress: Progress | None = None,
) -> tuple[SearchRecord, bool]:
    """Return the record of the search, and whether it was exhaustive."""
    if not isinstance(law, Law):
        raise InputError(f"law must be a function decorated with oddsproof.law, got {law!r}")
    validate_integer("seed", seed, 0)
    budgets = _allocate_tables(law, law.max_tables if max_tables is None else max_tables)
    runs = (run for item in budgets.items() for run in plan_runs(law.domain, *item))
    evaluator = Evaluator(law, seed)
    for table in law.examples:
        evaluator.test_tables(TableBatch.from_table(table).cells)
    record = evaluator.record
    results = run_chunks(
        partial(execute_run, law, seed),
        runs,
        total=sum(budgets.values()),
        jobs=jobs,
        scheduler=scheduler,
        on_progress=on_progress,
    )
    with closing(results):
        for result in results:
            record.merge(result)
            if len(record.sample) > MAX_SAMPLE_SIZE:
                del record.sample[1::2]
            if record.counterexample or record.is_unsolvable:
                return record, False
    cue_counts = law.domain.cue_counts
    return record, all(law.domain.is_enumerable(k, budgets.get(k, 0)) for k in cue_counts)


def judge_record(law: Law, seed: int, record: SearchRecord, *, exhaustive: bool) -> LawResult:
    """Check the closest case by the reference solver, and give the verdict."""
    closest, evaluator = None, Evaluator(law, seed)
    if not record.counterexample and record.closest_cells is not None:
        closest = evaluator.check_by_reference(record.closest_cells)
        record.merge(evaluator.record)
    reason = "" if record.counterexample else _explain_unknown(record, exhaustive)
    verdict = Verdict.UNKNOWN if reason else Verdict.HELD
    return LawResult(
        law.id,
        Verdict.REFUTED if record.counterexample else verdict,
        record.table_count,
        record.counterexample,
        None if record.counterexample else closest,
        dict(record.skipped.most_common()),
        dict(record.remarks.most_common()),
        reason,
        exhaustive,
        record.sample,
    )


def load_laws(path: str | os.PathLike[str]) -> list[Law]:
    """Execute a Python file, and return the laws in its variables and in its lists of laws."""
    values = [
        item
        for value in vars(import_file(path)).values()
        for item in (value if isinstance(value, list | tuple) else [value])
    ]
    if not (laws := {id(value): value for value in values if isinstance(value, Law)}):
        raise InputError(
            f"{escape_unprintable(os.fspath(path))}: no function is decorated with oddsproof.law"
        )
    return list(laws.values())


def _allocate_tables(law: Law, max_tables: int | None) -> dict[int, int]:
    """Divide `max_tables` among the cue counts, in the proportions of the defaults."""
    weights = {cue_count: DEFAULT_TABLES[cue_count - 1] for cue_count in law.domain.cue_counts}
    remaining_weight = sum(weights.values())
    remaining_count = remaining_weight if max_tables is None else max_tables
    validate_integer("max_tables", remaining_count, 1, MAX_TABLES)
    budgets = {}
    for cue_count, weight in weights.items():
        budget = -(-remaining_count * weight // remaining_weight)
        if law.domain.is_enumerable(cue_count, budget):
            budget = law.domain.count_tables(cue_count)
        if budget:
            budgets[cue_count] = budget
        remaining_count, remaining_weight = remaining_count - budget, remaining_weight - weight
    return budgets


def _explain_unknown(record: SearchRecord, exhaustive: bool) -> str:
    """Return why a law without a counterexample has not held, or "" if it has."""
    generated_count = record.table_count + record.skipped.total()
    is_unsolved = record.skipped[NOT_CONVERGED] > MAX_UNSOLVED_FRACTION * generated_count
    for reason in *_UNDECIDED_REASONS, *[NOT_CONVERGED] * is_unsolved:
        if record.skipped[reason]:
            return f"on {format_count(record.skipped[reason], 'table')}, {reason}"
    if record.table_count < (1 if exhaustive else min(MIN_HELD_TABLES, generated_count / 10)):
        return f"{record.table_count:,} of {format_count(generated_count, 'table')} met the premise"
    return ""
