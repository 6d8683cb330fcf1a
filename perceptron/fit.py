"""The result of fitting a model to a table."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from oddsproof.common.arrays import FloatArray


class Outcome(StrEnum):
    FINITE = "finite"
    NO_FINITE_WEIGHTS = "no finite weights"
    NOT_DETERMINED = "not determined"
    DEPENDS_ON_START = "depends on the start"


@dataclass(frozen=True, eq=False)
class Fit:
    """A model's responses to a table's patterns, and as many of its parameters as exist."""

    outcome: Outcome
    responses: FloatArray
    """Limits if the weights diverge. Those of `ends[0]` if the outcome depends on the start."""
    determined: tuple[float | None, ...]
    """The bias and then the weights, with None for each that has no unique finite value."""
    note: str = ""
    """Why the outcome is not finite, naming the cues."""
    ends: tuple[Fit, ...] = ()
    """If the outcome depends on the start: the equilibria that are reached from near zero."""
    log_odds: FloatArray | None = None
    """Of a logistic model's responses. They distinguish those that round to 1."""

    @property
    def finite(self) -> bool:
        return self.outcome is Outcome.FINITE

    @property
    def parameters(self) -> FloatArray:
        """The bias and then the weights of a finite fit."""
        if not self.finite:
            raise ValueError(f"this fit has no parameters: {self.note}")
        return np.array(self.determined, dtype=float)
