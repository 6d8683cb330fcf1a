"""The paper's simulations. It prints only one training set, so we sample many of our own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from oddsproof.common.arrays import FloatArray
from oddsproof.evidence import RunConfig
from oddsproof.perceptron.equilibrium import equilibrium
from oddsproof.perceptron.rules import DELTA
from oddsproof.perceptron.table import Table
from oddsproof.perceptron.training import Ensemble, train_many
from oddsproof.reproductions.comparison import Estimate, estimate_from_resamples
from oddsproof.reproductions.environments import AND, NETWORKS_PER_SET, SET_COUNT, XOR, Environment
from oddsproof.reproductions.statistics import compute_squared_correlation

PRESENTED = 100  # trials for each pattern in a training set
EPOCHS, LEARNING_RATE = 2500, 0.05
RESAMPLE_COUNT = 200

# Nearly all the variance is between sets, so train one network on each of many. The networks are
# stationary after 50 epochs, and so the epochs are better spent on more sets.
SAMPLED_SET_COUNT, SAMPLED_SET_EPOCHS = 400, 150

_INDEPENDENT = Environment((0.2, 0.4, 0.6, 0.8))
ENVIRONMENTS = {
    "independent": _INDEPENDENT,
    "background_0.05": replace(_INDEPENDENT, background_probability=0.05),
    "background_0.10": replace(_INDEPENDENT, background_probability=0.10),
    "high_and": Environment((0.2, 0.4, 0, 0), AND, 0.6),
    "high_xor": Environment((0.2, 0.4, 0, 0), XOR, 0.6),
    "low_and": Environment((0.2, 0.4, 0, 0), AND, 0.1),
    "low_xor": Environment((0.2, 0.4, 0, 0), XOR, 0.1),
}


@dataclass(frozen=True)
class SampledNetworks:
    """The sampled sets of a condition, and a network for each. The first axis is the set."""

    tables: list[Table]
    parameters: FloatArray
    responses: FloatArray
    reward_rates: FloatArray

    @property
    def scores(self) -> FloatArray:
        return np.asarray(compute_squared_correlation(self.responses, self.reward_rates))


def train_networks(
    run: RunConfig,
    seed_label: str,
    tables: Sequence[Table],
    network_count: int,
    learning_rate: float = LEARNING_RATE,
    epochs: int = EPOCHS,
    snapshots: Sequence[int] = (),
) -> list[Ensemble]:
    return train_many(
        tables,
        networks=network_count,
        epochs=epochs,
        learning_rate=learning_rate,
        snapshots=snapshots,
        seed=run.derive_seed(f"paper/training/{seed_label}"),
        jobs=1,
    )


@cache
def simulate_condition(run: RunConfig, condition: str) -> SampledNetworks:
    generator = np.random.default_rng(run.derive_seed(f"paper/sets/{condition}"))
    environment = ENVIRONMENTS[condition]
    tables = [environment.sample_table(generator, PRESENTED) for _ in range(SAMPLED_SET_COUNT)]
    ensembles = train_networks(run, condition, tables, 1, epochs=SAMPLED_SET_EPOCHS)
    return SampledNetworks(
        tables,
        np.vstack([ensemble.parameters for ensemble in ensembles]),
        np.vstack([ensemble.responses for ensemble in ensembles]),
        np.array([table.observed for table in tables]),
    )


@cache
def fit_coefficients(run: RunConfig, condition: str) -> FloatArray:
    """Fit logistic regression to each sampled set, and return shape (set, parameter)."""
    tables = simulate_condition(run, condition).tables
    return np.array([equilibrium(table, DELTA).parameters for table in tables])


def compute_weight_fits(run: RunConfig, condition: str) -> FloatArray:
    """Return the R² of each network's parameters with its set's regression coefficients."""
    parameters = simulate_condition(run, condition).parameters
    return np.asarray(compute_squared_correlation(parameters, fit_coefficients(run, condition)))


def compute_chi_square_sum(reward_rates: FloatArray) -> FloatArray:
    """Compute the paper's measure of dependence from `reward_rates` (..., pattern).

    It is χ² of X × Y with A and B summed out, added over the two outcomes.
    """
    counts = PRESENTED * np.stack([reward_rates, 1 - reward_rates], axis=-2)
    counts = counts.reshape(*counts.shape[:-1], 4, 2, 2).sum(axis=-3)
    margins = counts.sum(axis=-1, keepdims=True) * counts.sum(axis=-2, keepdims=True)
    expected = margins / counts.sum(axis=(-1, -2), keepdims=True)
    return np.asarray(((counts - expected) ** 2 / expected).sum(axis=(-1, -2, -3)))


@dataclass(frozen=True)
class PaperStudy:
    """Replications of the paper's design, each with five of our sets in every condition."""

    run: RunConfig

    def resample_sets(self, condition: str, values: FloatArray) -> FloatArray:
        """Draw from `values` (set,), and return shape (resample, 5)."""
        generator = np.random.default_rng(self.run.derive_seed(f"paper/repeats/{condition}"))
        return values[generator.integers(SAMPLED_SET_COUNT, size=(RESAMPLE_COUNT, SET_COUNT))]

    def resample_networks(self, condition: str, values: FloatArray) -> FloatArray:
        return self.resample_sets(condition, values).repeat(NETWORKS_PER_SET, axis=1)

    def resample_scores(self, condition: str) -> FloatArray:
        return self.resample_networks(condition, simulate_condition(self.run, condition).scores)

    def resample_chi_square_sums(self, condition: str) -> FloatArray:
        reward_rates = simulate_condition(self.run, condition).reward_rates
        return self.resample_sets(condition, compute_chi_square_sum(reward_rates))

    def resample_dependence(self, condition: str) -> FloatArray:
        return self.resample_chi_square_sums(condition).repeat(NETWORKS_PER_SET, axis=1)

    def estimate_statistic(self, resamples: FloatArray) -> Estimate:
        # The standard error is measured on the resamples, of which an ANOVA uses the fewest.
        return estimate_from_resamples(
            resamples, SAMPLED_SET_COUNT / SET_COUNT, degrees_of_freedom=len(resamples) - 1
        )
