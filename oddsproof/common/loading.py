"""Import a user's Python file, and report its errors with their location."""

import os
import sys
import traceback
from contextlib import redirect_stdout
from hashlib import sha256
from pathlib import Path
from types import ModuleType

from oddsproof.common.errors import InputError, convert_os_error
from oddsproof.common.formatting import escape_unprintable


def import_file(path: str | os.PathLike[str]) -> ModuleType:
    """Execute the file at `path` and return it as a module. Any failure is an `InputError`.

    The file can import its siblings, and what it prints goes to standard error. It is executed once
    for each content. Its functions can be sent to other processes by `cloudpickle`, by value.
    """
    import cloudpickle

    with convert_os_error(path):
        source = Path(path).read_bytes()
    resolved_path = Path(path).resolve()
    name = f"_oddsproof_user_{sha256(bytes(resolved_path) + source).hexdigest()[:16]}"
    if name in sys.modules:
        return sys.modules[name]
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(resolved_path)
    if str(resolved_path.parent) not in sys.path:
        sys.path.append(str(resolved_path.parent))
    try:
        with redirect_stdout(sys.stderr):  # standard output may be a JSON document
            exec(compile(source, resolved_path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        del sys.modules[name]
        raise InputError(describe_user_error(error, path)) from error
    cloudpickle.register_pickle_by_value(module)
    return module


def describe_user_error(error: BaseException, path: str | os.PathLike[str]) -> str:
    """Return `path:line: cause`, with the last line of `path` in the traceback of `error`."""
    locations = [
        (frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)
    ]
    message = str(error)
    if isinstance(error, SyntaxError):
        locations.append((error.filename or "", error.lineno))
        message = error.msg
    if not isinstance(error, InputError):
        message = f"{type(error).__name__}: {message}".removesuffix(": ")
    resolved_path = str(Path(path).resolve())
    suffixes = [f":{line}" for filename, line in locations if filename == resolved_path and line]
    return f"{escape_unprintable(os.fspath(path))}{''.join(suffixes[-1:])}: {message}"
