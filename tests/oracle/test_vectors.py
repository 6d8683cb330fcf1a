"""Exported cases, and the schemas of the formats."""

import json
from pathlib import Path

import numpy as np
import pytest
from jsonschema import Draft202012Validator
from oracle.subjects.base import BaseSubject
from oracle.subjects.correct import Float32Subject
from oracle.subjects.faulty import UPDATE_FAULTS
from oracle.subjects.variants import VariantSubject

from oddsproof.cli import main
from oddsproof.oracle.runner import conform
from oddsproof.oracle.schema import load_schema
from oddsproof.perceptron.rules import RULES

STORED = json.loads((Path(__file__).parent / "vectors_version_1.json").read_text())


def build_validator(name):
    """A printed schema must resolve without any other file."""
    schema = load_schema(name)
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


def export_cases(directory, *arguments):
    path = directory / "cases.json"
    assert main(["vectors", *map(str, arguments), "--output", str(path)]) == 0
    return json.loads(path.read_text())


def passes_case(subject, case):
    """Compare as a user's own harness would."""
    actual = subject(case["request"])
    if "patterns" in case:
        net_inputs = np.dot(case["patterns"], actual["weights"]) + actual["bias"]
        is_linear = case["request"]["rule"] == "rescorla-wagner"
        actual["responses"] = net_inputs if is_linear else 1 / (1 + np.exp(-net_inputs))
    return all(
        np.all(np.abs(np.subtract(actual[key], case["expected"][key])) <= tolerance)
        for key, tolerance in case["tolerance"].items()
    )


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    return export_cases(tmp_path_factory.mktemp("vectors"), "--rule", "gradient-descent")


def test_new_and_stored_files_are_valid_and_pass_correct_subject(exported):
    for document in (exported, STORED):
        build_validator("vectors").validate(document)
        cases = document["cases"]
        assert len({case["id"] for case in cases}) == len(cases) > 50
        assert all(passes_case(Float32Subject(), case) for case in cases)
        assert {name for case in cases for name in case["exposes"]} == set(document["mistakes"])


@pytest.mark.parametrize(
    "name", ["slope missing", "MSELoss", "threshold", "slow bias", "batched", "net clipped", "L2"]
)
def test_fault_fails_every_case_that_exposes_it(exported, name):
    fault = UPDATE_FAULTS[name]
    cases = [case for case in exported["cases"] if fault.fault_ids in case["exposes"]]
    assert cases
    assert not any(passes_case(fault.subject(), case) for case in cases)


def test_requests_and_answers_match_schemas():
    requests = {}

    def record_request(request):
        requests[request["op"], tuple(request)] = request
        return BaseSubject()(request)

    for rule in RULES:
        conform(
            record_request,
            rule,
            only=["replay/one-row", "train/no-state", "fit/one-cue", "protocol"],
        )
    assert len(requests) == 6
    for request in requests.values():
        build_validator("request").validate(request)
        build_validator("answer").validate(BaseSubject()(request))
        assert not build_validator("request").is_valid(
            {k: v for k, v in request.items() if k != "inputs"}
        )
    assert not build_validator("answer").is_valid({"bias": 1})


def test_variant_and_table_cases_pass_only_that_variant(tmp_path):
    table_path = Path(__file__).parents[2] / "examples" / "simpson.csv"
    arguments = "--rule rescorla-wagner --no-bias --l2 0.1 --momentum 0.5 --both-classes --table"
    document = export_cases(tmp_path, *arguments.split(), table_path)
    build_validator("vectors").validate(document)
    cases = {case["id"]: case for case in document["cases"]}
    options = {
        "ops": ("replay", "fit"),
        "both_classes": True,
        **cases["rescorla-wagner/table/fit/1"]["variant"],
    }
    assert all(
        passes_case(VariantSubject("rescorla-wagner", **options), case) for case in cases.values()
    )
    case = cases["rescorla-wagner/table/replay/1"]
    assert not passes_case(BaseSubject(), case)
    responses = VariantSubject("rescorla-wagner", **options)(case["request"])["responses"]
    assert (
        np.abs(responses - case["responses"]["expected"]) <= case["responses"]["tolerance"]
    ).all()


def test_closed_form_cases_are_valid_and_expose_usual_faults(tmp_path):
    document = export_cases(
        tmp_path, "--rule", "naive-bayes", "--statistic", "g", "--statistic", "delta-p"
    )
    build_validator("vectors").validate(document)
    assert {"naive-bayes/smoothed", "g/pearson-chi-squared", "delta-p/base-rate"} <= set(
        document["mistakes"]
    )


def test_output_cannot_replace_table(tmp_path):
    (path := tmp_path / "table.json").write_text(content := '[{"cue": 1, "reward": 1}]')
    assert main(["vectors", "--table", str(path), "--output", str(path)]) == 2
    assert path.read_text() == content
