"""Faults of `fit` under `naive-bayes`."""

import numpy as np

from oddsproof.common.arrays import FloatArray
from oddsproof.oracle.checks.fit import FitCase
from oddsproof.oracle.diagnosis.faults.fits import TABLE_FIT_FAULTS, fit_smoothed_naive_bayes
from oddsproof.oracle.diagnosis.faults.registry import AnswerFault, ParameterRange
from oddsproof.perceptron.bayes import compute_cue_cells

PSEUDOCOUNTS = ParameterRange(1e-4, 1, 100)


def _compute_prior_log_odds(case: FitCase) -> float:
    return float(np.log(case.table.rewarded.sum() / case.table.unrewarded.sum()))


def _replace_bias(case: FitCase, bias: float) -> FloatArray:
    return np.asarray(np.r_[bias, case.expected[1:]])


def _fit_present_cues(case: FitCase, _: float) -> FloatArray:
    a, b, c, d = compute_cue_cells(case.table)
    return np.asarray(np.r_[_compute_prior_log_odds(case), np.log(a / (a + c) * (b + d) / b)])


def _fit_multinomial(case: FitCase, pseudocount: float) -> FloatArray:
    a, b, _, _ = (cell + pseudocount for cell in compute_cue_cells(case.table))
    return np.asarray(np.r_[_compute_prior_log_odds(case), np.log(a / a.sum() * b.sum() / b)])


NAIVE_BAYES_FAULTS = (
    AnswerFault(
        "smoothed",
        "The likelihoods have Laplace smoothing: about {value} is added to each count "
        "(scikit-learn's BernoulliNB has alpha=1 by default).",
        fit_smoothed_naive_bayes,
        PSEUDOCOUNTS,
    ),
    AnswerFault(
        "smoothed-with-prior",
        "The likelihoods and the prior have Laplace smoothing: about {value} is added to each "
        "count.",
        lambda case, value: fit_smoothed_naive_bayes(case, value, value),
        PSEUDOCOUNTS,
    ),
    AnswerFault(
        "prior-ignored",
        "The prior is ignored, as if it were uniform.",
        lambda case, _: _replace_bias(case, case.expected[0] - _compute_prior_log_odds(case)),
    ),
    AnswerFault(
        "bias-is-prior",
        "The bias is only the prior log odds: the likelihoods of absent cues are missing from it.",
        lambda case, _: _replace_bias(case, _compute_prior_log_odds(case)),
    ),
    AnswerFault(
        "absent-cues-ignored",
        "Absent cues are ignored: a weight is the log likelihood ratio of a present cue, and "
        "should be the log odds ratio.",
        _fit_present_cues,
    ),
    AnswerFault("multinomial", "This is multinomial naive Bayes, not Bernoulli.", _fit_multinomial),
    AnswerFault(
        "smoothed-multinomial",
        "This is multinomial naive Bayes, not Bernoulli, with smoothing of about {value}.",
        _fit_multinomial,
        PSEUDOCOUNTS,
    ),
    *(
        AnswerFault(
            f"log-base-{base}",
            f"The logarithms are to base {base}, and should be natural.",
            lambda case, _, base=base: case.expected / np.log(base),  # type: ignore[misc]
        )
        for base in (2, 10)
    ),
    *TABLE_FIT_FAULTS,
)
