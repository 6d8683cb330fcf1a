"""Chapter 5: estimating reward probability from three cues."""

from collections.abc import Iterator
from functools import partial

from oddsproof.claims.proof_evidence import make_file_evidence
from oddsproof.claims.three_cue_records import make_claim
from oddsproof.evidence import Claim, Verdict, combine_evidence
from oddsproof.properties.laws import book_claims
from oddsproof.reproductions import analyses
from oddsproof.reproductions.analyses import PublishedFTest
from oddsproof.reproductions.environments import TITLES, check_conditional_independence
from oddsproof.reproductions.three_cues import chapter_5_prose as prose
from oddsproof.reproductions.three_cues import quotations, set_tables, weight_comparison
from oddsproof.reproductions.three_cues.quotations import QuotedFit
from oddsproof.reproductions.three_cues.simulations import (
    ENVIRONMENTS,
    PRESENTED,
    BookStudy,
    Simulation,
)
from oddsproof.reproductions.worked_examples import odds_ratios

# The tables of training sets, responses and weights; the section on the sets and their minimum
# correlation with the expected rates; and the claim on the weights.
_CONDITIONS = {
    "independent": ("5-1", "5-2", "5-3", "5.1.2", "> 0.98", "5.1.5/logistic-regression"),
    "high_and": ("5-4", "5-5", "5-6", "5.2.1", "> 0.98", "5.2.4/weight-fit"),
    "high_xor": ("5-7", "5-8", "5-9", "5.3.1", "> 0.98", "5.3.3/weight-fit"),
    "low_and": ("5-10", "5-12", "5-13", "5.4.1", "> 0.99", "5.4.3/weight-fit"),
    "low_xor": ("5-14", "5-16", "5-17", "5.5.1", "> 0.99", "5.5.3/weight-fit"),
}


def _generate_condition_claims() -> Iterator[Claim]:
    for condition, row in _CONDITIONS.items():
        sets_id, responses_id, weights_id, section, min_correlation, weight_claim = row
        title = TITLES[condition]
        yield make_claim(
            f"table-{sets_id}",
            f"The expected reward rates for {title}, and five sets sampled from them.",
            prose.check_independent_set_table
            if condition == "independent"
            else partial(set_tables.check_training_set_table, sets_id),
        )
        yield make_claim(
            f"table-{responses_id}",
            f"The mean responses of networks trained on {title}.",
            partial(set_tables.check_response_table, responses_id),
        )
        yield make_claim(
            f"table-{weights_id}",
            f"Logistic regression and the mean weights of networks trained on {title}.",
            partial(set_tables.check_weight_table, weights_id),
        )
        yield make_claim(
            f"section-{section}/training-sets",
            f"For {title} the overall probability of reward is about 0.33. Each set correlates "
            f"with the expected rates at {min_correlation.replace('>', 'over')}, and passes a χ² "
            "test against them.",
            partial(prose.check_training_sets, condition, min_correlation),
        )
        yield make_claim(
            f"section-{weight_claim}",
            f"For {title}, the bias and weights are very similar to the coefficients of logistic "
            "regression.",
            partial(weight_comparison.check_similar_to_regression, condition),
        )


CLAIMS = (
    *_generate_condition_claims(),
    make_claim(
        "table-5-11", "G of the ten AND sets.", partial(set_tables.check_dependence_table, "5-11")
    ),
    make_claim(
        "table-5-15", "G of the ten XOR sets.", partial(set_tables.check_dependence_table, "5-15")
    ),
    make_claim(
        "table-5-18",
        "Mean R² by type of relation and size of reward.",
        lambda run: analyses.check_summary_table("5-18", BookStudy(run)),
    ),
    make_claim(
        "table-5-19",
        "The mean and the standard deviation of R² in the five conditions.",
        lambda run: analyses.check_summary_table("5-19", BookStudy(run)),
    ),
    make_claim(
        "table-5-20",
        "Welch's tests of independent cues against the other four conditions.",
        lambda run: analyses.check_welch_table("5-20", BookStudy(run)),
    ),
    make_claim(
        "section-5.1.2/addition-rule",
        "The addition rule gives the probability of reward when each of three cues signals it "
        "independently.",
        make_file_evidence("book/paper_addition_rule.proof", label="Three cues"),
        Verdict.PROVED,
    ),
    make_claim(
        "section-5.1.2/conditional-independence",
        "The three cues of the first simulation are conditionally independent.",
        lambda run: check_conditional_independence(ENVIRONMENTS["independent"], PRESENTED),
    ),
    make_claim(
        "section-5.1.4/worst-and-best",
        "R² in Table 5-2 runs from .859 (set 2) to .986 (set 1).",
        partial(
            quotations.check_worst_and_best_fit,
            Simulation("independent"),
            QuotedFit(".859", [2]),
            QuotedFit(".986", [1]),
        ),
    ),
    make_claim(
        "section-5.1.4/no-cues",
        "Estimates are poorest when no cue is present, where every network overestimates.",
        prose.check_no_cue_error,
    ),
    make_claim(
        "section-5.1.5/same-odds-ratios",
        "The odds ratios that Chapter 4 derives for a perceptron's weights are of the same type as "
        "the coefficients of logistic regression.",
        combine_evidence(
            partial(odds_ratios.check_regression_coefficients, book_claims.WEIGHT_MARGIN),
            partial(weight_comparison.check_same_odds_ratios, book_claims.WEIGHT_MARGIN),
        ),
    ),
    make_claim(
        "section-5.1.6/naive-bayes",
        "If the cues are conditionally independent, the bias and weights should be the log odds "
        "ratios of a naive Bayesian mechanism, which are the coefficients of logistic regression.",
        partial(weight_comparison.check_naive_bayes_weights, book_claims.WEIGHT_MARGIN),
    ),
    make_claim(
        "section-5.2.1/chances",
        "For high-reward AND, cue A signals a probability of 0.48, and so does the AND of B and C.",
        partial(quotations.check_cue_probabilities, "high_and", "0.48", "0.48"),
    ),
    make_claim(
        "section-5.2.3/fit",
        "Under high-reward AND, R² is typically about 0.81, and only one set exceeds the worst of "
        "Table 5-2.",
        prose.check_high_and_fits,
    ),
    make_claim(
        "section-5.3.1/chances",
        "For high-reward XOR, cue A signals a probability of 0.36, and the XOR of B and C 0.37.",
        partial(quotations.check_cue_probabilities, "high_xor", "0.36", "0.37"),
    ),
    make_claim(
        "section-5.3.2/fit",
        "Under high-reward XOR, R² lies between 0.46 and 0.60, below every earlier set.",
        prose.check_high_xor_fits,
    ),
    make_claim(
        "section-5.3.3/nearer-to-regression",
        "The weights are nearer to logistic regression under XOR than under AND.",
        prose.check_xor_is_nearer_to_regression,
    ),
    make_claim(
        "section-5.3.4/poorer-fit",
        "Networks fit high-reward XOR less well than high-reward AND.",
        partial(prose.check_higher_score, "high_and", "high_xor"),
    ),
    make_claim(
        "section-5.3.4/separable",
        "Perceptrons cannot solve linearly separable problems.",
        prose.check_separable_problem_is_unsolved,
    ),
    make_claim(
        "section-5.4.1/chances",
        "For low-reward AND, cue A signals a probability of 0.6, and the AND of B and C 0.18.",
        partial(quotations.check_cue_probabilities, "low_and", "0.6", "0.18"),
    ),
    make_claim(
        "section-5.4.1/lower-g",
        "A lower reward for AND significantly lowers G.",
        partial(prose.check_low_reward_lowers_g, "and"),
    ),
    make_claim(
        "section-5.4.2/better-fit",
        "Networks fit low-reward AND better than high-reward AND.",
        partial(prose.check_higher_score, "low_and", "high_and"),
    ),
    make_claim(
        "section-5.4.2/relation",
        "In the sets of Table 5-12, the XOR of two cues signals a reward.",
        partial(
            quotations.check_relation, "low_and", "XOR", "the wording of Section 5.3.2 is repeated"
        ),
    ),
    make_claim(
        "section-5.4.4/poorer-fit",
        "Networks fit low-reward AND less well than they do with no conditional dependence.",
        partial(prose.check_dependence_lowers_score, "low_and"),
    ),
    make_claim(
        "section-5.5.1/chances",
        "For low-reward XOR, cue A signals a probability of 0.53, and the XOR of B and C 0.18.",
        partial(quotations.check_cue_probabilities, "low_xor", "0.53", "0.18"),
    ),
    make_claim(
        "section-5.5.1/caption",
        "The high-reward XOR signals a probability of 0.48 (the caption of Table 5-15).",
        prose.check_high_xor_caption,
    ),
    make_claim(
        "section-5.5.1/lower-g",
        "A lower reward for XOR significantly lowers G.",
        partial(prose.check_low_reward_lowers_g, "xor"),
    ),
    make_claim(
        "section-5.5.2/better-fit",
        "Networks fit low-reward XOR better than high-reward XOR.",
        partial(prose.check_higher_score, "low_xor", "high_xor"),
    ),
    make_claim(
        "section-5.5.4/poorer-fit",
        "Networks fit low-reward XOR less well than they do with no conditional dependence.",
        partial(prose.check_dependence_lowers_score, "low_xor"),
    ),
    make_claim(
        "section-5.6.1/anova",
        "Type of relation, size of reward and their interaction all affect R² (F = 3046, 6543 "
        "and 1548).",
        lambda run: analyses.check_two_way_anova(
            BookStudy(run),
            {
                "type": PublishedFTest("3046", "< 2e-16", "0.264"),
                "reward": PublishedFTest("6543", "< 2e-16", "0.567"),
                "type:reward": PublishedFTest("1548", "< 2e-16", "0.134"),
            },
        ),
    ),
    make_claim(
        "section-5.6.1/post-hoc",
        "By Tukey's test, R² is higher for AND than for XOR, and for a low than for a high reward "
        "under each relation.",
        lambda run: analyses.check_post_hoc_tests(BookStudy(run), "< 1.0e-16", simple_effects=True),
    ),
    make_claim(
        "section-5.6.1/differences",
        "A lower reward raises R² by 0.441 under XOR and by 0.120 under AND.",
        prose.check_reward_effects,
    ),
    make_claim(
        "section-5.6.2/mean-g",
        "G averages 3.715 in the AND sets and 39.95 in the XOR sets.",
        prose.check_mean_dependences,
    ),
    make_claim(
        "section-5.6.2/regressions",
        "G predicts the fit with R² = .772, type with .264, reward with .567, and all three with "
        ".981.",
        lambda run: analyses.check_regressions(
            BookStudy(run),
            {
                ("dependence",): PublishedFTest("1351.05", "< 5.2061E-130", ".772"),
                ("type",): PublishedFTest("142.83", "< 2.43051E-28", ".264"),
                ("reward",): PublishedFTest("521.85", "< 2.09513E-74", ".567"),
                # The printed "p < 0" is a p-value that underflowed.
                ("dependence", "type", "reward"): PublishedFTest("6640.83", "", ".981"),
            },
        ),
    ),
    make_claim(
        "section-5.6.2/variance-ratios",
        "G explains nearly three times the variance that the type of relation does, and the size "
        "of reward more than twice.",
        prose.check_variance_ratios,
    ),
    make_claim(
        "section-5.6.3/low-and-is-best",
        "Networks fit low-reward AND even better than independent cues.",
        partial(prose.check_higher_score, "low_and", "independent"),
    ),
    make_claim(
        "section-5.6.3/sampling-noise",
        "The conditional dependence in the sets with independent cues is due to sampling noise.",
        prose.check_dependence_is_sampling_noise,
    ),
    make_claim(
        "section-5.6.3/correlation",
        "G averages 9.79 for independent cues, and over all 500 networks it correlates with R² at "
        "−0.881.",
        prose.check_dependence_correlation,
    ),
    make_claim(
        "section-5.6.3/degrees-of-freedom",
        "Each t of Table 5-20 was evaluated at 198 degrees of freedom (the table's note).",
        prose.check_degrees_of_freedom_note,
    ),
    make_claim(
        "section-5.7.1/best-predictor",
        "Conditional dependence explains the networks' limits better than linear separability.",
        lambda run: analyses.check_best_predictor(BookStudy(run)),
    ),
    # Other chapters make these two claims about this chapter's networks.
    make_claim(
        "section-4.4/logistic-regression",
        "If a perceptron has the expected form, its weights and bias are identical to the "
        "coefficients of logistic regression, as the five simulations of Chapter 5 show.",
        partial(weight_comparison.check_identical_to_regression, book_claims.WEIGHT_MARGIN),
    ),
    make_claim(
        "section-6.7/almost-all-variance",
        "In Chapter 5's multiple regression, conditional dependence predicted almost all of the "
        "variance.",
        prose.describe_variance_explained_by_g,
        Verdict.UNCHECKABLE,
    ),
)
