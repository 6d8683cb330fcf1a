"""Check what Chapter 8 reports of earlier chapters, and what it infers from them."""

import numpy as np

from oddsproof.evidence import Finding, RunConfig, TableExhibit
from oddsproof.perceptron import bayes
from oddsproof.perceptron.equilibrium import equilibrium
from oddsproof.perceptron.rules import GRADIENT_DESCENT
from oddsproof.perceptron.training import train
from oddsproof.reproductions.cards import task
from oddsproof.reproductions.cards.significance import DISTANCES, compute_welch_tests
from oddsproof.reproductions.environments import INTERACTING, TITLES
from oddsproof.reproductions.findings import make_boolean_finding
from oddsproof.reproductions.three_cues.simulations import compute_dependence
from oddsproof.reproductions.worked_examples.odds_ratios import build_additive_table


def check_odds_ratio_with_empty_cells(run: RunConfig) -> Finding:
    tables = np.array(
        [cells for cells in np.ndindex(2, 2, 2, 2) if 0 < sum(cells) < 4], dtype=float
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        has_delta_p = np.isfinite(bayes.compute_delta_p(*tables.T))
        has_odds_ratio = np.isfinite(bayes.compute_odds_ratio(*tables.T))
    rows = [
        (*map(int, cells), *("yes" if is_defined else "no" for is_defined in defined_flags))
        for cells, *defined_flags in zip(tables, has_delta_p, has_odds_ratio, strict=True)
    ]
    only_odds_ratio, only_delta_p = has_odds_ratio & ~has_delta_p, has_delta_p & ~has_odds_ratio
    return make_boolean_finding(
        only_odds_ratio.any(),
        f"Of the {len(tables)} ways to leave some cells empty, {only_odds_ratio.sum()} give an "
        f"odds ratio and no ΔP, and {only_delta_p.sum()} give ΔP and no finite odds ratio.",
        "It is the other way round: ΔP needs only some trials with the cue and some without, and "
        "the odds ratio ad/bc needs b and c. Section 3.6 states both conditions correctly.",
        [TableExhibit("Which measure is defined", ("a", "b", "c", "d", "ΔP", "Odds ratio"), rows)],
    )


def check_scaled_coding(weight_margin: float, run: RunConfig) -> Finding:
    """Double the difference between a cue's two states, which Section 8.5.2 calls its salience."""
    table = build_additive_table()
    net_inputs = table.design @ equilibrium(table, GRADIENT_DESCENT).parameters
    rows: list[tuple[str, float, float, float, float]] = []
    for present in (1, 2):
        seed = run.derive_seed("salience")
        trained = train(table, networks=32, coding=(0, present), seed=seed, jobs=1).parameters
        # Both codings span the same net inputs, and so have the same ones at equilibrium.
        limit = np.linalg.lstsq(table.design * [1, present, present], net_inputs)[0]
        bias, weight, _ = trained.mean(axis=0).tolist()
        rows.append((f"[0, {present}]", float(limit[0]), float(limit[1]), bias, weight))
    (_, _, limit_before, bias_before, before), (_, _, limit_after, bias_after, after) = rows
    columns = ("Coding", "Bias at equilibrium", "Weight", "Mean trained bias", "Weight")
    return make_boolean_finding(
        min(abs(limit_after - limit_before), abs(after - before)) <= weight_margin,
        f"On a table with every cell filled, recoding [0, 1] as [0, 2] changes a weight from "
        f"{limit_before:.2f} to {limit_after:.2f} at the equilibrium, and from {before:.2f} to "
        f"{after:.2f} in trained networks. Their bias goes from {bias_before:.2f} to "
        f"{bias_after:.2f}.",
        "That holds if both states are shifted by the same amount, as in Section 7.6. Scaling the "
        "difference between the states changes the weight, and need not change the bias. No "
        "coding changes a response at equilibrium (Eq 7-3), so none predicts a different "
        "expectation for the card without cues.",
        [TableExhibit("Cues X and Y, rewarded on 1, 5, 5 and 9 of 10 trials", columns, rows)],
    )


def check_dependence_order(run: RunConfig) -> Finding:
    high_and, high_xor, low_and, low_xor = (
        compute_dependence(task.read_reward_probabilities(condition)) for condition in INTERACTING
    )
    return make_boolean_finding(
        low_and < min(high_and, low_xor) and max(high_and, low_xor) < high_xor,
        f"At the probabilities of Table 7-2, Chapter 5's G is {high_and:.1f} and {low_and:.1f} for "
        f"AND with a high and a low reward, and {high_xor:.1f} and {low_xor:.1f} for XOR.",
    )


def check_distances_exceed_and(run: RunConfig) -> Finding:
    tests = compute_welch_tests(DISTANCES, ("high_and", "low_and"))
    description = " and ".join(
        f"t = {t:.2f}, p = {p:.2f} against {TITLES[condition]}"
        for condition, (t, p) in tests.items()
    )
    return make_boolean_finding(
        all(t > 0 and p < 0.05 for t, p in tests.values()),
        f"Table 7-22's distances for independent cues give {description}.",
        "Those preferences are the closest to the ideal, and not significantly different from "
        "either AND condition, as Section 7.9.3 and Table 7-23 say.",
    )
