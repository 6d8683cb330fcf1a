"""The check of `fit` by its responses, within the precision that ordinary solvers reach."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice, product
from typing import Self

import numpy as np

from oddsproof.common.arrays import FloatArray
from oddsproof.oracle.errors import CheckFailedError, InvalidAnswerError, UnsupportedOperationError
from oddsproof.oracle.requests import FitRequest, Generator, Request, format_parameters
from oddsproof.oracle.session import SubjectSession
from oddsproof.oracle.specification import Specification
from oddsproof.oracle.tolerances import compute_printing_error, differentiate
from oddsproof.perceptron.bayes import naive_bayes
from oddsproof.perceptron.equilibrium import equilibrium, find_alternative_equilibria
from oddsproof.perceptron.metrics import compute_error_ratio
from oddsproof.perceptron.solver.flow import NoLimitError
from oddsproof.perceptron.table import Table
from oddsproof.perceptron.variant import STANDARD, Variant

# A solver may stop when no component of the mean gradient exceeds this, as scikit-learn's do.
GRADIENT_TOLERANCE = 1e-4
MIN_TOLERANCE = 7e-3
MAX_TOLERANCE = 0.1
# From five cues on, SciPy's Nelder-Mead reaches its iteration limit. This shows an ignored cue.
MANY_CUES_TOLERANCE = 0.2
# A stochastic solver stops when an epoch leaves the weights unchanged. That happens by chance,
# to scikit-learn's sag in up to 1 fit of 40 with one cue, and in about 1 of 5,000 with more.
RETRY_COUNT = 3
# Under an operant rule the loss is so flat that a solver which tests the change in the loss, as
# SLSQP does, can stop at up to this error ratio, depending on the path that it takes.
MAX_EARLY_STOP_RATIO = 3
MAX_RECODING_COUNT = 7
RANDOM_START_COUNT = 4

# Each has one stable equilibrium under every built-in rule, which the usual solvers reach from
# zero. They are fixed, since some solver could fail on a generated table.
TABLES = {
    "one-cue": Table.of([5, 6], [2, 4]),
    "two-cues": Table.of([9, 8, 12, 6], [3, 2, 9, 2]),
    "three-cues": Table.of([3, 8, 3, 5, 8, 9, 6, 3], [1, 7, 1, 1, 7, 3, 2, 1]),
    "dependent-cues": Table.of([15, 4, 5, 14], [3, 2, 3, 11]),
    "few-rows": Table.of([4, 3, 3, 5], [1, 2, 1, 4]),
    "empty-cells": Table.of([6, 1, 6, 0, 3, 2, 4, 0], [3, 0, 4, 0, 1, 1, 4, 0]),
    "many-cues": Table.from_counts(np.eye(7, 6, -1), [24] + [8] * 6, [12, 7, 1, 7, 1, 7, 1]),
}
# A large weight that few rows determine shows a small penalty. A non-convex loss is so flat there
# that correct solvers stop early, and it shows such a penalty on the other tables.
CONVEX_TABLES = {"rare-cue": Table.of([14, 5], [1, 4])}
TABLES_WITH_EQUAL_INPUTS = TABLES["few-rows"], Table.of([4, 3, 3, 5], [2, 1, 2, 2])


@dataclass(frozen=True, eq=False)
class FitCase:
    """A request to fit `table`. It is solved on first use, so other ops do not load SciPy."""

    request: Request
    table: Table

    @classmethod
    def from_table(
        cls, table: Table, specification: Specification, generator: Generator | None = None
    ) -> Self:
        """Build a case, with the rows shuffled if `generator` is given."""
        request = FitRequest(specification, *table.trials())
        return cls(request.shuffle_rows(generator) if generator else request, table)

    @property
    def expected(self) -> FloatArray:
        """Raises `UnsupportedOperationError` if correct solvers may disagree on the table."""
        return solve_table(self.table, self.request.specification)[0]

    @property
    def tolerance(self) -> FloatArray:
        """The tolerance of the response to each pattern."""
        return solve_table(self.table, self.request.specification)[1]

    @property
    def is_solvable(self) -> bool:
        with suppress(UnsupportedOperationError):
            return bool(self.expected.size)
        return False

    def compute_values(self, parameters: FloatArray) -> FloatArray:
        """Return the quantities that are compared: the response to each pattern."""
        return np.asarray(
            self.request.specification.rule.activation(self.table.design @ parameters)
        )

    def compute_error_ratio(self, actual: FloatArray, reference: FloatArray | None = None) -> float:
        """Compare `actual` with `reference`, or with the expected answer if that is None."""
        expected = self.compute_values(self.expected if reference is None else reference)
        return compute_error_ratio(self.compute_values(actual), expected, self.tolerance)


def compute_mean_updates(
    table: Table, specification: Specification, net_inputs: FloatArray
) -> FloatArray:
    """Return each pattern's share of the mean update: (targets 0 and 1, patterns)."""
    rule, fractions = specification.rule, np.array([table.unrewarded, table.rewarded])
    errors = specification.compute_error(np.array([[0.0], [1.0]]), net_inputs)
    probabilities = rule.update_probability(rule.activation(net_inputs))
    return np.asarray(fractions / fractions.sum() * probabilities * errors)


def compute_hessian(
    table: Table, specification: Specification, parameters: FloatArray
) -> FloatArray:
    """Return the second derivatives of the mean loss, with its L2 penalty."""
    slopes = differentiate(
        lambda net_inputs: compute_mean_updates(table, specification, net_inputs).sum(axis=0),
        table.design @ parameters,
    )
    penalty = np.diag(specification.variant.get_decay(len(table.cues)))
    return np.asarray(penalty - (table.design.T * slopes) @ table.design)


@lru_cache(maxsize=128)
def solve_table(table: Table, specification: Specification) -> tuple[FloatArray, FloatArray]:
    """Return the expected parameters, and the tolerance of each pattern's response."""
    if specification.closed_form:
        if not (fit := naive_bayes(table)).finite:
            raise UnsupportedOperationError(f"naive Bayes is not finite. {fit.note.rstrip('.')}")
        # The bias sums a logarithm for each cue, so each term may have a printing error.
        return fit.parameters, 1e-5 + table.design @ compute_printing_error(fit.parameters)
    expected, free = (
        _find_equilibrium(table, specification),
        slice(not specification.variant.bias, None),
    )
    hessian = compute_hessian(table, specification, expected)[free, free]
    if np.linalg.eigvalsh(hessian)[0] > 1e-12:
        sensitivity = np.abs(table.design[:, free] @ np.linalg.inv(hessian)).sum(axis=1)
        slopes = np.abs(differentiate(specification.rule.activation, table.design @ expected))
        tolerance = MIN_TOLERANCE + slopes * sensitivity * GRADIENT_TOLERANCE
        if tolerance[sensitivity > 0].min() <= MAX_TOLERANCE:
            return expected, tolerance + MANY_CUES_TOLERANCE * (table == TABLES["many-cues"])
    raise UnsupportedOperationError(
        "the table determines the responses too weakly to test a solver"
    )


def _find_equilibrium(table: Table, specification: Specification) -> FloatArray:
    """Return the parameters of the only stable equilibrium, if there is one and it is finite."""
    rule, declared = specification.rule, specification.variant
    if 0 in declared.salience.values():
        raise UnsupportedOperationError(
            "with a salience of 0, the equilibrium depends on the start"
        )
    variant = Variant(
        bias=declared.bias, l2=declared.l2, unrewarded_scale=declared.unrewarded_scale
    )
    try:
        fit = equilibrium(table, rule, variant=variant)
        if not fit.finite:
            note = fit.note.rstrip(".")
            raise UnsupportedOperationError(f"the table has no one finite equilibrium. {note}")
        if rule.convex:
            is_unique = True
        elif variant == STANDARD and specification.has_builtin_rule:
            is_builtin_table = table in (*TABLES.values(), *TABLES_WITH_EQUAL_INPUTS)
            is_unique = is_builtin_table or not find_alternative_equilibria(table, rule, fit)
        else:
            starts = np.random.default_rng(0).uniform(
                -1, 1, (RANDOM_START_COUNT, len(fit.parameters))
            )
            others = (equilibrium(table, rule, start, variant).responses for start in starts)
            is_unique = all(np.abs(responses - fit.responses).max() < 1e-3 for responses in others)
    except NoLimitError as error:
        raise UnsupportedOperationError(str(error)) from None
    if not is_unique:
        raise UnsupportedOperationError(
            "the table has several equilibria, and a solver may find any"
        )
    return fit.parameters


def get_tables(specification: Specification) -> dict[str, Table]:
    return TABLES | CONVEX_TABLES if specification.rule.convex else TABLES


def generate_cases(specification: Specification, generator: Generator) -> Iterator[FitCase]:
    tables = get_tables(specification).values()
    return (FitCase.from_table(table, specification, generator) for table in tables)


def check_table(table: Table, session: SubjectSession, generator: Generator) -> None:
    case = FitCase.from_table(table, session.specification, generator)
    try:
        actual = session.send_request(case.request)
    except InvalidAnswerError:
        solve_table(table, session.specification)  # an error is correct if there is no solution
        raise
    error_ratio = case.compute_error_ratio(actual)
    if error_ratio <= 1 or _is_solver_artifact(session, case, error_ratio):
        return
    session.wrong_answers.append((case.request, actual))
    responses, expected = case.compute_values(actual), case.compute_values(case.expected)
    index = (np.abs(responses - expected) / case.tolerance).argmax()
    digit_count = 4 if case.tolerance[index] >= MIN_TOLERANCE else 6
    raise CheckFailedError(
        f"the response to {table.patterns[index].tolist()} is {responses[index]:.{digit_count}f}, "
        f"and should be {expected[index]:.{digit_count}f} (within {case.tolerance[index]:.1g})",
        request=case.request.to_json(),
        actual=format_parameters(actual) | {"responses": responses.tolist()},
        expected=format_parameters(case.expected) | {"responses": expected.tolist()},
        patterns=table.patterns.tolist(),
    )


def _is_solver_artifact(session: SubjectSession, case: FitCase, error_ratio: float) -> bool:
    """Return whether the subject solves the same problem when its solver takes another path."""
    specification = session.specification
    if specification.closed_form:
        return False
    with suppress(InvalidAnswerError, UnsupportedOperationError):
        may_stop_early = specification.rule.operant and error_ratio <= MAX_EARLY_STOP_RATIO
        if may_stop_early and specification.variant.bias and any(_solve_recoded(session, case)):
            return True
        outcomes = _solve_reordered(session, case)
        return any(outcomes) if case.request.cue_count == 1 else all(outcomes)
    return False


def _solve_reordered(session: SubjectSession, case: FitCase) -> Iterator[bool]:
    """Yield whether the fit is correct with the rows in other orders."""
    for attempt in range(RETRY_COUNT):
        request = case.request.shuffle_rows(np.random.default_rng(attempt))
        # The opposite targets come first, so that a retry cannot help a cache or a warm start.
        session.send_request(replace(request, targets=1 - request.targets))
        yield case.compute_error_ratio(session.send_request(request)) <= 1


def _solve_recoded(session: SubjectSession, case: FitCase) -> Iterator[bool]:
    """Yield whether the fit is correct with some cues complemented, which keeps the responses."""
    request = case.request
    for mask in islice(product((1, 0), repeat=request.cue_count), MAX_RECODING_COUNT):
        if any(mask):
            flips = np.array(mask, dtype=np.uint8)
            bias, *weights = session.send_request(replace(request, inputs=request.inputs ^ flips))
            restored = np.r_[bias + flips @ weights, np.where(flips, -1, 1) * weights]
            yield case.compute_error_ratio(restored) <= 1


def check_statelessness(session: SubjectSession, generator: Generator) -> None:
    """Send the same inputs twice with different targets, to expose a cache."""
    order_seed = generator.integers(2**32)
    for table in TABLES_WITH_EQUAL_INPUTS:
        check_table(table, session, np.random.default_rng(order_seed))
