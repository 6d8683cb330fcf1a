"""Events, as sets of cells of the file's contingency table."""

from collections.abc import Iterable, Sequence
from itertools import combinations, product

from oddsproof.proofs.language.syntax import EventDeclaration, SourceError, Statement
from oddsproof.proofs.trusted.indexed.assertions import (
    Assertion,
    Condition,
    ConditionalTerm,
    relate,
)
from oddsproof.proofs.trusted.indexed.formulas import Formula, compare
from oddsproof.proofs.trusted.terms import (
    NONNEGATIVE,
    POSITIVE,
    ZERO,
    Term,
    add,
    make_variable,
    multiply,
)

MAX_EVENTS = 8

type CellSet = frozenset[int]


class EventTable:
    """A table with one cell for each combination of all the events that `statements` declare."""

    def __init__(self, statements: Iterable[Statement]) -> None:
        declarations = [s for s in statements if isinstance(s, EventDeclaration)]
        events = [event for declaration in declarations for event in declaration.events]
        if len(events) > MAX_EVENTS:
            message = f"a file may have at most {MAX_EVENTS} events"
            raise SourceError.from_node(events[MAX_EVENTS], message)
        self.allows_zero_cells = any(d.allows_zero_cells for d in declarations)
        for declaration in declarations:
            if declaration.allows_zero_cells != self.allows_zero_cells:
                message = (
                    "all events share one table; write `with zero cells` on each `events` line"
                )
                raise SourceError.from_node(declaration, message)
        self.names = [event.name for event in events]
        self.rows = list(product((True, False), repeat=len(events))) if events else []
        self.cells = [make_variable(f"N({self._format_row(row)})") for row in self.rows]
        self.all_cells = frozenset(range(len(self.cells)))

    def _format_row(self, row: Sequence[bool]) -> str:
        pairs = zip(self.names, row, strict=True)
        return " & ".join(name if occurs else f"~{name}" for name, occurs in pairs)

    def list_domain(self, allows_zero_cells: bool) -> list[Formula]:
        if not allows_zero_cells:
            return [compare(cell, POSITIVE) for cell in self.cells]
        total = compare(self.sum_cells(self.all_cells), POSITIVE)
        return [*(compare(cell, NONNEGATIVE) for cell in self.cells), total]

    def select_cells(self, name: str) -> CellSet:
        column = self.names.index(name)
        return frozenset(i for i, row in enumerate(self.rows) if row[column])

    def sum_cells(self, event: CellSet) -> Term:
        return add(*(self.cells[i] for i in sorted(event)))

    def make_probability(self, event: CellSet, given: CellSet) -> ConditionalTerm:
        total = self.sum_cells(given)
        condition = Condition(compare(total, POSITIVE), "its condition is impossible")
        return ConditionalTerm(self.sum_cells(event & given) / total, (condition,))

    def assert_independence(self, events: Sequence[CellSet], given: CellSet) -> list[Assertion]:
        """Return the product rule for each subset of two or more `events`."""
        assertions = []
        for size in range(2, len(events) + 1):
            for subset in combinations(events, size):
                joint = self.make_probability(frozenset.intersection(*subset), given)
                factors = (self.make_probability(event, given).term for event in subset)
                assertions.append(relate(joint, joint._replace(term=multiply(*factors)), ZERO))
        return assertions
