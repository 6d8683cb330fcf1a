"""Writing output files without losing what is already on disk."""

import os
import shutil
from collections.abc import Collection, Iterable
from pathlib import Path

from oddsproof.common.errors import InputError, convert_os_error
from oddsproof.common.formatting import join_words

HTML_SUFFIXES = (".html", ".htm")
PLOT_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")


def validate_output_path(
    path: Path, suffixes: Collection[str], inputs: Iterable[str | os.PathLike[str]] = ()
) -> None:
    """Raise `InputError` if `path` is not writable, is one of `inputs`, or holds another type.

    An existing, nonempty file may be replaced only if its suffix is in `suffixes`. Call this before
    the computation, so that a refusal costs no time.
    """
    if _is_stream(path):
        return
    with convert_os_error(path, "written"):
        target = Path(os.path.realpath(path))
        if target.is_dir():
            raise InputError(f"{path}: cannot be written: it is a directory")
        if not target.parent.is_dir():
            raise InputError(f"{path}: cannot be written: there is no directory {target.parent}")
        if not all(os.access(item, os.W_OK) for item in (target, target.parent) if item.exists()):
            raise InputError(f"{path}: cannot be written: Permission denied")
        if not target.exists():
            return
        if any(Path(source).exists() and target.samefile(source) for source in inputs):
            raise InputError(f"{path}: the output would replace an input; choose another name")
        if target.suffix.lower() not in suffixes and target.stat().st_size:
            raise InputError(
                f"{path}: the output would replace a file of another type; "
                f"give an output name that ends in {join_words(list(suffixes), 'or')}"
            )


def validate_plot_path(path: Path, inputs: Iterable[str | os.PathLike[str]] = ()) -> None:
    """Like `validate_output_path`, but the suffix is mandatory, since it selects the format."""
    if path.suffix.lower() not in PLOT_SUFFIXES:
        raise InputError(f"{path}: a plot's name must end in {join_words(PLOT_SUFFIXES, 'or')}")
    validate_output_path(path, PLOT_SUFFIXES, inputs)


def write_file(path: Path, data: str | bytes) -> None:
    """Write `data` atomically: after a failure, `path` has its previous content."""
    content = data.encode(errors="backslashreplace") if isinstance(data, str) else data
    with convert_os_error(path, "written"):
        if _is_stream(path):
            path.write_bytes(content)
            return
        target = Path(os.path.realpath(path))  # a symbolic link stays a link
        temporary = target.with_name(f".oddsproof-{os.urandom(8).hex()}.tmp")
        try:
            with temporary.open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, temporary)
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)


def _is_stream(path: Path) -> bool:
    """Return whether `path` is a device, a pipe or an open descriptor such as /dev/stdout."""
    return path.parent in (Path("/dev"), Path("/dev/fd")) or path.is_char_device() or path.is_fifo()
