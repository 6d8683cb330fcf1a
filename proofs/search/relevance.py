"""Select the premises that bear on a goal, so that its cost does not grow with the file."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import islice

from oddsproof.proofs.search.marginal_tables import MarginalTable, find_events, list_counts
from oddsproof.proofs.search.table_parameterization import is_cell
from oddsproof.proofs.trusted.terms import NONNEGATIVE, POSITIVE, Constraint, Term

# Below these sizes, the whole of a connected problem costs less than trying its parts.
_MIN_MARGINALIZED_EVENTS = 5
_MIN_PARTITIONED_VARIABLES = 9
_MAX_PART_VARIABLES = 12
_MAX_NEIGHBOR_COUNT = 6

_TOTAL = -1
"""Occurs with every count. It connects a count only to the constraints on the table's total."""

type Symbols = frozenset[Term | int]
"""Variables other than cells, and indices of events. In a small table, each cell has them all."""


@lru_cache(2**14)
def get_symbols(term: Term) -> Symbols:
    if not (cells := frozenset(filter(is_cell, term.variables))):
        return term.variables
    events = find_events(next(iter(cells)))
    if len(events) >= _MIN_MARGINALIZED_EVENTS:
        events = frozenset().union(*map(find_events, list_counts([term])))
    return term.variables - cells | events | {_TOTAL}


def collect_symbols(constraints: Iterable[Constraint]) -> Symbols:
    return frozenset().union(*(get_symbols(term) for term, _ in constraints))


def is_overlapping(first: Symbols, second: Symbols) -> bool:
    return not (first - {_TOTAL}).isdisjoint(second)


def _list_events(symbols: Symbols) -> list[int]:
    return [symbol for symbol in symbols if isinstance(symbol, int) and symbol != _TOTAL]


def _count_variables(symbols: Symbols) -> int:
    return sum(not isinstance(symbol, int) for symbol in symbols)


class PremiseGraph:
    """`constraints` as a hypergraph on their symbols. The signs of cells connect nothing."""

    def __init__(self, constraints: Sequence[Constraint]) -> None:
        self.constraints = constraints
        ranges: dict[Term, Constraint] = {}
        self.edges: dict[Constraint, Symbols] = {}
        for constraint in constraints:
            term, signs = constraint
            if signs in (POSITIVE, NONNEGATIVE) and is_cell(term) and term not in ranges:
                ranges[term] = constraint
            else:
                self.edges[constraint] = get_symbols(term)
        self.cell_ranges = tuple(ranges.values())
        self.event_count = len(_list_events(collect_symbols(self.cell_ranges[:1])))

    @cached_property
    def _neighbors(self) -> dict[Term | int, list[Symbols]]:
        neighbors = defaultdict(list)
        for symbols in reversed(self.edges.values()):
            for symbol in symbols - {_TOTAL} if _list_events(symbols) else symbols:
                neighbors[symbol].append(symbols)
        return neighbors

    def _iter_balls(self, center: Symbols) -> Iterator[Symbols]:
        """Yield the symbols within each distance of `center`."""
        ball, frontier = center, center
        yield ball
        while (
            frontier := frozenset().union(*(e for s in frontier for e in self._neighbors[s])) - ball
        ):
            ball |= frontier
            yield ball

    def find_component(self, symbols: Symbols) -> Symbols:
        *_, component = self._iter_balls(symbols)
        return component

    def list_parts(self, goal: Symbols, component: Symbols) -> list[Symbols]:
        """Return small subsets of `component` that contain `goal`, smallest first."""
        if _count_variables(component) < _MIN_PARTITIONED_VARIABLES and (
            self.event_count < _MIN_MARGINALIZED_EVENTS
        ):
            return []
        latest = (
            goal | e
            for e in reversed(self.edges.values())
            if is_overlapping(e, goal) and not e <= goal
        )
        parts = dict.fromkeys(
            [*islice(latest, _MAX_NEIGHBOR_COUNT), *islice(self._iter_balls(goal), 4)]
        )
        small = (p for p in parts if p != component and _count_variables(p) <= _MAX_PART_VARIABLES)
        return sorted(small, key=len)

    def select_constraints(self, symbols: Symbols) -> tuple[Constraint, ...]:
        """Return the constraints on only `symbols`, with the cells' signs if those have events."""
        return tuple(
            c
            for c in self.constraints
            if (self.edges[c] <= symbols if c in self.edges else _TOTAL in symbols)
        )

    def make_table(self, symbols: Symbols) -> MarginalTable | None:
        """Return the table of the events in `symbols`, unless that is the full one or empty."""
        events = _list_events(symbols)
        is_smaller = 0 < len(events) < self.event_count
        is_complete = len(self.cell_ranges) == 2**self.event_count
        is_uniform = len({signs for _, signs in self.cell_ranges}) == 1
        return (
            MarginalTable(self.cell_ranges, events)
            if is_smaller and is_complete and is_uniform
            else None
        )
