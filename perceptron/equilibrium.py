"""A rule's equilibrium on a table: the stable limit of its flow from zero weights."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from oddsproof.common.arrays import BoolArray, FloatArray
from oddsproof.perceptron import diagnostics
from oddsproof.perceptron.fit import Fit, Outcome
from oddsproof.perceptron.reference import INITIAL_WEIGHT_RANGE
from oddsproof.perceptron.rules import Rule
from oddsproof.perceptron.solver.flow import Flow, compute_loss
from oddsproof.perceptron.solver.integrator import (
    INFINITE_NET_INPUT,
    FlowLimit,
    descend_from_starts,
    integrate_numerical_flow,
    integrate_to_limit,
)
from oddsproof.perceptron.solver.linear_algebra import find_identifiable_parameters
from oddsproof.perceptron.table import Table
from oddsproof.perceptron.variant import STANDARD, Variant

PERTURBATION = 1e-4  # well above the ODE solver's error, and well below the noise of training
RESPONSE_TOLERANCE = 1e-3
LOG_ODDS_TOLERANCE = 0.1  # distinguishes equilibria whose responses are all near 0 or 1
MAX_PATTERNS_FOR_RESTART = 4096  # up to this size the second integration is cheap, so always run


@dataclass(frozen=True, eq=False)
class Equilibrium(Fit):
    limit: FloatArray | None = None
    """The bias and the weights that the flow reaches, even if the table does not determine them.

    None if some are infinite, or if a small change in the start selects another limit.
    """


def equilibrium(
    table: Table, rule: Rule, start: ArrayLike | None = None, variant: Variant = STANDARD
) -> Equilibrium:
    """Return what `rule` learns from `table`, in the limit of small steps and infinite time.

    Under `delta` this is logistic regression, and under `rescorla-wagner` linear least squares.
    `start` is the initial bias and weights; None is zero. A user's rule may raise `NoLimitError`.
    """
    flow, origin = (
        Flow.from_table(table, rule, variant),
        variant.resolve_start(start, len(table.cues)),
    )
    if not flow.is_polynomial:
        return _solve_numerical_flow(table, flow, origin)
    limit, saw_nonconvexity = integrate_to_limit(flow, origin, PERTURBATION)
    fit = _build_fit(table, flow, limit)
    if rule.convex or not (saw_nonconvexity or len(table.patterns) <= MAX_PATTERNS_FOR_RESTART):
        return fit
    opposite_fit = _build_fit(table, flow, integrate_to_limit(flow, origin, -PERTURBATION)[0])
    if limit.stable and _is_same_equilibrium(fit, opposite_fit):
        return fit
    return _merge_limits(table, fit, opposite_fit)


def _solve_numerical_flow(table: Table, flow: Flow, origin: FloatArray) -> Equilibrium:
    """Compare the limits from several starts: a Gaussian unit, for one, is unstable at zero."""
    radii = np.geomspace(PERTURBATION, INITIAL_WEIGHT_RANGE, 4)[:, None]
    fits = (
        _build_fit(table, flow, integrate_numerical_flow(flow, origin, sign * offset))
        for offset in radii * np.random.default_rng(0).uniform(-1, 1, (len(radii), len(origin)))
        for sign in (1, -1)
    )
    fit = next(fits)
    for other in () if flow.rule.convex else fits:
        # Different weights can give equal responses if the activation is not monotonic.
        values = np.array([fit.determined, other.determined], dtype=float)
        if (np.ptp(values, axis=0) > LOG_ODDS_TOLERANCE).any() or not _is_same_equilibrium(
            fit, other
        ):
            return _merge_limits(table, fit, other)
    return fit


def _merge_limits(table: Table, fit: Equilibrium, opposite_fit: Equilibrium) -> Equilibrium:
    """Return the result for a table on which nearly equal starts reach different limits."""
    common_values = tuple(
        first_value
        if first_value is not None
        and second_value is not None
        and abs(first_value - second_value) < 1e-8
        else None
        for first_value, second_value in zip(fit.determined, opposite_fit.determined, strict=True)
    )
    note = diagnostics.describe_saddle(table, fit, opposite_fit)
    return replace(
        fit,
        outcome=Outcome.DEPENDS_ON_START,
        determined=common_values,
        note=note,
        ends=(fit, opposite_fit),
        limit=None,
    )


def find_alternative_equilibria(
    table: Table, rule: Rule, reached: Fit, starts: int = 24
) -> list[Fit]:
    """Return stable limits other than `reached`, by ascending loss. The search is incomplete."""
    flow, generator = Flow.from_table(table, rule), np.random.default_rng(0)
    if rule.convex or not flow.is_polynomial:
        return []
    alternatives: list[Fit] = []

    def is_new_equilibrium(limit: FlowLimit) -> bool:
        fit = _build_fit(table, flow, limit)
        return limit.stable and not any(
            _is_same_equilibrium(fit, known_fit)
            for known_fit in (reached, *reached.ends, *alternatives)
        )

    parameter_count = len(table.cues) + 1
    cells = np.array([table.rewarded, table.unrewarded])
    pseudocount = 0.5 * min(cells[cells > 0].min(), 1)  # weighted counts can be far below 1
    log_odds = np.log((table.rewarded + pseudocount) / (table.unrewarded + pseudocount))
    # Alternative equilibria fit a subset of the patterns, so start from exact subset fits.
    origins = np.empty((starts, parameter_count))
    for origin in origins:
        fitted_indices = generator.permutation(len(log_odds))[:parameter_count]
        origin[:] = generator.normal(0, 0.5, parameter_count)
        origin += np.linalg.lstsq(table.design[fitted_indices], log_odds[fitted_indices])[0]
    # Most starts approach a known equilibrium, which a descent or a short integration detects.
    for origin in descend_from_starts(flow, origins):
        if (
            is_new_equilibrium(FlowLimit(origin, 0 * log_odds, 0 * origin))
            and is_new_equilibrium(integrate_to_limit(flow, origin, horizon=1e6)[0])
            and is_new_equilibrium(limit := integrate_to_limit(flow, origin)[0])
        ):
            alternatives.append(_build_fit(table, flow, limit))
    return sorted(alternatives, key=lambda fit: compute_loss(table, rule, fit.responses))


def _is_same_equilibrium(first: Fit, second: Fit) -> bool:
    if first.log_odds is not None and second.log_odds is not None:
        finite = np.isfinite(first.log_odds) & np.isfinite(second.log_odds)
        if (np.abs(first.log_odds[finite] - second.log_odds[finite]) > LOG_ODDS_TOLERANCE).any():
            return False
    return bool(np.abs(first.responses - second.responses).max() < RESPONSE_TOLERANCE)


def _build_fit(table: Table, flow: Flow, limit: FlowLimit) -> Equilibrium:
    signs = limit.divergence_signs[: len(table.patterns)]  # the other rows are the decay's
    net_inputs = np.where(signs, signs * INFINITE_NET_INPUT, table.design @ limit.parameters)
    finite_design = flow.trainable_design[limit.divergence_signs == 0]
    identifiable = find_identifiable_parameters(finite_design) | (flow.salience == 0)
    determined = tuple(
        float(value) if is_identifiable else None
        for value, is_identifiable in zip(limit.parameters, identifiable, strict=True)
    )
    outcome = Outcome.FINITE if identifiable.all() else Outcome.NOT_DETERMINED
    activation = flow.rule.activation
    with np.errstate(all="ignore"):
        responses = activation(net_inputs) + 0.0
    return Equilibrium(
        Outcome.NO_FINITE_WEIGHTS if signs.any() else outcome,
        responses,
        determined,
        _describe_missing_parameters(table, flow, signs, identifiable),
        log_odds=np.where(signs, np.copysign(np.inf, signs), net_inputs)
        if activation.is_logistic
        else None,
        limit=None if signs.any() else limit.parameters,
    )


def _describe_missing_parameters(
    table: Table, flow: Flow, divergence_signs: FloatArray, identifiable: BoolArray
) -> str:
    if identifiable.all():
        return ""
    # The detailed diagnostics assume that every parameter is trained freely on a logistic unit.
    is_standard = flow.salience.all() and not flow.decays.any()
    names = diagnostics.format_parameter_names(table, ~identifiable)
    if not divergence_signs.any():
        if is_standard:
            return diagnostics.describe_redundancy(table)
        return f"The table does not determine {names}, so the initial values matter."
    if is_standard and flow.rule.activation.is_logistic:
        return diagnostics.describe_divergence(table, divergence_signs, identifiable)
    return f"Some net inputs grow without bound, so there is no finite value for {names}."
