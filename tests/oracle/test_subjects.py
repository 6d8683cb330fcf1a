"""Every correct subject passes, and every faulty one fails with the right diagnosis."""

from itertools import cycle

import pytest
from oracle.subjects.base import override_methods
from oracle.subjects.correct import (
    CORRECT_SUBJECTS,
    Float32Subject,
    fit_by_gradient_descent,
    fit_with_statsmodels,
    train_sgd_regressor,
)
from oracle.subjects.faulty import DOUBLE_FAULTS, FIT_FAULTS, UPDATE_FAULTS
from oracle.subjects.faulty_train import FURTHER_TRAIN_FAULTS, TRAIN_FAULTS

from oddsproof import RULES, conform


@pytest.mark.parametrize("rule", RULES)
def test_float32_subject_passes_every_check_within_bounds(rule):
    report = conform(Float32Subject, rule, seed=1)
    assert {result.verdict for result in report.results} == {"pass"}, str(report)
    assert 0 < report.false_alarm_bound <= 1e-6
    assert report.step_count < 45_000


@pytest.mark.parametrize(("name", "rule"), list(zip(CORRECT_SUBJECTS, cycle(RULES))))
def test_unusual_correct_subject_passes(name, rule):
    subject = CORRECT_SUBJECTS[name]
    report = conform(subject, rule, seed=2, only=getattr(subject, "overridden_ops", ()))
    assert report.passed, str(report)


@pytest.mark.parametrize("rule", ["delta", "rescorla-wagner"])
def test_statsmodels_passes_with_other_ops_untested(rule):
    report = conform(fit_with_statsmodels, rule)
    assert report.passed, str(report)
    assert {r.name.partition("/")[0] for r in report.filter_results("untested")} == {
        "replay",
        "train",
    }


@pytest.mark.parametrize("rule", RULES)
def test_gradient_descent_to_usual_tolerance_passes(rule):
    report = conform(override_methods(run_fit=fit_by_gradient_descent), rule, only="fit")
    assert report.passed, str(report)


def test_scikit_learn_shuffle_fails_only_for_reapplied_permutation():
    report = conform(train_sgd_regressor, "rescorla-wagner")
    assert [result.name for result in report.filter_results("fail")] == ["train/fresh-order"]
    assert report.mistakes == ["permutation-reapplied"]


def list_cases(faults, default_ops=(), marks=()):
    """A subject is tested on the ops that it overrides, or else on `default_ops`."""
    return [
        pytest.param(
            fault, getattr(fault.subject, "overridden_ops", default_ops), id=name, marks=marks
        )
        for name, fault in faults.items()
    ]


@pytest.mark.parametrize(
    ("fault", "ops"),
    list_cases(UPDATE_FAULTS, "replay")
    + list_cases(TRAIN_FAULTS | DOUBLE_FAULTS | FIT_FAULTS)
    + list_cases(UPDATE_FAULTS | FURTHER_TRAIN_FAULTS, marks=pytest.mark.slow),
)
def test_faulty_subject_fails_with_its_fault_ids(fault, ops):
    report = conform(fault.subject, fault.rule, only=ops)
    assert report.verdict == "fail"
    assert sorted(report.mistakes) == sorted((fault.fault_ids or "").split()), report.diagnosis
    assert fault.message_part in report.diagnosis
