"""Checks of `train` over many steps, on requests with the same trial in every row.

Then the order is irrelevant. Each update changes the bias and the weights of the present cues
alike, and the bias starts at 0, so a weight minus the bias is that weight's initial value.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from oddsproof.common.arrays import FloatArray
from oddsproof.oracle.checks.exhaustive import check_paths
from oddsproof.oracle.checks.rank_test import check_distribution, get_reinforcing_target
from oddsproof.oracle.checks.replay import ILL_CONDITIONED, build_replay_case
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
from oddsproof.oracle.specification import Specification
from oddsproof.oracle.tolerances import compute_training_tolerance
from oddsproof.perceptron.reference import INITIAL_WEIGHT_RANGE, Network

MIN_COUNTED_TRIALS = 30  # among fewer trials, no number of selections is rare enough to reject
MAX_ENUMERATED_STEPS = 64
RANKED_RUN_COUNT = 6  # the fewest with which the rank test can reach its significance level


def build_repeated_trial(
    specification: Specification,
    pattern: list[int],
    target: int,
    row_count: int,
    epochs: int,
    rate_scale: float,
) -> TrainRequest:
    if not (specification.variant.bias or any(pattern)):
        pattern = [*pattern, 1]
    rate_scale = min(1, rate_scale * specification.variant.get_batch_size(row_count))
    rate = round_significant(rate_scale * specification.get_stable_learning_rate(sum(pattern)))
    return build_train_request(
        specification, [pattern] * row_count, [target] * row_count, rate, epochs
    )


def build_medium_requests(specification: Specification) -> list[TrainRequest]:
    """Return requests long enough to show a small decay or momentum, and quick to diagnose."""
    cases = ([1], 1, 1, 8, 0.9), ([1, 0], 0, 1, 30, 0.4), ([1], 1, 1, 30, 1), ([0], 1, 1, 30, 0.1)
    return [build_repeated_trial(specification, *case) for case in cases]


def build_large_weight_requests(
    specification: Specification, pattern: list[int]
) -> Iterator[TrainRequest]:
    """Yield requests whose first update makes the weights large, and whose second learns there."""
    rule = specification.rule
    epochs = 2 if rule.activation.is_logistic else 1  # a linear unit would diverge
    first_error = abs(float(rule.error(1.0, rule.activation(0.0)))) * specification.get_gain(1)
    for weight, target in product((7, 25), (0, 1)):
        rate = weight / max(first_error, 0.01)
        rate = min(rate, 1 / specification.variant.l2) if specification.variant.l2 else rate
        yield build_train_request(specification, [pattern], [target], rate, epochs)


def check_many_epochs(session: SubjectSession, generator: Generator) -> None:
    specification = session.specification
    target = get_reinforcing_target(specification)
    cases = (
        ([1, 0], 1 - target, 2, 150, 0.01),
        ([0], target, 1, 3000, 2e-4),
        ([1, 0], target, 3, 600, 1),
        ([0, 1], 1 - target, 4, 300, 0.5),
    )
    long_requests = [build_repeated_trial(specification, *case) for case in cases]
    check_requests(session, generator, build_medium_requests(specification) * 3 + long_requests)


def check_large_tables(session: SubjectSession, generator: Generator) -> None:
    cases = (
        ([0, 1, 1], 1, 7, 3, 0.1),
        ([1] * 20, 0, 5, 2, 0.1),
        ([1, 0], 0, 67, 2, 0.01),
        ([0], 1, 1000, 1, 1e-3),
        ([0, 0], 0, 301, 3, 1e-3),
    )
    check_requests(
        session, generator, (build_repeated_trial(session.specification, *c) for c in cases)
    )


def check_large_weights(session: SubjectSession, generator: Generator) -> None:
    specification = session.specification
    requests = [
        request
        for pattern in ([0], [1])
        for request in build_large_weight_requests(specification, pattern)
        for _ in range(4 if specification.rule.operant else 1)
    ]
    check_requests(session, generator, requests)


def check_requests(
    session: SubjectSession, generator: Generator, requests: Iterable[TrainRequest]
) -> None:
    """Check each request by the most exact method that applies. Only single runs are repeated."""
    outcomes: dict[TrainRequest, bool] = {}
    for request in requests:
        if _has_single_trajectory(request):
            outcomes[request] = _check_trajectory(session, request.reseed(generator))
        elif request not in outcomes:
            outcomes[request] = (
                request.step_count <= MAX_ENUMERATED_STEPS
                and check_paths(session, generator, request)
            ) or check_distribution(session, generator, request, RANKED_RUN_COUNT)
    if not any(outcomes.values()):
        raise UnsupportedOperationError(ILL_CONDITIONED)


def _has_single_trajectory(request: TrainRequest) -> bool:
    """Return whether an answer determines its start, and the start all the updates in order."""
    specification, variant = request.specification, request.specification.variant
    is_start_known = request.start is not None or (
        variant.bias
        and not np.ptp(request.inputs, axis=0).any()
        and not (request.inputs.any() and (variant.l2 or not specification.has_builtin_rule))
    )
    if specification.rule.operant:
        is_countable = specification.has_independent_updates and specification.has_builtin_rule
        return is_start_known and is_countable and request.has_one_trial_type
    return is_start_known and request.is_order_independent


def _check_trajectory(session: SubjectSession, request: TrainRequest) -> bool:
    specification = request.specification
    rule, start = specification.rule, request.start
    # Do not send a request on which the rule diverges.
    nominal = replace(request, start=np.zeros(1 + request.cue_count) if start is None else start)
    case = None if specification.is_standard else build_replay_case(nominal)
    if not (case or specification.is_standard):
        return False
    actual = session.send_request(request)
    counterexample = {"request": request.to_json(), "actual": format_parameters(actual)}
    tolerance = compute_training_tolerance(request, np.abs(actual).max() + INITIAL_WEIGHT_RANGE)
    if case:
        tolerance = max(tolerance, 2 * case.tolerance.max())
    if start is None:
        salience = specification.variant.get_salience(request.cue_count)
        start, tolerance = (
            actual - actual[0] * salience * request.design[0],
            tolerance * salience.max(),
        )
        if abs(start[index := int(np.abs(start).argmax())]) > INITIAL_WEIGHT_RANGE + 2 * tolerance:
            raise CheckFailedError(
                f"with every row alike, weight {index} and the bias imply that this weight started "
                f"at {start[index]:.6g}, which is not within {INITIAL_WEIGHT_RANGE} of 0",
                **counterexample,
            )

    trajectory = _compute_trajectory(request, start)
    # If the start was inferred from the weights, only the bias is left to compare.
    differences = np.abs(trajectory - actual)[:, : 1 if request.start is None else None]
    distances = differences.max(axis=1)
    nearest = int(distances.argmin()) if rule.operant else -1
    if distances[nearest] > tolerance:
        index = int(differences[nearest].argmax())
        source = f"after {request.step_count} steps it"
        source = "the nearest that whole steps give" if rule.operant else source
        raise CheckFailedError(
            f"{format_parameter_name(index)} is {actual[index]:.8g}, and {source} is "
            f"{trajectory[nearest, index]:.8g}",
            **counterexample,
            expected=format_parameters(trajectory[nearest]),
        )
    if rule.operant and request.step_count >= MIN_COUNTED_TRIALS:
        responses = rule.activation(trajectory @ request.design[0])
        probabilities = _compute_count_distribution(rule.update_probability(responses))
        counts = np.flatnonzero(distances <= tolerance)
        tails = probabilities[: counts[-1] + 1].sum(), probabilities[counts[0] :].sum()
        if 2 * min(tails) < session.allocate_significance():
            raise CheckFailedError(
                f"it learned from {nearest} of {request.step_count} trials, and correct draws "
                f"choose about {probabilities.argmax()}",
                **counterexample,
            )
    return True


def _compute_trajectory(request: TrainRequest, start: FloatArray) -> FloatArray:
    """Return the parameters after 0, 1, 2, ... epochs, or trials if the rule is operant."""
    rule, variant = request.specification.rule, request.specification.variant
    network = Network(rule, variant, request.learning_rate, start.tolist())
    row_count = 1 if rule.operant else request.row_count
    inputs, targets = request.inputs[:row_count].tolist(), request.targets[:row_count].tolist()
    trajectory = [start.tolist()]
    for _ in range(request.step_count // row_count):
        network.train_epoch(inputs, targets, None)
        trajectory.append(list(network.parameters))
    return np.array(trajectory)


def _compute_count_distribution(update_probabilities: FloatArray) -> FloatArray:
    """Return the distribution of the update count, given the update probability at each count."""
    probabilities = np.zeros(len(update_probabilities))
    probabilities[0] = 1
    for trial_count in range(1, len(probabilities)):
        transitions = probabilities[:trial_count] * update_probabilities[:trial_count]
        probabilities[:trial_count] -= transitions
        probabilities[1 : trial_count + 1] += transitions
    return probabilities
