"""Users' own rules: validation, traits, loading and predictions."""

import math
import pickle

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy.optimize import root
from scipy.special import expit, ndtr

from oddsproof import RULES, Activation, InputError, Outcome, Rule, Table
from oddsproof.perceptron.equilibrium import equilibrium
from oddsproof.perceptron.rules import DELTA, GRADIENT_DESCENT, resolve_rule
from oddsproof.perceptron.solver.flow import NoLimitError, compute_loss
from oddsproof.perceptron.training import train

AND = Table.of(10, [3, 3, 3, 7])
XOR = Table.of(10, [0, 10, 10, 0])


def subtract(target, response):
    return target - response


@pytest.mark.parametrize("original", RULES.values(), ids=RULES)
def test_copy_of_builtin_rule_has_same_traits_and_predictions(original):
    copy = Rule(
        "copy",
        lambda target, response: np.asarray(original.error(target, response)),
        lambda response: original.update_probability(response),
        expit if original.activation.is_logistic else lambda net_input: 1 * net_input,
    )
    assert [rule for rule in RULES.values() if copy.is_equivalent_to(rule)] == [original]
    assert (copy.convex, copy.operant) == (original.convex, original.operant)
    expected, actual = equilibrium(AND, original), equilibrium(AND, copy)
    assert_allclose(actual.parameters, expected.parameters, rtol=1e-12)
    losses = [compute_loss(AND, rule, expected.responses) for rule in (copy, original)]
    assert losses[0] == losses[1]


@pytest.mark.parametrize("original", [DELTA, GRADIENT_DESCENT, RULES["rescorla-wagner"]])
def test_doubled_error_doubles_loss(original):
    doubled = Rule("double", lambda t, r: 2 * original.error(t, r), activation=original.activation)
    responses = np.array([0.1, 0.5, 0.35, 0.9])
    expected = 2 * compute_loss(AND, original, responses)
    assert compute_loss(AND, doubled, responses) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("arguments", "keyword"),
    [
        ({"name": ""}, "name"),
        ({"error": "target - response"}, "error"),
        ({"error": lambda response: response}, "error"),
        ({"error": lambda t, r: t - r if t > r else 0}, "error"),
        ({"error": lambda t, r: np.log(t) - r}, "finite"),
        ({"error": lambda t, r: t - r.mean()}, "elementwise"),
        ({"error": lambda t, r: t - np.random.default_rng().random(r.shape)}, "deterministic"),
        ({"error": lambda t, r: 0 * r}, "always 0"),
        ({"update_probability": lambda r: 2 * r}, "update_probability"),
        ({"activation": math.tanh}, "activation"),
        ({"activation": "sigmoid"}, "logistic"),
    ],
)
def test_invalid_rule_is_rejected_on_construction(arguments, keyword):
    with pytest.raises(InputError, match=keyword):
        Rule(**{"name": "mine", "error": subtract} | arguments)


def test_rule_of_lambdas_survives_pickling():
    factor = 3
    rule = Rule("delta", lambda t, r: factor * (t - r), lambda r: r * r, Activation(ndtr))
    restored = pickle.loads(pickle.dumps(rule))
    assert restored.is_equivalent_to(rule)
    assert not restored.is_equivalent_to(DELTA)
    assert pickle.loads(pickle.dumps(DELTA)) is DELTA


def test_rule_is_loaded_from_file(tmp_path):
    path = tmp_path / "My rules.py"
    path.write_text("from oddsproof import Rule\nMINE = Rule('mine', lambda t, r: t - r)\nX = 1\n")
    assert resolve_rule(f"{path}:MINE").is_equivalent_to(DELTA)
    for reference in f"{path}:X", f"{path}:mine", str(path), f"{tmp_path}/missing.py:MINE":
        with pytest.raises(InputError):
            resolve_rule(reference)


def test_exponential_activation_is_poisson_regression():
    inputs, targets = AND.trials()
    expected = sm.GLM(targets, sm.add_constant(inputs), sm.families.Poisson()).fit(tol=1e-12).params
    actual = equilibrium(AND, Rule("poisson", subtract, activation=np.exp)).parameters
    assert_allclose(actual, expected, atol=1e-8)


@pytest.mark.parametrize(
    "rule",
    [
        Rule("cubic", lambda t, r: (t - r) ** 3),
        Rule("clipped", lambda t, r: np.clip(t - r, -0.5, 0.5)),
        Rule("gaussian", subtract, activation="gaussian"),
        Rule("tanh", lambda t, r: (t - r) * (1 - r * r), activation=np.tanh),
    ],
    ids=lambda rule: rule.name,
)
def test_user_rule_has_zero_mean_update_at_equilibrium(rule):
    inputs, targets = AND.trials()
    design = sm.add_constant(inputs)

    def compute_total_update(parameters):
        return rule.error(targets, rule.activation(design @ parameters)) @ design

    actual = equilibrium(AND, rule).parameters
    assert_allclose(actual, root(compute_total_update, actual + 0.02).x, atol=1e-7)


def test_probit_rule_reports_separation():
    fit = equilibrium(Table.of(10, [0, 3, 0, 7]), Rule("probit", subtract, activation=ndtr))
    assert fit.outcome is Outcome.NO_FINITE_WEIGHTS
    assert_allclose(fit.responses, [0, 0.3, 0, 0.7], atol=1e-9)


def test_gaussian_unit_on_xor_depends_on_start():
    rule = Rule("value-unit", GRADIENT_DESCENT.error, activation="gaussian")
    assert equilibrium(XOR, rule).outcome is Outcome.DEPENDS_ON_START


@pytest.mark.parametrize(
    ("rule", "table"),
    [
        (Rule("step", subtract, activation="heaviside"), AND),
        (Rule("hebb", lambda t, r: t), AND),
        (Rule("unstable", lambda t, r: r - t, activation="linear"), AND),
        (Rule("flat", lambda t, r: np.clip(t - r, -0.3, 0.3)), XOR),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_rule_without_isolated_limit_has_no_prediction(rule, table):
    with pytest.raises(NoLimitError):
        equilibrium(table, rule)


def test_exception_in_rule_during_training_is_input_error():
    def compute_error(target, response):
        if np.abs(response).max() > 50:
            raise OverflowError
        return target - response

    rule = Rule("guarded", compute_error, activation="linear")
    with pytest.raises(InputError) as caught:
        train(AND, rule, networks=8, epochs=1, start=[100, 0, 0])
    assert isinstance(caught.value.__cause__, OverflowError)
