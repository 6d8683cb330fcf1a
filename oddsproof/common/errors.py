"""The exception for invalid input, and the handling of operating system errors."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """The caller's input is invalid. The message gives the location and the cause."""


@contextmanager
def convert_os_error(path: str | os.PathLike[str], action: str = "read") -> Iterator[None]:
    """Raise an `OSError` from the block as an `InputError`. `action` is "read" or "written"."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be {action}: {error.strerror or error}") from error


def is_broken_pipe(error: OSError) -> bool:
    """Return whether a write failed because the reader closed the pipe. Windows reports EINVAL."""
    return isinstance(error, BrokenPipeError) or error.errno == errno.EINVAL
