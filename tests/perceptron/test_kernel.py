"""The compiled trainer against the reference, on the kernel's own orders and draws."""

from collections import Counter

import numba
import numpy as np
import pytest
from scipy.special import expit, ndtr
from scipy.stats import chisquare

from oddsproof.perceptron.kernels.logistic import compute_logistic
from oddsproof.perceptron.kernels.randomness import (
    derive_network_keys,
    generate_bits,
    generate_initial_parameters,
)
from oddsproof.perceptron.kernels.simd import load_row, store_row
from oddsproof.perceptron.kernels.tracing import trace_rule
from oddsproof.perceptron.reference import INITIAL_WEIGHT_RANGE, Network
from oddsproof.perceptron.rules import DELTA, GRADIENT_DESCENT, INCREASING_RETURNS, RULES, Rule
from oddsproof.perceptron.table import Table
from oddsproof.perceptron.training.config import TrainingConfig
from oddsproof.perceptron.training.network_batch import NetworkBatch
from oddsproof.perceptron.variant import STANDARD, Variant

WIDTH = 8


def make_keys(seed):
    return derive_network_keys(seed, np.zeros(WIDTH, dtype=int), np.arange(WIDTH))


def make_batch(rule, tables, keys, start, learning_rate, variant=STANDARD, **options):
    config = TrainingConfig(rule, variant, len(tables), 0, learning_rate, 0, **options)
    return NetworkBatch(config, tables, keys, start)


def sample_table(generator, cue_count, trial_count=30):
    return Table.from_trials(
        generator.integers(0, 2, (trial_count, cue_count)), generator.integers(0, 2, trial_count)
    )


def run_epochs(batch, keys, cue_count, epochs):
    """Train `batch`, and yield each epoch's cues, targets and draws, with a row for each lane."""
    trial_count = batch.trial_buffers.shape[1]
    batch.advance_to(trial_count)
    for epoch in range(epochs):
        encoded_trials = batch.trial_buffers[epoch % 2].T.astype(np.uint64)
        counters = np.arange(
            batch.trial_counter, batch.trial_counter + trial_count, dtype=np.uint64
        )
        draws = ((generate_bits(keys[:, None], counters) & 0xFFFFFFFF) + 0.5) / 2**32
        for step in 1, trial_count // 2 - 1, trial_count - trial_count // 2:  # stops within batches
            batch.advance_to(batch.trial_counter + step)
        yield (
            encoded_trials[..., None] >> np.arange(cue_count, 0, -1, dtype=np.uint64) & 1,
            encoded_trials & 1,
            draws,
        )


def assert_matches_reference(rule, cue_count, weight_scale, coding=(0.0, 1.0), variant=STANDARD):
    generator = np.random.default_rng(cue_count)
    tables = [sample_table(generator, cue_count) for _ in range(WIDTH)]
    start = variant.resolve_start(
        generator.normal(0, weight_scale, (WIDTH, 1 + cue_count)), cue_count
    )
    keys, learning_rate = make_keys(1), 0.2 / cue_count
    batch = make_batch(rule, tables, keys, start, learning_rate, variant, coding=coding)
    networks = [Network(rule, variant, learning_rate, row) for row in start.tolist()]
    for patterns, targets, draws in run_epochs(batch, keys, cue_count, epochs=5):
        for lane, (table, network) in enumerate(zip(tables, networks, strict=True)):
            assert Table.from_trials(patterns[lane], targets[lane]) == table
            inputs = np.where(patterns[lane], coding[1], coding[0]).tolist()
            network.train_epoch(inputs, targets[lane].tolist(), draws[lane])
        expected = [network.parameters for network in networks]
        np.testing.assert_allclose(batch.get_state()[0], expected, rtol=0, atol=1e-10)


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
@pytest.mark.parametrize("cue_count", [1, 3, 7])
@pytest.mark.parametrize("weight_scale", [0.1, 3, 30, 1000])
def test_kernel_matches_reference_at_any_weight_scale(rule, cue_count, weight_scale):
    assert_matches_reference(rule, cue_count, weight_scale)


@pytest.mark.parametrize("cue_count", [8, 15, 16, 31, 32, 62])
def test_kernel_matches_reference_for_every_trial_dtype(cue_count):
    assert_matches_reference(GRADIENT_DESCENT, cue_count, 0.3)


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
@pytest.mark.parametrize("coding", [(1.0, 2.0), (-1.0, 1.0), (0.0, 0.5)])
def test_kernel_matches_reference_with_other_codings(rule, coding):
    assert_matches_reference(rule, 3, 1, coding)


VARIANT_OPTIONS = [
    {"bias": False},
    {"l2": 0.3},
    {"momentum": 0.8},
    {"batch_size": 5},
    {"batch_size": 7},
    {"batch_size": "full"},
    {"shuffle": False},
    {"salience": {"x1": 0.3, "x3": 0}},
    {"unrewarded_scale": 0.4},
]
ALL_OPTIONS = {name: value for options in VARIANT_OPTIONS for name, value in options.items()}


@pytest.mark.parametrize("rule", [DELTA, INCREASING_RETURNS], ids=["delta", "operant"])
@pytest.mark.parametrize("options", [*VARIANT_OPTIONS, ALL_OPTIONS | {"batch_size": 4}], ids=str)
def test_kernel_matches_reference_under_variant(rule, options):
    assert_matches_reference(rule, 3, 1, (-0.3, 1.1), Variant(**options))


def compute_piecewise_error(target, response):
    residual = np.clip(target - response, -0.6, 0.7)
    is_small = (abs(residual) <= 0.1) & ~(target == 1) | (response != response)
    return np.where(is_small, np.sign(residual) / 9, residual**3) + np.heaviside(residual, 0) / 7


@pytest.mark.parametrize(
    ("rule", "is_traceable"),
    [
        (Rule("piecewise", compute_piecewise_error, lambda response: 0.7, np.tanh), True),
        (Rule("gaussian", lambda t, r: np.log(1 + t) - np.sqrt(r), activation="gaussian"), True),
        (Rule("probit", lambda t, r: t - r, lambda response: 1 - response / 2, ndtr), False),
        (Rule("logical-sum", lambda t, r: ((t > r) + (r < 0.5)) - r), False),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_kernel_matches_reference_for_user_rule(rule, is_traceable):
    assert bool(trace_rule(rule)) == is_traceable
    assert_matches_reference(rule, 3, 1)


def test_choices_count_draws_below_update_probability():
    table, keys = Table.from_counts([[0, 1], [1, 1]], [7, 5], [3, 1]), make_keys(2)
    initial_parameters = np.tile([0.0, 2.0, -1.0], (WIDTH, 1))
    batch = make_batch(
        INCREASING_RETURNS, [table] * WIDTH, keys, initial_parameters, 1e-300, count_choices=True
    )
    expected = np.zeros((WIDTH, 2))
    for patterns, _, draws in run_epochs(batch, keys, 2, epochs=20):
        for pattern, net_input in enumerate([-1, 1]):
            expected[:, pattern] += (
                (patterns[..., 0] == pattern) & (draws <= expit(net_input))
            ).sum(1)
    np.testing.assert_array_equal(batch.choices, expected)


def sample_four_trial_orders(seed, epochs):
    """Return each order encoded as an integer: (epochs, lanes)."""
    keys = make_keys(seed)
    batch = make_batch(DELTA, [Table.of(2, [1, 1])] * WIDTH, keys, np.zeros((WIDTH, 2)), 0.1)
    epoch_trials = run_epochs(batch, keys, 1, epochs)
    return np.array(
        [(2 * cue[..., 0] + target) @ 4 ** np.arange(4) for cue, target, _ in epoch_trials]
    )


def assert_uniform(outcomes, outcome_count):
    counts = Counter(outcomes)
    assert len(counts) == outcome_count
    assert chisquare(list(counts.values())).pvalue > 1e-3


def test_shuffle_is_uniform_in_first_epoch():
    assert_uniform(np.ravel([sample_four_trial_orders(seed, 1) for seed in range(500)]), 24)


def test_shuffles_are_independent_across_epochs_and_networks():
    orders = sample_four_trial_orders(0, 3000)
    pairs = (orders[:-1], orders[1:]), (orders[:-2], orders[2:]), (orders[:, ::2], orders[:, 1::2])
    for first, second in pairs:
        assert_uniform(zip(first.ravel(), second.ravel(), strict=True), 24**2)


def test_shuffle_positions_are_uniform_in_long_buffer():
    keys, table = make_keys(3), Table.of([99, 1], [0, 1])
    batch = make_batch(DELTA, [table] * WIDTH, keys, np.zeros((WIDTH, 2)), 0.1)
    indices = [targets.argmax(axis=1) for _, targets, _ in run_epochs(batch, keys, 1, 1000)]
    assert_uniform(np.ravel(indices), 100)


def test_initial_weights_are_uniform_and_bias_is_zero():
    initial_parameters = generate_initial_parameters(
        derive_network_keys(0, np.zeros(5000, dtype=int), np.arange(5000)), 2
    )
    assert not initial_parameters[:, 0].any()
    assert_uniform(map(tuple, np.floor(initial_parameters[:, 1:] / INITIAL_WEIGHT_RANGE * 4)), 8**2)


def test_logistic_is_accurate_at_any_magnitude():
    @numba.njit
    def apply_logistic(net_inputs):
        for row in range(len(net_inputs) // WIDTH):
            store_row(net_inputs, row, compute_logistic(load_row(net_inputs, row, WIDTH)))

    huge = np.geomspace(700, 1e300, 4000)
    net_inputs = np.concatenate([np.linspace(-700, 700, 80_000), huge, -huge])
    responses = net_inputs.copy()
    apply_logistic(responses)
    # The net input's rounding error changes a small response by a factor of |net_input| more.
    tolerance = expit(net_inputs) * (2e-15 + 3e-16 * np.clip(-net_inputs, 0, 750)) + 1e-300
    assert (np.abs(responses - expit(net_inputs)) <= tolerance).all()
