"""`conform` leaves no process, file or changed setting behind."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from oddsproof import conform

ADAPTER = [sys.executable, str(Path(__file__).parents[2] / "examples" / "plain_python.py")]
COMMAND = [sys.executable, "-m", "oddsproof", "conform"]
LIBRARY_CALL = [sys.executable, "-c", "import sys, oddsproof; oddsproof.conform(sys.argv[1:])"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")


@contextmanager
def start_with_hanging_subject(command, directory):
    """Yield the oracle's process once its subject runs, and assert that the subject ends too."""
    pid_file = directory / "pid"
    subject = ["sh", "-c", 'echo $$ > "$0"; exec sleep 60', pid_file]

    def reset_signals():  # the test run itself may be under nohup or in the background
        for number in (signal.SIGHUP, signal.SIGQUIT):
            signal.signal(number, signal.SIG_DFL)

    with subprocess.Popen([*command, *subject], cwd=directory, preexec_fn=reset_signals) as oracle:
        while oracle.poll() is None and not (pid_file.exists() and pid_file.read_text()):
            time.sleep(0.02)
        yield oracle
    assert not psutil.pid_exists(int(pid_file.read_text()))


@posix_only
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1"])
def test_command_on_terminating_signal_kills_subject(name, tmp_path):
    with start_with_hanging_subject([*COMMAND, "--"], tmp_path) as oracle:
        oracle.send_signal(signal.Signals[name])
    assert oracle.returncode == 128 + signal.Signals[name]


@posix_only
def test_command_under_nohup_ignores_hangup(tmp_path):
    with start_with_hanging_subject(["nohup", *COMMAND, "--"], tmp_path) as oracle:
        oracle.send_signal(signal.SIGHUP)
        oracle.terminate()
    assert oracle.returncode == 128 + signal.SIGTERM


@posix_only
def test_library_call_on_hangup_kills_subject_and_dies_by_signal(tmp_path):
    with start_with_hanging_subject(LIBRARY_CALL, tmp_path) as oracle:
        oracle.send_signal(signal.SIGHUP)
    assert oracle.returncode == -signal.SIGHUP


def test_library_call_in_any_thread_keeps_signal_handlers():
    handler = signal.getsignal(signal.SIGTERM)
    assert conform(ADAPTER, only="replay/one-row").passed
    with ThreadPoolExecutor() as pool:
        assert pool.submit(conform, ADAPTER, only="replay/one-row").result().passed
    assert signal.getsignal(signal.SIGTERM) is handler


def test_command_leaves_working_directory_empty(tmp_path):
    command = [*COMMAND, "--only", "replay/generated", "--", *ADAPTER]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert list(tmp_path.iterdir()) == []
