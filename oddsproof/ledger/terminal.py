"""The ledger on a terminal."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from rich import box
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from oddsproof.common.formatting import format_count
from oddsproof.evidence import Chart, Derivation, RefutationKind, TableExhibit, Verdict
from oddsproof.ledger.entry import Entry
from oddsproof.report.text import format_cell

STYLES = {
    Verdict.PROVED: "green",
    Verdict.PARTLY_PROVED: "green",
    Verdict.HELD: "cyan",
    Verdict.REPRODUCED: "blue",
    Verdict.REFUTED: "red",
    Verdict.UNCHECKABLE: "dim",
    Verdict.UNKNOWN: "bold yellow",
    Verdict.ERROR: "bold red",
}
VERDICT_WIDTH = max(map(len, Verdict)) + 2


def print_entries(entries: Sequence[Entry], *, explained: bool, full: bool) -> None:
    """Print a line for each claim. `explained` adds the summary, and `full` the exhibits."""
    console = _create_console()
    for chapter, grouped in groupby(entries, lambda entry: entry.chapter_heading):
        group = list(grouped)
        console.print(f"\n{chapter}", style="bold")
        id_width = max(len(entry.id) for entry in group) + 2
        for entry in group:
            if full or explained or entry.is_changed:
                _print_details(console, entry, full)
                continue
            line = Text.assemble(
                _format_badge(entry), entry.id.ljust(id_width), entry.claim.statement
            )
            truncate = console.is_terminal
            console.print(line, no_wrap=truncate, overflow="ellipsis", soft_wrap=not truncate)
            if entry.finding.correction:
                label = f"Instead ({entry.kind}): " if entry.kind else "Instead: "
                correction = Text.assemble((label, "bold"), entry.finding.correction)
                console.print_block(correction, VERDICT_WIDTH + 2)


def print_overview(entries: Sequence[Entry]) -> None:
    """Print the verdict counts of each chapter, and the substantive refutations."""
    console = _create_console()
    verdicts = [verdict for verdict in Verdict if any(e.verdict is verdict for e in entries)]
    counts = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    counts.add_column()
    for verdict in verdicts:
        counts.add_column(Text(verdict, STYLES[verdict]), justify="right")
    for heading, group in groupby(entries, lambda entry: entry.chapter_heading):
        count = Counter(entry.verdict for entry in group)
        counts.add_row(heading.split(":")[0], *(str(count[verdict] or "") for verdict in verdicts))
    console.print_block(counts, 0)
    if substantive := [entry for entry in entries if entry.kind is RefutationKind.SUBSTANTIVE]:
        console.print("\nRefuted, and a conclusion changes", style="bold")
        statements = Table.grid(padding=(0, 2))
        statements.add_column(style="red", no_wrap=True)
        for entry in substantive:
            statements.add_row(Text(entry.id), Text(entry.claim.statement))
        console.print_block(statements, 2)
    console.print("\n`oddsproof verify` lists every claim, and `oddsproof verify ID` its evidence.")


def print_summary(entries: Sequence[Entry]) -> None:
    console, counts = _create_console(), Counter(entry.verdict for entry in entries)
    labels = [
        Text(f"{counts[verdict]} {verdict}", STYLES[verdict])
        for verdict in Verdict
        if counts[verdict]
    ]
    total = f"\n{format_count(len(entries), 'claim')}{': ' * bool(entries)}"
    console.print(Text.assemble(total, Text(", ").join(labels), "."), soft_wrap=True)
    kind_counts = Counter(entry.kind for entry in entries)
    if kinds := [f"{kind_counts[kind]} {kind}" for kind in RefutationKind if kind_counts[kind]]:
        console.print(f"Refutations by kind: {', '.join(kinds)}.")
    changed = [entry for entry in entries if entry.is_changed]
    for entry in changed:
        console.print(f"{entry.id} {entry.change_description}.")
    if not changed:
        console.print("Every verdict is the one on record.")


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # rich would exit with 1, which here means a changed verdict

    def print_block(self, content: RenderableType, indent: int = 4) -> None:
        """Print `content` indented, without the spaces that pad a table's lines."""
        with self.capture() as captured:
            self.print(Padding(content, (0, 0, 0, indent), expand=False))
        print(*(line.rstrip() for line in captured.get().splitlines()), sep="\n", file=self.file)


def _create_console() -> _Console:
    console = _Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 100
    return console


def _format_badge(entry: Entry) -> Text:
    return Text.assemble("  ", (entry.verdict.ljust(VERDICT_WIDTH), STYLES[entry.verdict]))


def _print_details(console: _Console, entry: Entry, full: bool) -> None:
    console.print(Text.assemble("\n", _format_badge(entry), (entry.id, "bold")))
    parts = {
        "Claim": entry.claim.statement,
        "Source": entry.citation,
        "Kind": f"{entry.kind} of {entry.claim.duplicate_of}"
        if entry.claim.duplicate_of
        else entry.kind,
        "Found": entry.finding.summary,
        "Instead": entry.finding.correction,
    }
    fields = Table.grid(padding=(0, 2))
    for label, text in parts.items():
        if text:
            fields.add_row(Text(label, "bold"), Text(text))
    console.print_block(fields)
    for exhibit in entry.finding.exhibits if full else ():
        if not isinstance(exhibit, Chart):  # charts are for the HTML report
            console.print_block(Text(f"\n{exhibit.title}", "italic"))
            console.print_block(_build_table(exhibit))


def _build_table(exhibit: TableExhibit | Derivation) -> Table:
    if isinstance(exhibit, Derivation):
        steps = Table.grid(padding=(0, 2))
        for line in exhibit.lines:
            style = STYLES[Verdict(line.verdict)] if line.verdict else ""
            text = Text("\n" if line.text and line.remark else "").join(
                [Text(line.text), Text(line.remark, "dim")]
            )
            steps.add_row(Text(line.verdict or line.keyword, style), text)
        return steps
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for column in exhibit.columns:
        grid.add_column(Text(column), justify="right", overflow="fold")
    grid.add_column()
    for index, row in enumerate(exhibit.rows):
        flagged = index in exhibit.flagged
        grid.add_row(*map(Text, map(format_cell, row)), "<" * flagged, style="red" * flagged)
    return grid
