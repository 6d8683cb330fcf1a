"""Laws whose result can depend on the rounding of a value at a discontinuity."""

import numpy as np
import pytest
from scipy import special, stats

from oddsproof import Table, law
from oddsproof.properties.search.evaluation import Evaluator
from oddsproof.properties.search.interval import AmbiguousComparisonError, Interval
from oddsproof.properties.table_batch import TableBatch


def find_counterexample(function, assume, presented, rewarded):
    evaluator = Evaluator(law(max_cues=2, assume=assume)(function), seed=0)
    evaluator.check_by_reference(TableBatch.from_table(Table.of(presented, rewarded)).cells)
    return evaluator.record.counterexample


def is_balanced(tables):
    return np.ptp(tables.presented, axis=1) == 0


def is_additive(tables):
    rewarded, unrewarded = tables.rewarded, tables.unrewarded
    products = (rewarded[:, [0, 3]] * unrewarded[:, [1, 2]]).prod(axis=1)
    return products == (unrewarded[:, [0, 3]] * rewarded[:, [1, 2]]).prod(axis=1)


def compute_interaction(tables):
    log_odds = special.logit(np.asarray(tables.observed))
    return log_odds[:, 0] - log_odds[:, 1] - log_odds[:, 2] + log_odds[:, 3]


def compute_cosine(tables):
    rewarded, unrewarded = np.asarray(tables.rewarded), np.asarray(tables.unrewarded)
    norms = np.linalg.norm(rewarded, axis=1) * np.linalg.norm(unrewarded, axis=1)
    return (rewarded * unrewarded).sum(axis=1) / norms


def compute_deviance(tables):
    responses, presented = np.asarray(tables.fit("delta").responses), np.asarray(tables.presented)
    terms = special.rel_entr(np.asarray(tables.rewarded), presented * responses)
    terms += special.rel_entr(np.asarray(tables.unrewarded), presented * (1 - responses))
    return 2 * terms.sum(axis=1)


def compare_determinants(tables):
    presented = np.asarray(tables.presented)
    design = np.column_stack([np.ones(4), tables.patterns])
    determinant = np.linalg.det(np.einsum("tp,pi,pj->tij", presented, design, design))
    return abs(determinant - presented.prod(axis=1) * (1 / presented).sum(axis=1)), 0


def compare_ranks(tables):
    log_odds = np.log(np.asarray(tables.rewarded)) - np.log(np.asarray(tables.unrewarded))
    return abs(stats.rankdata(log_odds, axis=1) - stats.rankdata(tables.observed, axis=1)), 0


def compare_signs(tables):
    weights = np.asarray(tables.fit("rescorla-wagner").weights)
    return abs(np.sign(weights) - np.sign(np.asarray(tables.delta_p))), 0


def has_unequal_log_products(tables):
    logarithms = np.log(np.asarray(tables.rewarded))
    return logarithms[:, :2].sum(axis=1) != logarithms[:, 2:].sum(axis=1)


TRUE_LAWS = {
    "sign after SciPy": (
        lambda t: (abs(np.sign(compute_interaction(t))), 0),
        is_additive,
        (5, 3, 4, 2),
        (3, 1, 3, 1),
    ),
    "sign of a weight": (compare_signs, is_balanced, (186,) * 4, (1, 1, 185, 185)),
    "rank of a tie": (compare_ranks, None, (4, 8, 2, 2), (1, 2, 1, 1)),
    "tight bound": (lambda t: (compute_cosine(t) > 1, 0), None, (2, 2, 2, 6), (1, 1, 1, 3)),
    "determinant": (compare_determinants, None, (7639, 7435, 7465, 7563), (3801, 3753, 3653, 3742)),
    "inequality operator": (
        lambda t: (compute_deviance(t) != np.asarray(t.fit("delta").deviance), 0),
        None,
        (8, 8, 5, 5),
        (2, 2, 1, 1),
    ),
    "inequality operator in premise": (
        lambda t: (t.rewarded[:, :2].prod(axis=1) == t.rewarded[:, 2:].prod(axis=1), 0),
        has_unequal_log_products,
        (3, 6, 11, 2),
        (2, 5, 10, 1),
    ),
    "inequality operator after SciPy in premise": (
        lambda t: (1, abs(t.rewarded[:, :2].prod(axis=1) - t.rewarded[:, 2:].prod(axis=1))),
        lambda t: np.diff(special.xlogy(1, np.asarray(t.rewarded)).reshape(-1, 2, 2).sum(2)) != 0,
        (5, 7, 25, 2),
        (4, 6, 24, 1),
    ),
    "float32": (
        lambda t: (abs(t.observed.astype(np.float32) * t.presented - t.rewarded), 0),
        None,
        (2, 42, 2, 2),
        (1, 41, 1, 1),
    ),
}


@pytest.mark.parametrize("name", TRUE_LAWS)
def test_rounding_at_discontinuity_does_not_refute(name):
    assert find_counterexample(*TRUE_LAWS[name]) is None


FALSE_LAWS = {
    "tie": (lambda t: (np.asarray(t.observed)[:, 0] == np.asarray(t.observed)[:, 3], 0), None),
    "tie and G": (lambda t: ((t.g > 5) & (t.delta_p[:, 0] == 0), 0), None),
    "remainder": (lambda t: (np.asarray(t.rewarded)[:, 1] % 5 == 0, 0), None),
    "corner": (lambda t: (abs(t.observed[:, 0] - t.observed[:, 3]) + 1e-10, 0), is_balanced),
    "p-value": (lambda t: (stats.chi2.sf(t.g, 2) < 0.05, 0), None),
    "SciPy side": (lambda t: (special.entr(t.fit("delta").responses), 0.3), is_balanced),
    "sign": (lambda t: (np.sign(t.fit("delta").deviance - 1), 0), is_balanced),
}


@pytest.mark.parametrize("name", FALSE_LAWS)
def test_real_violation_at_discontinuity_refutes(name):
    case = find_counterexample(*FALSE_LAWS[name], (6, 6, 6, 6), (1, 5, 5, 1))
    assert case.left > case.right


@pytest.mark.parametrize(
    "function",
    [
        lambda x: (1 - x) / (x + 2) * -x,
        lambda x: 3 / x - x**3 + x**0.5 + 2**x + x**-2,
        lambda x: np.log(x) + np.sqrt(x) * np.exp(-x) - np.log1p(x),
        lambda x: abs(x - 2) + x % 2 + x // 0.5 + np.ceil(x),
        lambda x: np.sign(x - 2) * np.maximum(x, 1) + x.std(),
    ],
)
def test_interval_result_equals_float_result(function):
    values = np.array([0.3, 1.7, 12.25])
    intervals = function(np.array([Interval.from_number(value) for value in values]))
    bounds = [(float(interval.lower), float(interval.upper)) for interval in intervals]
    assert np.allclose(np.array(bounds).T, function(values), rtol=1e-13, atol=0)


def test_interval_comparison_is_exact_or_raises():
    two, five, ten = map(Interval.from_number, (2, 5, 10))
    assert two / ten + 0.1 == 0.3
    assert two.log() < five.log()
    with pytest.raises(AmbiguousComparisonError):
        bool(two.log() + five.log() - ten.log())
