"""The card pilot of Section 1.4."""

from oddsproof.evidence import Finding, RunConfig
from oddsproof.reproductions import printed
from oddsproof.reproductions.cards import task
from oddsproof.reproductions.comparison import (
    compare_value,
    estimate_binomial,
    estimate_from_rounded,
    evaluate_comparisons,
)
from oddsproof.reproductions.environments import AND, Environment
from oddsproof.reproductions.findings import make_boolean_finding
from oddsproof.reproductions.printed import PublishedValue
from oddsproof.reproductions.statistics import compute_f_p_value, compute_t_p_value

TOTAL_CHOICE_COUNT = 17 * task.CHOICES_PER_PARTICIPANT
BLOCK_SIZE = 16  # choices


def compare_reward_probabilities(run: RunConfig) -> Finding:
    # The counts are not printed. Rewarded cards were chosen more often than the others, so an
    # eighth of all choices approximates the sample size of each rate.
    sample_size = TOTAL_CHOICE_COUNT / len(task.CARDS)
    probabilities = Environment((0.48, 0, 0), AND, 0.48).reward_probabilities
    comparisons = []
    for row, probability in zip(printed.read_rows("pilot_cards"), probabilities, strict=True):
        comparisons += [
            compare_value(f"Ideal, card {row['pattern']}", row.get_value("ideal"), probability),
            compare_value(
                f"Actual, card {row['pattern']}",
                row.get_value("actual"),
                estimate_binomial(probability, sample_size),
            ),
        ]
    method = (
        "the additive rule (the Actual column only as a sample, since its counts are not given)"
    )
    return evaluate_comparisons("Table 1-1", comparisons, method)


def compare_improvement(run: RunConfig) -> Finding:
    gain = estimate_from_rounded(
        lambda means: means[1] - means[0], [PublishedValue("19.71"), PublishedValue("32.94")]
    )
    p_value = estimate_from_rounded(
        lambda t: compute_t_p_value(t[0], 16), [PublishedValue("-8.6483")]
    )
    comparisons = [
        compare_value("Gain in rewards", "13", gain),
        compare_value("p", "1.989e-07", p_value),
    ]
    return evaluate_comparisons(
        "Section 1.4.2", comparisons, "the printed means and t; the data are not given"
    )


def compare_trend(run: RunConfig) -> Finding:
    residual_df = task.CHOICES_PER_PARTICIPANT // BLOCK_SIZE - 2
    f = PublishedValue("29.17")
    comparisons = [
        compare_value("Residual df", "18", residual_df),
        compare_value(
            "R²", "0.618", estimate_from_rounded(lambda f: f[0] / (f[0] + residual_df), [f])
        ),
        compare_value("p", "< .001", compute_f_p_value(f.value, 1, residual_df)),
    ]
    return evaluate_comparisons(
        "Section 1.4.3", comparisons, "the printed F and 20 blocks; the data are not given"
    )


def check_ideal_participant(run: RunConfig) -> Finding:
    rates = printed.read_values("pilot_cards", "actual")
    total = estimate_from_rounded(lambda p: BLOCK_SIZE * p.sum(), rates)
    return make_boolean_finding(
        abs(total.value - BLOCK_SIZE) <= total.tolerance,
        f"Table 1-1's rates times {BLOCK_SIZE} sum to {total.value:.1f} choices, not {BLOCK_SIZE}.",
        f"Those counts sum to {total.value:.1f} choices, so nobody with {BLOCK_SIZE} can match "
        "them. Matching needs each rate divided by the sum of the rates, "
        f"{total.value / BLOCK_SIZE:.3f}.",
    )
