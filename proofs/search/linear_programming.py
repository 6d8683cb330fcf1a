"""Exact linear programming: a combination of polynomials that is zero. z3 is not trusted here."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from flint import fmpq

from oddsproof.proofs.trusted.polynomials import Polynomial
from oddsproof.proofs.trusted.smt import format_rational, get_context
from oddsproof.proofs.trusted.terms import POSITIVE, ZERO
from oddsproof.proofs.trusted.time_limits import run_with_timeout


class Column(NamedTuple):
    """The value of a summand with coefficient 1. `signs` is ZERO, POSITIVE or NONNEGATIVE."""

    polynomial: Polynomial
    signs: int
    multiplier: Polynomial
    fact_indices: tuple[int, ...]


type Combination = list[tuple[fmpq, Column]]
"""Weights whose sum is zero. Only a ZERO column has a negative one, and a POSITIVE one occurs."""


def solve_linear_program(columns: Sequence[Column], seconds: float) -> Combination | None:
    rows: dict[object, dict[int, fmpq]] = defaultdict(dict)
    for j, column in enumerate(columns):
        for monomial, coefficient in column.polynomial.terms():
            rows[monomial][j] = coefficient
    # The weights in a row whose entries all have one sign are zero.
    active, old_count = set(range(len(columns))), -1
    while old_count != len(active):
        old_count = len(active)
        for row in rows.values():
            entries = active.intersection(row)
            if len(entries) == 1 or (
                len({row[j] > 0 for j in entries}) == 1
                and all(columns[j].signs != ZERO for j in entries)
            ):
                active -= entries
    indices = sorted(active)
    if not (strict := [f"w{j}" for j in indices if columns[j].signs == POSITIVE]):
        return None
    assertions = [f"(>= w{j} 0.0)" for j in indices if columns[j].signs != ZERO]
    assertions.append(f"(= 1.0 (+ 0.0 {' '.join(strict)}))")
    for row in rows.values():
        if parts := [f"(* {format_rational(c)} w{j})" for j, c in row.items() if j in active]:
            assertions.append(f"(= 0.0 (+ {' '.join(parts)}))")
    script = "".join(f"(declare-const w{j} Real)" for j in indices)
    script += "".join(f"(assert {assertion})" for assertion in assertions)
    get_context()
    weights = run_with_timeout(partial(_run_simplex, script), seconds)
    return [(fmpq(weights[j]), columns[j]) for j in sorted(weights)] if weights else None


def _run_simplex(script: str) -> dict[int, str]:
    """Return the nonzero weights by column index, or none if the program is infeasible."""
    import z3

    solver = z3.SimpleSolver()
    solver.from_string(script)
    if solver.check() != z3.sat:
        return {}
    model = solver.model()
    weights = {int(symbol.name()[1:]): model[symbol].as_string() for symbol in model.decls()}
    return {index: weight for index, weight in weights.items() if weight != "0"}
