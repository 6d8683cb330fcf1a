"""Least-squares estimation of a variant's numbers from observations.

A vector of values is `l2`, `momentum`, `unrewarded_scale` and then the saliences.
"""

from contextlib import suppress
from string import ascii_uppercase

import numpy as np

from oddsproof.common.arrays import FloatArray, Numeric
from oddsproof.common.errors import InputError
from oddsproof.oracle.diagnosis.observations import (
    Observation,
)
from oddsproof.oracle.diagnosis.search import list_roundings
from oddsproof.oracle.enumeration import enumerate_paths
from oddsproof.oracle.simulator import TrainingSimulator
from oddsproof.oracle.specification import Specification

SALIENT_CUE_COUNT = 8  # only these first cues' saliences are estimated
MAX_ITERATIONS = 20
INITIAL_MOMENTA = np.arange(10) / 10
MAX_PATH_COUNT = 16  # with more, some path is near any answer, and the fit has local minima
DIFFERENCE_STEP = 1e-4
# Of a line search. Long steps help where an unknown start makes the residuals one-sided.
STEP_FACTORS = np.array([0, 1, 0.5, 0.2, 1.5, 2.5])
LOWER_BOUNDS = np.array([0, 0, 1e-3, *[0] * SALIENT_CUE_COUNT])
UPPER_BOUNDS = np.array([100, 0.999, 100, *[100] * SALIENT_CUE_COUNT])
DEFAULT_VALUES = np.array([0, 0, 1, *[1] * SALIENT_CUE_COUNT])


class VariantSimulator(TrainingSimulator):
    """Simulates each row of `values`, in place of the specification's own numbers."""

    def __init__(self, specification: Specification, values: FloatArray) -> None:
        super().__init__(specification)
        self._values = values[:, None, None, :]
        self.l2, self.momentum, self.unrewarded_scale = np.split(self._values[..., :3], 3, axis=-1)
        self.has_independent_updates = False

    def get_salience(self) -> Numeric:
        cue_count = self.request.cue_count
        salience = super().get_salience() * np.ones_like(self.l2)
        salience[..., 1 : 1 + min(cue_count, SALIENT_CUE_COUNT)] = self._values[
            ..., 3 : 3 + cue_count
        ]
        return salience


def _get_values(specification: Specification) -> FloatArray:
    variant = specification.variant
    salience = variant.get_salience(SALIENT_CUE_COUNT)[1:]
    return np.array([variant.l2, variant.momentum, variant.unrewarded_scale, *salience])


def _set_values(specification: Specification, values: FloatArray) -> Specification:
    l2, momentum, scale, *factors = values.tolist()
    specification = specification.replace_variant(l2=l2, momentum=momentum, unrewarded_scale=scale)
    if factors == _get_values(specification)[3:].tolist():
        return specification
    declared = specification.variant.salience
    # The new option is merged with the declared one, so it must use the same kind of names.
    names = ascii_uppercase if set(declared) <= set(ascii_uppercase) else list(declared)
    pairs = zip(names, factors, strict=False)
    changes = {name: factor for name, factor in pairs if factor != 1 or name in declared}
    specification = specification.replace_variant(salience={**declared, **changes})
    if factors != _get_values(specification)[3:].tolist():
        raise InputError(f"the saliences {factors} cannot be given with the names {list(declared)}")
    return specification


def _compute_residuals(
    specification: Specification, values: FloatArray, observations: list[Observation]
) -> FloatArray:
    """Return the residuals on each answer's nearest path, with a row for each row of `values`."""
    simulator, blocks = VariantSimulator(specification, values), [np.zeros((len(values), 1))]
    for observation in observations:
        paths = enumerate_paths(simulator, observation.request)
        if paths and len(paths.orders) <= MAX_PATH_COUNT and observation.is_informative:
            residuals = np.clip(observation.compute_residuals(simulator, paths), -1e12, 1e12)
            nearest = (
                np.square(residuals).sum(axis=-1, keepdims=True).argmin(axis=-2, keepdims=True)
            )
            blocks.append(np.take_along_axis(residuals, nearest, axis=-2).reshape(len(values), -1))
    return np.hstack(blocks)


def choose_initial_values(
    specification: Specification, observations: list[Observation]
) -> FloatArray:
    """Try a grid of momenta, since the objective has local minima if the order is unknown."""
    trials = np.tile(_get_values(specification), (len(INITIAL_MOMENTA) + 1, 1))
    trials[1:, 1] = INITIAL_MOMENTA
    return np.array(
        trials[
            np.linalg.norm(_compute_residuals(specification, trials, observations), axis=1).argmin()
        ]
    )


def fit_values(
    specification: Specification, values: FloatArray | None, observations: list[Observation]
) -> FloatArray | None:
    """Refine `values`, and return None unless they then reproduce `observations`."""
    if values is None:
        return None
    # The saliences are changed only if necessary, since they can imitate a small l2.
    for free_count in (3, len(values)):
        refined = _run_gauss_newton(specification, values, free_count, observations)
        if np.abs(_compute_residuals(specification, refined[None], observations)).max() <= 1:
            return refined
        if not any(
            observation.request.inputs[:, :SALIENT_CUE_COUNT].any() for observation in observations
        ):
            break
    return None


def _run_gauss_newton(
    specification: Specification,
    values: FloatArray,
    free_count: int,
    observations: list[Observation],
) -> FloatArray:
    """Minimize the squared residuals over the first `free_count` of `values`."""
    offsets = DIFFERENCE_STEP * np.eye(1 + free_count, len(values), -1)
    for _ in range(MAX_ITERATIONS):
        residuals, *shifted = _compute_residuals(specification, values + offsets, observations)
        if (norm := np.linalg.norm(residuals)) < 1e-3:
            break
        jacobian = np.zeros((len(residuals), len(values)))
        jacobian[:, :free_count] = np.transpose(shifted - residuals) / DIFFERENCE_STEP
        for _ in range(3):
            # The identity is a ridge, which keeps a value that the observations do not determine.
            step = np.linalg.solve(
                jacobian.T @ jacobian
                + np.eye(len(values)) * (1 + 1e-12 * np.square(jacobian).sum(axis=0)),
                -residuals @ jacobian,
            )
            jacobian[:, (step < 0) & (values <= LOWER_BOUNDS)] = 0  # hold it at its bound
        trials = np.clip(values + STEP_FACTORS[:, None] * step, LOWER_BOUNDS, UPPER_BOUNDS)
        norms = np.linalg.norm(_compute_residuals(specification, trials, observations), axis=1)
        values = trials[norms.argmin()]
        if norms.min() > 0.97 * norm:
            break
    return values


def _round_values(
    specification: Specification, values: FloatArray, observations: list[Observation]
) -> FloatArray:
    """Replace each value with the declared one, the default or the shortest that fits as well."""
    values, declared = values.copy(), _get_values(specification)
    max_ratio = max(
        0.02, 2 * np.abs(_compute_residuals(specification, values[None], observations)).max()
    )
    for index in [*range(len(values)), 0, 1, 2]:  # again, once the others are rounded
        options = [
            declared[index],
            DEFAULT_VALUES[index],
            *list_roundings(values[index]),
            values[index],
        ]
        trials = np.tile(values, (len(options), 1))
        trials[:, index] = np.clip(options, LOWER_BOUNDS[index], UPPER_BOUNDS[index])
        ratios = np.abs(_compute_residuals(specification, trials, observations)).max(axis=1)
        # The other values still have estimation errors, so the first two options get more margin.
        values = trials[
            np.argmax(
                ratios
                <= np.r_[[min(1, 5 * max_ratio)] * 2, [max_ratio] * (len(options) - 3), np.inf]
            )
        ]
    return values


def fit_specification(
    specification: Specification, values: FloatArray, observations: list[Observation]
) -> Specification | None:
    """Return `specification` with the rounded values that reproduce `observations`, if any do."""
    if (refined := fit_values(specification, values, observations)) is not None:
        with suppress(InputError):  # a value may be outside the range of a variant
            return _set_values(specification, _round_values(specification, refined, observations))
    return None
