"""The exceptions that end a check."""

from typing import Any


class UnsupportedOperationError(Exception):
    """A check cannot run, usually because the subject declined a request."""


class CheckFailedError(Exception):
    """The subject's behaviour differs from the specification."""

    def __init__(self, message: str, **counterexample: Any) -> None:
        super().__init__(message)
        self.counterexample = counterexample


class InvalidAnswerError(CheckFailedError):
    """The subject answered with an error, or without the required numbers."""


class MissingBiasError(InvalidAnswerError):
    """An answer has valid weights and no bias."""


class SubjectCrashError(InvalidAnswerError):
    """The subject crashed or its output is out of sync with the requests, so it must restart."""


class SubjectTimeoutError(SubjectCrashError):
    """No answer came before the timeout. The check is undecided: the subject may only be slow."""


class ResponseMismatchError(CheckFailedError):
    """An answer's `responses` are not those of its own weights and bias."""
