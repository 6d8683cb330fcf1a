"""Faults of `statistic`. The cells a, b, c and d are those of `bayes.Cells`."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from oddsproof.common.arrays import FloatArray, Numeric
from oddsproof.oracle.checks.statistic import StatisticCase
from oddsproof.oracle.diagnosis.faults.registry import AnswerFault, ParameterRange
from oddsproof.perceptron.bayes import Cells, compute_cue_cells, compute_delta_p, compute_odds_ratio
from oddsproof.perceptron.metrics import compute_g_statistic, compute_independence_test
from oddsproof.perceptron.table import Table, enumerate_patterns

PSEUDOCOUNTS = ParameterRange(1e-4, 0.5, 10)


def _tabulate_counts(table: Table) -> FloatArray:
    """Return the counts of all patterns, observed or not: (unrewarded and rewarded, patterns)."""
    counts = np.zeros((2, 2 ** len(table.cues)))
    indices = table.patterns @ (1 << np.arange(len(table.cues))[::-1])
    counts[:, indices] = table.unrewarded, table.rewarded
    return counts


def _compute_independent_counts(counts: FloatArray) -> FloatArray:
    """Return the counts that are expected in each row of `counts` if the cues are independent."""
    patterns = enumerate_patterns(counts.shape[1].bit_length() - 1)
    totals = counts.sum(axis=1, keepdims=True)
    rates = (counts @ patterns / totals)[:, None, :]
    return np.asarray(totals * np.where(patterns, rates, 1 - rates).prod(axis=-1))


def _define_g_fault(
    id: str,
    message: str,
    compare: Callable[[FloatArray, FloatArray], Numeric] = compute_g_statistic,
    transform: Callable[[FloatArray, float], FloatArray] = lambda counts, _: counts,
    parameter_range: ParameterRange | None = None,
) -> AnswerFault:
    """`transform` changes the counts, and `compare` takes the observed and the expected ones."""

    def compute_answer(case: StatisticCase, value: float) -> FloatArray:
        counts = transform(_tabulate_counts(case.table), value)
        return np.array([compare(counts, _compute_independent_counts(counts))])

    return AnswerFault(id, message, compute_answer, parameter_range)


def _define_cell_fault(id: str, message: str, formula: Callable[..., Numeric]) -> AnswerFault:
    return AnswerFault(id, message, lambda case, _: formula(*compute_cue_cells(case.table)))


def _define_scale_fault(id: str, message: str, factor: float) -> AnswerFault:
    return AnswerFault(id, message, lambda case, _: factor * case.expected)


def _compute_pearson(observed: FloatArray, expected: FloatArray) -> Numeric:
    return ((observed - expected) ** 2 / expected).sum()


def _compute_association_g(observed: FloatArray, _: FloatArray) -> float:
    return compute_g_statistic(
        observed, np.outer(observed.sum(1), observed.sum(0)) / observed.sum()
    )


def _compute_conditional_cells(case: StatisticCase) -> Cells:
    """Return each cue's cells over the trials on which all other cues are absent."""
    unrewarded, rewarded = _tabulate_counts(case.table)
    alone = 1 << np.arange(len(case.table.cues))[::-1]
    return Cells(rewarded[alone], unrewarded[alone], rewarded[0 * alone], unrewarded[0 * alone])


def _list_cue_faults(formula: Callable[..., Numeric]) -> list[AnswerFault]:
    """Return the faults that any statistic of a cue's 2 x 2 table can have."""

    def compute_unweighted(case: StatisticCase, _: float) -> Numeric:
        table = replace(
            case.table, presented=np.ones(len(case.table.patterns)), rewarded=case.table.observed
        )
        return formula(*compute_cue_cells(table))

    return [
        AnswerFault(
            "smoothed",
            "There is smoothing: about {value} is added to each cell of a cue's 2 x 2 table (the "
            "Haldane-Anscombe correction adds 0.5).",
            lambda case, value: formula(*(cell + value for cell in compute_cue_cells(case.table))),
            PSEUDOCOUNTS,
        ),
        _define_cell_fault(
            "classes-swapped",
            "Reward and no reward are swapped, or present and absent cues are.",
            lambda a, b, c, d: formula(b, a, d, c),
        ),
        AnswerFault(
            "other-cues-absent",
            "The other cues are held absent, and should be summed out.",
            lambda case, _: formula(*_compute_conditional_cells(case)),
        ),
        AnswerFault(
            "counts-ignored",
            "Every pattern has the same weight, however many rows it has.",
            compute_unweighted,
        ),
        AnswerFault(
            "cues-reversed", "The cues are in reverse order.", lambda case, _: case.expected[::-1]
        ),
    ]


STATISTIC_FAULTS = {
    "g": [
        _define_g_fault(
            "pearson-chi-squared",
            "This is Pearson's chi-squared (χ²), not the likelihood-ratio statistic G.",
            _compute_pearson,
        ),
        _define_g_fault(
            "pearson-chi-squared",
            "This is Pearson's chi-squared (χ²) over the observed cells only, not G.",
            lambda observed, expected: _compute_pearson(
                observed[observed > 0], expected[observed > 0]
            ),
        ),
        _define_g_fault(
            "pearson-chi-squared",
            "This is Pearson's chi-squared (χ²) over the observed patterns only, not G.",
            lambda observed, expected: _compute_pearson(
                *np.compress(observed.any(axis=0), [observed, expected], axis=-1)
            ),
        ),
        _define_g_fault(
            "smoothed",
            "There is smoothing: about {value} is added to each cell.",
            transform=np.add,
            parameter_range=PSEUDOCOUNTS,
        ),
        _define_g_fault(
            "rewarded-only",
            "Only rewarded trials are counted.",
            transform=lambda counts, _: counts[1:],
        ),
        _define_g_fault(
            "unrewarded-only",
            "Only unrewarded trials are counted.",
            transform=lambda counts, _: counts[:1],
        ),
        _define_g_fault(
            "outcomes-pooled",
            "This tests the cues' independence overall, and should test it given each outcome.",
            transform=lambda counts, _: counts.sum(axis=0, keepdims=True),
        ),
        _define_g_fault(
            "pattern-against-reward",
            "This tests the pattern against the reward, and should test the cues against each "
            "other given the reward.",
            _compute_association_g,
        ),
        _define_scale_fault("factor-2-missing", "The factor 2 of G is missing.", 0.5),
        _define_scale_fault(
            "log-base-2", "The logarithm is to base 2, and should be natural.", 1 / np.log(2)
        ),
        _define_scale_fault(
            "log-base-10", "The logarithm is to base 10, and should be natural.", 1 / np.log(10)
        ),
        _define_scale_fault(
            "wrong-sign", "G has the wrong sign: the ratio is observed / expected.", -1
        ),
        AnswerFault(
            "proportions",
            "G is computed from proportions, and should be from counts.",
            lambda case, _: case.expected / case.request.row_count,
        ),
        AnswerFault(
            "p-value",
            "This is the p-value of G, not G.",
            lambda case, _: np.array([compute_independence_test(case.table).p_value]),
        ),
    ],
    "delta-p": [
        _define_cell_fault(
            "base-rate",
            "ΔP is taken against the base rate P(reward), not against P(reward | no cue).",
            lambda a, b, c, d: a / (a + b) - (a + c) / (a + b + c + d),
        ),
        _define_cell_fault(
            "no-baseline",
            "This is P(reward | cue): P(reward | no cue) is not subtracted.",
            lambda a, b, c, d: a / (a + b),
        ),
        _define_cell_fault(
            "conditionals-reversed",
            "The conditionals are reversed: this is P(cue | reward) - P(cue | no reward).",
            lambda a, b, c, d: compute_delta_p(a, c, b, d),
        ),
        _define_cell_fault(
            "joint-probabilities",
            "The probabilities are joint, and should be conditional on the cue.",
            lambda a, b, c, d: (a - c) / (a + b + c + d),
        ),
        _define_cell_fault(
            "causal-power",
            "This is causal power: ΔP divided by 1 - P(reward | no cue).",
            lambda a, b, c, d: compute_delta_p(a, b, c, d) * (c + d) / d,
        ),
        *_list_cue_faults(compute_delta_p),
    ],
    "odds-ratio": [
        _define_cell_fault(
            "log-odds-ratio",
            "This is the logarithm of the odds ratio.",
            lambda *cells: np.log(compute_odds_ratio(*cells)),
        ),
        _define_cell_fault(
            "risk-ratio",
            "This is the risk ratio (relative risk): a ratio of probabilities, not of odds.",
            lambda a, b, c, d: a / (a + b) * (c + d) / c,
        ),
        _define_cell_fault(
            "likelihood-ratio",
            "This is the likelihood ratio P(cue | reward) / P(cue | no reward).",
            lambda a, b, c, d: a / (a + c) * (b + d) / b,
        ),
        _define_cell_fault(
            "no-baseline",
            "This is the odds given the cue, not divided by the odds without it.",
            lambda a, b, c, d: a / b,
        ),
        _define_cell_fault(
            "base-rate",
            "The odds are divided by the base rate's, not by the odds without the cue.",
            lambda a, b, c, d: a / b * (b + d) / (a + c),
        ),
        *_list_cue_faults(compute_odds_ratio),
    ],
}
