"""The published values of Sections 2.2 to 2.5: questions on a chessboard, bits and entropy."""

from collections.abc import Callable
from itertools import product

import numpy as np

from oddsproof.common.arrays import Numeric
from oddsproof.evidence import Finding, RunConfig
from oddsproof.reproductions.comparison import (
    Estimate,
    assign_cause,
    compare_value,
    evaluate_comparisons,
)
from oddsproof.reproductions.findings import make_boolean_finding

# A square is its column and its row, both counted from 1. Square a1 is black.
BOARD = tuple(product(range(1, 9), repeat=2))
G5 = (7, 5)
QUESTIONS: tuple[Callable[[int, int], bool], ...] = (
    lambda column, row: (column + row) % 2 == 0,
    lambda column, row: row <= 4,
    lambda column, row: (
        sum((right_column + row) % 2 == 0 for right_column in range(column + 1, 9)) <= 1
    ),
    lambda column, row: row in (5, 6),
    lambda column, row: column in (5, 6),
    lambda column, row: (column, row) == G5,
)

BOLTZMANN_CONSTANT = 1.380649e-23  # joules per kelvin
JOULES_PER_CALORIE = (4.184, 4.1868)  # the smallest and the largest definition in common use


def compute_surprisal(probability: Numeric) -> Numeric:
    """Return the bits that an event of this probability carries (Eq 2-6)."""
    return -np.log2(probability)


def compute_cross_entropy(probabilities: Numeric, beliefs: Numeric) -> Numeric:
    """Return the mean surprisal of `beliefs`, the subjective entropy of Eq 2-8."""
    return probabilities @ compute_surprisal(beliefs)


def compute_entropy(*probabilities: Numeric) -> Numeric:
    """Return the entropy in bits (Eq 2-7)."""
    return compute_cross_entropy(np.array(probabilities), np.array(probabilities))


def compute_received_information(probability: Numeric, response: Numeric) -> Numeric:
    """Return the bits that a head brings to a network with this `response` (Eq 2-10)."""
    return abs(compute_surprisal(probability) - compute_surprisal(response))


def _encode_answers(square: tuple[int, ...]) -> str:
    return "".join(str(int(question(*square))) for question in QUESTIONS)


def compare_remaining_squares(run: RunConfig) -> Finding:
    comparisons = [
        compare_value(
            f"Squares left after question {question_count}",
            published,
            sum(
                _encode_answers(square)[:question_count] == _encode_answers(G5)[:question_count]
                for square in BOARD
            ),
        )
        for question_count, published in enumerate(("32", "16", "8", "4", "2", "1"), start=1)
    ]
    return evaluate_comparisons("Section 2.2.1", comparisons, "the game played on the board")


def check_binary_address(run: RunConfig) -> Finding:
    address = _encode_answers(G5)
    return make_boolean_finding(
        address == "101011",
        f"The address is printed as 101011, and the six questions about g5 give {address}.",
        f"They are {address}, as in the printed conversation (yes, no, yes, yes, no, yes). "
        "Likely cause: the fourth and fifth digits exchanged.",
    )


def compare_question_counts(run: RunConfig) -> Finding:
    # After 63 negative answers the last square is known without asking.
    mean = sum(min(position, len(BOARD) - 1) for position in range(1, len(BOARD) + 1)) / len(BOARD)
    comparisons = [
        compare_value("Fewest questions", "6", compute_surprisal(1 / len(BOARD))),
        compare_value("One by one", "32", mean),
    ]
    return evaluate_comparisons("Section 2.2.2", comparisons, "the counts on a board of 64 squares")


def compare_die_entropy(run: RunConfig) -> Finding:
    cause = "one wrong digit, on the page or only in our copy"
    comparisons = assign_cause([compare_value("Bits", "2.56496", compute_surprisal(1 / 6))], cause)
    return evaluate_comparisons("Section 2.3.1", comparisons, "Eq 2-5")


def compare_entropies(run: RunConfig) -> Finding:
    comparisons = [
        compare_value("A fair coin", "1", compute_entropy(0.5, 0.5)),
        compare_value("A chessboard", "6", compute_entropy(*[1 / 64] * 64)),
        compare_value("log₂ 0.8", "-0.32193", -compute_surprisal(0.8)),
        compare_value("log₂ 0.2", "-2.32193", -compute_surprisal(0.2)),
        compare_value("A coin with P(heads) = 0.8", "0.72193", compute_entropy(0.8, 0.2)),
        compare_value("Asking for one square of 64", "0.11612", compute_entropy(1 / 64, 63 / 64)),
    ]
    return evaluate_comparisons("Section 2.3.1", comparisons, "Eq 2-7")


def compare_boltzmann_constant(run: RunConfig) -> Finding:
    high, low = (BOLTZMANN_CONSTANT / joules for joules in JOULES_PER_CALORIE)
    comparison = compare_value("k", "3.2983e-24", Estimate((high + low) / 2, (high - low) / 2))
    return evaluate_comparisons(
        "Section 2.5.2", [comparison], "k in calories per kelvin, a unit that the text omits"
    )
