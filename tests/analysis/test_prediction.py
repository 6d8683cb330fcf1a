import json
import math
from pathlib import Path

import numpy as np
import pytest

from oddsproof import RULES, InputError, Table, predict
from oddsproof.perceptron.rules import DELTA
from oddsproof.perceptron.solver.flow import compute_trajectory
from oddsproof.perceptron.table import enumerate_patterns

EXAMPLES = Path(__file__).parents[2] / "examples"
# From statsmodels, R and an integration of the flow, none of them by this package.
EXPECTED = json.loads(Path(__file__).with_name("expected.json").read_text())

INDEPENDENT = Table.of([10, 6, 6, 10], [1, 3, 3, 9])
AND = Table.of(10, [3, 3, 3, 7])
ADDITIVE = Table.of([90, 10, 10, 90], [9, 5, 5, 81])
SADDLE = Table.of([11, 2, 2, 11], [1, 1, 1, 1])


def predict_json(data, *arguments, **options):
    return json.loads(predict(data, *arguments, **options).to_json())


@pytest.mark.parametrize("name", EXPECTED)
def test_real_tables_give_the_independently_computed_values(name):
    expected, actual = EXPECTED[name], predict_json(EXAMPLES / name)
    assert (actual["cues"], actual["patterns"]) == (expected["cues"], expected["patterns"])
    assert actual["observed"] == pytest.approx(expected["observed"])
    assert actual["g"] == pytest.approx(expected["g"])
    for model, fit in actual["models"].items():
        for key in ("weights", "bias", "responses"):
            assert fit[key] == pytest.approx(expected[model][key], abs=1e-7)


def test_measures_of_the_books_and_table():
    actual = predict_json(AND)
    assert (actual["g"], actual["degrees_of_freedom"]) == (pytest.approx(1.6108, abs=1e-4), 2)
    assert actual["p_value"] == pytest.approx(math.exp(-actual["g"] / 2))
    assert actual["deviance"] == pytest.approx(1.535, abs=1e-3)
    assert actual["odds_ratios"] == pytest.approx([7 / 3] * 2)
    assert actual["delta_p"] == pytest.approx([0.2] * 2)
    assert actual["remarks"] == []


@pytest.mark.parametrize(
    ("table", "rule", "is_naive_bayes", "is_regression", "reason"),
    [
        (Table.of(10, [2, 7]), "gamblers-fallacy", True, True, "With one cue"),
        (Table.of(10, [2, 7]), "rescorla-wagner", True, True, "not log odds ratios"),
        (INDEPENDENT, "increasing-returns", True, True, "G = 0"),
        (Table.of(10, [3, 7, 7, 3]), "delta", True, True, "all three miss"),
        (ADDITIVE, "gradient-descent", False, True, "log odds are additive"),
        (AND, "delta", False, True, "on every table"),
        (Table.of([30, 10, 10, 30], [9, 3, 3, 9]), "delta", True, True, "the observed rates."),
        (Table.of(10, [0, 0, 0, 10]), "gradient-descent", False, True, "in the limit"),
        (AND, "gradient-descent", False, False, "not additive"),
        (AND, "rescorla-wagner", False, False, "linear unit"),
        (SADDLE, "gradient-descent", False, False, "depends on its start"),
        (
            Table.of([10**8, 10**7, 10**7, 10**8], [1, 3, 5, 40]),
            "delta",
            False,
            True,
            "does not hold exactly",
        ),
    ],
)
def test_equivalence_is_assessed_and_explained(table, rule, is_naive_bayes, is_regression, reason):
    actual = predict(table, rule).equivalence
    assert (actual.is_naive_bayes, actual.is_logistic_regression) == (is_naive_bayes, is_regression)
    assert ("equivalence holds" in actual.explanation) == (is_naive_bayes and is_regression)
    assert reason in actual.explanation


def test_targets_in_place_of_the_rule_are_explained():
    with pytest.raises(InputError, match="as a pair"):
        predict([[0], [1]], [0, 1])


def test_huge_number_is_printed_with_an_exponent():
    assert "G = 3.2217e+13 on" in str(predict(Table.of(2e14, [6e13, 6e13, 6e13, 14e13])))


def test_weight_that_changes_sign_is_reported():
    (remark,) = predict(EXAMPLES / "simpson.csv").remarks
    assert "weight of X changes sign" in remark
    assert "negative for naive Bayes (-0.2899)" in remark


def test_better_equilibrium_is_reported():
    prediction = predict(Table.of([5, 13, 4, 18], [3, 12, 2, 1]))
    assert prediction.better_equilibrium.parameters == pytest.approx(
        [4.8472, -4.9079, -2.5459], abs=1e-4
    )
    assert "misses a better equilibrium" in repr(prediction)


def test_slow_training_is_reported_with_the_epochs_that_do_suffice():
    rare = Table.of([40, 40], [1, 20])
    early = predict(rare, epochs=50).settling
    assert "has not settled after 50 epochs" in early.warning
    assert predict(rare, epochs=early.epochs_needed).settling.settled
    assert not predict(rare, epochs=early.epochs_needed // 3).settling.settled


def test_large_table_uses_slowest_decay_rate():
    patterns = enumerate_patterns(13)
    rewarded = np.random.default_rng(0).integers(1, 4, len(patterns))

    def append_cue(bits):
        return Table.from_counts(np.column_stack([patterns, bits]), 4, rewarded)

    copied = append_cue(patterns[:, 0])
    convergence = predict(copied, "delta").settling
    assert convergence.settled
    assert convergence.parameters == pytest.approx(
        compute_trajectory(copied, DELTA, [1])[0], abs=1e-6
    )
    rare = predict(append_cue(np.arange(len(patterns)) == 0), "delta", epochs=5)
    assert "may not have settled" in rare.convergence_warning


@pytest.mark.parametrize(
    ("rule", "status"),
    [("delta", "theorem"), *((name, "does not apply") for name in RULES if name != "delta")],
)
def test_error_bound_is_claimed_only_for_regression(rule, status):
    assert predict_json(AND, rule)["error_bound"]["for_perceptron"] == status


def test_error_above_both_bounds_is_reported():
    prediction = predict(Table.of([2, 22, 4, 206], [1, 19, 3, 8]))
    assert "2.2049, exceeds both" in " ".join(str(prediction).split())


def test_exclusive_cues_are_reported_unless_declared_one_variable():
    counts = [[0, 0, 1], [0, 1, 0], [1, 0, 1], [0, 1, 1]], 10, [2, 5, 8, 4], ["red", "blue", "x"]
    assert "--variable NAME=red,blue." in predict(Table.from_counts(*counts)).remarks[0]
    declared = predict(Table.from_counts(*counts, {"colour": ["red", "blue"]}))
    assert not any("--variable" in remark for remark in declared.remarks)


def test_separation_leaves_the_other_weights_finite():
    table = Table.of(10, [2, 5, 10, 10], cues=["drug", "diet"])
    fit = predict_json(table)["models"]["perceptron"]
    assert (fit["weights"], fit["bias"]) == (None, None)
    assert fit["determined"]["weights"] == [None, pytest.approx(math.log(4))]
    assert fit["responses"] == pytest.approx([0.2, 0.5, 1, 1])
    assert "drug = 1" in fit["note"]
    (row,) = (line for line in repr(predict(table)).splitlines() if line.startswith("  drug"))
    assert row.split() == ["drug", "none", "none", "none", "infinite", "0.6500"]


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(
    ("patterns", "cause"),
    [([[0, 0], [1, 1]], "a and b are collinear"), ([[0, 1], [1, 1]], "b is always 1")],
)
def test_redundant_cues_are_named_under_every_rule(rule, patterns, cause):
    fit = predict_json(Table.from_counts(patterns, 10, [2, 7], ["a", "b"]), rule)["models"][
        "perceptron"
    ]
    assert fit["weights"] is None
    assert cause in fit["note"]
    assert fit["responses"] == pytest.approx([0.2, 0.7])


def test_saddle_gives_both_ends_and_no_weights():
    actual = predict_json(SADDLE)
    fit = actual["models"]["perceptron"]
    assert (fit["weights"], fit["outcome"], actual["settling"]) == (
        None,
        "depends on the start",
        None,
    )
    assert sorted(end["weights"][0] for end in fit["ends"]) == pytest.approx(
        [-2.026, 2.026], abs=1e-3
    )


def test_forty_cues_cost_no_more_than_their_rows():
    generator = np.random.default_rng(0)
    trials = generator.integers(0, 2, (600, 40)), generator.integers(0, 2, 600)
    text = repr(predict(trials, "delta"))
    assert "the 32 most frequent patterns" in text
    assert "do not rely on the p-value" in " ".join(text.split())


def test_results_come_as_data_frames():
    prediction = predict(EXAMPLES / "simpson.csv")
    assert prediction.responses().loc[(0, 1), "observed"] == 234 / 270
    assert prediction.weights().loc["X", "naive_bayes"] == pytest.approx(-0.2899, abs=1e-4)


def test_name_stays_text_in_a_notebook():
    html = predict({"<b>x</b>": [0, 0, 1, 1], "reward": [0, 1, 0, 1]}, "delta")._repr_html_()
    assert "<table>" in html
    assert "<b>" not in html
    assert "&lt;b&gt;x" in html


@pytest.mark.parametrize(
    "options", [{"rule": "hebb"}, {"epochs": 0}, {"epochs": 2.5}, {"learning_rate": math.nan}]
)
def test_bad_setting_is_refused(options):
    with pytest.raises(InputError):
        predict(AND, **options)
