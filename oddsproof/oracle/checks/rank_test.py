"""The check of `train` on whole tables, by the rank of its results among correct networks.

If the subject is correct, its networks and the simulated ones have the same distribution, so every
joint ranking is equally likely. That holds for any rule and variant.
"""

import math
from functools import cache

import numpy as np

from oddsproof.common.arrays import FloatArray, IntArray
from oddsproof.oracle.checks.initialization import WARM_UP_CUE_COUNT
from oddsproof.oracle.checks.replay import ILL_CONDITIONED, build_replay_case, find_failure
from oddsproof.oracle.errors import CheckFailedError, UnsupportedOperationError
from oddsproof.oracle.requests import (
    Generator,
    TrainRequest,
    build_train_request,
    format_parameter_name,
    format_parameters,
    round_significant,
)
from oddsproof.oracle.session import SubjectSession
from oddsproof.oracle.simulator import TrainingSimulator
from oddsproof.oracle.specification import Specification
from oddsproof.oracle.tolerances import MAX_ABS_PARAMETER, measure_rounding_sensitivity
from oddsproof.perceptron.reference import sample_epoch_orders, sample_initial_parameters
from oddsproof.perceptron.table import Table

RUN_COUNT = 12
PEER_COUNT = 200
MAX_PATTERNS = 8
ROUNDING_TOLERANCE = 2e-3
# For biased shuffles. The effect of swapping two trials is of the order of the rate squared.
ORDER_TOLERANCE_FACTOR = 0.1


def sample_peer_paths(
    request: TrainRequest, generator: Generator
) -> tuple[FloatArray, IntArray, FloatArray | None]:
    """Return the starts, orders and draws of `PEER_COUNT` correct runs."""
    specification = request.specification
    starts = sample_initial_parameters(generator, PEER_COUNT, request.cue_count)
    if request.start is not None:
        starts[:] = request.start
    if specification.variant.shuffle:
        orders = sample_epoch_orders(generator, PEER_COUNT, request.row_count, request.epochs)
    else:
        orders = np.tile(np.arange(request.row_count), (PEER_COUNT, request.epochs))
    return starts, orders, generator.random(orders.shape) if specification.rule.operant else None


def check_distribution(
    session: SubjectSession, generator: Generator, request: TrainRequest, run_count: int = RUN_COUNT
) -> bool:
    """Compare the results of `request` with correct ones. Return False if the rule diverges."""
    specification = request.specification
    is_deterministic = request.is_order_independent and not specification.rule.operant
    if is_deterministic and request.start is not None:
        case = build_replay_case(request.reseed(generator))
        if case and (failure := find_failure(session, case)):
            raise failure
        if case:
            return True
    # Shuffle the rows here too, so that a biased shuffle does not shift the results.
    runs = [
        (request.shuffle_rows(generator) if specification.variant.shuffle else request).reseed(
            generator
        )
        for _ in range(run_count)
    ]
    paths = sample_peer_paths(request, generator)
    peers = TrainingSimulator(specification).run(request, *paths)[0]
    if not (magnitude := np.abs(peers).max()) <= MAX_ABS_PARAMETER:
        return False
    tolerance = (
        ROUNDING_TOLERANCE + ORDER_TOLERANCE_FACTOR * (request.gain * request.learning_rate) ** 2
    )
    if not specification.is_standard:
        term_count = request.design.sum(axis=1).max()
        tolerance += term_count * (
            2 * measure_rounding_sensitivity(request, *paths) + 1e-4 * magnitude
        )
    answers = np.array([session.send_request(run) for run in runs])
    if reason := _describe_outlier(
        request, answers, peers, tolerance, session.allocate_significance()
    ):
        actual = format_parameters(answers.mean(axis=0))
        raise CheckFailedError(reason, request=request.to_json(), actual=actual)
    return True


def _describe_outlier(
    request: TrainRequest,
    answers: FloatArray,
    peers: FloatArray,
    tolerance: float,
    significance_level: float,
) -> str | None:
    """Describe the quantity whose ranks distinguish `answers` from `peers`, if there is one."""
    patterns = np.unique(request.design, axis=0)[:MAX_PATTERNS]
    trained_indices = np.flatnonzero(request.design.any(axis=0))
    names = [format_parameter_name(int(index)) for index in trained_indices]
    names += [f"the net input for {row[1:].astype(int).tolist()}" for row in patterns]
    projections = np.vstack([np.eye(1 + request.cue_count)[trained_indices], patterns]).T
    actual, expected = answers @ projections, peers @ projections
    # Too small a variance is a fault too. The pooled mean keeps the samples exchangeable.
    mean = np.vstack([actual, expected]).mean(axis=0)
    actual, expected = (np.hstack([values, np.abs(values - mean)]) for values in (actual, expected))
    names += [f"the deviation of {name}" for name in names]

    above_counts = (expected >= actual[:, None] - tolerance).sum(axis=(0, 1))
    below_counts = (expected <= actual[:, None] + tolerance).sum(axis=(0, 1))
    rank_sums = np.minimum(above_counts, below_counts)
    index = int(rank_sums.argmin())
    p_value = 2 * len(names) * compute_rank_sum_cdf(len(answers), len(peers))[rank_sums[index]]
    if p_value > significance_level:
        return None
    low, high = np.quantile(expected[:, index], [0.05, 0.95])
    return (
        f"over {len(answers)} runs {names[index]} averages {actual[:, index].mean():.4g}, and "
        f"nine in ten correct networks end between {low:.4g} and {high:.4g}"
    )


@cache
def compute_rank_sum_cdf(run_count: int, peer_count: int) -> FloatArray:
    """Return the exact distribution function of the Mann-Whitney U statistic.

    The rankings are counted by the coefficients of a Gaussian binomial.
    """
    counts = np.zeros(run_count * peer_count + 1, dtype=object)
    counts[0] = 1
    for run in range(1, run_count + 1):
        counts[peer_count + run :] = counts[peer_count + run :] - counts[: -peer_count - run]
        for offset in range(run):
            counts[offset::run] = np.cumsum(counts[offset::run])
    return np.array(np.cumsum(counts) / math.comb(run_count + peer_count, run_count), dtype=float)


def build_table_request(
    specification: Specification,
    table: Table,
    epochs: int,
    rate_scale: float,
    absent_cue_count: int = WARM_UP_CUE_COUNT,
) -> TrainRequest:
    inputs, targets = table.trials()
    rate_scale = min(0.6, rate_scale * specification.variant.get_batch_size(len(targets)))
    rate = round_significant(
        rate_scale * specification.get_stable_learning_rate(len(table.cues)), 2
    )
    padded_inputs = np.pad(inputs, [(0, 0), (absent_cue_count, 0)])
    return build_train_request(specification, padded_inputs, targets, rate, epochs)


def get_reinforcing_target(specification: Specification) -> int:
    """Return the target that raises an operant rule's update probability."""
    return int(specification.rule.update_probability(1.0) > 0)


def check_tables(session: SubjectSession, generator: Generator) -> None:
    specification = session.specification
    inputs = generator.integers(0, 2, (150, 12))
    cases = (
        # The responses diverge, and with them the update probabilities.
        (Table.of([3, 5, 4, 2], [0, 5, 0, 1]), 25, 0.2),
        # The rules have different equilibria.
        (Table.of([6, 9, 2, 7], [5, 1, 1, 6]), 40, 0.1),
        # One response converges slowly while the other fluctuates, which triggers early stopping.
        (Table.of([6, 1], [3, get_reinforcing_target(specification)]), 70, 0.6),
        (Table.from_trials(inputs, inputs[:, 0] | (inputs[:, -1] & inputs[:, -2])), 2, 0.3),
    )
    requests = (build_table_request(specification, *case) for case in cases)
    if not sum(check_distribution(session, generator, request) for request in requests):
        raise UnsupportedOperationError(ILL_CONDITIONED)
