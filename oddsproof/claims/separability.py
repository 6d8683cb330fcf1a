"""Section 4.1 and Table 4-1: the Boolean operators, and the threshold unit that learns them."""

from functools import partial

from oddsproof.claims.diagrams import make_plot_claim
from oddsproof.claims.proof_evidence import make_file_evidence, make_symbolic_evidence
from oddsproof.evidence import Claim, Verdict, combine_evidence
from oddsproof.proofs.symbolic import boolean_units
from oddsproof.reproductions.worked_examples import threshold_units

check_separable_operators = combine_evidence(
    make_symbolic_evidence(
        boolean_units.derive_threshold_units, *threshold_units.CLAIMED_SEPARABLE
    ),
    make_file_evidence("book/separability.proof"),
)

CLAIMS = (
    Claim(
        "book/section-4.1/xor",
        "XOR is not linearly separable: no weights and threshold compute it.",
        make_file_evidence("book/separability.proof", label="XOR"),
        Verdict.PROVED,
        credit="Minsky and Papert (1969)",
    ),
    Claim(
        "book/section-4.1/and",
        "AND is linearly separable.",
        make_symbolic_evidence(boolean_units.derive_threshold_units, threshold_units.AND),
        Verdict.PROVED,
    ),
    Claim(
        "book/section-4.1/separable-operators",
        "Of the 16 Boolean operators, all but XOR and its negation are linearly separable.",
        check_separable_operators,
        Verdict.PROVED,
    ),
    Claim(
        "book/section-4.1/one-cut",
        "A logistic unit, like a threshold unit, makes only one straight cut through the patterns.",
        make_symbolic_evidence(boolean_units.derive_logistic_cut),
        Verdict.PROVED,
    ),
    Claim(
        "book/section-4.1/learning",
        "A perceptron can learn a separable operator such as AND, and cannot learn XOR.",
        threshold_units.check_threshold_learning,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/section-4.1/interaction",
        "The effect of X depends on Y in the separable AND as well as in XOR.",
        partial(threshold_units.check_cue_interaction, ["and", "xor"]),
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/table-4-1",
        "The truth tables of the 16 Boolean operators on two variables.",
        combine_evidence(
            threshold_units.compare_truth_tables, threshold_units.check_all_operators_listed
        ),
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/figure-4-1",
        "No single straight cut separates the patterns of XOR.",
        make_file_evidence("book/separability.proof", label="XOR"),
        Verdict.PROVED,
    ),
    Claim(
        "book/figure-4-2",
        "One straight cut separates the patterns of AND.",
        make_symbolic_evidence(boolean_units.derive_threshold_units, threshold_units.AND),
        Verdict.PROVED,
    ),
    make_plot_claim(
        "4-3",
        "In XOR, the effect of X depends on Y.",
        partial(threshold_units.check_cue_interaction, ["xor"]),
    ),
    make_plot_claim(
        "4-4",
        "In AND, the effect of X depends on Y.",
        partial(threshold_units.check_cue_interaction, ["and"]),
    ),
)
