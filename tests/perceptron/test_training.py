import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from oddsproof.common.errors import InputError
from oddsproof.perceptron.equilibrium import equilibrium
from oddsproof.perceptron.rules import DELTA, RULES, Rule
from oddsproof.perceptron.table import Table
from oddsproof.perceptron.training import train, train_many
from oddsproof.perceptron.variant import Variant

AND = Table.of(10, [3, 3, 3, 7])
OR = Table.of(10, [3, 7, 7, 7])


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_networks_converge_to_equilibrium(rule):
    ensemble = train(AND, rule, networks=8, epochs=100_000, learning_rate=0.002)
    expected = equilibrium(AND, rule)
    np.testing.assert_allclose(ensemble.parameters.mean(axis=0), expected.parameters, atol=0.03)
    np.testing.assert_allclose(ensemble.responses.mean(axis=0), expected.responses, atol=0.006)


@pytest.mark.parametrize("rule", ["gradient-descent", "increasing-returns"])
@pytest.mark.parametrize(("networks", "jobs"), [(1, 1), (5, 2), (12, 1), (25, 3)])
def test_network_is_bit_identical_for_any_ensemble_size(rule, networks, jobs):
    large_ensemble = train(AND, rule, networks=60, epochs=50, jobs=1)
    small_ensemble = train(AND, rule, networks=networks, epochs=50, jobs=jobs)
    np.testing.assert_array_equal(small_ensemble.parameters, large_ensemble.parameters[:networks])
    np.testing.assert_array_equal(small_ensemble.responses, large_ensemble.responses[:networks])


def test_variant_is_bit_identical_for_any_ensemble_size():
    options = {"variant": Variant(momentum=0.5, l2=0.01, batch_size=3), "epochs": 50}
    single, several = (train(AND, DELTA, networks=count, **options) for count in (1, 8))
    np.testing.assert_array_equal(single.parameters, several.parameters[:1])


def test_long_run_is_bit_identical_for_any_thread_count():
    serial, parallel = (train(AND, networks=3, epochs=250_000, jobs=jobs) for jobs in (1, 4))
    np.testing.assert_array_equal(serial.parameters, parallel.parameters)


def test_seeds_networks_and_tables_have_distinct_random_streams():
    runs = [train_many([AND, AND], epochs=3, seed=seed) for seed in (0, 1, 2**64, 10**30)]
    biases = [ensemble.parameters[:, 0] for run in runs for ensemble in run]
    assert len(np.unique(biases)) == 4 * 2 * 20


def test_train_many_preserves_order_of_mixed_shapes():
    tables = [AND, Table.of(5, [1, 4]), OR, Table.of(7, [1, 2, 3, 4]), AND]
    options = {"networks": 7, "epochs": 20, "count_choices": True, "snapshots": [5]}
    ensembles = train_many(tables, "increasing-returns", **options)
    for index, (table, ensemble) in enumerate(zip(tables, ensembles, strict=True)):
        expected = train_many([table] * (index + 1), "increasing-returns", **options)[index]
        assert ensemble.table is table
        for name in "parameters", "history", "choices":
            np.testing.assert_array_equal(getattr(ensemble, name), getattr(expected, name))
    assert train_many([]) == []


def test_snapshot_equals_shorter_training():
    snapshots = [30, 0, 7, 7]
    ensemble = train(AND, epochs=40, snapshots=snapshots)
    np.testing.assert_array_equal(ensemble.parameters, train(AND, epochs=40).parameters)
    for epochs, actual in zip(snapshots, ensemble.history, strict=True):
        np.testing.assert_array_equal(actual, train(AND, epochs=epochs).parameters)


def test_start_accepts_one_row_or_row_for_each_network():
    starts = np.arange(90.0).reshape(30, 3)
    np.testing.assert_array_equal(
        train(AND, networks=30, epochs=0, start=starts).parameters, starts
    )
    assert (train(AND, epochs=0, start=[1, 2, 3]).parameters == [1, 2, 3]).all()


def test_responses_use_the_coding():
    ensemble = train(
        AND, "rescorla-wagner", networks=1, epochs=0, start=[1, 10, 100], coding=(1, 2)
    )
    assert ensemble.responses.tolist() == [[111, 211, 121, 221]]


def test_non_operant_rule_chooses_every_trial():
    assert (train(AND, epochs=7).choices == 70).all()
    with pytest.raises(InputError, match="count_choices"):
        _ = train(AND, "increasing-returns", epochs=7).choices


def test_rules_with_same_name_have_separate_kernels():
    def make_scaled_rule(factor):
        return Rule("delta", lambda target, response: factor * (target - response))

    for factor in 2, 4:
        np.testing.assert_allclose(
            train(
                AND, make_scaled_rule(factor), networks=1, epochs=5, learning_rate=0.1 / factor
            ).parameters,
            train(AND, DELTA, networks=1, epochs=5, learning_rate=0.1).parameters,
        )


def test_divergence_error_reports_stable_learning_rate():
    with pytest.raises(InputError, match=r"rescorla-wagner .*0\.667"):
        train(AND, "rescorla-wagner", learning_rate=2)
    assert np.abs(train(AND, "rescorla-wagner", learning_rate=0.666).parameters).max() < 100


def test_huge_weights_stay_finite():
    ensemble = train(AND, DELTA, epochs=10, learning_rate=1000, start=[1e90, -1e90, 1e20])
    assert np.isfinite(ensemble.parameters).all()
    assert np.isfinite(ensemble.responses).all()


@pytest.mark.parametrize(
    ("options", "keyword"),
    [
        ({"rule": "hebb"}, "hebb"),
        ({"variant": Variant(initialization="given")}, "start"),
        ({"variant": Variant(salience={"tone": 0.5})}, "tone"),
        ({"variant": {"l2": 1}}, "variant"),
        ({"table": replace(AND, rewarded=AND.rewarded + 0.5)}, "integer counts"),
        ({"table": replace(AND, presented=AND.presented + 0.25)}, "integer counts"),
        ({"networks": 0}, "networks"),
        ({"networks": 10**7}, "networks"),
        ({"epochs": 2.5}, "epochs"),
        ({"epochs": -1}, "epochs"),
        ({"seed": -1}, "seed"),
        ({"jobs": 0}, "jobs"),
        ({"learning_rate": 0}, "learning_rate"),
        ({"learning_rate": float("nan")}, "learning_rate"),
        ({"learning_rate": 10**400}, "learning_rate"),
        ({"learning_rate": "fast"}, "learning_rate"),
        ({"start": [0, 0]}, "start"),
        ({"start": [0, 0, float("inf")]}, "start"),
        ({"coding": (0, 1, 2)}, "coding"),
        ({"snapshots": [2501]}, "snapshots"),
        ({"epochs": 0, "snapshots": [1]}, "snapshots"),
        ({"learning_rate": 1001}, "learning_rate"),
        ({"networks": 10**6, "snapshots": range(100)}, "snapshots"),
        ({"table": Table.of(10**9, [1, 1])}, "2,000,000,000"),
    ],
)
def test_train_rejects_invalid_arguments(options, keyword):
    with pytest.raises(InputError, match=keyword):
        train(**{"table": AND, **options})


def test_progress_increases_to_one():
    fractions = []
    train(AND, networks=100, on_progress=fractions.append)
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1


def test_interrupt_cancels_training():
    def raise_interrupt(fraction):
        if fraction:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(AND, networks=10_000, epochs=10**9, on_progress=raise_interrupt)


def test_memory_is_independent_of_epoch_count():
    def measure_peak_memory(epochs):
        tracemalloc.start()
        train(AND, epochs=epochs, jobs=1)
        _, peak_bytes = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return peak_bytes

    train(AND, epochs=1)
    assert measure_peak_memory(200_000) < measure_peak_memory(200) + 50_000
