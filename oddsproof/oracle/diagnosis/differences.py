"""The description of how a subject's actual specification differs from the declared one."""

from typing import Any

from oddsproof.oracle.diagnosis.faults.registry import DiagnosedFault
from oddsproof.oracle.diagnosis.faults.rules import describe_other_rule
from oddsproof.oracle.specification import Specification

FIELDS_BY_OP = {
    "replay": ("bias", "l2", "momentum", "batch_size", "salience", "unrewarded_scale"),
    "train": ("bias", "l2", "momentum", "batch_size", "salience", "unrewarded_scale", "shuffle"),
    "fit": ("bias", "l2", "unrewarded_scale"),
}


def list_differences(
    declared: Specification, actual: Specification, op: str
) -> list[DiagnosedFault]:
    """Return a fault for each difference that `op` can show, other than the initialization."""
    faults = [] if actual.rule == declared.rule else [describe_other_rule(declared, actual.rule)]
    for name in FIELDS_BY_OP.get(op, ()):
        if (value := getattr(actual.variant, name)) != (
            expected := getattr(declared.variant, name)
        ):
            faults.append(DiagnosedFault(*_describe_field(name, value, expected)))
    return faults


def _describe_field(name: str, value: Any, expected: Any) -> tuple[str, str]:
    """Return the id and the message of one field of `Variant`."""
    match name, value:
        case "bias", False:
            return "no-bias", "There is no bias: it is left out of the net input, and never learns."
        case "bias", True:
            return "has-bias", "There is a bias, and it learns."
        case "shuffle", False:
            return (
                "never-shuffled",
                "The rows are never shuffled: each epoch sees them in the order given.",
            )
        case "shuffle", True:
            return "shuffled", "The rows are shuffled, and should be seen in the order given."
        case "batch_size", 1:
            return "not-batched", "There are no batches: an update follows each row."
        case "batch_size", "full":
            return "batched-mean", "Updates are batched: they are averaged over all rows."
        case "batch_size", _:
            return (
                "mini-batched-mean",
                f"Updates are batched: they are averaged {value} rows at a time.",
            )
        case "salience", _:
            factors = ", ".join(f"{cue}={factor:g}" for cue, factor in value.items())
            return "salience", f"Each cue's learning rate is multiplied by a salience: {factors}."
        case "l2", _:
            return (
                "l2-penalty",
                f"The L2 penalty (weight decay) on the weights is {value:g}, not {expected:g}.",
            )
        case "momentum", _:
            return "momentum", f"The momentum is {value:g}, not {expected:g}."
    return (
        "unrewarded-scale",
        f"The error on unrewarded trials is scaled by {value:g}, not {expected:g}.",
    )
