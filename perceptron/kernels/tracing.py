"""Translate a rule's NumPy functions into straight-line code on `Lanes`.

The functions are called on symbols that record each operation. So helper functions, closures and
callable objects all compile, and the recorded source identifies the rule in the kernel cache.
"""

from collections.abc import Callable
from functools import lru_cache
from numbers import Real
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from oddsproof.perceptron.kernels import logistic, simd
from oddsproof.perceptron.kernels.compilation import register_inline
from oddsproof.perceptron.rules import Rule

MAX_OPERATIONS = 500  # longer code would take more time to compile than it saves
MAX_MULTIPLIED_POWER = 8

# A boolean is represented as 0.0 or 1.0.
_BOOLEAN_TEMPLATES: dict[object, str] = {
    np.less: "where({0} < {1}, 1.0, 0.0)",
    np.less_equal: "where({0} <= {1}, 1.0, 0.0)",
    np.greater: "where({1} < {0}, 1.0, 0.0)",
    np.greater_equal: "where({1} <= {0}, 1.0, 0.0)",
    np.equal: "where(abs({0} - {1}) > 0, 0.0, 1.0)",
    np.not_equal: "where(abs({0} - {1}) > 0, 1.0, 0.0)",
    np.bitwise_and: "{0} * {1}",
    np.bitwise_or: "{0} + {1} - {0} * {1}",
    np.invert: "1.0 - {0}",
}
_TEMPLATES: dict[object, str] = {
    np.add: "{0} + {1}",
    np.subtract: "{0} - {1}",
    np.multiply: "{0} * {1}",
    np.divide: "{0} / {1}",
    np.negative: "-{0}",
    np.square: "{0} * {0}",
    np.absolute: "abs({0})",
    np.sign: "where({0} > 0, 1.0, 0.0) - where({0} < 0, 1.0, 0.0)",
    np.heaviside: "where({0} > 0, 1.0, where({0} < 0, 0.0, {1}))",
    np.maximum: "where({0} > {1}, {0}, {1})",
    np.minimum: "where({0} < {1}, {0}, {1})",
    np.where: "where(abs({0}) > 0, {1}, {2})",
    **{
        getattr(np, name): f"apply_function({name!r}, {{0}})"
        for name in ("exp", "log", "sqrt", "tanh")
    },
    **_BOOLEAN_TEMPLATES,
}


class _Symbol(NDArrayOperatorsMixin):
    """A variable of the traced code. An operation without a template raises an exception."""

    def __init__(self, lines: list[str], expression: str, is_boolean: bool = False) -> None:
        if len(lines) > MAX_OPERATIONS:
            raise NotImplementedError
        self.name, self.is_boolean, self._lines = f"value_{len(lines)}", is_boolean, lines
        lines.append(f"{self.name} = {expression}")

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any, **options: Any) -> _Symbol:
        if method != "__call__" or options:
            raise NotImplementedError
        if (
            ufunc is np.power
            and operands[0] is self
            and operands[1] in range(1, MAX_MULTIPLIED_POWER + 1)
        ):
            return _Symbol(self._lines, " * ".join([self.name] * int(operands[1])))
        return self._record(ufunc, *operands)

    def __array_function__(self, function: Any, types: Any, operands: Any, options: Any) -> Any:
        if options:
            raise NotImplementedError
        if function is np.clip:
            value, minimum, maximum = operands
            return np.minimum(np.maximum(value, minimum), maximum)
        return self._record(function, *operands)

    def __array__(self, *arguments: Any, **options: Any) -> NoReturn:
        raise NotImplementedError

    def __bool__(self) -> NoReturn:
        raise NotImplementedError

    def _record(self, function: Any, *operands: Any) -> _Symbol:
        # On two booleans NumPy's arithmetic is logical: True + True is True.
        are_boolean = all(
            getattr(operand, "is_boolean", isinstance(operand, bool)) for operand in operands
        )
        if are_boolean and function not in _BOOLEAN_TEMPLATES:
            raise NotImplementedError
        if function is np.where and not isinstance(operands[0], _Symbol):
            raise NotImplementedError
        expression = _TEMPLATES[function].format(*map(_format_operand, operands))
        return _Symbol(self._lines, expression, function in _BOOLEAN_TEMPLATES)


def _format_operand(operand: object) -> str:
    if isinstance(operand, _Symbol):
        return operand.name
    if isinstance(operand, Real) and np.isfinite(float(operand)):
        return f"({float(operand)!r})"
    raise NotImplementedError


@lru_cache
def trace_rule(rule: Rule) -> str | None:
    """Return the source of `evaluate_rule(argument, target)`, or None if `rule` cannot be traced.

    That function returns the error and the update probability. Its `argument` is the net input,
    multiplied by `NET_TO_EXPONENT` if the activation is logistic.
    """
    lines: list[str] = []
    try:
        if rule.activation.is_logistic:
            response: Any = _Symbol(lines, "compute_logistic_from_exponent(argument)")
        else:
            response = rule.activation(_Symbol(lines, "argument"))
        error = rule.error(_Symbol(lines, "target"), response)
        lines.append(f"return {error.name}, {_format_operand(rule.update_probability(response))}")
    except Exception:  # a user's function can raise anything on an argument that is not an array
        return None
    return "\n    ".join(["def evaluate_rule(argument, target):", *lines])


@lru_cache
def compile_rule(source: str) -> Callable[..., Any]:
    """Return the function that `trace_rule` wrote, for use in a kernel."""
    namespace: dict[str, Any] = vars(simd) | vars(logistic)
    exec(source, namespace)
    evaluate_rule: Callable[..., Any] = namespace["evaluate_rule"]
    return register_inline(evaluate_rule)
