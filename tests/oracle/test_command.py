"""`oddsproof conform` as a user calls it."""

import json
import sys
from pathlib import Path

import pytest

from oddsproof.cli import main

EXAMPLES = Path(__file__).parents[2] / "examples"
PLAIN, FAULTY = (
    ["--", sys.executable, str(EXAMPLES / n)] for n in ("plain_python.py", "faulty.py")
)
REQUEST = {
    "op": "replay",
    "inputs": [[1]],
    "targets": [1],
    "learning_rate": 1,
    "weights": [0],
    "bias": 0,
}


@pytest.fixture
def run_conform(capsys):
    def run_command(*arguments):
        status = main(["conform", "--json", *map(str, arguments)])
        output = capsys.readouterr()
        return status, json.loads(output.out) if output.out else output.err

    return run_command


def get_verdicts(report):
    return {check["name"]: check["verdict"] for check in report["checks"]}


def test_failure_is_shrunk_and_can_be_rerun(run_conform, tmp_path):
    status, report = run_conform("--only", "replay/many-cues", *FAULTY)
    assert (status, report["verdict"], report["mistakes"]) == (1, "fail", ["rule-delta"])
    counterexample = report["checks"][0]["counterexample"]
    request = counterexample["request"]
    assert (request["inputs"], request["weights"], request["bias"]) == ([[1]], [0], 0)
    assert counterexample["actual"]["bias"] == pytest.approx(4 * counterexample["expected"]["bias"])

    request_path = tmp_path / "request.json"
    request_path.write_text(json.dumps(request))
    assert run_conform("--request", request_path, *PLAIN)[0] == 0
    assert run_conform("--request", request_path, *FAULTY)[0] == 1
    request_path.write_text(json.dumps({"request": request}))  # a whole counterexample
    assert run_conform("--request", request_path, *FAULTY)[0] == 1


def test_known_failure_does_not_fail_run(run_conform):
    status, report = run_conform("--only", "replay/*-rows", "--known-failure", "replay", *FAULTY)
    assert status == 0
    assert get_verdicts(report) == dict.fromkeys(
        ["replay/few-rows", "replay/many-rows"], "known-failure"
    )


def test_passing_known_failure_gets_note(run_conform):
    status, report = run_conform("--only", "replay/one-row", "--known-failure", "replay", *PLAIN)
    assert (status, report["notes"]) == (
        0,
        ["replay/one-row is marked as a known failure, but passed."],
    )


def test_run_with_nothing_tested_fails(run_conform):
    status, report = run_conform("--only", "fit/one-cue", *PLAIN)
    assert (status, report["untested"]) == (1, ["fit/one-cue"])


def test_table_option_adds_checks(run_conform):
    status, report = run_conform(
        "--table", EXAMPLES / "berkeley_admissions.csv", "--only", "table", *PLAIN
    )
    assert status == 0
    assert list(get_verdicts(report).values()) == ["pass", "pass", "untested"]


def test_timeout_is_undecided(run_conform):
    sleeping_command = ["--", sys.executable, "-c", "import time; time.sleep(60)"]
    assert run_conform("--only", "replay", "--timeout", 0.2, *sleeping_command)[0] == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name the program"),
        (["--", "./no-such-program"], "./no-such-program: cannot be started"),
        (["--only", "replay/tie", *PLAIN], "no check is called 'replay/tie'"),
        (["--statistic", "g", "--rule", "delta", *PLAIN], "statistic"),
        (["--rule", "naive-bayes", "--l2", "1", *PLAIN], "--l2"),
        (["--max-learning-rate", "1e-9", *PLAIN], "max_learning_rate"),
        (["--request", "absent.json", *PLAIN], "absent.json: cannot be read"),
    ],
)
def test_invalid_usage_exits_with_2(run_conform, arguments, message):
    status, stderr = run_conform(*arguments)
    assert status == 2
    assert message in stderr


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rule": "rules.py:RULE"}, "no built-in rule"),
        ({"op": "train"}, '"op": "replay"'),
        ({"rule": "increasing-returns"}, "has no 'draws'"),
        ({"rule": "increasing-returns", "draws": [0.5001]}, "may disagree"),
        ({"inputs": [[2]]}, "0 or 1"),
        ({"inputs": [[1], [0]]}, "cannot be used"),
        ({"weights": [0, 0]}, "should hold 1"),
        ({"learning_rate": -1}, "must be positive"),
        ({"learning_rate": None}, "cannot be used"),
        (
            {
                "rule": "rescorla-wagner",
                "learning_rate": 9,
                "inputs": [[1]] * 400,
                "targets": [1] * 400,
            },
            "may disagree",
        ),
    ],
)
def test_invalid_saved_request_exits_with_2(run_conform, tmp_path, changes, message):
    request_path = tmp_path / "request.json"
    request_path.write_text(json.dumps(REQUEST | changes))
    status, stderr = run_conform("--request", request_path, *PLAIN)
    assert status == 2
    assert message in stderr


def test_counterexample_of_protocol_1_opens(run_conform):
    path = Path(__file__).parent / "counterexample_protocol_1.json"
    status, report = run_conform("--request", path, *PLAIN)
    assert (status, report["rule"]) == (0, "increasing-returns")
    assert run_conform("--request", path, *FAULTY)[0] == 1


def test_passes_with_cancels_declared_options(run_conform, tmp_path):
    declared = ["--only", "replay/few-rows", "--no-bias", "--momentum", "0.5", "--salience", "B=2"]
    status, report = run_conform(*declared, *FAULTY)
    assert status == 1
    assert run_conform(*declared, *report["passes_with"], *FAULTY)[0] == 0

    path = tmp_path / "counterexample.json"
    path.write_text(json.dumps(report["checks"][0]["counterexample"]))
    assert run_conform("--request", path, *FAULTY)[1]["arguments"] == report["arguments"]
