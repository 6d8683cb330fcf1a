import subprocess
import sys

import numpy as np
import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from oddsproof.common.errors import InputError
from oddsproof.perceptron.metrics import compute_independence_test
from oddsproof.perceptron.table import Table
from oddsproof.properties import strategies

POSITIVE_STRATEGIES = [
    strategies.tables,
    strategies.balanced_tables,
    strategies.independent_tables,
    strategies.additive_tables,
]


@pytest.mark.parametrize("strategy", POSITIVE_STRATEGIES)
@settings(max_examples=40)
@given(st.data(), st.sampled_from([1, 2, 7, 150, 10**12]))
def test_strategy_generates_positive_bounded_cells(strategy, data, max_cell):
    table = data.draw(strategy(min_cues=2, max_cues=5, max_cell=max_cell))
    cells = np.r_[table.rewarded, table.unrewarded]
    assert len(cells) == 2 ** (len(table.cues) + 1) >= 8
    assert 1 <= cells.min() <= cells.max() <= max_cell


@given(strategies.independent_tables(min_cues=2))
def test_independent_tables_have_rank_one_along_every_cue(table):
    for counts in (table.rewarded, table.unrewarded):
        cube = counts.reshape((2,) * len(table.cues))
        for cue in range(cube.ndim):
            absent, present = np.moveaxis(cube, cue, 0).reshape(2, -1)
            assert (absent * present[0] == present * absent[0]).all()


@given(strategies.additive_tables())
def test_additive_tables_have_linear_log_odds(table):
    log_odds = np.log(table.rewarded / table.unrewarded)
    assert_allclose(table.design @ np.linalg.lstsq(table.design, log_odds)[0], log_odds, atol=1e-9)


@given(strategies.tables_with_empty_cells())
def test_tables_with_empty_cells_have_empty_and_positive_cells(table):
    positive_count = np.count_nonzero(table.rewarded) + np.count_nonzero(table.unrewarded)
    assert 0 < positive_count < 2 ** (len(table.cues) + 1)


def test_strategies_reach_dependent_and_skewed_tables():
    assert find(
        strategies.additive_tables(max_cues=2), lambda table: compute_independence_test(table).g > 1
    )
    assert find(strategies.tables(max_cues=1), lambda table: table.observed.min() < 1e-4)


@pytest.mark.parametrize("strategy", POSITIVE_STRATEGIES)
def test_strategy_shrinks_to_smallest_table(strategy):
    assert find(strategy(), lambda table: len(table.cues) > 1) == Table.of(2, [1, 1, 1, 1])


@pytest.mark.parametrize("bounds", [{"min_cues": 0}, {"max_cues": 9}, {"max_cell": 0}])
def test_strategy_with_invalid_bounds_raises_input_error(bounds):
    with pytest.raises(InputError):
        strategies.tables(**bounds)


HASH_TABLES_SCRIPT = """
import hashlib
from hypothesis import HealthCheck, given, seed, settings
from oddsproof.properties.domain import Domain, Family
from oddsproof.properties.strategies import build_strategy

def hash_tables(family):
    digest = hashlib.sha256()

    @seed(0)
    @settings(max_examples=12, database=None, deadline=None, suppress_health_check=HealthCheck)
    @given(build_strategy(Domain(6, 6, family=family)))
    def update_digest(table):
        digest.update(repr(table).encode())

    update_digest()
    return digest.digest()

before = [hash_tables(family) for family in Family]
import unrelated_constants
assert before == [hash_tables(family) for family in Family]
"""


def test_strategies_ignore_constants_of_imported_modules(tmp_path):
    (tmp_path / "unrelated_constants.py").write_text(f"VALUES = {list(range(600))}")
    subprocess.run([sys.executable, "-c", HASH_TABLES_SCRIPT], cwd=tmp_path, check=True)
