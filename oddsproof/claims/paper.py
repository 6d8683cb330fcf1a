"""Dawson & Gupta (2017). Its sections have no numbers, so the ids use their titles."""

from functools import partial

from oddsproof.claims.proof_evidence import make_file_evidence
from oddsproof.evidence import (
    Claim,
    EvidenceFunction,
    RefutationKind,
    Verdict,
    combine_evidence,
)
from oddsproof.properties.laws import book_claims
from oddsproof.reproductions import analyses
from oddsproof.reproductions.analyses import PublishedFTest
from oddsproof.reproductions.paper import example_set, results
from oddsproof.reproductions.paper.sampled_sets import PaperStudy

_LOGISTIC_PROOF, _ADDITION_PROOF = "book/paper_logistic.proof", "book/paper_addition_rule.proof"


def _make_equation_claim(number: int, statement: str, file: str = _LOGISTIC_PROOF) -> Claim:
    evidence = make_file_evidence(file, label=f"Eq {number}")
    return Claim(f"paper/eq-{number}", statement, evidence, Verdict.PROVED)


def _make_claim(
    name: str,
    statement: str,
    evidence: EvidenceFunction,
    on_record: Verdict = Verdict.REPRODUCED,
    kind: RefutationKind | None = None,
) -> Claim:
    return Claim(f"paper/{name}", statement, evidence, on_record, kind=kind)


CLAIMS = (
    _make_equation_claim(
        1, "The logistic function turns net input and bias into a response between 0 and 1."
    ),
    _make_equation_claim(
        2, "Two independent probabilities of reward combine by the addition rule.", _ADDITION_PROOF
    ),
    _make_equation_claim(
        3, "Logistic regression gives a probability, e^z / (1 + e^z), for its linear sum z."
    ),
    _make_equation_claim(4, "The log odds of that probability are the linear sum."),
    _make_equation_claim(
        5, "Logistic regression has the form of Eq 1, with the intercept as the bias."
    ),
    _make_claim(
        "figure-1",
        "A typical network's responses to the 16 patterns over 1,000 epochs.",
        example_set.redraw_figure,
        Verdict.UNCHECKABLE,
    ),
    _make_claim(
        "table-1",
        "One training set of Simulation 1, and a typical network's responses to it.",
        example_set.check_table,
    ),
    _make_claim(
        "table-2",
        "The mean and the standard deviation of R² by type of relation and size of reward.",
        combine_evidence(
            lambda run: analyses.check_summary_table("paper-2", PaperStudy(run)),
            results.check_anova_consistency,
        ),
    ),
    _make_claim(
        "section-simulation-1/conditional-independence",
        "Sampling a reward for each cue separately makes the four cues conditionally independent.",
        results.check_independent_cues,
        Verdict.REFUTED,
        RefutationKind.SUBSTANTIVE,
    ),
    _make_claim(
        "section-simulation-1/not-separable",
        "The training sets are not linearly separable, since a pattern has both outcomes.",
        example_set.check_not_separable,
    ),
    _make_claim(
        "section-simulation-1/chi-square",
        "No training set differs significantly from the rates of the addition rule.",
        example_set.check_chi_square,
        Verdict.UNCHECKABLE,
    ),
    _make_claim(
        "section-simulation-1/learning-rates",
        "Learning rates of 0.001, 0.1 and 0.25 give similar probability matching.",
        partial(example_set.check_learning_rates, (0.001, 0.1, 0.25)),
    ),
    _make_claim(
        "section-simulation-1/speed",
        "A typical network matches the probabilities after 25 to 50 epochs, and goes on doing so.",
        example_set.check_learning_speed,
    ),
    _make_claim(
        "section-simulation-1/fit",
        "In Simulation 1, R² of the responses with the reward rates averages 0.953.",
        partial(results.check_mean, "R² of the responses", "0.953"),
    ),
    _make_claim(
        "section-simulation-1/standard-deviations",
        "The SD is 0.014 for R² of the responses, 0.02 for the response without cues, and 0.001 "
        "for R² of the weights.",
        partial(
            results.check_standard_deviations,
            {
                "R² of the responses": "0.014",
                "response without cues": "0.02",
                "R² of the weights": "0.001",
            },
        ),
        Verdict.UNCHECKABLE,
    ),
    _make_claim(
        "section-simulation-1/example-fit",
        "The network of Table 1 has R² = 0.97.",
        example_set.check_fit,
    ),
    _make_claim(
        "section-simulation-1/no-cues",
        "With no cue present, responses average 0.15, although the rate is 0.",
        partial(results.check_mean, "response without cues", "0.15"),
    ),
    _make_claim(
        "section-simulation-1/background",
        "If the pattern without cues is rewarded at a rate of 0.05 or 0.10, R² averages 0.962 "
        "(SD 0.009) or 0.973 (SD 0.011).",
        partial(
            results.check_background_scores,
            {"background_0.05": ("0.962", "0.009"), "background_0.10": ("0.973", "0.011")},
        ),
        Verdict.UNCHECKABLE,
    ),
    _make_claim(
        "section-simulation-1/better-fit",
        "Rewarding the pattern without cues improves the fit slightly, and its own estimate too.",
        results.check_background_improves_fit,
    ),
    _make_claim(
        "section-simulation-1/weight-fit",
        "R² of the weights with the coefficients of logistic regression averages 0.99.",
        partial(results.check_mean, "R² of the weights", "0.99"),
    ),
    _make_claim(
        "section-simulation-1/odds-ratio",
        "A weight is the log of the ratio of the response's odds with and without its cue, the "
        "other cues held constant.",
        make_file_evidence(_LOGISTIC_PROOF, label="Odds ratio"),
        Verdict.PROVED,
    ),
    _make_claim(
        "section-simulation-2/chi-square-sums",
        "The sums of χ² average 75.08 and 3.47 for AND, and 273.09 and 9.73 for XOR.",
        partial(
            results.check_chi_square_sums,
            {
                "high_and": ("75.08", "9.49"),
                "low_and": ("3.47", "2.04"),
                "high_xor": ("273.09", "19.26"),
                "low_xor": ("9.73", "4.60"),
            },
        ),
        Verdict.UNCHECKABLE,
    ),
    _make_claim(
        "section-simulation-2/more-dependence",
        "The sum of χ² is higher with a high reward than with a low one, and for XOR than for AND.",
        results.check_dependence_order,
    ),
    _make_claim(
        "section-simulation-2/poorer-fit",
        "Networks fit all four conditions with an interaction less well than those of "
        "Simulation 1.",
        results.check_interactions_lower_scores,
    ),
    _make_claim(
        "section-simulation-2/weight-fit",
        "With interactions too, the weights are nearly the coefficients of logistic regression, "
        "by the paper's measure, R².",
        results.check_interaction_weight_fits,
    ),
    _make_claim(
        "section-simulation-2/anova",
        "Type of relation, size of reward and their interaction all affect R² (F = 4219, 8796 "
        "and 3754).",
        combine_evidence(
            lambda run: analyses.check_two_way_anova(
                PaperStudy(run),
                {name: PublishedFTest(f, "< 0.001") for name, f in results.F_VALUES.items()},
            ),
            results.check_anova_consistency,
        ),
    ),
    _make_claim(
        "section-simulation-2/regressions",
        "The sum of χ² accounts for 98% of the variance in R², and the type of relation for 25%.",
        lambda run: analyses.check_regressions(
            PaperStudy(run),
            {
                ("dependence",): PublishedFTest("22990", "< 0.0001", "0.983"),
                ("type",): PublishedFTest("129.7", "< 0.0001", results.TYPE_R2),
            },
        ),
    ),
    _make_claim(
        "section-abstract/size-of-reward",
        "The size of the reward predicts the fit better than the type of relation does.",
        lambda run: analyses.check_best_predictor(PaperStudy(run), "reward"),
    ),
    _make_claim(
        "section-discussion/good-fits",
        "Networks fit 75% or more of the variance in three of the four conditions.",
        results.check_good_fit_count,
    ),
    _make_claim(
        "section-discussion/best-predictor",
        "Conditional dependence predicts the fit much better than linear separability does.",
        lambda run: analyses.check_best_predictor(PaperStudy(run)),
    ),
    _make_claim(
        "section-discussion/logistic-regression",
        "Training by this form of gradient descent is equivalent to logistic regression.",
        partial(results.check_equivalence_to_regression, book_claims.WEIGHT_MARGIN),
        Verdict.REFUTED,
        RefutationKind.SUBSTANTIVE,
    ),
    _make_claim(
        "section-discussion/odds-ratios",
        "The coefficients of logistic regression can literally be interpreted as odds ratios.",
        example_set.check_coefficients_are_odds_ratios,
        Verdict.REFUTED,
        RefutationKind.TYPO,
    ),
)
