"""Laws for benchmarks/laws.py. Those named `false_` have a counterexample; the others are true."""

import numpy as np

from oddsproof import Rule, law

GRADIENT_DESCENT = "gradient-descent"
HALF_DELTA = Rule("half-delta", lambda target, response: (target - response) / 2)
two_cues = law(min_cues=2, max_cues=2)


def compute_log_odds(tables):
    return np.log(tables.rewarded / (tables.presented - tables.rewarded))


def compute_stratum_effects(values):
    """Return the effect of the first cue at each value of the others."""
    absent, present = np.split(values, 2, axis=1)
    return present - absent


def compute_base_rate(tables):
    return tables.rewarded.sum(axis=1) / tables.presented.sum(axis=1)


@two_cues
def false_half_g_bounds_error(tables):
    return tables.fit(GRADIENT_DESCENT).squared_error, tables.g / 2


@law(min_cues=2, max_cues=2, max_cell=300)
def false_naive_bayes_deviance_bounds_error(tables):
    return tables.fit(GRADIENT_DESCENT).squared_error, tables.fit("naive-bayes").deviance / 4


@law(min_cues=3, max_cues=3, max_cell=1000)
def false_g_bounds_error_of_three_cues(tables):
    return tables.fit(GRADIENT_DESCENT).squared_error, tables.g / 4


@law(min_cues=4, max_cues=4, max_cell=200)
def false_deviance_bounds_error_of_four_cues(tables):
    return tables.fit(GRADIENT_DESCENT).squared_error, tables.fit("delta").deviance / 4


@two_cues
def false_g_bounds_operant_error(tables):
    return tables.fit("gamblers-fallacy").squared_error, 5 * tables.g


@law(min_cues=3, max_cues=3)
def false_linear_responses_stay_above_minus_1_999(tables):
    return -1.999, tables.fit("rescorla-wagner").responses


@law(min_cues=4, max_cues=4)
def false_linear_responses_stay_below_4_99(tables):
    return tables.fit("rescorla-wagner").responses, 4.99


@law(min_cues=5, max_cues=5)
def false_linear_weights_stay_below_3(tables):
    return tables.fit("rescorla-wagner").weights, 3


@two_cues
def false_regression_and_naive_bayes_differ_by_less_than_0_99(tables):
    return np.abs(tables.fit("delta").responses - tables.fit("naive-bayes").responses), 0.99


@two_cues
def false_rules_differ_by_less_than_0_999(tables):
    return np.abs(tables.fit("delta").responses - tables.fit(GRADIENT_DESCENT).responses), 0.999


@law(min_cues=2, max_cues=2, assume=lambda tables: tables.delta_p[:, 0] > 0.99)
def false_very_large_delta_p_gives_positive_linear_weight(tables):
    return 0, tables.fit("rescorla-wagner").weights[:, 0]


@law(min_cues=3, max_cues=3, assume=lambda t: compute_stratum_effects(t.observed).min(axis=1) > 0.3)
def false_cue_that_always_helps_gets_positive_linear_weight(tables):
    return 0, tables.fit("rescorla-wagner").weights[:, 0]


@law(min_cues=2, max_cues=2, assume=lambda tables: tables.g < 0.5)
def false_small_g_gives_similar_responses(tables):
    return np.abs(tables.fit("naive-bayes").responses - tables.observed), 0.22


@law(min_cues=3, max_cues=3, assume=lambda tables: np.ptp(tables.presented, axis=1) == 0)
def false_balanced_tables_preserve_signs(tables):
    return -5, tables.fit(GRADIENT_DESCENT).weights * np.sign(tables.delta_p)


@two_cues
def false_mean_response_is_near_base_rate(tables):
    responses = tables.fit(GRADIENT_DESCENT).responses
    mean = (tables.presented * responses).sum(axis=1) / tables.presented.sum(axis=1)
    return np.abs(mean - compute_base_rate(tables)), 0.19


@law(min_cues=6, max_cues=6)
def false_naive_bayes_error_rate_stays_below_0_35(tables):
    return tables.fit("naive-bayes").squared_error / tables.presented.sum(axis=1), 0.35


@law(min_cues=3, max_cues=3)
def false_weights_stay_below_40(tables):
    return np.abs(tables.fit("delta").weights), 40


@law(min_cues=2, max_cues=2, max_cell=12)
def false_training_beats_regression(tables):
    return tables.fit(GRADIENT_DESCENT).squared_error, tables.fit("delta").squared_error


@two_cues
def false_deviance_stays_below_its_maximum(tables):
    return tables.fit("delta").deviance, 0.9999 * 2 * np.log(2) * tables.presented.sum(axis=1)


@law(min_cues=3, max_cues=3)
def false_pinsker_with_smaller_constant(tables):
    return tables.fit("naive-bayes").squared_error, tables.g / 4.001 + 0.1


@two_cues
def regression_matches_total_reward(tables):
    expected = (tables.presented * tables.fit("delta").responses).sum(axis=1)
    return np.abs(expected - tables.rewarded.sum(axis=1)), 0


@two_cues
def training_lowers_error_of_zero_weights(tables):
    initial_error = (tables.presented * (tables.observed - 0.5) ** 2).sum(axis=1)
    return tables.fit(GRADIENT_DESCENT).squared_error, initial_error


@law(min_cues=1, max_cues=1)
def one_cue_gives_log_odds_ratio(tables):
    return np.diff(compute_log_odds(tables)), tables.fit("increasing-returns").weights


@law(min_cues=2, max_cues=3)
def learning_rate_does_not_change_equilibrium(tables):
    return tables.fit(HALF_DELTA).weights, tables.fit("delta").weights


@two_cues
def operant_weight_is_above_smallest_stratum_effect(tables):
    effects = compute_stratum_effects(compute_log_odds(tables))
    return effects.min(axis=1), tables.fit("gamblers-fallacy").weights[:, 0]


@two_cues
def naive_bayes_weights_have_sign_of_delta_p(tables):
    return np.sign(tables.fit("naive-bayes").weights), np.sign(tables.delta_p)


@law(min_cues=2, max_cues=2, assume=lambda tables: np.ptp(tables.presented, axis=1) == 0)
def balanced_linear_weights_are_delta_p(tables):
    return np.abs(tables.fit("rescorla-wagner").weights - tables.delta_p), 0


@two_cues
def deviance_ratio_is_at_most_one(tables):
    return tables.fit("delta").deviance / (tables.fit("naive-bayes").deviance + 1e-300), 1
