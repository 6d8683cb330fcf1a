"""Test published values, their tolerances and the report of a mismatch."""

import math

import numpy as np
import pytest

from oddsproof.evidence import Verdict
from oddsproof.reproductions import comparison, printed
from oddsproof.reproductions.comparison import (
    Estimate,
    compare_value,
    estimate_from_rounded,
    estimate_from_simulation,
    evaluate_comparisons,
)
from oddsproof.reproductions.printed import PublishedValue


@pytest.mark.parametrize(
    ("text", "value", "agrees"),
    [
        ("0.13", 0.125, True),
        ("0.13", 0.1249, False),
        ("0.130", 0.1306, False),
        (".7066", 0.70664, True),
        ("25,000", 25000.4, True),
        ("25,000", 25001, False),
        ("−1.5", -1.53, True),
        ("1.102e-09", 1.1024e-9, True),
        ("1.102e-09", 1.103e-9, False),
        ("< 2e-16", 1e-90, True),
        ("< 2e-16", 2.1e-16, False),
        ("> 0.99", 0.9899, False),
        ("0.5", math.nan, False),
        ("> 0.5", math.nan, False),
    ],
)
def test_exact_value_agrees_only_within_rounding(text, value, agrees):
    finding = evaluate_comparisons("A figure", [compare_value("x", text, value)])
    assert finding.verdict is (Verdict.REPRODUCED if agrees else Verdict.REFUTED)


def test_dropped_zeros_do_not_widen_tolerance():
    zero, _ = printed.align_precision([PublishedValue("0"), PublishedValue("0.475")])
    assert compare_value("x", zero, 0.077).differs


def test_truncated_last_digit_agrees():
    finding = evaluate_comparisons(
        "A figure", [compare_value("x", printed.parse_truncated_value("2.388"), 2.38749)]
    )
    assert finding.verdict is Verdict.REPRODUCED
    assert compare_value(
        "x", printed.parse_truncated_value("2.388"), 2.38749
    ).agrees_only_if_truncated
    assert compare_value("x", printed.parse_truncated_value("2.388"), 2.3869).differs


def test_missing_value_does_not_differ():
    missing, present = compare_value("x", "", 0.3), compare_value("y", "0.3", 0.3)
    assert evaluate_comparisons("A table", [missing]).verdict is Verdict.UNCHECKABLE
    finding = evaluate_comparisons("A table", [missing, present])
    assert finding.verdict is Verdict.REPRODUCED
    assert finding.figures["lost"] == 1


def test_empty_comparisons_raise_value_error():
    with pytest.raises(ValueError):
        evaluate_comparisons("A table", [])


def test_cause_is_assigned_only_if_it_gives_published_value():
    candidate_causes = {"halved": 0.4865, "not squared": 0.9864}
    assert compare_value("R²", ".986", 0.973, candidate_causes).cause == "not squared"
    assert compare_value("R²", ".990", 0.973, candidate_causes).cause == ""
    assert "sign" in compare_value("r", "0.982", -0.982).cause
    assert "decimal point" in compare_value("ΔP", "-6.0", -0.6).cause


def test_mismatch_is_flagged_and_named():
    cells = [
        compare_value("the mean", "0.20", 0.2),
        compare_value("best R²", ".986", 0.973, {"r": 0.9864}),
    ]
    finding = evaluate_comparisons("A table", cells)
    assert finding.differences == ["best R² = .986"]
    assert ".986" in finding.correction
    assert "0.973" in finding.correction
    assert finding.exhibits[0].flagged == [1]


def test_small_value_is_formatted_with_significant_digits():
    assert compare_value("p", ".009", 7e-18).format_recomputed() == "7e-18"
    assert compare_value("p", "< .002", 0.00234).format_recomputed() == "0.00234"


def test_false_positive_rate_equals_significance_level(monkeypatch):
    monkeypatch.setattr(comparison, "SIGNIFICANCE_LEVEL", 0.05)
    draws = np.random.default_rng(0).normal(size=(4000, 25))
    false_positives = [
        compare_value(
            "x", f"{row[5:].mean():.6f}", estimate_from_simulation(row[:5], published_run_count=20)
        ).differs
        for row in draws
    ]
    assert np.mean(false_positives) == pytest.approx(0.05, abs=0.012)


@pytest.mark.parametrize(
    "compute", [np.prod, lambda v: v[0] / v[1] - v[2], lambda v: -((v[0] - 1.2) ** 2)]
)
def test_rounded_inputs_interval_contains_all_unrounded_results(compute):
    inputs = [PublishedValue("1.2"), PublishedValue("0.31"), PublishedValue("-4")]
    low, high = estimate_from_rounded(compute, inputs).interval
    offsets = np.random.default_rng(0).uniform(-1, 1, (2000, 3)) * [0.05, 0.005, 0.5]
    results = [compute(printed.get_values(inputs) + offset) for offset in offsets]
    assert low <= min(results) <= max(results) <= high
    assert high - low < 2.5 * np.ptp(results)


def test_transform_maps_interval():
    ratio = Estimate(0.0, math.log(2)).transform(np.exp)
    assert ratio.interval == pytest.approx((0.5, 2))
    assert [
        compare_value("F", text, ratio).differs for text in ("0.40", "0.55", "1.90", "2.10")
    ] == [
        True,
        False,
        False,
        True,
    ]
    assert Estimate(0.5, 1).transform(np.square).interval == pytest.approx((0, 2.25), abs=1e-5)


def test_reading_unpublished_row_raises_lookup_error():
    with pytest.raises(LookupError):
        printed.read_rows("responses", table="5-3")
