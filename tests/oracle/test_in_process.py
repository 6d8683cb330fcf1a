"""`conform` on Python code."""

import json
from pathlib import Path

import numpy as np
import pytest
from oracle.subjects.base import BaseSubject
from oracle.subjects.correct import fit_with_statsmodels
from oracle.subjects.faulty import UPDATE_FAULTS
from oracle.subjects.faulty_train import FURTHER_TRAIN_FAULTS

from oddsproof.common.errors import InputError
from oddsproof.oracle.runner import conform
from oddsproof.perceptron.table import Table

EXAMPLES = Path(__file__).parents[2] / "examples"
SAVED_REQUEST = Path(__file__).parent / "counterexample_protocol_1.json"


def fit_least_squares(inputs, targets):
    solution = np.linalg.lstsq(np.c_[np.ones(len(inputs)), inputs], targets)[0]
    return solution[1:], solution[0]


class Estimator:
    def train(self, inputs, targets):
        raise NotImplementedError

    def fit(self, inputs, targets):
        weights, bias = fit_least_squares(inputs, targets)
        return {"weights": tuple(weights), "bias": np.float32(bias)}


@pytest.mark.parametrize("subject", [fit_least_squares, Estimator, Estimator()])
def test_function_class_and_object_are_accepted(subject):
    report = conform(subject, "rescorla-wagner", only=["fit", "train/start"])
    assert report.passed
    assert [result.name for result in report.filter_results("untested")] == ["train/start"]


def test_exception_fails_with_traceback():
    report = conform(lambda request: 1 / 0, only="replay/one-row")
    assert "ZeroDivisionError" in report.diagnosis
    assert "test_in_process.py" in report.results[0].counterexample["stderr"]


@pytest.mark.parametrize("subject", ["python perceptron.py", [], 3])
def test_invalid_subject_raises(subject):
    with pytest.raises(InputError):
        conform(subject)


def test_check_result_is_independent_of_selection():
    subject = FURTHER_TRAIN_FAULTS["with replacement"].subject
    together = conform(subject, seed=4, only=["train/epochs", "train/every-row"])
    assert conform(subject, seed=4, only="train/every-row").results == together.results[1:]


def test_table_checks_distinguish_correct_from_faulty():
    table = Table.of([80, 2700, 263, 87], [55, 2340, 192, 81])
    assert not conform(BaseSubject, table=table, only="table").filter_results("fail", "untested")
    wrong = conform(UPDATE_FAULTS["threshold"].subject, table=table, only="table")
    assert len(wrong.filter_results("fail")) == 3


def test_table_may_be_a_path():
    assert conform(BaseSubject, table=EXAMPLES / "and.csv", only="table/fit").passed
    with pytest.raises(InputError, match="cannot be read"):
        conform(BaseSubject, table=EXAMPLES / "missing.csv")


def test_column_options_apply_to_table():
    columns = {"won": [0, 1, 1, 0, 1], "light": [0, 0, 1, 1, 1], "tone": [1, 0, 0, 1, 1]}
    requests = []

    def fit(inputs, targets):
        requests.append(sorted(np.column_stack([inputs, targets]).tolist()))
        return fit_least_squares(inputs, targets)

    options = {"table": columns, "reward": "won", "ignore": ["tone"], "only": "table/fit"}
    assert conform(fit, "rescorla-wagner", **options).passed
    assert requests == [[[0, 0], [0, 1], [1, 0], [1, 1], [1, 1]]]


@pytest.mark.parametrize(
    "source", [SAVED_REQUEST, str(SAVED_REQUEST), json.loads(SAVED_REQUEST.read_text())]
)
def test_request_is_sent_alone_under_its_saved_rule(source):
    report = conform(BaseSubject, request=source)
    assert report.passed
    assert (report.specification.name, report.request_count) == ("increasing-returns", 1)
    assert not conform(lambda request: ([-0.5], -0.5), request=source).passed


def test_keywords_override_saved_rule_and_variant():
    document = json.loads(SAVED_REQUEST.read_text()) | {"variant": {"l2": 0.1, "momentum": 0.5}}
    specification = conform(BaseSubject, "gamblers-fallacy", request=document, l2=0.2).specification
    assert specification.name == "gamblers-fallacy"
    assert (specification.variant.l2, specification.variant.momentum) == (0.2, 0.5)


@pytest.mark.parametrize(
    "options",
    [
        {"reward": "won"},
        {"request": SAVED_REQUEST, "table": EXAMPLES / "and.csv"},
        {"request": EXAMPLES / "missing.json"},
        {"request": {}},
        {"request": 3},
    ],
)
def test_invalid_request_or_column_options_raise(options):
    with pytest.raises(InputError):
        conform(BaseSubject, **options)


def test_table_without_equilibrium_is_untested():
    table = Table.of([5, 5], [0, 3])
    (result,) = conform(fit_with_statsmodels, "delta", table=table, only="table/fit").results
    assert result.verdict == "untested"
    assert "no one finite equilibrium" in result.reason
