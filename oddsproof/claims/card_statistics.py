"""Chapter 7's mean scores, and the tests of significance and the conclusions drawn from them."""

from functools import partial

from oddsproof.evidence import Claim, RefutationKind, Verdict
from oddsproof.reproductions.analyses import PublishedFTest
from oddsproof.reproductions.cards import conclusions, significance
from oddsproof.reproductions.cards.significance import (
    DISTANCES,
    MATCHING,
    NETWORKS,
    PREFERENCES,
    REWARDS,
    ScoreTable,
)

# Section 7.6.3 prints p = 2.0e-16, the limit of R's precision, which is read as an upper bound.
_ANOVAS = {
    "7.4.2": (
        PublishedFTest("9.573", ".002", "0.549"),
        PublishedFTest("7.088", ".009", "0.041"),
        PublishedFTest("0.129", ".186", "0.01"),
    ),
    "7.4.3": (
        PublishedFTest("23.908", "2.49e-06", "0.128"),
        PublishedFTest("6.192", ".0139", "0.033"),
        PublishedFTest("0.210", ".647", ".001"),
    ),
    "7.6.3": (
        PublishedFTest("95.31", "< 2.0e-16", "0.135"),
        PublishedFTest("409.32", "< 2.0e-16", "0.579"),
        PublishedFTest("46.68", "1.77e-10", "0.066"),
    ),
    "7.9.2": (
        PublishedFTest("27.263", "5.6e-07", "0.145"),
        PublishedFTest("0.099", ".754", "0.001"),
        PublishedFTest("4.625", ".033", "0.025"),
    ),
    "7.9.3": (
        PublishedFTest("23.020", "3.72e-06", "0.128"),
        PublishedFTest("0.635", ".427", "0.004"),
        PublishedFTest("0.231", ".631", "0.001"),
    ),
}


def _get_kind(expected_verdict: Verdict) -> RefutationKind | None:
    """Return the kind of an erratum in a test statistic. None of them changes a significance."""
    return RefutationKind.TYPO if expected_verdict is Verdict.REFUTED else None


def _make_anova_claim(
    section: str, scores: ScoreTable, measure: str, expected_verdict: Verdict
) -> Claim:
    statement = f"The F, p and η² of type of interaction and size of reward on {measure}."
    evidence = partial(significance.compare_anova, scores, _ANOVAS[section])
    return Claim(
        f"book/section-{section}/anova",
        statement,
        evidence,
        expected_verdict,
        kind=_get_kind(expected_verdict),
    )


def _make_post_hoc_claim(
    section: str, *quoted_values: str, expected_verdict: Verdict, cause: str = ""
) -> Claim:
    description = " and ".join(
        f"p {'= ' * (p[0] != '<')}{p} for {name}"
        for name, p in zip(significance.EFFECTS, quoted_values, strict=False)
    )
    evidence = partial(significance.compare_post_hoc_tests, _ANOVAS[section], quoted_values, cause)
    return Claim(
        f"book/section-{section}/post-hoc",
        f"Tukey's test gives {description}.",
        evidence,
        expected_verdict,
        kind=_get_kind(expected_verdict),
    )


def _make_welch_claim(
    table: str, scores: ScoreTable, measure: str, expected_verdict: Verdict
) -> Claim:
    statement = f"Welch's tests of independent cues against each other condition, on {measure}."
    return Claim(
        f"book/table-{table}",
        statement,
        partial(significance.compare_welch_table, table, scores),
        expected_verdict,
        kind=_get_kind(expected_verdict),
    )


CLAIMS = (
    Claim(
        "book/table-7-4",
        "The mean R² of one person's choices with the reward probabilities.",
        partial(significance.check_score_consistency, MATCHING, "7-6"),
        Verdict.UNCHECKABLE,
    ),
    Claim(
        "book/section-7.3.2/pooled-fit",
        "A group's pooled choices fit the reward probabilities better than one person's choices. "
        "The pooled fit is best under XOR, but the individual fit is worst under high-reward XOR.",
        conclusions.check_pooling_improves_fit,
        Verdict.REPRODUCED,
    ),
    _make_anova_claim("7.4.2", MATCHING, "people's matching", Verdict.REFUTED),
    _make_post_hoc_claim(
        "7.4.2",
        "< .002",
        ".009",
        expected_verdict=Verdict.REFUTED,
        cause='"<" for "=", as the same paragraph has p = .002; the effect stands',
    ),
    _make_anova_claim("7.4.3", REWARDS, "people's rewards", Verdict.REPRODUCED),
    _make_post_hoc_claim("7.4.3", "< 2.5e-06", ".014", expected_verdict=Verdict.REPRODUCED),
    _make_welch_claim("7-6", MATCHING, "people's matching", Verdict.REPRODUCED),
    Claim(
        "book/section-7.5.2/independent-cues",
        "With independent cues people match significantly worse than under low-reward AND alone.",
        partial(significance.check_significant_differences, MATCHING, lower=["low_and"]),
        Verdict.REPRODUCED,
    ),
    _make_anova_claim("7.6.3", NETWORKS, "the networks' matching", Verdict.REPRODUCED),
    _make_post_hoc_claim(
        "7.6.3",
        ".009",
        "1.0e-16",
        expected_verdict=Verdict.REFUTED,
        cause="carried over from the people's test in Section 7.4.2, which prints .009",
    ),
    Claim(
        "book/section-7.6.3/network-differences",
        "Low reward raises the networks' R² by 0.404 under XOR and by 0.200 under AND.",
        partial(significance.compare_low_reward_gains, NETWORKS, "0.404", "0.200"),
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/section-7.6.3/human-differences",
        "Low reward raises people's R² by 0.186 under XOR and by 0.054 under AND.",
        partial(significance.compare_low_reward_gains, MATCHING, "0.186", "0.054"),
        Verdict.REFUTED,
        kind=RefutationKind.TYPO,
    ),
    _make_welch_claim("7-8", NETWORKS, "the networks' matching", Verdict.REPRODUCED),
    Claim(
        "book/section-7.6.3/independent-cues",
        "With independent cues networks beat high-reward XOR and trail both low-reward conditions.",
        partial(
            significance.check_significant_differences,
            NETWORKS,
            lower=["low_and", "low_xor"],
            higher=["high_xor"],
        ),
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/table-7-19",
        "The mean R² of one person's preferences with the reward probabilities.",
        partial(significance.check_score_consistency, PREFERENCES, "7-20"),
        Verdict.UNCHECKABLE,
    ),
    _make_anova_claim("7.9.2", PREFERENCES, "people's preferences", Verdict.REPRODUCED),
    Claim(
        "book/section-7.9.2/post-hoc",
        "Tukey's test gives p < .300e-07 for type.",
        partial(significance.describe_malformed_post_hoc_test, _ANOVAS["7.9.2"][0]),
        Verdict.UNCHECKABLE,
    ),
    _make_welch_claim("7-20", PREFERENCES, "people's preferences", Verdict.REFUTED),
    Claim(
        "book/section-7.9.2/independent-cues",
        "With independent cues preferences fit significantly better than under XOR, but not AND.",
        partial(
            significance.check_significant_differences, PREFERENCES, higher=["high_xor", "low_xor"]
        ),
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/table-7-22",
        "The mean distance of one person's preferences from those of the Bradley-Terry model.",
        partial(significance.check_score_consistency, DISTANCES, "7-23"),
        Verdict.UNCHECKABLE,
    ),
    _make_anova_claim(
        "7.9.3", DISTANCES, "the distance from ideal preferences", Verdict.REPRODUCED
    ),
    _make_post_hoc_claim("7.9.3", "< 3.7e-06", expected_verdict=Verdict.REPRODUCED),
    _make_welch_claim("7-23", DISTANCES, "the distance from ideal preferences", Verdict.REPRODUCED),
    Claim(
        "book/section-7.9.3/independent-cues",
        "With independent cues distances are significantly shorter than under XOR, but not AND.",
        partial(
            significance.check_significant_differences, DISTANCES, lower=["high_xor", "low_xor"]
        ),
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/section-7.6.3/very-high-fit",
        "In Table 7-7 the fit is lower under XOR, higher with a low reward, and very high with "
        "independent cues.",
        conclusions.check_independent_fit_is_high,
        Verdict.REFUTED,
        kind=RefutationKind.TYPO,
    ),
    Claim(
        "book/section-7.10.1/effects",
        "Like perceptrons, people match better under AND than under XOR, and under low reward.",
        conclusions.check_shared_effects,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/section-7.10.2/naive-bayesians",
        "The results support the view that in this task people behave like naive Bayesians.",
        conclusions.describe_naive_bayes_evidence,
        Verdict.UNCHECKABLE,
    ),
)
