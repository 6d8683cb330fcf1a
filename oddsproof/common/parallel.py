"""Run chunks of work on local threads or on a Dask cluster, with the same results."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakSet

from oddsproof.common.errors import InputError
from oddsproof.common.validation import validate_integer

if TYPE_CHECKING:
    from distributed import Client

type Steps[Result] = Generator[float, None, Result]
"""The work on a chunk. Every few milliseconds it yields the amount done since the last yield."""
type Progress = Callable[[float], None]
type Scheduler = str | Client
"""A Dask scheduler's address, or a connected client, which is left open."""

MAX_JOBS = 1024
CONNECT_TIMEOUT_SECONDS = 10
NO_WORKER_TIMEOUT_SECONDS = 15  # long enough for Dask to restart a killed worker
_POLL_INTERVAL_SECONDS = 0.1


def resolve_thread_count(jobs: int | None) -> int:
    """Return `jobs`, validated, or for None the number of CPUs available to this process."""
    if jobs is None:
        return os.process_cpu_count() or 1
    return validate_integer("jobs", jobs, 1, MAX_JOBS)


def run_chunks[Chunk, Result](
    work: Callable[[Chunk], Steps[Result]],
    chunks: Iterable[Chunk],
    *,
    total: float,
    jobs: int | None = None,
    scheduler: Scheduler | None = None,
    on_progress: Progress | None = None,
) -> Generator[Result]:
    """Yield each chunk's result in order, with at most four chunks pending for each thread.

    `total` is the sum of the steps of all chunks. `on_progress` receives the fraction done, in the
    caller's thread. An exception, or Ctrl-C, cancels the other chunks at their next step.
    """
    tracker = _ProgressTracker(total, on_progress)
    with (
        _open_thread_executor(resolve_thread_count(jobs), tracker)
        if scheduler is None
        else _open_cluster_executor(scheduler)
    ) as executor:
        pending: deque[Any] = deque()
        for chunk in chunks:
            pending.append(executor.submit(work, chunk))
            if len(pending) > 4 * max(executor.poll_thread_count(), 1):
                yield _wait_for_result(pending.popleft(), executor, tracker)
        while pending:
            yield _wait_for_result(pending.popleft(), executor, tracker)


class _Executor(NamedTuple):
    submit: Callable[..., Any]
    """Maps (work, chunk) to a future of the result and the progress not yet tracked."""
    poll_thread_count: Callable[[], int]
    """Raises `InputError` if the executor can no longer run chunks."""


class _ProgressTracker:
    """A thread-safe sum of the work done."""

    def __init__(self, total: float, on_progress: Progress | None) -> None:
        self._total, self._on_progress = total, on_progress
        self._completed, self._lock = 0.0, threading.Lock()

    def add_progress(self, amount: float) -> None:
        with self._lock:
            self._completed += amount

    def report_progress(self) -> None:
        if self._on_progress:
            self._on_progress(min(self._completed / self._total, 1.0))


def _wait_for_result(future: Any, executor: _Executor, tracker: _ProgressTracker) -> Any:
    while True:
        try:
            result, untracked_amount = future.result(timeout=_POLL_INTERVAL_SECONDS)
        except TimeoutError:
            pass
        else:
            tracker.add_progress(untracked_amount)
            tracker.report_progress()
            return result
        executor.poll_thread_count()
        tracker.report_progress()


def _run_steps[Result](steps: Steps[Result], on_step: Progress) -> Result:
    while True:
        try:
            on_step(next(steps))
        except StopIteration as stop:
            result: Result = stop.value
            return result


@contextmanager
def _open_thread_executor(thread_count: int, tracker: _ProgressTracker) -> Iterator[_Executor]:
    from concurrent.futures import CancelledError, ThreadPoolExecutor  # `predict` never needs them

    cancelled, pool = threading.Event(), ThreadPoolExecutor(thread_count)

    def on_step(amount: float) -> None:
        if cancelled.is_set():
            raise CancelledError
        tracker.add_progress(amount)

    try:
        yield _Executor(
            lambda work, chunk: pool.submit(lambda: (_run_steps(work(chunk), on_step), 0.0)),
            lambda: thread_count,
        )
    finally:
        cancelled.set()
        pool.shutdown(cancel_futures=True)


def _connect_client(scheduler: Scheduler) -> AbstractContextManager[Any]:
    """Return a context manager that closes the client only if it was created here."""
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("scheduler requires Dask: install the extra oddsproof[dask]") from error
    if isinstance(scheduler, Client):
        if scheduler.status != "running" or scheduler.asynchronous:
            raise InputError(f"scheduler must be an open, synchronous Client, got {scheduler!r}")
        return nullcontext(scheduler)
    if not isinstance(scheduler, str) or not scheduler.strip():  # Dask would start a new cluster
        raise InputError(f"scheduler must be a non-empty address or a Client, got {scheduler!r}")
    try:
        return Client(scheduler, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {scheduler!r}: {error}") from error


@contextmanager
def _open_cluster_executor(scheduler: Scheduler) -> Iterator[_Executor]:
    with _connect_client(scheduler) as client:
        from concurrent.futures import CancelledError

        from distributed import KilledWorker

        description = f"the Dask cluster at {client.scheduler.address!r}"
        futures: WeakSet[Any] = WeakSet()
        last_worker_time = time.monotonic()

        def submit_chunk(work: Callable[[Any], Steps[Any]], chunk: object) -> Any:
            futures.add(future := client.submit(_run_on_worker, work, chunk, pure=False))
            return future

        def poll_thread_count() -> int:
            nonlocal last_worker_time
            if client.status != "running":
                raise CancelledError("the connection to the scheduler was lost")
            try:
                thread_count: int = sum(client.nthreads().values())
            except OSError as error:
                raise CancelledError(error) from error
            if thread_count:
                last_worker_time = time.monotonic()
            elif time.monotonic() - last_worker_time > NO_WORKER_TIMEOUT_SECONDS:
                raise InputError(
                    f"{description} has had no workers for {NO_WORKER_TIMEOUT_SECONDS:g} seconds; "
                    "start one with `dask worker ADDRESS`"
                )
            return thread_count

        try:
            yield _Executor(submit_chunk, poll_thread_count)
        except (CancelledError, KilledWorker) as error:
            raise InputError(f"{description} failed: {error}") from error
        finally:
            for future in list(futures):  # a traceback would keep them running on an open client
                future.release()


def _run_on_worker[Chunk, Result](
    work: Callable[[Chunk], Steps[Result]], chunk: Chunk
) -> tuple[Result, float]:
    """Return a chunk's result and the sum of its steps."""
    from concurrent.futures import CancelledError

    from distributed import Reschedule, Status, get_worker

    worker, completed = get_worker(), 0.0
    task = worker.state.tasks[worker.get_current_task()]

    def on_step(amount: float) -> None:
        nonlocal completed
        completed += amount
        # Dask does not interrupt a running task, even when its worker shuts down.
        if task.state == "cancelled":
            raise CancelledError
        if worker.status in (Status.closing, Status.closed):
            raise Reschedule

    return _run_steps(work(chunk), on_step), completed
