"""The weather task of Section 1.6, and the network that learns it."""

from functools import cache

import numpy as np

from oddsproof.common.arrays import FloatArray
from oddsproof.evidence import Chart, Finding, RunConfig, Series
from oddsproof.perceptron.table import Table
from oddsproof.perceptron.training import train
from oddsproof.reproductions import printed
from oddsproof.reproductions.comparison import (
    compare_value,
    estimate_from_rounded,
    estimate_from_simulation,
    evaluate_comparisons,
)
from oddsproof.reproductions.findings import add_exhibits, append_summary
from oddsproof.reproductions.printed import PublishedValue
from oddsproof.reproductions.statistics import compute_f_p_value, compute_squared_correlation

NOMINAL_ROW_COUNT = 1000


def _read_column(name: str) -> FloatArray:
    return printed.get_values(printed.read_values("weather", name, table="1-2"))


@cache
def _build_training_set() -> Table:
    """Build the training set from Table 1-2, since our copy of Table 1-3 lacks a row."""
    presented = np.rint(NOMINAL_ROW_COUNT * _read_column("p_presented"))
    # Halves round up. Rounding first keeps floating-point error from deciding what is a half.
    rewarded = np.floor(np.round(presented * _read_column("p_rewarded"), 6) + 0.5)
    return Table.of(presented, rewarded)


def compare_task_probabilities(run: RunConfig) -> Finding:
    rows = {row["pattern"]: row for row in printed.read_rows("weather", table="1-2")}
    presentation_probabilities, reward_probabilities = (
        [row.get_value(name) for row in rows.values()] for name in ("p_presented", "p_rewarded")
    )
    mean_reward = estimate_from_rounded(
        lambda p: float(p[:16] @ p[16:]), [*presentation_probabilities, *reward_probabilities]
    )
    comparisons = [
        compare_value(
            "Sum of P(presented)",
            "1.000",
            estimate_from_rounded(np.sum, presentation_probabilities),
        ),
        compare_value("Overall P(rewarded)", "0.50", mean_reward),
    ]
    for pattern, probability in (("1000", 0.85), ("0100", 0.62), ("0010", 0.38), ("0001", 0.15)):
        comparisons.append(
            compare_value(
                f"Cue {pattern} alone", rows[pattern].get_value("p_rewarded"), probability
            )
        )
    # Cues 4 and 3 mean sun exactly as cues 1 and 2 mean rain.
    for pattern, row in rows.items():
        if pattern > (mirror := pattern[::-1]):
            mirror_frequency = rows[mirror].get_value("p_presented").value
            complement = 1 - rows[mirror].get_value("p_rewarded").value
            comparisons += [
                compare_value(
                    f"P(presented), {pattern}", row.get_value("p_presented"), mirror_frequency
                ),
                compare_value(f"P(rewarded), {pattern}", row.get_value("p_rewarded"), complement),
            ]
    return evaluate_comparisons(
        "Table 1-2", comparisons, "the task's stated totals, its cues and its symmetry"
    )


def compare_counts(run: RunConfig) -> Finding:
    table = _build_training_set()
    rows = {row["pattern"]: row for row in printed.read_rows("weather", table="1-3")}
    comparisons = []
    for name, counts in (("presented", table.presented), ("rewarded", table.rewarded)):
        expected: dict[str, int] = dict(zip(table.labels, map(int, counts), strict=True))
        for pattern in sorted(expected.keys() | rows.keys()):
            published = (
                rows[pattern].get_value(f"n_{name}") if pattern in rows else PublishedValue("")
            )
            comparisons.append(
                compare_value(f"{pattern}, {name}", published, expected.get(pattern, 0))
            )
    return evaluate_comparisons("Table 1-3", comparisons, "Table 1-2 times 1,000, rounded half up")


def compare_totals(run: RunConfig) -> Finding:
    table = _build_training_set()
    row_count, reward_count = table.presented.sum(), table.rewarded.sum()
    rates = dict(zip(table.labels, table.observed, strict=True))
    comparisons = [
        compare_value("Stimuli", "1,001", row_count),
        compare_value("Rewarded", "501", reward_count),
        compare_value("Overall rate", "0.5005", reward_count / row_count),
        compare_value("Rate of 0001", "0.15", rates["0001"]),
        compare_value("Rate of 0011", "0.1034", rates["0011"]),
    ]
    finding = evaluate_comparisons("Section 1.6.3", comparisons, "the training set")
    return append_summary(finding, "The note to Table 1-3 rounds the size to 1,000.")


@cache
def _train_responses(run: RunConfig) -> FloatArray:
    return train(
        _build_training_set(), networks=32, seed=run.derive_seed("weather"), jobs=1
    ).responses


def compare_trained_network(run: RunConfig) -> Finding:
    expected = _read_column("p_rewarded")[_read_column("p_presented") > 0]
    responses = _train_responses(run)
    r_squared, residual_df = compute_squared_correlation(responses, expected), len(expected) - 2
    f = estimate_from_simulation(r_squared / (1 - r_squared) * residual_df)
    comparisons = [
        compare_value("R²", "0.988", estimate_from_simulation(r_squared)),
        compare_value("F", "1029.814", f),
        compare_value("p", "< .0001", compute_f_p_value(f.value, 1, residual_df)),
    ]
    points = Series("Stimuli", responses.mean(axis=0).tolist(), expected.tolist())
    diagonal = Series("Equal", (0, 1), (0, 1), joined=True)
    chart = Chart("The weather task", "Mean response", "P(rewarded)", (points, diagonal))
    return add_exhibits(
        evaluate_comparisons("Section 1.6.3", comparisons, f"{len(r_squared)} retrained networks"),
        chart,
    )


def compare_degrees_of_freedom(run: RunConfig) -> Finding:
    stimulus_count = len(_build_training_set().patterns)
    candidate_causes = {
        "the total df given for the residual df; F itself is right": stimulus_count - 1
    }
    comparison = compare_value("Residual df", "13", stimulus_count - 2, candidate_causes)
    return evaluate_comparisons(
        "Section 1.6.3", [comparison], f"that of a line through {stimulus_count} points"
    )
