import pytest

from oddsproof.perceptron.equilibrium import equilibrium
from oddsproof.perceptron.metrics import compute_error_ratio
from oddsproof.perceptron.rules import DELTA, GRADIENT_DESCENT
from oddsproof.perceptron.table import Table
from oddsproof.properties.convergence import NETWORK_COUNT, SkipReason, train_to_convergence

AND = Table.of(10, [3, 3, 3, 7])


@pytest.mark.parametrize(("rule", "other"), [(GRADIENT_DESCENT, DELTA), (DELTA, GRADIENT_DESCENT)])
def test_tolerance_distinguishes_rules_on_and_table(rule, other):
    networks = train_to_convergence(AND, rule, 0)
    own_ratio, other_ratio = (
        compute_error_ratio(
            networks.mean, equilibrium(AND, candidate).parameters, networks.parameter_tolerance
        )
        for candidate in (rule, other)
    )
    assert own_ratio < 0.5
    assert other_ratio > 2


def test_networks_on_both_sides_of_saddle_are_counted_and_compared():
    networks = train_to_convergence(Table.of([11, 2, 2, 11], 4 * [1]), GRADIENT_DESCENT, 0, 0.1)
    assert 0 < networks.other_basin_count < NETWORK_COUNT
    assert abs(networks.equilibrium) == pytest.approx([2.143, 2.026, 2.026], abs=1e-3)
    assert (
        compute_error_ratio(networks.mean, networks.equilibrium, networks.parameter_tolerance) < 1
    )


def test_slow_table_is_skipped_with_reason():
    result = train_to_convergence(Table.of([2, 10**6], [1, 1]), GRADIENT_DESCENT, 0)
    assert result is SkipReason.SLOW_AT_EQUILIBRIUM
