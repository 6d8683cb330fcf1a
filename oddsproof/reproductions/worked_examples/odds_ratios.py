"""Marginal log odds ratios against regression coefficients and trained weights."""

from functools import cache

import numpy as np

from oddsproof.common.arrays import FloatArray
from oddsproof.evidence import Finding, RunConfig, TableExhibit
from oddsproof.perceptron import bayes
from oddsproof.perceptron.equilibrium import equilibrium
from oddsproof.perceptron.regression import fit_logistic_regression
from oddsproof.perceptron.rules import GRADIENT_DESCENT
from oddsproof.perceptron.table import Table
from oddsproof.perceptron.training import train
from oddsproof.reproductions.findings import make_boolean_finding

# Balanced like the operators of Table 4-2, and with additive log odds, so that a perceptron and a
# regression both fit it exactly.
_PRESENTED_COUNT, _REWARDED_COUNTS = 10, (1, 5, 5, 9)


def check_regression_coefficients(weight_margin: float, run: RunConfig) -> Finding:
    return _compare_with_log_odds_ratios(
        {"the regression coefficient": fit_logistic_regression(build_additive_table()).parameters},
        weight_margin,
        "A regression coefficient is the log odds ratio with the other cues held constant. The "
        "weight of Eq 4-17 is the log odds ratio with the other cues summed out. They are equal "
        "if the cues are independent given the outcome, and otherwise can differ. So a perceptron "
        "that matches the regression is not thereby naive Bayes.",
    )


def check_trained_weights(weight_margin: float, run: RunConfig) -> Finding:
    return _compare_with_log_odds_ratios(
        {
            "the weight at equilibrium": equilibrium(
                build_additive_table(), GRADIENT_DESCENT
            ).parameters,
            "the mean trained weight": _train_mean_parameters(run),
        },
        weight_margin,
        "It holds for one cue, and for cues that are independent given the outcome. In general a "
        "weight is the log odds ratio of the network's own responses, with the other cues held "
        "constant.",
    )


def build_additive_table() -> Table:
    return Table.of(_PRESENTED_COUNT, _REWARDED_COUNTS, ("X", "Y"))


@cache
def _train_mean_parameters(run: RunConfig) -> FloatArray:
    ensemble = train(
        build_additive_table(), networks=32, seed=run.derive_seed("odds ratios"), jobs=1
    )
    return np.asarray(ensemble.parameters.mean(axis=0))


def _compare_with_log_odds_ratios(
    parameters_by_name: dict[str, FloatArray], weight_margin: float, correction: str
) -> Finding:
    """Refute only if every entry's first weight is over `weight_margin` from the log odds ratio."""
    table = build_additive_table()
    log_odds_ratio = np.log(bayes.compute_odds_ratio(*bayes.compute_cue_cells(table)))[0]
    weights = {name: parameters[1] for name, parameters in parameters_by_name.items()}
    description = " and ".join(f"{name} is {weight:.2f}" for name, weight in weights.items())
    rows = list(zip(table.labels, table.presented.tolist(), table.rewarded.tolist(), strict=True))
    return make_boolean_finding(
        any(abs(weight - log_odds_ratio) <= weight_margin for weight in weights.values()),
        f"On a balanced table with additive log odds, the log of X's odds ratio is "
        f"{log_odds_ratio:.2f}, while {description}. The margin is {weight_margin}.",
        correction,
        [TableExhibit("The table", ("Cues X and Y", "Presented", "Rewarded"), rows)],
    )
