"""Chapter 3: with one cue, a perceptron is Bayes's theorem."""

from oddsproof.claims.diagrams import make_plot_claim
from oddsproof.claims.law_evidence import make_search_evidence
from oddsproof.claims.proof_evidence import (
    make_equation_evidence,
    make_file_evidence,
    make_symbolic_evidence,
)
from oddsproof.evidence import Claim, EvidenceFunction, RefutationKind, Verdict, combine_evidence
from oddsproof.proofs.symbolic import bayes_equations, one_cue
from oddsproof.properties.laws import book_claims, equivalence
from oddsproof.reproductions.findings import make_missing_data_finding
from oddsproof.reproductions.worked_examples import contingency, mammogram

_ONE_CUE_FILE = "book/one_cue.proof"
_PREMISE = "If the perceptron outputs the posterior"


def _make_equation_claim(number: int, statement: str, *extra_evidence: EvidenceFunction) -> Claim:
    evidence = make_equation_evidence(
        _ONE_CUE_FILE, f"Eq 3-{number}", bayes_equations.derive_chapter_3, is_definition=number == 1
    )
    return Claim(
        f"book/eq-3-{number}",
        statement,
        combine_evidence(evidence, *extra_evidence),
        Verdict.PROVED,
    )


CLAIMS = (
    _make_equation_claim(
        1, "The contingency ΔP is a/(a+b) − c/(c+d), which is (ad − bc)/((a+b)(c+d))."
    ),
    _make_equation_claim(2, "Bayes's theorem gives P(H | E) from the likelihoods and the prior."),
    _make_equation_claim(3, "Bayes's theorem gives P(H | ~E) in the same way."),
    _make_equation_claim(4, "P(H | E) has the form of the logistic."),
    _make_equation_claim(5, "In counts, P(H | E) is 1/(1 + b/a)."),
    _make_equation_claim(6, f"{_PREMISE}, its response to the cue is 1/(1 + b/a)."),
    _make_equation_claim(7, f"{_PREMISE}, exp(−(w + θ)) is b/a."),
    _make_equation_claim(8, f"{_PREMISE}, w + θ is ln(a/b)."),
    _make_equation_claim(9, "P(H | ~E) has the form of the logistic."),
    _make_equation_claim(10, "In counts, P(H | ~E) is 1/(1 + d/c)."),
    _make_equation_claim(11, f"{_PREMISE}, its response without the cue is 1/(1 + d/c)."),
    _make_equation_claim(12, f"{_PREMISE}, exp(−θ) is d/c."),
    _make_equation_claim(13, f"{_PREMISE}, θ is ln(c/d)."),
    _make_equation_claim(
        14,
        f"{_PREMISE}, w is the log of the odds ratio ad/bc.",
        make_symbolic_evidence(one_cue.derive_weight_and_bias),
    ),
    _make_equation_claim(
        15, "An event's probability is 1/(O + 1), where O is the odds against it."
    ),
    Claim(
        "book/table-3-1",
        "The rows of the table give the probability of a score after each button.",
        make_file_evidence(_ONE_CUE_FILE, label="Table 3-1"),
        Verdict.PROVED,
    ),
    Claim(
        "book/table-3-2",
        "The four cells give every probability that Eq 3-2 needs.",
        make_file_evidence(_ONE_CUE_FILE, label="Table 3-2"),
        Verdict.PROVED,
    ),
    Claim(
        "book/table-3-3",
        "The mammogram table holds the 1,000 patients that the text describes.",
        mammogram.compare_counts,
        Verdict.REPRODUCED,
        credit="McGrayne (2011)",
    ),
    Claim(
        "book/section-3.2/delta-p",
        "At equilibrium, a perceptron's responses with and without its one cue differ by ΔP.",
        combine_evidence(
            make_search_evidence(
                equivalence.equilibria_give_delta_p, "equilibria of the five rules"
            ),
            make_search_evidence(equivalence.networks_give_delta_p, "sets of trained networks"),
        ),
        Verdict.HELD,
        credit="Dawson & Dupuis (2012)",
    ),
    Claim(
        "book/section-3.2/delta-p-in-words",
        "ΔP is P(Score | Button 1) minus P(~Score | Button 1).",
        make_file_evidence(
            "book/delta_p_in_words.proof",
            correction="ΔP is P(Score | Button 1) minus P(Score | Button 2), as Eq 3-1 has it. "
            "Likely cause: the negation went to the outcome, not to the action.",
        ),
        Verdict.REFUTED,
        kind=RefutationKind.TYPO,
    ),
    Claim(
        "book/section-3.3/marbles",
        "Three white and then two black marbles have probability 0.00879.",
        contingency.compare_marble_probability,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/section-3.3/posterior",
        "A positive mammogram means cancer with probability 0.0777.",
        mammogram.compare_posterior,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/section-3.3/false-alarms",
        "For the mammogram, P(E | ~H) is 0.9595959595.",
        mammogram.compare_false_positive_rate,
        Verdict.REFUTED,
        kind=RefutationKind.TYPO,
    ),
    Claim(
        "book/section-3.3/missed-cancer",
        "For the mammogram, P(H | ~E) is about 0.0026.",
        mammogram.compare_negative_posterior,
        Verdict.REFUTED,
        kind=RefutationKind.TYPO,
    ),
    Claim(
        "book/section-3.4/mammogram-network",
        "After 5,000 epochs the mammogram network has weight 3.466 and bias −5.948.",
        mammogram.compare_trained_network,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/section-3.5/ideal-parameters",
        "For the mammogram, Bayes's theorem requires weight 3.629 and bias −6.104.",
        mammogram.compare_ideal_parameters,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/section-3.6/betting-odds",
        "Odds of 50:1 are a probability of .0196, and 15:2 against 28:1 is a ratio of 0.268.",
        contingency.compare_betting_odds,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/section-3.6/logistic-regression",
        "Training a perceptron is functionally equivalent to logistic regression on the same data.",
        make_search_evidence(
            book_claims.perceptron_is_regression,
            "tables",
            correction="That is true of the delta rule (theory/delta-is-regression), and of the "
            "book's rule with one cue or additive log odds (theory/additive-log-odds). Otherwise "
            "the book's rule fits by least squares and regression by likelihood, so the two are "
            "often close, as on the book's training sets, but not the same.",
        ),
        Verdict.REFUTED,
        credit="Schumacher, Rossner and Vach (1996)",
        kind=RefutationKind.SUBSTANTIVE,
    ),
    Claim(
        "book/section-3.6/wasserman-range",
        "On the 25 tables of Wasserman et al. (1990), ΔP runs from 0.60 to −6.0.",
        contingency.check_minimum_delta_p,
        Verdict.REFUTED,
        kind=RefutationKind.TYPO,
    ),
    Claim(
        "book/section-3.6/wasserman-correlations",
        "On those tables the log odds ratio correlates .999 with ΔP, and .94 and .93 with ratings.",
        make_missing_data_finding("the tables or the ratings"),
        Verdict.UNCHECKABLE,
    ),
    Claim(
        "book/section-3.6/2401-tables",
        "On 2,401 tables, ΔP spans ±0.857 and correlates .992 with the log odds ratio.",
        contingency.compare_table_grid,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/section-3.6/empty-cells",
        "With one cue, a perceptron learns the reward rates even if cells are empty.",
        make_search_evidence(
            equivalence.one_cue_limits_are_the_observed_rates, "tables with empty cells"
        ),
        Verdict.HELD,
    ),
    Claim(
        "book/section-3.6/undefined-delta-p",
        "ΔP is undefined on any one row, and on any one column, of the mammogram table.",
        contingency.check_undefined_delta_p,
        Verdict.REFUTED,
        kind=RefutationKind.TYPO,
    ),
    Claim(
        "book/section-3.6/regression-odds-ratios",
        "A regression coefficient is its predictor's log odds ratio, with the others held "
        "constant.",
        make_file_evidence("book/paper_logistic.proof", label="Odds ratio"),
        Verdict.PROVED,
    ),
    Claim(
        "book/section-3.6/no-function",
        "No function maps ΔP to the log odds ratio, or the log odds ratio to ΔP.",
        make_symbolic_evidence(one_cue.derive_no_function_between_measures),
        Verdict.PROVED,
    ),
    make_plot_claim(
        "3-1",
        "On 2,401 tables, ΔP and the log odds ratio are strongly correlated.",
        contingency.compare_table_grid,
    ),
)
