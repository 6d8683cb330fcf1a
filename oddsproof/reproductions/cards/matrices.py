"""Card-by-card matrices: which card follows which, and which is preferred to which."""

from functools import cache

import numpy as np

from oddsproof.common.arrays import FloatArray, IntArray
from oddsproof.reproductions import printed
from oddsproof.reproductions.cards.task import CARDS, CHOICES_PER_PARTICIPANT, GROUP_SIZE
from oddsproof.reproductions.printed import PublishedValue

CARD_NUMBERS = range(1, len(CARDS) + 1)
TRIALS_PER_PAIR = 4  # preference judgments by one participant


@cache
def _read_cells(table: str) -> dict[tuple[str, str], PublishedValue]:
    rows = printed.read_rows("card_matrices", table=table)
    return {(row["row"], row["column"]): row.get_value() for row in rows}


def read_cell(table: str, row: int | str, column: int | str) -> PublishedValue:
    """Read one cell. Cards are numbered from 1, and `sum` selects a margin."""
    return _read_cells(table)[str(row), str(column)]


def read_matrix(table: str) -> FloatArray:
    """Read the printed cells without their margins, with shape (8, 8)."""
    return np.array([[read_cell(table, i, j).value for j in CARD_NUMBERS] for i in CARD_NUMBERS])


def simulate_transitions(
    reward_probabilities: FloatArray,
    choice_weights: FloatArray,
    *,
    stay: bool,
    experiment_count: int,
    seed: int,
) -> IntArray:
    """Simulate Section 7.8.3, and return transition counts with shape (experiments, 8, 8).

    A card is drawn in proportion to `choice_weights`. With `stay`, a rewarded card is repeated.
    """
    rng, card_count = np.random.default_rng(seed), len(reward_probabilities)
    shape = (experiment_count, GROUP_SIZE)
    draws = rng.choice(
        card_count, (CHOICES_PER_PARTICIPANT - 1, *shape), p=choice_weights / choice_weights.sum()
    )
    counts = np.zeros((experiment_count, card_count, card_count), dtype=np.int64)
    current_cards = rng.integers(card_count, size=shape)
    for draw in draws:
        next_cards = np.where(
            stay & (rng.random(shape) < reward_probabilities[current_cards]), current_cards, draw
        )
        np.add.at(counts, (np.arange(experiment_count)[:, None], current_cards, next_cards), 1)
        current_cards = next_cards
    return counts


def compute_bradley_terry(scores: FloatArray) -> FloatArray:
    """Return the probability that the row's card is preferred (Eq 7-7); NaN for two zero scores."""
    with np.errstate(invalid="ignore"):
        probabilities = scores[:, None] / (scores[:, None] + scores)
    np.fill_diagonal(probabilities, 0)  # a card is never paired with itself
    return probabilities
