"""Chapter 8: the Gaussian unit, and what the summary says of earlier chapters."""

from functools import partial

from oddsproof.claims.proof_evidence import make_symbolic_evidence
from oddsproof.evidence import Claim, RefutationKind, Verdict, combine_evidence
from oddsproof.proofs.symbolic import boolean_units, learning_rule
from oddsproof.properties.laws import book_claims
from oddsproof.reproductions.cards import chapter_8_prose
from oddsproof.reproductions.findings import make_missing_data_finding
from oddsproof.reproductions.worked_examples import gaussian_pilot, odds_ratios

CLAIMS = (
    Claim(
        "book/section-8.2.2/log-odds-ratios",
        "Any weight of a trained perceptron is the log of its cue's odds ratio for the outcome.",
        partial(odds_ratios.check_trained_weights, book_claims.WEIGHT_MARGIN),
        Verdict.REFUTED,
        kind=RefutationKind.DUPLICATE,
        duplicate_of="book/section-4.4/odds-ratios",
    ),
    Claim(
        "book/section-8.2.3/coding",
        "A change from coding cues as 0 and 1 to 1 and 2 can be absorbed by the bias alone.",
        make_symbolic_evidence(learning_rule.derive_recoded_network),
        Verdict.PROVED,
    ),
    Claim(
        "book/section-8.3.2/empty-cells",
        "Unlike ΔP, the odds ratio can be computed when some cells of the table are zero.",
        chapter_8_prose.check_odds_ratio_with_empty_cells,
        Verdict.REFUTED,
        kind=RefutationKind.SUBSTANTIVE,
    ),
    Claim(
        "book/section-8.3.2/ratings",
        "On 25 published tables, ΔP and the log odds ratio correlate at .999 and fit people alike.",
        make_missing_data_finding(
            "the tables or the ratings, which are in Wasserman et al. (1990)"
        ),
        Verdict.UNCHECKABLE,
    ),
    Claim(
        "book/section-8.3.4/salience",
        "A change in the coding of the cues, such as in the salience of their states, alters the "
        "bias and does not affect the weights.",
        partial(chapter_8_prose.check_scaled_coding, book_claims.WEIGHT_MARGIN),
        Verdict.REFUTED,
        kind=RefutationKind.SUBSTANTIVE,
    ),
    Claim(
        "book/table-8-1",
        "The ideal probabilities of four cues, and the responses of logistic and Gaussian units.",
        combine_evidence(
            gaussian_pilot.compare_ideal_column,
            gaussian_pilot.compare_logistic_column,
            gaussian_pilot.compare_gaussian_column,
        ),
        Verdict.REFUTED,
        kind=RefutationKind.TYPO,
    ),
    Claim(
        "book/table-8-1/logistic",
        "The mean responses of five logistic networks to four independent cues.",
        gaussian_pilot.compare_logistic_column,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/table-8-1/gaussian",
        "The mean responses of five Gaussian networks to four independent cues.",
        gaussian_pilot.compare_gaussian_column,
        Verdict.UNCHECKABLE,
    ),
    Claim(
        "book/section-8.3.5/fits",
        "Table 8-1's responses fit its Ideal column at R² = 0.961 (logistic) and 0.915 (Gaussian).",
        gaussian_pilot.compare_fits,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/section-8.3.5/value-unit",
        "A single Gaussian unit can solve some problems that are not linearly separable.",
        make_symbolic_evidence(boolean_units.derive_gaussian_xor),
        Verdict.PROVED,
        credit="Dawson and Schopflocher (1992)",
    ),
    Claim(
        "book/section-8.4.3/distances",
        "With independent cues, preferences are significantly further from ideal than under AND.",
        chapter_8_prose.check_distances_exceed_and,
        Verdict.REFUTED,
        kind=RefutationKind.TYPO,
    ),
    Claim(
        "book/section-8.5.1/more-dependence",
        "In the card-choice task, XOR makes the cues more dependent than AND does, and the size of "
        "the reward also changes the dependence.",
        chapter_8_prose.check_dependence_order,
        Verdict.REPRODUCED,
    ),
)
