"""The integration of the flow, against SciPy's solver."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp
from scipy.special import chdtrc

from oddsproof.perceptron.equilibrium import equilibrium
from oddsproof.perceptron.metrics import GTest
from oddsproof.perceptron.rules import DELTA, RULES
from oddsproof.perceptron.solver.flow import compute_trajectory
from oddsproof.perceptron.table import Table


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
@pytest.mark.parametrize(("cue_count", "max_cell"), [(1, 10**4), (2, 10), (3, 300), (4, 30)])
def test_trajectory_matches_lsoda(rule, cue_count, max_cell):
    generator = np.random.default_rng(max_cell)
    cells = (max_cell ** generator.random((2, 2**cue_count))).astype(int)
    cells[0, 0] = 0
    table, start = Table.of(cells.sum(axis=0), cells[0]), generator.normal(size=1 + cue_count)

    def compute_velocity(_, parameters):
        responses = rule.activation(table.design @ parameters)
        updates = rule.compute_expected_update(table.observed, responses)
        return table.presented * updates @ table.design

    times = np.append(0, np.geomspace(1e-3, 1e4, 50))
    expected = solve_ivp(compute_velocity, (0, 1e4), start, "LSODA", times, rtol=1e-10, atol=1e-11)
    assert_allclose(compute_trajectory(table, rule, times, start), expected.y.T, atol=1e-5)


def test_ill_conditioned_trajectory_matches_asymptote():
    # At late times the bias is 0, and the weight x obeys dx/dt = 10 exp(-x).
    times = np.array([1e8, 1e14, 1e22])
    trajectory = compute_trajectory(Table.of(10, [5, 10]), DELTA, times)
    assert_allclose(trajectory, np.column_stack([0 * times, np.log(10 * times)]), atol=1e-4)


def test_trajectory_of_exact_fit_stays_at_start():
    table = Table.of(10, [5, 5])
    assert not compute_trajectory(table, DELTA, [0, 1, 1e20]).any()
    assert not equilibrium(table, DELTA).parameters.any()


@pytest.mark.parametrize("degrees_of_freedom", [1, 2, 3, 10, 101, 8191, 8192, 10**9])
def test_p_value_matches_scipy(degrees_of_freedom):
    statistics = np.append(degrees_of_freedom * np.geomspace(1e-9, 100, 30), [0, np.inf])
    statistics = np.append(statistics, degrees_of_freedom + np.arange(20) * degrees_of_freedom**0.5)
    actual = [GTest(g, degrees_of_freedom).p_value for g in statistics.tolist()]
    assert_allclose(actual, chdtrc(degrees_of_freedom, statistics), rtol=1e-10, atol=1e-300)


def test_prediction_of_ordinary_table_does_not_import_scipy():
    program = (
        "import sys, oddsproof\n"
        "str(oddsproof.predict(oddsproof.Table.of(10**6, [3000, 400_000, 300_000, 700_000])))\n"
        "print('scipy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["False"]
