"""Exact checks of `train`, on requests so short that all orders and draws can be enumerated."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from oddsproof.common.arrays import BoolArray, FloatArray, IntArray
from oddsproof.oracle.checks.initialization import WARM_UP_CUE_COUNT
from oddsproof.oracle.checks.replay import ILL_CONDITIONED
from oddsproof.oracle.enumeration import (
    SELECTED,
    ExecutionPaths,
    compute_nearest_results,
    compute_probe_outcomes,
    enumerate_paths,
    get_start_range,
)
from oddsproof.oracle.errors import CheckFailedError, UnsupportedOperationError
from oddsproof.oracle.requests import (
    Generator,
    TrainRequest,
    build_probe_request,
    build_train_request,
    format_parameter_name,
    format_parameters,
    get_probe_index,
    round_significant,
)
from oddsproof.oracle.session import SIGNIFICANCE_LEVEL, SubjectSession
from oddsproof.oracle.simulator import MAX_EPOCH_ORDERS, TrainingSimulator
from oddsproof.oracle.specification import Specification, get_max_slope, is_continuous
from oddsproof.oracle.tolerances import compute_training_tolerance, measure_rounding_sensitivity

MAX_RUNS = 1600  # an event that so many correct runs could all miss is not required
RUNS_PER_ROUND = 6
MAX_RATE_REDUCTIONS = 25
MAX_CONTRACTION = 0.5  # of the iteration that infers the start, so that its fixed point is unique
MAX_ENUMERATED_BATCH_SIZE = 64


@dataclass(frozen=True)
class Event:
    """Something that occurs in a known fraction of correct runs."""

    description: str
    occurs: Callable[[IntArray, BoolArray], BoolArray]
    """A function of the paths' orders and of whether each trial was selected."""
    probability_factor: float = 1
    """The fraction of its ideal probability that is required. Below 1 it admits biased shuffles."""


class _PendingEvent(NamedTuple):
    description: str
    other_intervals: FloatArray
    """The (low, high) ranges of the probe parameter on the paths without the event."""
    max_run_count: int


def get_short_learning_rate(specification: Specification, step_count: int) -> float:
    """Return a rate at which orders give distinct results, and the start can still be inferred."""
    slope = get_max_slope(specification.rule)
    rate = {1 / 12: 1.7, 1 / 4: 0.43}.get(slope, 0.237 / slope)
    rate = min(rate, 0.5 / specification.variant.l2) if specification.variant.l2 else rate
    return round_significant(rate / specification.get_gain(math.sqrt(step_count)))


def build_short_probe(
    specification: Specification, targets: Sequence[int], epochs: int = 1
) -> TrainRequest:
    update_count = specification.variant.count_updates(len(targets)) * epochs
    rate = get_short_learning_rate(specification, int(update_count))
    return build_probe_request(specification, targets, rate, epochs, WARM_UP_CUE_COUNT)


def build_cue_requests(specification: Specification) -> list[TrainRequest]:
    return [
        build_train_request(
            specification,
            inputs,
            targets,
            get_short_learning_rate(specification, len(targets) * epochs),
            epochs,
        )
        for inputs, targets, epochs in (
            ([[1]], [1], 1),
            ([[1, 0]], [0], 3),
            ([[1, 0], [0, 1]], [1, 0], 1),
            ([[1], [0]], [1, 0], 2),
            ([[0, 1, 0], [1, 1, 0], [0, 0, 1]], [0, 1, 1], 1),
        )
    ]


def check_epochs(session: SubjectSession, generator: Generator) -> None:
    requests = (
        build_short_probe(session.specification, [t], n) for t, n in ((1, 1), (0, 2), (1, 3))
    )
    _require_any(_check_selection_counts(session, generator, request) for request in requests)


def check_rows(session: SubjectSession, generator: Generator) -> None:
    specification = session.specification
    outcomes = [
        _check_selection_counts(session, generator, build_short_probe(specification, targets))
        for targets in ([1, 1], [0, 0, 0])
    ]
    cases = [([1, 0], 1), ([0, 1, 0], 1), ([0, 1], 2)]
    if (row_count := get_batched_row_count(specification)) > 2:
        cases += [([1] + [0] * (row_count - 1), 1), ([1] * (2 * row_count - 2), 1)]
    outcomes += [
        check_paths(session, generator, build_short_probe(specification, *c)) for c in cases
    ]
    _require_any(outcomes)


def check_cues(session: SubjectSession, generator: Generator) -> None:
    requests = build_cue_requests(session.specification)
    _require_any(check_paths(session, generator, request) for request in requests)


def check_shuffling(session: SubjectSession, generator: Generator) -> None:
    specification, cases = session.specification, [(2, 0), (3, 0), (3, 1), (3, 2)]
    if (batched_count := get_batched_row_count(specification)) > 2:
        cases = [(batched_count, 0), (batched_count, batched_count - 1)]
    outcomes = []
    for row_count, row in cases:
        request = build_short_probe(specification, [int(row == i) for i in range(row_count)])
        events = [_build_position_event(request, row, is_last) for is_last in (False, True)]
        outcomes.append(check_paths(session, generator, request, events))
    _require_any(outcomes)


def check_reshuffling(session: SubjectSession, generator: Generator) -> None:
    specification = session.specification
    row_count = get_batched_row_count(specification)
    last_trials = [row_count - 1, 2 * row_count - 1]
    event = Event(
        "the order changed between epochs",
        lambda orders, _: np.logical_xor(*(orders[:, last_trials] == 0).T),
        0.5,
    )
    request = build_short_probe(specification, [1] + [0] * (row_count - 1), epochs=2)
    outcomes = [check_paths(session, generator, request, [event])]
    if not specification.rule.operant:  # its draws would almost always hide these events
        events = [_build_last_row_event(*flags) for flags in product((1, 0), repeat=2)]
        request = build_short_probe(specification, [0, 0, 1], epochs=2)
        outcomes.append(check_paths(session, generator, request, events))
    _require_any(outcomes)


def get_batched_row_count(specification: Specification) -> int:
    """Return the least row count at which the order matters, or 2 if it is too large."""
    batch_size = specification.variant.get_batch_size(MAX_ENUMERATED_BATCH_SIZE + 1)
    return batch_size + 1 if batch_size <= MAX_ENUMERATED_BATCH_SIZE else 2


def _require_any(outcomes: Iterable[bool]) -> None:
    if not sum(outcomes):
        raise UnsupportedOperationError(ILL_CONDITIONED)


def _build_position_event(request: TrainRequest, row: int, is_last: bool) -> Event:
    first = "first" if request.batch_size == 1 else "in the first batch"
    positions = slice(-1, None) if is_last else slice(request.batch_size)
    return Event(
        f"row {row + 1} of {request.row_count} came {'last' if is_last else first}",
        lambda orders, _: (orders[:, positions] == row).any(axis=1),
        1 / min(request.row_count, 3),
    )


def _build_last_row_event(*is_last: int) -> Event:
    first, second = ("came last" if flag else "did not come last" for flag in is_last)
    return Event(
        f"row 3 of 3 {first} in one epoch and {second} in the next",
        lambda orders, _: ((orders[:, [2, 5]] == 2) == is_last).all(axis=1),
        1 / 9,
    )


def _check_selection_counts(
    session: SubjectSession, generator: Generator, request: TrainRequest
) -> bool:
    def build_event(count: int) -> Event:
        description = f"it learned from exactly {count} of the {request.step_count} trials"
        return Event(description, lambda _, selected: selected.sum(axis=1) == count)

    counts = range(request.step_count + 1) if session.specification.rule.operant else ()
    events = [build_event(count) for count in counts]
    return check_paths(session, generator, request, events, is_sampled=True)


def check_paths(
    session: SubjectSession,
    generator: Generator,
    request: TrainRequest,
    events: Sequence[Event] = (),
    is_sampled: bool = False,
) -> bool:
    """Require that each answer is the result of some path, and that each of `events` occurs.

    Runs stop once all `events` have occurred, unless `is_sampled`. Return False, with nothing sent,
    if the paths cannot be enumerated or no learning rate makes `request` well-conditioned.
    """
    simulator = TrainingSimulator(request.specification)
    paths = enumerate_paths(simulator, request, MAX_EPOCH_ORDERS)
    if paths is None or (stable_request := reduce_rate_until_stable(request, paths)) is None:
        return False
    request = stable_request
    pending_events = _plan_events(session, request, paths, events)
    min_run_count = 0 if pending_events and not is_sampled else _get_run_count(request)
    run_count, probe_index = 0, get_probe_index(request.specification)
    while run_count < min_run_count or pending_events:
        requests = [request.reseed(generator) for _ in range(RUNS_PER_ROUND)]
        answers = np.array([session.send_request(run) for run in requests])
        run_count += RUNS_PER_ROUND
        tolerances = compute_answer_tolerances(request, answers)
        results = compute_nearest_results(simulator, request, paths, answers)
        distances = np.abs(results - answers[:, None]).max(axis=-1)
        for run in np.flatnonzero(distances.min(axis=1) > tolerances):
            raise _build_failure(requests[run], answers[run], results[run, distances[run].argmin()])
        ranges = answers[:, probe_index] - tolerances, answers[:, probe_index] + tolerances
        pending_events = [e for e in pending_events if _overlaps(*ranges, e.other_intervals).all()]
        for event in pending_events:
            if run_count >= event.max_run_count:
                raise CheckFailedError(
                    f"in {run_count} runs with different seeds, none showed that "
                    f"{event.description}",
                    request=requests[-1].to_json(),
                    actual=format_parameters(answers[-1]),
                )
    return True


def _get_run_count(request: TrainRequest) -> int:
    """Draws hide most updates. Without a bias, only the range of a random start is a constraint."""
    specification = request.specification
    has_no_exact_parameter = request.start is None and not specification.variant.bias
    return 24 if specification.rule.operant or has_no_exact_parameter else RUNS_PER_ROUND


def compute_answer_tolerances(request: TrainRequest, answers: FloatArray) -> FloatArray:
    # An intermediate parameter exceeds the largest final one by at most one step.
    return np.asarray(compute_training_tolerance(request, np.abs(answers).max(axis=-1) + 0.25))


def reduce_rate_until_stable(request: TrainRequest, paths: ExecutionPaths) -> TrainRequest | None:
    """Lower the learning rate until rounding is within tolerance and the start can be inferred."""
    specification = request.specification
    if specification.is_standard:
        return request
    if request.start is None and request.inputs.any() and not is_continuous(specification.rule):
        return None
    simulator, (low, high) = TrainingSimulator(specification), get_start_range(request)
    # Cues that are never present all behave alike, so one of them is enough.
    is_varied = (low < high) & np.r_[False, request.inputs.any(axis=0)]
    is_varied[1] = low[1] < high[1]
    offsets = 1e-4 * np.eye(len(low))[is_varied, None, None, :]
    starts = np.linspace(low, high, 5 if is_varied.any() and request.inputs.any() else 1)[:, None]
    for _ in range(MAX_RATE_REDUCTIONS):
        with np.errstate(all="ignore"):
            results = simulator.run(request, starts, *paths)[0]
            shifts = simulator.run(request, starts + offsets, *paths)[0] - results - offsets
            contraction = np.abs(shifts).sum(axis=0).max() / 1e-4
            tolerance = compute_answer_tolerances(request, results).min()
            sensitivity = measure_rounding_sensitivity(request, starts, *paths)
        if contraction <= MAX_CONTRACTION and sensitivity <= tolerance / 2 < np.inf:
            return request
        request = replace(request, learning_rate=round_significant(0.7 * request.learning_rate))
    return None


def _overlaps(low: FloatArray, high: FloatArray, intervals: FloatArray) -> BoolArray:
    """Return whether each range from `low` to `high` meets any of `intervals`."""
    meets = (low[..., None] <= intervals[:, 1]) & (high[..., None] >= intervals[:, 0])
    return np.asarray(meets.any(axis=-1))


def _plan_events(
    session: SubjectSession, request: TrainRequest, paths: ExecutionPaths, events: Sequence[Event]
) -> list[_PendingEvent]:
    """Return the events that the probe parameter proves often enough to be required."""
    if not events:
        return []
    specification = request.specification
    outcomes = compute_probe_outcomes(TrainingSimulator(specification), request, paths)
    intervals = np.column_stack([outcomes.low.min(axis=0), outcomes.high.max(axis=0)])
    margin = 2 * compute_training_tolerance(request, max(1.0, np.abs(intervals).max() + 0.35))
    selected = np.ones_like(paths.orders, bool) if paths.draws is None else paths.draws == SELECTED
    # The probabilities are approximate if they are averaged over a random start.
    start_factor = 1 if len(outcomes.low) == 1 else 0.5
    pending_events = []
    for event in events:
        occurs = event.occurs(paths.orders, selected)
        other_intervals = np.unique(intervals[~occurs].round(10), axis=0)
        is_proof = ~_overlaps(outcomes.low - margin, outcomes.high + margin, other_intervals)
        probability = start_factor * event.probability_factor * outcomes.probability[is_proof].sum()
        if not occurs.all() and (1 - probability) ** MAX_RUNS <= SIGNIFICANCE_LEVEL:
            log_miss_probability = math.log1p(-min(probability, 1 - 1e-9))
            run_count = math.ceil(math.log(session.allocate_significance()) / log_miss_probability)
            pending_events.append(_PendingEvent(event.description, other_intervals, run_count))
    return pending_events


def _build_failure(
    request: TrainRequest, actual: FloatArray, nearest: FloatArray
) -> CheckFailedError:
    index = int(np.argmax(np.abs(actual - nearest)))
    return CheckFailedError(
        f"{format_parameter_name(index)} is {actual[index]:.8g}, which no correct run gives; the "
        f"nearest gives {nearest[index]:.8g}",
        request=request.to_json(),
        actual=format_parameters(actual),
        expected=format_parameters(nearest),
    )
