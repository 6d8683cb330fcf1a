import json

import numpy as np
import pytest

from oddsproof import InputError, Rule, Table, predict, train
from oddsproof.cli import main

CONDITIONING = {"bias": False, "initialization": "zero", "learning_rate": 0.2}
BLOCKING = {"phase": ["pre"] * 20 + ["compound"] * 20, "A": [1] * 40, "B": [0] * 20 + [1] * 20}
BLOCKING["reward"] = [1] * 40


def train_design(design, **options):
    training = train(None, "rescorla-wagner", design=design, **CONDITIONING | options)
    return json.loads(training.to_json())


def test_forward_blocking_follows_closed_form_and_backward_blocking_is_absent():
    first, second = train_design("20A+ | 20AB+")["phases"]
    blocked_weight = 0.8**20 * (1 - 0.6**20) / 2
    assert first["weights"] == pytest.approx([1 - 0.8**20, 0])
    assert second["weights"] == pytest.approx([1 - 0.8**20 + blocked_weight, blocked_weight])
    assert second["flow"]["weights"] == pytest.approx(second["weights"], abs=0.01)
    assert train_design("20AB+ | 20A+")["phases"][1]["weights"][1] == pytest.approx(0.5, abs=1e-4)


@pytest.mark.parametrize(
    ("design", "options", "expected"),
    [
        ("200AB+", {"salience": {"A": 0.3, "B": 0.1}}, [0.75, 0.25]),  # overshadowing
        ("50A+ | 50A-", {}, [0]),  # extinction
        ("200A+/200AB-", {}, [1, -1]),  # conditioned inhibition
    ],
)
def test_design_reaches_textbook_weights(design, options, expected):
    assert train_design(design, **options)["mean"]["weights"] == pytest.approx(expected, abs=1e-3)


def test_phase_column_gives_same_result_as_design():
    phases = json.loads(train(BLOCKING, "rescorla-wagner", phase="phase", **CONDITIONING).to_json())
    assert [phase["name"] for phase in phases["phases"]] == ["pre", "compound"]
    assert phases["mean"] == train_design("20A+ | 20AB+")["mean"]


@pytest.mark.parametrize("names", [("pre", "compound"), (1, 2), (1, 2, 3, 4), tuple("wxyz")])
def test_phase_column_is_pooled_only_if_ignored(names):
    trials = BLOCKING | {"phase": np.repeat(names, 40 // len(names))}
    with pytest.raises(InputError, match="--ignore"):
        train(trials, epochs=1)
    assert train(trials, epochs=1, ignore=["phase"]).phases == ()


def test_no_shuffle_takes_rows_in_given_order():
    def train_weight(rewards):
        trials = {"A": [1, 1], "reward": rewards}
        training = train(trials, "rescorla-wagner", epochs=1, shuffle=False, **CONDITIONING)
        return training.ensemble.parameters[0, 1]

    assert (train_weight([1, 0]), train_weight([0, 1])) == pytest.approx((0.16, 0.2))


def test_predict_gives_limit_from_zero_for_undetermined_weights():
    table = Table.from_counts([[1, 1]], 10, 10, ["A", "B"])
    prediction = predict(table, "rescorla-wagner", bias=False, salience={"A": 0.3, "B": 0.1})
    assert prediction.limit_from_zero == pytest.approx([0, 0.75, 0.25])
    assert json.loads(prediction.to_json())["models"]["perceptron"]["weights"] is None


@pytest.mark.parametrize("variant", [{"l2": 0.05}, {"bias": False}, {"unrewarded_scale": 0.5}])
def test_variant_trains_to_its_predicted_equilibrium(variant):
    table = Table.of(10, [3, 3, 3, 7])
    prediction = predict(table, "delta", **variant)
    weights = train(table, "delta", learning_rate=0.01, **variant).weights()
    assert not prediction.equivalence.is_logistic_regression
    assert weights["mean"].to_numpy() == pytest.approx(prediction.perceptron.parameters, abs=0.02)


def test_copy_of_delta_rule_is_logistic_regression():
    prediction = predict(Table.of(10, [3, 3, 3, 7]), Rule("copy", lambda t, a: t - a))
    assert json.loads(prediction.to_json())["error_bound"]["for_perceptron"] == "theorem"


def test_rule_without_limit_is_still_trained():
    rule = Rule("threshold", lambda t, a: t - a, activation=lambda net: np.where(net > 0, 1.0, 0.0))
    training = train(Table.of(10, [3, 3, 3, 7]), rule, epochs=5, networks=2)
    assert list(training.weights().columns) == ["mean", "sd"]
    assert len(training.plot().axes) == 2


def test_command_plots_phases(tmp_path, capsys):
    path = tmp_path / "phases.svg"
    assert main(["train", "--design", "20A+ | 20AB+/10C-", "--plot", str(path), "--json"]) == 0
    document = json.loads(capsys.readouterr().out)
    assert (document["cues"], document["epochs"]) == (["A", "B", "C"], 1)
    assert path.stat().st_size > 1000


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"data": BLOCKING, "design": "A+"},
        {"design": "20A"},
        {"design": "A+", "salience": {"Z": 1}},
    ],
)
def test_invalid_source_is_refused(options):
    with pytest.raises(InputError):
        train(**options)
