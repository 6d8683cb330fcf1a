"""Chapter 7's tests of significance, recomputed from its printed means and standard errors."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from oddsproof.common.arrays import FloatArray
from oddsproof.evidence import Finding, RunConfig, Verdict
from oddsproof.reproductions.analyses import PublishedFTest
from oddsproof.reproductions.cards.task import CONDITIONS, GROUP_SIZE, read_statistic
from oddsproof.reproductions.comparison import (
    Comparison,
    Estimate,
    assign_cause,
    compare_value,
    estimate_from_rounded,
    evaluate_comparisons,
)
from oddsproof.reproductions.environments import INTERACTING, TITLES
from oddsproof.reproductions.findings import limit_to_uncheckable, make_boolean_finding
from oddsproof.reproductions.printed import PublishedValue
from oddsproof.reproductions.statistics import (
    compute_f_p_value,
    compute_f_values_from_means,
    compute_t_p_value,
    compute_welch_from_means,
)

RESIDUAL_DF = len(INTERACTING) * (GROUP_SIZE - 1)
EFFECTS = ("type", "reward", "type × reward")
_TUKEY_ROUNDING_ERROR = 5e-8  # R prints Tukey's p to 7 decimal places


class ScoreTable(NamedTuple):
    """A table of means and standard errors."""

    table: str
    name: str

    def read_means(self, conditions: Sequence[str]) -> list[PublishedValue]:
        return [
            read_statistic(self.table, f"{self.name}_mean", condition) for condition in conditions
        ]

    def read_summaries(self, conditions: Sequence[str]) -> list[PublishedValue]:
        """Read the means, followed by the standard errors."""
        standard_errors = [
            read_statistic(self.table, f"{self.name}_se", condition) for condition in conditions
        ]
        return self.read_means(conditions) + standard_errors

    @property
    def method(self) -> str:
        return f"the means and standard errors of Table {self.table}"


MATCHING = ScoreTable("7-4", "r2")
REWARDS = ScoreTable("7-5", "rewards")
NETWORKS = ScoreTable("7-7", "r2")
PREFERENCES = ScoreTable("7-19", "preference_r2")
DISTANCES = ScoreTable("7-22", "distance")


def compute_f_values(summaries: FloatArray) -> FloatArray:
    """Compute the 2 × 2 ANOVA of equal groups from four means and then four standard errors."""
    # The conditions are ordered by reward and then by type, but the first effect is type.
    return compute_f_values_from_means(*np.split(summaries, 2))[[1, 0, 2]]


def _compute_f(effect_index: int, summaries: FloatArray) -> float:
    return float(compute_f_values(summaries)[effect_index])


def _compute_eta_squared(effect_index: int, summaries: FloatArray) -> float:
    f_values = compute_f_values(summaries)
    return float(f_values[effect_index] / (f_values.sum() + RESIDUAL_DF))


def _compute_p_values(f: FloatArray) -> FloatArray:
    return np.asarray(np.vectorize(compute_f_p_value)(np.maximum(f, 0), 1, RESIDUAL_DF))


def _parse_estimate(text: str) -> Estimate:
    return Estimate(PublishedValue(text).value, PublishedValue(text).rounding_error)


def compare_anova(scores: ScoreTable, effects: Sequence[PublishedFTest], run: RunConfig) -> Finding:
    summaries, comparisons = scores.read_summaries(INTERACTING), []
    for index, (name, effect) in enumerate(zip(EFFECTS, effects, strict=True)):
        estimate = estimate_from_rounded(partial(_compute_f, index), summaries)
        f_comparison = compare_value(f"F for {name}", effect.f, estimate)
        # If the published F agrees, it determines p more precisely than the means do.
        p_estimate = (estimate if f_comparison.differs else _parse_estimate(effect.f)).transform(
            _compute_p_values
        )
        p_comparison = compare_value(f"p for {name}", effect.p, p_estimate)
        eta_squared = estimate_from_rounded(partial(_compute_eta_squared, index), summaries)
        comparisons += assign_cause(
            [f_comparison],
            "" if p_comparison.differs else "a miscopied F, as its p fits the recomputed one",
        )
        comparisons += [
            p_comparison,
            compare_value(f"η² for {name}", effect.explained_variance, eta_squared),
        ]
    return evaluate_comparisons("Analysis of variance", comparisons, scores.method)


def compare_post_hoc_tests(
    effects: Sequence[PublishedFTest], quoted_values: Sequence[str], cause: str, run: RunConfig
) -> Finding:
    """Compare Tukey's p with the p of the effect's F; with two levels they are equal.

    `quoted_values` may cover only the first of the `effects`.
    """
    comparisons = []
    for name, effect, text in zip(EFFECTS, effects, quoted_values, strict=False):
        published = PublishedValue(text)
        published = PublishedValue(text, max(published.rounding_error, _TUKEY_ROUNDING_ERROR))
        estimate = _parse_estimate(effect.f).transform(_compute_p_values)
        comparisons.append(compare_value(f"Tukey's p for {name}", published, estimate))
    return evaluate_comparisons(
        "Post hoc tests", assign_cause(comparisons, cause), "the p of the same effect's F"
    )


def describe_malformed_post_hoc_test(effect: PublishedFTest, run: RunConfig) -> Finding:
    p_value = compute_f_p_value(PublishedValue(effect.f).value, 1, RESIDUAL_DF)
    return Finding(
        Verdict.UNCHECKABLE,
        "The number is malformed, on the page or only in our copy. With two levels, Tukey's p is "
        f"that of the effect's F, {p_value:.2g}, so the effect stands.",
    )


def _compute_welch_statistic(statistic: str, summaries: FloatArray) -> float:
    return float(
        getattr(compute_welch_from_means(summaries[:2], summaries[2:], GROUP_SIZE), statistic)
    )


def _compare_welch_tests(table: str, scores: ScoreTable) -> Iterator[Comparison]:
    for condition in INTERACTING:
        summaries = scores.read_summaries(("independent", condition))
        t, df, p = (read_statistic(table, f"welch_{name}", condition) for name in ("t", "df", "p"))
        for name, published in (("t", t), ("df", df)):
            estimate = estimate_from_rounded(partial(_compute_welch_statistic, name), summaries)
            yield compare_value(f"{name} for {TITLES[condition]}", published, estimate)
        estimate = estimate_from_rounded(lambda test: compute_t_p_value(*test), [t, df])
        yield compare_value(f"p for {TITLES[condition]}", p, estimate)


def compare_welch_table(table: str, scores: ScoreTable, run: RunConfig) -> Finding:
    return evaluate_comparisons(
        f"Table {table}", _compare_welch_tests(table, scores), scores.method
    )


def check_score_consistency(scores: ScoreTable, test_table: str, run: RunConfig) -> Finding:
    """Check the summaries against the Welch tests, since the raw scores are not published."""
    comparisons = [
        comparison
        for comparison in _compare_welch_tests(test_table, scores)
        if not comparison.label.startswith("p ")
    ]
    magnitudes = [
        compare_value(
            signed.label, signed.printed.text.lstrip("-"), signed.recomputed.transform(np.abs)
        )
        for signed in comparisons
    ]
    return limit_to_uncheckable(
        evaluate_comparisons(f"Table {test_table}", magnitudes, scores.method),
        "The source does not print the participants' scores. The means and standard errors do "
        f"give the size of every t and every df in Table {test_table}.",
    )


def compare_low_reward_gains(
    scores: ScoreTable, xor_gain: str, and_gain: str, run: RunConfig
) -> Finding:
    comparisons = [
        compare_value(
            f"Low minus high reward under {relation.upper()}",
            published,
            estimate_from_rounded(
                lambda means: means[0] - means[1],
                scores.read_means((f"low_{relation}", f"high_{relation}")),
            ),
        )
        for relation, published in (("xor", xor_gain), ("and", and_gain))
    ]
    return evaluate_comparisons("Differences of means", comparisons, f"Table {scores.table}")


def compute_welch_tests(
    scores: ScoreTable, conditions: Sequence[str]
) -> dict[str, tuple[float, float]]:
    """Return Welch's (t, p) for independent cues against each of `conditions`."""
    tests = {}
    for condition in conditions:
        summaries = np.array(
            [published.value for published in scores.read_summaries(("independent", condition))]
        )
        tests[condition] = (
            _compute_welch_statistic("t", summaries),
            _compute_welch_statistic("p", summaries),
        )
    return tests


def check_significant_differences(
    scores: ScoreTable, run: RunConfig, lower: Sequence[str] = (), higher: Sequence[str] = ()
) -> Finding:
    """Check that independent cues differ significantly from exactly `lower` and `higher`."""
    tests = compute_welch_tests(scores, INTERACTING)
    below, above = (
        {condition for condition, (t, p) in tests.items() if p < 0.05 and t * sign > 0}
        for sign in (-1, 1)
    )
    return make_boolean_finding(
        (below, above) == (set(lower), set(higher)),
        f"By Table {scores.table}, independent cues score significantly below "
        f"{_format_conditions(below)}, and significantly above {_format_conditions(above)}.",
    )


def _format_conditions(conditions: set[str]) -> str:
    return (
        " and ".join(TITLES[condition] for condition in CONDITIONS if condition in conditions)
        or "no condition"
    )
