"""The verdicts of these chapters, and that they follow the printed figures and the shipped code."""

import math
import subprocess
import sys

import pytest

from oddsproof.claims import (
    chapter_1,
    chapter_2,
    chapter_3,
    chapter_4,
    chapter_7,
    chapter_8,
    separability,
)
from oddsproof.claims.proof_evidence import make_symbolic_evidence
from oddsproof.evidence import Chart, RunConfig, Verdict
from oddsproof.proofs.symbolic import bayes_equations, boolean_units
from oddsproof.reproductions.analyses import PublishedFTest
from oddsproof.reproductions.cards.significance import compare_post_hoc_tests
from oddsproof.reproductions.worked_examples import odds_ratios, threshold_units

MODULES = (chapter_1, chapter_2, chapter_7, chapter_8, separability)
CLAIMS = {claim.id: claim for module in MODULES for claim in module.CLAIMS}


def check_book_claim(name):
    return CLAIMS[f"book/{name}"].evidence(RunConfig())


@pytest.mark.parametrize("claim", CLAIMS.values(), ids=CLAIMS)
def test_claim_has_expected_verdict(claim):
    finding = claim.evidence(RunConfig())
    assert finding.verdict is claim.on_record, finding.summary
    assert bool(finding.correction) == (finding.verdict is Verdict.REFUTED)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("section-2.3.1/die", ["2.56496", "2.58496"]),
        ("section-7.4.2/anova", ["0.549", "0.055", "decimal point", "0.129", "1.74"]),
        ("table-7-12", ["-1.21", "-2.17", "1.50", "2.47"]),
        ("table-7-17", ["0.620", "0.755", "repeats that for high-reward AND"]),
        ("table-7-20", ["-0.99842", "sign"]),
        ("table-7-21", [".001"]),
        ("table-8-1", ["0.630", "0.800", "paper's Table 1"]),
        ("section-2.2.2/address", ["101101"]),
        ("section-7.4.2/post-hoc", ["< .002", "0.00234"]),
    ],
)
def test_erratum_correction_gives_published_and_recomputed_values(name, values):
    correction = check_book_claim(name).correction
    assert [value for value in values if value not in correction] == []


STATISTICS = "condition_statistics"
MISPRINTS = [
    ("1-1", "pilot_cards", "ideal", "0.7396", {"pattern": "111"}),
    ("1-1", "pilot_cards", "actual", "0.262", {"pattern": "011"}),
    ("1-2", "weather", "p_rewarded", "0.280", {"pattern": "0101"}),
    ("1-3", "weather", "n_rewarded", "23", {"pattern": "0110"}),
    ("2-1", "coin_training_set", "target", "1", {"trial": 8}),
    ("2-2", "coin_weights", "w1", "0.720994", {"epoch": 150}),
    ("2-3", "coin_weights", "w2", "0.367848", {"epoch": 200}),
    ("4-1", "boolean_operators", "result", "1", {"operator": "xor", "x": 1, "y": 1}),
    ("7-1", "card_cues", "p_reward", "0.37", {"condition": "high_xor", "cue": "b_xor_c"}),
    ("7-2", "cards", "value", "0.5972", {"condition": "independent", "pattern": "111"}),
    ("7-3", "cards", "value", "19.93", {"condition": "high_and", "pattern": "000"}),
    ("7-4", STATISTICS, "value", "0.396", {"condition": "high_xor", "statistic": "r2_mean"}),
    ("7-5", STATISTICS, "value", "141.01", {"condition": "high_and", "statistic": "rewards_mean"}),
    ("7-6", STATISTICS, "value", "1.923", {"condition": "high_xor", "statistic": "welch_t"}),
    ("7-7", STATISTICS, "value", "0.445", {"condition": "high_xor", "statistic": "r2_mean"}),
    ("7-7", STATISTICS, "value", "0.041", {"condition": "low_and", "statistic": "r2_se"}),
    ("7-10", "card_weights", "value", "-2.44", {"condition": "high_xor", "term": "bias"}),
    ("7-14", "card_matrices", "value", "91", {"row": 1, "column": 2}),
    ("7-18", "card_matrices", "value", "145", {"row": 2, "column": 1}),
]


@pytest.mark.parametrize(("table", "file", "field", "text", "filters"), MISPRINTS)
def test_table_with_misprint_is_refuted(misprint, table, file, field, text, filters):
    # The first check also caches the networks trained on the unmodified data.
    assert check_book_claim(f"table-{table}").verdict is not Verdict.REFUTED
    misprint(file, field, [text], table=table, **filters)
    assert check_book_claim(f"table-{table}").verdict is Verdict.REFUTED


def test_table_7_20_with_corrected_sign_is_reproduced(misprint):
    misprint(
        STATISTICS, "value", ["0.99842"], table="7-20", condition="low_and", statistic="welch_t"
    )
    assert check_book_claim("table-7-20").verdict is Verdict.REPRODUCED


@pytest.mark.parametrize("chapter", [3, 4])
def test_every_equation_is_derived(chapter):
    module = {3: chapter_3, 4: chapter_4}[chapter]
    derived = {3: bayes_equations.derive_chapter_3, 4: bayes_equations.derive_chapter_4}[chapter]()
    labels = [claim.id.replace("book/eq-", "Eq ") for claim in module.CLAIMS if "/eq-" in claim.id]
    assert list(derived) == labels


@pytest.mark.parametrize("claim_id", ["book/eq-1-1", "book/eq-2-3", "book/eq-7-1"])
def test_definition_evidence_shows_both_sides(claim_id):
    derivation = CLAIMS[claim_id].evidence(RunConfig()).exhibits[0]
    assert [line.keyword or line.verdict for line in derivation.lines] == ["let", "let", "proved"]


@pytest.mark.parametrize(
    "check", [odds_ratios.check_regression_coefficients, odds_ratios.check_trained_weights]
)
def test_log_odds_ratio_counterexample_differs_by_half(check):
    # ln 9 - 2 ln(7/3) = 0.503
    assert check(0.49, RunConfig()).verdict is Verdict.REFUTED
    assert check(0.51, RunConfig()).verdict is Verdict.REPRODUCED


def test_doubled_coding_halves_weight_and_keeps_bias():
    (exhibit,) = check_book_claim("section-8.3.4/salience").exhibits
    log_odds = math.log(9)
    for (_, *parameters), weight in zip(exhibit.rows, (log_odds, log_odds / 2), strict=True):
        assert parameters == pytest.approx([-log_odds, weight] * 2, abs=0.03)


@pytest.mark.parametrize(
    ("text", "expected"), [("< 3.7e-06", Verdict.REPRODUCED), ("< 3.6e-06", Verdict.REFUTED)]
)
def test_tukey_bound_is_rounded_to_seven_decimal_places(text, expected):
    effect = PublishedFTest("23.020", "3.72e-06")
    assert compare_post_hoc_tests([effect], [text], "", RunConfig()).verdict is expected


@pytest.mark.parametrize(
    ("name", "table", "condition", "text", "expected"),
    [
        ("section-7.6.3/very-high-fit", "7-7", "independent", "0.872", Verdict.REPRODUCED),
        ("section-7.10.1/effects", "7-4", "high_xor", "0.680", Verdict.REFUTED),
    ],
)
def test_conclusion_follows_published_means(misprint, name, table, condition, text, expected):
    misprint(STATISTICS, "value", [text], table=table, condition=condition, statistic="r2_mean")
    assert check_book_claim(name).verdict is expected


@pytest.mark.parametrize("operator", [threshold_units.XOR, threshold_units.NOT_XOR])
def test_threshold_derivation_for_inseparable_operator_is_refuted(operator):
    assert (
        make_symbolic_evidence(boolean_units.derive_threshold_units, operator)(RunConfig()).verdict
        is Verdict.REFUTED
    )


def test_importing_claims_does_not_import_sympy():
    imports = ", ".join(f"oddsproof.claims.chapter_{number}" for number in range(1, 9))
    script = f"import sys, {imports}, oddsproof.claims.theory; print('sympy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


def test_coin_chart_network_follows_flow_through_reversal():
    (chart,) = (
        exhibit
        for exhibit in check_book_claim("section-2.6.2/reversal").exhibits
        if isinstance(exhibit, Chart)
    )
    for flow, network in zip(chart.series[::2], chart.series[1::2], strict=True):
        assert network.y == pytest.approx(flow.y[::10], abs=0.03)
        assert abs(flow.y[300] - flow.y[150]) == pytest.approx(0.235, abs=0.01)
