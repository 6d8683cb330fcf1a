"""Evidence from proofs: `.proof` files, and results that SymPy derives from the shipped code."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from oddsproof import proofs
from oddsproof.evidence import (
    Derivation,
    DerivationLine,
    EvidenceFunction,
    Finding,
    RunConfig,
    Verdict,
    combine_findings,
)
from oddsproof.proofs.checker.api import (
    CheckedSteps,
    check_document,
    list_lines,
    load_document,
    parse_document,
)
from oddsproof.proofs.checker.transcript import build_transcript, convert_line, convert_step
from oddsproof.proofs.symbolic.tracing import DerivedValue, DerivedValues, Obligation

if TYPE_CHECKING:
    from oddsproof.proofs.language.document import Document

PROOF_DIRECTORY = Path(proofs.__file__).parent
STEP_TIMEOUT_SECONDS = 120  # high enough that no verdict depends on the machine's speed
_IDENTIFIER_PATTERN = re.compile(r"\w+")
_PRINTED_MARK = "As printed."
_LABEL_PATTERN = re.compile(r"#?\s*\[(?P<label>[^\]]+)\]")


def make_file_evidence(
    file: str, *, label: str | None = None, correction: str = ""
) -> EvidenceFunction:
    """Check `file`, relative to proofs/, or only its section under the comment `# [label]`.

    `correction` is reported only if a step is refuted.
    """

    def check_steps(run: RunConfig) -> Finding:
        preceding, section = _split_section(_check_lines(file, run.replay), label)
        lines = _select_premises(preceding, section) + section
        title = f"proofs/{file}" + (f", {label}" if label else "")
        return _make_finding(title, lines, correction)

    return check_steps


def make_equation_evidence(
    file: str,
    label: str,
    derive: Callable[[], DerivedValues],
    *,
    is_definition: bool = False,
    correction: str = "",
) -> EvidenceFunction:
    """Compare the formulas marked as printed in a section of `file` with `derive()[label]`.

    The comparison uses no assumption of the file. The section's own steps, if any, are checked too.
    """

    def check_steps(run: RunConfig) -> Finding:
        lines = [
            line
            for value in derive()[label]
            for line in _compare_with_printed(file, label, value, run)
        ]
        findings = [
            _make_finding(f"The code's formula against the book's {label}", lines, correction)
        ]
        if any(line.verdict for line in _split_section(_check_lines(file, run.replay), label)[1]):
            findings.append(make_file_evidence(file, label=label, correction=correction)(run))
        finding = combine_findings(findings)
        if is_definition:
            preface = f"{label} is a definition, so it is compared with the shipped code."
            return replace(finding, summary=f"{preface} {finding.summary}")
        return finding

    return check_steps


def make_symbolic_evidence(
    derive: Callable[..., Iterable[Obligation]],
    *arguments: object,
    correction: str = "",
) -> EvidenceFunction:
    """Check the obligations that `derive(*arguments)` yields, up to the first refuted one."""

    def check_steps(run: RunConfig) -> Finding:
        from oddsproof.proofs.checker.expressions import build_document

        module = derive.__module__.rpartition(".")[2]
        lines = []
        for obligation in derive(*arguments):
            document = build_document(obligation.claim, obligation.given)
            (step,), statements = _check_steps(document, run.replay), list_lines(document)
            assumptions = map(convert_line, statements[-1 - len(obligation.given) : -1])
            lines += [
                DerivationLine("", remark=obligation.remark),
                *assumptions,
                convert_step(step),
            ]
            if step.verdict is proofs.Verdict.REFUTED:
                break
        return _make_finding(f"Derived in proofs/symbolic/{module}.py", lines, correction)

    return check_steps


def _check_steps(document: Document, is_exported: bool) -> CheckedSteps:
    return check_document(document, seconds=STEP_TIMEOUT_SECONDS, is_exported=is_exported)


@cache
def _check_lines(file: str, is_exported: bool) -> list[DerivationLine]:
    return build_transcript(_check_steps(load_document(PROOF_DIRECTORY / file), is_exported))


@cache
def _read_lines(file: str) -> Sequence[proofs.Line]:
    return proofs.read_file(PROOF_DIRECTORY / file)


def _split_section(
    lines: Sequence[DerivationLine], label: str | None
) -> tuple[list[DerivationLine], list[DerivationLine]]:
    """Return the lines before the section `label`, and its own lines. None selects every line."""
    if label is None:
        return [], list(lines)
    starts = {
        match["label"]: index
        for index, line in enumerate(lines)
        if not line.text and (match := _LABEL_PATTERN.match(line.remark))
    }
    end = min((index for index in starts.values() if index > starts[label]), default=len(lines))
    return list(lines[: starts[label]]), list(lines[starts[label] : end])


def _compare_with_printed(
    file: str, label: str, value: DerivedValue, run: RunConfig
) -> list[DerivationLine]:
    """Check that `value` equals the right side of its printed line, for all values of the names."""
    statements = _read_lines(file)
    preceding, section = _split_section([convert_line(line) for line in statements], label)
    printed_line = [line for line in section if _PRINTED_MARK in line.remark][value.printed_index]
    # The checker reads SymPy's notation, apart from this name.
    derived_text = str(value.expression).replace("Abs(", "abs(")
    printed_text = printed_line.text.rpartition("=")[2].strip()
    comparison = (
        f"let from_code = {derived_text}  # From the code: {value.description}.\n"
        f"let from_book = {printed_text}  # From the book: {label}.\n"
        "show from_code = from_book"
    )
    *sides, _ = map(convert_line, proofs.read_text(comparison))
    definitions = _select_premises(
        [line for line in preceding + section if line.keyword == "let"], sides
    )
    source = "\n".join(
        [
            *(line.text for line in statements if line.kind == "declare"),
            *(f"let {line.text}" for line in definitions),
            comparison,
        ]
    )
    (step,) = _check_steps(parse_document(source, file, "proof"), run.replay)
    return [*sides, convert_step(step)]


def _select_premises(
    preceding: Sequence[DerivationLine], section: Sequence[DerivationLine]
) -> list[DerivationLine]:
    """Select the assumptions in `preceding`, and the definitions that they or `section` use."""
    premises: list[DerivationLine] = []
    for line in reversed(preceding):
        used_names = _IDENTIFIER_PATTERN.findall(
            " ".join(later.text for later in (*premises, *section))
        )
        if line.keyword == "assume" or (
            line.keyword and _IDENTIFIER_PATTERN.findall(line.text)[0] in used_names
        ):
            premises.insert(0, line)
    return premises


def _summarize_remark(remark: str) -> str:
    """Join the sentences of `remark` into one line, omitting a counterexample's table."""
    text = re.sub(r"Counterexample:\n +(\S+ = .*)", r"Take \1.", remark)
    return " ".join(line for line in text.splitlines() if line.endswith("."))


def _make_finding(title: str, lines: Sequence[DerivationLine], correction: str) -> Finding:
    steps = [line for line in lines if line.verdict]
    if not steps:
        raise LookupError(f"{title} has no steps")
    exhibits, figures = [Derivation(title, lines)], {"steps": len(steps)}
    for verdict in (Verdict.REFUTED, Verdict.UNKNOWN):
        if failed := next((step for step in steps if step.verdict == verdict), None):
            summary = f"The step {failed.text} is {verdict}. {_summarize_remark(failed.remark)}"
            applicable_correction = correction if verdict is Verdict.REFUTED else ""
            return Finding(verdict, summary, applicable_correction, exhibits, figures)
    subject = "The step is" if len(steps) == 1 else f"All {len(steps)} steps are"
    subject = "Both steps are" if len(steps) == 2 else subject
    summary = f"{subject} proved ({title[0].lower()}{title[1:]})."
    return Finding(Verdict.PROVED, summary, "", exhibits, figures)
