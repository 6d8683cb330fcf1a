"""Chapter 2: the Rescorla-Wagner model, measures of information, and two coins."""

from functools import partial

from oddsproof.claims.diagrams import make_diagram_claim, make_plot_claim
from oddsproof.claims.proof_evidence import (
    make_equation_evidence,
    make_file_evidence,
    make_symbolic_evidence,
)
from oddsproof.evidence import Claim, EvidenceFunction, RefutationKind, Verdict, combine_evidence
from oddsproof.proofs.symbolic import lazy_sympy as sympy
from oddsproof.proofs.symbolic import learning_rule
from oddsproof.proofs.symbolic.tracing import DerivedValue, DerivedValues, evaluate_definition
from oddsproof.reproductions.findings import append_summary
from oddsproof.reproductions.worked_examples import coin_results, information


def _make_conditioning_evidence(label: str) -> EvidenceFunction:
    return make_equation_evidence(
        _CONDITIONING_FILE, label, learning_rule.derive_rescorla_wagner, is_definition=True
    )


def _make_information_evidence(label: str, *, is_definition: bool = True) -> EvidenceFunction:
    return make_equation_evidence(
        _INFORMATION_FILE, label, _derive_information_measures, is_definition=is_definition
    )


def _derive_information_measures() -> DerivedValues:
    m, p, q, a, bits = sympy.symbols("m p q a H", positive=True)
    surprisal = evaluate_definition(information.compute_surprisal, 1 / m)
    (solution,) = sympy.solve(2**bits - m, bits)
    return {
        "Eq 2-5": [DerivedValue("m = 2^H, solved for H", solution), surprisal],
        "Eq 2-6": [surprisal],
        "Eq 2-7": [evaluate_definition(information.compute_entropy, p, 1 - p)],
        "Eq 2-8": [evaluate_definition(information.compute_cross_entropy, [p, 1 - p], [q, 1 - q])],
        "Eq 2-10": [evaluate_definition(information.compute_received_information, p, a)],
    }


_CONDITIONING_FILE, _INFORMATION_FILE = "book/rescorla_wagner.proof", "book/information.proof"
_RESCORLA_AND_WAGNER = "Rescorla and Wagner (1972)"

CLAIMS = (
    Claim(
        "book/eq-2-1",
        "An association changes by αβ (λ − V): in proportion to the prediction error.",
        _make_conditioning_evidence("Eq 2-1"),
        Verdict.PROVED,
        credit=_RESCORLA_AND_WAGNER,
    ),
    Claim(
        "book/eq-2-2",
        "On each trial, that change is added to the strength.",
        _make_conditioning_evidence("Eq 2-2"),
        Verdict.PROVED,
        credit=_RESCORLA_AND_WAGNER,
    ),
    Claim(
        "book/eq-2-3",
        "The strength of a compound is the sum of its cues' strengths.",
        _make_conditioning_evidence("Eq 2-3"),
        Verdict.PROVED,
        credit=_RESCORLA_AND_WAGNER,
    ),
    Claim(
        "book/eq-2-4",
        "In a compound, a cue changes by α_A β (λ − ΣV), which extends Eq 2-1.",
        _make_conditioning_evidence("Eq 2-4"),
        Verdict.PROVED,
        credit=_RESCORLA_AND_WAGNER,
    ),
    Claim(
        "book/section-2.1.2/blocking",
        "The model predicts blocking: pretraining on A leaves B less to gain from the compound.",
        make_file_evidence(_CONDITIONING_FILE, label="Blocking"),
        Verdict.PROVED,
        credit=_RESCORLA_AND_WAGNER,
    ),
    Claim(
        "book/section-2.1.2/translation",
        "Eq 1-6 can be written as Eq 2-4, if the salience may vary with the response.",
        combine_evidence(
            make_symbolic_evidence(learning_rule.derive_translation),
            make_file_evidence(_CONDITIONING_FILE, label="Translation"),
        ),
        Verdict.PROVED,
        credit="Dawson (2008)",
    ),
    Claim(
        "theory/rescorla-wagner-delta-p",
        "With one cue and a constant context, the Rescorla-Wagner weight converges to ΔP.",
        combine_evidence(
            make_file_evidence("book/rescorla_wagner_contingency.proof"),
            make_symbolic_evidence(learning_rule.derive_contingency),
        ),
        Verdict.PROVED,
    ),
    Claim(
        "book/section-2.2.1/halving",
        "Each of the six answers about square g5 halves the squares that remain.",
        information.compare_remaining_squares,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/section-2.2.2/address",
        "As binary digits, the six answers about square g5 are 101011.",
        information.check_binary_address,
        Verdict.REFUTED,
        kind=RefutationKind.TYPO,
    ),
    Claim(
        "book/section-2.2.2/questions",
        "Finding a square takes 6 halving questions, or 32 on average square by square.",
        information.compare_question_counts,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/eq-2-5",
        "One of m equally likely events carries H = log₂ m bits, so that m = 2^H.",
        _make_information_evidence("Eq 2-5", is_definition=False),
        Verdict.PROVED,
    ),
    Claim(
        "book/section-2.3.1/die",
        "A roll of a fair die carries log₂ 6 = 2.56496 bits.",
        information.compare_die_entropy,
        Verdict.REFUTED,
        kind=RefutationKind.CONVERSION,
    ),
    Claim(
        "book/eq-2-6",
        "log₂ m = −log₂ (1/m) = −log₂ p.",
        _make_information_evidence("Eq 2-6", is_definition=False),
        Verdict.PROVED,
    ),
    Claim(
        "book/eq-2-7",
        "The entropy −Σ p log₂ p extends Eq 2-6 to events that are not equally likely.",
        _make_information_evidence("Eq 2-7"),
        Verdict.PROVED,
        credit="Shannon and Weaver (1949)",
    ),
    Claim(
        "book/section-2.3.1/entropies",
        "A coin with P(heads) = 0.8 carries 0.72193 bits, and asking for one square 0.11612.",
        information.compare_entropies,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/eq-2-8",
        "For subjective probabilities q, the subjective entropy is −Σ p log₂ q.",
        _make_information_evidence("Eq 2-8"),
        Verdict.PROVED,
        credit="Pfaffelhuber (1972)",
    ),
    Claim(
        "book/eq-2-9",
        "Negative entropy, k log (1/D), is a measure of order with the form of Eq 2-6.",
        lambda run: append_summary(
            make_file_evidence(_INFORMATION_FILE, label="Eq 2-9")(run),
            "Eq 2-9 is a definition that no later result uses, so no shipped function computes it.",
        ),
        Verdict.PROVED,
        credit="Schrödinger (1945)",
    ),
    Claim(
        "book/section-2.5.2/boltzmann",
        "Boltzmann's constant is 3.2983 × 10⁻²⁴.",
        information.compare_boltzmann_constant,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/eq-2-10",
        "A head brings |log₂ a − log₂ p| bits to a network with the response a.",
        _make_information_evidence("Eq 2-10"),
        Verdict.PROVED,
    ),
    Claim(
        "book/table-2-1",
        "Four tosses of a fair coin, and four of a coin with P(heads) = 0.75.",
        coin_results.compare_training_set,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/section-2.5.1/two-coins",
        "After about 150 epochs the responses match the two coins' probabilities, and stay there.",
        partial(coin_results.compare_learning_curves, reversal=False),
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/section-2.5.2/information",
        "The biased coin brings more information at first, and both bring almost none in the end.",
        coin_results.check_information_decreases,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/section-2.5.3/dynamic-equilibrium",
        "The trained network's weights keep changing while its responses stay constant.",
        coin_results.check_dynamic_equilibrium,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/table-2-2",
        "The weights and bias of the two-coin network during 300 epochs.",
        partial(coin_results.compare_weights, "2-2", reversal=False),
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/section-2.6.2/reversal",
        "When the coins swap after 150 epochs, the responses match again after 150 more.",
        partial(coin_results.compare_learning_curves, reversal=True),
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/section-2.6.2/error",
        "Just after the swap the error is higher than at the start, and then it falls to near 0.",
        coin_results.check_error_after_reversal,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/section-2.6.2/information",
        "The swap makes both coins informative again, the initially fair one less so.",
        coin_results.check_information_after_reversal,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/section-2.6.2/swapped-weights",
        "The network adapts to the swap by roughly exchanging its weights and keeping its bias.",
        coin_results.check_weights_swap,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/table-2-3",
        "The weights and bias of a two-coin network whose coins swap after 150 epochs.",
        partial(coin_results.compare_weights, "2-3", reversal=True),
        Verdict.REPRODUCED,
    ),
    make_diagram_claim("2-1", "a chessboard with the target square g5"),
    make_plot_claim(
        "2-2",
        "The responses stabilize at 0.75 for the biased coin and 0.5 for the fair coin.",
        partial(coin_results.compare_learning_curves, reversal=False),
    ),
    make_plot_claim(
        "2-3",
        "The squared error falls exponentially, to about 0 after about 150 epochs.",
        coin_results.check_error_decreases,
    ),
    make_plot_claim(
        "2-4",
        "Early in training the biased coin brings more information, and then both bring less.",
        coin_results.check_information_decreases,
    ),
    make_plot_claim(
        "2-5",
        "The responses match the coins before the swap, and again 150 epochs after it.",
        partial(coin_results.compare_learning_curves, reversal=True),
    ),
    make_plot_claim(
        "2-6",
        "The squared error rises suddenly at the swap, and then falls again.",
        coin_results.check_error_after_reversal,
    ),
    make_plot_claim(
        "2-7",
        "The information from both coins rises at the swap, and is near 0 by epoch 300.",
        coin_results.check_information_after_reversal,
    ),
)
