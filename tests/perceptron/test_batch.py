import numpy as np
import pytest

from oddsproof.common.errors import InputError
from oddsproof.perceptron.batch import equilibria, solve_from_exact_fits
from oddsproof.perceptron.equilibrium import equilibrium
from oddsproof.perceptron.regression import fit_logistic_regression
from oddsproof.perceptron.rules import (
    DELTA,
    GRADIENT_DESCENT,
    LOGISTIC_RULES,
    RESCORLA_WAGNER,
    Rule,
)
from oddsproof.perceptron.table import Table


def sample_counts(table_count, cue_count, max_cell):
    log_counts = np.random.default_rng(max_cell).uniform(
        0, np.log(max_cell), (2, table_count, 2**cue_count)
    )
    rewarded, unrewarded = np.exp(log_counts).round()
    return rewarded + unrewarded, rewarded


@pytest.mark.parametrize("rule", LOGISTIC_RULES, ids=lambda rule: rule.name)
@pytest.mark.parametrize("max_cell", [10, 1000, 10**6])
def test_equilibria_match_reference_solver(rule, max_cell):
    presented, rewarded = sample_counts(20, 2, max_cell)
    expected = [
        equilibrium(table, rule) for table in map(Table.of, presented, rewarded, strict=True)
    ]
    actual = equilibria(presented, rewarded, rule)
    np.testing.assert_allclose(actual.parameters, [fit.parameters for fit in expected], atol=1e-7)
    np.testing.assert_allclose(actual.responses, [fit.responses for fit in expected], atol=1e-9)


@pytest.mark.parametrize("cue_count", [1, 2, 6])
def test_delta_equilibria_match_statsmodels(cue_count):
    presented, rewarded = sample_counts(11, cue_count, 50)
    expected = [
        fit_logistic_regression(table).parameters
        for table in map(Table.of, presented, rewarded, strict=True)
    ]
    np.testing.assert_allclose(
        equilibria(presented, rewarded, DELTA).parameters, expected, atol=1e-7
    )


def test_equilibrium_is_independent_of_other_tables_in_batch():
    presented, rewarded = sample_counts(100, 2, 100)
    np.testing.assert_array_equal(
        equilibria(presented, rewarded).parameters[3::7],
        equilibria(presented[3::7], rewarded[3::7]).parameters,
    )


def test_multiple_starts_find_lower_minimum_than_flow():
    counts = [[5, 13, 4, 18]], [[3, 12, 2, 1]]
    np.testing.assert_allclose(
        equilibria(*counts).parameters, [[0.5167, -4.6224, 1.651]], atol=1e-4
    )
    cells = np.array([np.subtract(*counts), counts[1]], dtype=float).mT
    limits = np.concatenate(solve_from_exact_fits(cells, GRADIENT_DESCENT))
    assert np.abs(limits - [4.8472, -4.9079, -2.5459]).max(axis=1).min() < 1e-4


def test_equilibria_return_both_limits_of_saddle():
    actual = equilibria([[11, 2, 2, 11], [10, 10, 10, 10]], [[1, 1, 1, 1], [3, 3, 3, 7]])
    assert actual.start_decides.tolist() == [True, False]
    limits = sorted(
        [actual.parameters[0].tolist(), actual.others[0].tolist()], key=lambda limit: limit[1]
    )
    np.testing.assert_allclose(
        limits, [[-2.143, -2.026, 2.026], [-2.143, 2.026, -2.026]], atol=1e-3
    )


@pytest.mark.parametrize(
    ("arguments", "location"),
    [
        ((10, [[1, 2], [3, 0]]), "table 2, pattern 2:"),
        ((10, [[1, 10]]), "table 1, pattern 2"),
        ((10, [[1, 2.5]]), "table 1, pattern 2"),
        ((10, [[1, np.nan]]), "table 1, pattern 2"),
        ((10**8, [[1, 2]]), "1,000,000"),
        ((10, [1, 2]), "presented"),
        ((10, [[1, 2, 3]]), "presented"),
        (([[4, 4, 4]], [[1, 2]]), "presented"),
    ],
)
def test_equilibria_reject_invalid_arguments(arguments, location):
    with pytest.raises(InputError, match=location):
        equilibria(*arguments)


def test_equilibria_detects_saddle_when_rewards_are_rare():
    assert equilibria([[110_000, 20_000, 20_000, 110_000]], 1).start_decides.tolist() == [True]


@pytest.mark.parametrize(
    "rule",
    [
        RESCORLA_WAGNER,
        Rule("cubic", lambda target, response: (target - response) ** 3),
        Rule("clipped", lambda target, response: np.clip(target - response, -0.5, 0.5)),
        Rule("softsign", DELTA.error, activation=lambda net: 0.5 + net / (2 + 2 * np.abs(net))),
    ],
    ids=lambda rule: rule.name,
)
def test_equilibria_of_other_rules_match_reference_solver(rule):
    presented, rewarded = sample_counts(5, 2, 10)
    tables = map(Table.of, presented, rewarded, strict=True)
    expected = [equilibrium(table, rule).responses for table in tables]
    np.testing.assert_allclose(equilibria(presented, rewarded, rule).responses, expected, atol=1e-7)
