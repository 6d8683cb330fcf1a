"""Logistic regression by statsmodels: a check that shares no arithmetic with the flow."""

import warnings

import numpy as np

from oddsproof.perceptron.equilibrium import equilibrium
from oddsproof.perceptron.fit import Fit, Outcome
from oddsproof.perceptron.rules import DELTA
from oddsproof.perceptron.table import Table


def fit_logistic_regression(table: Table) -> Fit:
    """Fit the unpenalised binomial GLM of reward on the cues."""
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM

    # Without a unique finite maximum, statsmodels returns arbitrary large parameters.
    if not (limit := equilibrium(table, DELTA)).finite:
        return limit
    outcomes = np.column_stack([table.rewarded, table.unrewarded])
    with warnings.catch_warnings():
        # It mistakes an exact fit for separation, and divides by its zero degrees of freedom.
        warnings.simplefilter("ignore")
        # From its own start, its undamped steps can diverge on very skewed counts. The likelihood
        # has one maximum, so starting near our solution does not determine the result.
        start = limit.parameters.round(1)
        result = GLM(outcomes, table.design, family=Binomial()).fit(start, tol=1e-12)
    responses, log_odds = np.asarray(result.fittedvalues), table.design @ result.params
    return Fit(Outcome.FINITE, responses, tuple(result.params.tolist()), log_odds=log_odds)
