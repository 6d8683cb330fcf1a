"""Test that the reproduced claims that state no number, and so have no mutants, can fail.

Each fault wraps a function that supplies a claim's data. The simulations below it stay cached.
"""

import sys
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pytest

from oddsproof.evidence import RunConfig, Verdict
from oddsproof.ledger.runner import check_claim
from oddsproof.ledger.selection import load_claims
from oddsproof.perceptron import training
from oddsproof.perceptron.table import Table
from oddsproof.reproductions import analyses
from oddsproof.reproductions.cards import sequences, task
from oddsproof.reproductions.paper import example_set, sampled_sets
from oddsproof.reproductions.three_cues import mean_columns, simulations
from oddsproof.reproductions.worked_examples import boolean, coin_results, threshold_units

CLAIMS = {claim.id: claim for claim in load_claims()}
SEED_3_PREFIXES = ("book/section-5", "book/section-6", "paper/", "theory/")
OTHER_CONDITIONS = {
    "independent": "high_xor",
    "high_xor": "low_and",
    "low_and": "high_and",
    "high_and": "low_xor",
    "low_xor": "independent",
    "background_0.05": "background_0.10",
    "background_0.10": "background_0.05",
}


def permute_conditions(original, *args):
    return original(
        *(OTHER_CONDITIONS.get(arg, arg) if isinstance(arg, str) else arg for arg in args)
    )


def permute_simulations(original, run, simulation):
    return original(run, replace(simulation, condition=OTHER_CONDITIONS[simulation.condition]))


def exchange_operant_rules(original, run, simulation):
    (rule,) = {simulations.RETURNS, simulations.FALLACY} - {simulation.rule}
    return original(run, replace(simulation, rule=rule))


def match_reward_rates(original, run, simulation):
    rates = simulations.read_reward_rates(simulation.condition)
    return replace(original(run, simulation), responses=rates[:, None])


def reverse_parameters(original, *args):
    return original(*args)[..., ::-1]


def negate_result(original, *args):
    return -original(*args)


def stop_learning(original, *args, **options):
    return original(*args, **options | {"epochs": 1})


def freeze_history(original, *args):
    history = original(*args)
    return np.broadcast_to(history[0], history.shape)


def list_sections(*names):
    return [f"book/section-{name}" for name in names]


FAULTS = {
    "coin networks that do not learn": (
        coin_results.simulate_coins,
        freeze_history,
        [
            *list_sections("2.5.2/information", "2.5.3/dynamic-equilibrium", "2.6.2/error"),
            *list_sections("2.6.2/information", "2.6.2/swapped-weights"),
            *(f"book/figure-2-{number}" for number in range(2, 8)),
        ],
    ),
    "threshold units trained on XOR": (
        threshold_units.is_learned,
        lambda original, truth_table, seed: original(threshold_units.XOR, seed),
        list_sections("1.5.1/convergence", "4.1/learning"),
    ),
    "logistic units that do not learn": (
        training.train_many,
        stop_learning,
        list_sections("4.2.2/certain-operators"),
    ),
    "operators without an interaction": (
        threshold_units.read_truth_tables,
        lambda original: dict.fromkeys(original(), "0011"),
        ["book/section-4.1/interaction", "book/figure-4-3", "book/figure-4-4"],
    ),
    "constant responses to the operators": (
        boolean.train_responses,
        lambda original, run: dict.fromkeys(original(run), np.full((2, 4), 0.5)),
        list_sections("4.3.4/g-monotone"),
    ),
    "exact responses": (
        simulations.train_networks,
        match_reward_rates,
        list_sections("5.1.4/no-cues", "5.4.4/poorer-fit", "5.5.4/poorer-fit"),
    ),
    "networks of other conditions": (
        simulations.train_networks,
        permute_simulations,
        [
            *list_sections("5.1.6/naive-bayes", "5.3.3/nearer-to-regression"),
            "theory/printed-weights",
        ],
    ),
    "reversed coefficients": (
        simulations.fit_coefficients,
        reverse_parameters,
        list_sections(
            "5.1.5/logistic-regression", *(f"5.{n}/weight-fit" for n in (2.4, 3.3, 4.3, 5.3))
        ),
    ),
    "negated G": (
        simulations.compute_dependence,
        negate_result,
        list_sections("5.4.1/lower-g", "5.5.1/lower-g", "8.5.1/more-dependence"),
    ),
    "reversed differences of scores": (
        analyses.estimate_score_difference,
        lambda original, study, better, worse: original(study, worse, better),
        list_sections(
            "5.3.4/poorer-fit", "5.4.2/better-fit", "5.5.2/better-fit", "5.6.3/low-and-is-best"
        ),
    ),
    "reversed explained variances": (
        analyses.resample_explained_variance,
        lambda original, *args: 1 - original(*args),
        [
            *list_sections("5.7.1/best-predictor", "6.7.2/best-predictor"),
            "paper/section-abstract/size-of-reward",
            "paper/section-discussion/best-predictor",
        ],
    ),
    "exchanged operant rules": (
        mean_columns.estimate_choice_correlations,
        exchange_operant_rules,
        list_sections("6.8.1/opposite-choices"),
    ),
    "statistics of other conditions": (
        task.read_statistic,
        permute_conditions,
        list_sections(
            "7.3.2/pooled-fit",
            "7.10.1/effects",
            *(f"{section}/independent-cues" for section in ("7.5.2", "7.6.3", "7.9.2", "7.9.3")),
        ),
    ),
    "card networks of other conditions": (
        task.train_networks,
        permute_conditions,
        ["book/section-7.5.3/slow-start", "book/figure-7-4"],
    ),
    "codings trained on different conditions": (
        task.train_networks,
        lambda original, run, condition, model: original(
            run, OTHER_CONDITIONS[condition] if model == "network_12" else condition, model
        ),
        list_sections("7.6.4/same-fit", "7.6.4/same-weights"),
    ),
    "inverted Stay rule": (
        sequences.simulate_strategy_distances,
        lambda original, run: {not stay: distances for stay, distances in original(run).items()},
        ["book/section-7.8.3/strategies", "book/figure-7-5"],
    ),
    "sampled sets of other conditions": (
        sampled_sets.simulate_condition,
        permute_conditions,
        ["paper/section-simulation-1/better-fit", "paper/section-simulation-2/poorer-fit"],
    ),
    "reversed coefficients of sampled sets": (
        sampled_sets.fit_coefficients,
        reverse_parameters,
        ["paper/section-simulation-2/weight-fit"],
    ),
    "negated chi-square": (
        sampled_sets.compute_chi_square_sum,
        negate_result,
        ["paper/section-simulation-2/more-dependence"],
    ),
    "certain rewards": (
        example_set.read_training_set,
        lambda original: Table.of(1, original().observed.round()),
        ["paper/section-simulation-1/not-separable"],
    ),
    "a history in reverse order": (
        example_set.train_example_networks,
        lambda original, run: replace(original(run), history=original(run).history[::-1]),
        ["paper/section-simulation-1/speed"],
    ),
    "paper networks that do not learn": (
        training.train_many,
        stop_learning,
        ["paper/section-simulation-1/learning-rates"],
    ),
}


def wrap_function(monkeypatch, function, wrapper):
    """Make every module call `wrapper(function, ...)` in place of `function`."""
    for module in [module for name, module in sys.modules.items() if name.startswith("oddsproof")]:
        if vars(module).get(function.__name__) is function:
            monkeypatch.setattr(module, function.__name__, partial(wrapper, function))


def list_verdicts(claim_ids):
    # These are the seeds of the other test modules, whose cached simulations are then reused.
    return {
        claim_id: check_claim(
            CLAIMS[claim_id], RunConfig(seed=3 * claim_id.startswith(SEED_3_PREFIXES))
        ).verdict
        for claim_id in claim_ids
    }


@pytest.mark.parametrize(("function", "wrapper", "claim_ids"), FAULTS.values(), ids=FAULTS)
def test_fault_refutes_qualitative_claims(monkeypatch, function, wrapper, claim_ids):
    assert list_verdicts(claim_ids) == dict.fromkeys(claim_ids, Verdict.REPRODUCED)
    wrap_function(monkeypatch, function, wrapper)
    assert list_verdicts(claim_ids) == dict.fromkeys(claim_ids, Verdict.REFUTED)


def test_noise_of_delta_rule_does_not_hide_its_other_equilibrium(monkeypatch):
    def train_by_delta_rule(original, tables, rule=None, **options):
        return original(tables, "delta", **options)

    wrap_function(monkeypatch, training.train_many, train_by_delta_rule)
    monkeypatch.setattr(boolean, "train_responses", cache(boolean.train_responses.__wrapped__))
    claim_ids = [
        "book/table-4-2",
        "book/table-4-10",
        *list_sections("3.4/mammogram-network", "4.3.4/correlation"),
    ]
    assert list_verdicts(claim_ids) == dict.fromkeys(claim_ids, Verdict.UNKNOWN)
