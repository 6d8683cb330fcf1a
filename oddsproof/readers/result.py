"""What the reader returns: the table, and the use made of every row and column."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from oddsproof.common.arrays import BitArray, IntArray
from oddsproof.perceptron.table import CountArray, Table, Variables, pack_patterns
from oddsproof.readers.cells import iterate_chunks

UNUSED = "unused"
IGNORED = "ignored"


@dataclass(frozen=True)
class ColumnUsage:
    name: str
    number: int
    """The position, from 1."""
    role: str
    """The name of the option that assigns the role, or "cue", "ignored" or "unused"."""
    reason: str = ""
    """Why an unused column is not a cue."""

    @property
    def label(self) -> str:
        return self.name or f"column {self.number}"


@dataclass(frozen=True)
class SkippedRows:
    rows: tuple[int | str, ...]
    """Row numbers from 1 for a file, and index labels for a data frame."""
    reason: str

    def format_note(self) -> str:
        return f"Skipped {format_rows(self.rows)}: {self.reason}."


@dataclass(frozen=True, eq=False)
class OrderedRows:
    """The used rows in input order: a pattern, a trial count and a reward count for each."""

    patterns: BitArray
    presented: CountArray
    rewarded: CountArray

    def select(self, rows: Any) -> OrderedRows:
        return OrderedRows(self.patterns[rows], self.presented[rows], self.rewarded[rows])

    def build_table(self, cues: Sequence[str], variables: Variables) -> Table:
        """Sum the rows of each pattern first, since `Table` makes several copies of its input."""
        pattern_count = 2 ** len(cues)
        if pattern_count > len(self.patterns):
            return Table.from_counts(self.patterns, self.presented, self.rewarded, cues, variables)
        sums = np.zeros((2, pattern_count))
        for rows in iterate_chunks(len(self.patterns), pattern_count):
            codes = pack_patterns(self.patterns[rows])
            sums += [
                np.bincount(codes, counts[rows], pattern_count)
                for counts in (self.presented, self.rewarded)
            ]
        codes = np.flatnonzero(sums[0])
        patterns = np.column_stack(
            [(codes >> shift & 1).astype(np.uint8) for shift in reversed(range(len(cues)))]
        )
        return Table.from_counts(patterns, sums[0, codes], sums[1, codes], cues, variables)

    def expand_trials(self) -> tuple[BitArray, BitArray]:
        """Return the inputs and targets of all trials. A row's rewarded trials come first.

        The counts must be integers: call `Table.validate_integer_counts` first.
        """
        cell_counts = np.column_stack([self.rewarded, self.presented - self.rewarded])
        trial_counts: IntArray = cell_counts.astype(np.int64)
        targets = np.tile(np.array([1, 0], np.uint8), len(self.patterns))
        inputs = np.repeat(self.patterns, trial_counts.sum(axis=1), axis=0)
        return inputs, np.repeat(targets, trial_counts.ravel())


@dataclass(frozen=True)
class Phase:
    name: str
    table: Table
    rows: OrderedRows | None = None


@dataclass(frozen=True)
class ReadResult:
    table: Table
    """All trials, summed over any phases."""
    notes: tuple[str, ...] = ()
    """A sentence on each unused row, column and sheet. The caller must show these."""
    columns: tuple[ColumnUsage, ...] = ()
    """Every nonempty column. There are none for arrays or a `Table`."""
    skipped_rows: tuple[SkippedRows, ...] = ()
    phases: tuple[Phase, ...] = ()
    """In order of first appearance, if the option `phase` was given."""
    phase_candidates: tuple[str, ...] = ()
    """The columns that no option names, and that could be phases."""
    rows: OrderedRows | None = None
    """None unless `keep_order` was given."""

    def format_roles(self) -> str:
        """Return a sentence that lists the columns of each role, or "" if there are none."""
        labels: dict[str, list[str]] = {}
        for column in self.columns:
            if column.role != UNUSED:
                labels.setdefault(column.role.replace("_", " "), []).append(column.label)
        roles = "; ".join(f"{', '.join(names)} ({role})" for role, names in labels.items())
        return f"Columns: {roles}." if roles else ""


def format_rows(rows: Sequence[int | str], max_range_count: int = 8) -> str:
    """Return, for example, "row 3" or "rows 2-4, 9"."""
    ranges: list[list[int | str]] = []
    for row in rows:
        if ranges and isinstance(row, int) and ranges[-1][1] == row - 1:
            ranges[-1][1] = row
        elif len(ranges) == max_range_count:
            break
        else:
            ranges.append([row, row])
    text = ", ".join(f"{first}" if first == last else f"{first}-{last}" for first, last in ranges)
    if ranges[-1][1] != rows[-1]:
        text += f", ... ({len(rows):,} in all)"
    return f"row{'s' * (len(rows) > 1)} {text}"
