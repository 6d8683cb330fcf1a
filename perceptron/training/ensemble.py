"""The result of training."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oddsproof.common.arrays import FloatArray, IntArray
from oddsproof.common.errors import InputError
from oddsproof.perceptron.rules import Rule
from oddsproof.perceptron.table import Table


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Networks that were trained on one table."""

    table: Table
    rule: Rule
    epochs: int
    coding: tuple[float, float]
    parameters: FloatArray
    """The bias and then the weights: (networks, 1 + cues)."""
    history: FloatArray
    """The parameters at each snapshot: (snapshots, networks, 1 + cues)."""
    _choice_counts: IntArray | None
    velocities: FloatArray
    """The momentum terms from which further training continues: (networks, 1 + cues)."""

    @cached_property
    def responses(self) -> FloatArray:
        """The responses to the table's patterns: (networks, patterns)."""
        return self.responses_of(self.parameters)

    def responses_of(self, parameters: FloatArray) -> FloatArray:
        """Map `parameters` (..., 1 + cues), such as `history`, to responses (..., patterns)."""
        # Sum cue by cue: the rounding of a matrix product depends on the number of networks.
        net_inputs = np.repeat(parameters[..., :1], len(self.table.patterns), axis=-1)
        for index, column in enumerate(self.table.patterns.T, start=1):
            net_inputs += parameters[..., index, None] * np.take(self.coding, column)
        return np.asarray(self.rule.activation(net_inputs), dtype=float)

    @property
    def choices(self) -> IntArray:
        """The number of updates on each pattern: (networks, patterns)."""
        if not self.rule.operant:
            return np.tile(self.table.presented * self.epochs, (len(self.parameters), 1))
        if self._choice_counts is None:
            raise InputError("the choices of an operant rule require count_choices=True")
        return self._choice_counts
