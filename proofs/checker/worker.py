"""The worker process, which does the checking, so that a limit on time or memory can end it.

It reads pickled requests from its parent. It responds once when it has elaborated the statements,
three times for each step (the verdict, the Coq theorem, the hint), and three times for the
assumptions that no step follows.
"""

import errno
import os
import pickle
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from oddsproof.proofs.checker.client import StepFields
from oddsproof.proofs.checker.results import Verdict
from oddsproof.proofs.checker.session import Session
from oddsproof.proofs.language.syntax import SourceError, Statement
from oddsproof.proofs.trusted.terms import ExpressionTooLargeError
from oddsproof.proofs.trusted.time_limits import set_cpu_limit

MAX_MEMORY_BYTES = 4 * 2**30


def _generate_responses(
    statements: Sequence[Statement], first_index: int, seconds: float, export_name: str | None
) -> Iterator[StepFields]:
    _set_step_limit(max(seconds, 10))
    session = Session(statements)
    export_step = _create_exporter(session, statements, export_name, seconds)
    yield {}
    for index in range(first_index, len(session.goals)):
        _set_step_limit(seconds)
        response_count = 0
        try:
            for response in session.check_step(index, seconds):
                response_count += 1
                yield response
                if response_count == 1:
                    response = export_step(index)
                    response_count += 1
                    yield response
        except SourceError, MemoryError:
            raise
        except Exception as error:
            reason = f"the checker met an internal error: {error!r}"
            if isinstance(error, ExpressionTooLargeError | RecursionError):
                reason = "its expressions are too large to work with"
            yield from [{"verdict": Verdict.UNKNOWN, "reason": reason}, {}, {}][response_count:]
    _set_step_limit(seconds)
    with suppress(ExpressionTooLargeError):
        session.find_witness(session.final_context, seconds / 2)
    yield from ({}, {}, {})


def _create_exporter(
    session: Session, statements: Sequence[Statement], export_name: str | None, seconds: float
) -> Callable[[int], StepFields]:
    """Return a function that exports a checked step, unless `export_name` is None."""
    if export_name is None:
        return lambda _: {}
    from oddsproof.proofs.export.exporter import MIN_EXPORT_SECONDS, Exporter

    exporter, kernel = Exporter(statements, export_name), session.decider.prover.kernel

    def export_step(index: int) -> StepFields:
        limit = max(seconds, MIN_EXPORT_SECONDS)
        _set_step_limit(2 * limit)
        export = exporter.export_step(index, session.outcomes[index], kernel.theorems, limit)
        return {"coq_export": export}

    return export_step


def _set_step_limit(seconds: float) -> None:
    """Set a hard limit just above `seconds`, for a library call that cannot poll the deadline."""
    set_cpu_limit(seconds * 1.1 + 0.5)


def serve_requests() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Idle threads would count against the limits.
    if sys.platform == "linux":
        import resource

        hard_limit = resource.getrlimit(resource.RLIMIT_AS)[1]
        limit = (
            MAX_MEMORY_BYTES
            if hard_limit == resource.RLIM_INFINITY
            else min(hard_limit, MAX_MEMORY_BYTES)
        )
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    while True:
        _set_step_limit(1e6)  # On Windows the clock runs while this process waits.
        try:
            for response in _generate_responses(*pickle.load(sys.stdin.buffer)):
                _send_response(response)
        except SourceError as error:
            _send_response(error)
        except EOFError:
            return
        except MemoryError:
            os._exit(errno.ENOMEM)
        except Exception as error:
            import traceback

            _send_response(RuntimeError("".join(traceback.format_exception(error))))


def _send_response(response: object) -> None:
    pickle.dump(response, sys.stdout.buffer)
    sys.stdout.buffer.flush()
