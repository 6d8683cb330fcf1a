"""Check the statistical tests against independent computations."""

import numpy as np
import pytest
from scipy import stats

from oddsproof.reproductions import statistics
from oddsproof.reproductions.paper.sampled_sets import compute_chi_square_sum
from oddsproof.reproductions.three_cues.simulations import compute_dependence

FIRST, SECOND = np.random.default_rng(0).normal([[[0]], [[0.5]]], [[[1]], [[3]]], (2, 3, 40))


def test_welch_agrees_with_scipy_row_by_row():
    expected = stats.ttest_ind(FIRST, SECOND, axis=1, equal_var=False)
    np.testing.assert_allclose(
        statistics.compute_welch_test(FIRST, SECOND),
        [expected.statistic, expected.df, expected.pvalue],
    )


def test_welch_from_means_agrees_with_raw_data():
    groups = FIRST[0], SECOND[0]
    errors = [statistics.compute_standard_error(group) for group in groups]
    test = statistics.compute_welch_from_means(np.mean(groups, axis=1), errors, 40)
    assert test == pytest.approx(statistics.compute_welch_test(*groups))
    assert statistics.compute_t_p_value(test.t, test.df) == pytest.approx(test.p)


def test_anova_of_scores_matches_contrasts_of_means():
    scores = np.random.default_rng(1).normal([[0], [1], [0.3], [2]], 1, (4, 40))
    rows, columns = np.repeat([0, 0, 1, 1], 40), np.repeat(["x", "y", "x", "y"], 40)
    effects = statistics.compute_anova(scores.ravel(), row=rows, column=columns)
    f_values = statistics.compute_f_values_from_means(
        scores.mean(axis=1), stats.sem(scores, axis=1)
    )
    assert list(effects) == ["row", "column", "row:column"]
    expected = [(f, 1, 156, stats.f.sf(f, 1, 156), f / (f_values.sum() + 156)) for f in f_values]
    np.testing.assert_allclose(list(effects.values()), expected)


def test_regression_agrees_with_scipy():
    actual, expected = (
        statistics.compute_regression_test(SECOND[0], FIRST[0]),
        stats.linregress(FIRST[0], SECOND[0]),
    )
    assert (actual.explained_variance, actual.p) == pytest.approx(
        (expected.rvalue**2, expected.pvalue)
    )
    assert statistics.compute_correlation(FIRST, SECOND)[0] == pytest.approx(expected.rvalue)


def test_dependence_measures_agree_with_scipy():
    rewarded = np.random.default_rng(2).integers(1, 40, size=16)
    outcomes = np.array([rewarded, 40 - rewarded])
    collapsed = np.array([rewarded, 100 - rewarded]).reshape(2, 4, 2, 2).sum(axis=1)
    chi_squares = [
        stats.chi2_contingency(counts, correction=False).statistic for counts in collapsed
    ]
    assert compute_chi_square_sum(rewarded / 100) == pytest.approx(sum(chi_squares))
    strata = outcomes[:, :8].reshape(4, 2, 2)
    g_values = [
        stats.chi2_contingency(counts, False, "log-likelihood").statistic for counts in strata
    ]
    assert compute_dependence(rewarded[:8] / 40) == pytest.approx(sum(g_values))
