"""The interface of a subject, and the parsing of its answers."""

import json
import reprlib
from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np

from oddsproof.common.arrays import FloatArray
from oddsproof.oracle.errors import (
    InvalidAnswerError,
    MissingBiasError,
    SubjectCrashError,
    UnsupportedOperationError,
)
from oddsproof.oracle.requests import Json

OPS = ("replay", "train", "fit", "statistic")
MAX_ABS_VALUE = 1e30  # far above any correct value, and safe to compute with

type Answer = Mapping[Any, object]


class Subject(Protocol):
    def send_request(self, message: Json) -> object:
        """Return the answer to one request, not yet validated."""

    def get_stderr_tail(self) -> str:
        """Return the end of the subject's standard error, or its last traceback."""

    def close(self) -> list[str]:
        """Stop the subject, and return notes on its exit. The next request restarts it."""


def format_excerpt(value: object) -> str:
    """Return a subject's output truncated, with control characters escaped."""
    return reprlib.Repr(maxlevel=2, maxstring=160, maxother=160).repr(value)


def parse_line(line: bytes) -> Answer:
    try:
        # Integers are read as floats, which have no limit on their digits.
        answer = json.loads(line, parse_int=float)
    except ValueError, RecursionError:
        answer = None
    if isinstance(answer, dict):
        return answer
    text = line.decode(errors="replace").strip()
    if not text.startswith("{"):
        hint = "banners and logs belong on standard error"
    elif "nan" in text.lower() or "inf" in text.lower():
        hint = "it seems to contain NaN or an infinity"
    else:
        hint = "an answer is valid JSON, all on one line"
    raise SubjectCrashError(
        f"it printed {format_excerpt(text)}, which is not a JSON object; {hint}"
    )


def validate_answer(answer: object) -> Answer:
    """Return `answer` if it is an object that neither declines nor reports an error."""
    if not isinstance(answer, Mapping):
        raise InvalidAnswerError(f"it answered {format_excerpt(answer)}, not weights and a bias")
    if _unwrap_singleton(answer.get("unsupported")) is True:
        raise UnsupportedOperationError
    error = _unwrap_singleton(answer.get("error"))
    # Beside weights, a number under "error" is a training error and not a failure.
    is_message = error is True or (isinstance(error, str | Mapping) and bool(error))
    if is_message or (error is not None and "weights" not in answer):
        raise InvalidAnswerError(f"it answered with the error {format_excerpt(error)}")
    return answer


def read_parameters(answer: Answer, cue_count: int, has_bias: bool = True) -> FloatArray:
    """Return the bias and then the weights. Without `has_bias`, the bias is 0 whatever is given."""
    weights = read_numbers(answer, "weights", cue_count)
    if has_bias and "bias" not in answer:
        raise MissingBiasError(f'the answer {format_excerpt(answer)} has no "bias"')
    return np.array([*(read_numbers(answer, "bias", 1) if has_bias else [0.0]), *weights], float)


def read_numbers(answer: Answer, key: str, count: int) -> list[float]:
    if key not in answer:
        raise InvalidAnswerError(f'the answer {format_excerpt(answer)} has no "{key}"')
    content = answer[key]
    values: list[Any] = content if isinstance(content, list) else [content]
    for value in values:
        if isinstance(value, bool) or not isinstance(value, int | float):
            hint = "; JSON writers put that for NaN" if value in (None, "NaN", "NA") else ""
            text = "null" if value is None else format_excerpt(value)
            raise InvalidAnswerError(f'"{key}" holds {text}, which is not a number{hint}')
        if not abs(value) <= MAX_ABS_VALUE:
            text = "NaN" if value != value else format_excerpt(value)
            raise InvalidAnswerError(
                f'"{key}" holds {text}: something has overflowed or is undefined'
            )
    if len(values) != count:
        raise InvalidAnswerError(f'"{key}" holds {len(values)} numbers, and should hold {count}')
    return values


def read_responses(answer: Answer, row_count: int) -> FloatArray | None:
    """Return the optional `responses`, which may be a column, as a model's `predict` gives."""
    if (responses := answer.get("responses")) is None:
        return None
    values = list(map(_unwrap_singleton, responses)) if isinstance(responses, list) else responses
    return np.array(read_numbers({"responses": values}, "responses", row_count), float)


def _unwrap_singleton(value: object) -> object:
    return value[0] if isinstance(value, list) and len(value) == 1 else value
