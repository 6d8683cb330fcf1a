"""The card-choice task of Chapter 7: its conditions, people's choices, and its networks."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from oddsproof.common.arrays import FloatArray
from oddsproof.evidence import RunConfig
from oddsproof.perceptron.rules import INCREASING_RETURNS, Rule
from oddsproof.perceptron.table import Table
from oddsproof.perceptron.training import train_many
from oddsproof.reproductions import printed
from oddsproof.reproductions.cards.stratified_sets import sample_stratified_sets
from oddsproof.reproductions.environments import AND, TITLES, XOR, Environment
from oddsproof.reproductions.printed import PublishedValue
from oddsproof.reproductions.statistics import compute_squared_correlation

CONDITIONS = tuple(sorted(TITLES))  # the order of the printed columns
CARDS = tuple(f"{index:03b}" for index in range(8))
TERMS = ("bias", "w_a", "w_b", "w_c")
CODINGS = {"network_01": (0, 1), "network_12": (1, 2)}

GROUP_SIZE = 40  # participants, or networks, per condition
CHOICES_PER_PARTICIPANT = 320
ROWS_PER_CARD = 40
TRAINING_SET_COUNT = 256  # per condition; large, so that the book's sampling error dominates


def read_environment(condition: str) -> Environment:
    """Read the cues' reward probabilities from Table 7-1."""
    rows = printed.read_rows("card_cues", condition=condition)
    cue_probabilities = {row["cue"]: row.get_value("p_reward").value for row in rows}
    cues = tuple(cue_probabilities.get(cue, 0) for cue in "abc")
    if "b_xor_c" in cue_probabilities:
        return Environment(cues, XOR, cue_probabilities["b_xor_c"])
    return Environment(cues, AND, cue_probabilities.get("b_and_c", 0))


def read_card_column(statistic: str, condition: str) -> list[PublishedValue]:
    """Read one value for each card, from Table 7-2, 7-3 or 7-11."""
    return printed.read_values("cards", statistic=statistic, condition=condition)


def read_reward_probabilities(condition: str) -> FloatArray:
    return printed.get_values(read_card_column("p_reward", condition))


def read_choice_table(condition: str) -> Table:
    """Read Table 7-11: the group's count of choices and of rewards for each card."""
    rewarded_counts, unrewarded_counts = (
        printed.get_values(read_card_column(name, condition))
        for name in ("n_rewarded", "n_unrewarded")
    )
    return Table.of(rewarded_counts + unrewarded_counts, rewarded_counts)


def read_statistic(table: str, statistic: str, condition: str, **filters: str) -> PublishedValue:
    return printed.read_value(
        "condition_statistics", table=table, statistic=statistic, condition=condition, **filters
    )


def read_weights(table: str, model: str, condition: str) -> dict[str, PublishedValue]:
    rows = printed.read_rows("card_weights", table=table, model=model, condition=condition)
    return {row["term"]: row.get_value() for row in rows}


@dataclass(frozen=True)
class NetworkSnapshot:
    """One network for each training set, after a given number of epochs."""

    parameters: FloatArray
    responses: FloatArray
    r_squared: FloatArray
    """The R² of each network's responses with the ideal probabilities."""


@cache
def sample_training_sets(run: RunConfig, condition: str) -> list[Table]:
    return sample_stratified_sets(
        read_reward_probabilities(condition),
        ROWS_PER_CARD,
        TRAINING_SET_COUNT,
        run.derive_seed(f"cards/{condition}"),
    )


@cache
def train_networks(
    run: RunConfig,
    condition: str,
    model: str,
    epochs: tuple[int, ...] = (40, 2500),
    rule: Rule = INCREASING_RETURNS,
) -> dict[int, NetworkSnapshot]:
    """Train networks as in Section 7.6.2, and return a snapshot for each value of `epochs`."""
    ensembles = train_many(
        sample_training_sets(run, condition),
        rule,
        networks=1,
        epochs=max(epochs),
        seed=run.derive_seed(f"cards/{condition}/{model}"),
        coding=CODINGS[model],
        snapshots=epochs,
        jobs=1,
    )
    history = np.concatenate([ensemble.history for ensemble in ensembles], axis=1)
    responses = ensembles[0].responses_of(history)
    r_squared = compute_squared_correlation(responses, read_reward_probabilities(condition))
    return {
        epoch: NetworkSnapshot(history[index], responses[index], r_squared[index])
        for index, epoch in enumerate(epochs)
    }
