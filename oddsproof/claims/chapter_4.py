"""Chapter 4: with several cues, naive Bayes can be written as a perceptron."""

from functools import partial

from oddsproof.claims import separability
from oddsproof.claims.law_evidence import make_search_evidence
from oddsproof.claims.proof_evidence import (
    make_equation_evidence,
    make_file_evidence,
    make_symbolic_evidence,
)
from oddsproof.evidence import Claim, EvidenceFunction, RefutationKind, Verdict, combine_evidence
from oddsproof.proofs.symbolic import bayes_equations, g_statistic, naive_bayes, one_cue
from oddsproof.properties.laws import book_claims
from oddsproof.reproductions.findings import append_summary
from oddsproof.reproductions.worked_examples import boolean, threshold_units

_PREMISE = "If the perceptron outputs the naive Bayes estimate"
_TWO_CUE_FILE = "book/two_cues.proof"


def _make_equation_claim(
    number: int, statement: str, *extra_evidence: EvidenceFunction, file: str = _TWO_CUE_FILE
) -> Claim:
    evidence = make_equation_evidence(
        file, f"Eq 4-{number}", bayes_equations.derive_chapter_4, is_definition=number == 6
    )
    return Claim(
        f"book/eq-4-{number}",
        statement,
        combine_evidence(evidence, *extra_evidence),
        Verdict.PROVED,
    )


def _make_premise_claim(number: int, pattern: str) -> Claim:
    statement = (
        f"The premise for {pattern}: the logistic equals the naive Bayes estimate. "
        "One perceptron meets all four such premises."
    )
    return _make_equation_claim(
        number, statement, make_file_evidence("book/two_cues_solution.proof")
    )


def _make_count_claim(number: str, operator: str, expected_verdict: Verdict) -> Claim:
    statement = f"These are the counts of the uncertain operator {operator}."
    return Claim(
        f"book/table-{number}",
        statement,
        partial(boolean.compare_count_table, number),
        expected_verdict,
        kind=RefutationKind.TYPO if expected_verdict is Verdict.REFUTED else None,
    )


CLAIMS = (
    _make_equation_claim(
        1, "If X and Y are independent, P(X | Y) is P(X).", file="book/independence.proof"
    ),
    _make_equation_claim(2, "If they are, P(X & Y) is P(X) P(Y).", file="book/independence.proof"),
    _make_equation_claim(
        3,
        "If they are independent given H, P(X & Y | H) is P(X | H) P(Y | H).",
        file="book/conditional_independence.proof",
    ),
    _make_equation_claim(4, "Bayes's theorem gives P(H | X & Y) from the joint likelihoods."),
    _make_equation_claim(
        5,
        "The naive Bayes estimate is a probability, and the posterior for independent cues.",
        make_file_evidence("theory/conditional_independence.proof", label="posterior"),
    ),
    _make_equation_claim(6, "The response to both cues is the logistic of wx + wy + θ."),
    _make_equation_claim(7, "The naive Bayes estimate has the form of the logistic."),
    _make_premise_claim(8, "both cues"),
    _make_equation_claim(9, f"{_PREMISE}, exp(−(wx + wy + θ)) is a ratio of margins."),
    _make_equation_claim(10, f"{_PREMISE}, wx + wy + θ is a sum of three log ratios."),
    _make_premise_claim(11, "X alone"),
    _make_equation_claim(12, f"{_PREMISE}, wx + θ is a sum of three log ratios."),
    _make_premise_claim(13, "Y alone"),
    _make_equation_claim(14, f"{_PREMISE}, wy + θ is a sum of three log ratios."),
    _make_premise_claim(15, "neither cue"),
    _make_equation_claim(16, f"{_PREMISE}, θ is a sum of three log ratios."),
    _make_equation_claim(
        17,
        f"{_PREMISE}, wx is X's marginal log odds ratio.",
        make_symbolic_evidence(naive_bayes.derive_as_perceptron, 2),
    ),
    _make_equation_claim(18, f"{_PREMISE}, wy is Y's marginal log odds ratio."),
    _make_equation_claim(
        19, f"{_PREMISE}, θ is the log odds without X, plus those without Y, minus the prior's."
    ),
    *separability.CLAIMS,
    Claim(
        "book/table-4-2",
        "These are the responses of perceptrons trained on the 16 uncertain operators.",
        boolean.compare_table_4_2,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/table-4-3",
        "The margins of the 2 × 2 × 2 table give the counts that G expects under independence.",
        make_file_evidence("book/conditional_independence.proof", label="Table 4-3"),
        Verdict.PROVED,
    ),
    _make_count_claim("4-4", "X", Verdict.REPRODUCED),
    _make_count_claim("4-5", "AND", Verdict.REFUTED),
    _make_count_claim("4-6", "XOR", Verdict.REFUTED),
    Claim(
        "book/table-4-7",
        "The eight cells give every probability that Eq 4-4 needs.",
        make_file_evidence(_TWO_CUE_FILE, label="Table 4-7"),
        Verdict.PROVED,
    ),
    Claim(
        "book/table-4-8",
        "Summing out the other cue gives the table whose odds ratio is in each weight.",
        combine_evidence(
            make_file_evidence(_TWO_CUE_FILE, label="Table 4-8"),
            make_symbolic_evidence(naive_bayes.derive_margins),
        ),
        Verdict.PROVED,
    ),
    Claim(
        "book/table-4-9",
        "The odds without X and without Y are those in the bias. (Our copy heads both halves ~X.)",
        make_file_evidence(_TWO_CUE_FILE, label="Table 4-9"),
        Verdict.PROVED,
    ),
    Claim(
        "book/table-4-10",
        "These are the naive Bayes estimates for the 16 operators, beside the responses.",
        boolean.compare_table_4_10,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/table-4-11",
        "These are the likelihoods, their products and G for the 16 operators.",
        boolean.compare_table_4_11,
        Verdict.REFUTED,
        kind=RefutationKind.TYPO,
    ),
    Claim(
        "book/section-4.2.2/certain-operators",
        "A logistic unit learns the same 14 Boolean operators that a threshold unit can compute.",
        threshold_units.check_logistic_learning,
        Verdict.REPRODUCED,
        credit="Dawson (2005)",
    ),
    Claim(
        "book/section-4.2.2/six-operators",
        "Perceptrons learn the right probabilities for just the six independent operators.",
        boolean.compare_learned_operators,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/section-4.2.2/correlation",
        "On the other ten, responses and probabilities correlate at 0.798.",
        boolean.compare_fit_correlation,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/section-4.3.1/share-of-g",
        "A cell's share of G is E (ln O − ln E).",
        make_file_evidence(
            "book/share_of_g.proof",
            correction="The share is O (ln O − ln E), as in the formula for G that follows it, "
            "and as the printed values of G have it. Likely cause: E typed for O.",
        ),
        Verdict.REFUTED,
        kind=RefutationKind.TYPO,
    ),
    Claim(
        "book/section-4.3.1/g-values",
        "G is 0 for X, 1.61 for AND and 6.58 for XOR.",
        boolean.compare_g_values,
        Verdict.REPRODUCED,
    ),
    Claim(
        "theory/g-degrees-of-freedom",
        f"For 2 to {g_statistic.MAX_CUE_COUNT} cues, oddsproof gives G the degrees of freedom "
        "that conditional independence removes.",
        make_symbolic_evidence(g_statistic.derive_degrees_of_freedom),
        Verdict.PROVED,
    ),
    Claim(
        "book/section-4.3.4/correlation",
        "On the 16 operators, responses and naive Bayes correlate at 0.9975.",
        boolean.compare_naive_bayes_correlation,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/section-4.3.4/naive-bayes",
        "In general, a trained perceptron's estimates are those of the naive Bayes equation.",
        make_search_evidence(
            book_claims.perceptron_is_naive_bayes,
            "tables",
            correction="Naive Bayes can always be written as a perceptron, as the book shows. "
            "Training finds that perceptron if the cues are conditionally independent "
            "(theory/conditional-independence). In general it finds another, which on the book's "
            "16 balanced operators is very close to it.",
        ),
        Verdict.REFUTED,
        kind=RefutationKind.SUBSTANTIVE,
    ),
    Claim(
        "book/section-4.3.4/g-and-error",
        "On the 16 operators, G and the squared error correlate at 0.998.",
        boolean.compare_g_with_error,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/section-4.3.4/g-monotone",
        "On the 16 operators, the perceptron's accuracy decreases as G increases.",
        boolean.check_error_increases_with_g,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/section-4.3.4/one-cue",
        "With one cue, naive Bayes is Bayes's theorem.",
        make_symbolic_evidence(one_cue.derive_naive_bayes_is_bayes),
        Verdict.PROVED,
    ),
    *(
        Claim(
            f"book/section-4.4/{count_name}-cues",
            f"With {count_name} cues, naive Bayes is a perceptron "
            "whose weights are log odds ratios.",
            make_symbolic_evidence(naive_bayes.derive_as_perceptron, cue_count),
            Verdict.PROVED,
        )
        for cue_count, count_name in ((3, "three"), (4, "four"))
    ),
    Claim(
        "book/section-4.4/any-number-of-cues",
        "With any number of cues, naive Bayes can be written as a perceptron.",
        combine_evidence(
            make_symbolic_evidence(naive_bayes.derive_by_induction),
            make_symbolic_evidence(naive_bayes.derive_shipped_recurrence),
        ),
        Verdict.PROVED,
    ),
    Claim(
        "book/section-4.4/odds-ratios",
        "A trained perceptron's weights are its cues' marginal log odds ratios.",
        make_search_evidence(
            book_claims.weights_are_marginal_odds_ratios,
            "tables",
            correction="Those are the weights of naive Bayes. Training finds them if the cues are "
            "conditionally independent (theory/conditional-independence). Otherwise even a "
            "weight's sign can differ (theory/simpsons-paradox). A weight is always the log odds "
            "ratio of the network's own responses, with the other cues held constant.",
        ),
        Verdict.REFUTED,
        kind=RefutationKind.SUBSTANTIVE,
    ),
    Claim(
        "book/section-4.3.3/regression-coefficients",
        "Odds ratios also define the coefficients of logistic regression.",
        lambda run: append_summary(
            make_file_evidence("book/paper_logistic.proof", label="Odds ratio")(run),
            "They hold the other cues constant, so they are not those of Eq 4-17 and 4-18 "
            "(book/section-5.1.5/same-odds-ratios).",
        ),
        Verdict.PROVED,
    ),
)
