"""Hypothesis strategies for tables. Each satisfies its premise by construction, without filtering.

They shrink towards few cues and small counts. `max_cell` bounds each count of rewarded or
unrewarded trials; the larger it is, the more skewed some of the tables are.
"""

import numpy as np
from hypothesis import strategies as st

from oddsproof.common.arrays import IntArray
from oddsproof.perceptron.table import Table, enumerate_patterns
from oddsproof.properties.domain import Domain, Family

# Hypothesis mixes larger integer constants from every imported module into its draws. No draw here
# exceeds this value, so the tables depend on the seed alone.
_MAX_DRAW = 99


def tables(
    *, min_cues: int = 1, max_cues: int = 6, max_cell: int = 10**6
) -> st.SearchStrategy[Table]:
    """Generate tables in which every pattern is sometimes rewarded and sometimes not."""
    return build_strategy(Domain(min_cues, max_cues, max_cell, Family.POSITIVE))


def balanced_tables(
    *, min_cues: int = 1, max_cues: int = 6, max_cell: int = 10**6
) -> st.SearchStrategy[Table]:
    """Generate those of `tables` that, like the book's, present every pattern equally often."""
    return build_strategy(Domain(min_cues, max_cues, max_cell, Family.BALANCED))


def independent_tables(
    *, min_cues: int = 1, max_cues: int = 6, max_cell: int = 10**6
) -> st.SearchStrategy[Table]:
    """Generate tables whose cues are exactly independent given each outcome, so that G is 0."""
    return build_strategy(Domain(min_cues, max_cues, max_cell, Family.INDEPENDENT))


def additive_tables(
    *, min_cues: int = 1, max_cues: int = 6, max_cell: int = 10**6
) -> st.SearchStrategy[Table]:
    """Generate tables whose log odds are exactly a bias plus weights. Most have dependent cues."""
    return build_strategy(Domain(min_cues, max_cues, max_cell, Family.ADDITIVE))


def tables_with_empty_cells(
    *, min_cues: int = 1, max_cues: int = 6, max_cell: int = 10**6
) -> st.SearchStrategy[Table]:
    """Generate tables with a pattern that is always rewarded, never rewarded or never presented."""
    return build_strategy(Domain(min_cues, max_cues, max_cell, Family.EMPTY_CELLS))


def build_strategy(domain: Domain) -> st.SearchStrategy[Table]:
    """Return the strategy that generates the tables of `domain`."""
    builders = {
        Family.POSITIVE: (_draw_positive_table, _draw_balanced_table),
        Family.BALANCED: (_draw_balanced_table,),
        Family.INDEPENDENT: (_draw_independent_table,),
        Family.ADDITIVE: (_draw_additive_table,),
        Family.EMPTY_CELLS: (_draw_table_with_empty_cells,),
    }[domain.family]
    return st.integers(domain.min_cues, domain.max_cues).flatmap(
        lambda cue_count: st.one_of([build(cue_count, domain.max_cell) for build in builders])
    )


@st.composite
def _draw_positive_table(draw: st.DrawFn, cue_count: int, max_cell: int) -> Table:
    cells = draw(_build_array_strategy(2 ** (cue_count + 1), max_cell))
    return _build_table(cells[::2], cells[1::2])


@st.composite
def _draw_balanced_table(draw: st.DrawFn, cue_count: int, max_cell: int) -> Table:
    presented = 1 + draw(_build_count_strategy(max_cell))
    return Table.of(presented, draw(_build_array_strategy(2**cue_count, presented - 1)))


@st.composite
def _draw_independent_table(draw: st.DrawFn, cue_count: int, max_cell: int) -> Table:
    rewarded, unrewarded = (draw(_draw_product_counts(cue_count, max_cell)) for _ in range(2))
    return _build_table(rewarded, unrewarded)


@st.composite
def _draw_additive_table(draw: st.DrawFn, cue_count: int, max_cell: int) -> Table:
    # Multiplying both cells of a pattern changes the association of the cues, but not its odds.
    max_multiplier = _compute_max_factor(max_cell, cue_count + 1)
    multipliers = draw(_build_array_strategy(2**cue_count, max_multiplier))
    base = draw(_draw_independent_table(cue_count, max_cell // max_multiplier))
    return _build_table(multipliers * base.rewarded, multipliers * base.unrewarded)


@st.composite
def _draw_table_with_empty_cells(draw: st.DrawFn, cue_count: int, max_cell: int) -> Table:
    cell_count = 2 ** (cue_count + 1)
    cells = draw(_build_array_strategy(cell_count, max_cell))
    # st.permutations would draw indices above _MAX_DRAW.
    sort_keys = draw(st.tuples(*[st.integers(0, _MAX_DRAW)] * cell_count))
    empty_count = draw(_build_count_strategy(cell_count - 1))
    cells[np.argsort(sort_keys, stable=True)[:empty_count]] = 0
    return _build_table(cells[::2], cells[1::2])


@st.composite
def _draw_product_counts(draw: st.DrawFn, cue_count: int, max_count: int) -> IntArray:
    """Draw a count for each pattern that is a product of one factor for each cue's value."""
    patterns = enumerate_patterns(cue_count)
    counts = np.ones(len(patterns), dtype=np.int64)
    for cue in range(cue_count):
        factors = draw(_build_array_strategy(2, _compute_max_factor(max_count, cue_count - cue)))
        counts *= factors[patterns[:, cue]]
        max_count //= int(factors.max())
    return counts


def _build_count_strategy(max_count: int) -> st.SearchStrategy[int]:
    """Generate integers from 1 to `max_count`, spread over the orders of magnitude."""
    if max_count <= _MAX_DRAW:
        return st.integers(1, max_count)
    exponents, mantissas = st.integers(0, len(str(max_count)) - 2), st.integers(1, _MAX_DRAW)
    return st.tuples(exponents, mantissas).map(lambda pair: min(10 ** pair[0] * pair[1], max_count))


def _build_array_strategy(size: int, max_count: int) -> st.SearchStrategy[IntArray]:
    """Generate `size` counts that are all below 10, or else anywhere up to `max_count`."""
    bounds = sorted({min(max_count, 9), max_count})
    strategies = [st.tuples(*[_build_count_strategy(bound)] * size) for bound in bounds]
    return st.one_of(strategies).map(np.array)


def _compute_max_factor(max_product: int, factor_count: int) -> int:
    """Return the `factor_count`-th root of `max_product`, raised to 2 where that fits."""
    return max(int(max_product ** (1 / factor_count)), min(max_product, 2))


def _build_table(rewarded: IntArray, unrewarded: IntArray) -> Table:
    return Table.of(rewarded + unrewarded, rewarded)
