"""The book's claims that are stated without conditions, as laws.

To be fair to the book, a law is violated only by a margin that its own data never show, on a small
table with no empty cell, and only if trained networks violate it as the equilibrium does.
"""

from functools import cache

import numpy as np

from oddsproof.common.arrays import BoolArray, FloatArray
from oddsproof.perceptron.rules import DELTA, GRADIENT_DESCENT, Rule
from oddsproof.perceptron.table import Table
from oddsproof.properties.convergence import train_tables
from oddsproof.properties.domain import Domain, Family
from oddsproof.properties.law import Inequality, Law
from oddsproof.properties.table_batch import NAIVE_BAYES, FitBatch, TableBatch

RESPONSE_MARGIN = 0.05  # the largest difference in Table 4-10 is 0.04
WEIGHT_MARGIN = 0.25  # on the tables behind Table 4-10 the largest is 0.17
MONOTONICITY_FACTOR = 2  # G must be this many times larger, and the error this many times smaller

_SMALL_TABLES = Domain(min_cues=2, max_cues=2, max_cell=9)
_MAX_TABLES = 2000
_AND_PRESENTATIONS, _AND_REWARDS = 10, (3, 3, 3, 7)


def _build_agreement_law(law_id: str, model: Rule | str, quantity: str, margin: float) -> Law:
    """Return the law that each "response" or "weight" is within `margin` of that of `model`."""

    def get_values(fit: FitBatch) -> FloatArray:
        return fit.responses if quantity == "response" else fit.weights

    def compare_models(tables: TableBatch) -> Inequality:
        expected = get_values(tables.fit(model))
        distances = np.abs(get_values(tables.fit(GRADIENT_DESCENT)) - expected).max(axis=1)
        networks = train_tables(tables, GRADIENT_DESCENT, where=distances > margin).mean
        return np.fmin(distances, np.abs(get_values(networks) - expected).max(axis=1)), margin

    name = "naive Bayes" if model == NAIVE_BAYES else "logistic regression"
    violation_format = (
        f"a {quantity} of trained networks, and of their equilibrium, differs from that of {name} "
        "by at least {left}, beyond the margin of {right}"
    )
    return Law(law_id, compare_models, _SMALL_TABLES, None, _MAX_TABLES, (), violation_format)


@cache
def _measure_and_table() -> tuple[float, float]:
    """Return G and the squared error of the book's AND."""
    tables = TableBatch.from_table(Table.of(_AND_PRESENTATIONS, _AND_REWARDS))
    return float(tables.g[0]), float(tables.fit(GRADIENT_DESCENT).squared_error[0])


def _has_more_g_than_and(tables: TableBatch) -> BoolArray:
    """Return whether G is far larger than that of AND, both in total and for each trial."""
    relative_size = tables.presented[:, 0] / _AND_PRESENTATIONS
    return tables.g >= MONOTONICITY_FACTOR * _measure_and_table()[0] * np.maximum(relative_size, 1)


def _compare_error_with_and(tables: TableBatch) -> Inequality:
    """State that the error of AND is not far larger, both in total and for each trial."""
    relative_size = np.minimum(tables.presented[:, 0] / _AND_PRESENTATIONS, 1)
    errors = tables.fit(GRADIENT_DESCENT).squared_error
    network_errors = train_tables(tables, GRADIENT_DESCENT, 0.1).mean.squared_error
    min_error = _measure_and_table()[1] * relative_size / MONOTONICITY_FACTOR
    return min_error, np.maximum(errors, network_errors)


perceptron_is_naive_bayes = _build_agreement_law(
    "headlines.perceptron_is_naive_bayes", NAIVE_BAYES, "response", RESPONSE_MARGIN
)
perceptron_is_regression = _build_agreement_law(
    "headlines.perceptron_is_regression", DELTA, "response", RESPONSE_MARGIN
)
weights_are_marginal_odds_ratios = _build_agreement_law(
    "headlines.weights_are_marginal_odds_ratios",
    NAIVE_BAYES,
    "weight",
    WEIGHT_MARGIN,
)
more_g_means_more_error = Law(
    "headlines.more_g_means_more_error",
    _compare_error_with_and,
    Domain(2, 2, 100, Family.BALANCED),
    _has_more_g_than_and,
    violation_format="G is over twice that of the book's AND, in total and for each trial, yet the "
    "squared error of trained networks is {right}, below {left}, which is half that of AND",
)
