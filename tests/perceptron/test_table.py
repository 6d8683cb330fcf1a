import numpy as np
import pytest
from hypothesis import given

from oddsproof.common.errors import InputError
from oddsproof.perceptron.table import Table
from oddsproof.properties.strategies import tables_with_empty_cells

CUES = ["red", "green", "loud"]
PATTERNS = [[0, 0, 0], [0, 1, 1], [1, 0, 1]]


def test_from_counts_sums_duplicates_sorts_and_drops_empty_patterns():
    table = Table.from_counts([[1, 0], [0, 1], [1, 0], [1, 1]], [2, 3, 4, 0], [1, 0, 4, 0])
    assert table.labels == ["01", "10"]
    assert table.presented.tolist() == [3, 6]
    assert table.rewarded.tolist() == [0, 5]


@given(tables_with_empty_cells(max_cues=4, max_cell=20))
def test_table_round_trips_through_trials_and_repr(table):
    assert Table.from_trials(*table.trials()) == table
    assert eval(repr(table)) == table


def test_from_trials_distinguishes_62_cues():
    patterns = np.eye(62, dtype=int)
    assert Table.from_trials(patterns, np.ones(62)).patterns.tolist() == patterns[::-1].tolist()


def test_integer_valued_floats_are_stored_as_int64():
    table = Table.of([4.0, 5.0], [1.0, 2.0])
    assert table.presented.dtype == table.rewarded.dtype == np.int64


def test_non_integer_counts_are_kept_but_have_no_trials():
    table = Table.from_counts([[1], [0], [1]], [0.5, 2, 1.25], [0.5, 1, 0])
    assert table.presented.tolist() == [2, 1.75]
    assert table.rewarded.tolist() == [1, 0.5]
    assert eval(repr(table)) == table
    with pytest.raises(InputError):
        table.trials()


def test_variables_are_part_of_equality_and_repr():
    table = Table.from_counts(PATTERNS, 4, 1, CUES, {"colour": ["green", "red"]})
    assert table.variables == {"colour": ("red", "green")}
    assert table != Table.from_counts(PATTERNS, 4, 1, CUES)
    assert len({table, eval(repr(table))}) == 1


def test_variable_may_overlap_in_a_pattern_without_trials():
    table = Table.from_counts([[0, 1], [1, 0], [1, 1]], [3, 3, 0], 0, None, {"v": ["x1", "x2"]})
    assert table.labels == ["01", "10"]


@pytest.mark.parametrize(
    "variables",
    [
        {"colour": ["red", "loud"]},
        {"colour": ["red", "blue"]},
        {"colour": ["red", "red"]},
        {"colour": ["red"], "hue": ["red", "green"]},
        {"loud": ["red", "green"]},
        {"colour": []},
        {"colour": "red"},
        ["red", "green"],
    ],
)
def test_from_counts_rejects_invalid_variables(variables):
    with pytest.raises(InputError):
        Table.from_counts(PATTERNS, 4, 1, CUES, variables)


@pytest.mark.parametrize(
    ("build_table", "arguments"),
    [
        (Table.of, (5, [1, 2, 3])),
        (Table.of, (5, [1, 6])),
        (Table.of, ([5, -1], [1, 0])),
        (Table.of, (5, [1, np.nan])),
        (Table.of, (5, [[1], [1, 2]])),
        (Table.of, (0, [0, 0])),
        (Table.of, (5, [1, 2], ["a", "b"])),
        (Table.of, (5, np.ma.array([1, 2], mask=[0, 1]))),
        (Table.of, (np.ma.array([5, 5], mask=[0, 1]), [1, 2])),
        (Table.from_trials, (np.ma.array([[0], [1]], mask=[[0], [1]]), [1, 0])),
        (Table.from_trials, ([[0], [1]], np.ma.array([1, 0], mask=[0, 1]))),
        (Table.from_trials, ([[0, 2]], [1])),
        (Table.from_trials, ([[0], [1]], [0.5, 1])),
        (Table.from_trials, ([[0], [1]], [1])),
        (Table.from_trials, ([["a"]], [1])),
        (Table.from_trials, (np.zeros((1, 63)), [1])),
    ],
)
def test_constructors_reject_invalid_arguments(build_table, arguments):
    with pytest.raises(InputError):
        build_table(*arguments)
