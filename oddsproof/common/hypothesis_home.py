"""Running Hypothesis without writing to the user's directory."""

from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory


@contextmanager
def use_temporary_hypothesis_home() -> Iterator[None]:
    """Redirect Hypothesis's caches, which go to `./.hypothesis` even with `database=None`."""
    from hypothesis.configuration import set_hypothesis_home_dir, storage_directory

    previous_home = storage_directory(intent_to_write=False).home_directory
    with TemporaryDirectory() as directory:
        set_hypothesis_home_dir(directory)
        try:
            yield
        finally:
            set_hypothesis_home_dir(previous_home)
