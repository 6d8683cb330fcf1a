"""The checks of `train`'s initial parameters, which a request with absent cues leaves unchanged."""

import math
from dataclasses import replace

import numpy as np

from oddsproof.common.arrays import FloatArray
from oddsproof.oracle.enumeration import get_start_range
from oddsproof.oracle.errors import CheckFailedError
from oddsproof.oracle.requests import (
    Generator,
    TrainRequest,
    build_train_request,
    format_parameters,
    round_significant,
)
from oddsproof.oracle.session import SubjectSession
from oddsproof.oracle.specification import Specification, get_max_slope
from oddsproof.oracle.tolerances import compute_printing_error
from oddsproof.perceptron.reference import INITIAL_WEIGHT_RANGE

CUE_COUNT = 20
UNIFORM_RUN_COUNT = 120
KNOWN_START_RUN_COUNT = 12
GRID_TOLERANCE = 0.01  # admits initial weights drawn from a grid of 100 points or more

# A simple generator's first few numbers can be almost independent of its seed. Where probabilities
# matter, this many absent cues come first, and their initial weights consume those numbers.
WARM_UP_CUE_COUNT = 6

PROBE_LEARNING_RATE = 1e-4
MAX_PROBE_CHANGE = 20 * PROBE_LEARNING_RATE  # admits a far too long step, which other checks report


def build_initialization_probe(
    specification: Specification, cue_count: int = CUE_COUNT
) -> TrainRequest:
    """Return a request whose answer is the initial parameters, within `MAX_PROBE_CHANGE`."""
    errors = np.abs(specification.compute_error(np.array([0.0, 1.0]), np.zeros(2)))
    slope = get_max_slope(specification.rule) + specification.variant.l2
    scale = specification.get_gain(2) * max(1, slope, np.max(errors))
    return build_train_request(specification, [[0] * cue_count], [1], PROBE_LEARNING_RATE / scale)


def is_valid_start(request: TrainRequest, actual: FloatArray) -> bool:
    """Return whether `actual` can be the answer to an initialization probe."""
    low, high = get_start_range(request)
    tolerance = np.where(low == high, MAX_PROBE_CHANGE, compute_printing_error(high))
    return bool(((low - tolerance <= actual) & (actual <= high + tolerance)).all())


def check_start(session: SubjectSession, generator: Generator) -> None:
    specification = session.specification
    probe = build_initialization_probe(specification)
    run_count = UNIFORM_RUN_COUNT if probe.start is None else KNOWN_START_RUN_COUNT
    requests = [probe.reseed(generator) for _ in range(run_count)]
    if specification.variant.initialization == "given":
        starts = generator.uniform(-0.5, 0.5, (run_count, 1 + CUE_COUNT)).round(3)
        pairs = zip(requests, starts, strict=True)
        requests = [replace(request, start=start).apply_specification() for request, start in pairs]
    answers = np.array([session.send_request(request) for request in requests])
    is_valid = np.array(list(map(is_valid_start, requests, answers, strict=True)))
    if probe.start is None:
        reason = _describe_nonuniform_start(session, probe, answers)
    elif is_valid.all():
        reason = None
    else:
        expected = "at 0" if not probe.start.any() else "at the request's `weights` and `bias`"
        bias = f" and the bias {format_range(answers[:, 0])}" * specification.variant.bias
        reason = f"the weights start {format_range(answers[:, 1:])}{bias}, not {expected}"
    if reason:
        index = int(is_valid.argmin())
        if not is_valid[index]:
            session.wrong_answers.append((requests[index], answers[index]))
        actual = format_parameters(answers[index])
        raise CheckFailedError(reason, request=requests[index].to_json(), actual=actual)


def check_statelessness(session: SubjectSession, generator: Generator) -> None:
    specification = session.specification
    for cue_count in (CUE_COUNT, 2, 1):
        rate = specification.get_stable_learning_rate(cue_count)
        rate = round(rate, 3) if specification.is_standard else round_significant(rate / 2)
        # Another rule may diverge within a few epochs.
        epochs = 20 if specification.has_builtin_rule else 2
        training = build_train_request(specification, [[1] * cue_count], [1], rate, epochs)
        session.send_request(training.reseed(generator))
        request = build_initialization_probe(specification, cue_count).reseed(generator)
        if not is_valid_start(request, actual := session.send_request(request)):
            session.wrong_answers.append((request, actual))
            raise CheckFailedError(
                "after another request, it did not start from the specified initial parameters",
                request=request.to_json(),
                actual=format_parameters(actual),
            )


def _describe_nonuniform_start(
    session: SubjectSession, probe: TrainRequest, answers: FloatArray
) -> str | None:
    biases, weights, limit = answers[:, 0], answers[:, 1:], INITIAL_WEIGHT_RANGE
    actual_range = format_range(weights)
    mismatch = f"{actual_range}, and should be uniform in (-{limit}, {limit})"
    are_weights_valid = all(is_valid_start(probe, np.r_[0, row]) for row in weights)
    if np.abs(biases).max() > MAX_PROBE_CHANGE:
        addition = "" if are_weights_valid else f"; weights start {actual_range}"
        return f"the bias starts {format_range(biases)}, not at 0{addition}"
    if not are_weights_valid or np.ptp(weights) == 0:
        return f"the weights start {mismatch}"
    if np.ptp(weights, axis=0).max() == 0:
        return "the weights start at the same values whatever the seed"
    if np.ptp(weights, axis=1).max() == 0:
        return "all the weights of a network start at one value"
    for cue_index in np.flatnonzero(~weights.any(axis=0)):
        return f"weight {cue_index + 1} always starts at 0"

    fractions = (weights[:, WARM_UP_CUE_COUNT:] + limit) / (2 * limit)
    # Of n uniform numbers, none falls in a given tail of width w with probability (1 - w)^n.
    empty_tail_width = max(fractions.min(), 1 - fractions.max()) - GRID_TOLERANCE
    if 2 * (1 - empty_tail_width) ** fractions.size < session.allocate_significance():
        return f"the weights start {mismatch}"
    if _rejects_uniformity(fractions.ravel(), session.allocate_significance()):
        return f"the weights start unevenly {mismatch}"
    return None


def format_range(values: FloatArray) -> str:
    low, high = (f"{round(bound, 3) + 0.0:.2g}" for bound in (values.min(), values.max()))
    return f"at {low}" if low == high else f"between {low} and {high}"


def _rejects_uniformity(fractions: FloatArray, significance_level: float) -> bool:
    """Compare the Kolmogorov distance with the Dvoretzky-Kiefer-Wolfowitz bound."""
    count = len(fractions)
    distance = np.abs(np.sort(fractions) - (np.arange(count) + 0.5) / count).max() + 0.5 / count
    bound = math.sqrt(math.log(2 / significance_level) / (2 * count))
    return bool(distance > GRID_TOLERANCE + bound)
