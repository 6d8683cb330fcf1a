"""Convert statements and verdicts to the lines that pages and notebooks typeset."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from oddsproof.evidence import Derivation, DerivationLine
from oddsproof.proofs.checker.api import CheckedSteps, list_lines
from oddsproof.proofs.checker.formatting import format_details, format_labels
from oddsproof.proofs.checker.results import Line, Step


def convert_line(line: Line) -> DerivationLine:
    keyword = line.kind if line.kind in ("let", "assume") else ""
    return DerivationLine(line.text, line.latex, remark=line.comment, keyword=keyword)


def convert_step(step: Step, comment: str = "") -> DerivationLine:
    remark = "\n".join(filter(None, [comment, *format_details(step)]))
    return DerivationLine(
        step.text, step.latex, step.verdict.value, remark, coq_export=step.coq_export
    )


def build_transcript(steps: CheckedSteps) -> list[DerivationLine]:
    """Convert every statement and comment of the file that `steps` came from."""
    remaining_steps = iter(steps)
    return [
        convert_step(next(remaining_steps), line.comment)
        if line.kind == "show"
        else convert_line(line)
        for line in list_lines(steps.document)
    ]


def render_page(files: Sequence[CheckedSteps]) -> str:
    """Return an HTML document with a section for each file, and each step's line and label."""
    from oddsproof.report.derivation import render_derivation_page

    sections = []
    for steps in files:
        prefixes = (f"line {step.line}{format_labels(step)}: " for step in steps)
        lines = [
            replace(line, text=next(prefixes) + line.text) if line.verdict else line
            for line in build_transcript(steps)
        ]
        sections.append((Derivation(steps.document.file, lines), steps.unchecked_lines))
    return render_derivation_page(sections)


def render_steps(steps: Iterable[Step]) -> str:
    """Return an HTML fragment for a notebook."""
    from oddsproof.report.derivation import render_derivation_fragment

    return render_derivation_fragment(list(map(convert_step, steps)))
