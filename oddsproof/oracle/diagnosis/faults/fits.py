"""Faults of `fit`: what is often computed instead of a rule's equilibrium."""

from dataclasses import replace

import numpy as np

from oddsproof.common.arrays import FloatArray, Numeric
from oddsproof.oracle.checks.fit import FitCase, compute_hessian, compute_mean_updates, solve_table
from oddsproof.oracle.diagnosis.faults.registry import AnswerFault, ParameterRange
from oddsproof.oracle.errors import UnsupportedOperationError
from oddsproof.oracle.specification import NAIVE_BAYES, Specification
from oddsproof.perceptron.activations import logit
from oddsproof.perceptron.bayes import Cells, compute_cue_cells, compute_naive_bayes_parameters
from oddsproof.perceptron.solver.flow import NoLimitError, compute_trajectory
from oddsproof.perceptron.table import Table


def solve_instead(
    case: FitCase, table: Table | None = None, specification: Specification | None = None
) -> FloatArray:
    """Return the fit of another table or under another specification, or NaN if there is none."""
    try:
        return solve_table(table or case.table, specification or case.request.specification)[0]
    except UnsupportedOperationError:
        return np.array([np.nan])


def _fit_with_penalty(
    case: FitCase, weight_l2: float, bias_l2: float = 0.0, pseudocount: float = 0.0
) -> FloatArray:
    """Return the equilibrium under an L2 penalty on the mean loss, with smoothed counts."""
    table, specification = case.table, case.request.specification
    extra_penalty = np.array(
        [bias_l2 if specification.variant.bias else 1e9, *[weight_l2] * len(table.cues)]
    )
    penalty = extra_penalty + specification.variant.get_decay(len(table.cues))
    smoothed = replace(
        table, presented=table.presented + 2 * pseudocount, rewarded=table.rewarded + pseudocount
    )
    scale, parameters = smoothed.presented.sum() / table.presented.sum(), 0 * case.expected
    # Steps scaled by the curvature at zero, where it is greatest, are slow but never overshoot.
    balanced = replace(table, presented=2 * table.presented, rewarded=table.presented)
    hessian = compute_hessian(balanced, specification, parameters) * (1.5 + pseudocount)
    inverse = np.linalg.pinv(hessian + np.diag(extra_penalty))
    for _ in range(500):
        updates = scale * compute_mean_updates(smoothed, specification, table.design @ parameters)
        step = inverse @ (updates.sum(axis=0) @ table.design - penalty * parameters)
        parameters = parameters + step
        if not np.abs(step).max() >= 2e-5:
            break
    return parameters


def _fit_counts(case: FitCase, rewarded: Numeric, unrewarded: Numeric) -> FloatArray:
    return solve_instead(
        case, Table.from_counts(case.table.patterns, rewarded + unrewarded, rewarded)
    )


def _fit_unweighted(case: FitCase, _: float) -> FloatArray:
    rewarded = np.round(case.table.observed * 10**6)
    return _fit_counts(case, rewarded, 10**6 - rewarded)


def _fit_without_row(case: FitCase, row: int) -> FloatArray:
    inputs, targets = case.request.inputs, case.request.targets
    return solve_instead(
        case, Table.from_trials(np.delete(inputs, row, 0), np.delete(targets, row))
    )


def _fit_without_cues(case: FitCase, cues: slice) -> FloatArray:
    table, parameters = case.table, np.zeros(1 + len(case.table.cues))
    if not (kept := np.delete(np.arange(len(table.cues)), cues)).size:
        return np.nan * parameters
    smaller_table = Table.from_counts(table.patterns[:, kept], table.presented, table.rewarded)
    parameters[[0, *kept + 1]] = solve_instead(case, smaller_table)
    return parameters


def _fit_without_repeats(case: FitCase, _: float) -> FloatArray:
    return _fit_counts(case, np.sign(case.table.rewarded), np.sign(case.table.unrewarded))


def _fit_balanced_classes(case: FitCase, _: float) -> FloatArray:
    rewarded, unrewarded = case.table.rewarded, case.table.unrewarded
    return _fit_counts(case, rewarded * unrewarded.sum(), unrewarded * rewarded.sum())


def _fit_naive_bayes(case: FitCase, _: float) -> FloatArray:
    return solve_instead(case, specification=Specification.from_options(NAIVE_BAYES))


def fit_smoothed_naive_bayes(
    case: FitCase, pseudocount: float, prior_pseudocount: float = 0.0
) -> FloatArray:
    cells = Cells(*(cell + pseudocount for cell in compute_cue_cells(case.table)))
    parameters = np.asarray(compute_naive_bayes_parameters(cells))
    totals = np.array([case.table.rewarded.sum(), case.table.unrewarded.sum()])
    # Replace the prior that the smoothed cells imply.
    parameters[0] += np.log((totals + prior_pseudocount) / (totals + 2 * pseudocount)) @ [1, -1]
    return parameters


def _recode_cues(case: FitCase, center: Numeric, scale: Numeric) -> FloatArray:
    """Return the parameters that fit the cues when each is coded as (cue - center) / scale."""
    bias, weights = case.expected[0], case.expected[1:]
    return np.asarray(np.r_[bias + (weights * center).sum(), weights * scale])


def _fit_log_odds(case: FitCase, _: float) -> FloatArray:
    rates = np.clip(case.table.observed, 1e-6, 1 - 1e-6)
    return np.asarray(np.linalg.lstsq(case.table.design, logit(rates))[0])


def _integrate_flow(case: FitCase, time: float) -> FloatArray:
    specification = case.request.specification
    variant = replace(specification.variant, momentum=0, batch_size=1, salience={})
    try:
        return compute_trajectory(case.table, specification.rule, [time], variant=variant)[0, :]
    except NoLimitError:
        return np.nan * case.expected


# Faults of an equilibrium and of naive Bayes alike.
TABLE_FIT_FAULTS = (
    AnswerFault(
        "bipolar-inputs",
        "An absent cue is coded as -1, and should be 0.",
        lambda case, _: _recode_cues(case, 0.5, 0.5),
    ),
    AnswerFault(
        "inputs-centred",
        "The cues are centred, and the bias is not converted back.",
        lambda case, _: _recode_cues(case, case.request.inputs.mean(axis=0), 1),
    ),
    AnswerFault(
        "inputs-standardised",
        "The cues are standardised, and the weights and the bias are not converted back.",
        lambda case, _: _recode_cues(
            case, case.request.inputs.mean(axis=0), case.request.inputs.std(axis=0)
        ),
    ),
    AnswerFault(
        "bias-as-last-weight",
        "The bias is answered as the last weight, and the first weight as the bias.",
        lambda case, _: np.roll(case.expected, -1),
    ),
    AnswerFault(
        "bias-as-first-weight",
        "The bias is answered as the first weight, and the last weight as the bias.",
        lambda case, _: np.roll(case.expected, 1),
    ),
    AnswerFault(
        "threshold-for-bias",
        "The bias is a threshold: it has the opposite sign.",
        lambda case, _: np.r_[-case.expected[0], case.expected[1:]],
    ),
    AnswerFault(
        "wrong-sign",
        "The weights and the bias have the wrong sign, as when the classes are swapped.",
        lambda case, _: -case.expected,
    ),
    AnswerFault(
        "weights-reversed",
        "The weights are answered in reverse order.",
        lambda case, _: np.r_[case.expected[0], case.expected[:0:-1]],
    ),
    AnswerFault(
        "bias-dropped",
        "The bias is fitted, but answered as 0.",
        lambda case, _: np.r_[0, case.expected[1:]],
    ),
    AnswerFault(
        "counts-ignored",
        "Every pattern has the same weight in the fit, however many rows it has.",
        _fit_unweighted,
    ),
    AnswerFault(
        "repeats-dropped", "Rows that repeat an earlier one are dropped.", _fit_without_repeats
    ),
    AnswerFault(
        "last-row-skipped", "The last row is left out.", lambda case, _: _fit_without_row(case, -1)
    ),
    AnswerFault(
        "first-row-skipped", "The first row is left out.", lambda case, _: _fit_without_row(case, 0)
    ),
    AnswerFault(
        "cue-ignored",
        "Cue {value} is ignored.",
        lambda case, cue: _fit_without_cues(case, slice(int(cue) - 1, int(cue))),
        ParameterRange(1, 5, 6, is_integer=True),
    ),
    AnswerFault(
        "later-cues-ignored",
        "The cues from cue {value} on are ignored.",
        lambda case, cue: _fit_without_cues(case, slice(int(cue) - 1, None)),
        ParameterRange(2, 5, 5, is_integer=True),
    ),
)
EQUILIBRIUM_FAULTS = (
    AnswerFault(
        "naive-bayes",
        "This is naive Bayes, which is the equilibrium only if the cues are independent.",
        _fit_naive_bayes,
    ),
    AnswerFault(
        "smoothed-naive-bayes",
        "This is naive Bayes with Laplace smoothing, and not the equilibrium.",
        lambda case, _: fit_smoothed_naive_bayes(case, 1),
    ),
    AnswerFault(
        "bias-frozen",
        "No bias (intercept) is fitted.",
        lambda case, _: _fit_with_penalty(case, 0, bias_l2=1e9),
    ),
    AnswerFault("log-odds", "This is a linear fit to each pattern's log odds.", _fit_log_odds),
    AnswerFault(
        "l2-penalty",
        "There is an L2 penalty of about {value} on the weights, against the summed loss "
        "(scikit-learn's LogisticRegression has 1 by default).",
        lambda case, value: _fit_with_penalty(case, value / case.request.row_count),
        ParameterRange(1e-3, 1, 100),
    ),
    AnswerFault(
        "l2-penalty-on-all",
        "There is an L2 penalty of about {value} on weights and bias, against the summed loss.",
        lambda case, value: _fit_with_penalty(case, *[value / case.request.row_count] * 2),
        ParameterRange(1e-3, 1, 100),
    ),
    AnswerFault(
        "mean-l2-penalty",
        "There is an L2 penalty of about {value} on the weights, against the mean loss.",
        _fit_with_penalty,
        ParameterRange(1e-5, 0.01, 10),
    ),
    AnswerFault(
        "mean-l2-penalty-on-all",
        "There is an L2 penalty of about {value} on weights and bias, against the mean loss.",
        lambda case, value: _fit_with_penalty(case, value, value),
        ParameterRange(1e-5, 0.01, 10),
    ),
    AnswerFault(
        "smoothed",
        "The counts are smoothed: about {value} is added to every cell.",
        lambda case, value: _fit_with_penalty(case, 0, pseudocount=value),
        ParameterRange(0.01, 0.5, 10),
    ),
    AnswerFault(
        "stopped-early",
        "It stops early, before converging: where learning rate x epochs is about {value}.",
        _integrate_flow,
        ParameterRange(0.01, 1, 300),
    ),
    AnswerFault(
        "stopped-early-on-mean",
        "It stops early, before converging: after steps down the mean loss whose learning rates "
        "add up to about {value}.",
        lambda case, value: _integrate_flow(case, value / case.request.row_count),
        ParameterRange(0.1, 10, 3000),
    ),
    AnswerFault(
        "classes-balanced", "Rows are reweighted to balance the two classes.", _fit_balanced_classes
    ),
    *TABLE_FIT_FAULTS,
)
