"""The types of fault models, and the registry of those that change training."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from oddsproof.common.arrays import FloatArray, Numeric
from oddsproof.oracle.simulator import TrainingSimulator
from oddsproof.oracle.specification import Specification


@dataclass(frozen=True)
class DiagnosedFault:
    id: str
    message: str
    specification: Specification | None = None
    """A specification under which this behaviour is correct, if there is one."""


class ParameterRange(NamedTuple):
    """The values of a fault's parameter that are searched, and a typical one."""

    minimum: float
    typical: float
    maximum: float
    is_integer: bool = False


class FaultModel(TrainingSimulator):
    """Training with one fault. Two models combine by multiple inheritance."""

    id: ClassVar[str]
    message: ClassVar[str]
    """A format string, in which `{value}` is the parameter's value."""
    ops: ClassVar[tuple[str, ...]]
    parameter: ClassVar[tuple[str, ParameterRange] | None] = None
    """The name of the attribute that holds the fault's size, and its range."""
    operant_only: ClassVar[bool] = False
    is_fallback: ClassVar[bool] = False
    """Whether it also covers other faults, and so is reported only if none of them matches."""

    def __init__(self, specification: Specification, **values: Numeric) -> None:
        super().__init__(specification)
        vars(self).update(values)

    if TYPE_CHECKING:  # the parameters, which `__init__` sets

        def __getattr__(self, name: str) -> Numeric: ...

    def describe_fault(self) -> str:
        value = getattr(self, self.parameter[0]) if self.parameter else 0
        return self.message.format(value=f"{value:.4g}")

    def get_equivalent_specification(self) -> Specification | None:
        return None


FAULT_MODELS: list[type[FaultModel]] = []


def register_fault[T: type[FaultModel]](
    id: str, message: str, ops: Sequence[str] = ("replay", "train"), **parameter: ParameterRange
) -> Callable[[T], T]:
    """Return a class decorator that adds a model to `FAULT_MODELS`. It inherits a `parameter`."""

    def register_model(model: T) -> T:
        model.id, model.message, model.ops = id, message, tuple(ops)
        model.parameter = next(iter(parameter.items()), model.parameter)
        FAULT_MODELS.append(model)
        return model

    return register_model


@dataclass(frozen=True)
class AnswerFault:
    """A fault in an answer that is computed from a whole table, or from the final weights."""

    id: str
    message: str
    compute_answer: Callable[[Any, float], FloatArray]
    """A function of the case and the parameter's value. NaN means that there is no such answer."""
    parameter_range: ParameterRange | None = None

    def describe_fault(self, value: float) -> str:
        return self.message.format(value=f"{value:g}")
