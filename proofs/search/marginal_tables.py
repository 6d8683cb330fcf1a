"""Sum the cells of a contingency table that a step does not tell apart."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

from oddsproof.proofs.search.case_analysis import generate_fresh_variables
from oddsproof.proofs.search.reductions import Reduction, filter_constraints, reduce_by_rule
from oddsproof.proofs.search.table_parameterization import is_cell, parse_cell
from oddsproof.proofs.trusted.cases import Case
from oddsproof.proofs.trusted.certificate import ChangeVariables, Definition
from oddsproof.proofs.trusted.points import Point
from oddsproof.proofs.trusted.rules import FRESH_MARKER, substitute_constraints
from oddsproof.proofs.trusted.terms import (
    ANY,
    ONE_TERM,
    POSITIVE,
    Add,
    Constraint,
    Term,
    Variable,
    add,
    collect_variables,
    iter_subterms,
    make_variable,
)

_MIN_MERGED_CELLS = 16


def _is_sum_of_cells(term: Term) -> bool:
    return (
        isinstance(term, Add)
        and all(map(is_cell, term.args))
        and len(term.variables) == len(term.args)
    )


def list_counts(terms: Iterable[Term]) -> list[Term]:
    """Return the sums of cells in `terms`, and the cells that occur outside them."""
    terms = list(terms)
    sums = dict.fromkeys(filter(_is_sum_of_cells, iter_subterms(terms)))
    return [*sums, *filter(is_cell, iter_subterms(terms, sums))]


@lru_cache(4096)
def find_events(count: Term) -> frozenset[int]:
    """Return the indices of the events that `count`, a cell or a sum of cells, depends on."""
    rows = set(map(parse_cell, count.variables))
    return frozenset(
        i
        for i in range(len(next(iter(rows))))
        if any((*row[:i], not row[i], *row[i + 1 :]) not in rows for row in rows)
    )


def merge_cells(case: Case) -> Reduction | None:
    """Make one variable of each set of cells that no count of `case` separates, if they are few."""
    ranges = [c for c in case.constraints if is_cell(c.term) and c.signs == POSITIVE]
    others = [c for c in case.constraints if c not in ranges]
    counts = list_counts(term for term, _ in others)
    groups: dict[tuple[bool, ...], list[Term]] = defaultdict(list)
    for cell, _ in ranges:
        groups[tuple(cell in count.variables for count in counts)].append(cell)
    if not counts or 2 * len(groups) > len(ranges) or len(ranges) < _MIN_MERGED_CELLS:
        return None
    variables = dict(zip(groups, generate_fresh_variables(case, "count"), strict=False))
    replacements = {
        count: add(*(variable for key, variable in variables.items() if key[i]))
        for i, count in enumerate(counts)
    }
    definitions = (
        Definition(variables[k], add(*cells), POSITIVE, ANY) for k, cells in groups.items()
    )
    rule = ChangeVariables(tuple(definitions), tuple(replacements.items()))
    reduction = reduce_by_rule(Case(ranges, {}), rule).add_deferred(*others)
    return reduction.compose(
        filter_constraints(reduction.open_cases[-1], lambda c: not is_cell(c.term))
    )


class MarginalTable:
    """The table of only `events`. `cell_ranges` are the sign constraints of the full table."""

    def __init__(self, cell_ranges: Sequence[Constraint], events: Collection[int]) -> None:
        self.case, self.events = Case(cell_ranges, {}), sorted(events)
        self.groups: dict[Variable, list[Variable]] = defaultdict(list)
        for cell in self.case.variables:
            literals = cell.name[2:-1].split(" & ")
            name = " & ".join(literals[i] for i in self.events)
            self.groups[make_variable(f"N({name}{FRESH_MARKER})")].append(cell)
        signs = cell_ranges[0].signs
        self.ranges = [Constraint(variable, signs) for variable in self.groups]
        self._originals: dict[Constraint, Constraint] = {}

    def _list_replacements(self, constraints: Iterable[Constraint]) -> dict[Term, Term]:
        return {
            count: add(*(m for m, cells in self.groups.items() if cells[0] in count.variables))
            for count in list_counts(term for term, _ in constraints)
        }

    def project(self, constraints: Sequence[Constraint]) -> list[Constraint]:
        """Restate `constraints`, which depend on no other events, in the cells of this table."""
        projected = substitute_constraints(constraints, self._list_replacements(constraints))
        self._originals.update(zip(projected, constraints, strict=True))
        return projected

    def lift_proof(self, proof: Reduction) -> Reduction:
        """Return a reduction of the original constraints, given one of their projections."""
        originals = [self._originals[c] for c in proof.case.constraints if c in self._originals]
        definitions = tuple(
            Definition(variable, add(*cells), signs, ANY)
            for (variable, cells), (_, signs) in zip(self.groups.items(), self.ranges, strict=True)
        )
        rule = ChangeVariables(definitions, tuple(self._list_replacements(originals).items()))
        return reduce_by_rule(self.case, rule).add_deferred(*originals).continue_with(proof)

    def lift_point(self, point: Point, fallback: Point) -> Point:
        """Make the other events independent of these, and distributed as in `fallback`."""
        columns = [
            add(*(fallback.values.get(cell, ONE_TERM) for cell in cells))
            for cells in zip(*self.groups.values(), strict=True)
        ]
        if collect_variables(columns):
            columns = [ONE_TERM] * len(columns)
        total = add(*columns)
        values: dict[Term, Term] = {
            cell: point.values.get(variable, ONE_TERM) * column / total
            for variable, cells in self.groups.items()
            for cell, column in zip(cells, columns, strict=True)
        }
        return Point({**point.values, **values}, point.unknowns, point.equations)
