"""Checking claims in worker processes."""

import multiprocessing
import signal
import traceback
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool

from oddsproof.evidence import Claim, Finding, RunConfig, Verdict
from oddsproof.ledger.entry import Entry
from oddsproof.ledger.selection import MODULES, load_module_claims

type _Batch = deque[tuple[str, str]]
"""The (module, claim id) pairs of one module. They share caches, so one worker starts on them."""


def check_claim(claim: Claim, config: RunConfig) -> Finding:
    """Check one claim in this process. An exception becomes the verdict `error`."""
    try:
        return claim.evidence(config)
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        location = f"{frame.filename}, line {frame.lineno}"
        return Finding(Verdict.ERROR, f"The check crashed: {error!r} ({location}).")


def verify_claims(
    claims: Sequence[Claim],
    config: RunConfig,
    jobs: int = 1,
    on_progress: Callable[[float], None] = lambda progress: None,
) -> list[Entry]:
    """Check `claims` in `jobs` processes. A claim that kills its worker affects no other."""
    selected_ids = {claim.id for claim in claims}
    batches = (
        deque((name, claim.id) for claim in load_module_claims(name) if claim.id in selected_ids)
        for name in MODULES
    )
    pending = deque(batch for batch in batches if batch)
    running: dict[Future[Finding], tuple[ProcessPoolExecutor, _Batch]] = {}
    findings: dict[str, Finding] = {}

    def steal_claim() -> _Batch:
        """Take the last waiting claim of the longest batch, so that no worker idles."""
        batch: _Batch = max((batch for _, batch in running.values()), key=len, default=deque())
        return deque([batch.pop()] if len(batch) > 1 else [])

    def submit_next(worker: ProcessPoolExecutor, batch: _Batch) -> None:
        if batch := batch or (pending.popleft() if pending else steal_claim()):
            running[worker.submit(_check_claim_by_id, *batch[0], config)] = worker, batch
        else:
            worker.shutdown()

    try:
        for _ in range(min(jobs, len(pending))):
            submit_next(_start_worker(), deque())
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                worker, batch = running.pop(future)
                _, claim_id = batch.popleft()
                try:
                    findings[claim_id] = future.result()
                except BrokenProcessPool:
                    findings[claim_id] = Finding(Verdict.ERROR, "The check's process was killed.")
                    worker = _start_worker()
                submit_next(worker, batch)
                on_progress(len(findings) / len(selected_ids))
    finally:
        for worker, _ in running.values():
            worker.terminate_workers()
    return [Entry(claim, findings[claim.id]) for claim in claims]


def _start_worker() -> ProcessPoolExecutor:
    # The parent handles Ctrl-C.
    ignore_interrupts = (signal.SIGINT, signal.SIG_IGN)
    context = multiprocessing.get_context("spawn")
    return ProcessPoolExecutor(1, context, initializer=signal.signal, initargs=ignore_interrupts)


def _check_claim_by_id(module: str, claim_id: str, config: RunConfig) -> Finding:
    claim = next(claim for claim in load_module_claims(module) if claim.id == claim_id)
    return check_claim(claim, config)
