"""The diagnosis of errors and crashes that come from a subject's limits on its requests."""

from bisect import bisect_left
from contextlib import suppress
from dataclasses import replace

import numpy as np

from oddsproof.oracle.diagnosis.faults.registry import DiagnosedFault, ParameterRange
from oddsproof.oracle.diagnosis.search import list_round_values
from oddsproof.oracle.errors import InvalidAnswerError, MissingBiasError, UnsupportedOperationError
from oddsproof.oracle.requests import LearningRequest, ReplayRequest
from oddsproof.oracle.session import SubjectSession

MIN_PROBED_LEARNING_RATE = 1e-3
MAX_FLOAT32_EXPONENT = 88  # exp overflows above this
OVERFLOW = DiagnosedFault(
    "overflow", "Large weights break it, as when exp overflows in the logistic."
)


def find_limit(session: SubjectSession) -> tuple[str, DiagnosedFault] | None:
    """Return an op with rejected requests and a limit that explains them, if there is one."""
    specification = session.specification
    for request, error in session.rejections:
        if isinstance(error, MissingBiasError) and not specification.closed_form:
            message = "There is no bias: the answer has none."
            return request.op, DiagnosedFault(
                "no-bias", message, specification.replace_variant(bias=False)
            )
    for op in ("replay", "train"):
        rejected = [
            r for r, _ in session.rejections if isinstance(r, LearningRequest) and r.op == op
        ]
        if rejected and (fault := _find_request_limit(session, rejected)):
            return op, fault
    return None


def _find_request_limit(
    session: SubjectSession, rejected: list[LearningRequest]
) -> DiagnosedFault | None:
    specification = session.specification

    def is_rejected(targets: list[int], learning_rate: float) -> bool:
        """Send two rows with a zero start, which nothing else can be wrong with."""
        template = rejected[0]
        request = replace(
            template,
            inputs=np.eye(2, dtype=np.uint8),
            targets=np.array(targets, dtype=np.uint8),
            learning_rate=specification.limit_learning_rate(learning_rate),
            start=None if template.start is None else np.zeros(3),
            draws=None if template.draws is None else np.full(2, 0.25),
            epochs=1,
        )
        with suppress(InvalidAnswerError, UnsupportedOperationError):
            # A new session, since earlier crashes may have disabled the op.
            SubjectSession(session.subject, specification).send_request(request)
            return False
        return True

    if is_rejected([1, 0], MIN_PROBED_LEARNING_RATE):
        return None
    if not specification.both_classes and any(
        is_rejected([t, t], MIN_PROBED_LEARNING_RATE) for t in (0, 1)
    ):
        message = "It rejects a request whose targets are all of one class."
        return DiagnosedFault(
            "needs-both-classes", message, replace(specification, both_classes=True)
        )
    max_rate = max(request.learning_rate for request in rejected)
    if not is_rejected([1, 0], max_rate):
        return None
    limits = sorted(list_round_values(ParameterRange(MIN_PROBED_LEARNING_RATE, 1, max_rate)))
    index = bisect_left(limits, True, key=lambda limit: is_rejected([1, 0], 0.99 * limit))
    if index == 0:
        return None
    message = f"It rejects a learning rate above about {(limit := limits[index - 1]):g}."
    return DiagnosedFault("rate-limited", message, replace(specification, max_learning_rate=limit))


def has_overflow(session: SubjectSession) -> bool:
    """Return whether a replay with a huge net input was rejected, and is not with small weights."""
    replays = [request for request, _ in session.rejections if isinstance(request, ReplayRequest)]
    if not replays or session.specification.rule.activation.is_linear:
        return False
    if np.abs((request := replays[-1]).design @ request.start).max() > MAX_FLOAT32_EXPONENT:
        with suppress(InvalidAnswerError, UnsupportedOperationError):
            session.send_request(replace(request, start=request.start / 1000))
            return True
    return False
