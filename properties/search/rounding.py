"""Estimate the rounding error of a law, including that of its own arithmetic, in two ways.

- Monte Carlo arithmetic: in copies of a table, every inexact operation gets a random error of a few
  units in the last place, and every equilibrium one as large as the solver's.
- Second differences near the counts, in which a smooth function cancels and its rounding remains.
  They reach the arithmetic that the first cannot follow, as after `np.asarray` or inside SciPy.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from oddsproof.common.arrays import BoolArray, FloatArray
from oddsproof.perceptron.batch import compute_net_inputs, solve_from_starts
from oddsproof.perceptron.rules import Rule
from oddsproof.perceptron.table import Table
from oddsproof.properties.law import Law, LawError
from oddsproof.properties.table_batch import TableBatch

SAFETY_FACTOR, CONFIRMATION_COPIES = 4, 48

_EPSILON = float(np.finfo(float).eps)
_NOISE = 4 * _EPSILON  # eight times the error of a correctly rounded operation
_COUNT_SHIFT = 1e-7  # relative; it changes every rounding, and its square is near the noise
_MAX_SHIFT_TRIALS = 0.1  # so that no copy reaches the next integer, a discontinuity of `n % 2`
_STEPS = (-1, 1, 2, 3)
_DIFFERENCE_STEP = 1e-4  # in net input
_CANCELLATION = 32 * _NOISE  # relative; a smaller difference may be exactly 0
_COMPARISONS = {np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal}
_EXACT_UFUNCS = {"absolute", "negative", "maximum", "minimum", "clip", "sign", "floor", "ceil"}


class RoundingEstimate(NamedTuple):
    tolerance: FloatArray
    """The `left - right` that rounding can explain: tables × elements. It may be infinite."""
    is_premise_stable: BoolArray
    """Whether the premise is true in every copy, with nearly equal values taken as equal."""
    is_continuous: BoolArray
    """Whether `left - right` exceeds any jump at the table: tables × elements."""
    is_constant: BoolArray
    """Whether `left - right` is the same in all shifted copies: tables × elements."""


def estimate_rounding(law: Law, tables: TableBatch, copy_count: int) -> RoundingEstimate:
    """Evaluate `law` on an even `copy_count` of copies of each table, by both methods."""
    copies = NoisyCopies(tables, copy_count, is_tolerant=True)
    premises = law.evaluate_premise(copies).reshape(len(tables), copy_count)
    left, right, _ = law.evaluate_sides(tables)
    with np.errstate(all="ignore"):
        original, magnitude = left - right, np.maximum(np.abs(left), np.abs(right))
        excess = _compute_excess(
            law, NoisyCopies(tables, copy_count, is_tolerant=False), copy_count
        )
        error = np.ptp(excess, axis=1)
        # Equal copies that differ from the original come from `==`, which any noise makes false.
        error = np.where(error == 0, 0, np.maximum(error, np.abs(excess[:, 0] - original)))
        jump, is_constant = np.full_like(error, np.inf), np.zeros(error.shape, dtype=bool)
        with suppress(LawError):  # the law may require integer counts
            shifted = ShiftedCopies(tables, 2 * copy_count, _COUNT_SHIFT)
            excess = _compute_excess(law, shifted, 2 * copy_count)
            opposite, first, second, third = (
                excess[:, i :: len(_STEPS)] for i in range(len(_STEPS))
            )
            # These three copies are on one side of any discontinuity at the table itself.
            error += np.fmax.reduce(np.abs(first - 2 * second + third), axis=1, initial=0)
            jump = np.abs(opposite - 2 * original[:, None] + first).max(axis=1)
            is_constant = np.ptp(excess, axis=1) == 0
        tolerance = SAFETY_FACTOR * (error + _EPSILON * magnitude)
    return RoundingEstimate(
        np.where(np.isnan(tolerance), np.inf, tolerance),
        premises.all(axis=1),
        original > SAFETY_FACTOR * jump,
        is_constant,
    )


def _compute_excess(law: Law, copies: TableBatch, copy_count: int) -> FloatArray:
    """Return `left - right`: tables × copies × elements."""
    left, right, _ = law.evaluate_sides(copies)
    return (left - right).reshape(-1, copy_count, left.shape[1])


class _Noise(NamedTuple):
    generator: np.random.Generator
    is_tolerant: bool
    """Whether nearly equal values always count as equal. Otherwise half of their differences do."""


class _NoisyArray(np.ndarray[Any, Any]):
    """An array whose inexact operations have random errors."""

    noise: _Noise

    @classmethod
    def wrap(cls, value: Any, noise: _Noise) -> Any:
        """Return a noisy view of a float array. Any other `value` is returned unchanged."""
        if not isinstance(value, np.ndarray) or value.dtype != float:
            return value
        view = value.view(cls)
        view.noise = noise
        return view

    def __array_finalize__(self, source: Any) -> None:
        self.noise = getattr(source, "noise", None)  # type: ignore[assignment]

    def astype(self, dtype: Any, *arguments: Any, **options: Any) -> Any:
        """Represent a narrower float type as float64 with errors of that type's size."""
        if np.dtype(dtype) not in (np.float16, np.float32):
            return super().astype(dtype, *arguments, **options)
        noise = _NOISE * float(np.finfo(dtype).eps) / _EPSILON
        return self * self.noise.generator.uniform(1 - noise, 1 + noise, self.shape)

    def __array_function__(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return self.wrap(super().__array_function__(function, *arguments), self.noise)

    def __array_ufunc__(self, ufunc: np.ufunc, method: Any, *inputs: Any, **options: Any) -> Any:
        inputs = _unwrap_arrays(inputs)
        has_exact_inputs = all(np.all(_is_short(operand)) for operand in inputs)
        if self.noise.is_tolerant and ufunc in _COMPARISONS and not has_exact_inputs:
            is_close = np.isclose(inputs[0], inputs[1], rtol=_CANCELLATION, atol=0)
            inputs = np.where(is_close, inputs[1], inputs[0]), inputs[1]
        if "out" in options:
            options["out"] = _unwrap_arrays(options["out"])
        result = getattr(ufunc, method)(*inputs, **options)
        is_float = isinstance(result, np.ndarray) and result.dtype == float
        if is_float and ufunc.__name__ not in _EXACT_UFUNCS:
            errors = self.noise.generator.uniform(-_NOISE, _NOISE, result.shape)
            result *= 1 + (errors * ~_is_short(result) if has_exact_inputs else errors)
            is_sum = ufunc in (np.add, np.subtract) and method == "__call__"
            if is_sum and not has_exact_inputs:
                is_noise = np.abs(result) < _CANCELLATION * np.abs(inputs[1])
                result *= ~(is_noise & (self.noise.is_tolerant | (errors > 0)))
        return self.wrap(result, self.noise)


def _unwrap_arrays(values: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(np.asarray(value) if isinstance(value, _NoisyArray) else value for value in values)


def _is_short(values: Any) -> Any:
    """Return which values are multiples of 1/16 that float64 can hold exactly, such as counts."""
    scaled = np.multiply(values, 16.0)
    return scaled.dtype != float or (scaled == np.rint(scaled)) & (np.abs(scaled) < 2.0**53)


class _Copies(TableBatch):
    """Consecutive copies of each table of `source`."""

    def __init__(self, source: TableBatch, copy_count: int) -> None:
        self._source, self._generator = source, np.random.default_rng(0)
        self._indices = np.arange(len(source)).repeat(copy_count)
        super().__init__(self._modify_cells(source.cells.take(self._indices, axis=2)), source.seed)

    def get_table(self, index: int) -> Table:
        return self._source.get_table(self._indices[index])

    def _modify_cells(self, cells: FloatArray) -> FloatArray:
        raise NotImplementedError


class ShiftedCopies(_Copies):
    """Groups of copies whose counts are shifted by `_STEPS` times one random vector."""

    def __init__(self, source: TableBatch, copy_count: int, relative_shift: float) -> None:
        self._relative_shift = relative_shift
        super().__init__(source, copy_count)

    def _modify_cells(self, cells: FloatArray) -> FloatArray:
        bounds = np.minimum(self._relative_shift * cells[..., :: len(_STEPS)], _MAX_SHIFT_TRIALS)
        return cells + np.kron(self._generator.uniform(-bounds, bounds), _STEPS)

    def solve(self, rule: Rule) -> FloatArray:
        return solve_from_starts(self.cells, rule, self._source.fit(rule).parameters[self._indices])


class NoisyCopies(_Copies):
    """Copies whose operations and equilibria have random errors."""

    def __init__(self, source: TableBatch, copy_count: int, *, is_tolerant: bool) -> None:
        self._noise = _Noise(np.random.default_rng(1), is_tolerant)
        super().__init__(source, copy_count)

    def _modify_cells(self, cells: FloatArray) -> Any:
        return _NoisyArray.wrap(cells, self._noise)

    def solve(self, rule: Rule) -> Any:
        parameters = self._source.fit(rule).parameters
        errors = _estimate_solver_error(self._source, rule, parameters)[self._indices]
        noise = errors * self._generator.uniform(-1, 1, errors.shape)
        return _NoisyArray.wrap(parameters[self._indices] + noise, self._noise)


def _estimate_solver_error(tables: TableBatch, rule: Rule, parameters: FloatArray) -> FloatArray:
    """Bound the error of `parameters` by a Newton step on the residual and on its rounding."""
    design = np.column_stack([np.ones(len(tables.patterns)), tables.patterns])
    steps = np.array([-_DIFFERENCE_STEP, 0, _DIFFERENCE_STEP])[:, None, None]
    net_inputs = compute_net_inputs(parameters)
    responses = rule.activation(net_inputs + steps)
    unrewarded, rewarded = (
        counts.T * rule.compute_expected_update(np.full_like(responses, target), responses)
        for target, counts in enumerate(tables.cells)
    )
    lower, updates, upper = np.nan_to_num(unrewarded + rewarded)
    curvatures = (lower - upper) / (2 * _DIFFERENCE_STEP)
    eigenvalues, vectors = np.linalg.eigh((design.T * curvatures[:, None]) @ design)
    eigenvalues = np.maximum(np.abs(eigenvalues), _EPSILON * eigenvalues[:, -1:])
    inverse = (vectors / eigenvalues[:, None]) @ vectors.mT
    terms = np.abs([unrewarded[1], rewarded[1], curvatures * (1 + np.abs(net_inputs))])
    rounding = _NOISE * terms.sum(axis=0) @ design
    errors = np.abs(np.matvec(inverse, updates @ design)) + np.matvec(np.abs(inverse), rounding)
    return np.asarray(errors + _NOISE * np.abs(parameters))
