"""Cleanup of a subject's processes when this process is signalled or finishes."""

import ctypes
import signal
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

import psutil

PR_SET_CHILD_SUBREAPER = 36


def _get_signals(names: str) -> set[int]:
    """Return the numbers of the named signals that this platform has."""
    return {getattr(signal, name) for name in names.split() if hasattr(signal, name)}


SHUTDOWN_SIGNALS = _get_signals("SIGHUP SIGTERM SIGQUIT SIGBREAK")
TERMINATING_SIGNALS = (
    set(map(int, signal.valid_signals()))
    - _get_signals("SIGKILL SIGSTOP")  # cannot be caught
    - _get_signals("SIGCHLD SIGCONT SIGINFO SIGTSTP SIGTTIN SIGTTOU SIGURG SIGWINCH")  # not fatal
    - _get_signals("SIGBUS SIGFPE SIGILL SIGSEGV")  # the faulting instruction would run again
)


@contextmanager
def exit_on_signal(signals: Iterable[int], *, redeliver: bool) -> Iterator[None]:
    """Raise `SystemExit` in the block on any of `signals`, so that its `finally` clauses run.

    A signal that is ignored, as under nohup, or that has a handler is left alone. With `redeliver`,
    the signal then kills the process, even if the caller would have caught `SystemExit`.
    """
    received: list[int] = []

    def handle_signal(number: int, _: object) -> None:
        if not received:  # a second signal must not interrupt the cleanup
            received.append(number)
            sys.exit(128 + number)

    numbers = [n for n in signals if _is_main_thread() and signal.getsignal(n) is signal.SIG_DFL]
    try:
        for number in numbers:
            signal.signal(number, handle_signal)
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
        if received and redeliver:
            signal.raise_signal(received[0])


@contextmanager
def defer_signals() -> Iterator[None]:
    """Run Python's signal handlers after the block, so that it cannot lose a process it starts."""
    received: list[int] = []
    numbers = TERMINATING_SIGNALS if _is_main_thread() else set()
    handlers = {n: handler for n in numbers if callable(handler := signal.getsignal(n))}
    try:
        for number in handlers:
            signal.signal(number, lambda number, _: received.append(number))
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for number in received:
            signal.raise_signal(number)


def _is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


@contextmanager
def terminate_descendants_on_exit() -> Iterator[None]:
    """Kill every process that the block starts, however it ends. On Linux, daemons too.

    This changes process-wide settings, so it is for the command and not for a library call.
    """
    existing = set(psutil.Process().children(recursive=True))
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    with exit_on_signal(TERMINATING_SIGNALS, redeliver=False):
        try:
            yield
        finally:
            orphans = set(psutil.Process().children(recursive=True)) - existing
            for orphan in orphans:
                with suppress(psutil.Error):
                    orphan.kill()
            psutil.wait_procs(orphans, timeout=1)
