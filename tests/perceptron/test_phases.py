import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from oddsproof.common.errors import InputError
from oddsproof.perceptron.phases import Phase, parse_design
from oddsproof.perceptron.reference import replay_trials
from oddsproof.perceptron.rules import DELTA, RESCORLA_WAGNER, Rule
from oddsproof.perceptron.training.phases import train_phases
from oddsproof.perceptron.variant import Variant

CLASSICAL = {"bias": False, "initialization": "zero"}


def train_design(design, learning_rate=0.2, epochs=1, **options):
    variant = Variant(**CLASSICAL | options)
    settings = {"networks": 8, "epochs": epochs, "learning_rate": learning_rate}
    return train_phases(parse_design(design), RESCORLA_WAGNER, variant=variant, **settings)


def test_design_lists_cues_in_order_of_first_appearance():
    first, second = parse_design(" 20B+ | 5 AB+ / 10C− /-")
    assert (first.name, second.name, first.cues) == ("1", "2", ("B", "A", "C"))
    assert second.patterns.tolist() == [[1, 1, 0], [0, 0, 1], [0, 0, 0]]
    assert (second.presented.tolist(), second.rewarded.tolist()) == ([5, 10, 1], [5, 0, 0])


@pytest.mark.parametrize(
    "design", ["", "20A", "20A+ |", "0A+", "20AA+", "2.5A+", "20A+ 20B-", "5+", "20A1+", None]
)
def test_invalid_design_is_rejected(design):
    with pytest.raises(InputError, match="design"):
        parse_design(design)


def test_forward_and_backward_blocking_match_closed_forms():
    element, compound = 1 - 0.8**20, (1 - 0.6**20) / 2
    forward, backward = train_design("20A+ | 20AB+"), train_design("20AB+ | 20A+")
    increment = (1 - element) * compound
    assert_allclose(forward[0].ensemble.parameters[0], [0, element, 0])
    assert_allclose(forward[1].ensemble.parameters[0], [0, element + increment, increment])
    assert_allclose(backward[1].ensemble.parameters[0], [0, 1 - (1 - compound) * 0.8**20, compound])


def test_history_and_flow_follow_each_trial():
    acquisition, extinction = train_design("10A+ | 10A-", unrewarded_scale=0.5)
    trials = np.arange(11)
    assert_array_equal(extinction.trial_counts, trials)
    assert_allclose(acquisition.ensemble.history[:, 0, 1], 1 - 0.8**trials)
    assert_allclose(extinction.ensemble.history[:, 0, 1], (1 - 0.8**10) * 0.9**trials)
    assert_allclose(extinction.flow[:, 1], (1 - np.exp(-2)) * np.exp(-0.1 * trials), atol=1e-7)


def test_conditioned_inhibitor_has_negative_weight():
    (result,) = train_design("20A+/20AX-", epochs=30)
    assert_allclose(result.ensemble.parameters, [[0, 1, -1]] * 8, atol=1e-9)


def test_splitting_a_phase_preserves_momentum():
    split, joined = (train_design(design, momentum=0.7) for design in ("3A+ | 4A+", "7A+"))
    assert_allclose(split[-1].ensemble.parameters, joined[-1].ensemble.parameters)


def test_identical_phases_have_independent_orders():
    # At a learning rate of 1 the weight equals the last target.
    first, second = train_design("20A+/20A- | 20A+/20A-", learning_rate=1)
    assert (first.ensemble.history[1:] != second.ensemble.history[1:]).any()


def test_unshuffled_phase_keeps_the_order_of_its_rows():
    inputs, targets = [[1, 1], [0, 1], [1, 1], [1, 0], [0, 1]], [0, 1, 1, 0, 0]
    variant = Variant(shuffle=False, initialization="zero")
    phases = [Phase("only", inputs, 1, targets)]
    (result,) = train_phases(phases, DELTA, variant=variant, networks=1, epochs=2, learning_rate=1)
    expected = replay_trials(DELTA, [0, 0, 0], inputs * 2, targets * 2, 1)
    assert_allclose(result.ensemble.parameters[0], expected)


@pytest.mark.parametrize("shuffle", [False, True])
def test_flow_predicts_training_with_short_last_batch(shuffle):
    options = {"batch_size": 4, "momentum": 0.5, "l2": 0.05, "salience": {"B": 0.4}}
    results = train_design("4A+/1AB- | 2B-/3AB+", 1e-4, 5000, shuffle=shuffle, **options)
    for result in results:
        assert_allclose(result.ensemble.history.mean(axis=1), result.flow, atol=4e-3)


def test_discontinuous_rule_trains_without_flow():
    rule = Rule("rosenblatt", lambda target, response: target - response, activation="heaviside")
    results = train_phases(parse_design("5A+/5A- | 10A+"), rule, networks=8, epochs=20)
    assert [result.flow for result in results] == [None, None]
    assert (results[1].ensemble.responses == 1).all()


def test_progress_covers_all_phases():
    fractions = []
    train_phases(parse_design("10A+ | 30A-"), DELTA, networks=8, on_progress=fractions.append)
    assert fractions == sorted(fractions)
    assert (0.25 in fractions, fractions[-1]) == (True, 1)


def test_phases_with_different_cues_are_rejected():
    with pytest.raises(InputError, match="cues"):
        train_phases(parse_design("A+") + parse_design("B+"))
