"""The sets of tables that laws range over."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from oddsproof.common.arrays import FloatArray, IntArray
from oddsproof.common.validation import validate_integer

MAX_CUES = 8
MAX_CELL = 10**12


class Family(StrEnum):
    """A structural premise that the generators satisfy by construction."""

    POSITIVE = "positive"
    BALANCED = "balanced"
    INDEPENDENT = "independent"
    ADDITIVE = "additive"
    EMPTY_CELLS = "empty cells"


@dataclass(frozen=True)
class Domain:
    """The tables of `family` with `min_cues` to `max_cues` cues and cells up to `max_cell`."""

    min_cues: int = 1
    max_cues: int = 6
    max_cell: int = 10**6
    family: Family = Family.POSITIVE

    def __post_init__(self) -> None:
        validate_integer("min_cues", self.min_cues, 1, MAX_CUES)
        validate_integer("max_cues", self.max_cues, self.min_cues, MAX_CUES)
        validate_integer("max_cell", self.max_cell, 1, MAX_CELL)

    @property
    def cue_counts(self) -> range:
        return range(self.min_cues, self.max_cues + 1)

    def count_tables(self, cue_count: int) -> int:
        """Return the number of tables with `cue_count` cues and no empty cell."""
        return int(int(self.max_cell) ** 2 ** (cue_count + 1))

    def is_enumerable(self, cue_count: int, max_tables: int) -> bool:
        """Return whether `max_tables` suffices to visit every table with `cue_count` cues."""
        return self.family is Family.POSITIVE and self.count_tables(cue_count) <= max_tables


def decode_table_numbers(numbers: IntArray, cue_count: int, max_cell: int) -> FloatArray:
    """Return the unrewarded and the rewarded counts of numbered tables: 2 × patterns × tables.

    A number's digits in base `max_cell` are the rewarded and then the unrewarded cells, less 1.
    """
    cells = np.empty((2, 2**cue_count, len(numbers)))
    for outcome_cells in cells:
        for cell in outcome_cells[::-1]:
            quotients = numbers // max_cell
            cell[:], numbers = numbers - quotients * max_cell + 1, quotients
    return cells
