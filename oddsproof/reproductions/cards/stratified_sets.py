"""Stratified sampling of training sets, where a source prints only reward probabilities."""

import numpy as np

from oddsproof.common.arrays import FloatArray
from oddsproof.perceptron.table import Table


def sample_stratified_sets(
    probabilities: FloatArray, presented_count: int, set_count: int, seed: int
) -> list[Table]:
    """Sample sets with `presented_count` rows per pattern, rewarded with `probabilities`.

    Each set alone is a binomial sample. Together they are a Latin hypercube, so that a mean over
    them has little variance.
    """
    from scipy.special import bdtr

    rng = np.random.default_rng(seed)
    strata = rng.permuted(np.tile(np.arange(set_count), (len(probabilities), 1)), axis=1).T
    quantiles = (strata + rng.random(strata.shape)) / set_count
    cumulative_probabilities = bdtr(
        np.arange(presented_count), presented_count, probabilities[:, None]
    )
    rewarded_counts = (cumulative_probabilities <= quantiles[..., None]).sum(axis=-1)
    return [Table.of(presented_count, counts) for counts in rewarded_counts]
