"""The degrees of freedom of G, from the dimension of the model of conditional independence."""

from collections.abc import Iterator

from oddsproof.perceptron import metrics
from oddsproof.perceptron.table import Table
from oddsproof.proofs.symbolic import lazy_sympy as sympy
from oddsproof.proofs.symbolic.tracing import Obligation, make_equation

MAX_CUE_COUNT = 6


def derive_degrees_of_freedom() -> Iterator[Obligation]:
    """Subtract the rank of the log-linear model from the number of cells.

    Under each outcome, independent cues make a cell's log count linear in the cues.
    """
    for cue_count in range(2, MAX_CUE_COUNT + 1):
        table = Table.of(2, [1] * 2**cue_count)
        design = sympy.Matrix([[1, *pattern] for pattern in table.patterns.tolist()])
        model = sympy.diag(design, design)
        yield Obligation(
            f"For {cue_count} cues: `compute_independence_test` on the left, and the number of "
            "cells minus the rank of the model on the right.",
            make_equation(
                metrics.compute_independence_test(table).degrees_of_freedom,
                sympy.Add(model.rows, -model.rank(), evaluate=False),
            ),
        )
