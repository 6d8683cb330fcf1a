"""The parent's side of the worker processes: start one, send it statements, and read verdicts."""

import atexit
import errno
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from oddsproof.common.errors import InputError, is_broken_pipe
from oddsproof.proofs.checker.results import Verdict

if TYPE_CHECKING:
    from oddsproof.proofs.language.syntax import Statement

# faulthandler ends the process with status 1 on Windows, which has no CPU timer.
_TIMEOUT_EXIT_CODE = 1 if sys.platform == "win32" else -signal.SIGPROF
_WORKER_CODE = (
    "import sys; sys.path[:] = sys.argv[1:]; "
    "from oddsproof.proofs.checker.worker import serve_requests; serve_requests()"
)

type StepFields = dict[str, Any]
"""The fields of a `Step` that the worker fills in."""


class Worker:
    def __init__(self) -> None:
        self.parent_pid = os.getpid()
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _WORKER_CODE, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        atexit.register(self.stop)

    @property
    def is_running(self) -> bool:
        return self.process.returncode is None

    def send_request(self, request: object) -> None:
        assert self.process.stdin
        with _suppress_broken_pipe():
            pickle.dump(request, self.process.stdin)
            self.process.stdin.flush()

    def receive_response(self) -> StepFields | None:
        """Return the next response, or None if the worker has exited."""
        assert self.process.stdout
        try:
            response: StepFields | Exception = pickle.load(self.process.stdout)
        except EOFError, pickle.UnpicklingError:
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(timeout=5)  # `stop` would replace its exit code.
            self.stop()
            return None
        if isinstance(response, Exception):
            raise response
        return response

    def describe_exit(self, timeout_seconds: float) -> str:
        exit_code = self.process.returncode
        if exit_code == _TIMEOUT_EXIT_CODE:
            return f"it reached the limit of {timeout_seconds:g} s"
        if exit_code == errno.ENOMEM:
            return "it reached the limit of memory"
        if exit_code == -signal.SIGABRT:
            return "the checker's process aborted, as FLINT does when it is out of memory"
        if -exit_code in signal.Signals:
            return f"the checker's process was killed by {signal.Signals(-exit_code).name}"
        return f"the checker's process exited with status {exit_code}"

    def stop(self) -> None:
        atexit.unregister(self.stop)
        if self.parent_pid == os.getpid():
            with _suppress_broken_pipe(), self.process:
                self.process.kill()


_idle_workers: list[Worker] = []


def prestart_worker() -> None:
    """Have an idle worker, which imports its libraries while the caller parses."""
    _idle_workers.append(_acquire_worker())


def _acquire_worker() -> Worker:
    """Return an idle worker or a new one. A forked process does not use its parent's."""
    with suppress(IndexError):
        while True:
            worker = _idle_workers.pop()
            if worker.parent_pid == os.getpid() and worker.process.poll() is None:
                return worker
    return Worker()


def check_statements(
    statements: Sequence[Statement], timeout_seconds: float, export_name: str | None = None
) -> list[StepFields]:
    """Check the steps of one scope. If a worker exits, a new one continues from the next step.

    Unless `export_name` is None, also export each step to Coq, as a step of the file of that name.
    """
    from oddsproof.proofs.language.syntax import Show, SourceError

    step_count = sum(isinstance(statement, Show) for statement in statements)
    results: list[StepFields] = []
    while len(results) <= step_count:  # The last is for the assumptions that no step follows.
        worker = _acquire_worker()
        try:
            worker.send_request((statements, len(results), timeout_seconds, export_name))
            if worker.receive_response() is None:
                reason = worker.describe_exit(max(timeout_seconds, 10))
                raise SourceError.from_node(statements[0], f"this could not be read: {reason}")
            while len(results) <= step_count and worker.is_running:
                if (fields := worker.receive_response()) is None:
                    reason = worker.describe_exit(timeout_seconds)
                    results.append({"verdict": Verdict.UNKNOWN, "reason": reason})
                else:
                    for _ in range(2):
                        fields |= (worker.is_running and worker.receive_response()) or {}
                    results.append(fields)
        except BaseException as error:
            if not isinstance(error, InputError):  # Its responses would be read as the next file's.
                worker.stop()
            raise
        finally:
            _idle_workers.append(worker)
    return results[:step_count]


@contextmanager
def _suppress_broken_pipe() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if not is_broken_pipe(error):
            raise
