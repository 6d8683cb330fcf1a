"""Reparameterize a contingency table by its total and a chain of conditional probabilities.

Independence is linear in these coordinates, and they range over a box.
"""

from collections import Counter
from functools import lru_cache, reduce
from itertools import product

from flint import fmpq

from oddsproof.proofs.search.case_analysis import generate_fresh_variables
from oddsproof.proofs.search.reductions import Reduction, change_variables
from oddsproof.proofs.trusted.cases import Case
from oddsproof.proofs.trusted.points import Point
from oddsproof.proofs.trusted.terms import (
    ZERO,
    Number,
    Power,
    Term,
    Variable,
    add,
    iter_subterms,
    make_number,
    multiply,
)


def is_cell(term: Term) -> bool:
    return isinstance(term, Variable) and term.name.startswith("N(")


@lru_cache(1024)
def parse_cell(cell: Variable) -> tuple[bool, ...]:
    return tuple(not event.startswith("~") for event in cell.name[2:-1].split(" & "))


def rank_events(case: Case) -> list[int]:
    """Return the event indices, with those most often conditioned on first."""
    cells = list(filter(is_cell, case.variables))
    if not cells or len(cells) != 2 ** len(parse_cell(cells[0])):
        return []
    events = range(len(parse_cell(cells[0])))
    scores = Counter[int]()
    for term, signs in case.constraints:
        for node in iter_subterms([term]):
            if isinstance(node, Power) and node.exponent < 0 and node.variables <= set(cells):
                rows = set(map(parse_cell, node.variables))
                for i in events:
                    if any((*row[:i], not row[i], *row[i + 1 :]) not in rows for row in rows):
                        scores[i] += (100 if signs == ZERO else 1) * len(rows) ** 2
    return sorted(events, key=lambda event: -scores[event])


def parameterize_by_conditionals(case: Case, order: list[int]) -> Reduction:
    cells = {
        tuple(parse_cell(cell)[i] for i in order): cell for cell in case.variables if is_cell(cell)
    }

    def sum_cells(prefix: tuple[bool, ...]) -> Term:
        return add(*(cell for row, cell in cells.items() if row[: len(prefix)] == prefix))

    # The later a conditional is created, the earlier it is eliminated.
    fresh_variables, total = (
        generate_fresh_variables(case, "given"),
        next(generate_fresh_variables(case, "total")),
    )
    prefixes = [s for length in range(len(order)) for s in product((True, False), repeat=length)]
    conditionals = dict(zip(prefixes, fresh_variables, strict=False))
    values = {total: sum_cells(())} | {
        conditionals[s]: sum_cells((*s, True)) / sum_cells(s) for s in prefixes
    }
    replacements: dict[Term, Term] = {
        cell: multiply(
            total,
            *(
                conditionals[row[:i]] if occurs else 1 - conditionals[row[:i]]
                for i, occurs in enumerate(row)
            ),
        )
        for row, cell in cells.items()
    }
    return change_variables(case, values, replacements)


def scale_to_integers(point: Point) -> Point:
    """Scale the table of `point` to the smallest integer counts, if they are rational."""
    counts = {variable: value for variable, value in point.values.items() if is_cell(variable)}
    rationals = [value.value for value in counts.values() if isinstance(value, Number)]
    if not any(rationals) or len(rationals) != len(counts):
        return point
    unit = make_number(reduce(fmpq.gcd, rationals))
    scaled = {variable: value / unit for variable, value in counts.items()}
    return Point({**point.values, **scaled}, point.unknowns, point.equations)
