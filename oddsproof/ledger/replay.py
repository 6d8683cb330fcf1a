"""Replay the proof steps of the ledger in Coq."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

from oddsproof.common.formatting import format_count
from oddsproof.evidence import Derivation, DerivationLine
from oddsproof.ledger.entry import Entry
from oddsproof.proofs.export.replay import get_coq_version, replay_theorems
from oddsproof.proofs.export.sources import CoqExport, CoqTheorem


class ReplayReport(NamedTuple):
    """The counts are of distinct theorems, since claims share steps."""

    entries: list[Entry]
    accepted_count: int
    rejected_count: int

    def format_summary(self) -> str:
        replayed = format_count(sum(bool(entry.replayed) for entry in self.entries), "claim")
        theorems = format_count(self.accepted_count, "theorem")
        lines = [f"{e.id} is not replayed: {e.coq_reason}." for e in self.entries if e.coq_reason]
        return "\n".join([*lines, f"Coq {get_coq_version()} replayed {replayed}, with {theorems}."])


def replay_entries(entries: Sequence[Entry], jobs: int) -> ReplayReport:
    """Run Coq in `jobs` processes. `entries` come from a run with `RunConfig.replay`."""
    steps = [_list_steps(entry) for entry in entries]
    exports = [export for pairs in steps for _, export in pairs]
    theorems = list(dict.fromkeys(t for e in exports for t in (e.witness, e.theorem) if t))
    with ThreadPoolExecutor(jobs) as executor:
        results = executor.map(replay_theorems, _split_evenly(theorems, jobs))
        failures = {theorem: reason for result in results for theorem, reason in result.items()}
    updated = []
    for entry, pairs in zip(entries, steps, strict=True):
        reasons = [
            f"{line.text}: {r}"
            for line, export in pairs
            if (r := export.describe_failure(failures))
        ]
        is_replayed = not reasons if pairs else None
        updated.append(replace(entry, replayed=is_replayed, coq_reason=next(iter(reasons), None)))
    return ReplayReport(updated, sum(t not in failures for t in theorems), len(failures))


def _list_steps(entry: Entry) -> list[tuple[DerivationLine, CoqExport]]:
    derivations = (item for item in entry.finding.exhibits if isinstance(item, Derivation))
    lines = (line for derivation in derivations for line in derivation.lines if line.verdict)
    return [(line, line.coq_export or CoqExport()) for line in lines]


def _split_evenly(theorems: Sequence[CoqTheorem], count: int) -> list[list[CoqTheorem]]:
    """Split into runs of about equal text size, so that a theorem stays with its dependencies."""
    batches: list[list[CoqTheorem]] = [[] for _ in range(count)]
    total, offset = sum(len(theorem.proof) for theorem in theorems), 0
    for theorem in theorems:
        batches[offset * count // total].append(theorem)
        offset += len(theorem.proof)
    return batches
