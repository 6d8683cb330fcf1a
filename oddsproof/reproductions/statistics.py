"""The statistical tests that the sources report. SciPy and statsmodels load on first use."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from oddsproof.common.arrays import FloatArray, Numeric


class WelchTest(NamedTuple):
    t: Numeric
    df: Numeric
    p: Numeric


class FTest(NamedTuple):
    """The F test of a regression, or of one effect of an ANOVA."""

    f: float
    df: int
    residual_df: int
    p: float
    explained_variance: float
    """A fraction: R² of a regression, η² of an effect."""


def compute_correlation(first: ArrayLike, second: ArrayLike) -> Numeric:
    """Return Pearson's r along the last axis. The other axes broadcast."""
    from scipy.stats import pearsonr

    return pearsonr(first, second, axis=-1).statistic


def compute_squared_correlation(first: ArrayLike, second: ArrayLike) -> Numeric:
    return compute_correlation(first, second) ** 2


def compute_standard_error(samples: ArrayLike) -> float:
    from scipy.stats import sem

    return float(sem(samples))


def compute_welch_test(first: ArrayLike, second: ArrayLike) -> WelchTest:
    """Run Welch's two-sided test along the last axis. t > 0 if `first` has the higher mean."""
    from statsmodels.stats.weightstats import ttest_ind

    t, p, df = ttest_ind(np.transpose(first), np.transpose(second), usevar="unequal")
    return WelchTest(t, df, p)


def compute_welch_from_means(
    means: ArrayLike, standard_errors: ArrayLike, group_size: int
) -> WelchTest:
    """Run Welch's test on two groups of `group_size`, given their means and standard errors."""
    from scipy.stats import ttest_ind_from_stats

    (first_mean, second_mean), errors = np.asarray(means), np.asarray(standard_errors)
    first_sd, second_sd = errors * np.sqrt(group_size)
    t, p = ttest_ind_from_stats(
        first_mean, first_sd, group_size, second_mean, second_sd, group_size, equal_var=False
    )
    return WelchTest(t, (group_size - 1) * np.sum(errors**2) ** 2 / np.sum(errors**4), p)


def compute_t_p_value(t: float, df: float) -> float:
    """Return the two-sided p-value of `t`."""
    from scipy.special import stdtr

    return float(2 * stdtr(df, -abs(t)))


def compute_f_p_value(f: float, df: float, residual_df: float) -> float:
    from scipy.special import fdtrc

    return float(fdtrc(df, residual_df, f))


def compute_regression_test(scores: ArrayLike, *predictors: ArrayLike) -> FTest:
    """Regress `scores` on `predictors` and an intercept, and return the overall F test."""
    fit = _fit_least_squares(scores, predictors)
    return FTest(fit.fvalue, round(fit.df_model), round(fit.df_resid), fit.f_pvalue, fit.rsquared)


def compute_predictor_p_values(scores: ArrayLike, *predictors: ArrayLike) -> FloatArray:
    """Return the p-value of each predictor in one regression on all `predictors`."""
    return np.asarray(_fit_least_squares(scores, predictors).pvalues[1:])


def compute_anova(scores: ArrayLike, **factors: ArrayLike) -> dict[str, FTest]:
    """Run a full factorial ANOVA with sequential (type I) sums of squares, as R's `aov` does.

    The keys are the effects: `type`, `reward` and `type:reward` for factors `type` and `reward`.
    """
    from pandas import DataFrame
    from statsmodels.formula.api import ols
    from statsmodels.stats.anova import anova_lm

    formula = "score ~ " + " * ".join(f"C({name})" for name in factors)
    table = anova_lm(ols(formula, DataFrame({"score": np.ravel(scores), **factors})).fit())
    *effects, (_, residual_df, *_) = table.itertuples()
    return {
        re.sub(r"C\((\w+)\)", r"\1", name): FTest(
            f, round(df), round(residual_df), p, sum_of_squares / table["sum_sq"].sum()
        )
        for name, df, sum_of_squares, _, f, p in effects
    }


def compute_f_values_from_means(means: ArrayLike, standard_errors: ArrayLike) -> FloatArray:
    """Return F for the rows, the columns and their interaction in a balanced 2 × 2 design.

    `means` and `standard_errors` list the four cells in row-major order.
    """
    contrasts = np.array([[1, 1, -1, -1], [1, -1, 1, -1], [1, -1, -1, 1]])
    return np.asarray((contrasts @ np.asarray(means)) ** 2 / np.square(standard_errors).sum())


def _fit_least_squares(scores: ArrayLike, predictors: Sequence[ArrayLike]) -> Numeric:
    from statsmodels.regression.linear_model import OLS

    design = np.column_stack([np.ones(np.size(scores)), *map(np.ravel, predictors)])
    return OLS(np.ravel(scores), design, hasconst=True).fit()
