"""Map genes in [0, 1] to the tables of a family, so that any mutation stays in the family.

Genes are on a logarithmic scale. Arrays have a column for each table.
"""

from dataclasses import dataclass

import numpy as np

from oddsproof.common.arrays import FloatArray
from oddsproof.perceptron.table import enumerate_patterns
from oddsproof.properties.domain import Family

_EMPTY_CELL_GENE = 0.25  # in the family with empty cells, a smaller gene is a count of 0


@dataclass(frozen=True)
class Encoding:
    family: Family
    cue_count: int
    max_cell: int
    repeated_cue_count: int = 0
    """Further cues, after the others, that do not change the counts."""

    @property
    def gene_count(self) -> int:
        """A gene for each cell. The structured families have factors in place of cells."""
        factor_count = 4 * self.cue_count
        counts = {
            Family.INDEPENDENT: factor_count,
            Family.ADDITIVE: factor_count + 2**self.cue_count,
        }
        return int(counts.get(self.family, 2 * 2**self.cue_count))

    def encode_cells(self, cells: FloatArray) -> FloatArray:
        """Return the genes of `cells` in the family of positive tables."""
        return np.asarray(np.log(cells.reshape(-1, cells.shape[2])) / np.log(max(self.max_cell, 2)))

    def decode_genes(self, genes: FloatArray) -> FloatArray:
        """Return the unrewarded and the rewarded counts: 2 × patterns × tables."""
        return self._decode_free_cues(genes).repeat(2**self.repeated_cue_count, axis=1)

    def _decode_free_cues(self, genes: FloatArray) -> FloatArray:
        if self.family in (Family.INDEPENDENT, Family.ADDITIVE):
            return self._multiply_factors(genes)
        genes = genes.reshape(2, -1, genes.shape[1])
        if self.family is Family.EMPTY_CELLS:
            exponents = (genes - _EMPTY_CELL_GENE) / (1 - _EMPTY_CELL_GENE)
            cells = np.where(exponents < 0, 0, np.rint(self.max_cell**exponents))
            cells[0, 0] += ~cells.any(axis=(0, 1))  # a table has at least one trial
            return cells
        cells = np.rint(np.exp(genes * np.log(self.max_cell)))
        if self.family is Family.BALANCED:
            presented = cells[:, 0].sum(axis=0)
            minimum = np.maximum(1, presented - self.max_cell)
            rewarded = np.rint(presented * cells[1] / cells.sum(axis=0))
            rewarded = np.clip(rewarded, minimum, presented - minimum)
            return np.array([presented - rewarded, rewarded])
        return np.asarray(cells)

    def sample_genes(self, generator: np.random.Generator, count: int) -> FloatArray:
        """Return genes of tables of several scales and structures, in random order."""
        samplers = [self._sample_log_uniform, self._sample_uniform, self._sample_levels]
        if self.family is Family.POSITIVE:
            samplers += [self._sample_structured, self._sample_few_patterns]
        parts = [sample(generator, count // len(samplers) + 1) for sample in samplers]
        genes = np.concatenate(parts, axis=1)
        return np.asarray(genes[:, generator.permutation(genes.shape[1])[:count]].clip(0, 1))

    def _multiply_factors(self, genes: FloatArray) -> FloatArray:
        """Multiply a factor for each outcome, cue and value, and any factor for each pattern."""
        factor_count, table_count = 4 * self.cue_count, genes.shape[1]
        cue_genes = genes[:factor_count].reshape(self.cue_count, 2, 2, table_count)
        pattern_genes = genes[factor_count:] if len(genes) > factor_count else 0 * genes[:1]
        total = cue_genes.max(axis=2).sum(axis=0).max(axis=0) + pattern_genes.max(axis=0)
        scale = np.log(self.max_cell + 0.5) / np.maximum(total, 1)  # keeps products in range
        cells = np.floor(np.exp(pattern_genes * scale))
        for factors, values in zip(cue_genes, enumerate_patterns(self.cue_count).T, strict=True):
            cells = cells * np.floor(np.exp(factors * scale))[:, values]
        return np.asarray(cells)

    def _sample_scales(self, generator: np.random.Generator, count: int) -> FloatArray:
        """Return the largest gene of each table. A third of them span the whole range."""
        minimum = np.log(3) / np.log(max(self.max_cell, 3))
        return np.asarray(minimum + (1 - minimum) * generator.uniform(0, 1.5, count).clip(max=1))

    def _sample_log_uniform(self, generator: np.random.Generator, count: int) -> FloatArray:
        return generator.random((self.gene_count, count)) * self._sample_scales(generator, count)

    def _sample_uniform(self, generator: np.random.Generator, count: int) -> FloatArray:
        """Return cells that are uniform up to the scale, or closer together."""
        logs = -generator.standard_exponential((self.gene_count, count))
        logs *= np.minimum(np.exp(generator.uniform(-4, 4, count)), 1)
        return np.asarray(self._sample_scales(generator, count) + logs / np.log(self.max_cell + 1))

    def _sample_levels(self, generator: np.random.Generator, count: int) -> FloatArray:
        """Return cells with three distinct values, for extreme, tied and symmetric tables."""
        levels = generator.uniform(-0.2, 1.2, (3, count)).clip(0, 1)
        levels[0] *= generator.random(count) < 0.5
        levels *= self._sample_scales(generator, count)
        thresholds = generator.random((2, count)) ** [[0.5], [1]]
        draws = generator.random((self.gene_count, count))
        is_second = draws > thresholds[0] + (1 - thresholds[0]) * thresholds[1]
        genes = np.where(draws < thresholds[0], levels[0], np.where(is_second, *levels[1:]))
        return np.asarray(genes)

    def _sample_structured(self, generator: np.random.Generator, count: int) -> FloatArray:
        """Return tables of the other families, half of them with noise."""
        parts = []
        for family in Family.BALANCED, Family.INDEPENDENT, Family.ADDITIVE:
            encoding = Encoding(family, self.cue_count, self.max_cell)
            parts.append(encoding.decode_genes(encoding.sample_genes(generator, count // 3 + 1)))
        genes = self.encode_cells(np.concatenate(parts, axis=2))
        noise = generator.uniform(-0.2, 0.2, len(genes.T)).clip(0) * generator.normal(
            size=genes.shape
        )
        return np.asarray(genes + noise)

    def _sample_few_patterns(self, generator: np.random.Generator, count: int) -> FloatArray:
        """Return tables with few degrees of freedom: a few large patterns, or irrelevant cues."""
        pattern_count = 2**self.cue_count
        genes = self._sample_log_uniform(generator, count).reshape(2, pattern_count, count)
        large_counts = generator.uniform(2, 2 * self.cue_count + 2, count)
        is_large = generator.random((pattern_count, count)) * pattern_count < large_counts
        sparse_genes = genes * np.where(is_large, 1, generator.uniform(-0.3, 0.3, count))
        sources = np.arange(pattern_count)[:, None] & generator.integers(1, pattern_count, count)
        repeated_genes = np.take_along_axis(genes, sources[None], axis=1)
        genes = np.where(generator.random(count) < 0.7, sparse_genes, repeated_genes)
        return np.asarray(genes.reshape(-1, count))
