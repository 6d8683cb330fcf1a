"""The requests of each operation. A parameter vector is the bias and then the weights."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from oddsproof.common.arrays import BitArray, FloatArray
from oddsproof.oracle.specification import Specification
from oddsproof.perceptron.reference import INITIAL_WEIGHT_RANGE

PROTOCOL_VERSION = 1
MAX_SEED = 2**31 - 1

type Json = dict[str, Any]
type Generator = np.random.Generator


@dataclass(frozen=True, eq=False)
class Request:
    op: ClassVar[str]
    specification: Specification
    inputs: BitArray
    targets: BitArray

    @property
    def row_count(self) -> int:
        return len(self.targets)

    @property
    def cue_count(self) -> int:
        return int(self.inputs.shape[1])

    @property
    def step_count(self) -> int:
        return self.row_count

    @cached_property
    def design(self) -> FloatArray:
        """The inputs after a column of ones for the bias."""
        return np.column_stack([np.ones(self.row_count), self.inputs])

    def shuffle_rows(self, generator: Generator) -> Self:
        order = generator.permutation(self.row_count)
        return replace(self, inputs=self.inputs[order], targets=self.targets[order])

    def to_json(self) -> Json:
        """Return the message. It names the rule but not the variant, which is the subject's own."""
        key = "statistic" if self.specification.statistic else "rule"
        header = {"protocol": PROTOCOL_VERSION, "op": self.op, key: self.specification.name}
        return header | {"inputs": self.inputs.tolist(), "targets": self.targets.tolist()}


class FitRequest(Request):
    op = "fit"


class StatisticRequest(Request):
    op = "statistic"


@dataclass(frozen=True, eq=False)
class LearningRequest(Request):
    learning_rate: float
    start: FloatArray | None
    """The initial parameters. None if the subject draws them."""
    draws: FloatArray | None = None
    """One for each row. None if the rule is not operant, or if the subject draws them."""
    epochs: int = 1

    @property
    def step_count(self) -> int:
        return self.row_count * self.epochs

    @property
    def batch_size(self) -> int:
        return self.specification.variant.get_batch_size(self.row_count)

    @property
    def gain(self) -> float:
        return self.specification.get_gain(-(-self.row_count // self.batch_size) * self.epochs)

    def apply_specification(self) -> Self:
        """Return the nearest request that is within the subject's limits and variant."""
        specification, request = self.specification, self
        if specification.both_classes and np.ptp(self.targets) == 0:
            rows = np.arange(max(2, self.row_count)) % self.row_count
            draws = None if self.draws is None else self.draws[rows]
            request = replace(
                self, inputs=self.inputs[rows], targets=self.targets[rows], draws=draws
            )
            request.targets[-1] ^= 1
        if self.start is not None and not specification.variant.bias:
            request = replace(request, start=np.r_[0.0, self.start[1:]])
        return replace(request, learning_rate=specification.limit_learning_rate(self.learning_rate))

    def to_json(self) -> Json:
        return super().to_json() | {"learning_rate": float(self.learning_rate)}


@dataclass(frozen=True, eq=False)
class ReplayRequest(LearningRequest):
    op = "replay"
    start: FloatArray

    def to_json(self) -> Json:
        draws = {} if self.draws is None else {"draws": self.draws.tolist()}
        return super().to_json() | format_parameters(self.start) | draws


@dataclass(frozen=True, eq=False)
class TrainRequest(LearningRequest):
    op = "train"
    seed: int = 1

    @property
    def has_one_trial_type(self) -> bool:
        return not (np.ptp(self.inputs, axis=0).any() or np.ptp(self.targets))

    @property
    def is_order_independent(self) -> bool:
        """Whether every order of the rows that the variant allows gives the same result."""
        is_shuffled = self.specification.variant.shuffle
        return not is_shuffled or self.batch_size == self.row_count or self.has_one_trial_type

    def reseed(self, generator: Generator) -> Self:
        """Seeds are far apart and never 0, since simple generators need that to look random."""
        return replace(self, seed=int(generator.integers(1, MAX_SEED)))

    def to_json(self) -> Json:
        message = super().to_json() | {"epochs": self.epochs, "seed": self.seed}
        if self.start is not None and self.specification.variant.initialization == "given":
            message |= format_parameters(self.start)
        return message


def build_train_request(
    specification: Specification,
    inputs: ArrayLike,
    targets: ArrayLike,
    learning_rate: float,
    epochs: int = 1,
) -> TrainRequest:
    input_bits, target_bits = np.asarray(inputs, np.uint8), np.asarray(targets, np.uint8)
    start = None
    if (initialization := specification.variant.initialization) != "uniform":
        # Distinct values of both signs, in the range of a uniform initialization.
        offsets = np.sin(1 + 2.4 * np.arange(1 + input_bits.shape[1]))
        start = (INITIAL_WEIGHT_RANGE * offsets).round(3) * (initialization == "given")
    request = TrainRequest(
        specification, input_bits, target_bits, learning_rate, start, None, epochs
    )
    return request.apply_specification()


def build_probe_request(
    specification: Specification,
    targets: Sequence[int],
    learning_rate: float,
    epochs: int = 1,
    absent_cue_count: int = 1,
) -> TrainRequest:
    """Return a request in which only the parameter at `get_probe_index` learns."""
    pattern = [0] * absent_cue_count + [1] * (not specification.variant.bias)
    return build_train_request(
        specification, [pattern] * len(targets), targets, learning_rate, epochs
    )


def get_probe_index(specification: Specification) -> int:
    """Return the index of the bias, whose start is known, or else of the last weight."""
    return 0 if specification.variant.bias else -1


def format_parameters(parameters: FloatArray) -> Json:
    bias, *weights = (parameters + 0.0).tolist()  # adding zero turns -0.0 into 0.0
    return {"weights": weights, "bias": bias}


def format_parameter_name(index: int) -> str:
    return f"weight {index}" if index else "the bias"


def round_significant(value: float, digit_count: int = 3) -> float:
    return float(f"{value:.{digit_count}g}")
