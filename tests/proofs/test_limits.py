import errno
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from unittest.mock import Mock

import pytest

from oddsproof.common.errors import InputError
from oddsproof.proofs import check_file, check_text, read_text
from oddsproof.proofs.checker.api import DerivationError
from oddsproof.proofs.checker.client import Worker
from oddsproof.proofs.trusted.time_limits import run_with_timeout


@pytest.mark.parametrize(
    "line",
    [
        "show 9^9^9^9 > 0",
        "show ((9^9999)^9999)^9999 > 0",
        "show 1e999999999 > 0",
        "show " + "exp(" * 500 + "x" + ")" * 500 + " > 0",
        "show " + "(" * 20_000 + "x > 0" + ")" * 20_000,
        "show " + "-" * 50_000 + "x = x",
        "show " + "x + " * 50_000 + "x = x",
        "show " + r"\sum_{i=1}^2 i " * 50 + "= x",
        "events " + ", ".join(f"A{index}" for index in range(100)),
    ],
    ids=range(9),
)
def test_line_past_a_limit_is_refused(line):
    with pytest.raises(DerivationError) as caught:
        check_text(f"real x\n{line}\nshow x = x")
    assert [error.location.line for error in caught.value.errors] == [2]


@pytest.mark.parametrize("function", ["", "abs", "ln"])
def test_nesting_at_the_limit_is_read(function):
    (_, line) = read_text("real x\nshow " + f"{function}(1 + " * 99 + "x" + ")" * 99 + " > 0")
    assert line.latex.count("1 +") == 99


def test_oversized_file_is_refused(tmp_path):
    path = tmp_path / "large.proof"
    path.write_text("show 1 = 1\n" + "# remark\n" * 300_000)
    with pytest.raises(InputError, match="2,000,000"):
        check_file(path)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGKILL")
def test_killed_worker_is_reported_by_its_signal(monkeypatch):
    receive_response, kill_points = Worker.receive_response, [False, True]

    def receive_or_kill(worker):
        if kill_points and kill_points.pop(0):
            worker.process.kill()
            worker.process.stdout.read()
        return receive_response(worker)

    monkeypatch.setattr(Worker, "receive_response", receive_or_kill)
    first, second = check_text("real x\nshow x = x\nshow x + 1 > x")
    assert (first.verdict, second.verdict) == ("unknown", "proved")
    assert "SIGKILL" in first.reason


def test_windows_broken_pipe_error_is_not_raised():
    worker = Worker()
    with worker.process.stdin:
        worker.process.stdin = Mock(**{"write.side_effect": OSError(errno.EINVAL, "")})
        worker.send_request("request")
        assert worker.process.stdin.write.called
        worker.stop()


def test_long_chain_of_definitions_is_checked():
    definitions = "".join(f"let x{i + 1} = (x{i} + x{i}) / 2\n" for i in range(1500))
    assert check_text(f"real x0\n{definitions}show x1500 = x0")[0].verdict == "proved"


def test_timeout_in_library_call_affects_only_its_step():
    expression = (
        "(x^9999 + y^9999 + x * y + 1)^9 / (x^9998 - y^9997 + 3)^9 + (x^9973 - y^9967 - 5)^-7"
    )
    steps = check_text(f"positive x, y\nshow x > 0\nshow {expression} > 0\nshow y < 0", seconds=0.3)
    assert [step.verdict for step in steps] == ["proved", "unknown", "refuted"]
    assert "0.3 s" in steps[1].reason


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot fork")
def test_run_with_timeout_stops_infinite_loop():
    assert run_with_timeout(lambda: sum(range(10**15)), 0.05) is None
    assert run_with_timeout(lambda: 7, 5) == 7


def test_nothing_is_proved_from_assumptions_that_may_be_contradictory():
    # The x that meets this is too large for any interval to hold.
    (step,) = check_text(
        "real x\nassume ln(ln(ln(x^2 + x^3))) = exp(exp(50))\nshow x = x", seconds=0.5
    )
    assert step.verdict == "unknown"


@pytest.mark.parametrize("executor", [ProcessPoolExecutor, ThreadPoolExecutor])
def test_concurrent_checks_are_independent(executor):
    texts = [f"real x\nshow x^2 + {n} > 1" for n in range(4)]
    check_text(texts[0])
    with executor(2) as pool:
        verdicts = [steps[0].verdict for steps in pool.map(check_text, texts)]
    assert verdicts == ["refuted", "refuted", "proved", "proved"]
    assert check_text(texts[3])[0].verdict == "proved"
