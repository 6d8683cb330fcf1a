"""Check what the prose of Chapter 6 says about operant networks."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Self, cast

from oddsproof.common.arrays import FloatArray
from oddsproof.evidence import Finding, RunConfig, Verdict, combine_findings
from oddsproof.reproductions import analyses
from oddsproof.reproductions.analyses import PublishedWelchTest
from oddsproof.reproductions.comparison import (
    Comparison,
    Estimate,
    compare_value,
    evaluate_comparisons,
)
from oddsproof.reproductions.findings import append_summary, make_boolean_finding
from oddsproof.reproductions.printed import PublishedValue, Row, parse_truncated_value
from oddsproof.reproductions.statistics import compute_t_p_value, compute_welch_test
from oddsproof.reproductions.three_cues.mean_columns import (
    PATTERNS,
    estimate_choice_correlations,
    estimate_choice_totals,
)
from oddsproof.reproductions.three_cues.simulations import (
    ENVIRONMENTS,
    EPOCHS,
    FALLACY,
    PRESENTED,
    RETURNS,
    RULES,
    BookStudy,
    Measure,
    Simulation,
)

_PRESENTATION_COUNT = len(PATTERNS) * PRESENTED * EPOCHS
_PERCENTAGE_METHOD = f"the totals out of {_PRESENTATION_COUNT:,}"


@dataclass(frozen=True)
class RuleComparison:
    """A published Welch test between the networks of two rules in one condition."""

    section: str
    condition: str
    measure: Measure
    rules: tuple[str, str]
    test: PublishedWelchTest
    means: Sequence[str]
    """The mean score under each rule. It is empty if the text does not give them."""

    @classmethod
    def from_row(cls, row: Row) -> Self:
        return cls(
            row["section"],
            row["condition"],
            cast(Measure, row["measure"]),
            (row["first_rule"], row["second_rule"]),
            PublishedWelchTest(row["welch_df"], row["welch_t"], row["welch_p"]),
            [row[column] for column in ("first_mean", "second_mean") if row[column]],
        )

    def check_test(self, all_tests: Sequence[RuleComparison], run: RunConfig) -> Finding:
        """Check the test, and that it is no copy of another in `all_tests`."""
        comparisons = self._compare_values(run)
        finding = evaluate_comparisons("Welch's test", comparisons, analyses.ANALYSIS_METHOD)
        # Tests of different networks cannot agree in every digit, whatever the tolerance. The
        # copy is the one whose recomputed t is further from the printed t.
        published_t = PublishedValue(self.test.t).value
        for other in all_tests:
            if other is self or other.test != self.test:
                continue
            t = self._compute_t(run)
            if abs(t - published_t) > abs(other._compute_t(run) - published_t):
                is_significant = compute_t_p_value(t, 99) < 0.05
                copied = [f"{name} = {text}" for name, text in self.test._asdict().items()]
                return replace(
                    finding,
                    verdict=Verdict.REFUTED,
                    summary=f"Section {other.section} prints the same t, df and p for a test of "
                    "other networks, and they fit that test better.",
                    correction=f"t: printed {self.test.t}, recomputed {t:.1f}, which is "
                    f"{'' if is_significant else 'not '}significant. Likely cause: the result in "
                    f"Section {other.section} is repeated.",
                    differences=list(dict.fromkeys([*copied, *finding.differences])),
                )
        return finding

    def _resample_scores(self, run: RunConfig) -> list[FloatArray]:
        studies = (BookStudy(run, rule, self.measure) for rule in self.rules)
        return [study.resample_scores(self.condition) for study in studies]

    def _compute_t(self, run: RunConfig) -> float:
        t_values = compute_welch_test(*self._resample_scores(run)).t
        return BookStudy(run).estimate_statistic(t_values).value

    def _compare_values(self, run: RunConfig) -> list[Comparison]:
        study, scores = BookStudy(run), self._resample_scores(run)
        comparisons = analyses.compare_welch_test("", self.test, study, *scores)
        means = [parse_truncated_value(text) for text in self.means]
        for rule, resamples, mean in zip(self.rules, scores, means, strict=False):
            estimate = analyses.estimate_mean(study, resamples)
            comparisons.append(compare_value(f"mean R² under {RULES[rule].name}", mean, estimate))
        # The noise of retraining can exceed t itself, but the printed means fix its sign.
        if means and (difference := means[0].value - means[1].value):
            signed_t = math.copysign(PublishedValue(self.test.t).value, difference)
            label = "t, with the sign that the printed means give"
            comparisons.append(compare_value(label, self.test.t, signed_t))
        return comparisons


def check_presentation_count(run: RunConfig) -> Finding:
    candidate_causes = {"it is the count for each of the eight patterns": PRESENTED * EPOCHS}
    comparison = compare_value("presentations", "100,000", _PRESENTATION_COUNT, candidate_causes)
    return evaluate_comparisons("Presentations", [comparison], f"the count in {EPOCHS:,} epochs")


def check_percentage_range(run: RunConfig) -> Finding:
    """Check the percentage of stimuli chosen under increasing returns, with independent cues."""
    totals = _list_values(estimate_choice_totals, run, RETURNS, "independent")
    comparisons = [
        _compare_percentage("lowest percentage", PublishedValue("25", 1), min(totals)),
        _compare_percentage("highest percentage", PublishedValue("29", 1), max(totals)),
    ]
    return evaluate_comparisons("Stimuli chosen", comparisons, _PERCENTAGE_METHOD)


def check_fractions_chosen(run: RunConfig) -> Finding:
    """Check "a third" at most under increasing returns, and "half" under the gambler's fallacy."""
    returns, fallacy = (
        _list_values(estimate_choice_totals, run, rule, *ENVIRONMENTS)
        for rule in (RETURNS, FALLACY)
    )
    # 8 is half the distance from a third to a half, and from a half to two thirds.
    third, half = PublishedValue("33", 8), PublishedValue("50", 8)
    comparisons = [
        _compare_percentage("highest percentage under increasing returns", third, max(returns)),
        _compare_percentage("mean percentage under the gambler's fallacy", half, fmean(fallacy)),
    ]
    return evaluate_comparisons("Stimuli chosen", comparisons, _PERCENTAGE_METHOD)


def check_choice_ratio(condition: str, run: RunConfig) -> Finding:
    returns, fallacy = (
        sum(_list_values(estimate_choice_totals, run, rule, condition))
        for rule in (RETURNS, FALLACY)
    )
    about_twice = PublishedValue("2", max_rounding_error=0.25)
    comparison = compare_value("ratio of total choices", about_twice, fallacy / returns)
    return evaluate_comparisons("Total choices", [comparison], "the totals of the two tables")


def check_opposite_choices(run: RunConfig) -> Finding:
    returns, fallacy = (
        _list_values(estimate_choice_correlations, run, rule, *ENVIRONMENTS)
        for rule in (RETURNS, FALLACY)
    )
    return make_boolean_finding(
        min(returns) > 0.5 and max(fallacy) < -0.5,
        f"Choices correlate with reward rates at {min(returns):.2f} to {max(returns):.2f} under "
        f"increasing returns, and at {max(fallacy):.2f} to {min(fallacy):.2f} under the gambler's "
        "fallacy.",
    )


def check_best_predictor(run: RunConfig) -> Finding:
    findings = [analyses.check_best_predictor(BookStudy(run, rule)) for rule in (RETURNS, FALLACY)]
    return append_summary(
        combine_findings(findings),
        "The text says that type explains a fourth of what G does. It explains a fourth of all "
        "the variance, which is a third of what G does.",
    )


def _list_values(
    estimator: Callable[[RunConfig, Simulation], list[Estimate]],
    run: RunConfig,
    rule: str,
    *conditions: str,
) -> list[float]:
    simulations = (Simulation(condition, rule) for condition in conditions)
    return [estimate.value for simulation in simulations for estimate in estimator(run, simulation)]


def _compare_percentage(label: str, published: PublishedValue, total: float) -> Comparison:
    cause = "a tenth of the total is divided by 100,000 presentations, where there are 800,000"
    candidate_causes = {cause: 100 * (total / 10) / 100_000}
    return compare_value(label, published, 100 * total / _PRESENTATION_COUNT, candidate_causes)
