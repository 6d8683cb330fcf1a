"""Variants of the rules, against scikit-learn, PyTorch and closed forms."""

import argparse

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression, Ridge, SGDClassifier, SGDRegressor
from sklearn.neural_network import MLPClassifier

from oddsproof.cli.variants import add_variant_options, get_variant_options
from oddsproof.common.errors import InputError
from oddsproof.perceptron.equilibrium import equilibrium
from oddsproof.perceptron.fit import Outcome
from oddsproof.perceptron.phases import Phase
from oddsproof.perceptron.reference import train_network
from oddsproof.perceptron.rules import DELTA, GRADIENT_DESCENT, RESCORLA_WAGNER, RULES
from oddsproof.perceptron.solver.flow import compute_trajectory
from oddsproof.perceptron.table import Table
from oddsproof.perceptron.training import train
from oddsproof.perceptron.variant import Variant

INPUTS, TARGETS = np.hsplit(np.random.default_rng(0).integers(0, 2, (23, 4)), [3])
TARGETS = TARGETS.ravel()
TABLE = Table.from_trials(INPUTS, TARGETS)
EPOCHS, LEARNING_RATE = 7, 0.1


def assert_trainers_give(expected, rule, **options):
    variant = Variant(shuffle=False, initialization="zero", **options)
    settings = {"epochs": EPOCHS, "learning_rate": LEARNING_RATE, "seed": 0, "variant": variant}
    assert_allclose(train_network(rule, INPUTS, TARGETS, **settings), expected, atol=1e-12)
    ensemble = train(Phase("", INPUTS, 1, TARGETS), rule, networks=8, **settings)
    assert_allclose(ensemble.parameters, [expected] * 8, atol=1e-12)


def get_parameters(estimator):
    return np.append(estimator.intercept_, estimator.coef_)


@pytest.mark.parametrize(
    ("estimator_type", "loss", "rule"),
    [(SGDClassifier, "log_loss", DELTA), (SGDRegressor, "squared_error", RESCORLA_WAGNER)],
)
@pytest.mark.parametrize(("bias", "l2"), [(False, 0), (True, 0.2), (False, 0.2)])
def test_training_matches_scikit_learn_sgd(estimator_type, loss, rule, bias, l2):
    schedule = {"learning_rate": "constant", "eta0": LEARNING_RATE, "max_iter": EPOCHS, "tol": None}
    estimator = estimator_type(loss, alpha=l2, fit_intercept=bias, shuffle=False, **schedule)
    assert_trainers_give(get_parameters(estimator.fit(INPUTS, TARGETS)), rule, bias=bias, l2=l2)


@pytest.mark.parametrize("batch_size", [1, 5, 23])
def test_momentum_and_batches_match_scikit_learn_network(batch_size):
    class ZeroInitializedClassifier(MLPClassifier):
        def _init_coef(self, fan_in, fan_out, dtype):
            return np.zeros((fan_in, fan_out)), np.zeros(fan_out)

    options = {"momentum": 0.6, "batch_size": batch_size}
    estimator = ZeroInitializedClassifier(
        (), solver="sgd", alpha=0, learning_rate_init=LEARNING_RATE, shuffle=False, **options
    ).set_params(nesterovs_momentum=False)
    for _ in range(EPOCHS):
        estimator.partial_fit(INPUTS, TARGETS, classes=[0, 1])
    assert_trainers_give(np.append(estimator.intercepts_, estimator.coefs_), DELTA, **options)


@pytest.mark.pytorch
@pytest.mark.parametrize("rule", [DELTA, GRADIENT_DESCENT, RESCORLA_WAGNER], ids=lambda r: r.name)
@pytest.mark.parametrize("batch_size", [1, 5, 23])
@pytest.mark.parametrize(("bias", "momentum"), [(True, 0.6), (False, 0)])
def test_training_matches_pytorch(rule, batch_size, bias, momentum):
    import torch

    salience, l2, unrewarded_scale = {"x1": 0.3, "x2": 1.0, "x3": 1.5}, 0.05, 0.4
    parameters = [torch.zeros(1, dtype=torch.float64, requires_grad=True) for _ in range(4)]
    groups = [
        {"params": [parameter], "lr": LEARNING_RATE * factor, "weight_decay": decay}
        for parameter, factor, decay in zip(
            parameters, [bias, *salience.values()], [0, l2, l2, l2], strict=True
        )
    ]
    optimizer = torch.optim.SGD(groups, momentum=momentum)
    batches = torch.tensor(np.column_stack([INPUTS, TARGETS]) + 0.0).split(batch_size)
    for batch in batches * EPOCHS:
        net_inputs, targets = parameters[0] + batch[:, :3] @ torch.cat(parameters[1:]), batch[:, 3]
        if rule is DELTA:
            losses = torch.nn.BCEWithLogitsLoss(reduction="none")(net_inputs, targets)
        else:
            responses = net_inputs.sigmoid() if rule is GRADIENT_DESCENT else net_inputs
            losses = (responses - targets) ** 2 / 2
        optimizer.zero_grad()
        torch.where(targets == 1, losses, unrewarded_scale * losses).mean().backward()
        optimizer.step()
    options = {"salience": salience, "l2": l2, "unrewarded_scale": unrewarded_scale}
    expected = torch.cat(parameters).tolist()
    assert_trainers_give(
        expected, rule, bias=bias, momentum=momentum, batch_size=batch_size, **options
    )


@pytest.mark.parametrize("bias", [False, True])
@pytest.mark.parametrize(("l2", "unrewarded_scale"), [(0.01, 1), (0.3, 0.25), (1e6, 1e-3)])
def test_equilibrium_matches_penalized_weighted_regression(bias, l2, unrewarded_scale):
    variant = Variant(bias=bias, l2=l2, unrewarded_scale=unrewarded_scale, salience={"x2": 0.1})
    penalty, weights = l2 * len(TARGETS), np.where(TARGETS, 1, unrewarded_scale)
    logistic = LogisticRegression(alpha=penalty, fit_intercept=bias, solver="newton-cg", tol=1e-13)
    for rule, estimator in (DELTA, logistic), (RESCORLA_WAGNER, Ridge(penalty, fit_intercept=bias)):
        expected = get_parameters(estimator.fit(INPUTS, TARGETS, sample_weight=weights))
        assert_allclose(equilibrium(TABLE, rule, variant=variant).parameters, expected, atol=1e-7)


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_overshadowing_divides_change_by_salience(rule):
    table, start = Table.from_counts([[1, 1, 1]], 10, 8, ["A", "B", "C"]), [9, 0.2, -0.3, 0.4]
    variant = Variant(bias=False, salience={"A": 0.3, "B": 0.1, "C": 0})
    change = (np.log(4) if rule.activation.is_logistic else 0.8) - 0.3
    fit = equilibrium(table, rule, start, variant)
    assert (fit.outcome, fit.determined) == (Outcome.NOT_DETERMINED, (0, None, None, 0.4))
    assert_allclose(fit.limit, [0, 0.2 + 0.75 * change, -0.3 + 0.25 * change, 0.4])
    assert_allclose(compute_trajectory(table, rule, [1e12], start, variant)[0], fit.limit)


def test_l2_prevents_divergence_of_weights_but_not_of_bias():
    variant = Variant(l2=1e-3)
    assert equilibrium(Table.of(5, [0, 5]), DELTA, variant=variant).outcome is Outcome.FINITE
    fit = equilibrium(Table.of(5, [5, 5]), DELTA, variant=variant)
    assert (fit.outcome, fit.limit) == (Outcome.NO_FINITE_WEIGHTS, None)
    assert fit.determined == (None, pytest.approx(0, abs=1e-9))


def test_pattern_without_cues_keeps_initial_response_without_bias():
    fit = equilibrium(Table.of(5, [1, 5]), GRADIENT_DESCENT, variant=Variant(bias=False))
    assert (fit.responses.tolist(), fit.determined) == ([0.5, 1], (0, None))


@pytest.mark.parametrize(
    "options",
    [
        {"bias": "no"},
        {"l2": -1},
        {"l2": 10**400},
        {"momentum": 1},
        {"momentum": float("nan")},
        {"batch_size": 0},
        {"batch_size": 2.5},
        {"salience": [0.3, 0.1]},
        {"salience": {"A": -0.1}},
        {"unrewarded_scale": "half"},
        {"initialization": "normal"},
    ],
)
def test_invalid_field_is_rejected(options):
    with pytest.raises(InputError, match=next(iter(options))):
        Variant(**options)


def parse_variant(arguments):
    parser = argparse.ArgumentParser(exit_on_error=False)
    add_variant_options(parser, allow_given=True)
    return Variant(**get_variant_options(parser.parse_args(arguments)))


@pytest.mark.parametrize(
    "variant",
    [Variant(), Variant(False, 0.1, 0.9, "full", False, {"dept=B": 0.3, "A": 0}, 2, "given")],
)
def test_arguments_reproduce_variant(variant):
    assert parse_variant(variant.to_arguments()) == variant


@pytest.mark.parametrize(
    "argument",
    ["--salience=0.3", "--salience=A=1,A=2", "--salience=A=x", "--batch-size=all", "--l2=nan"],
)
def test_invalid_argument_is_rejected(argument):
    with pytest.raises(argparse.ArgumentError):
        parse_variant([argument])
