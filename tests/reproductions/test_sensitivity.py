"""Test the verdicts on Chapters 5 and 6 and the paper, and that wrong values change them."""

from itertools import permutations, product

import numpy as np
import pytest

from oddsproof.evidence import RunConfig, Verdict
from oddsproof.ledger.entry import Entry
from oddsproof.ledger.mutation import check_mutant, list_stated_values
from oddsproof.ledger.runner import check_claim
from oddsproof.ledger.selection import load_module_claims
from oddsproof.reproductions import printed
from oddsproof.reproductions.environments import TITLES
from oddsproof.reproductions.paper import sampled_sets
from oddsproof.reproductions.three_cues.mean_columns import (
    CHOICES,
    RESPONSES,
    WEIGHTS,
    compare_column,
    estimate_means,
)
from oddsproof.reproductions.three_cues.simulations import RULES, Simulation, train_networks

RUN = RunConfig(seed=3)  # `oddsproof verify` covers the default seed
MODULES = ("chapter_5", "chapter_6", "paper", "printed_weights")
CLAIMS = {claim.id: claim for module in MODULES for claim in load_module_claims(module)}


def check_entry(claim_id, mutant=()):
    claim = CLAIMS[claim_id]
    return Entry(claim, check_mutant(claim, RUN, mutant))


def assert_mutant_is_refuted(claim_id, mutant):
    assert not check_entry(claim_id).is_changed
    entry = check_entry(claim_id, mutant)
    assert entry.verdict is Verdict.REFUTED
    assert entry.is_changed


@pytest.mark.parametrize("module", MODULES)
def test_another_seed_gives_findings_on_record(module):
    entries = [check_entry(claim.id) for claim in load_module_claims(module)]
    assert {entry.id: entry.finding.summary for entry in entries if entry.is_changed} == {}
    assert all(entry.finding.correction for entry in entries if entry.verdict is Verdict.REFUTED)


@pytest.mark.parametrize(
    ("claim_id", "source"),
    [
        ("book/table-5-2", "set 5"),
        ("book/table-5-9", "Table 6-15"),
        ("book/table-6-4", "Table 6-1"),
        ("book/table-6-5", "Table 6-2"),
        ("book/table-6-35", "Table 6-32"),
        ("book/section-6.6.2/correlations", "Section 6.5.2"),
        ("book/section-6.6.2/weights-against-gradient-descent", "Section 6.6.3"),
    ],
)
def test_correction_cites_source_of_copied_value(claim_id, source):
    assert source in check_claim(CLAIMS[claim_id], RUN).correction


@pytest.mark.parametrize(
    ("dataset", "column", "text", "filters"),
    [
        (
            "training_sets",
            "p_reward",
            "0.7926",
            {"table": "5-4", "set": "expected", "pattern": "111"},
        ),
        ("training_sets", "p_reward", "0.425", {"table": "5-1", "set": 1, "pattern": "001"}),
        ("responses", "mean_response", "0.914", {"table": "5-2", "set": 2, "pattern": "001"}),
        ("responses", "mean_response", "0.352", {"table": "5-5", "set": 1, "pattern": "100"}),
        ("responses", "p_reward", "0.4", {"table": "6-8", "set": 3, "pattern": "100"}),
        ("weights", "network", "1.31", {"table": "6-12", "set": 2, "term": "w_b"}),
        ("weights", "logit", "1.274", {"table": "6-12", "set": 2, "term": "w_b"}),
        ("choice_counts", "times_chosen", "9331.2", {"table": "6-7", "set": 1, "pattern": "000"}),
        ("set_statistics", "value", "0.822", {"table": "5-5", "set": 1}),
        ("set_statistics", "value", "5.71", {"table": "5-11", "set": 1, "condition": "high_and"}),
        ("condition_statistics", "value", "0.84", {"table": "5-18", "value": "0.82"}),
        ("condition_statistics", "value", "22.271", {"table": "5-20", "value": "20.271"}),
        ("condition_statistics", "value", "3.142e-08", {"table": "6-34", "value": "3.142e-09"}),
        ("condition_statistics", "value", "0.42", {"table": "paper-2", "value": "0.28"}),
        ("four_cues", "logistic_response", "0.43", {"table": "paper-1", "pattern": "0100"}),
    ],
)
def test_wrong_cell_fails_run(dataset, column, text, filters):
    table_id = filters["table"]
    claim_id = table_id.replace("-", "/table-") if "paper" in table_id else f"book/table-{table_id}"
    (row,) = printed.read_rows(dataset, **filters)
    assert_mutant_is_refuted(claim_id, [(row[column], text)])


@pytest.mark.parametrize(
    ("claim_id", "original", "replacement"),
    [
        ("book/section-6.2.6/weights-against-gradient-descent", "-5.9896", "5.9896"),
        ("book/section-6.4.3/weights-against-gradient-descent", "3.4378", "-3.4378"),
        ("paper/section-simulation-2/anova", "8796", "87960"),
        ("paper/section-simulation-2/anova", "8796", "8976"),
        ("paper/section-simulation-2/chi-square-sums", "3.47", "-3.47"),
        ("paper/section-simulation-1/standard-deviations", "0.014", "0.14"),
    ],
)
def test_wrong_prose_value_fails_run(claim_id, original, replacement):
    (text,) = (text for text in list_stated_values(CLAIMS[claim_id], RUN) if text == original)
    assert_mutant_is_refuted(claim_id, [(text, replacement)])


def test_sampled_networks_are_stationary_before_paper_epoch_count():
    networks = sampled_sets.simulate_condition(RUN, "low_and")
    ensembles = sampled_sets.train_networks(RUN, "test", networks.tables[:48], 1)
    differences = networks.parameters[:48] - [ensemble.parameters[0] for ensemble in ensembles]
    standard_errors = differences.std(axis=0, ddof=1) / np.sqrt(len(differences))
    assert (abs(differences.mean(axis=0)) < 4 * standard_errors).all()
    assert standard_errors.max() < 0.02


def compute_detected_fraction(kind, substitutions):
    """Return the fraction of ((simulation, set index), (source, source index)) that differ."""
    is_detected = []
    for (simulation, index), (source, source_index) in substitutions:
        if source == Simulation("independent", "gamblers_fallacy") and kind is RESPONSES:
            continue  # Table 6-5 is itself a copy
        estimates = estimate_means(kind.select_values(train_networks(RUN, simulation)))[index]
        column = kind.read_columns(source)[source_index]
        cells = compare_column("", kind.row_labels, column, estimates)
        is_detected.append(any(cell.differs for cell in cells))
    return np.mean(is_detected)


def list_rules(kind):
    return [name for name, rule in RULES.items() if rule.operant or kind is not CHOICES]


@pytest.mark.parametrize(("kind", "minimum"), [(CHOICES, 1), (RESPONSES, 0.93), (WEIGHTS, 0.93)])
def test_column_from_another_set_differs(kind, minimum):
    simulations = [Simulation(*pair) for pair in product(TITLES, list_rules(kind))]
    substitutions = [
        ((simulation, index), (simulation, source_index))
        for simulation in simulations
        for index, source_index in permutations(range(5), 2)
    ]
    assert compute_detected_fraction(kind, substitutions) >= minimum


@pytest.mark.parametrize(("kind", "minimum"), [(CHOICES, 1), (RESPONSES, 0.95), (WEIGHTS, 0.95)])
def test_column_from_another_rule_differs(kind, minimum):
    # Under XOR the equilibria of the three rules differ by less than the noise.
    conditions = [condition for condition in TITLES if "xor" not in condition]
    substitutions = [
        ((Simulation(condition, rule), index), (Simulation(condition, source_rule), index))
        for condition, index in product(conditions, range(5))
        for rule, source_rule in permutations(list_rules(kind), 2)
    ]
    assert compute_detected_fraction(kind, substitutions) >= minimum
