"""Contingency tables of binary cues against a reward."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oddsproof.common.arrays import BitArray, FloatArray, IntArray
from oddsproof.common.errors import InputError
from oddsproof.common.formatting import join_words
from oddsproof.common.validation import validate_numeric_array

type CountArray = NDArray[Any]  # int64 if every count of the table is an integer, else float64
type Variables = Mapping[str, Sequence[str]]

MAX_CUES = 62  # a pattern is packed into one int64
MAX_TRIALS = 10**15  # integer counts stay exact in float64
MAX_PATTERNS_IN_REPR = 256


def enumerate_patterns(cue_count: int) -> BitArray:
    """Return all 2^`cue_count` patterns in ascending order, one per row."""
    shifts = np.arange(cue_count - 1, -1, -1)
    return ((np.arange(2**cue_count)[:, None] >> shifts) & 1).astype(np.uint8)


def pack_patterns(patterns: BitArray) -> IntArray:
    """Return each row as an integer whose most significant bit is the first cue."""
    place_values = 1 << np.arange(patterns.shape[1] - 1, -1, -1, dtype=np.int64)
    return np.asarray(np.einsum("ij,j->i", patterns, place_values))


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """The presented patterns, in ascending order, with their trial and reward counts.

    Build one with `of`, `from_counts` or `from_trials`, which validate and sort their arguments.
    """

    cues: tuple[str, ...]
    patterns: BitArray
    presented: CountArray
    rewarded: CountArray
    variables: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The mutually exclusive cues of each categorical variable. Its baseline has none present."""

    @classmethod
    def of(
        cls, presented: ArrayLike, rewarded: ArrayLike, cues: Sequence[str] | None = None
    ) -> Self:
        """Build from the counts of all patterns in ascending order. `presented` may be a scalar."""
        size = validate_numeric_array("rewarded", rewarded).size
        if size < 2 or size & (size - 1):
            raise InputError(f"rewarded must have a count per pattern (2, 4, 8, ...), got {size}")
        return cls.from_counts(enumerate_patterns(size.bit_length() - 1), presented, rewarded, cues)

    @classmethod
    def from_trials(
        cls,
        inputs: ArrayLike,
        targets: ArrayLike,
        cues: Sequence[str] | None = None,
        variables: Variables | None = None,
    ) -> Self:
        """Build from a row of `inputs` and an element of `targets` per trial, all 0 or 1."""
        return cls.from_counts(inputs, 1, _validate_bits("targets", targets), cues, variables)

    @classmethod
    def from_counts(
        cls,
        patterns: ArrayLike,
        presented: ArrayLike,
        rewarded: ArrayLike,
        cues: Sequence[str] | None = None,
        variables: Variables | None = None,
    ) -> Self:
        """Build from `patterns` in any order, summing duplicates and dropping those with no trials.

        Counts may be non-integer, such as sums of survey weights. `variables` maps the name of each
        categorical variable to its cues, of which at most one is present on any trial.
        """
        bits = _validate_bits("patterns", patterns)
        if bits.ndim != 2 or not 1 <= bits.shape[1] <= MAX_CUES:
            raise InputError(f"patterns must be rows of 1 to {MAX_CUES} cues, got {bits.shape}")
        row_count, cue_count = bits.shape
        cue_names = _validate_cue_names(cues, cue_count)
        presented = _validate_counts("presented", presented, row_count)
        rewarded = _validate_counts("rewarded", rewarded, row_count)
        if (invalid_rows := np.flatnonzero(rewarded > presented)).size:
            row = invalid_rows[0]
            raise InputError(
                f"row {row + 1}: rewarded ({rewarded[row]:.16g}) exceeds "
                f"presented ({presented[row]:.16g})"
            )
        if not 0 < (total := presented.sum()) <= MAX_TRIALS:
            raise InputError(f"the trial count must be in (0, {MAX_TRIALS:.0e}], got {total:g}")
        exclusive_cues = _validate_variables(variables or {}, cue_names, bits, presented)

        codes = pack_patterns(bits)
        order = np.argsort(codes)
        order = order[presented[order] > 0]
        starts = np.flatnonzero(np.diff(codes[order], prepend=-1))
        counts = np.array(
            [np.add.reduceat(column[order], starts) for column in (presented, rewarded)]
        )
        if (counts == np.floor(counts)).all():
            counts = counts.astype(np.int64)
        unique_bits = bits.take(order[starts], axis=0)
        return cls(cue_names, unique_bits, counts[0], counts[1], exclusive_cues)

    @property
    def unrewarded(self) -> CountArray:
        return np.asarray(self.presented - self.rewarded)

    @property
    def observed(self) -> FloatArray:
        """The reward rate of each pattern."""
        return self.rewarded / self.presented

    @cached_property
    def design(self) -> FloatArray:
        """A column of ones, then the patterns: `design @ (bias, *weights)` is the net input."""
        return np.column_stack([np.ones(len(self.patterns)), self.patterns])

    @cached_property
    def variable_columns(self) -> list[list[int]]:
        """The column indices of each variable. A cue outside `variables` is a variable itself."""
        groups = [[self.cues.index(cue) for cue in cues] for cues in self.variables.values()]
        grouped_columns = {column for group in groups for column in group}
        return sorted(groups + [[i] for i in range(len(self.cues)) if i not in grouped_columns])

    @cached_property
    def baselines(self) -> BitArray:
        """Like `patterns`, with 1 where no cue of that column's variable is present."""
        baselines = self.patterns ^ np.uint8(1)
        for columns in self.variable_columns:
            if len(columns) > 1:
                baselines[:, columns] = baselines[:, columns].min(axis=1, keepdims=True)
        return baselines

    @property
    def labels(self) -> list[str]:
        """The patterns as text, such as `011`."""
        return [self.format_pattern(index) for index in range(len(self.patterns))]

    @property
    def has_integer_counts(self) -> bool:
        return self.presented.dtype.kind != "f"

    def format_pattern(self, index: SupportsIndex) -> str:
        """Return the label of the pattern in row `index`."""
        digits: BitArray = self.patterns[index] + ord("0")
        return digits.tobytes().decode()

    def validate_integer_counts(self) -> None:
        """Raise `InputError` unless every count is an integer, as training on trials requires."""
        if not self.has_integer_counts:
            index = np.argmax((self.presented % 1 != 0) | (self.rewarded % 1 != 0))
            raise InputError(
                f"training needs integer counts, but pattern {self.format_pattern(index)} has "
                f"presented = {self.presented[index]} and rewarded = {self.rewarded[index]}; "
                "`predict` accepts non-integer counts"
            )

    def trials(self) -> tuple[BitArray, BitArray]:
        """Return the inputs and the target of every trial, by pattern, rewarded trials first."""
        self.validate_integer_counts()
        cell_counts = np.column_stack([self.rewarded, self.unrewarded]).ravel()
        targets = np.tile(np.array([1, 0], dtype=np.uint8), len(self.patterns))
        return np.repeat(self.patterns, self.presented, axis=0), np.repeat(targets, cell_counts)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Table) and self._get_key() == other._get_key()

    def __hash__(self) -> int:
        return hash(self._get_key())

    def _get_key(self) -> tuple[object, ...]:
        arrays = self.patterns, self.presented, self.rewarded
        return self.cues, frozenset(self.variables.items()), *(array.tobytes() for array in arrays)

    def __repr__(self) -> str:
        if len(self.patterns) > MAX_PATTERNS_IN_REPR:
            return f"<Table of {len(self.patterns)} patterns of {len(self.cues)} cues>"
        arguments = f"{self.presented.tolist()}, {self.rewarded.tolist()}"
        if self.variables:
            arguments += f", {self.cues}, {self.variables}"
        elif len(self.patterns) == 2 ** len(self.cues):
            return f"Table.of({arguments})"
        return f"Table.from_counts({self.patterns.tolist()}, {arguments})"


def _validate_bits(name: str, values: ArrayLike) -> BitArray:
    array = validate_numeric_array(name, values)
    if (is_invalid := (array != 0) & (array != 1)).any():
        indices = np.argwhere(np.atleast_1d(is_invalid))[0]
        axes = zip(("row", "cue"), indices, strict=False)  # targets have no cue axis
        location = ", ".join(f"{axis} {index + 1}" for axis, index in axes)
        raise InputError(f"{location}: {name} must be 0 or 1, got {array[is_invalid][0]}")
    return array.astype(np.uint8)


def _validate_counts(name: str, values: ArrayLike, row_count: int) -> FloatArray:
    array = validate_numeric_array(name, values)
    if array.shape not in ((), (row_count,)):
        raise InputError(f"{name} must have {row_count} counts, got shape {array.shape}")
    counts = np.broadcast_to(array, row_count).astype(float)
    if not (is_valid := (counts >= 0) & (counts <= MAX_TRIALS)).all():
        row = np.argmin(is_valid)
        raise InputError(
            f"row {row + 1}: {name} must be in [0, {MAX_TRIALS:.0e}], got {counts[row]:g}"
        )
    return counts


def _validate_cue_names(cues: Sequence[str] | None, cue_count: int) -> tuple[str, ...]:
    if cues is None:
        return tuple(f"x{index + 1}" for index in range(cue_count))
    if len(cues) != cue_count or len(set(cues)) != cue_count:
        raise InputError(f"cues must be {cue_count} distinct names, got {list(cues)}")
    return tuple(cues)


def _validate_variables(
    variables: Variables, cues: tuple[str, ...], patterns: BitArray, presented: FloatArray
) -> dict[str, tuple[str, ...]]:
    """Return `variables` with the cues of each in column order."""
    if not isinstance(variables, Mapping):
        raise InputError(f"variables must map names to lists of cues, got {variables!r}")
    unassigned = list(cues)
    validated = {}
    for name, members in variables.items():
        if isinstance(members, str) or not len(members):
            raise InputError(f"variable {name!r} must have a list of cues, got {members!r}")
        if name in cues and name not in members:
            raise InputError(f"variable {name!r} has the name of a cue outside it")
        for cue in members:
            if cue not in unassigned:
                cause = "is assigned to a variable twice" if cue in cues else "is not a cue"
                raise InputError(f"variable {name!r}: {cue!r} {cause}")
            unassigned.remove(cue)
        columns = sorted(map(cues.index, members))
        is_invalid = (patterns[:, columns].sum(axis=1) > 1) & (presented > 0)
        if is_invalid.any():
            row = np.argmax(is_invalid)
            present_cues = [cues[column] for column in columns if patterns[row, column]]
            raise InputError(
                f"row {row + 1}: the cues of variable {name!r} must be mutually exclusive, "
                f"but {join_words(present_cues)} are present together"
            )
        validated[name] = tuple(cues[column] for column in columns)
    return validated
