"""The exchange of requests and answers with one subject under one specification."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from oddsproof.common.arrays import FloatArray
from oddsproof.oracle.errors import (
    InvalidAnswerError,
    SubjectCrashError,
    SubjectTimeoutError,
    UnsupportedOperationError,
)
from oddsproof.oracle.protocol import (
    Subject,
    read_numbers,
    read_parameters,
    read_responses,
    validate_answer,
)
from oddsproof.oracle.requests import Generator, Request
from oddsproof.oracle.specification import Specification

# The maximum probability that one statistical test fails a correct subject. A run has under 100.
SIGNIFICANCE_LEVEL = 1e-8

# An op is skipped when its failure score reaches this value. Before its first valid answer, a crash
# adds 2 and a timeout 4; afterwards, 0 and 2.
MAX_FAILURE_SCORE = 4


class AnsweredResponses(NamedTuple):
    request: Request
    parameters: FloatArray
    responses: FloatArray


@dataclass
class SubjectSession:
    subject: Subject
    specification: Specification
    shrinks_failures: bool = True
    request_count: int = 0
    step_count: int = 0
    false_alarm_bound: float = 0.0
    """The sum of the significance levels of the tests made so far."""
    wrong_answers: list[tuple[Request, FloatArray]] = field(default_factory=list)
    """Requests that have one correct answer, with the wrong answers to them."""
    rejections: list[tuple[Request, InvalidAnswerError]] = field(default_factory=list)
    """Requests that caused a crash, an error or an invalid answer. Timeouts are not included."""
    responses: list[AnsweredResponses] = field(default_factory=list)
    answered_ops: set[str] = field(default_factory=set)
    failure_scores: Counter[str] = field(default_factory=Counter)

    def send_request(self, request: Request, **extra_keys: Any) -> FloatArray:
        """Return the answered bias and weights, or the values of a statistic."""
        op, message = request.op, request.to_json() | extra_keys
        if self.failure_scores[op] >= MAX_FAILURE_SCORE:
            raise UnsupportedOperationError(f"skipped after repeated timeouts or crashes in {op}")
        self.request_count += 1
        self.step_count += request.step_count
        try:
            values = self._read_answer(request, self.subject.send_request(message))
        except UnsupportedOperationError:
            raise UnsupportedOperationError(f'it answered "unsupported" to {op}') from None
        except InvalidAnswerError as error:
            is_first = op not in self.answered_ops
            if isinstance(error, SubjectTimeoutError):
                self.failure_scores[op] += 4 if is_first else 2
            else:
                self.failure_scores[op] += 2 * (is_first and isinstance(error, SubjectCrashError))
                self.rejections.append((request, error))
            # Serialize again, since code in this process may have modified `message`.
            error.counterexample["request"] = request.to_json() | extra_keys
            error.counterexample["stderr"] = self.subject.get_stderr_tail()
            raise
        self.answered_ops.add(op)
        return values

    def _read_answer(self, request: Request, output: object) -> FloatArray:
        answer, specification = validate_answer(output), request.specification
        if statistic := specification.statistic:
            value_count = 1 if statistic == "g" else request.cue_count
            return np.array(read_numbers(answer, "value", value_count), float)
        parameters = read_parameters(answer, request.cue_count, specification.variant.bias)
        if (responses := read_responses(answer, request.row_count)) is not None:
            self.responses.append(AnsweredResponses(request, parameters, responses))
        return parameters

    def allocate_significance(self) -> float:
        """Record one statistical test, and return its significance level."""
        self.false_alarm_bound += SIGNIFICANCE_LEVEL
        return SIGNIFICANCE_LEVEL


def create_generator(seed: int, label: str) -> Generator:
    """Return a separate stream for `label`, so that a check sends the same requests when alone."""
    return np.random.default_rng([seed, *label.encode()])
