import warnings

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose
from scipy.stats import chi2_contingency
from sklearn.naive_bayes import BernoulliNB, CategoricalNB
from statsmodels.formula.api import glm
from statsmodels.genmod.families import Poisson

from oddsproof.perceptron.bayes import naive_bayes
from oddsproof.perceptron.fit import Outcome
from oddsproof.perceptron.metrics import compute_deviance, compute_independence_test
from oddsproof.perceptron.regression import fit_logistic_regression
from oddsproof.perceptron.table import Table
from oddsproof.properties.strategies import tables, tables_with_empty_cells


@given(tables(max_cues=4, max_cell=30))
def test_naive_bayes_agrees_with_scikit_learn(table):
    expected = BernoulliNB(alpha=0, force_alpha=True).fit(*table.trials())
    fit = naive_bayes(table)
    assert_allclose(fit.responses, expected.predict_proba(table.patterns)[:, 1])
    assert_allclose(1 / (1 + np.exp(-table.design @ fit.parameters)), fit.responses)


@given(tables(min_cues=2, max_cues=4))
def test_g_agrees_with_scipy(table):
    shape = (2,) * len(table.cues)
    expected = [
        chi2_contingency(counts.reshape(shape) * 1.0, correction=False, lambda_="log-likelihood")
        for counts in (table.rewarded, table.unrewarded)
    ]
    actual = compute_independence_test(table)
    assert actual.g == pytest.approx(sum(result.statistic for result in expected), abs=1e-6)
    assert actual.degrees_of_freedom == sum(result.dof for result in expected)


@given(tables_with_empty_cells(max_cues=4))
def test_empty_cells_give_limits_and_a_reason(table):
    fit = naive_bayes(table)
    assert ((fit.responses >= 0) & (fit.responses <= 1)).all()
    assert fit.finite == (None not in fit.determined) == (not fit.note)
    assert 0 <= compute_independence_test(table).p_value <= 1


def test_only_the_weight_of_an_empty_margin_is_withheld():
    fit = naive_bayes(Table.of(10, [2, 4, 10, 10], ["tone", "light"]))
    assert fit.outcome is Outcome.NO_FINITE_WEIGHTS
    assert [value is None for value in fit.determined] == [False, True, False]
    assert "every trial with tone = 1 is rewarded" in fit.note
    assert fit.responses[2:].tolist() == [1, 1]


def test_probabilistic_and_has_known_values():
    table = Table.of(10, [3, 3, 3, 7])
    regression = fit_logistic_regression(table)
    assert_allclose(regression.parameters, [-1.3304, 0.8870, 0.8870], atol=5e-5)
    assert compute_deviance(table, regression.responses) == pytest.approx(1.535, abs=5e-4)
    assert compute_independence_test(table).p_value == pytest.approx(np.exp(-1.6108 / 2), abs=1e-4)


def test_regression_does_not_diverge_on_skewed_counts():
    table = Table.of([3, 1001, 20001, 1001], [1, 1000, 20000, 1000])
    expected = table.presented * fit_logistic_regression(table).responses
    assert_allclose(expected @ table.design, table.rewarded @ table.design, rtol=1e-12)


def test_response_that_rounds_to_1_leaves_the_deviance_finite():
    # Twenty copies of one cue with odds of 9 to 1: naive Bayes takes the odds to be 9^20.
    table = Table.from_counts([[0] * 20, [1] * 20], 10, [1, 9])
    fit = naive_bayes(table)
    each_pattern = 9 * np.log(0.9) + np.log(0.1 * 9.0**20)
    assert fit.responses[1] == 1
    assert compute_deviance(table, fit.responses, fit.log_odds) == pytest.approx(4 * each_pattern)


def build_categorical_table(counts):
    """Return the table of `counts[outcome, *levels]`, and the levels of result of its patterns."""
    shape = counts.shape[1:]
    levels = np.indices(shape).reshape(len(shape), -1).T
    variables = {f"v{i}": [f"v{i}={j}" for j in range(1, size)] for i, size in enumerate(shape)}
    patterns = np.hstack([np.eye(size)[levels[:, i], 1:] for i, size in enumerate(shape)])
    cues = [cue for cues in variables.values() for cue in cues]
    table = Table.from_counts(patterns, counts.sum(0).ravel(), counts[1].ravel(), cues, variables)
    columns = [table.patterns[:, group] for group in table.variable_columns]
    return table, np.transpose([bits @ np.arange(1, bits.shape[1] + 1) for bits in columns])


@pytest.mark.parametrize("shape", [(3,), (2, 4), (3, 3, 2), (5, 2, 3)])
def test_categorical_variables_agree_with_scikit_learn_and_log_linear_model(shape):
    counts = np.random.default_rng(len(shape)).integers(1, 40, (2, *shape))
    counts[:, *[1] * len(shape)] *= len(shape) == 1  # a pattern that is never presented
    table, levels = build_categorical_table(counts)
    classifier = CategoricalNB(alpha=0, force_alpha=True).fit(
        np.vstack([levels, levels]),
        np.repeat([0, 1], len(levels)),
        np.concatenate([table.unrewarded, table.rewarded]),
    )
    fit = naive_bayes(table)
    assert_allclose(fit.responses, classifier.predict_proba(levels)[:, 1])
    assert_allclose(1 / (1 + np.exp(-table.design @ fit.parameters)), fit.responses)

    names = [f"v{index}" for index in range(len(shape))]
    cells = np.indices(counts.shape).reshape(counts.ndim, -1)
    data = dict(zip(["outcome", *names], cells, strict=True), count=counts.ravel())
    formula = f"count ~ C(outcome) * ({' + '.join(f'C({name})' for name in names)})"
    with warnings.catch_warnings(action="ignore"):  # one variable makes the model saturated
        model = glm(formula, data, family=Poisson()).fit()
    test = compute_independence_test(table)
    assert (test.g, test.degrees_of_freedom) == pytest.approx(
        (model.deviance, model.df_resid), abs=1e-6
    )


def test_variable_without_baseline_has_same_responses_and_no_weights():
    table = Table.from_counts(np.eye(3), 10, [2, 5, 8], "abc", {"colour": ["a", "b", "c"]})
    fit = naive_bayes(table)
    assert_allclose(fit.responses, table.observed)
    assert fit.outcome is Outcome.NOT_DETERMINED
    assert compute_independence_test(table) == (0, 0)


def test_g_of_huge_independent_table_is_zero():
    table = Table.of(np.array([10, 6, 6, 10]) * 3 * 10**13, np.array([1, 3, 3, 9]) * 3 * 10**13)
    assert compute_independence_test(table).g < 1e-9


def test_weighted_counts_leave_empty_cell_exactly_empty():
    table = Table.of([0.3, 0.7, 0.9, 1.1], [0, 0, 0.1, 0.2])
    assert naive_bayes(table).outcome is Outcome.NO_FINITE_WEIGHTS
