"""Write the Coq file of checked steps, replay it, and record the results in the steps."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from oddsproof.common.files import validate_output_path, write_file
from oddsproof.common.formatting import format_count
from oddsproof.proofs.checker.results import OutputPath, Step
from oddsproof.proofs.export.replay import find_compiler, get_coq_version, replay_theorems
from oddsproof.proofs.export.sources import CoqExport, CoqFile


def validate_options(
    coq: OutputPath, replay: bool, inputs: Iterable[str | os.PathLike[str]]
) -> None:
    """Raise InputError if `coq` cannot be written, or if `replay` is set and Coq is missing."""
    if coq is not None:
        validate_output_path(Path(coq), (".v",), inputs)
    if replay:
        find_compiler()


def export_steps(steps: Sequence[Step], coq: OutputPath, replay: bool) -> list[Step]:
    """Write the file `coq` unless it is None. Return `steps` with their Coq fields."""
    exports = [step.coq_export or CoqExport() for step in steps]
    file = CoqFile(theorem for export in exports for theorem in (export.witness, export.theorem))
    if coq is not None:
        write_file(Path(coq), file.format_source())
    failures = replay_theorems(list(file.names)) if replay else {}
    results = []
    for step, export in zip(steps, exports, strict=True):
        theorem, witness, reason = export.theorem, export.witness, export.describe_failure(failures)
        results.append(
            replace(
                step,
                coq_theorem=theorem and file.names[theorem],
                coq_reason=reason,
                coq_witness=witness and file.names[witness],
                replayed=not reason if replay else None,
            )
        )
    return results


def summarize_export(steps: Sequence[Step]) -> str:
    total = format_count(len(steps), "step")
    if all(step.replayed is None for step in steps):
        return f"{sum(bool(step.coq_theorem) for step in steps)} of {total} exported to Coq"
    summary = f"{sum(bool(step.replayed) for step in steps)} of {total} replayed"
    rejected_count = sum(step.is_rejected for step in steps)
    return f"{summary} by Coq {get_coq_version()}" + f", {rejected_count} rejected" * bool(
        rejected_count
    )
