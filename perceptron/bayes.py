"""Bayes's theorem, contingency, odds ratios and naive Bayes.

The book's cells for one cue:   reward   no reward
                  cue present     a          b
                  cue absent      c          d

The formulas take numbers, arrays or symbols alike, so the proofs evaluate these functions.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oddsproof.common.arrays import FloatArray, Numeric
from oddsproof.perceptron import diagnostics
from oddsproof.perceptron.activations import logistic
from oddsproof.perceptron.fit import Fit, Outcome
from oddsproof.perceptron.table import Table


class Cells(NamedTuple):
    a: Numeric
    b: Numeric
    c: Numeric
    d: Numeric


def compute_marginal_cells(
    patterns: Numeric, rewarded: Numeric, unrewarded: Numeric, baselines: Numeric | None = None
) -> Cells:
    """Return each cue's 2 × 2 table, with the other variables summed out.

    `baselines` marks the patterns that count as "cue absent". None is all those without the cue.
    """
    counts = np.array([rewarded, unrewarded])
    return Cells(*counts @ patterns, *counts @ (1 - patterns if baselines is None else baselines))


def compute_cue_cells(table: Table) -> Cells:
    """Return each cue's 2 × 2 table. A category is compared with its variable's baseline."""
    counts = table.rewarded.astype(float), table.unrewarded.astype(float)
    return compute_marginal_cells(table.design[:, 1:], *counts, table.baselines)


def compute_posterior(
    prior: Numeric, likelihood: Numeric, alternative_likelihood: Numeric
) -> Numeric:
    """Return P(H | E) from P(H), P(E | H) and P(E | ~H), by Bayes's theorem."""
    return likelihood * prior / (likelihood * prior + alternative_likelihood * (1 - prior))


def compute_delta_p(a: Numeric, b: Numeric, c: Numeric, d: Numeric) -> Numeric:
    """Return the contingency P(reward | cue) - P(reward | no cue)."""
    return a / (a + b) - c / (c + d)


def compute_odds_ratio(a: Numeric, b: Numeric, c: Numeric, d: Numeric) -> Numeric:
    return (a * d) / (b * c)


def compute_naive_bayes_parameters(
    cells: Cells, variable_columns: Sequence[list[int]] | None = None
) -> Numeric:
    """Return the bias and then the weights of the perceptron that computes naive Bayes.

    `variable_columns` is as in `Table`. None makes each cue a variable.
    """
    a, b, c, d = cells
    variable_columns = variable_columns or [[column] for column in range(len(a))]
    first = variable_columns[0]
    prior_odds = (a[first].sum() + c[first[0]]) / (b[first].sum() + d[first[0]])
    baseline_odds = (c / d)[[columns[0] for columns in variable_columns]]
    bias = np.log(prior_odds) + np.log(baseline_odds / prior_odds).sum()
    return np.array([bias, *np.log(compute_odds_ratio(a, b, c, d))])


def naive_bayes(table: Table) -> Fit:
    """Return unsmoothed P(reward | pattern), assuming independent variables given the outcome."""
    if cause := diagnostics.describe_constant_outcome(table):
        return Fit(
            Outcome.NO_FINITE_WEIGHTS, table.observed, (None,) * table.design.shape[1], cause
        )
    a, b, c, d = cells = compute_cue_cells(table)
    with np.errstate(divide="ignore", invalid="ignore"):
        parameters = compute_naive_bayes_parameters(cells, table.variable_columns)
    is_finite = np.isfinite(parameters)
    determined = tuple(float(value) if np.isfinite(value) else None for value in parameters)
    # A presented pattern is possible under at least one outcome, so this is never inf - inf.
    log_odds = compute_log_expected_counts(table, a, c) - compute_log_expected_counts(table, b, d)
    responses = logistic(log_odds)
    if is_finite.all():
        return Fit(Outcome.FINITE, responses, determined, log_odds=log_odds)
    empty_cells = diagnostics.describe_empty_cells(table)
    causes = "; ".join(empty_cells + diagnostics.describe_constant_cues(table))
    names = diagnostics.format_parameter_names(table, ~is_finite)
    note = f"There is no {'finite' if empty_cells else 'determined'} value for {names}: {causes}."
    outcome = Outcome.NO_FINITE_WEIGHTS if empty_cells else Outcome.NOT_DETERMINED
    return Fit(outcome, responses, determined, note, log_odds=log_odds)


def compute_log_expected_counts(
    table: Table, present: FloatArray, baseline: FloatArray
) -> FloatArray:
    """Return ln of each pattern's count under one outcome, if the variables were independent.

    `present` and `baseline` are that outcome's cells: `a` and `c`, or `b` and `d`.
    """
    first = table.variable_columns[0]
    total = present[first].sum() + baseline[first[0]]
    leading_columns = [columns[0] for columns in table.variable_columns]
    proportions = np.array([present, baseline]) / total
    log_present, log_baseline = np.log(np.where(proportions > 0, proportions, 1))
    intercept = np.log(total) + log_baseline[leading_columns].sum()
    log_counts: FloatArray = table.design @ np.append(intercept, log_present - log_baseline)
    for indicators, counts in ((table.patterns, present), (table.baselines, baseline)):
        log_counts[indicators[:, counts == 0].any(axis=1)] = -np.inf
    return log_counts
