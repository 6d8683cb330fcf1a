"""Phases of training: trials in a given order, and the notation for experimental designs."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from oddsproof.common.errors import InputError
from oddsproof.perceptron.table import MAX_CUES, Table, Variables
from oddsproof.perceptron.variant import Variant

_TRIAL_TYPE = re.compile(r"([0-9]{1,15})?\s*([^\W\d_]*)\s*([-+−–])")


class Phase:
    """Rows of trials in a given order, with the arguments of `Table.from_counts`.

    Within a row, the rewarded trials come first.
    """

    def __init__(
        self,
        name: str,
        patterns: ArrayLike,
        presented: ArrayLike,
        rewarded: ArrayLike,
        cues: Sequence[str] | None = None,
        variables: Variables | None = None,
    ) -> None:
        self.name = name
        self.table = Table.from_counts(patterns, presented, rewarded, cues, variables)
        self.patterns = np.asarray(patterns, dtype=np.uint8)
        self.presented, self.rewarded = (
            np.broadcast_to(np.asarray(counts, dtype=float), len(self.patterns))
            for counts in (presented, rewarded)
        )

    @property
    def cues(self) -> tuple[str, ...]:
        return self.table.cues

    def get_weighted_table(self, variant: Variant) -> Table:
        """Return the table whose flow training follows.

        In a fixed order the same trials always fall in the short last batch, where each has more
        weight. The total count is unchanged.
        """
        cells = np.column_stack([self.rewarded, self.presented - self.rewarded]).ravel()
        trial_count = round(cells.sum())
        batch_size = variant.get_batch_size(trial_count)
        if variant.shuffle or not (last_size := trial_count % batch_size):
            return self.table
        last_batch_cells = np.clip(np.cumsum(cells) - (trial_count - last_size), 0, cells)
        cells = cells + last_batch_cells * (batch_size / last_size - 1)
        rewarded, unrewarded = (cells * trial_count / cells.sum()).reshape(-1, 2).T
        counts = rewarded + unrewarded, rewarded
        return Table.from_counts(self.patterns, *counts, self.cues, self.table.variables)


type Trials = Table | Phase
"""What networks train on. Without shuffling, a table's trials are in the order of its patterns."""


def get_table(trials: Trials) -> Table:
    return trials.table if isinstance(trials, Phase) else trials


def parse_design(design: str) -> list[Phase]:
    """Parse a design such as `20A+ | 20AB+/10C-` into phases named 1, 2, ...

    `|` separates phases and `/` trial types. A type is a count (1 if omitted), a letter for each
    cue, and `+` or `-`. Every phase has all the cues, in order of first appearance.
    """
    if not isinstance(design, str):
        raise InputError(f"design must be text such as '20A+ | 20AB+/10C-', got {design!r}")
    phase_types = [
        [_parse_trial_type(text.strip(), number) for text in phase_text.split("/")]
        for number, phase_text in enumerate(design.split("|"), start=1)
    ]
    cues = list(dict.fromkeys(cue for types in phase_types for _, row, _ in types for cue in row))
    if not 1 <= len(cues) <= MAX_CUES:
        raise InputError(f"design must have 1 to {MAX_CUES} cues, got {len(cues)}")
    phases = []
    for number, types in enumerate(phase_types, start=1):
        presented, rows, rewarded = zip(*types, strict=True)
        patterns = [[cue in row for cue in cues] for row in rows]
        phases.append(Phase(str(number), patterns, presented, rewarded, cues))
    return phases


def _parse_trial_type(text: str, phase_number: int) -> tuple[int, str, int]:
    """Return the number of trials, the letters of their cues and the number of rewards."""
    location = f"design, phase {phase_number}: trial type {text!r}"
    if not (match := _TRIAL_TYPE.fullmatch(text)):
        raise InputError(
            f"{location} must be a count, a letter for each cue, and + or -, as in 20AB+; "
            "/ separates trial types and | phases"
        )
    count, letters = int(match[1] or 1), match[2]
    if not count:
        raise InputError(f"{location} must have a count of at least 1")
    if len(set(letters)) < len(letters):
        raise InputError(f"{location} repeats a cue; each letter is one cue")
    return count, letters, count if match[3] == "+" else 0
