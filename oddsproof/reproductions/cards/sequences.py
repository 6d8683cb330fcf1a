"""Sections 7.8 and 7.9: which card people choose next, and which of two they prefer."""

import math
from collections.abc import Iterator
from functools import cache
from itertools import combinations, product

import numpy as np

from oddsproof.common.arrays import FloatArray
from oddsproof.evidence import Finding, RunConfig, TableExhibit
from oddsproof.reproductions.cards import task
from oddsproof.reproductions.cards.matrices import (
    CARD_NUMBERS,
    TRIALS_PER_PAIR,
    compute_bradley_terry,
    read_cell,
    read_matrix,
    simulate_transitions,
)
from oddsproof.reproductions.cards.task import (
    CARDS,
    CHOICES_PER_PARTICIPANT,
    CONDITIONS,
    GROUP_SIZE,
    read_statistic,
)
from oddsproof.reproductions.comparison import (
    Comparison,
    Estimate,
    assign_cause,
    compare_value,
    estimate_binomial,
    estimate_from_rounded,
    evaluate_comparisons,
)
from oddsproof.reproductions.environments import TITLES
from oddsproof.reproductions.findings import append_summary, make_boolean_finding
from oddsproof.reproductions.printed import PublishedValue, get_values
from oddsproof.reproductions.statistics import compute_squared_correlation

ALL_TRANSITIONS, AFTER_REWARD, AFTER_NO_REWARD = "7-14", "7-15", "7-16"
STAY_TABLES = {
    "p_stay": ALL_TRANSITIONS,
    "p_stay_rewarded": AFTER_REWARD,
    "p_stay_unrewarded": AFTER_NO_REWARD,
}
ROW_NAMES = {
    "p_stay": "P(stay)",
    "p_stay_rewarded": "P(stay | reward)",
    "p_stay_unrewarded": "P(stay | no reward)",
    "r2_diagonal": "R² of the diagonal",
    "r2_column_sums": "R² of the column sums",
}
EXPERIMENT_COUNT = 20
SIMULATED_PARTICIPANT_COUNT = 500


def _compare_margins(table: str) -> Iterator[Comparison]:
    matrix = read_matrix(table)
    for number, row_sum, column_sum in zip(
        CARD_NUMBERS, matrix.sum(axis=1), matrix.sum(axis=0), strict=True
    ):
        yield compare_value(f"Sum of row {number}", read_cell(table, number, "sum"), row_sum)
        yield compare_value(f"Sum of column {number}", read_cell(table, "sum", number), column_sum)
    yield compare_value("Total", read_cell(table, "sum", "sum"), matrix.sum())


def compare_transition_table(table: str, run: RunConfig) -> Finding:
    choice_table = task.read_choice_table("independent")
    expected, counts = {
        ALL_TRANSITIONS: (
            read_matrix(AFTER_REWARD) + read_matrix(AFTER_NO_REWARD),
            choice_table.presented,
        ),
        AFTER_REWARD: (
            read_matrix(ALL_TRANSITIONS) - read_matrix(AFTER_NO_REWARD),
            choice_table.rewarded,
        ),
        AFTER_NO_REWARD: (
            read_matrix(ALL_TRANSITIONS) - read_matrix(AFTER_REWARD),
            choice_table.unrewarded,
        ),
    }[table]
    comparisons = [
        compare_value(f"From card {i} to {j}", read_cell(table, i, j), expected[i - 1, j - 1])
        for i, j in product(CARD_NUMBERS, repeat=2)
    ]
    for number, count in zip(CARD_NUMBERS, counts, strict=True):
        # A participant's last choice has no transition, so a row can lack up to 40 counts.
        transition_count = Estimate(float(count), 0, GROUP_SIZE)
        comparisons.append(
            compare_value(
                f"Row {number} by Table 7-11", read_cell(table, number, "sum"), transition_count
            )
        )
    if table == ALL_TRANSITIONS:
        comparisons.append(
            compare_value(
                "Total by the design",
                read_cell(ALL_TRANSITIONS, "sum", "sum"),
                GROUP_SIZE * (CHOICES_PER_PARTICIPANT - 1),
            )
        )
    method = "its margins, the other two matrices and Table 7-11"
    return evaluate_comparisons(f"Table {table}", [*_compare_margins(table), *comparisons], method)


def _compute_stay_statistics_from_matrices() -> dict[str, Estimate | float]:
    probabilities, transition_counts = (
        task.read_reward_probabilities("independent"),
        read_matrix(ALL_TRANSITIONS),
    )
    return {
        **{
            name: np.trace(read_matrix(table)) / read_matrix(table).sum()
            for name, table in STAY_TABLES.items()
        },
        "r2_diagonal": compute_squared_correlation(np.diag(transition_counts), probabilities),
        "r2_column_sums": compute_squared_correlation(transition_counts.sum(axis=0), probabilities),
    }


def _estimate_stay_statistics_from_totals(condition: str) -> dict[str, Estimate | float]:
    """Estimate from Table 7-11 alone, with tolerances for unknown first and last choices."""
    table, probabilities = (
        task.read_choice_table(condition),
        task.read_reward_probabilities(condition),
    )
    r_squared = float(compute_squared_correlation(table.presented, probabilities))
    extremes = compute_squared_correlation(
        table.presented - GROUP_SIZE * np.eye(len(CARDS)), probabilities
    )
    reward_rate = table.rewarded.sum() / table.presented.sum()
    stay_probabilities = [
        read_statistic("7-17", name, condition) for name in ("p_stay_rewarded", "p_stay_unrewarded")
    ]
    p_stay = estimate_from_rounded(
        lambda p: reward_rate * p[0] + (1 - reward_rate) * p[1], stay_probabilities
    )
    # Omitting each participant's last choice changes the reward rate by at most 1 in 320.
    rate_tolerance = np.ptp(get_values(stay_probabilities)) / CHOICES_PER_PARTICIPANT
    return {
        "p_stay": Estimate(p_stay.value, p_stay.tolerance + float(rate_tolerance)),
        "r2_column_sums": Estimate(r_squared, float(np.abs(extremes - r_squared).max())),
    }


def _read_stay_column(condition: str) -> list[PublishedValue]:
    return [read_statistic("7-17", name, condition) for name in ROW_NAMES]


def compare_stay_statistics(run: RunConfig) -> Finding:
    columns = {
        condition: _estimate_stay_statistics_from_totals(condition) for condition in CONDITIONS
    }
    columns["independent"] = _compute_stay_statistics_from_matrices()
    comparisons = []
    for condition, column in columns.items():
        first_match = next(
            candidate
            for candidate in CONDITIONS
            if _read_stay_column(candidate) == _read_stay_column(condition)
        )
        cause = f"the column for {TITLES[condition]} repeats that for {TITLES[first_match]}"
        column_comparisons = (
            compare_value(
                f"{ROW_NAMES[name]} for {TITLES[condition]}",
                read_statistic("7-17", name, condition),
                estimate,
            )
            for name, estimate in column.items()
        )
        comparisons += assign_cause(column_comparisons, cause if first_match != condition else "")
    finding = evaluate_comparisons("Table 7-17", comparisons, "Tables 7-11 and 7-14 to 7-16")
    return append_summary(finding, "The other 12 need matrices that are not printed.")


def compare_stay_averages(run: RunConfig) -> Finding:
    quoted_values = dict(zip(ROW_NAMES, ("0.29", "0.38", "0.22", "0.722", "0.864"), strict=True))
    comparisons = [
        compare_value(
            f"Mean {ROW_NAMES[name]}",
            published,
            estimate_from_rounded(
                np.mean, [read_statistic("7-17", name, condition) for condition in CONDITIONS]
            ),
        )
        for name, published in quoted_values.items()
    ]
    return evaluate_comparisons(
        "Section 7.8.2", comparisons, "Table 7-17 as printed, so they share any erratum in it"
    )


@cache
def simulate_strategy_distances(run: RunConfig) -> dict[bool, dict[str, float]]:
    """Return the mean distance from Table 7-14, by use of the Stay rule and then by choice rule."""
    probabilities, human_counts = (
        task.read_reward_probabilities("independent"),
        read_matrix(ALL_TRANSITIONS),
    )
    choice_weights = {
        "random": np.ones(len(CARDS)),
        "ideal": probabilities,
        "human": human_counts.sum(axis=0),
    }
    distances: dict[bool, dict[str, float]] = {True: {}, False: {}}
    for stay, name in product((True, False), choice_weights):
        if stay or name != "random":
            seed = run.derive_seed(f"strategy/{stay}/{name}")
            simulated_counts = simulate_transitions(
                probabilities,
                choice_weights[name],
                stay=stay,
                experiment_count=EXPERIMENT_COUNT,
                seed=seed,
            )
            distances[stay][name] = float(
                np.linalg.norm(simulated_counts - human_counts, axis=(1, 2)).mean()
            )
    return distances


def check_strategy_distances(run: RunConfig) -> Finding:
    distances = simulate_strategy_distances(run)
    rows = [
        ("Stay" if stay else "Do not stay", name, round(distance))
        for stay, strategy_distances in distances.items()
        for name, distance in strategy_distances.items()
    ]
    max_without_stay, min_with_stay = max(distances[False].values()), min(distances[True].values())
    return make_boolean_finding(
        max_without_stay < min_with_stay,
        f"With independent cues, simulated choices lie at most {max_without_stay:,.0f} from "
        f"Table 7-14 without the Stay rule and at least {min_with_stay:,.0f} with it. The other "
        "conditions' matrices are not printed.",
        exhibits=[
            TableExhibit("Distance from people's choices", ("Rule", "Choice", "Distance"), rows)
        ],
    )


def _compare_pair_totals(table: str, pair_total: int) -> Iterator[Comparison]:
    for i, j in combinations(CARD_NUMBERS, 2):
        expected = pair_total - read_cell(table, j, i).value
        yield compare_value(f"Card {i} over {j}, by its opposite", read_cell(table, i, j), expected)
    for number in CARD_NUMBERS:
        yield compare_value(f"Card {number} over itself", read_cell(table, number, number), 0)


def compare_design_counts(run: RunConfig) -> Finding:
    choice_count = sum(task.read_choice_table(name).presented.sum() for name in CONDITIONS)
    judgment_count = read_matrix("7-18").sum() / GROUP_SIZE
    comparisons = [
        compare_value("Participants", "200", choice_count / CHOICES_PER_PARTICIPANT),
        compare_value("Judgments of one participant", "112", judgment_count),
        compare_value("Trials for each pair", "4", judgment_count / math.comb(len(CARDS), 2)),
    ]
    return evaluate_comparisons("Section 7.2", comparisons, "the totals of Tables 7-11 and 7-18")


def compare_preferences(run: RunConfig) -> Finding:
    comparisons = [
        *_compare_margins("7-18"),
        *_compare_pair_totals("7-18", GROUP_SIZE * TRIALS_PER_PAIR),
    ]
    return evaluate_comparisons(
        "Table 7-18", comparisons, "its margins and 160 trials for each pair"
    )


def compare_preference_fit(run: RunConfig) -> Finding:
    wins = read_matrix("7-18").sum(axis=1)
    comparisons = [
        compare_value(
            "R²",
            "0.87",
            compute_squared_correlation(wins, task.read_reward_probabilities("independent")),
        ),
        compare_value("Wins of card 2 over wins of card 1", "> 8.0", wins[1] / wins[0]),
        compare_value("Judgments", "4,480", wins.sum()),
    ]
    return evaluate_comparisons("Section 7.9.2", comparisons, "Table 7-18")


def _compare_simulated_preferences(scores: FloatArray) -> list[Comparison]:
    probabilities, comparisons = compute_bradley_terry(scores), []
    for i, j in combinations(CARD_NUMBERS, 2):
        wins = estimate_binomial(
            probabilities[i - 1, j - 1],
            TRIALS_PER_PAIR * SIMULATED_PARTICIPANT_COUNT,
            scale=TRIALS_PER_PAIR,
        )
        comparisons.append(compare_value(f"Card {i} over {j}", read_cell("7-21", i, j), wins))
    return comparisons


def compare_ideal_preferences(run: RunConfig) -> Finding:
    probabilities = task.read_reward_probabilities("independent")
    floored_comparisons = _compare_simulated_preferences(np.maximum(probabilities, 0.001))
    cause = "card 1, which is never rewarded, had its score clamped to a minimum of about .001"
    comparisons = assign_cause(
        _compare_simulated_preferences(probabilities),
        "" if any(comparison.differs for comparison in floored_comparisons) else cause,
    )
    comparisons += [*_compare_margins("7-21"), *_compare_pair_totals("7-21", TRIALS_PER_PAIR)]
    return append_summary(
        evaluate_comparisons("Table 7-21", comparisons, "Eq 7-7 on Table 7-2"),
        "In the other conditions Eq 7-7 is 0/0 for two cards that are never rewarded, and the text "
        "gives no rule for that.",
    )
