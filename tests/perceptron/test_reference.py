import numpy as np
import pytest
from numpy.testing import assert_allclose

from oddsproof.perceptron import reference
from oddsproof.perceptron.rules import GRADIENT_DESCENT, RULES
from oddsproof.perceptron.table import Table


@pytest.mark.parametrize(
    ("rule", "draw", "expected"),
    [
        ("gradient-descent", 0.9, 0.125),
        ("delta", 0.9, 0.5),
        ("rescorla-wagner", 0.9, 1),
        ("increasing-returns", 0.5, 0.125),
        ("increasing-returns", 0.51, 0),
        ("gamblers-fallacy", 0.5, 0.125),
    ],
)
def test_replay_of_one_rewarded_trial_gives_expected_update(rule, draw, expected):
    assert reference.replay_trials(RULES[rule], [0, 0, 0], [[1, 0]], [1], 1, [draw]) == [
        expected,
        expected,
        0,
    ]


def test_train_network_converges_on_and_table():
    inputs, targets = (array.tolist() for array in Table.of(10, [3, 3, 3, 7]).trials())
    actual = reference.train_network(
        GRADIENT_DESCENT, inputs, targets, epochs=1000, learning_rate=0.1, seed=0
    )
    assert_allclose(actual, [-1.5225, 1.015, 1.015], atol=0.06)


def test_initial_parameters_have_zero_bias_and_cover_weight_range():
    parameters = reference.sample_initial_parameters(np.random.default_rng(0), 1000, 2)
    assert parameters.shape == (1000, 3)
    assert not parameters[:, 0].any()
    assert_allclose([parameters.min(), parameters.max()], [-0.1, 0.1], atol=1e-3)


def test_epoch_orders_are_distinct_permutations():
    orders = reference.sample_epoch_orders(np.random.default_rng(0), 3, 20, 4)
    assert orders.shape == (3, 80)
    assert (np.sort(orders.reshape(12, 20)) == np.arange(20)).all()
    assert len(np.unique(orders.reshape(12, 20), axis=0)) == 12
