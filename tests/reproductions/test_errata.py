"""Confirm the errata in the tables of Chapters 5 and 6 without training a network."""

import numpy as np
import pytest
from scipy.special import expit

from oddsproof.perceptron.equilibrium import equilibrium
from oddsproof.reproductions import printed
from oddsproof.reproductions.statistics import compute_squared_correlation, compute_welch_from_means
from oddsproof.reproductions.three_cues.simulations import (
    Simulation,
    read_reward_rates,
    read_training_sets,
)

DESIGN = read_training_sets("independent")[0].design


def read_column(dataset, name, table_id, set_number):
    return printed.get_values(printed.read_values(dataset, name, table=table_id, set=set_number))


def compute_equilibrium_responses(condition, rule):
    learning_rule = Simulation(condition, rule).learning_rule
    return np.array(
        [equilibrium(table, learning_rule).responses for table in read_training_sets(condition)]
    )


def test_published_weights_contradict_only_copied_response_columns():
    contradicted = set()
    for row in printed.read_rows("responses", pattern="000"):
        filters = {key: row[key] for key in ("condition", "rule", "set")}
        weights = printed.get_values(printed.read_values("weights", "network", **filters))
        responses = read_column("responses", "mean_response", row["table"], row["set"])
        if abs(expit(DESIGN @ weights) - responses).max() > 0.005:
            contradicted.add((row["table"], int(row["set"])))
    assert contradicted == {("5-2", 1), *(("6-5", set_number) for set_number in range(1, 6))}


def test_table_5_9_coefficient_violates_likelihood_equations():
    coefficients = read_column("weights", "logit", "5-9", 5)

    def compute_max_residual():
        return abs(
            DESIGN.T @ (read_reward_rates("high_xor")[4] - expit(DESIGN @ coefficients))
        ).max()

    assert compute_max_residual() > 0.02
    coefficients[2] = 0.127
    assert compute_max_residual() < 0.001


def test_table_6_4_correlation_is_negative():
    rates, counts = (
        read_column("choice_counts", c, "6-4", 5) for c in ("p_reward", "times_chosen")
    )
    assert np.corrcoef(rates, counts)[0, 1] == pytest.approx(-0.980, abs=0.0005)


def test_table_6_36_df_contradicts_table_6_35_standard_deviation():
    def compute_df(deviation):
        return compute_welch_from_means([0.92, 0.95], np.array([0.044, deviation]) / 10, 100).df

    assert compute_df(0.016) == pytest.approx(124.05, abs=2)
    assert compute_df(0.025) > 150
    fits = compute_squared_correlation(
        compute_equilibrium_responses("low_and", "gamblers_fallacy"), read_reward_rates("low_and")
    )
    assert fits.std() == pytest.approx(0.016, abs=0.001)


def test_equilibria_contradict_section_5_6_1_differences():
    fit = {
        condition: compute_squared_correlation(
            compute_equilibrium_responses(condition, "standard"), read_reward_rates(condition)
        )
        for condition in ("low_xor", "high_xor", "low_and", "high_and")
    }
    assert (fit["low_xor"] - fit["high_xor"]).mean() == pytest.approx(0.380, abs=0.001)
    assert (fit["low_and"] - fit["high_and"]).mean() == pytest.approx(0.131, abs=0.001)


def test_published_fits_contradict_section_6_5_3_t():
    standard, fallacy = (
        printed.get_values(Simulation("low_and", rule).read_statistics("response_r2"))
        for rule in ("standard", "gamblers_fallacy")
    )
    errors = np.array([standard.std(), fallacy.std()]) / 10
    assert compute_welch_from_means([standard.mean(), fallacy.mean()], errors, 100).t > 3 * 0.41419
