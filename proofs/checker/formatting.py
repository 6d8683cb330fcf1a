"""Format a step's verdict as plain text, with a counterexample's counts laid out as a table."""

from collections.abc import Iterator, Mapping

from oddsproof.common.formatting import escape_unprintable
from oddsproof.proofs.checker.results import Step, Verdict


def format_step(step: Step) -> str:
    heading = f"{step.file}:{step.line}: {step.verdict}{format_labels(step)}: {step.text}"
    return escape_unprintable("\n    ".join([heading, *format_details(step)]))


def format_labels(step: Step) -> str:
    """Return " (cell 3, eq:bayes)", with the parts that the step has, or the empty string."""
    labels = list(filter(None, [f"cell {step.cell}" if step.cell else None, step.label]))
    return f" ({', '.join(labels)})" if labels else ""


def format_details(step: Step) -> Iterator[str]:
    """Yield the lines that explain a verdict."""
    if step.verdict is Verdict.PROVED:
        yield f"By {step.method}." + (" This proof trusts z3." if step.uses_z3 else "")
    values = {
        name: value
        for name, value in (step.counterexample or {}).items()
        if name not in step.irrelevant
    }
    if step.reason:
        yield step.reason[0].upper() + step.reason[1:] + "."
    if values:
        yield "Counterexample:"
    counts = {name[2:-1]: value for name, value in values.items() if name.startswith("N(")}
    if counts:
        yield from (f"  {row}" for row in _format_table(counts))
    if assignments := [
        f"{name} = {value}" for name, value in values.items() if not name.startswith("N(")
    ]:
        yield "  " + ", ".join(assignments)
    if step.sides:
        yield f"Left side: {step.sides[0]}. Right side: {step.sides[1]}."
    yield from filter(None, [step.hint, step.note])
    if step.coq_reason and step.verdict is not Verdict.UNKNOWN:
        yield f"{'Not replayed' if step.coq_theorem else 'No Coq theorem'}: {step.coq_reason}."
    elif step.coq_theorem:
        yield f"{'Replayed in' if step.replayed else 'Exported to'} Coq as {step.coq_theorem}."


def _format_table(counts: Mapping[str, str]) -> Iterator[str]:
    """Yield a table with a column for each value of the first event, and rows for the others."""
    rows: dict[str, list[str]] = {}
    for cell, count in counts.items():
        rows.setdefault(cell.partition(" & ")[2], []).append(count)
    event = next(iter(counts)).partition(" & ")[0]
    lines = [["", event, f"~{event}"], *([label, *row] for label, row in rows.items())]
    label_width, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    for label, *row in lines:
        yield "  ".join([label.ljust(label_width), *map(str.rjust, row, widths, strict=False)])
