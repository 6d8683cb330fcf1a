"""Chapter 6: choice and positive feedback."""

from collections.abc import Iterator
from functools import partial
from itertools import product

from oddsproof.claims.three_cue_records import make_claim
from oddsproof.evidence import Claim
from oddsproof.properties.laws import book_claims
from oddsproof.reproductions import analyses, printed
from oddsproof.reproductions.analyses import PublishedFTest
from oddsproof.reproductions.environments import TITLES
from oddsproof.reproductions.three_cues import chapter_6_prose as prose
from oddsproof.reproductions.three_cues import quotations, set_tables
from oddsproof.reproductions.three_cues.chapter_6_prose import RuleComparison
from oddsproof.reproductions.three_cues.quotations import QuotedFit, QuotedRange
from oddsproof.reproductions.three_cues.simulations import (
    FALLACY,
    RETURNS,
    RULES,
    STANDARD,
    BookStudy,
    Simulation,
)
from oddsproof.reproductions.three_cues.weight_comparison import check_rules_agree

_RULE_TITLES = {
    STANDARD: "gradient descent without choice",
    RETURNS: "increasing returns",
    FALLACY: "the gambler's fallacy",
}
# What the prose says about each simulation's three tables, in the order of the tables.
_SUMMARIES = {
    Simulation(row["condition"], row["rule"]): row for row in printed.read_rows("operant_summaries")
}


def _format_simulation(simulation: Simulation) -> str:
    return f"{TITLES[simulation.condition]} under {_RULE_TITLES[simulation.rule]}"


def _generate_table_claims() -> Iterator[Claim]:
    table_kinds = (
        ("How often networks chose each pattern", set_tables.check_choice_table),
        ("The mean responses of networks", set_tables.check_response_table),
        ("Logistic regression and the mean weights of networks", set_tables.check_weight_table),
    )
    for number, (simulation, (subject, check)) in enumerate(product(_SUMMARIES, table_kinds), 1):
        statement = f"{subject}, for {_format_simulation(simulation)}."
        yield make_claim(f"table-6-{number}", statement, partial(check, f"6-{number}"))


def _generate_summary_claims() -> Iterator[Claim]:
    earlier_sections: dict[QuotedRange, str] = {}
    for simulation, row in _SUMMARIES.items():
        section, prefix = f"section-{row['section']}", f"For {_format_simulation(simulation)}"
        if all(correlations := (row["min_correlation"], row["max_correlation"])):
            yield make_claim(
                f"{section}/correlations",
                f"{prefix}, choices correlate with reward rates at about "
                f"{' to '.join(correlations)}.",
                partial(
                    quotations.check_correlation_range,
                    simulation,
                    correlations,
                    dict(earlier_sections),
                ),
            )
            earlier_sections[correlations] = row["section"]
        worst, best = (
            QuotedFit(row[f"{name}_r2"], [int(text) for text in row[f"{name}_set"].split("and")])
            for name in ("worst", "best")
        )
        yield make_claim(
            f"{section}/worst-and-best",
            f"{prefix}, R² runs from {worst.text} (set {row['worst_set']}) to {best.text} "
            f"(set {row['best_set']}).",
            partial(quotations.check_worst_and_best_fit, simulation, worst, best),
        )
        yield make_claim(
            f"section-{row['weights_section']}/weight-fit",
            f"{prefix}, each R² of weights with regression coefficients is "
            f"{row['min_weight_r2'].replace('>', 'over')}.",
            partial(quotations.check_min_weight_fit, simulation, row["min_weight_r2"]),
        )
        if simulation.rule == FALLACY:
            yield make_claim(
                f"{section}/twice-the-choices",
                f"{prefix}, networks choose about twice as often as under increasing returns.",
                partial(prose.check_choice_ratio, simulation.condition),
            )


def _generate_welch_claims() -> Iterator[Claim]:
    tests = [RuleComparison.from_row(row) for row in printed.read_rows("operant_welch_tests")]
    for test in tests:
        first, second = test.rules
        yield make_claim(
            f"section-{test.section}/{test.measure}-against-{RULES[first].name}",
            f"For {TITLES[test.condition]}, the R² of the {test.measure} under "
            f"{_RULE_TITLES[first]} against {_RULE_TITLES[second]} gives "
            f"t({test.test.df}) = {test.test.t}.",
            partial(test.check_test, tests),
        )


def _read_f_tests(rule: str, analysis: str) -> dict[str, PublishedFTest]:
    return {
        row["effect"]: PublishedFTest(row["f"], row["p"], row["explained_variance"])
        for row in printed.read_rows("operant_f_tests", rule=rule, analysis=analysis)
    }


def _generate_analysis_claims(
    rule: str, factor_table_id: str, condition_table_id: str, welch_table_id: str, post_hoc_p: str
) -> Iterator[Claim]:
    title, rule_name = _RULE_TITLES[rule], RULES[rule].name
    effects, models = _read_f_tests(rule, "anova"), _read_f_tests(rule, "regression")
    other_rule = FALLACY if rule == RETURNS else RETURNS
    cause = f"it is the value of Section 5.6.1, and that for {_RULE_TITLES[other_rule]}"
    other_eta_squared = float(_read_f_tests(other_rule, "anova")["type:reward"].explained_variance)
    yield make_claim(
        f"table-{factor_table_id}",
        f"R² by type of relation and size of reward, under {title}.",
        lambda run: analyses.check_summary_table(factor_table_id, BookStudy(run, rule)),
    )
    yield make_claim(
        f"table-{condition_table_id}",
        f"The mean and the standard deviation of R² in the five conditions, under {title}.",
        lambda run: analyses.check_summary_table(condition_table_id, BookStudy(run, rule)),
    )
    yield make_claim(
        f"table-{welch_table_id}",
        f"Welch's tests of independent cues against the other conditions, under {title}.",
        lambda run: analyses.check_welch_table(welch_table_id, BookStudy(run, rule)),
    )
    yield make_claim(
        f"section-6.7.1/anova-{rule_name}",
        f"Under {title}, type of relation, size of reward and their interaction have F = "
        f"{', '.join(effect.f for effect in effects.values())} and η² = "
        f"{', '.join(effect.explained_variance for effect in effects.values())}.",
        lambda run: analyses.check_two_way_anova(
            BookStudy(run, rule), effects, {cause: other_eta_squared}
        ),
    )
    yield make_claim(
        f"section-6.7.1/post-hoc-{rule_name}",
        f"Under {title}, by Tukey's test, R² is higher for AND than for XOR, and for a low than "
        "for a high reward.",
        lambda run: analyses.check_post_hoc_tests(
            BookStudy(run, rule), post_hoc_p, simple_effects=False
        ),
    )
    yield make_claim(
        f"section-6.7.2/regressions-{rule_name}",
        f"Under {title}, G predicts the fit with R² = {models['dependence'].explained_variance}, "
        f"and the type of relation with R² = {models['type'].explained_variance}.",
        lambda run: analyses.check_regressions(
            BookStudy(run, rule), {(name,): test for name, test in models.items()}
        ),
    )


CLAIMS = (
    *_generate_table_claims(),
    *_generate_summary_claims(),
    *_generate_welch_claims(),
    *_generate_analysis_claims(RETURNS, "6-31", "6-33", "6-34", "< 1.0e-16"),
    # For this rule the text reports "the same pattern of differences", and no p.
    *_generate_analysis_claims(FALLACY, "6-32", "6-35", "6-36", "< 0.05"),
    make_claim(
        "section-6.1.2/presentations",
        "In 2,500 epochs a network is shown 100,000 stimuli, as the notes to the tables of "
        "choices repeat.",
        prose.check_presentation_count,
    ),
    make_claim(
        "section-6.2.2/totals",
        "A network makes about 25,000 to 30,000 choices under increasing returns, and 50,000 to "
        "55,000 under the gambler's fallacy (ten ranges, from here to Section 6.6.3).",
        partial(
            quotations.check_total_ranges,
            {
                row["section"]: (simulation, (row["min_total"], row["max_total"]))
                for simulation, row in _SUMMARIES.items()
            },
        ),
    ),
    make_claim(
        "section-6.2.2/shares",
        "For independent cues under increasing returns, networks learn from 25% to 29% of the "
        "stimuli.",
        prose.check_percentage_range,
    ),
    make_claim(
        "section-6.4.1/chances",
        "For high-reward XOR, cue A signals a probability of 0.37, and the XOR of B and C 0.36.",
        partial(quotations.check_cue_probabilities, "high_xor", "0.37", "0.36"),
    ),
    make_claim(
        "section-6.6.1/relation",
        "In the low-reward XOR sets, the AND of B and C signals a probability of 0.18.",
        partial(
            quotations.check_relation, "low_xor", "AND", "the wording of Section 6.5.1 is repeated"
        ),
    ),
    make_claim(
        "section-6.7.2/best-predictor",
        "Under both operant rules, G predicts the fit much better than the type of relation does.",
        prose.check_best_predictor,
    ),
    make_claim(
        "section-6.8.1/opposite-choices",
        "Choices correlate positively with the reward rates under increasing returns, and "
        "negatively under the gambler's fallacy.",
        prose.check_opposite_choices,
    ),
    make_claim(
        "section-6.8.1/shares",
        "Networks choose about a fourth to a third of the stimuli under increasing returns, and "
        "about half under the gambler's fallacy.",
        prose.check_fractions_chosen,
    ),
    make_claim(
        "section-6.8.1/identical-networks",
        "In each condition, both operant rules produce network structures identical to those of "
        "Chapter 5.",
        partial(check_rules_agree, book_claims.WEIGHT_MARGIN),
    ),
    # Chapter 8 repeats these two. They are here to share this chapter's cached networks.
    make_claim(
        "section-8.4.2/same-structure",
        "Both operant rules end with the same weights and biases as the networks of Chapter 5.",
        partial(check_rules_agree, book_claims.WEIGHT_MARGIN),
    ),
    make_claim(
        "section-8.4.2/shares-chosen",
        "Networks choose about a third of the stimuli under increasing returns, and about half "
        "under the gambler's fallacy.",
        prose.check_fractions_chosen,
    ),
)
