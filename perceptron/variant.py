"""The variants of a learning rule, shared by the trainers, the flow and the oracle."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from string import ascii_uppercase
from typing import Any, Literal, TypedDict, get_args

import numpy as np
from numpy.typing import ArrayLike

from oddsproof.common.arrays import FloatArray, Numeric
from oddsproof.common.errors import InputError

type BatchSize = int | Literal["full"]
type Initialization = Literal["uniform", "zero", "given"]

INITIALIZATIONS: tuple[str, ...] = get_args(Initialization.__value__)
# The range of a nonzero salience and of `unrewarded_scale`, in which the flow keeps its precision.
MIN_FACTOR, MAX_FACTOR = 1e-6, 1e3
MIN_L2, MAX_L2 = 1e-15, 1e6  # of a nonzero `l2`


def apply_update(
    parameter: Numeric,
    velocity: Numeric,
    gradient: Numeric,
    decay: Numeric,
    momentum: Numeric,
    step_size: Numeric,
) -> tuple[Numeric, Numeric]:
    """Return the parameter and its velocity after one update.

    `gradient` is the batch's mean of `error * input`, and `step_size` is the learning rate times
    the salience.
    """
    velocity = momentum * velocity + (gradient - decay * parameter)
    return parameter + step_size * velocity, velocity


class VariantOptions(TypedDict, total=False):
    """The keywords of `Variant`."""

    bias: bool
    l2: float
    momentum: float
    batch_size: BatchSize
    shuffle: bool
    salience: Mapping[str, float]
    unrewarded_scale: float
    initialization: Initialization


@dataclass(frozen=True)
class Variant:
    """How a rule's errors become updates. The defaults are the book's procedure.

    A trial that an operant rule does not choose has an error of 0. It still counts in a batch's
    mean, and the decay and the momentum still apply.
    """

    bias: bool = True
    l2: float = 0.0
    momentum: float = 0.0
    batch_size: BatchSize = 1
    """The number of consecutive rows in an update. An epoch's last batch may be shorter."""
    shuffle: bool = True
    salience: Mapping[str, float] = field(default_factory=dict, hash=False)
    """A factor of the learning rate, by cue name. Other cues and the bias have 1."""
    unrewarded_scale: float = 1.0
    """A factor of the error on unrewarded trials."""
    initialization: Initialization = "uniform"

    def __post_init__(self) -> None:
        for name in "bias", "shuffle":
            if not isinstance(value := getattr(self, name), bool | np.bool_):
                raise InputError(f"{name} must be True or False, got {value!r}")
        if self.initialization not in INITIALIZATIONS:
            raise InputError(
                f"initialization must be one of {', '.join(INITIALIZATIONS)}, "
                f"got {self.initialization!r}"
            )
        if not (isinstance(self.momentum, Real) and 0 <= self.momentum < 1):
            raise InputError(f"momentum must be in [0, 1), got {self.momentum!r}")
        normalized_fields = {
            "bias": bool(self.bias),
            "l2": _validate_range("l2", self.l2, MIN_L2, MAX_L2, allow_zero=True),
            "momentum": float(self.momentum),
            "batch_size": _validate_batch_size(self.batch_size),
            "shuffle": bool(self.shuffle),
            "salience": _validate_salience(self.salience),
            "unrewarded_scale": _validate_range("unrewarded_scale", self.unrewarded_scale),
        }
        vars(self).update(normalized_fields)

    @property
    def changes_equilibrium(self) -> bool:
        """Whether the limit of the flow can differ from that of the book's procedure."""
        factors = {self.unrewarded_scale, *self.salience.values()}
        return not self.bias or self.l2 > 0 or factors != {1}

    @property
    def has_standard_update(self) -> bool:
        """Whether each trial adds `learning_rate * error * input` to the bias and the weights."""
        return not (self.changes_equilibrium or self.momentum) and self.batch_size == 1

    def get_salience(self, cues: Sequence[str] | int) -> FloatArray:
        """Return the factor of the learning rate for the bias (0 if there is none) and each cue.

        If `cues` is a count, the names A, B, ... or x1, x2, ... are positions, and any other names
        are taken in the order given.
        """
        if isinstance(cues, int):
            cues = self._name_cues(cues)
        elif unknown_names := [name for name in self.salience if name not in cues]:
            raise InputError(
                f"salience names {unknown_names[0]!r}, which is not one of the cues {list(cues)}"
            )
        return np.array([float(self.bias), *(self.salience.get(cue, 1.0) for cue in cues)])

    def resolve_start(self, start: ArrayLike | None, cue_count: int) -> FloatArray:
        """Return a copy of `start`, or zeros for None. Without a bias, the first column is 0."""
        parameters = np.zeros(1 + cue_count) if start is None else np.array(start, dtype=float)
        if not self.bias:
            parameters[..., 0] = 0
        return parameters

    def get_decay(self, cue_count: int) -> FloatArray:
        """Return the L2 coefficient of the bias, which is 0, and of each weight."""
        return np.array([0.0, *[self.l2] * cue_count])

    def get_batch_size(self, row_count: int) -> int:
        """Return the size of every batch but the last, in an epoch of `row_count` rows."""
        return max(row_count if self.batch_size == "full" else min(self.batch_size, row_count), 1)

    def count_updates(self, row_count: float) -> float:
        """Return the number of updates in an epoch. Weighted counts make `row_count` fractional."""
        if self.batch_size == "full":
            return 1
        return row_count if self.batch_size == 1 else math.ceil(row_count / self.batch_size)

    def compute_flow_time(self, row_count: float, learning_rate: float, epochs: Numeric) -> Numeric:
        """Return the time for which training follows the flow of the mean update."""
        return learning_rate * epochs * self.count_updates(row_count) / (1 - self.momentum)

    def scale_error(self, target: Numeric, error: Numeric) -> Numeric:
        """Return `error`, multiplied by `unrewarded_scale` where `target` is 0."""
        return error * (target + (1 - target) * self.unrewarded_scale)

    def to_json(self) -> dict[str, Any]:
        """Return the fields that differ from their defaults, which are keywords of `Variant`."""
        return {name: value for name, value in vars(self).items() if value != vars(STANDARD)[name]}

    def to_arguments(self) -> list[str]:
        """Return the command-line arguments that select this variant."""
        arguments = []
        for name, value in self.to_json().items():
            if value is False:
                arguments.append(f"--no-{name}")
                continue
            if name == "salience":
                value = ",".join(f"{cue}={factor}" for cue, factor in value.items())
            arguments += [f"--{name.replace('_', '-')}", str(value)]
        return arguments

    def _name_cues(self, cue_count: int) -> list[str]:
        names = list(self.salience)
        if set(names) <= set(ascii_uppercase):
            names = list(ascii_uppercase)
        elif all(re.fullmatch(r"x[1-9]\d*", name) for name in names):
            names = [f"x{index + 1}" for index in range(cue_count)]
        return (names + [""] * cue_count)[:cue_count]


def _validate_range(
    name: str,
    value: Any,
    minimum: float = MIN_FACTOR,
    maximum: float = MAX_FACTOR,
    allow_zero: bool = False,
) -> float:
    is_real = isinstance(value, Real)
    if is_real and (minimum <= value <= maximum or (allow_zero and value == 0)):
        return float(value)
    bounds = f"{'0 or ' * allow_zero}in [{minimum:g}, {maximum:g}]"
    raise InputError(f"{name} must be {bounds}, got {value!r}")


def _validate_batch_size(batch_size: object) -> BatchSize:
    if isinstance(batch_size, Integral) and int(batch_size) >= 1:
        return int(batch_size)
    if isinstance(batch_size, str) and batch_size == "full":
        return "full"
    raise InputError(f"batch_size must be an integer >= 1 or 'full', got {batch_size!r}")


def _validate_salience(salience: object) -> dict[str, float]:
    if not isinstance(salience, Mapping) or not all(isinstance(n, str) and n for n in salience):
        raise InputError(f"salience must map cue names to numbers, got {salience!r}")
    return {
        cue: _validate_range(f"salience[{cue!r}]", factor, allow_zero=True)
        for cue, factor in salience.items()
    }


STANDARD = Variant()
