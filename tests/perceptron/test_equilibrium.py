from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import linprog

from oddsproof.perceptron.equilibrium import equilibrium, find_alternative_equilibria
from oddsproof.perceptron.fit import Outcome
from oddsproof.perceptron.rules import DELTA, GRADIENT_DESCENT, LOGISTIC_RULES, RULES
from oddsproof.perceptron.solver import integrator
from oddsproof.perceptron.solver.flow import compute_loss, compute_trajectory
from oddsproof.perceptron.table import Table, enumerate_patterns
from oddsproof.properties.strategies import tables, tables_with_empty_cells

SET_1 = Table.of(40, [0, 0, 0, 19, 20, 22, 18, 29])
TWO_MINIMA = Table.of([5, 13, 4, 18], [3, 12, 2, 1])
parametrize_logistic_rules = pytest.mark.parametrize(
    "rule", LOGISTIC_RULES, ids=lambda rule: rule.name
)


@pytest.mark.parametrize(
    ("table", "rule", "parameters"),
    [
        (Table.of(10, [3, 3, 3, 7]), "gradient-descent", [-1.5225, 1.0150, 1.0150]),
        (Table.of(10, [3, 3, 3, 7]), "rescorla-wagner", [0.2, 0.2, 0.2]),
        (SET_1, "gradient-descent", [-2.7134, 2.0527, 0.7602, 1.0470]),
        (SET_1, "delta", [-3.3181, 2.4843, 0.9424, 1.2422]),
        (SET_1, "increasing-returns", [-2.2912, 1.6996, 0.6308, 0.9198]),
        (SET_1, "gamblers-fallacy", [-3.1338, 2.4602, 1.0045, 1.3095]),
        (TWO_MINIMA, "gradient-descent", [0.5167, -4.6224, 1.6510]),
    ],
)
def test_equilibrium_matches_known_values(table, rule, parameters):
    assert_allclose(equilibrium(table, RULES[rule]).parameters, parameters, atol=5e-5)


@settings(max_examples=40)
@given(tables(max_cues=3, max_cell=9), st.sampled_from(list(RULES.values())))
def test_equilibrium_matches_trajectory_limit(table, rule):
    fit = equilibrium(table, rule)
    if fit.outcome is not Outcome.DEPENDS_ON_START:
        final_parameters = compute_trajectory(table, rule, [1e9])[0]
        assert_allclose(rule.activation(table.design @ final_parameters), fit.responses, atol=2e-3)


def test_alternative_search_finds_lower_minimum():
    reached = equilibrium(TWO_MINIMA, GRADIENT_DESCENT)
    best = find_alternative_equilibria(TWO_MINIMA, GRADIENT_DESCENT, reached)[0]
    assert_allclose(best.parameters, [4.8472, -4.9079, -2.5459], atol=5e-5)
    losses = [
        2 * compute_loss(TWO_MINIMA, GRADIENT_DESCENT, fit.responses) for fit in (reached, best)
    ]
    assert_allclose(losses, [0.958, 0.776], atol=5e-4)


def test_equilibrium_at_saddle_depends_on_start():
    fit = equilibrium(Table.of([11, 2, 2, 11], [1, 1, 1, 1]), GRADIENT_DESCENT)
    assert fit.outcome is Outcome.DEPENDS_ON_START
    limits = sorted(limit.parameters.round(3).tolist() for limit in fit.ends)
    assert limits == [[-2.143, -2.026, 2.026], [-2.143, 2.026, -2.026]]


def test_gradient_descent_can_diverge_without_separation():
    table = Table.of([10, 10, 10, 1], [0, 10, 10, 0])
    fit = equilibrium(table, GRADIENT_DESCENT)
    assert fit.outcome is Outcome.NO_FINITE_WEIGHTS
    assert fit.responses.tolist() == [0, 1, 1, 1]
    assert "11" in fit.note
    assert equilibrium(table, DELTA).finite


@parametrize_logistic_rules
def test_separation_preserves_identifiable_parameters(rule):
    fit = equilibrium(Table.of(10, [2, 5, 10, 10], ["tone", "light"]), rule)
    assert fit.outcome is Outcome.NO_FINITE_WEIGHTS
    assert fit.determined == (pytest.approx(-np.log(4)), None, pytest.approx(np.log(4)))
    assert_allclose(fit.responses, [0.2, 0.5, 1, 1])
    assert "tone = 1" in fit.note


@parametrize_logistic_rules
def test_equilibrium_is_finite_for_rate_of_one_in_a_million(rule):
    fit = equilibrium(Table.of(10**6, [1, 10**6 - 1]), rule)
    assert_allclose(fit.parameters, np.log(10**6 - 1) * np.array([-1, 2]))


def test_note_names_constant_and_collinear_cues():
    patterns = [[0, 0, 0, 0], [0, 0, 0, 1], [0, 1, 1, 0], [0, 1, 1, 1]]
    table = Table.from_counts(patterns, 10, [1, 5, 5, 9], ["off", "one", "twin", "free"])
    fit = equilibrium(table, GRADIENT_DESCENT)
    assert fit.outcome is Outcome.NOT_DETERMINED
    assert fit.determined == (pytest.approx(-np.log(9)), None, None, None, pytest.approx(np.log(9)))
    assert all(cue in fit.note for cue in ("off", "one", "twin"))


def find_separable_patterns(table):
    """Return a mask of the separable patterns, by linear programming."""
    signs = (table.unrewarded == 0) * 1.0 - (table.rewarded == 0)
    pattern_count, parameter_count = table.design.shape
    margins = linprog(
        np.r_[np.zeros(parameter_count), -np.ones(pattern_count)],
        A_ub=np.c_[-signs[:, None] * table.design, np.eye(pattern_count)],
        b_ub=np.zeros(pattern_count),
        A_eq=np.c_[(signs == 0)[:, None] * table.design, np.zeros((pattern_count, pattern_count))],
        b_eq=np.zeros(pattern_count),
        bounds=[(None, None)] * parameter_count + [(0, 1)] * pattern_count,
    ).x[parameter_count:]
    return margins > 0.5


@given(tables_with_empty_cells(max_cues=4, max_cell=50))
def test_delta_saturates_exactly_the_separable_patterns(table):
    responses = equilibrium(table, DELTA).responses
    assert np.isin(responses, (0, 1)).tolist() == find_separable_patterns(table).tolist()


@pytest.mark.parametrize("rewards_with_rare_cue", [[1, 1, 1], [1, 1, 0]])
@pytest.mark.parametrize("rule", [GRADIENT_DESCENT, DELTA], ids=lambda rule: rule.name)
def test_sampled_integration_matches_full_integration(monkeypatch, rule, rewards_with_rare_cue):
    generator = np.random.default_rng(0)
    inputs = generator.random((6000, 13)) < 0.5
    targets = generator.random(6000) < 0.25 + 0.5 * (inputs[:, 1] & inputs[:, 2])
    inputs[:, 0], inputs[:3, 0], targets[:3] = False, True, rewards_with_rare_cue
    table = Table.from_trials(inputs, targets)
    expected = equilibrium(table, rule)
    monkeypatch.setattr(integrator, "SAMPLE_SIZE", 1200)
    actual = equilibrium(table, rule)
    assert actual.outcome is expected.outcome
    assert_allclose(actual.responses, expected.responses, atol=1e-8)


def test_mammogram_trajectory_matches_known_values():
    actual = compute_trajectory(Table.of([897, 103], [2, 8]), GRADIENT_DESCENT, [500])[0]
    assert_allclose(actual, [-5.947, 3.472], atol=5e-4)


@pytest.mark.parametrize("scale", [10**4, 10**7])
def test_equilibrium_detects_saddle_when_rewards_are_rare(scale):
    fit = equilibrium(Table.of(np.array([11, 2, 2, 11]) * scale, [1, 1, 1, 1]), GRADIENT_DESCENT)
    assert fit.outcome is Outcome.DEPENDS_ON_START
    assert_allclose(fit.ends[0].parameters, fit.ends[1].parameters[[0, 2, 1]], atol=1e-6)


def test_equilibrium_detects_saddle_of_sampled_table(monkeypatch):
    monkeypatch.setattr(integrator, "SAMPLE_SIZE", 1200)
    presented = np.repeat([11, 2, 2, 11], 2**11)
    fit = equilibrium(Table.from_counts(enumerate_patterns(13), presented, 1), GRADIENT_DESCENT)
    assert fit.outcome is Outcome.DEPENDS_ON_START
    assert_allclose(sorted(limit.parameters[1] for limit in fit.ends), [-2.026, 2.026], atol=1e-3)


@parametrize_logistic_rules
def test_equilibrium_is_finite_for_rate_of_one_in_a_trillion(rule):
    fit = equilibrium(Table.of(10**12, [1, 10**12 - 1]), rule)
    assert_allclose(fit.parameters, np.log(10**12 - 1) * np.array([-1, 2]))


def test_delta_loss_is_finite_when_response_rounds_to_one():
    table, log_odds = Table.of(2, [1, 1]), np.array([0.0, 50.0])
    loss = compute_loss(table, DELTA, DELTA.activation(log_odds), log_odds)
    assert loss == pytest.approx(50 - 2 * np.log(2))


@pytest.mark.parametrize("weight", [1e-6, 0.37])
def test_equilibria_are_invariant_to_scale_of_weighted_counts(weight):
    table = replace(
        TWO_MINIMA, presented=TWO_MINIMA.presented * weight, rewarded=TWO_MINIMA.rewarded * weight
    )
    fit = equilibrium(table, GRADIENT_DESCENT)
    assert_allclose(fit.parameters, [0.5167, -4.6224, 1.6510], atol=5e-5)
    best = find_alternative_equilibria(table, GRADIENT_DESCENT, fit)[0]
    assert_allclose(best.parameters, [4.8472, -4.9079, -2.5459], atol=5e-5)
    assert_allclose(
        compute_trajectory(table, DELTA, [1 / weight]),
        compute_trajectory(TWO_MINIMA, DELTA, [1]),
        atol=1e-6,
    )
