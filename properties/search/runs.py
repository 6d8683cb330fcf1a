"""Divide a search into independent runs, exhaustive or guided, and shrink a counterexample."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from oddsproof.common.arrays import FloatArray
from oddsproof.common.parallel import Steps
from oddsproof.properties.domain import Domain, Family, decode_table_numbers
from oddsproof.properties.law import Law
from oddsproof.properties.search.encoding import Encoding
from oddsproof.properties.search.evaluation import Evaluator, SearchRecord
from oddsproof.properties.search.evolution import Evolution, Schedule, Scores
from oddsproof.properties.search.strategy import STRATEGIES, Strategy
from oddsproof.properties.table_batch import TableBatch

MAX_RUN_TABLES, MIN_RUN_TABLES = 2**17, 2**13
MAX_SHRINK_TABLES = 20_000  # in each of two passes
_ENUMERATION_BATCH_SIZE = 2**13
_VISIBLE_VIOLATION = 1e-4  # relative; shrinking prefers violations that show in five digits


@dataclass(frozen=True)
class Run:
    cue_count: int
    numbers: range
    """The numbers of the tables to enumerate. A guided run uses them only as its size and seed."""
    strategy: Strategy | None
    """None enumerates."""


def plan_runs(domain: Domain, cue_count: int, max_tables: int) -> Iterator[Run]:
    """Divide `max_tables` into runs. They enumerate the tables if there are no more than that."""
    if domain.is_enumerable(cue_count, max_tables):
        numbers = range(domain.count_tables(cue_count))
        for first in numbers[::MAX_RUN_TABLES]:
            yield Run(cue_count, numbers[first : first + MAX_RUN_TABLES], None)
        return
    run_count = int(np.clip(max_tables // MIN_RUN_TABLES, 1, len(STRATEGIES)))
    run_count = max(run_count, -(-max_tables // MAX_RUN_TABLES))
    for index in range(run_count):
        strategy = STRATEGIES[index % len(STRATEGIES)]
        if domain.family is not Family.POSITIVE:
            strategy = replace(strategy, family=domain.family)
        bounds = (max_tables * end // run_count for end in (index, index + 1))
        yield Run(cue_count, range(*bounds), strategy)


def execute_run(law: Law, seed: int, run: Run) -> Steps[SearchRecord]:
    """Search until the run's tables are used or a counterexample is confirmed, and shrink that."""
    search, reported_count = _RunSearch(law, seed, run), 0.0
    record = search.evaluator.record
    for progress in search.evolve_tables(run.strategy) if run.strategy else search.list_tables():
        yield progress * len(run.numbers) - reported_count
        reported_count = progress * len(run.numbers)
        if record.counterexample or record.is_unsolvable:
            break
    if record.counterexample:
        yield from (0 for _ in search.shrink_counterexample())
    else:
        search.evaluator.rescore_closest()
    yield len(run.numbers) - reported_count
    return record


class _RunSearch:
    """The phases of a run. The first two yield the fraction that is done."""

    def __init__(self, law: Law, seed: int, run: Run) -> None:
        self.evaluator, self._run = Evaluator(law, seed), run
        self._generator = np.random.default_rng([seed, run.cue_count, run.numbers.start])
        self._encoding = Encoding(law.domain.family, run.cue_count, law.domain.max_cell)
        self._violations = self._encoding, np.empty((0, 0))
        """The genes of the violations in the last batch, with their encoding."""

    def list_tables(self) -> Iterator[float]:
        numbers, encoding = self._run.numbers, self._encoding
        for first in range(0, len(numbers), _ENUMERATION_BATCH_SIZE):
            batch = np.array(numbers[first : first + _ENUMERATION_BATCH_SIZE])
            cells = decode_table_numbers(batch, encoding.cue_count, encoding.max_cell)
            self.evaluator.test_tables(cells)
            yield (first + len(batch)) / len(numbers)

    def evolve_tables(self, strategy: Strategy) -> Iterator[float]:
        class_width = self._generator.uniform(0.5, 1.5)

        def score_tables(cells: FloatArray, genes: FloatArray) -> Scores:
            evaluation = self.evaluator.test_tables(cells)
            self._violations = encoding, genes[:, evaluation.indices[evaluation.is_violated]]
            return strategy.compute_scores(evaluation, class_width)

        free_count = min(self._run.cue_count, strategy.max_free_cues)
        repeated_count, size = self._run.cue_count - free_count, len(self._run.numbers)
        encoding = Encoding(strategy.family, free_count, self._encoding.max_cell, repeated_count)
        evolution = Evolution(encoding, score_tables, strategy.schedule, size, self._generator)
        return (min(evolution.progress, 1) for _ in evolution.run_from_samples())

    def shrink_counterexample(self) -> Iterator[None]:
        """Evolve violations towards fewer trials, and record the best that is confirmed."""
        law, record = self.evaluator.law, self.evaluator.record
        assert record.counterexample
        evaluator = Evaluator(law, self.evaluator.seed)
        improvements: list[tuple[float, FloatArray]] = []

        def score_tables(cells: FloatArray, _: FloatArray) -> Scores:
            indices, left, right, is_violated = evaluator.evaluate_tables(cells)[1:]
            is_visible = (left - right > _VISIBLE_VIOLATION * np.abs(right).clip(0.01)).any(axis=1)
            fitness = (100 * is_visible - np.log(cells.sum(axis=(0, 1)))[indices])[is_violated]
            indices = indices[is_violated]
            if indices.size and (not improvements or fitness.max() > improvements[-1][0]):
                improvements.append((fitness.max(), cells[..., indices[fitness.argmax()]]))
            return Scores(indices, fitness)

        def shrink_genes(encoding: Encoding, genes: FloatArray) -> Iterator[None]:
            size = min(MAX_SHRINK_TABLES, law.max_tables or MAX_SHRINK_TABLES)
            evolution = Evolution(encoding, score_tables, Schedule(0.1, 50), size, self._generator)
            evolution.add_founders(genes)
            return evolution.run_generations()

        # First within the run's family, which a premise may require, and then cell by cell.
        if self._violations[1].size:
            yield from shrink_genes(*self._violations)
        if self._encoding.family is Family.POSITIVE:
            cells = TableBatch.from_table(record.counterexample.table).cells
            cells = np.dstack([cells, *(cells for _, cells in improvements)])
            yield from shrink_genes(self._encoding, self._encoding.encode_cells(cells))
        if improvements:
            evaluator.confirm_first(np.dstack([cells for _, cells in reversed(improvements)]))
        record.counterexample = evaluator.record.counterexample or record.counterexample
