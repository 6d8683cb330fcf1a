"""CPU time limits that also interrupt FLINT and z3, and do not depend on the machine's load."""

import os
import pickle
import signal
import sys
import time
from collections.abc import Callable


def get_cpu_time() -> float:
    """Return the CPU seconds used by this process and its terminated children."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def set_cpu_limit(seconds: float) -> None:
    """Terminate this process after `seconds` more CPU time. Each call replaces the last."""
    if sys.platform == "win32":
        import faulthandler

        faulthandler.dump_traceback_later(seconds, exit=True)
    else:
        signal.setitimer(signal.ITIMER_PROF, seconds)


def run_with_timeout[Result](function: Callable[[], Result], seconds: float) -> Result | None:
    """Return `function()`, or None on timeout. Windows cannot fork, so it has no timeout."""
    if sys.platform == "win32":
        return function()
    read_descriptor, write_descriptor = os.pipe()
    if not (child_pid := os.fork()):
        try:
            set_cpu_limit(seconds)
            with os.fdopen(write_descriptor, "wb") as pipe:
                pickle.dump(function(), pipe)
            os._exit(0)
        finally:
            os._exit(1)
    os.close(write_descriptor)
    with os.fdopen(read_descriptor, "rb") as pipe:
        payload = pipe.read()
    return None if os.waitpid(child_pid, 0)[1] else pickle.loads(payload)
