"""The card task's statistical methods, each against an independent computation."""

import numpy as np
import pytest
from scipy.stats import binom

from oddsproof.evidence import RunConfig
from oddsproof.perceptron.activations import gaussian
from oddsproof.perceptron.equilibrium import equilibrium
from oddsproof.perceptron.rules import DELTA, GRADIENT_DESCENT, INCREASING_RETURNS
from oddsproof.perceptron.solver.flow import compute_trajectory
from oddsproof.reproductions.cards import networks, significance, task
from oddsproof.reproductions.cards.matrices import simulate_transitions
from oddsproof.reproductions.cards.stratified_sets import sample_stratified_sets
from oddsproof.reproductions.printed import PublishedValue
from oddsproof.reproductions.statistics import compute_anova
from oddsproof.reproductions.worked_examples import gaussian_unit
from oddsproof.reproductions.worked_examples.gaussian_pilot import FOUR_CUES, GAUSSIAN_EPOCHS


def test_f_values_from_summaries_match_anova_of_scores():
    scores = np.random.default_rng(0).normal([[0], [1], [0.3], [2]], [[1], [2], [1], [3]], (4, 40))
    summaries = np.append(scores.mean(axis=1), scores.std(axis=1, ddof=1) / np.sqrt(40))
    tests = compute_anova(
        scores, type=np.repeat([0, 1, 0, 1], 40), reward=np.repeat([0, 0, 1, 1], 40)
    )
    assert significance.compute_f_values(summaries) == pytest.approx(
        [f_test.f for f_test in tests.values()]
    )


def test_delta_equilibrium_on_low_xor_matches_corrected_table_7_12():
    fit = equilibrium(task.read_choice_table("low_xor"), DELTA)
    assert fit.parameters == pytest.approx([-2.166, 2.469, 0.036, -0.019], abs=1e-3)


def test_table_7_9_high_and_column_fits_non_operant_flow_better():
    training_sets = task.sample_training_sets(RunConfig(), "high_and")
    operant, non_operant = (
        np.array([compute_trajectory(table, rule, [125])[0] for table in training_sets])
        for rule in (INCREASING_RETURNS, GRADIENT_DESCENT)
    )
    column = task.read_weights("7-9", "network_01", "high_and")
    column |= task.read_weights("7-10", "network_01", "high_and")
    assert networks.compute_column_p_value(column, operant) < 1e-5
    assert networks.compute_column_p_value(column, non_operant) > 0.005


def test_column_p_value_under_null_hypothesis_is_uniform():
    rng, p_values = np.random.default_rng(0), []
    mixing = rng.normal(size=(4, 4))
    for _ in range(500):
        published_group, simulated = np.split(rng.normal(size=(296, 4)) @ mixing, [40])
        column = dict(
            zip(
                task.TERMS,
                (PublishedValue(f"{x:.4f}") for x in published_group.mean(0)),
                strict=True,
            )
        )
        p_values.append(networks.compute_column_p_value(column, simulated))
    assert np.quantile(p_values, [0.1, 0.5, 0.9]) == pytest.approx([0.1, 0.5, 0.9], abs=0.05)


def test_stratified_sets_are_binomial_and_uncorrelated_across_patterns():
    probabilities = np.array([0, 0.14, 0.6, 1])
    rewards = np.array(
        [table.rewarded for table in sample_stratified_sets(probabilities, 40, 1000, seed=0)]
    )
    assert rewards.mean(axis=0) == pytest.approx(40 * probabilities, abs=0.02)
    assert rewards.var(axis=0) == pytest.approx(binom.var(40, probabilities), rel=0.03)
    assert abs(np.corrcoef(rewards[:, 1], rewards[:, 2])[0, 1]) < 0.1


@pytest.mark.parametrize("stay", [True, False])
def test_simulated_transitions_match_markov_chain(stay):
    rewards, choice_weights = task.read_reward_probabilities("independent"), np.arange(1, 9) / 36
    counts = simulate_transitions(rewards, choice_weights, stay=stay, experiment_count=20, seed=0)
    assert (counts.sum(axis=(1, 2)) == 40 * 319).all()
    total = counts.sum(axis=0)
    chain = np.diag(stay * rewards) + np.outer(1 - stay * rewards, choice_weights)
    assert total / total.sum(axis=1, keepdims=True) == pytest.approx(chain, abs=0.025)


@pytest.mark.parametrize("target", [0, 1])
def test_gaussian_error_is_negative_gradient_of_loss(target):
    def compute_loss(net_input):
        return ((target - gaussian(net_input)) ** 2 + target * net_input**2) / 2

    net_input = np.linspace(-2, 2, 41)
    slope = (compute_loss(net_input + 1e-6) - compute_loss(net_input - 1e-6)) / 2e-6
    assert gaussian_unit.compute_gaussian_error(target, net_input) == pytest.approx(
        -slope, abs=1e-6
    )


def test_gaussian_responses_after_longer_training_have_same_distribution():
    training_sets = sample_stratified_sets(FOUR_CUES.reward_probabilities, 100, 256, seed=0)
    short, long = (
        gaussian_unit.train_gaussian_responses(
            training_sets, epochs=epochs, learning_rate=0.05, seed=epochs
        )
        for epochs in (GAUSSIAN_EPOCHS, 10 * GAUSSIAN_EPOCHS)
    )
    assert short.mean(axis=0) == pytest.approx(long.mean(axis=0), abs=0.05)
    assert short.std(axis=0) == pytest.approx(long.std(axis=0), abs=0.05)
