"""A subject in a subprocess. Whatever it does, the oracle neither blocks nor leaves it running."""

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from io import BufferedReader
from queue import Empty, SimpleQueue
from threading import Thread
from typing import IO

import psutil

from oddsproof.common.errors import InputError
from oddsproof.common.formatting import escape_unprintable
from oddsproof.oracle.errors import SubjectCrashError, SubjectTimeoutError
from oddsproof.oracle.protocol import format_excerpt, parse_line
from oddsproof.oracle.requests import Json
from oddsproof.oracle.subjects.cleanup import defer_signals

MAX_LINE_BYTES = 2**20
MAX_UNREAD_LINES = 16
MAX_BLANK_LINES = 1000
MAX_STDERR_BYTES = 2000
EXIT_TIMEOUT_SECONDS = 3.0
POLL_INTERVAL_SECONDS = 0.2
EXTRA_LINE_TIMEOUT_SECONDS = 0.02


class SubprocessSubject:
    """Starts the command on the first request, and again after a crash or a timeout."""

    def __init__(self, command: Sequence[str], timeout: float) -> None:
        self._command, self._timeout = list(command), timeout
        self._process: _Process | None = None
        self._last_process: _Process | None = None

    def send_request(self, message: Json) -> object:
        if self._process is None:
            with defer_signals():
                self._process = self._last_process = _Process(self._command)
        try:
            return parse_line(self._process.exchange_line(json.dumps(message), self._timeout))
        except BaseException:
            self._process.kill()
            self._process = None
            raise

    def get_stderr_tail(self) -> str:
        return (
            self._last_process.stderr_tail.decode(errors="replace").strip()
            if self._last_process
            else ""
        )

    def close(self) -> list[str]:
        process, self._process = self._process, None
        if process is None:
            return []
        try:
            notes = process.wait_for_exit()
        finally:
            orphan_count = process.kill()
        if orphan_count and process.has_exited_normally:
            notes.append(
                f"It left {orphan_count} of its child processes running; they were stopped."
            )
        return notes


class _Process:
    """Each pipe has a thread, so that a full or unread pipe blocks only that thread."""

    def __init__(self, command: list[str]) -> None:
        pipe = subprocess.PIPE
        try:
            self._child = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
            )
        except OSError as error:
            raise InputError(
                f"{escape_unprintable(command[0])}: cannot be started: {error.strerror}"
            ) from error
        self.stderr_tail = b""
        self.has_exited_normally = False
        self._request_count = 0
        self._descendants: set[psutil.Process] = set()
        self._requests: SimpleQueue[bytes] = SimpleQueue()  # empty bytes close the input
        self._lines: SimpleQueue[bytes] = SimpleQueue()  # empty bytes mark the end of the output
        self._stderr_thread = Thread(
            target=self._read_stderr, args=[self._child.stderr], daemon=True
        )
        self._stderr_thread.start()
        Thread(target=self._write_requests, args=[self._child.stdin], daemon=True).start()
        Thread(target=self._read_lines, args=[self._child.stdout], daemon=True).start()

    def exchange_line(self, request: str, timeout: float) -> bytes:
        # Detect a second line after the first answer, before the answers get out of sync.
        extra_line_timeout = EXTRA_LINE_TIMEOUT_SECONDS if self._request_count == 1 else 0
        with suppress(Empty):
            raise SubjectCrashError(
                self._describe_extra_line(self._lines.get(timeout=extra_line_timeout))
            )
        self._request_count += 1
        self._requests.put(request.encode() + b"\n")
        line = self._wait_for_line(timeout)
        if line is None:
            raise SubjectTimeoutError(
                f"no answer came within {timeout:g} s{self._describe_timeout()}"
            )
        if not line:
            raise SubjectCrashError(f"it {self._describe_exit()} without answering")
        if len(line) == MAX_LINE_BYTES:
            raise SubjectCrashError(
                f"it flooded its output with a line of over {MAX_LINE_BYTES} bytes"
            )
        return line

    def wait_for_exit(self) -> list[str]:
        """Close the input, and return notes unless the process then exits with status 0."""
        self._close_input()
        try:
            status = self._child.wait(EXIT_TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            return [f"It was still running {EXIT_TIMEOUT_SECONDS:g} s after its input closed."]
        self.has_exited_normally = True
        return [f"It {self._describe_exit()} when its input closed."] if status else []

    def kill(self) -> int:
        """Kill the process and its descendants, and return how many descendants were running."""
        self._record_descendants()
        orphan_count = 0
        for process in self._descendants:
            with suppress(psutil.Error):
                orphan_count += process.status() != psutil.STATUS_ZOMBIE
                process.kill()
        if sys.platform != "win32":
            with suppress(OSError):  # the group holds orphans too
                os.killpg(self._child.pid, signal.SIGKILL)
        self._child.kill()
        self._child.wait()
        self._requests.put(b"")
        self._stderr_thread.join(POLL_INTERVAL_SECONDS)
        return orphan_count

    def _wait_for_line(self, timeout: float) -> bytes | None:
        deadline = time.monotonic() + timeout
        while (remaining_seconds := deadline - time.monotonic()) > 0:
            # A descendant can keep the pipe open after the process exits, so poll the process too.
            has_exited = self._child.poll() is not None
            try:
                return self._lines.get(timeout=min(remaining_seconds, POLL_INTERVAL_SECONDS))
            except Empty:
                if has_exited:
                    return b""
        return None

    def _describe_extra_line(self, line: bytes) -> str:
        if not line:
            return (
                f"it {self._describe_exit()} after an answer; one process must serve many requests"
            )
        text = format_excerpt(line.decode(errors="replace").strip())
        return f"it printed {text} after its answer; each request gets exactly one line"

    def _describe_timeout(self) -> str:
        self._close_input()
        if self._wait_for_line(1.0):
            return (
                ", but one came when its input closed: read a line at a time, end each answer "
                "with a newline, and flush it"
            )
        return "; if it is only slow, raise --timeout"

    def _describe_exit(self) -> str:
        try:
            status = self._child.wait(1.0)
        except subprocess.TimeoutExpired:
            return "closed its output"
        if status < 0:
            return f"was killed by signal {-status} ({signal.strsignal(-status)})"
        return f"exited with status {status}"

    def _close_input(self) -> None:
        self._record_descendants()  # after the process exits, they cannot be traced to it
        self._requests.put(b"")

    def _record_descendants(self) -> None:
        if self._child.poll() is None:
            with suppress(psutil.Error):
                self._descendants.update(psutil.Process(self._child.pid).children(recursive=True))

    def _write_requests(self, stream: IO[bytes]) -> None:
        with suppress(OSError), stream:
            for request in iter(self._requests.get, b""):
                stream.write(request)
                stream.flush()

    def _read_lines(self, stream: IO[bytes]) -> None:
        blank_line_count = 0
        with stream:
            while self._lines.qsize() < MAX_UNREAD_LINES and (
                line := stream.readline(MAX_LINE_BYTES)
            ):
                blank_line_count = blank_line_count + 1 if line.isspace() else 0
                if not 0 < blank_line_count < MAX_BLANK_LINES:
                    self._lines.put(line)
        self._lines.put(b"")

    def _read_stderr(self, stream: BufferedReader) -> None:
        with stream:
            while chunk := stream.read1(2**16):
                self.stderr_tail = (self.stderr_tail + chunk)[-MAX_STDERR_BYTES:]
