"""Table 8-1: logistic and Gaussian units on four independent cues."""

from functools import cache

import numpy as np

from oddsproof.common.arrays import FloatArray
from oddsproof.evidence import Finding, RunConfig
from oddsproof.perceptron.table import Table
from oddsproof.perceptron.training import train_many
from oddsproof.reproductions import printed
from oddsproof.reproductions.cards.stratified_sets import sample_stratified_sets
from oddsproof.reproductions.comparison import (
    Comparison,
    Estimate,
    assign_cause,
    compare_value,
    estimate_from_rounded,
    estimate_from_simulation,
    evaluate_comparisons,
)
from oddsproof.reproductions.findings import append_summary, limit_to_uncheckable
from oddsproof.reproductions.paper import sampled_sets
from oddsproof.reproductions.printed import PublishedValue
from oddsproof.reproductions.statistics import compute_squared_correlation
from oddsproof.reproductions.worked_examples.gaussian_unit import train_gaussian_responses

FOUR_CUES = sampled_sets.ENVIRONMENTS["independent"]  # the paper's first simulation
PUBLISHED_NETWORK_COUNT = 5
# At the book's rate a Gaussian unit decorrelates within an epoch and never converges, so the
# distribution of networks after a few epochs is the same as after 2,500.
GAUSSIAN_EPOCHS = 6


def _read_column(name: str, table: str = "8-1") -> list[PublishedValue]:
    return printed.read_values("four_cues", name, table=table)


def _compare_column(name: str, title: str, estimates: list[Estimate]) -> list[Comparison]:
    rows = printed.read_rows("four_cues", table="8-1")
    return [
        compare_value(f"{title} for {row['pattern']}", row.get_value(name), estimate)
        for row, estimate in zip(rows, estimates, strict=True)
    ]


def _sample_training_sets(run: RunConfig, set_count: int) -> list[Table]:
    return sample_stratified_sets(
        FOUR_CUES.reward_probabilities,
        sampled_sets.PRESENTED,
        set_count,
        run.derive_seed("four cues"),
    )


def compare_ideal_column(run: RunConfig) -> Finding:
    comparisons = _compare_column(
        "p_reward", "Ideal", [Estimate(p) for p in FOUR_CUES.reward_probabilities.tolist()]
    )
    book_values, paper_values = (
        printed.get_values(_read_column("p_reward", table)) for table in ("8-1", "paper-1")
    )
    cause = "the column is the paper's Table 1, which holds the sampled rates of one training set"
    comparisons = assign_cause(
        comparisons, cause if np.array_equal(book_values, paper_values) else ""
    )
    return evaluate_comparisons(
        "Table 8-1, ideal", comparisons, "the additive rule in the Ideal column"
    )


def _compare_mean_responses(name: str, responses: FloatArray, method: str) -> Finding:
    estimates = [
        estimate_from_simulation(samples, PUBLISHED_NETWORK_COUNT) for samples in responses.T
    ]
    return evaluate_comparisons(
        f"Table 8-1, {name}", _compare_column(f"{name.lower()}_response", name, estimates), method
    )


@cache
def _train_logistic_responses(run: RunConfig) -> FloatArray:
    ensembles = train_many(
        _sample_training_sets(run, 64), networks=1, seed=run.derive_seed("8-1"), jobs=1
    )
    return np.concatenate([ensemble.responses for ensemble in ensembles])


def compare_logistic_column(run: RunConfig) -> Finding:
    return _compare_mean_responses(
        "Logistic", _train_logistic_responses(run), "logistic networks retrained on sampled sets"
    )


@cache
def _train_gaussian_responses(run: RunConfig) -> FloatArray:
    return train_gaussian_responses(
        _sample_training_sets(run, 256),
        epochs=GAUSSIAN_EPOCHS,
        learning_rate=0.05,
        seed=run.derive_seed("8-1"),
    )


def compare_gaussian_column(run: RunConfig) -> Finding:
    method = "Gaussian networks retrained on sampled sets"
    return limit_to_uncheckable(
        _compare_mean_responses("Gaussian", _train_gaussian_responses(run), method),
        "The source does not print the rule of its Gaussian networks. Ours penalizes a rewarded "
        f"pattern's net input, and runs for {GAUSSIAN_EPOCHS} epochs, after which the networks' "
        "spread is steady. The column lies within that spread, but the spread is too wide to "
        "confirm a mean of five networks.",
    )


def _estimate_r_squared(name: str) -> Estimate:
    columns = [*_read_column("p_reward"), *_read_column(f"{name}_response")]
    return estimate_from_rounded(
        lambda values: compute_squared_correlation(*np.split(values, 2)), columns
    )


def compare_fits(run: RunConfig) -> Finding:
    comparisons = [
        compare_value("R² of the logistic networks", "0.961", _estimate_r_squared("logistic")),
        compare_value("R² of the Gaussian networks", "0.915", _estimate_r_squared("gaussian")),
    ]
    exact_r_squared = [
        compute_squared_correlation(
            FOUR_CUES.reward_probabilities, printed.get_values(_read_column(f"{name}_response"))
        )
        for name in ("logistic", "gaussian")
    ]
    return append_summary(
        evaluate_comparisons("Section 8.3.5", comparisons, "Table 8-1 as printed"),
        f"With the additive rule's probabilities they are {exact_r_squared[0]:.3f} and "
        f"{exact_r_squared[1]:.3f}. The sentence "
        "that gives the second names the logistic where it means the Gaussian.",
    )
