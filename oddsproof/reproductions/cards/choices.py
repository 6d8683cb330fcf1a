"""Sections 7.2, 7.3 and 7.7: the card-choice task, people's choices, and regressions on them."""

from functools import cache, partial

import numpy as np

from oddsproof.common.arrays import FloatArray
from oddsproof.evidence import Finding, RunConfig, TableExhibit
from oddsproof.perceptron.activations import logistic
from oddsproof.perceptron.fit import Fit
from oddsproof.perceptron.regression import fit_logistic_regression
from oddsproof.perceptron.table import Table
from oddsproof.reproductions import printed
from oddsproof.reproductions.cards import task
from oddsproof.reproductions.cards.task import (
    CARDS,
    CHOICES_PER_PARTICIPANT,
    CONDITIONS,
    GROUP_SIZE,
    TERMS,
    read_statistic,
)
from oddsproof.reproductions.comparison import (
    Comparison,
    assign_cause,
    compare_value,
    estimate_binomial,
    estimate_from_rounded,
    evaluate_comparisons,
)
from oddsproof.reproductions.environments import INTERACTING, TITLES
from oddsproof.reproductions.findings import append_summary, make_boolean_finding
from oddsproof.reproductions.printed import PublishedValue
from oddsproof.reproductions.statistics import compute_squared_correlation
from oddsproof.reproductions.three_cues.simulations import ENVIRONMENTS

# Our copy prints a small negative weight as a dash. No legible weight near zero is below -0.15.
ILLEGIBLE_WEIGHT = PublishedValue("-0.1", max_rounding_error=0.1)


def compare_cue_probabilities(run: RunConfig) -> Finding:
    comparisons = []
    for condition in CONDITIONS:
        mean_probability = task.read_environment(condition).reward_probabilities.mean()
        comparisons.append(
            compare_value(f"Overall probability for {TITLES[condition]}", "0.33", mean_probability)
        )
        environment = ENVIRONMENTS[condition]
        probabilities = dict(zip("abc", environment.cue_probabilities, strict=True))
        for row in printed.read_rows("card_cues", condition=condition):
            label, expected = f"{row['cue']} for {TITLES[condition]}", probabilities.get(row["cue"])
            comparisons.append(
                compare_value(
                    label, row.get_value("p_reward"), expected or environment.relation_probability
                )
            )
    return evaluate_comparisons(
        "Table 7-1", comparisons, "the probabilities of Chapter 5 and their stated mean"
    )


def _compare_card_column(statistic: str, condition: str, expected: FloatArray) -> list[Comparison]:
    return [
        compare_value(f"Card {card} for {TITLES[condition]}", published, value)
        for card, published, value in zip(
            CARDS, task.read_card_column(statistic, condition), expected, strict=True
        )
    ]


def compare_card_probabilities(run: RunConfig) -> Finding:
    comparisons = []
    for condition in CONDITIONS:
        comparisons += _compare_card_column(
            "p_reward", condition, task.read_environment(condition).reward_probabilities
        )
    return evaluate_comparisons("Table 7-2", comparisons, "the additive rule on Table 7-1")


def compare_mean_choices(run: RunConfig) -> Finding:
    comparisons = []
    for condition in CONDITIONS:
        means = task.read_choice_table(condition).presented / GROUP_SIZE
        comparisons += _compare_card_column("mean_choices", condition, means)
        published = read_statistic("7-3", "r2_of_mean_choices", condition)
        r_squared = estimate_from_rounded(
            partial(compute_squared_correlation, task.read_reward_probabilities(condition)),
            task.read_card_column("mean_choices", condition),
        )
        comparisons.append(compare_value(f"R² for {TITLES[condition]}", published, r_squared))
    return evaluate_comparisons("Table 7-3", comparisons, "the counts of Table 7-11")


def compare_mean_rewards(run: RunConfig) -> Finding:
    comparisons = [
        compare_value(
            f"Mean for {TITLES[condition]}",
            read_statistic("7-5", "rewards_mean", condition),
            task.read_choice_table(condition).rewarded.sum() / GROUP_SIZE,
        )
        for condition in INTERACTING
    ]
    finding = evaluate_comparisons("Table 7-5", comparisons, "the counts of Table 7-11")
    return append_summary(
        finding, "The standard errors need each person's score, which is not given."
    )


def compare_participant_count(run: RunConfig) -> Finding:
    reward_count = sum(
        task.read_choice_table(condition).rewarded.sum() for condition in INTERACTING
    )
    means = [read_statistic("7-5", "rewards_mean", condition) for condition in INTERACTING]
    comparison = compare_value(
        "Participants", "20", round(reward_count / printed.get_values(means).sum())
    )
    cause = "a typo in the note alone; Section 7.4.3 and its ANOVA have 40"
    return evaluate_comparisons(
        "Note to Table 7-5", assign_cause([comparison], cause), "Table 7-11's totals over the means"
    )


def compare_choice_counts(run: RunConfig) -> Finding:
    comparisons = []
    for condition in CONDITIONS:
        table, probabilities = (
            task.read_choice_table(condition),
            task.read_reward_probabilities(condition),
        )
        total_text = f"{table.presented.sum():,}"
        comparisons.append(
            compare_value(
                f"Choices for {TITLES[condition]}", total_text, GROUP_SIZE * CHOICES_PER_PARTICIPANT
            )
        )
        published_values = task.read_card_column("n_rewarded", condition)
        for card, published, presented_count, probability in zip(
            CARDS, published_values, table.presented, probabilities, strict=True
        ):
            estimate = estimate_binomial(probability, presented_count, scale=presented_count)
            comparisons.append(
                compare_value(f"Rewards of {card} for {TITLES[condition]}", published, estimate)
            )
    return evaluate_comparisons("Table 7-11", comparisons, "40 × 320 choices rewarded by Table 7-2")


@cache
def _fit_regression(condition: str) -> Fit:
    return fit_logistic_regression(task.read_choice_table(condition))


def _compare_coefficients(table: str, condition: str) -> list[Comparison]:
    published_values = task.read_weights(table, "logit", condition)
    comparisons = [
        # 3.226 is printed as 3.22, and an error in the last digit is not an erratum.
        compare_value(
            f"{term} for {TITLES[condition]}",
            printed.parse_truncated_value(published_values[term].text),
            value,
        )
        for term, value in zip(TERMS, _fit_regression(condition).parameters, strict=True)
    ]
    return assign_cause(comparisons, _diagnose_count_mismatch(condition))


def _diagnose_count_mismatch(condition: str) -> str:
    """Return a cause if Table 7-12's column was not fitted to Table 7-11, and otherwise "".

    The reward count that a logistic regression predicts equals the count in its data.
    """
    table, published_values = (
        task.read_choice_table(condition),
        task.read_weights("7-12", "logit", condition),
    )
    predicted_rewards = estimate_from_rounded(
        lambda parameters: table.presented @ logistic(table.design @ parameters),
        [published_values[term] for term in TERMS],
    )
    low, high = predicted_rewards.interval
    if low <= table.rewarded.sum() <= high:
        return ""
    return (
        f"the column was fitted to other counts, since it predicts {predicted_rewards.value:,.0f} "
        f"rewards where Table 7-11 has {table.rewarded.sum():,}"
    )


def compare_regressions(run: RunConfig) -> Finding:
    comparisons = []
    for condition in CONDITIONS:
        comparisons += _compare_coefficients("7-12", condition)
        for statistic, name, reference_values in (
            ("r2_to_mean_choices", "choices", task.read_choice_table(condition).presented),
            ("r2_to_ideal", "Table 7-2", task.read_reward_probabilities(condition)),
        ):
            r_squared = compare_value(
                f"R² with {name} for {TITLES[condition]}",
                read_statistic("7-12", statistic, condition),
                compute_squared_correlation(_fit_regression(condition).responses, reference_values),
            )
            comparisons += assign_cause([r_squared], _diagnose_count_mismatch(condition))
    return evaluate_comparisons("Table 7-12", comparisons, "logistic regression on Table 7-11")


def compare_regressions_with_networks(run: RunConfig) -> Finding:
    comparisons = []
    for condition in CONDITIONS:
        comparisons += assign_cause(
            _compare_coefficients("7-13", condition), "it repeats Table 7-12's column"
        )
        network_weights = task.read_weights("7-9", "network_01", condition)
        for term, published in task.read_weights("7-13", "network_01", condition).items():
            if not network_weights[term].is_missing:
                label = f"Network {term} for {TITLES[condition]}"
                comparisons.append(compare_value(label, published, network_weights[term].value))
        network_weights["bias"] = task.read_weights("7-10", "network_01", condition)["bias"]
        coefficients = task.read_weights("7-12", "logit", condition)
        paired_values = [
            ILLEGIBLE_WEIGHT if column[term].is_missing else column[term]
            for column in (coefficients, network_weights)
            for term in TERMS
        ]
        r_squared = estimate_from_rounded(
            lambda values: compute_squared_correlation(values[:4], values[4:]), paired_values
        )
        published = read_statistic("7-13", "weight_r2", condition)
        comparisons.append(compare_value(f"R² for {TITLES[condition]}", published, r_squared))
    return evaluate_comparisons(
        "Table 7-13", comparisons, "regression on Table 7-11 and the networks of Table 7-9"
    )


def check_variance_explained(run: RunConfig) -> Finding:
    r_squared = {
        condition: compute_squared_correlation(
            _fit_regression(condition).responses, task.read_choice_table(condition).presented
        )
        for condition in CONDITIONS
    }
    worst, second, *_, best = sorted(r_squared, key=r_squared.__getitem__)
    return make_boolean_finding(
        (worst, best) == ("high_xor", "independent")
        and not compare_value("", "0.46", r_squared[worst]).differs
        and not compare_value("", "0.86", r_squared[second]).differs,
        f"Recomputed, the worst fit is {r_squared[worst]:.1%} ({TITLES[worst]}), the next "
        f"{r_squared[second]:.1%} and the best {r_squared[best]:.1%} ({TITLES[best]}).",
    )


def check_regressions_predict_choice(run: RunConfig) -> Finding:
    """Fit uniform choices: a model of choice would give them constant responses."""
    rows, r_squared, is_constant = [], [], []
    for condition in CONDITIONS:
        choices_per_card = GROUP_SIZE * CHOICES_PER_PARTICIPANT // len(CARDS)
        uniform_fit = fit_logistic_regression(
            Table.of(
                choices_per_card,
                np.rint(choices_per_card * task.read_reward_probabilities(condition)),
            )
        )
        human_parameters = _fit_regression(condition).parameters
        r_squared.append(compute_squared_correlation(uniform_fit.parameters, human_parameters))
        is_constant.append(np.allclose(uniform_fit.responses, uniform_fit.responses.mean()))
        rows += [
            (TITLES[condition], chooser, *np.round(parameters, 2).tolist())
            for chooser, parameters in (
                ("people", human_parameters),
                ("no preference", uniform_fit.parameters),
            )
        ]
    return make_boolean_finding(
        all(is_constant),
        "A chooser who takes every card equally often gets coefficients that correlate with "
        f"people's at R² = {min(r_squared):.3f} or more, in every condition.",
        "As the section sets them up, they model whether a choice is rewarded, which Table 7-2 "
        "fixes; people's choices only weight the cards. So they resemble the networks (Table 7-13) "
        "because both are fitted to those probabilities. Their predictions do correlate with "
        "people's choices, as the probabilities themselves do (Table 7-3).",
        [TableExhibit("Regression of reward on the cues", ("Condition", "Chooser", *TERMS), rows)],
    )
