"""Evolve tables towards a higher fitness, keeping the best table of each of many niches.

A niche is either a lineage, which gives parallel hill climbing, or a class of tables (MAP-Elites,
Mouret and Clune, 2015), which keeps tables that are unlike the fittest.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from oddsproof.common.arrays import FloatArray, IntArray
from oddsproof.properties.search.encoding import Encoding
from oddsproof.properties.search.mutation import mutate_genes

NICHE_COUNT = 8191
MAX_GENERATION_SIZE = 1024
_MAX_SAMPLE_SIZE = 8192
_MAX_SAMPLE_ROUNDS = 20
_MAX_EVALUATIONS_PER_TABLE = 2  # bounds the time spent on tables that have no fitness
_SLOTS_PER_TABLE = 32
_SIGNIFICANT_GAIN, _STAGNATION_SCALE = 0.003, 30  # in fitness, and in children
_WORST_FITNESS = -np.finfo(float).max


class Scores(NamedTuple):
    indices: IntArray
    """The tables that have a fitness. The others are discarded."""
    fitness: FloatArray
    niches: IntArray | None = None
    """In [0, `NICHE_COUNT`). None puts a child in the niche of its parent."""


type Objective = Callable[[FloatArray, FloatArray], Scores]
"""Scores new tables, given their cells and their genes."""


@dataclass(frozen=True)
class Schedule:
    lineage_fraction: float
    """The number of lineages, as a fraction of a generation's size. 0 is for classes of tables."""
    final_pressure: float
    """A parent is drawn with probability rank^pressure. The pressure rises from 0 to this."""


class Evolution:
    """One run, in which at most `max_tables` distinct tables get a fitness."""

    def __init__(
        self,
        encoding: Encoding,
        objective: Objective,
        schedule: Schedule,
        max_tables: int,
        generator: np.random.Generator,
    ) -> None:
        self._encoding, self._objective, self._schedule = encoding, objective, schedule
        self._max_tables, self._generator = max_tables, generator
        self._generation_size = int(np.clip(max_tables // 100, 4, MAX_GENERATION_SIZE))
        self._scored_count = self._evaluated_count = 0
        self._slots = np.zeros(_SLOTS_PER_TABLE * max_tables + 4096, np.int32)
        cell_count = 2 << encoding.cue_count + encoding.repeated_cue_count
        self._hash_factors = generator.integers(2**63, size=cell_count) | 1
        self._fitness = np.full(NICHE_COUNT, -np.inf)  # -inf marks an empty niche
        self._genes, self._velocity = np.zeros((2, NICHE_COUNT, encoding.gene_count))
        self._stagnation = np.zeros(NICHE_COUNT)

    @property
    def progress(self) -> float:
        evaluation_progress = self._evaluated_count / _MAX_EVALUATIONS_PER_TABLE
        return max(self._scored_count, evaluation_progress) / self._max_tables

    def run_from_samples(self) -> Iterator[None]:
        """Sample a tenth of the tables and evolve them, again while any remain."""
        for _ in range(_MAX_SAMPLE_ROUNDS):
            sample_size = max(self._max_tables // 10, self._generation_size)
            self._fitness[:] = -np.inf
            for first in range(0, sample_size, _MAX_SAMPLE_SIZE):
                if self.progress >= 1:
                    return
                size = min(_MAX_SAMPLE_SIZE, sample_size - first)
                self.add_founders(self._encoding.sample_genes(self._generator, size))
                yield
            yield from self.run_generations()

    def add_founders(self, genes: FloatArray) -> None:
        """Let `genes` compete for the lineages. Tournaments vary in size, for diversity."""
        lineage_count = max(int(self._generation_size * self._schedule.lineage_fraction), 2)
        niches = lineage_count * self._generator.random(len(genes.T)) ** 3
        self._insert_tables(genes, np.zeros_like(genes), niches.astype(np.int64))

    def run_generations(self) -> Iterator[None]:
        """Evolve until the tables are used, or until few children are new."""
        min_step = 0.01 / np.log(self._encoding.max_cell + 1)  # changes a count by 1%
        for _ in range(3 * self._max_tables // self._generation_size + 1):
            occupied = np.flatnonzero(self._fitness > -np.inf)
            if self.progress >= 1 or not occupied.size:
                return
            parents = self._select_parents(occupied)
            genes, velocity = self._genes[parents].T, self._velocity[parents].T
            genes, velocity = np.ascontiguousarray(genes), np.ascontiguousarray(velocity)
            children = mutate_genes(genes, velocity, min_step, self._generator)
            self._insert_tables(children, 0.8 * velocity + children - genes, parents)
            yield

    def _select_parents(self, occupied: IntArray) -> IntArray:
        ranked = occupied[np.argsort(self._fitness[occupied], stable=True)]
        ranks = np.arange(1, len(ranked) + 1) / len(ranked)
        if self._schedule.lineage_fraction:
            weights = ranks ** ((1 + self._schedule.final_pressure) ** self.progress - 1)
        else:
            stagnation = 1 + self._stagnation[ranked] / _STAGNATION_SCALE
            weights = ranks**self._schedule.final_pressure / stagnation**2
        child_counts = self._generator.multinomial(self._generation_size, weights / weights.sum())
        self._stagnation[ranked] += child_counts
        return ranked.repeat(child_counts)

    def _insert_tables(self, genes: FloatArray, velocity: FloatArray, niches: IntArray) -> None:
        """Score the new tables. Each replaces the table of its niche unless that is fitter."""
        cells = self._encoding.decode_genes(genes)
        indices = self._find_new_tables(cells)[: self._max_tables - self._scored_count]
        if not indices.size:
            return
        scores = self._objective(cells.take(indices, axis=2), genes.take(indices, axis=1))
        self._evaluated_count += len(indices)
        self._scored_count += len(scores.indices)
        indices, fitness = indices[scores.indices], np.fmax(scores.fitness, _WORST_FITNESS)
        niches = niches[indices] if scores.niches is None else scores.niches
        self._stagnation[niches[fitness > self._fitness[niches] + _SIGNIFICANT_GAIN]] = 0
        np.maximum.at(self._fitness, niches, fitness)
        is_best = fitness == self._fitness[niches]
        niches, firsts = np.unique(niches[is_best], return_index=True)
        winners = indices[is_best][firsts]
        self._genes[niches], self._velocity[niches] = genes.T[winners], velocity.T[winners]

    def _find_new_tables(self, cells: FloatArray) -> IntArray:
        """Return the indices of the tables not seen before. A hash collision loses about 2%."""
        hashes = self._hash_factors @ cells.reshape(-1, cells.shape[2]).astype(np.int64)
        slots = (hashes >> 24) % len(self._slots)
        indices = np.flatnonzero(self._slots[slots] == 0)
        self._slots[slots[indices]] = indices + 1  # of equal tables, one keeps the slot
        return np.asarray(indices[self._slots[slots[indices]] == indices + 1])
