"""The answers that a diagnosis collects, and their distance from a simulator's results."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from typing import Self

import numpy as np

from oddsproof.common.arrays import FloatArray, Numeric
from oddsproof.oracle.checks import exhaustive, replay_cases, update_count
from oddsproof.oracle.checks.replay import ReplayCase, build_replay_case
from oddsproof.oracle.diagnosis.rounding import Rounding
from oddsproof.oracle.enumeration import (
    MAX_FREE_DRAWS,
    ExecutionPaths,
    StartRange,
    compute_nearest_results,
    compute_probe_outcomes,
    enumerate_paths,
    get_start_range,
    is_decoupled,
)
from oddsproof.oracle.errors import InvalidAnswerError, SubjectCrashError, UnsupportedOperationError
from oddsproof.oracle.requests import (
    Generator,
    LearningRequest,
    ReplayRequest,
    TrainRequest,
    build_probe_request,
    build_train_request,
)
from oddsproof.oracle.session import SubjectSession
from oddsproof.oracle.simulator import TrainingSimulator
from oddsproof.oracle.specification import Specification
from oddsproof.perceptron.activations import logit

TOLERANCE_FACTOR = 3  # a faulty computation rounds differently from the correct one
MAX_REPLAY_ROWS = 64
MAX_ANSWERS = 150
GROSS_ERROR_RATIO = 1000
MIN_PLAUSIBLE_PROBABILITY = 1e-6
NEGLIGIBLE_LEARNING_RATE = 1e-9
START_SAMPLE_SIZE = 40


@dataclass(frozen=True, eq=False)
class Observation:
    """The distinct answers to one request, which was sent `run_count` times."""

    request: LearningRequest
    answers: FloatArray
    tolerance: FloatArray
    """A row for each answer."""
    run_count: int = 1
    start_range: StartRange | None = None
    """A row for each answer. None if the subject starts as specified."""

    @property
    def is_informative(self) -> bool:
        """If the bias and a trained weight both have unknown starts, most answers are possible."""
        low, high = self.start_range or get_start_range(self.request)
        return not ((low[..., 0] < high[..., 0]).any() and self.request.inputs.any())

    def needs_inference(self, simulator: TrainingSimulator) -> bool:
        """Return whether comparing with `simulator` takes an iteration, which is slow."""
        low, high = self.start_range or get_start_range(self.request)
        return bool((low < high).any()) and not is_decoupled(simulator, self.request)

    def compute_residuals(self, simulator: TrainingSimulator, paths: ExecutionPaths) -> Numeric:
        """Return (result - answer) / tolerance: (..., answers, paths, parameters)."""
        results = compute_nearest_results(
            simulator, self.request, paths, self.answers, self.start_range
        )
        residuals = (results - self.answers[:, None]) / self.tolerance[:, None]
        if not simulator.specification.variant.bias:
            residuals[..., 0] = 0
        return np.where(np.isnan(residuals), np.inf, residuals)

    def compute_error_ratio(self, simulator: TrainingSimulator) -> Numeric:
        """Return the worst answer's ratio for each parameter value, or 0 if there are no paths."""
        paths = enumerate_paths(simulator, self.request)
        return self._compute_ratios(simulator, paths).min(axis=-1).max(axis=-1) if paths else 0.0

    def select_worst_answers(self, simulator: TrainingSimulator, count: int) -> Self:
        paths = enumerate_paths(simulator, self.request)
        if paths is None or len(self.answers) <= count:
            return self
        return self.select_answers(
            np.argsort(self._compute_ratios(simulator, paths).min(axis=-1))[-count:]
        )

    def select_answers(self, index: Numeric) -> Self:
        start_range = self.start_range and StartRange(*(bound[index] for bound in self.start_range))
        return replace(
            self,
            answers=self.answers[index],
            tolerance=self.tolerance[index],
            start_range=start_range,
        )

    def lacks_outcomes(self, simulator: TrainingSimulator) -> bool:
        """Return whether `simulator` often gives results that the subject never gave."""
        paths = enumerate_paths(simulator, self.request) if self.run_count > 1 else None
        if paths is None or paths.orders.shape[1] > MAX_FREE_DRAWS:
            return False
        is_observed = (self._compute_ratios(simulator, paths) <= 1).any(axis=0)
        outcomes = compute_probe_outcomes(simulator, self.request, paths)
        values = outcomes.low[0].round(9)
        subset_count = math.comb(len(set(values)), len(set(values[is_observed])))
        # A union bound on the probability that all runs stay within so small a set of outcomes.
        probability = outcomes.probability[:, is_observed].sum() ** self.run_count
        return bool(probability < MIN_PLAUSIBLE_PROBABILITY / subset_count)

    def admit_rounding(self, rounding: Rounding) -> Self:
        """Widen the tolerance, as if the subject rounded after every step."""
        request = self.request
        start_magnitude = 0 if request.start is None else np.abs(request.start).max()
        magnitude = max(1, request.learning_rate, start_magnitude, np.abs(self.answers).max())
        error = rounding.absolute_error + rounding.relative_error * magnitude
        return replace(self, tolerance=self.tolerance + error * (2 + request.step_count))

    def _compute_ratios(self, simulator: TrainingSimulator, paths: ExecutionPaths) -> Numeric:
        return np.abs(self.compute_residuals(simulator, paths)).max(axis=-1)


def explains_all(simulator: TrainingSimulator, observations: list[Observation]) -> bool:
    return all(
        observation.compute_error_ratio(simulator) <= 1 for observation in observations
    ) and not any(observation.lacks_outcomes(simulator) for observation in observations)


def build_replay_observation(case: ReplayCase, actual: FloatArray) -> Observation:
    tolerance = TOLERANCE_FACTOR * case.tolerance + 1e-5 * np.abs(actual)
    return Observation(case.request, actual[None], tolerance[None])


def collect_replay_observations(session: SubjectSession, generator: Generator) -> list[Observation]:
    specification = session.specification
    factories = [
        replay_cases.generate_one_row,
        replay_cases.generate_few_rows,
        replay_cases.generate_small_steps,
    ]
    factories += [replay_cases.generate_close_draws] if specification.rule.operant else []
    requests = [
        replay_cases.sample_request(specification, generator, MAX_REPLAY_ROWS, 3, rate_scale=0.1),
        replay_cases.force_updates(replay_cases.sample_request(specification, generator, 2, 20)),
    ]
    requests[1].inputs[:] = 1
    cases = chain(
        *(factory(specification, generator) for factory in factories),
        map(replay_cases.build_stable_case, requests),
        replay_cases.generate_large_weights(specification, generator),
    )
    answered = [
        (case, actual)
        for request, actual in session.wrong_answers
        if isinstance(request, ReplayRequest)
        and request.row_count <= MAX_REPLAY_ROWS
        and (case := build_replay_case(request))
    ]
    answered += _send_cases(session, filter(None, cases))
    # Any other fault may come with either way of breaking a tie.
    untied = [(case, actual) for case, actual in answered if not case.has_tie]
    if not all(case.accepts_answer(actual) for case, actual in untied):
        answered = untied
    return [build_replay_observation(case, actual) for case, actual in answered]


def _send_cases(
    session: SubjectSession, cases: Iterable[ReplayCase]
) -> Iterator[tuple[ReplayCase, FloatArray]]:
    """Skip a case that gets an error, and stop at a crash, since restarts are slow."""
    with suppress(SubjectCrashError):
        for case in cases:
            try:
                yield case, session.send_request(case.request)
            except SubjectCrashError:
                raise
            except InvalidAnswerError, UnsupportedOperationError:
                continue


def observe_training(
    session: SubjectSession,
    generator: Generator,
    request: TrainRequest,
    run_count: int,
    measures_start: bool,
) -> Observation:
    """Send `request` with `run_count` seeds. With `measures_start`, do not assume the start."""
    runs = [request.reseed(generator) for _ in range(run_count)]
    answers = np.array([session.send_request(run) for run in runs])
    tolerance = exhaustive.compute_answer_tolerances(request, answers)[:, None] * (
        1 + measures_start
    )
    start_range = _measure_start_range(session, generator, runs) if measures_start else None
    trained = answers[:, request.design.any(axis=0)]
    distinct_indices = np.unique(trained, axis=0, return_index=True)[1][:MAX_ANSWERS]
    return Observation(request, answers, tolerance, run_count, start_range).select_answers(
        distinct_indices
    )


def _measure_start(session: SubjectSession, request: TrainRequest) -> FloatArray:
    return session.send_request(replace(request, learning_rate=NEGLIGIBLE_LEARNING_RATE)).round(8)


def is_seeded(session: SubjectSession, request: TrainRequest) -> bool:
    """Return whether the same request gets the same start twice."""
    first, second = (_measure_start(session, request) for _ in range(2))
    return bool(np.abs(first - second).max() <= 1e-7)


def _measure_start_range(
    session: SubjectSession, generator: Generator, runs: list[TrainRequest]
) -> StartRange:
    """Return each run's exact start if the seed determines it, and otherwise a range for all."""
    if is_seeded(session, runs[0]):
        starts = np.array([_measure_start(session, run) for run in runs])
        return StartRange(starts, starts)
    sample = np.array(
        [_measure_start(session, runs[0].reseed(generator)) for _ in range(START_SAMPLE_SIZE)]
    )
    ranges = []
    for values in (sample[:, 0], *[sample[:, 1:]] * runs[0].cue_count):
        margin = np.ptp(values) / 2 if np.ptp(values) > 1e-7 else 0.0
        ranges.append((values.min() - margin, values.max() + margin))
    return StartRange(*(np.tile(bound, (len(runs), 1)) for bound in np.transpose(ranges)))


def collect_train_observations(
    session: SubjectSession, generator: Generator, measures_start: bool
) -> list[Observation]:
    """Send short requests, and longer or more extreme ones only while no gross error is seen."""
    specification, observations = session.specification, list[Observation]()
    is_operant, simulator = specification.rule.operant, TrainingSimulator(specification)
    factor = 6 if is_operant else 1  # draws hide most updates

    def observe_requests(plan: Iterable[tuple[TrainRequest, int]]) -> float:
        """Return the maximum error ratio of the new observations."""
        first_index = len(observations)
        for request, run_count in plan:
            paths = enumerate_paths(simulator, request)
            if paths and (stable_request := exhaustive.reduce_rate_until_stable(request, paths)):
                observation = observe_training(
                    session, generator, stable_request, run_count, measures_start
                )
                observations.extend([observation] * observation.is_informative)
        return max(
            (float(new.compute_error_ratio(simulator)) for new in observations[first_index:]),
            default=0.0,
        )

    probes = [
        (([1], 1), 30),
        (([0], 2), 30),
        (([1, 1], 1), 30),
        (([1, 0], 1), 30),
        (([0, 0, 1], 1), 30),
        (([1, 0, 0], 1), 30),
    ]
    probes += [(([1, 0], 2), 30 * factor)] + [(([0, 0, 1], 2), 60)] * (not is_operant)
    if (row_count := exhaustive.get_batched_row_count(specification)) > 3:
        probes += [
            (([1] + [0] * (row_count - 1), epochs), 20 * row_count)
            for epochs in (1, 2)
            if row_count < 12
        ]
        probes += [(([1] * row_count, 1), 3)]
    plan = [
        (exhaustive.build_short_probe(specification, *shape), count * factor)
        for shape, count in probes
    ]
    slow_probe = replace(exhaustive.build_short_probe(specification, [0]), learning_rate=0.11)
    plan.append((slow_probe.apply_specification(), 5 * factor))
    plan += [
        (request, 30 if request.row_count == 2 else 4)
        for request in exhaustive.build_cue_requests(specification)
    ]
    error_ratio = observe_requests(plan)

    # Longer runs show small faults. Under a gross one, their start cannot be inferred.
    longer = update_count.build_medium_requests(specification)
    if error_ratio > GROSS_ERROR_RATIO:
        longer = [request for request in longer if not (is_operant or request.inputs.any())]
    observe_requests((request, 3) for request in longer)
    if error_ratio <= 1:
        observe_requests(
            (request, 3 * factor) for request in _build_extreme_requests(specification)
        )
    return observations


def _build_extreme_requests(specification: Specification) -> Iterator[TrainRequest]:
    """Yield requests with large weights, many cues, and a small error in their second trial."""
    yield from update_count.build_large_weight_requests(specification, [0])
    rate = specification.get_stable_learning_rate(20) / 2
    yield build_train_request(specification, [[1] * 20], [1], round(rate, 6))
    if specification.has_builtin_rule:
        activation, first_error = (
            specification.rule.activation,
            specification.compute_error(1.0, 0.0),
        )
        for residual in (0.15, 0.07, 0.035, 0.015, 0.007, 0.003):
            net_input = 1 - residual if activation.is_linear else logit(1 - residual)
            yield build_probe_request(specification, [1, 1], round(net_input / first_error, 3))
