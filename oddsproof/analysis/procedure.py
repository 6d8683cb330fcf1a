"""The training procedure that a prediction or a training describes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, cast

from oddsproof.common.errors import InputError
from oddsproof.common.validation import validate_integer
from oddsproof.perceptron.rules import DELTA, Rule, resolve_rule
from oddsproof.perceptron.training.config import MAX_EPOCHS, validate_learning_rate
from oddsproof.perceptron.variant import Variant, VariantOptions
from oddsproof.readers import ReadOptions


@dataclass(frozen=True)
class Procedure:
    rule: Rule
    variant: Variant
    epochs: int
    learning_rate: float

    @property
    def is_regression(self) -> bool:
        """Whether the equilibrium is logistic regression on every table."""
        return self.rule.is_equivalent_to(DELTA) and not self.variant.changes_equilibrium

    def format_rule(self) -> str:
        """Return, for example, "delta" or "delta (--no-bias --l2 0.1)"."""
        arguments = " ".join(self.variant.to_arguments())
        return f"{self.rule.name} ({arguments})" if arguments else self.rule.name


def parse_options(
    rule: Rule | str, epochs: int, learning_rate: float, options: Mapping[str, Any]
) -> tuple[Procedure, ReadOptions]:
    """Validate the procedure before any file is read, and return the other `options` unchanged."""
    if not isinstance(rule, Rule | str):
        raise InputError("the second argument is the rule; pass arrays as a pair (inputs, targets)")
    read_options = dict(options)
    names = options.keys() & VariantOptions.__optional_keys__
    variant = Variant(**{name: read_options.pop(name) for name in names})
    if variant.initialization == "given":
        raise InputError("initialization must be uniform or zero; given is only for conform")
    procedure = Procedure(
        resolve_rule(rule),
        variant,
        validate_integer("epochs", epochs, 1, MAX_EPOCHS),
        validate_learning_rate(learning_rate),
    )
    return procedure, cast(ReadOptions, read_options)
