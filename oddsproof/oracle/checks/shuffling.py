"""Checks of the order of rows in long runs of `train`, under the rules that are not operant.

Only the probe parameter learns, so the result depends only on the sequence of targets.
"""

import math
from collections.abc import Sequence

import numpy as np

from oddsproof.common.arrays import FloatArray
from oddsproof.oracle.checks.rank_test import sample_peer_paths
from oddsproof.oracle.checks.update_count import check_requests
from oddsproof.oracle.enumeration import get_start_range
from oddsproof.oracle.errors import CheckFailedError
from oddsproof.oracle.requests import (
    Generator,
    TrainRequest,
    build_probe_request,
    format_parameters,
    get_probe_index,
    round_significant,
)
from oddsproof.oracle.session import SubjectSession
from oddsproof.oracle.simulator import Order, TrainingSimulator
from oddsproof.oracle.specification import is_continuous
from oddsproof.oracle.tolerances import compute_training_tolerance

# Of a result beyond the threshold. An ideal shuffle gives about one half or more.
MIN_DEPARTURE_PROBABILITY = 0.1
LATE_EPOCH_COUNT = 150


def check_mixing(session: SubjectSession, generator: Generator) -> None:
    specification = session.specification
    _check_reward_count(session, generator, [1] * 96 + [0] * 54, epochs=2, run_count=4)
    _check_reward_count(session, generator, [1] * 520 + [0] * 480, epochs=1, run_count=1)
    # At a high learning rate the result shows the last rows, which should come from anywhere.
    half_count = min(500, max(100, 2 * specification.variant.get_batch_size(1000)))
    rate = specification.get_stable_learning_rate(0) / 2
    request = build_probe_request(specification, [1] * half_count + [0] * half_count, rate)
    description = "the table's last rows were always seen last"
    _check_departure(session, generator, request, [range(request.row_count)], description)


def check_late_epochs(session: SubjectSession, generator: Generator) -> None:
    """At a high learning rate the result shows the orders of the last few epochs."""
    specification = session.specification
    rate = round_significant(specification.get_stable_learning_rate(0) / 2)
    request = build_probe_request(specification, [1, 0], rate, LATE_EPOCH_COUNT)
    description = f"the last of {LATE_EPOCH_COUNT} epochs always had the same order"
    if not _check_departure(session, generator, request, [[0, 1], [1, 0]], description):
        check_requests(session, generator, [request])


def _simulate_orders(request: TrainRequest, orders: Sequence[Order]) -> FloatArray:
    """Return the probe parameter's final value if every epoch has the same one of `orders`."""
    start = np.mean(get_start_range(request), axis=0)
    sequences = np.tile(orders, request.epochs)
    results = TrainingSimulator(request.specification).run(request, start, sequences, None)[0]
    return results[:, get_probe_index(request.specification)]


def _check_reward_count(
    session: SubjectSession, generator: Generator, targets: list[int], epochs: int, run_count: int
) -> None:
    """At a very low rate the bias counts the rewards, and the two sorted orders bound it."""
    specification = session.specification
    if not specification.is_standard:  # the sorted orders need not be the extremes
        rate_scale = min(1, 0.005 * specification.variant.get_batch_size(len(targets)))
        rate = round_significant(rate_scale * specification.get_stable_learning_rate(0))
        check_requests(
            session, generator, [build_probe_request(specification, targets, rate, epochs)]
        )
        return
    request = build_probe_request(specification, targets, 1e-4, epochs)
    rows = range(request.row_count)
    low, high = sorted(_simulate_orders(request, [rows, rows[::-1]]))
    tolerance = compute_training_tolerance(request, 0.05)
    for run in (request.reseed(generator) for _ in range(run_count)):
        if not low - tolerance <= (actual := session.send_request(run))[0] <= high + tolerance:
            raise CheckFailedError(
                f"the bias is {actual[0]:.6g}, and seeing every row once an epoch in any order "
                f"gives from {low:.6g} to {high:.6g}",
                request=run.to_json(),
                actual=format_parameters(actual),
            )


def _check_departure(
    session: SubjectSession,
    generator: Generator,
    request: TrainRequest,
    fixed_orders: Sequence[Order],
    description: str,
) -> bool:
    """Require a result far from those of `fixed_orders`: half as far as the median correct run.

    Return False, with nothing sent, if the order has no measurable effect.
    """
    specification, index = request.specification, get_probe_index(request.specification)
    if request.is_order_independent or not is_continuous(specification.rule):
        return False
    fixed_results = _simulate_orders(request, fixed_orders)
    peer_paths = sample_peer_paths(request, np.random.default_rng(0))
    peers = TrainingSimulator(specification).run(request, *peer_paths)[0][:, index]
    threshold = np.median(np.abs(peers[:, None] - fixed_results).min(axis=1)) / 2
    if not threshold > 2 * compute_training_tolerance(request, np.abs(peers).max()):
        return False
    log_miss_probability = math.log1p(-MIN_DEPARTURE_PROBABILITY)
    run_count = math.ceil(math.log(session.allocate_significance()) / log_miss_probability)
    results = (session.send_request(request.reseed(generator))[index] for _ in range(run_count))
    if not any(np.abs(result - fixed_results).min() > threshold for result in results):
        reason = f"in {run_count} runs with different seeds, {description}"
        raise CheckFailedError(reason, request=request.to_json())
    return True
