"""The diagnosis of leaked state and of `train`'s initialization."""

from dataclasses import replace

import numpy as np

from oddsproof.common.arrays import FloatArray
from oddsproof.oracle.checks import initialization
from oddsproof.oracle.checks.fit import FitCase
from oddsproof.oracle.checks.replay import build_replay_case
from oddsproof.oracle.checks.statistic import StatisticCase
from oddsproof.oracle.diagnosis.faults.registry import DiagnosedFault
from oddsproof.oracle.errors import CheckFailedError, InvalidAnswerError
from oddsproof.oracle.requests import (
    Generator,
    LearningRequest,
    Request,
    TrainRequest,
    build_train_request,
)
from oddsproof.oracle.session import SubjectSession
from oddsproof.oracle.specification import Specification
from oddsproof.perceptron.table import Table
from oddsproof.perceptron.variant import INITIALIZATIONS

LEAKED_STATE = DiagnosedFault(
    "leaked-state",
    "State is left over from earlier requests: one that it got wrong is answered correctly after a "
    "restart.",
)


def has_leaked_state(session: SubjectSession, op: str) -> bool:
    """Return whether a request that failed is answered correctly after each of two restarts."""
    requests = [request for request, _ in session.wrong_answers if request.op == op]
    if not requests:
        return False
    request = max(requests, key=lambda request: request.inputs.size)  # the least likely to be lucky
    for _ in range(2):
        session.subject.close()
        if not _is_correct_answer(request, session.send_request(request)):
            return False
    return True


def _is_correct_answer(request: Request, actual: FloatArray) -> bool:
    if isinstance(request, TrainRequest) and request.start is None:
        is_bias_zero = abs(actual[0]) <= initialization.PROBE_LEARNING_RATE
        return initialization.is_valid_start(request, actual) and bool(is_bias_zero)
    if isinstance(request, LearningRequest):
        case = build_replay_case(request)
        return case is not None and case.accepts_answer(actual)
    case_type = StatisticCase if request.op == "statistic" else FitCase
    return (
        case_type(request, Table.from_trials(request.inputs, request.targets)).compute_error_ratio(
            actual
        )
        <= 1
    )


def diagnose_initialization(session: SubjectSession, generator: Generator) -> DiagnosedFault | None:
    """Describe a wrong start, with the first other initialization that the subject has, if any."""
    specification = session.specification
    reason = _find_start_failure(session, specification, generator)
    if reason is None or _learns_during_probe(session, generator):
        return None
    others = (specification.replace_variant(initialization=name) for name in INITIALIZATIONS)
    passing = (
        o for o in others if o != specification and not _find_start_failure(session, o, generator)
    )
    return DiagnosedFault(
        "wrong-start", f"The initialization differs: {reason}.", next(passing, None)
    )


def _find_start_failure(
    session: SubjectSession, specification: Specification, generator: Generator
) -> str | None:
    try:
        initialization.check_start(SubjectSession(session.subject, specification), generator)
    except CheckFailedError as error:
        if isinstance(error, InvalidAnswerError) and specification == session.specification:
            raise
        return str(error)
    return None


def _learns_during_probe(session: SubjectSession, generator: Generator) -> bool:
    """Return whether the bias follows the targets at the probe's rate, which hides the start."""
    probe = initialization.build_initialization_probe(session.specification)
    if session.specification.both_classes:
        probe = build_train_request(
            session.specification, probe.inputs[[0] * 5], [1, 1, 1, 1, 0], probe.learning_rate
        )
    requests = probe, replace(probe, targets=1 - probe.targets)
    biases = np.array(
        [[session.send_request(r.reseed(generator))[0] for _ in range(20)] for r in requests]
    )
    low, high = biases[biases.sum(axis=1).argsort()]
    return bool(
        high.min() >= low.max() and high.max() - low.min() > initialization.MAX_PROBE_CHANGE
    )
