"""Sections 2.5 and 2.6: a perceptron learns two coins, and relearns them when they swap."""

from functools import cache

import numpy as np

from oddsproof.common.arrays import FloatArray
from oddsproof.evidence import Chart, Finding, RunConfig, Series
from oddsproof.perceptron.reference import INITIAL_WEIGHT_RANGE
from oddsproof.reproductions import printed
from oddsproof.reproductions.comparison import (
    Estimate,
    compare_value,
    estimate_from_simulation,
    evaluate_comparisons,
)
from oddsproof.reproductions.findings import add_exhibits, make_boolean_finding
from oddsproof.reproductions.printed import PublishedValue
from oddsproof.reproductions.statistics import compute_squared_correlation
from oddsproof.reproductions.worked_examples import coins
from oddsproof.reproductions.worked_examples.coins import COINS, PHASE_EPOCHS
from oddsproof.reproductions.worked_examples.information import compute_received_information

TERMS = ("bias", "w1", "w2")
# A tenth of the initial error of 0.25, since the book judges "matched" from plotted curves.
MATCH_TOLERANCE = 0.025
MIN_EXPONENTIAL_R_SQUARED = 0.98


@cache
def simulate_coins(run: RunConfig, reversal: bool) -> FloatArray:
    return coins.train_history(run.derive_seed("coins"), reversal=reversal)


def _compute_mean_responses(run: RunConfig, reversal: bool) -> FloatArray:
    """Return the mean response over the networks, with shape (epochs, coins)."""
    return np.asarray(coins.compute_responses(simulate_coins(run, reversal)).mean(axis=1))


def compare_training_set(run: RunConfig) -> Finding:
    table = coins.read_training_set()
    comparisons = []
    for index, (coin, published) in enumerate(zip(COINS, ("0.50", "0.75"), strict=True)):
        comparisons += [
            compare_value(f"Tosses of the {coin} coin", "4", table.presented[index]),
            compare_value(f"P(heads) of the {coin} coin", published, table.observed[index]),
        ]
    return evaluate_comparisons("Table 2-1", comparisons, "the eight rows")


def compare_weights(table: str, run: RunConfig, *, reversal: bool) -> Finding:
    """Initialize networks from the table's first row, and compare the later rows."""
    first_row, *later_rows = printed.read_rows("coin_weights", table=table)
    initial_parameters = printed.get_values([first_row.get_value(term) for term in TERMS])
    history = coins.train_history(
        run.derive_seed(table),
        reversal=reversal,
        initial_parameters=initial_parameters,
        initial_epoch=1,
    )

    first_epoch_parameters = simulate_coins(run, reversal)[1]
    comparisons = [
        compare_value(
            "Epoch 1, bias",
            first_row.get_value("bias"),
            estimate_from_simulation(first_epoch_parameters[:, 0]),
        )
    ]
    for term, weight in zip(TERMS[1:], first_epoch_parameters.T[1:], strict=True):
        # The factor 1.1 allows for the sampling error of the mean.
        initial_range = Estimate(float(weight.mean()), 1.1 * INITIAL_WEIGHT_RANGE)
        comparisons.append(
            compare_value(f"Epoch 1, {term}", first_row.get_value(term), initial_range)
        )
    for row in later_rows:
        for term, samples in zip(TERMS, history[int(row["epoch"]) - 1].T, strict=True):
            comparisons.append(
                compare_value(
                    f"Epoch {row['epoch']}, {term}",
                    row.get_value(term),
                    estimate_from_simulation(samples),
                )
            )
    return evaluate_comparisons(
        f"Table {table}", comparisons, "networks retrained from the first row"
    )


def compare_learning_curves(run: RunConfig, *, reversal: bool) -> Finding:
    responses, probabilities = (
        _compute_mean_responses(run, reversal),
        coins.get_head_probabilities(reversal=reversal),
    )
    comparisons = [
        compare_value(
            f"Epoch {epoch}, {coin} coin",
            PublishedValue(f"{expected:.2f}", MATCH_TOLERANCE),
            response,
        )
        for epoch in (PHASE_EPOCHS, 2 * PHASE_EPOCHS)
        for coin, expected, response in zip(
            COINS, probabilities[epoch], responses[epoch], strict=True
        )
    ]
    network_responses = coins.compute_responses(simulate_coins(run, reversal)[::10, 0])
    flow, epochs = (
        coins.compute_responses(coins.compute_flow(reversal=reversal)),
        range(len(responses)),
    )
    series = []
    for index, coin in enumerate(COINS):
        name = f"{'Initially ' + coin if reversal else coin.capitalize()} coin"
        series += [
            Series(f"{name}: flow", list(epochs), flow[:, index].tolist(), joined=True),
            Series(f"{name}: a network", list(epochs[::10]), network_responses[:, index].tolist()),
        ]
    title = f"Two coins{', swapped after 150 epochs' if reversal else ''}"
    chart = Chart(title, "Epoch", "Response", series)
    return add_exhibits(evaluate_comparisons(title, comparisons, "retrained networks"), chart)


def check_dynamic_equilibrium(run: RunConfig) -> Finding:
    final_history = simulate_coins(run, False)[-50:]
    changes = np.abs(np.diff(final_history, axis=0)).max(axis=-1)
    max_range = np.ptp(coins.compute_responses(final_history), axis=0).max()
    return make_boolean_finding(
        changes.min() > 0 and max_range < MATCH_TOLERANCE,
        f"In the last 50 epochs, {(changes > 0).mean():.0%} of epochs changed a network's weights, "
        f"and no response ranged over more than {max_range:.3f}.",
    )


def _compute_squared_errors(run: RunConfig, reversal: bool) -> FloatArray:
    """Return the sum over both coins for each epoch, as in Figures 2-3 and 2-6."""
    probabilities = coins.get_head_probabilities(reversal=reversal)
    return np.asarray(((_compute_mean_responses(run, reversal) - probabilities) ** 2).sum(axis=1))


def check_error_decreases(run: RunConfig) -> Finding:
    errors = _compute_squared_errors(run, False)[: PHASE_EPOCHS + 1]
    r_squared = compute_squared_correlation(np.arange(len(errors)), np.log(errors))
    return make_boolean_finding(
        r_squared > MIN_EXPONENTIAL_R_SQUARED and errors[-1] < errors[0] / 100,
        f"The squared error falls from {errors[0]:.3f} to {errors[-1]:.4f} in {PHASE_EPOCHS} "
        f"epochs. Its logarithm is linear in the epoch with R² = {r_squared:.3f}.",
    )


def check_error_after_reversal(run: RunConfig) -> Finding:
    errors = _compute_squared_errors(run, True)
    initial, before, after, final = errors[[0, PHASE_EPOCHS, PHASE_EPOCHS + 1, -1]]
    return make_boolean_finding(
        after > initial and max(before, final) < initial / 100,
        f"The squared error is {initial:.3f} at the start, {before:.4f} before the swap, "
        f"{after:.3f} after it and {final:.4f} at the end.",
    )


def _compute_information(run: RunConfig, reversal: bool) -> FloatArray:
    """Compute Eq 2-10 in bits, with shape (epochs, coins)."""
    probabilities = coins.get_head_probabilities(reversal=reversal)
    return np.asarray(
        compute_received_information(probabilities, _compute_mean_responses(run, reversal))
    )


def check_information_decreases(run: RunConfig) -> Finding:
    bits = _compute_information(run, False)
    (fair, biased), final = bits[1], bits[-1].max()
    return make_boolean_finding(
        biased > fair and final < biased / 20,
        f"After one epoch a head brings {biased:.2f} bits from the biased coin and {fair:.2f} from "
        f"the fair one. After 300 epochs neither brings more than {final:.3f}.",
    )


def check_information_after_reversal(run: RunConfig) -> Finding:
    bits = _compute_information(run, True)
    (fair, biased), before, final = (
        bits[PHASE_EPOCHS + 10],
        bits[PHASE_EPOCHS].max(),
        bits[-1].max(),
    )
    return make_boolean_finding(
        biased > fair > before and final < fair / 10,
        f"Ten epochs after the swap a head brings {fair:.2f} bits from the initially fair coin "
        f"and {biased:.2f} from the other, against at most {before:.2f} before the swap and "
        f"{final:.2f} at the end.",
    )


def check_weights_swap(run: RunConfig) -> Finding:
    before, after = simulate_coins(run, True)[[PHASE_EPOCHS, -1]].mean(axis=1)
    distance, separation = np.abs(after[[0, 2, 1]] - before).max(), abs(before[1] - before[2])
    return make_boolean_finding(
        distance < separation / 10,
        f"With its weights exchanged, the mean network of epoch 300 is within {distance:.2f} of "
        f"that of epoch 150, whose weights are {separation:.2f} apart.",
    )
