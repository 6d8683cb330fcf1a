"""Random changes to the genes of tables. Arrays have a column for each table."""

import numpy as np

from oddsproof.common.arrays import FloatArray

_SUBCUBE_FRACTION, _MOMENTUM_FRACTION = 0.4, 0.15  # the other mutations are sparse


def mutate_genes(
    genes: FloatArray, velocity: FloatArray, min_step: float, generator: np.random.Generator
) -> FloatArray:
    """Return a child of each column. `velocity` is the sum of its ancestors' recent steps.

    Step sizes range from `min_step` to 1, so one search serves both rough and smooth laws.
    """
    gene_count, child_count = genes.shape
    operator, size, stretch, damping = generator.random((4, child_count))
    subcube_steps = _sample_subcube_steps(gene_count, child_count, generator)
    sparse_steps = _sample_sparse_steps(gene_count, child_count, generator)
    steps = np.where(operator < _SUBCUBE_FRACTION, subcube_steps, sparse_steps)
    has_momentum = operator > 1 - _MOMENTUM_FRACTION  # follows a narrow valley
    sizes = min_step ** (size**1.5) * np.where(has_momentum, 0.1 * damping**2, 1)
    children = genes + steps * sizes + velocity * (4 * stretch**2 * has_momentum)
    return np.asarray(children.clip(0, 1))


def _sample_subcube_steps(
    gene_count: int, child_count: int, generator: np.random.Generator
) -> FloatArray:
    """Return steps of ±1 on the genes whose indices share some bits.

    Such a set is a cell, a pattern, an outcome, the value of a cue, or an intersection of those.
    """
    bit_count = (gene_count - 1).bit_length()
    free_bits, mask, sign_bits = generator.integers(
        1 << bit_count, size=(3, child_count), dtype=np.int16
    )
    member = generator.integers(gene_count, size=child_count, dtype=np.int16)
    free_bits &= np.where(generator.random(child_count) < 0.5, mask, -1)
    sign_bits *= generator.random(child_count) < 0.3
    differences = np.arange(gene_count, dtype=np.int16)[:, None] ^ member
    parities = np.bitwise_count(differences & sign_bits) + (generator.random(child_count) < 0.5)
    return np.asarray((differences & ~free_bits == 0) * (1 - np.float32(2) * (parities & 1)))


def _sample_sparse_steps(
    gene_count: int, child_count: int, generator: np.random.Generator
) -> FloatArray:
    """Return steps in [-1, 1] on a random subset, from two genes to all of them."""
    probabilities = np.minimum(2 / gene_count ** generator.random(child_count, np.float32), 1)
    steps = 2 * generator.random((gene_count, child_count), np.float32) / probabilities - 1
    return np.asarray(steps * (steps < 1))
