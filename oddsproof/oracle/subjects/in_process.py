"""A subject that is Python code in this process."""

import inspect
import traceback
from collections.abc import Callable, Mapping
from typing import Any

from oddsproof.common.errors import InputError
from oddsproof.oracle.errors import InvalidAnswerError
from oddsproof.oracle.protocol import OPS, format_excerpt
from oddsproof.oracle.requests import Json

type Handler = Callable[[Json], object]


class InProcessSubject:
    """Wraps a function, or a class, object or module with a method for any of `OPS`.

    A function of one parameter gets each whole request. Any other gets the keys that it names.
    """

    def __init__(self, code: object) -> None:
        if not callable(code) and not any(hasattr(code, op) for op in OPS):
            raise InputError(
                f"subject must be a command as a list of arguments, a function, or an object with "
                f"a method named one of {', '.join(OPS)}; got {format_excerpt(code)}"
            )
        self._code = code
        self._handlers: dict[str, Handler] | None = None
        self._traceback = ""

    def send_request(self, message: Json) -> object:
        self._traceback, op = "", message["op"]
        try:
            if self._handlers is None:
                self._handlers = _find_handlers(self._code)
            if op not in self._handlers:
                return {"unsupported": True}
            return _convert_to_answer(op, self._handlers[op](message))
        except NotImplementedError:
            return {"unsupported": True}
        except (Exception, SystemExit) as error:
            self._traceback = "".join(traceback.format_exception(error, limit=-3)).strip()
            raise InvalidAnswerError(f"it raised {format_excerpt(error)}") from error

    def get_stderr_tail(self) -> str:
        return self._traceback

    def close(self) -> list[str]:
        self._handlers = None  # a class gets a new instance
        return []


def _find_handlers(code: Any) -> dict[str, Handler]:
    owner: Any = code() if inspect.isclass(code) else code
    methods = {op: getattr(owner, op) for op in OPS if callable(getattr(owner, op, None))}
    if methods:
        return {op: _bind_keywords(method) for op, method in methods.items()}
    names, handler = inspect.signature(owner).parameters, _bind_keywords(owner)
    if len(names) == 1 or "op" in names:
        return dict.fromkeys(OPS, handler)
    # Under `initialization="given"`, `train` takes weights too.
    if "epochs" in names and ("weights" not in names or "seed" in names):
        return {"train": handler}
    return dict.fromkeys(["replay"] if "weights" in names else ["fit", "statistic"], handler)


def _bind_keywords(function: Callable[..., object]) -> Handler:
    parameters = inspect.signature(function).parameters
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        return lambda message: function(**message)
    if len(parameters) == 1:
        return function
    return lambda message: function(**{key: message[key] for key in parameters if key in message})


def _convert_to_answer(op: str, result: object) -> object:
    """Accept a bare value for `statistic`, and otherwise a (weights, bias) pair."""
    if op == "statistic" and not isinstance(result, Mapping):
        result = {"value": result}
    elif isinstance(result, tuple) and len(result) == 2:
        result = {"weights": result[0], "bias": result[1]}
    if isinstance(result, Mapping):
        return {key: _convert_to_lists(value) for key, value in result.items()}
    return result


def _convert_to_lists(value: object) -> object:
    """Convert arrays and tensors. A round trip through JSON would turn NaN into null."""
    if hasattr(value, "tolist"):
        return value.tolist()
    return [_convert_to_lists(item) for item in value] if isinstance(value, list | tuple) else value
