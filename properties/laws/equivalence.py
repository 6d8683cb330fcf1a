"""What perceptrons learn, as laws. A tuple of laws is one statement under several rules."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from oddsproof.common.arrays import BoolArray
from oddsproof.perceptron.equilibrium import equilibrium
from oddsproof.perceptron.regression import fit_logistic_regression
from oddsproof.perceptron.rules import (
    DELTA,
    GRADIENT_DESCENT,
    LOGISTIC_RULES,
    RULES,
    Rule,
)
from oddsproof.perceptron.table import Table, pack_patterns
from oddsproof.properties.convergence import NETWORK_COUNT, train_tables
from oddsproof.properties.domain import Domain, Family
from oddsproof.properties.law import Inequality, Law, LawFunction
from oddsproof.properties.table_batch import NAIVE_BAYES, FitBatch, TableBatch

BOOK_LEARNING_RATES = 0.05, 0.1
# For values from outside a batch, whose rounding cannot be estimated. The solvers stop at steps of
# 1e-10, and counts that span six orders of magnitude cost up to three more digits.
SOLVER_TOLERANCE = 1e-6
MAX_ABS_LOG_ODDS = 20  # statsmodels uses 1 - response, so its error is 2e-16 times the largest odds


# Estimating the rounding error evaluates a law on many copies of one table.
_solve_by_reference, _fit_regression = lru_cache(equilibrium), lru_cache(fit_logistic_regression)

# Found by searches: local minima above the error bounds, a better minimum elsewhere, a saddle.
_HARD_TABLES = (
    Table.of((2, 17, 4, 182), (1, 2, 1, 176)),
    Table.of((2, 5, 49, 86), (1, 1, 3, 85)),
    Table.of((5, 13, 4, 18), (3, 12, 2, 1)),
    Table.of((11, 2, 2, 11), (1, 1, 1, 1)),
)


def build_exact_fit_law(*rules: Rule) -> Law:
    """Return the law that `rules` respond with the observed rates, given additive log odds."""

    def compare_responses(tables: TableBatch) -> Inequality:
        return np.hstack(
            [np.abs(tables.fit(rule).responses - tables.observed) for rule in rules]
        ), 0

    domain = Domain(min_cues=2, family=Family.ADDITIVE)
    return Law(
        "laws.additive_log_odds_are_learned_exactly", compare_responses, domain, None, 30_000
    )


def build_bayes_law(*rules: Rule) -> Law:
    """Return the law that `rules` learn naive Bayes, given conditionally independent cues."""

    def compare_parameters(tables: TableBatch) -> Inequality:
        expected = tables.fit(NAIVE_BAYES).parameters
        return np.hstack([np.abs(tables.fit(rule).parameters - expected) for rule in rules]), 0

    domain = Domain(min_cues=2, family=Family.INDEPENDENT)
    law_id = "laws.independent_cues_make_equilibria_bayesian"
    return Law(law_id, compare_parameters, domain, None, 30_000)


def _compare_networks(
    rule: Rule,
    fit_model: Callable[[TableBatch], FitBatch] | None = None,
    learning_rate: float | None = None,
) -> LawFunction:
    """Compare the mean of trained networks with a model, or for None with the equilibrium."""

    def compare_parameters(tables: TableBatch) -> Inequality:
        networks = train_tables(tables, rule, learning_rate)
        expected = fit_model(tables) if fit_model else networks.equilibrium
        if not fit_model:
            tables.fits["equilibrium"] = expected
        return np.abs(networks.mean.parameters - expected.parameters), networks.parameter_tolerance

    return compare_parameters


def _fit_by_statsmodels(tables: TableBatch) -> FitBatch:
    fits = [_fit_regression(tables.get_table(index)) for index in range(len(tables))]
    fit = FitBatch(tables.cells, np.array([fit.parameters for fit in fits]))
    return tables.fits.setdefault("statsmodels", fit)


def _compare_delta_with_statsmodels(tables: TableBatch) -> Inequality:
    differences = tables.fit(DELTA).parameters - _fit_by_statsmodels(tables).parameters
    return np.abs(differences), SOLVER_TOLERANCE


def _has_moderate_odds(tables: TableBatch) -> BoolArray:
    fit = tables.fit(DELTA)
    log_odds = fit.bias[:, None] + fit.weights @ tables.patterns.T
    return np.asanyarray(np.abs(log_odds).max(axis=1) <= MAX_ABS_LOG_ODDS)


def _compare_equilibria_with_delta_p(tables: TableBatch) -> Inequality:
    differences = np.hstack([np.diff(tables.fit(rule).responses) for rule in RULES.values()])
    return np.abs(differences - tables.delta_p), 0


def _compare_networks_with_delta_p(rule: Rule) -> LawFunction:
    def compare_difference(tables: TableBatch) -> Inequality:
        networks = train_tables(tables, rule)
        difference = np.diff(networks.mean.responses)
        return np.abs(difference - tables.delta_p), networks.response_tolerance.sum(axis=1)

    return compare_difference


def _compare_limits_with_observed_rates(rule: Rule) -> LawFunction:
    def compare_responses(tables: TableBatch) -> Inequality:
        errors = np.zeros_like(tables.presented)
        for index, table in enumerate(map(tables.get_table, range(len(tables)))):
            responses = _solve_by_reference(table, rule).responses  # a batch needs positive cells
            errors[index, pack_patterns(table.patterns)] = np.abs(responses - table.observed)
        return errors, SOLVER_TOLERANCE

    return compare_responses


def _compare_signs(tables: TableBatch) -> Inequality:
    return 0, tables.fit(GRADIENT_DESCENT).weights * tables.fit(NAIVE_BAYES).weights


def _compare_with_best_equilibrium(tables: TableBatch) -> Inequality:
    alternatives = tables.find_alternatives(GRADIENT_DESCENT)
    best_indices = np.argmin([fit.squared_error for fit in alternatives], axis=0)
    parameters = np.choose(best_indices[:, None], [fit.parameters for fit in alternatives])
    best = tables.fits["the best equilibrium"] = FitBatch(tables.cells, parameters)
    return tables.fit(GRADIENT_DESCENT).squared_error, best.squared_error + SOLVER_TOLERANCE


def _build_convergence_laws(
    law_id: str,
    learning_rates: Sequence[float | None],
    domain: Domain,
    max_tables: int,
    examples: Sequence[Table] = (),
) -> tuple[Law, ...]:
    return tuple(
        Law(
            law_id, _compare_networks(rule, None, learning_rate), domain, None, max_tables, examples
        )
        for learning_rate in learning_rates
        for rule in RULES.values()
    )


training_reaches_the_equilibrium = _build_convergence_laws(
    "laws.training_reaches_the_equilibrium", [None], Domain(1, 4, 50), 12
)
training_at_book_rates_reaches_the_equilibrium = _build_convergence_laws(
    "laws.training_at_book_rates", BOOK_LEARNING_RATES, Domain(2, 5, 1000), 10, _HARD_TABLES
)
all_networks_share_an_equilibrium = Law(
    "laws.all_networks_share_an_equilibrium",
    lambda tables: (train_tables(tables, GRADIENT_DESCENT, 0.1).other_basin_count, 0),
    Domain(2, 2, 100),
    violation_format=f"{{left}} of {NETWORK_COUNT} networks end at another stable equilibrium",
)
equilibria_give_delta_p = Law(
    "laws.equilibria_give_delta_p", _compare_equilibria_with_delta_p, Domain(1, 1), None, 50_000
)
networks_give_delta_p = tuple(
    Law(
        "laws.networks_give_delta_p",
        _compare_networks_with_delta_p(rule),
        Domain(1, 1, 100),
        None,
        6,
    )
    for rule in RULES.values()
)
one_cue_limits_are_the_observed_rates = tuple(
    Law(
        "laws.one_cue_limits_are_the_observed_rates",
        _compare_limits_with_observed_rates(rule),
        Domain(1, 1, family=Family.EMPTY_CELLS),
        max_tables=6,
    )
    for rule in RULES.values()
)
delta_equilibria_are_regression = Law(
    "laws.delta_equilibria_are_regression",
    _compare_delta_with_statsmodels,
    Domain(),
    _has_moderate_odds,
    max_tables=100,
)
delta_networks_are_regression = tuple(
    Law(
        "laws.delta_networks_are_regression",
        _compare_networks(DELTA, _fit_by_statsmodels, learning_rate),
        Domain(2, 4, 100),
        max_tables=8,
    )
    for learning_rate in (None, *BOOK_LEARNING_RATES)
)
independent_cues_have_no_g = Law(
    "laws.independent_cues_have_no_g",
    lambda tables: (tables.g, 0),
    Domain(min_cues=2, family=Family.INDEPENDENT),
    max_tables=30_000,
)
independent_cues_make_equilibria_bayesian = build_bayes_law(*LOGISTIC_RULES)
independent_cues_make_networks_bayesian = tuple(
    Law(
        "laws.independent_cues_make_networks_bayesian",
        _compare_networks(rule, lambda tables: tables.fit(NAIVE_BAYES), learning_rate),
        Domain(2, 4, 100, Family.INDEPENDENT),
        max_tables=4,
    )
    for rule in LOGISTIC_RULES
    for learning_rate in (None, *BOOK_LEARNING_RATES)
)
additive_log_odds_are_learned_exactly = build_exact_fit_law(*LOGISTIC_RULES)
signs_agree_with_naive_bayes = Law(
    "laws.signs_agree",
    _compare_signs,
    Domain(2, 2),
    violation_format="a weight times its cue's marginal log odds ratio is {right}",
)
equilibrium_is_the_best_fit = Law(
    "laws.best_fit",
    _compare_with_best_equilibrium,
    Domain(2, 2),
    violation_format="training reaches a squared error of {left}, and another equilibrium {right}",
)
