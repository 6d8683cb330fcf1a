"""The simulations of Chapters 5 and 6: 25 published training sets, retrained under three rules."""

from dataclasses import dataclass
from functools import cache
from typing import Literal, Self

import numpy as np

from oddsproof.common.arrays import FloatArray
from oddsproof.evidence import RunConfig
from oddsproof.perceptron.metrics import compute_g_statistic
from oddsproof.perceptron.regression import fit_logistic_regression
from oddsproof.perceptron.rules import GAMBLERS_FALLACY, GRADIENT_DESCENT, INCREASING_RETURNS, Rule
from oddsproof.perceptron.table import Table
from oddsproof.perceptron.training import train_many
from oddsproof.reproductions import printed
from oddsproof.reproductions.comparison import Estimate, estimate_from_resamples
from oddsproof.reproductions.environments import AND, NETWORKS_PER_SET, SET_COUNT, XOR, Environment
from oddsproof.reproductions.statistics import compute_squared_correlation

PRESENTED = 40  # trials for each pattern in a training set
EPOCHS, LEARNING_RATE = 2500, 0.05
SET_NUMBERS = range(1, SET_COUNT + 1)
RESAMPLE_COUNT = 200

ENVIRONMENTS = {
    "independent": Environment((0.14, 0.20, 0.40)),
    "high_and": Environment((0.48, 0, 0), AND, 0.48),
    "high_xor": Environment((0.37, 0, 0), XOR, 0.36),
    "low_and": Environment((0.60, 0, 0), AND, 0.18),
    "low_xor": Environment((0.53, 0, 0), XOR, 0.18),
}

# The keys are the names in the published CSV files.
STANDARD, RETURNS, FALLACY = "standard", "increasing_returns", "gamblers_fallacy"
RULES = {STANDARD: GRADIENT_DESCENT, RETURNS: INCREASING_RETURNS, FALLACY: GAMBLERS_FALLACY}

type Measure = Literal["responses", "weights"]
"""A network's score is the R² of its responses with the reward rates, or of its parameters with
the coefficients of logistic regression."""


@cache
def read_training_sets(condition: str) -> list[Table]:
    columns = (
        printed.read_values("training_sets", "p_reward", condition=condition, set=set_number)
        for set_number in SET_NUMBERS
    )
    return [
        Table.of(PRESENTED, np.round(PRESENTED * printed.get_values(column)), "ABC")
        for column in columns
    ]


def read_reward_rates(condition: str) -> FloatArray:
    """Return the reward rates, with shape (set, pattern)."""
    return np.array([table.observed for table in read_training_sets(condition)])


@cache
def fit_coefficients(condition: str) -> FloatArray:
    """Fit logistic regression to each set, and return shape (set, parameter)."""
    tables = read_training_sets(condition)
    return np.array([fit_logistic_regression(table).parameters for table in tables])


def compute_dependence(reward_rates: FloatArray) -> float:
    """Compute Chapter 5's G: that of B × C, summed over the four strata of A and reward."""
    strata = PRESENTED * np.array([reward_rates, 1 - reward_rates]).reshape(4, 2, 2)
    margins = strata.sum(axis=1, keepdims=True) * strata.sum(axis=2, keepdims=True)
    return compute_g_statistic(strata, margins / strata.sum(axis=(1, 2), keepdims=True))


def compute_set_dependences(condition: str) -> FloatArray:
    return np.array([compute_dependence(rates) for rates in read_reward_rates(condition)])


@dataclass(frozen=True)
class TrainedNetworks:
    """Each array has shape (set, network, parameter or pattern)."""

    parameters: FloatArray
    responses: FloatArray
    choices: FloatArray


@dataclass(frozen=True)
class Simulation:
    """The 100 networks that one rule trains in one condition."""

    condition: str
    rule: str = STANDARD

    @classmethod
    def from_table(cls, dataset: str, table_id: str) -> Self:
        row = printed.read_rows(dataset, table=table_id)[0]
        return cls(row["condition"], row["rule"])

    @property
    def learning_rule(self) -> Rule:
        return RULES[self.rule]

    def read_rows(self, dataset: str, **filters: object) -> list[printed.Row]:
        return printed.read_rows(dataset, condition=self.condition, rule=self.rule, **filters)

    def read_columns(self, dataset: str, column: str) -> list[list[printed.PublishedValue]]:
        """Return the published `column` of each set, all at the table's precision."""
        rows = self.read_rows(dataset)
        values = printed.align_precision([row.get_value(column) for row in rows])
        return [
            [value for row, value in zip(rows, values, strict=True) if int(row["set"]) == number]
            for number in SET_NUMBERS
        ]

    def read_statistics(self, statistic: str) -> list[printed.PublishedValue]:
        """Return the `statistic` that is printed under each set's column."""
        return [row.get_value() for row in self.read_rows("set_statistics", statistic=statistic)]


@cache
def train_networks(run: RunConfig, simulation: Simulation) -> TrainedNetworks:
    ensembles = train_many(
        read_training_sets(simulation.condition),
        simulation.learning_rule,
        networks=NETWORKS_PER_SET,
        epochs=EPOCHS,
        learning_rate=LEARNING_RATE,
        seed=run.derive_seed(f"three cues/{simulation}"),
        count_choices=True,
        jobs=1,  # the ledger runs one chapter on each core
    )
    return TrainedNetworks(
        np.array([ensemble.parameters for ensemble in ensembles]),
        np.array([ensemble.responses for ensemble in ensembles]),
        np.array([ensemble.choices for ensemble in ensembles], dtype=float),
    )


def resample_networks(run: RunConfig, simulation: Simulation, values: FloatArray) -> FloatArray:
    """Bootstrap `values` (set, network, ...) within each set, along a new first axis."""
    generator = np.random.default_rng(run.derive_seed(f"resampling/{simulation}"))
    shape = (RESAMPLE_COUNT, SET_COUNT, NETWORKS_PER_SET)
    return values[np.arange(SET_COUNT)[:, None], generator.integers(NETWORKS_PER_SET, size=shape)]


@dataclass(frozen=True)
class BookStudy:
    """One rule's networks in every condition. The sets are fixed, so only training is random."""

    run: RunConfig
    rule: str = STANDARD
    measure: Measure = "responses"

    def resample_scores(self, condition: str) -> FloatArray:
        simulation = Simulation(condition, self.rule)
        networks = train_networks(self.run, simulation)
        if self.measure == "responses":
            values, targets = networks.responses, read_reward_rates(condition)
        else:
            values, targets = networks.parameters, fit_coefficients(condition)
        scores = compute_squared_correlation(values, targets[:, None])
        return resample_networks(self.run, simulation, scores).reshape(RESAMPLE_COUNT, -1)

    def resample_dependence(self, condition: str) -> FloatArray:
        dependences = compute_set_dependences(condition).repeat(NETWORKS_PER_SET)
        return np.tile(dependences, (RESAMPLE_COUNT, 1))

    def estimate_statistic(self, resamples: FloatArray) -> Estimate:
        # Scores are skewed and one set often dominates the variance, so use one set's df.
        return estimate_from_resamples(
            resamples, sample_size_ratio=1, degrees_of_freedom=NETWORKS_PER_SET - 1
        )
