import numpy as np
import pytest

from oddsproof import InputError, Rule, falsify, law
from oddsproof.perceptron.equilibrium import equilibrium
from oddsproof.perceptron.metrics import compute_deviance, compute_squared_error
from oddsproof.perceptron.rules import DELTA, GRADIENT_DESCENT
from oddsproof.properties.law import LawError
from oddsproof.properties.search.evaluation import NOT_A_NUMBER, PREMISE_FALSE
from oddsproof.properties.search.hypothesis_engine import search_with_hypothesis
from oddsproof.properties.table_batch import TableBatch


def search_two_cues(function, max_tables=8000, *, seed=0, jobs=1, **options):
    return falsify(
        law(max_cues=2, **options)(function), max_tables=max_tables, seed=seed, jobs=jobs
    )


def compare_error_with_deviance(tables):
    return tables.fit("gradient-descent").squared_error, tables.fit("delta").deviance / 4


def test_search_leaves_ridge_of_equal_sides():
    case = search_two_cues(compare_error_with_deviance, None, max_cell=100).counterexample
    table = case.table
    error = compute_squared_error(table, equilibrium(table, GRADIENT_DESCENT).responses)
    deviance = compute_deviance(table, equilibrium(table, DELTA).responses)
    assert (case.left, case.right) == pytest.approx((error, deviance / 4))
    assert error > deviance / 4
    assert max(*table.rewarded, *table.unrewarded) <= 100


def test_search_finds_region_that_sampling_misses():
    def avoids_rates(tables):
        return 1e-3, np.abs(tables.observed - [0.3, 0.6, 0.2, 0.9]).sum(axis=1)

    table = search_two_cues(avoids_rates, 100_000).counterexample.table
    assert table.observed == pytest.approx([0.3, 0.6, 0.2, 0.9], abs=1e-3)


def test_counterexample_is_shrunk_and_meets_premise():
    result = search_two_cues(
        lambda tables: (tables.presented, 1000), assume=lambda tables: tables.rewarded[:, 0] >= 7
    )
    case = result.counterexample
    assert (case.left, case.right) == (1001, 1000)
    assert case.table.presented[case.index] == 1001
    assert case.table.rewarded[0] >= 7
    assert case.table.presented.sum() <= 1020


def compute_log_odds(tables):
    return np.log(tables.rewarded) - np.log(tables.presented - tables.rewarded)


def compute_entropy_sum(counts):
    counts = np.array(counts.tolist())  # leaves the arrays whose rounding is tracked
    return (counts * np.log(counts)).sum(axis=1)


def compute_untracked_g(tables):
    counts = np.array([tables.rewarded, tables.unrewarded]).reshape(2, -1, 2, 2)
    margins = counts.sum(axis=2, keepdims=True) * counts.sum(axis=3, keepdims=True)
    expected = margins / counts.sum(axis=(2, 3), keepdims=True)
    return 2 * (counts * np.log(counts / expected)).sum(axis=(0, 2, 3))


IDENTITIES = {
    "untracked G": lambda t: (abs(compute_untracked_g(t) - t.g), 0),
    "zero over zero": lambda t: (
        t.fit("delta").deviance / (t.fit("naive-bayes").deviance + 1e-300),
        1,
    ),
    "score equation": lambda t: (
        (t.presented * t.fit("delta").responses).sum(axis=1),
        t.rewarded.sum(axis=1),
    ),
    "scaled difference": lambda t: (1e12 * abs(t.observed * t.presented - t.rewarded), 0),
    "absorption": lambda t: (np.log(1 - t.observed**3), -(t.observed**3)),
    "saturation": lambda t: (
        np.log(t.fit("delta").responses[:, 0] / (1 - t.fit("delta").responses[:, 0])),
        t.fit("delta").bias,
    ),
    "sign of zero": lambda t: (
        abs(np.sign(np.diff(compute_log_odds(t))) - np.sign(np.diff(t.observed))),
        0,
    ),
    "untracked cancellation": lambda t: (
        compute_entropy_sum(3 * t.rewarded) - 3 * compute_entropy_sum(t.rewarded),
        3 * np.log(3) * np.asarray(t.rewarded).sum(axis=1),
    ),
    "copy of a rule": lambda t: (
        abs(t.fit("delta").weights - t.fit(SCALED_DELTA).weights),
        0,
    ),
}
SCALED_DELTA = Rule("scaled", lambda target, response: 0.3 * (target - response))


@pytest.mark.parametrize("name", IDENTITIES)
def test_rounding_does_not_refute_identity(name):
    assert search_two_cues(IDENTITIES[name], 4000).verdict == "held"


VIOLATIONS = {
    "relative 1e-9": lambda t: (t.g * (1 + 1e-9), t.g),
    "absolute 1e-12": lambda t: (t.observed + 1e-12, t.observed),
    "scaled by 1e-30": lambda t: (1e-30 * t.g, 1e-30 * t.fit("delta").deviance),
    "one in a large count": lambda t: (t.presented + (t.rewarded > 900_000), t.presented),
    "tie of inexact rates": lambda t: (
        (t.observed[:, 0] == t.observed[:, 3]) & (t.observed[:, 0] < 0.05),
        False,
    ),
    "tie": lambda t: ((t.rewarded[:, 0] == t.rewarded[:, 1]) & (t.rewarded[:, 0] % 7 == 0), False),
}


@pytest.mark.parametrize("name", VIOLATIONS)
def test_tolerance_does_not_hide_violation(name):
    assert search_two_cues(VIOLATIONS[name]).verdict == "refuted"


def test_equality_premise_does_not_prevent_refutation():
    def has_equal_rates(tables):
        return (tables.observed[:, 0] - tables.observed[:, 1] == 0) & (tables.observed[:, 0] < 0.01)

    assert search_two_cues(lambda t: (t.g, 5), assume=has_equal_rates).verdict == "refuted"


def test_premise_that_only_rounding_meets_does_not_refute():
    def has_positive_effects(tables):
        return (np.diff(compute_log_odds(tables)) > 0).all(axis=1)

    def compare_rates(tables):
        return (np.diff(tables.observed) <= 0).any(axis=1), False

    assert not search_two_cues(
        compare_rates, assume=has_positive_effects, max_cell=9
    ).counterexample


def test_held_law_counts_tables_and_gives_closest_case():
    result = search_two_cues(lambda t: (t.observed, 1), assume=lambda t: t.delta_p[:, 0] > 0)
    assert (result.verdict, result.table_count, result.exhaustive) == ("held", 8000, False)
    assert result.skipped[PREMISE_FALSE] > 0
    assert result.closest.left == pytest.approx(1 - 1e-6)


def test_small_domain_is_enumerated():
    result = search_two_cues(compare_error_with_deviance, max_cell=3)
    assert (result.verdict, result.table_count, result.exhaustive) == ("held", 3**8, True)


def test_result_depends_on_seed_and_not_on_jobs():
    first, second, third = (
        search_two_cues(lambda t: (t.delta_p, 1), 30_000, seed=seed, jobs=jobs)
        for seed, jobs in [(1, 1), (1, 3), (2, 1)]
    )
    assert first == second != third


@pytest.mark.parametrize("assume", [lambda t: t.g < 0, lambda t: t.presented.sum(axis=1) == 8])
def test_rare_premise_gives_unknown(assume):
    assert search_two_cues(lambda t: (0, 1), assume=assume).verdict == "unknown"


def test_nan_side_gives_unknown_unless_law_is_refuted():
    result = search_two_cues(lambda t: (np.sqrt(t.delta_p), 1))
    assert result.verdict == "unknown"
    assert result.skipped[NOT_A_NUMBER] > 0
    assert search_two_cues(lambda t: (np.sqrt(t.delta_p), 0.5)).verdict == "refuted"


def test_rule_without_equilibrium_gives_unknown():
    hebb = Rule("hebb", lambda target, response: target + 0 * response)
    assert search_two_cues(lambda t: (t.fit(hebb).bias > 1e9, 0), 500).verdict == "unknown"


def test_error_of_batch_solver_does_not_refute(monkeypatch):
    solve = TableBatch.solve
    monkeypatch.setattr(TableBatch, "solve", lambda tables, rule: solve(tables, rule) + 1e-3)
    result = search_two_cues(lambda t: (t.fit("delta").deviance, t.g), 1000)
    assert result.counterexample is None


def test_violation_on_one_side_of_saddle_does_not_refute():
    def is_symmetric(tables):
        presented, rewarded = tables.presented, tables.rewarded
        return (presented[:, 1] == presented[:, 2]) & (rewarded[:, 1] == rewarded[:, 2])

    def compute_difference(tables):
        return np.diff(tables.fit("gradient-descent").weights)

    options = {"assume": is_symmetric, "max_cell": 100}
    assert not search_two_cues(lambda t: (compute_difference(t), 0), 1000, **options).counterexample
    assert search_two_cues(lambda t: (abs(compute_difference(t)), 0), **options).counterexample


@pytest.mark.parametrize(
    "function",
    [
        lambda t: t.g <= 1,
        lambda t: None,
        lambda t: (t.g, t.g, t.g),
        lambda t: (t.patterns, 1),
        lambda t: (t.observed, t.delta_p),
        lambda t: (t.g, "one"),
        lambda t: (t.g, None),
        lambda t: (t.g * 1j, 1),
        lambda t: (t.observed[:, :0], 1),
        lambda t: (t.fit("backprop").bias, 1),
        lambda t: (t.missing, 1),
    ],
)
def test_invalid_law_raises_with_location(function):
    with pytest.raises(LawError) as error:
        search_two_cues(function)
    assert str(error.value).startswith(f"{__file__}:{function.__code__.co_firstlineno}:")


@pytest.mark.parametrize("assume", [lambda t: t.delta_p > 0, lambda t: t.g, lambda t: 1 / 0])
def test_invalid_premise_raises(assume):
    with pytest.raises(LawError):
        search_two_cues(lambda t: (0, 1), assume=assume)


@pytest.mark.parametrize(
    "options",
    [
        {"min_cues": 3, "max_cues": 2},
        {"max_cues": 9},
        {"max_cell": 0},
        {"max_cell": 2.5},
        {"assume": 1},
    ],
)
def test_law_rejects_invalid_keyword(options):
    with pytest.raises(InputError):
        law(**options)


def test_hypothesis_shrinks_and_depends_on_seed():
    def search(max_trials, seed):
        bound = law(min_cues=1, max_cues=2)(lambda t: (t.presented.sum(axis=1), max_trials))
        return search_with_hypothesis(bound, seed, 50)

    assert search(20, 1).counterexample.left in (21, 22)
    assert search(1e9, 1).sample == search(1e9, 1).sample != search(1e9, 2).sample
