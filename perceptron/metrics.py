"""Measures of a table's conditional dependence, and of a model's error."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from oddsproof.common.arrays import FloatArray, Numeric
from oddsproof.perceptron.activations import logistic
from oddsproof.perceptron.bayes import compute_cue_cells, compute_log_expected_counts
from oddsproof.perceptron.table import Table

MAX_SUMMED_DEGREES = 2**13  # the closed form of the p-value has a relative error below 1e-10


class GTest(NamedTuple):
    g: float
    degrees_of_freedom: int

    @property
    def p_value(self) -> float:
        """The probability that a chi-squared variable exceeds `g`."""
        if not (self.degrees_of_freedom and self.g):
            return 1.0
        if self.degrees_of_freedom > MAX_SUMMED_DEGREES or not math.isfinite(self.g):
            from scipy.special import chdtrc

            return float(chdtrc(self.degrees_of_freedom, self.g))
        # The closed form (Abramowitz and Stegun 26.4.4 and 26.4.5) avoids the import of SciPy.
        half_g, (term_count, is_odd) = self.g / 2, divmod(self.degrees_of_freedom, 2)
        powers = (index + is_odd / 2 for index in range(term_count))
        terms = (math.exp(k * math.log(half_g) - half_g - math.lgamma(k + 1)) for k in powers)
        return min(math.fsum(terms) + is_odd * math.erfc(math.sqrt(half_g)), 1.0)


def compute_g_statistic(observed: Numeric, expected: Numeric) -> float:
    """Return 2 Σ O ln(O / E), with 0 ln 0 = 0, for counts whose totals are equal.

    It sums the nonnegative terms O ln(O / E) - O + E. Their error is of second order in that of E,
    where the plain sum would turn the rounding of large counts into a significant G.
    """
    observed, expected = np.broadcast_arrays(observed, expected)
    is_observed = observed > 0
    counts = observed[is_observed]
    ratios = expected[is_observed] / counts
    with np.errstate(divide="ignore"):  # an observed cell with E = 0 makes G infinite
        divergence = counts @ np.maximum(ratios - 1 - np.log(ratios), 0)
    return 2 * float(divergence + expected[~is_observed].sum())


def compute_independence_test(table: Table) -> GTest:
    """Test that the variables are mutually independent given reward, and given no reward.

    Under each outcome, only the levels that occur count towards the degrees of freedom.
    """
    a, b, c, d = compute_cue_cells(table)
    g, degrees_of_freedom = 0.0, 0
    for counts, present, baseline in ((table.rewarded, a, c), (table.unrewarded, b, d)):
        level_counts = [
            int(np.count_nonzero([*present[columns], baseline[columns[0]]]))
            for columns in table.variable_columns
        ]
        if sum(level_count > 1 for level_count in level_counts) < 2:
            continue
        expected = np.exp(compute_log_expected_counts(table, present, baseline))
        g += compute_g_statistic(counts, expected)
        if np.count_nonzero(expected) < math.prod(level_counts):  # patterns never presented
            g += 2 * max(float(counts.sum() - expected.sum()), 0)
        degrees_of_freedom += math.prod(level_counts) - 1 - sum(level_counts) + len(level_counts)
    return GTest(g, degrees_of_freedom)


def compute_deviance(
    table: Table, responses: FloatArray, log_odds: FloatArray | None = None
) -> float:
    """Return 2 Σ n KL(observed, response) over patterns, which is 0 for an exact fit.

    Without a fit's `log_odds`, a response that has rounded to 1 would make it infinite.
    """
    complements = 1 - responses if log_odds is None else logistic(-log_odds)
    expected = table.presented * np.array([responses, complements])
    return compute_g_statistic(np.array([table.rewarded, table.unrewarded]), expected)


def compute_squared_error(table: Table, responses: FloatArray) -> float:
    """Return Σ n (observed - response)²."""
    return float(table.presented @ (table.observed - responses) ** 2)


def compute_error_ratio(actual: ArrayLike, expected: ArrayLike, tolerance: ArrayLike) -> float:
    """Return the maximum of |actual - expected| / tolerance, with NaN counted as infinity."""
    ratios = np.abs(np.subtract(actual, expected)) / np.asarray(tolerance)
    return float(np.nan_to_num(ratios, nan=np.inf).max())
