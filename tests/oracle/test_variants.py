"""`conform` under variants, limits on requests, and users' own rules."""

import numpy as np
import pytest
from oracle.subjects.base import override_methods
from oracle.subjects.variants import VariantSubject

from oddsproof import Rule, conform

RW = "rescorla-wagner"


@pytest.mark.parametrize(
    ("rule", "options"),
    [
        (RW, {"bias": False, "shuffle": False, "initialization": "zero", "salience": {"A": 0.3}}),
        ("delta", {"l2": 0.1, "momentum": 0.9, "batch_size": 4, "initialization": "given"}),
        pytest.param(
            "gradient-descent",
            {"bias": False, "both_classes": True, "max_learning_rate": 0.5},
            marks=pytest.mark.slow,
        ),
        pytest.param(
            "gamblers-fallacy",
            {"batch_size": "full", "unrewarded_scale": 0.9},
            marks=pytest.mark.slow,
        ),
    ],
)
def test_float32_variant_passes_within_false_alarm_bound(rule, options):
    subject = VariantSubject(rule, dtype=np.float32, ops=("replay", "train", "fit"), **options)
    report = conform(subject, rule, **options)
    assert {result.verdict for result in report.results} == {"pass"}, str(report)
    assert report.false_alarm_bound <= 1e-6


@pytest.mark.parametrize(
    ("check", "options", "expected"),
    [
        (
            "replay/few-rows",
            {"bias": False, "l2": 0.01, "momentum": 0.85},
            "--no-bias --l2 0.01 --momentum 0.85",
        ),
        ("replay/few-rows", {"rule": RW, "batch_size": 5}, f"--rule {RW} --batch-size 5"),
        (
            "replay/one-row",
            {"salience": {"B": 0.25}, "unrewarded_scale": 2},
            "--salience B=0.25 --unrewarded-scale 2.0",
        ),
        (
            "replay/one-row",
            {"max_learning_rate": 0.5, "both_classes": True},
            "--max-learning-rate 0.5 --both-classes",
        ),
        (
            "train/every-row",
            {"batch_size": "full", "momentum": 0.5, "is_seeded": False},
            "--momentum 0.5 --batch-size full",
        ),
        (
            "train/shuffled",
            {"bias": False, "shuffle": False, "initialization": "zero"},
            "--no-bias --no-shuffle --initialization zero",
        ),
        (
            "train/epochs",
            {"bias": False, "momentum": 0.5, "is_seeded": True},
            "--no-bias --momentum 0.5",
        ),
        ("train/cues", {"salience": {"A": 0.3}}, "--salience A=0.3"),
        (
            "fit/two-cues",
            {"rule": "delta", "bias": False, "l2": 0.05},
            "--rule delta --no-bias --l2 0.05",
        ),
    ],
)
def test_undeclared_variants_are_reported_in_passes_with(check, options, expected):
    report = conform(VariantSubject(ops=[check.partition("/")[0]], **options), only=check)
    assert (report.verdict, report.passes_with) == ("fail", expected.split()), report.diagnosis
    assert str(report).endswith(f"{expected}.")


def test_salience_of_unseeded_subject_is_identified_correctly_or_not_at_all():
    subject = VariantSubject(ops=["train"], salience={"A": 0.3}, is_seeded=False)
    report = conform(subject, only="train/cues")
    assert report.verdict == "fail"
    assert report.passes_with in (["--salience", "A=0.3"], None)


@pytest.mark.parametrize("is_seeded", [True, False])
def test_other_initialization_does_not_hide_momentum(is_seeded):
    subject = VariantSubject("delta", momentum=0.9, initialization=0.05, is_seeded=is_seeded)
    report = conform(subject, "delta", only="train/epochs")
    assert (report.mistakes, report.passes_with) == (["wrong-start", "momentum"], None)


@pytest.mark.parametrize(
    ("options", "fault", "check"),
    [
        ({"bias": False}, {"shuffle": False}, "train/shuffled"),
        ({"batch_size": 8}, {"shuffle": False}, "train/shuffled"),
        ({"batch_size": 100}, {"shuffle": False}, "train/mixing"),
        ({"shuffle": False}, {"shuffle": True}, "train/shuffled"),
        ({"l2": 1e-3}, {"l2": 0}, "train/many-epochs"),
        ({"initialization": "given"}, {"initialization": "zero"}, "train/start"),
        ({"both_classes": True}, {"unrewarded_scale": 0.95}, "train/large-tables"),
    ],
)
def test_train_check_detects_fault_under_variant(options, fault, check):
    assert (
        conform(VariantSubject("delta", **options | fault), "delta", only=check, **options).verdict
        == "fail"
    )


def make_rule_subject(rule):
    return override_methods(
        ops=("replay", "train"),
        compute_response=lambda self, net_input: rule.activation(np.float32(net_input)),
        compute_error=lambda self, target, response: float(rule.error(target, response)),
    )


ROSENBLATT = Rule("rosenblatt", np.subtract, activation="heaviside")
TANH = Rule(
    "tanh", lambda target, response: (target - response) * (1 - response**2), activation=np.tanh
)


@pytest.mark.parametrize("rule", [ROSENBLATT, TANH], ids=lambda rule: rule.name)
def test_users_rule_passes_its_own_subject(rule):
    report = conform(make_rule_subject(rule), rule, only=["replay", "train"])
    assert report.passed, str(report)
    assert len(report.filter_results("pass")) >= 15


def test_users_rule_fails_other_subject():
    report = conform(VariantSubject("delta"), TANH, only="replay/few-rows")
    assert report.passes_with == ["--rule", "delta"]


def test_wide_unseeded_initialization_is_the_only_fault():
    subject = VariantSubject(initialization=2.0, is_seeded=False)
    assert conform(subject, only="train/epochs").mistakes == ["wrong-start"]
