"""The check of a deterministic request against the reference trainer, and failure shrinking."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from oddsproof.common.arrays import BoolArray, FloatArray
from oddsproof.oracle.errors import (
    CheckFailedError,
    InvalidAnswerError,
    SubjectCrashError,
    SubjectTimeoutError,
    UnsupportedOperationError,
)
from oddsproof.oracle.requests import LearningRequest, format_parameter_name, format_parameters
from oddsproof.oracle.session import SubjectSession
from oddsproof.oracle.specification import get_max_slope
from oddsproof.oracle.tolerances import (
    FLOAT32_ROUNDOFF,
    SAFETY_FACTOR,
    compute_trajectory_tolerance,
    get_response_error,
)
from oddsproof.perceptron.reference import Network

MIN_DRAW_MARGIN = 1e-3  # the distance from a draw to its update probability, unless they tie
MAX_DRAW_MARGIN = 0.1
ILL_CONDITIONED = "rounding errors could change the result of every request under this rule"

# A request costs 1, and more if it is long or causes a restart.
MAX_SHRINKING_COST = 120
ROWS_PER_COST_UNIT = 100
RESTART_COST = 25


@dataclass(frozen=True, eq=False)
class ReplayCase:
    """A request to which every correct subject gives the same answer, within `tolerance`."""

    request: LearningRequest
    trajectory: FloatArray
    """The reference's parameters before each trial, and after the last."""
    tolerance: FloatArray

    @property
    def expected(self) -> FloatArray:
        return np.asarray(self.trajectory[-1])

    @property
    def has_tie(self) -> bool:
        if (draws := self.request.draws) is None:
            return False
        net_inputs = (self.trajectory[:-1] * self.request.design).sum(axis=1)
        return bool(((net_inputs == 0) & (draws == 0.5)).any())

    def accepts_answer(self, actual: FloatArray) -> bool:
        return bool((np.abs(actual - self.expected) <= self.tolerance).all())


def build_replay_case(
    request: LearningRequest, close_rows: BoolArray | None = None
) -> ReplayCase | None:
    """Train in the given order from `request.start`. Return None if rounding errors would matter.

    A draw that is too near its update probability is moved away from it. The draws of `close_rows`
    are moved as near as is safe.
    """
    assert request.start is not None
    specification, batch_size = request.specification, request.batch_size
    trajectory = [request.start.tolist()]
    network = Network(
        specification.rule, specification.variant, request.learning_rate, trajectory[0]
    )
    inputs, targets = request.inputs.tolist(), request.targets.tolist()
    draws = None if request.draws is None else request.draws.tolist()
    selected, batches = np.ones(request.step_count, dtype=bool), []
    with np.errstate(all="ignore"):
        for offset in range(0, request.step_count, request.row_count):
            for first in range(0, request.row_count, batch_size):
                rows = slice(first, stop := min(first + batch_size, request.row_count))
                for row in range(first, stop) if draws else ():
                    is_close = close_rows is not None and bool(close_rows[row])
                    placement = _choose_draw(request, trajectory[-1], row, inputs[row], is_close)
                    if placement is None:
                        return None
                    draws[row], selected[row] = placement  # type: ignore[index]
                try:
                    network.train_epoch(inputs[rows], targets[rows], draws and draws[rows])
                except ArithmeticError:  # a user's rule may overflow a Python float
                    return None
                trajectory.append(list(network.parameters))
                batches.append(slice(offset + first, offset + stop))
        if draws:
            request = replace(request, draws=np.array(draws))
        tolerance = compute_trajectory_tolerance(request, batches, np.array(trajectory), selected)
    if tolerance is None:
        return None
    repeats = [*(batch.stop - batch.start for batch in batches), 1]
    return ReplayCase(request, np.repeat(trajectory, repeats, axis=0), tolerance)


def _choose_draw(
    request: LearningRequest, parameters: list[float], row: int, pattern: list[int], is_close: bool
) -> tuple[float, bool] | None:
    """Return a draw that rounding cannot move across the update probability, and its outcome."""
    assert request.draws is not None
    assert request.start is not None
    specification, draw = request.specification, float(request.draws[row])
    rule = specification.rule
    terms = [weight for weight, cue in zip(parameters, (1, *pattern), strict=True) if cue]
    probability = float(rule.update_probability(rule.activation(sum(terms))))
    is_tie = draw == probability == 0.5 and specification.has_builtin_rule
    if not (is_tie and parameters == request.start.tolist() and _cancel_exactly(terms)):
        step_error = request.gain * request.learning_rate * get_response_error(rule)
        drift = FLOAT32_ROUNDOFF * sum(map(abs, terms)) + len(terms) * step_error
        slope = 1 / 4 if specification.has_builtin_rule else 4 * max(1, get_max_slope(rule))
        margin = MIN_DRAW_MARGIN + SAFETY_FACTOR * (row + len(terms)) * drift * slope
        if not (margin <= MAX_DRAW_MARGIN and 0 <= probability <= 1):
            return None
        if abs(draw - probability) < margin or is_close:
            below = round(probability - margin - 1e-4, 4)
            above = round(probability + margin + 1e-4, 4)
            draw = below if (draw < probability and below > 0) or above >= 1 else above
    return draw, draw <= probability


def _cancel_exactly(terms: list[float]) -> bool:
    """Small multiples of 1/4 sum without rounding, in any order and precision."""
    return sum(terms) == 0 and all(abs(term) < 100 and term % 0.25 == 0 for term in terms)


def check_cases(session: SubjectSession, cases: Iterable[ReplayCase | None]) -> None:
    """Send each case that is not None, and raise the first failure after shrinking it."""
    is_tested = False
    for case in filter(None, cases):
        is_tested = True
        if failure := find_failure(session, case):
            can_shrink = session.shrinks_failures and not isinstance(failure, SubjectTimeoutError)
            raise _shrink_failure(session, case, failure) if can_shrink else failure
    if not is_tested:
        raise UnsupportedOperationError(ILL_CONDITIONED)


def find_failure(session: SubjectSession, case: ReplayCase) -> CheckFailedError | None:
    try:
        actual = session.send_request(case.request)
    except InvalidAnswerError as error:
        return error
    if case.accepts_answer(actual):
        return None
    session.wrong_answers.append((case.request, actual))
    index = int(np.argmax(np.abs(actual - case.expected) / case.tolerance))
    return CheckFailedError(
        f"{format_parameter_name(index)} is {actual[index]:.8g}, and should be "
        f"{case.expected[index]:.8g} (within {case.tolerance[index]:.1g})",
        request=case.request.to_json(),
        actual=format_parameters(actual),
        expected=format_parameters(case.expected),
        tolerance=format_parameters(case.tolerance),
    )


def _shrink_failure(
    session: SubjectSession, case: ReplayCase, failure: CheckFailedError
) -> CheckFailedError:
    """Move to simpler requests for as long as they fail with the same type of exception."""
    budget: float = MAX_SHRINKING_COST
    requests = _generate_simpler_requests(case)
    while budget > 0 and (request := next(requests, None)):
        if request.specification.both_classes and np.ptp(request.targets) == 0:
            continue
        if (candidate := build_replay_case(request)) is None:
            continue
        try:
            outcome = find_failure(session, candidate)
        except UnsupportedOperationError:
            break
        if isinstance(outcome, SubjectTimeoutError):
            break
        budget -= 1 + request.row_count / ROWS_PER_COST_UNIT
        budget -= RESTART_COST * isinstance(outcome, SubjectCrashError)
        if outcome is not None and type(outcome) is type(failure):
            failure, requests = outcome, _generate_simpler_requests(candidate)
    return failure


def _generate_simpler_requests(case: ReplayCase) -> Iterator[LearningRequest]:
    request, start = case.request, case.trajectory[0]
    rows, cues = np.arange(request.row_count), np.arange(request.cue_count)

    def select_rows(index: Any, start: FloatArray) -> LearningRequest:
        draws = None if request.draws is None else request.draws[index]
        inputs, targets = request.inputs[index], request.targets[index]
        return replace(request, inputs=inputs, targets=targets, draws=draws, start=start)

    for length in sorted({1, 2, len(rows) // 2, len(rows) * 7 // 8, len(rows) - 1}):
        if 0 < length < len(rows):
            yield select_rows(rows[:length], start)
            yield select_rows(rows[-length:], case.trajectory[-length - 1].round(3))
    for row in rows[1:-1] if len(rows) <= 8 else ():
        yield select_rows(rows != row, start)
    subsets = [cues[:1], cues[-1:], *np.array_split(cues, 2), *(cues[cues != cue] for cue in cues)]
    for subset in subsets:
        if 0 < len(subset) < len(cues):
            yield replace(request, inputs=request.inputs[:, subset], start=start[[0, *subset + 1]])
    for simpler_start in (0 * start, start.round(), *(start * (1 - np.eye(len(start))))):
        if (simpler_start != start).any():
            yield replace(request, start=simpler_start)
    for learning_rate in (1.0, 0.5, 0.1):
        if learning_rate == request.learning_rate:
            break
        if learning_rate < request.learning_rate:
            yield replace(request, learning_rate=learning_rate)
