"""The oracle reports any protocol violation, continues, and leaves no process running."""

import json
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from oddsproof.oracle.runner import conform
from oddsproof.oracle.subjects import process

VIOLATING_PROGRAM = Path(__file__).parent / "subjects" / "protocol_violations.py"


def is_running(pid):
    try:
        psutil.Process(pid).wait(0.5)
    except psutil.TimeoutExpired:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        pass
    return False


@pytest.fixture
def make_command(tmp_path):
    pid_file = tmp_path / "pid_file"
    yield lambda behavior: [sys.executable, "-S", str(VIOLATING_PROGRAM), behavior, str(pid_file)]
    assert not [pid for pid in map(int, pid_file.read_text().split()) if is_running(pid)]


@pytest.mark.parametrize(
    ("behavior", "cause"),
    [
        ("banner", "'Perceptron 1.0 ready', which is not a JSON object; banners"),
        ("crash", "exited with status 1 without answering"),
        ("crash with child", "exited with status 1 without answering"),
        ("segfault", "killed by signal 11"),
        ("nan", '"bias" holds NaN'),
        ("error", "the error 'no such layer'"),
        ("flood", "flooded its output"),
        ("flood lines", "not a JSON object"),
        ("flood blanks", "not a JSON object"),
        ("indented", "all on one line"),
        ("one request", "exited with status 0"),
    ],
)
def test_protocol_violation_fails_with_cause_and_request(make_command, behavior, cause):
    (result,) = conform(make_command(behavior), only="replay/one-row").results
    assert result.verdict == "fail"
    assert cause in result.reason
    assert result.counterexample["request"]["op"] == "replay"


def test_duplicate_answer_fails(make_command):
    assert conform(make_command("twice"), only="replay/one-row").verdict == "fail"


@pytest.mark.parametrize("behavior", ["large stderr", "windows"])
def test_harmless_output_passes(make_command, behavior):
    report = conform(make_command(behavior), only="replay/one-row")
    assert (report.verdict, report.notes) == ("pass", [])


def test_checks_continue_after_crash(make_command):
    report = conform(
        make_command("fails on many rows"), only=["replay/many-rows", "replay/large-weights"]
    )
    assert [result.verdict for result in report.results] == ["fail", "pass"]
    assert "stderr:   out of memory" in str(report)


def test_checks_continue_after_timeout(make_command):
    report = conform(
        make_command("hangs on many rows"),
        only=["replay/many-rows", "replay/large-weights"],
        timeout=2,
    )
    assert [result.verdict for result in report.results] == ["undecided", "pass"]


def test_unresponsive_program_times_out_once_per_op(make_command):
    report = conform(make_command("never reads"), timeout=0.5)
    assert (report.verdict, report.request_count) == ("undecided", 3)
    assert report.filter_results("pass") == []


def test_buffered_output_is_diagnosed(make_command):
    report = conform(make_command("reads to the end"), only="replay", timeout=2)
    assert report.verdict == "undecided"
    assert "flush" in report.diagnosis


def test_rejected_unknown_key_fails(make_command):
    report = conform(make_command("strict"), only=["replay/one-row", "protocol"])
    assert [result.name for result in report.filter_results("fail")] == ["protocol/unknown-keys"]


@pytest.mark.parametrize("behavior", ["child", "child in own session"])
def test_orphan_processes_are_reported(make_command, behavior):
    report = conform(make_command(behavior), only="replay/one-row")
    assert report.passed
    assert "left 1 of its child processes running" in str(report)


def test_program_running_after_end_of_input_is_reported(make_command, monkeypatch):
    monkeypatch.setattr(process, "EXIT_TIMEOUT_SECONDS", 0.2)
    assert "still running" in str(conform(make_command("never exits"), only="replay/one-row"))


def build_command(*arguments):
    return [sys.executable, "-m", "oddsproof", "conform", "--json", *arguments]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets us adopt orphans")
def test_command_kills_daemon(make_command):
    output = subprocess.check_output(
        build_command("--only", "replay/one-row", "--", *make_command("daemon"))
    )
    assert json.loads(output)["verdict"] == "pass"
