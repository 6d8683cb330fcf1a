"""What G and the deviance D say about the squared error, as laws."""

import numpy as np

from oddsproof.perceptron.rules import DELTA, GRADIENT_DESCENT, Rule
from oddsproof.properties.convergence import train_tables
from oddsproof.properties.domain import Domain, Family
from oddsproof.properties.law import Inequality, Law, LawFunction
from oddsproof.properties.laws.equivalence import BOOK_LEARNING_RATES
from oddsproof.properties.table_batch import NAIVE_BAYES, TableBatch

_UP_TO_SIX_CUES = Domain(min_cues=2)


def build_deviance_bound(
    rule: Rule, domain: Domain = _UP_TO_SIX_CUES, max_tables: int | None = None
) -> Law:
    """Return the law that the squared error at the equilibrium of `rule` is at most D/4."""
    return Law(
        f"laws.g_bounds_the_error_of_{rule.name}",
        lambda tables: (tables.fit(rule).squared_error, tables.fit(DELTA).deviance / 4),
        domain,
        max_tables=max_tables,
        violation_format=f"{rule.name} has a squared error of {{left}}, and D/4 is {{right}}",
    )


def build_g_bound(factor: float) -> Law:
    """Return the law that the squared error of `gradient-descent` is at most `factor` × G."""
    return Law(
        "laws.g_bounds_the_error_of_gradient_descent",
        lambda tables: (tables.fit(GRADIENT_DESCENT).squared_error, factor * tables.g),
        Domain(2, 2),
        violation_format=f"the squared error is {{left}}, and {factor:g} G is {{right}}",
    )


def _bound_network_error(rule: Rule, learning_rate: float | None) -> LawFunction:
    def compare_root_error(tables: TableBatch) -> Inequality:
        networks = train_tables(tables, rule, learning_rate)
        # The root of the squared error is a distance, so the tolerance adds to it.
        tolerance = np.sqrt((tables.presented * networks.response_tolerance**2).sum(axis=1))
        bound = np.sqrt(tables.fit(DELTA).deviance / 4)
        return np.sqrt(networks.mean.squared_error), bound + tolerance

    return compare_root_error


def _bound_deviance_on_both_sides(tables: TableBatch) -> Inequality:
    """Σ 4 v n (p - a)² ≤ D/4 ≤ Σ n (p - a)² / 2v, where v = a (1 - a)."""
    fit, quarter_deviance = tables.fit(GRADIENT_DESCENT), tables.fit(DELTA).deviance / 4
    net_inputs = fit.bias[:, None] + fit.weights @ tables.patterns.T
    slopes = 1 / (2 + 2 * np.cosh(net_inputs))  # accurate where 1 - a rounds to 0
    errors = tables.presented * (tables.observed - fit.responses) ** 2
    lower, upper = (4 * slopes * errors).sum(axis=1), (errors / (2 * slopes)).sum(axis=1)
    return np.stack([lower, quarter_deviance], 1), np.stack([quarter_deviance, upper], 1)


deviance_bounds_delta_error = build_deviance_bound(DELTA, max_tables=60_000)
g_bounds_deviance = Law(
    "laws.g_bounds_the_deviance",
    lambda tables: (tables.fit(DELTA).deviance, tables.g),
    _UP_TO_SIX_CUES,
    max_tables=60_000,
)
g_bounds_naive_bayes_error = Law(
    "laws.g_bounds_the_error_of_naive_bayes",
    lambda tables: (tables.fit(NAIVE_BAYES).squared_error, tables.g / 4),
    _UP_TO_SIX_CUES,
    max_tables=60_000,
)
deviance_bounds_delta_network_error = tuple(
    Law(
        "laws.g_bounds_the_error_of_delta_networks",
        _bound_network_error(DELTA, learning_rate),
        Domain(2, 4, 100),
        max_tables=8,
    )
    for learning_rate in (None, *BOOK_LEARNING_RATES)
)
deviance_bounds_balanced_error = build_deviance_bound(
    GRADIENT_DESCENT, Domain(2, 3, family=Family.BALANCED), 100_000
)
deviance_bounds_balanced_network_error = tuple(
    Law(
        "laws.g_bounds_the_error_of_balanced_networks",
        _bound_network_error(GRADIENT_DESCENT, learning_rate),
        Domain(2, 3, 100, Family.BALANCED),
        max_tables=12,
    )
    for learning_rate in BOOK_LEARNING_RATES
)
weighted_errors_bound_deviance = Law(
    "laws.weighted_errors_bound_the_deviance",
    _bound_deviance_on_both_sides,
    _UP_TO_SIX_CUES,
    max_tables=60_000,
)
