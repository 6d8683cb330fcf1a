"""Chapter 7: people and networks on the card-choice task."""

from functools import partial

from oddsproof.claims import card_statistics
from oddsproof.claims.diagrams import make_diagram_claim, make_plot_claim
from oddsproof.claims.proof_evidence import (
    make_equation_evidence,
    make_file_evidence,
    make_symbolic_evidence,
)
from oddsproof.evidence import Claim, EvidenceFunction, RefutationKind, Verdict, combine_evidence
from oddsproof.proofs.symbolic import lazy_sympy as sympy
from oddsproof.proofs.symbolic import learning_rule
from oddsproof.proofs.symbolic.tracing import DerivedValue, DerivedValues, evaluate_symbolically
from oddsproof.properties.laws import book_claims
from oddsproof.reproductions.cards import choices, networks, sequences
from oddsproof.reproductions.cards.matrices import compute_bradley_terry
from oddsproof.reproductions.findings import make_missing_data_finding

_CODING_FILE = "book/input_coding.proof"


def _make_coding_evidence(number: str) -> EvidenceFunction:
    return make_equation_evidence(
        _CODING_FILE,
        f"Eq {number}",
        learning_rule.derive_input_coding,
        is_definition=number == "7-1",
    )


def _derive_bradley_terry() -> DerivedValues:
    matrix = evaluate_symbolically(compute_bradley_terry, list(sympy.symbols("s_i s_j")))
    return {"Eq 7-7": [DerivedValue("`compute_bradley_terry`", matrix[0, 1])]}


CLAIMS = (
    Claim(
        "book/table-7-1",
        "The cues signal the probabilities of Chapter 5, so that about 33% of cards are rewarded.",
        choices.compare_cue_probabilities,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/table-7-2",
        "Each card's reward probability follows from its cues by the additive rule.",
        choices.compare_card_probabilities,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/section-7.2.6/design",
        "Five groups of 40 make 200 participants, and each pair of cards, shown four times, makes "
        "112 judgments.",
        sequences.compare_design_counts,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/table-7-3",
        "People's mean choices of each card, and their R² with the reward probabilities.",
        choices.compare_mean_choices,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/table-7-5",
        "People's mean number of rewards in the four conditions with an interaction.",
        choices.compare_mean_rewards,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/section-7.4.3/participants",
        "Each mean of Table 7-5 is over 20 participants, by its note.",
        choices.compare_participant_count,
        Verdict.REFUTED,
        kind=RefutationKind.TYPO,
    ),
    Claim(
        "book/table-7-11",
        "How often each card was chosen with and without a reward.",
        choices.compare_choice_counts,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/table-7-12",
        "Logistic regressions on the counts of Table 7-11, and their fits.",
        choices.compare_regressions,
        Verdict.REFUTED,
        kind=RefutationKind.TYPO,
    ),
    Claim(
        "book/table-7-13",
        "The coefficients of those regressions beside the weights of trained networks.",
        choices.compare_regressions_with_networks,
        Verdict.REFUTED,
        kind=RefutationKind.DUPLICATE,
        duplicate_of="book/table-7-12",
    ),
    Claim(
        "book/section-7.7.3/variance",
        "The regressions fit 46% of the choices under high-reward XOR, and 86% or more elsewhere.",
        choices.check_variance_explained,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/section-7.7.2/choice-probability",
        "The logistic regressions on Table 7-11 model the probability that people choose a card, "
        "so they have a very different source from the networks that they resemble.",
        choices.check_regressions_predict_choice,
        Verdict.REFUTED,
        kind=RefutationKind.SUBSTANTIVE,
    ),
    *card_statistics.CLAIMS,
    Claim(
        "book/section-7.5.3/slow-start",
        "After 2 epochs networks do worse with independent cues than all but high-reward XOR.",
        networks.check_early_learning,
        Verdict.REPRODUCED,
    ),
    Claim(
        "theory/coding-in-early-training",
        "Coding the cues as 1 and 2 does not alter the networks' performance in any significant "
        "way.",
        partial(
            networks.check_codings_fit_equally,
            networks.SHORT_EPOCH_COUNT,
            book_claims.RESPONSE_MARGIN,
        ),
        Verdict.REFUTED,
        kind=RefutationKind.SUBSTANTIVE,
    ),
    Claim(
        "book/section-7.6.2/training-sets",
        "A training set's reward rates correlate with the ideal ones at 0.93 to 0.99.",
        networks.check_training_set_correlations,
        Verdict.UNCHECKABLE,
    ),
    Claim(
        "book/table-7-7",
        "The fit of increasing-returns networks after 40 epochs, with cues coded as 1 and 2.",
        networks.compare_short_training,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/table-7-9",
        "The weights and fit of increasing-returns networks after 2,500 epochs, in both codings.",
        networks.compare_full_training,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/section-7.6.4/same-fit",
        "After 2,500 epochs the two codings perform alike.",
        partial(
            networks.check_codings_fit_equally,
            networks.FULL_EPOCH_COUNT,
            book_claims.RESPONSE_MARGIN,
        ),
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/section-7.6.4/same-weights",
        "Trained fully, coding as 1 and 2 gives nearly the same weights and about twice the bias.",
        partial(networks.check_codings_share_weights, book_claims.WEIGHT_MARGIN),
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/eq-7-1",
        "With cues coded as 0 and 1, the net input is the bias plus the weighted cues.",
        _make_coding_evidence("7-1"),
        Verdict.PROVED,
    ),
    Claim(
        "book/eq-7-2",
        "Coding the cues as 1 and 2 adds the sum of the weights to the net input.",
        _make_coding_evidence("7-2"),
        Verdict.PROVED,
    ),
    Claim(
        "book/eq-7-3",
        "Each equilibrium of one coding has a counterpart in the other that gives each card the "
        "same net input. The book assumes that training reaches that one.",
        combine_evidence(
            make_file_evidence(_CODING_FILE, label="Eq 7-3"),
            make_file_evidence("book/coding_equilibria.proof"),
        ),
        Verdict.PROVED,
    ),
    Claim(
        "book/eq-7-4",
        "Given Eq 7-3, the two codings have the same weights.",
        _make_coding_evidence("7-4"),
        Verdict.PROVED,
    ),
    Claim(
        "book/eq-7-5",
        "Given Eq 7-3 and 7-4, the net inputs of Eq 7-1 and 7-2 are equal, term by term.",
        _make_coding_evidence("7-5"),
        Verdict.PROVED,
    ),
    Claim(
        "book/eq-7-6",
        "The bias for cues coded 0 and 1 is the bias plus the weights for cues coded 1 and 2.",
        combine_evidence(
            _make_coding_evidence("7-6"),
            make_symbolic_evidence(learning_rule.derive_recoded_network),
        ),
        Verdict.PROVED,
    ),
    Claim(
        "book/table-7-10",
        "The biases of networks coded as 0 and 1, beside those that Eq 7-6 predicts.",
        networks.compare_converted_biases,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/section-7.8.1/stay-when-rewarded",
        "Choosing at random but staying after a reward favours the more often rewarded cards.",
        make_file_evidence("book/card_preferences.proof", label="Stay"),
        Verdict.PROVED,
    ),
    *(
        Claim(
            f"book/table-{table}",
            f"How often each card followed each other{qualifier}, with independent cues.",
            partial(sequences.compare_transition_table, table),
            Verdict.REPRODUCED,
        )
        for table, qualifier in (
            (sequences.ALL_TRANSITIONS, ""),
            (sequences.AFTER_REWARD, " after a reward"),
            (sequences.AFTER_NO_REWARD, " after none"),
        )
    ),
    Claim(
        "book/table-7-17",
        "How often people stay with a card, and how their choices track the reward probabilities.",
        sequences.compare_stay_statistics,
        Verdict.REFUTED,
        kind=RefutationKind.TYPO,
    ),
    Claim(
        "book/section-7.8.2/averages",
        "By Table 7-17, people stay 29% of the time: 38% after a reward, and 22% after none.",
        sequences.compare_stay_averages,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/section-7.8.3/strategies",
        "With independent cues, strategies without a Stay rule are closer to people's choices than "
        "those with it.",
        sequences.check_strategy_distances,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/table-7-18",
        "How often people preferred each card to each other, with independent cues.",
        sequences.compare_preferences,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/section-7.9.2/row-sums",
        "The cards' wins in Table 7-18 track their reward probabilities with R² = 0.87.",
        sequences.compare_preference_fit,
        Verdict.REPRODUCED,
    ),
    Claim(
        "book/eq-7-7",
        "The probability that i is preferred to j is s_i / (s_i + s_j).",
        make_equation_evidence(
            "book/card_preferences.proof", "Eq 7-7", _derive_bradley_terry, is_definition=True
        ),
        Verdict.PROVED,
        credit="Bradley and Terry (1952)",
    ),
    Claim(
        "book/table-7-21",
        "The mean preferences of 500 simulated people who follow Eq 7-7 with Table 7-2's values.",
        sequences.compare_ideal_preferences,
        Verdict.REFUTED,
        kind=RefutationKind.TYPO,
    ),
    make_diagram_claim("7-1", "the cards of the first phase"),
    make_diagram_claim("7-2", "a pair of cards in the second phase"),
    Claim(
        "book/figure-7-3",
        "People's R² varies widely within each condition.",
        make_missing_data_finding("the participants' scores"),
        Verdict.UNCHECKABLE,
    ),
    make_plot_claim(
        "7-4",
        "Networks learn independent cues poorly in 2 epochs, and then improve rapidly.",
        networks.check_early_learning,
    ),
    make_plot_claim(
        "7-5",
        "With independent cues, the two Do Not Stay strategies have the shortest distances.",
        sequences.check_strategy_distances,
    ),
)
