"""The conclusions that Chapter 7 draws in words from its tables."""

from oddsproof.evidence import Finding, RunConfig, TableExhibit, Verdict
from oddsproof.perceptron.bayes import naive_bayes
from oddsproof.perceptron.table import Table
from oddsproof.reproductions import printed
from oddsproof.reproductions.cards import significance, task
from oddsproof.reproductions.cards.significance import MATCHING, NETWORKS, PREFERENCES
from oddsproof.reproductions.cards.task import CONDITIONS
from oddsproof.reproductions.environments import INTERACTING, TITLES
from oddsproof.reproductions.findings import make_boolean_finding
from oddsproof.reproductions.statistics import compute_f_p_value, compute_squared_correlation

_TRIALS_PER_CARD = 1_000_000  # enough for counts that equal Table 7-2's probabilities


def check_independent_fit_is_high(run: RunConfig) -> Finding:
    """Read "very high" leniently, as no lower than the median of the five conditions."""
    means = dict(zip(CONDITIONS, printed.get_values(NETWORKS.read_means(CONDITIONS)), strict=True))
    rank = 1 + sum(mean > means["independent"] for mean in means.values())
    return make_boolean_finding(
        rank <= (len(means) + 1) / 2,
        f"Table 7-7 gives R² = {means['independent']:.3f}, which ranks {rank} of {len(means)}.",
        "It is significantly below both low-reward conditions, as the end of the same section "
        "says. It is high only after full training (Table 7-9).",
    )


def check_pooling_improves_fit(run: RunConfig) -> Finding:
    pooled = {
        condition: compute_squared_correlation(
            task.read_choice_table(condition).presented, task.read_reward_probabilities(condition)
        )
        for condition in CONDITIONS
    }
    means = dict(zip(CONDITIONS, printed.get_values(MATCHING.read_means(CONDITIONS)), strict=True))
    *_, second, best = sorted(CONDITIONS, key=pooled.__getitem__)
    worst = min(CONDITIONS, key=means.__getitem__)
    return make_boolean_finding(
        all(pooled[condition] > means[condition] for condition in CONDITIONS)
        and {best, second} == {"high_xor", "low_xor"}
        and worst == "high_xor",
        f"The counts of Table 7-11 give R² of at least {min(pooled.values()):.2f}, highest under "
        f"{TITLES[best]} and {TITLES[second]}. A person's mean in Table 7-4 is at most "
        f"{max(means.values()):.2f}, and lowest under {TITLES[worst]}.",
    )


def check_shared_effects(run: RunConfig) -> Finding:
    """Check the sign and the significance of each main effect that Section 7.10.1 names."""
    rows = []
    for scores, measure, effects in (
        (NETWORKS, "networks' responses", ("type", "reward")),
        (MATCHING, "people's choices", ("type", "reward")),
        (PREFERENCES, "people's preferences", ("type",)),
    ):
        summaries = printed.get_values(scores.read_summaries(INTERACTING))
        means = dict(zip(INTERACTING, summaries, strict=False))
        advantages = {
            "type": means["high_and"] + means["low_and"] - means["high_xor"] - means["low_xor"],
            "reward": means["low_and"] + means["low_xor"] - means["high_and"] - means["high_xor"],
        }
        for effect, f in zip(effects, significance.compute_f_values(summaries), strict=False):
            p_value = compute_f_p_value(f, 1, significance.RESIDUAL_DF)
            rows.append(
                (measure, effect, round(advantages[effect] / 2, 3), float(f"{p_value:.2g}"))
            )
    failed = [index for index, (*_, gain, p) in enumerate(rows) if gain <= 0 or p >= 0.05]
    columns = ("Measure", "Effect", "Advantage of AND or of low reward", "p")
    return make_boolean_finding(
        not failed,
        f"By Tables 7-4, 7-7 and 7-19, {len(rows) - len(failed)} of the {len(rows)} effects are "
        "significant in the stated direction.",
        exhibits=[TableExhibit("Main effects on R²", columns, rows, failed)],
    )


def describe_naive_bayes_evidence(run: RunConfig) -> Finding:
    """Report how the pooled choices fit naive Bayes, which cannot decide the claim."""
    rows = []
    for condition in CONDITIONS:
        probabilities = task.read_reward_probabilities(condition)
        ideal_table = Table.of(_TRIALS_PER_CARD, (_TRIALS_PER_CARD * probabilities).round())
        choices = task.read_choice_table(condition).presented
        naive_fit, true_fit = (
            round(float(compute_squared_correlation(choices, model)), 3)
            for model in (naive_bayes(ideal_table).responses, probabilities)
        )
        rows.append((TITLES[condition], naive_fit, true_fit))
    name, naive_fit, true_fit = max(rows, key=lambda row: row[2] - row[1])
    return Finding(
        Verdict.UNCHECKABLE,
        "The source prints no individual's choices and gives no model of choice. The effects that "
        "it cites hold (book/section-7.10.1/effects), but it does not show that other learners "
        f"lack them. Under {name}, the pooled choices fit the true probabilities at R² = "
        f"{true_fit:.2f} and naive Bayes at {naive_fit:.2f}; staying after a reward could also "
        "cause that.",
        exhibits=[
            TableExhibit(
                "R² of the pooled choices", ("Condition", "Naive Bayes", "True probability"), rows
            )
        ],
    )
