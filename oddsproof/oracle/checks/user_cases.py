"""Checks on the user's own input: a table, or one saved request."""

from dataclasses import replace
from functools import partial

import numpy as np

from oddsproof.common.errors import InputError
from oddsproof.oracle.checks import fit, rank_test, statistic
from oddsproof.oracle.checks.registry import Check, list_ops
from oddsproof.oracle.checks.replay import (
    ILL_CONDITIONED,
    ReplayCase,
    build_replay_case,
    check_cases,
)
from oddsproof.oracle.checks.replay_cases import build_stable_case, sample_request
from oddsproof.oracle.errors import InvalidAnswerError, UnsupportedOperationError
from oddsproof.oracle.protocol import read_parameters
from oddsproof.oracle.requests import Generator, Json, ReplayRequest
from oddsproof.oracle.results import SAVED_REQUEST_CHECK
from oddsproof.oracle.session import SubjectSession
from oddsproof.oracle.specification import Specification
from oddsproof.perceptron.table import Table

MAX_TRAINED_ROWS = 2_000  # of a larger table, `replay` and `train` get a random sample
MAX_FITTED_ROWS = 100_000


def prepare_table(table: Table, specification: Specification) -> Table:
    """Return `table` as a subject sees it: requests have no cue names or categorical variables."""
    table.validate_integer_counts()
    if specification.both_classes and not (table.rewarded.any() and table.unrewarded.any()):
        raise InputError("both_classes is set, but all trials of the table have the same target")
    return Table.from_counts(table.patterns, table.presented, table.rewarded)


def list_table_checks(table: Table, specification: Specification) -> list[Check]:
    table = prepare_table(table, specification)
    functions = {
        "replay": _check_replay,
        "train": _check_train,
        "fit": _check_fit,
        "statistic": _check_statistic,
    }
    return [
        Check(f"table/{op}", op, partial(functions[op], table)) for op in list_ops(specification)
    ]


def _sample_table(table: Table, generator: Generator) -> Table:
    if (trial_count := table.presented.sum()) <= MAX_TRAINED_ROWS:
        return table
    probabilities = np.concatenate([table.rewarded, table.unrewarded]) / trial_count
    rewarded, unrewarded = generator.multinomial(MAX_TRAINED_ROWS, probabilities).reshape(2, -1)
    return Table.from_counts(table.patterns, rewarded + unrewarded, rewarded)


def build_table_replay(
    table: Table, specification: Specification, generator: Generator
) -> ReplayCase | None:
    inputs, targets = _sample_table(table, generator).trials()
    scale = min(1, 0.05 * specification.variant.get_batch_size(len(targets)))
    request = sample_request(
        specification, generator, *inputs.shape, rate_scale=scale, start_range=0.1
    )
    return build_stable_case(
        replace(request, inputs=inputs, targets=targets).shuffle_rows(generator)
    )


def validate_trial_count(table: Table) -> None:
    if table.presented.sum() > MAX_FITTED_ROWS:
        raise UnsupportedOperationError(f"the table has more than {MAX_FITTED_ROWS:,} trials")


def _check_replay(table: Table, session: SubjectSession, generator: Generator) -> None:
    check_cases(session, [build_table_replay(table, session.specification, generator)])


def _check_train(table: Table, session: SubjectSession, generator: Generator) -> None:
    table = _sample_table(table, generator)
    epochs = MAX_TRAINED_ROWS // int(table.presented.sum())
    request = rank_test.build_table_request(session.specification, table, epochs, 0.05, 0)
    if not rank_test.check_distribution(session, generator, request):
        raise UnsupportedOperationError(ILL_CONDITIONED)


def _check_fit(table: Table, session: SubjectSession, generator: Generator) -> None:
    validate_trial_count(table)
    fit.solve_table(table, session.specification)  # a solver may hang if there is no solution
    fit.check_table(table, session, generator)


def _check_statistic(table: Table, session: SubjectSession, generator: Generator) -> None:
    validate_trial_count(table)
    case = statistic.StatisticCase.from_table(table, session.specification, generator)
    statistic.check_case(session, case)


def build_request_check(message: object, specification: Specification) -> Check:
    """Return a check that sends only `message`, such as an earlier run's counterexample."""
    if not isinstance(message, dict) or message.get("op") != "replay" or specification.closed_form:
        raise InputError('this is not a request with "op": "replay"')
    try:
        request = _parse_replay_request(message, specification)
    except KeyError as error:
        raise InputError(f"the request has no {error}") from error
    except (InvalidAnswerError, TypeError, ValueError) as error:
        raise InputError(f"the request cannot be used: {error}") from error
    case = build_replay_case(request)
    if case is None or case.request.to_json() != request.to_json():
        raise InputError("correct programs may disagree on this request, through rounding alone")
    return Check(SAVED_REQUEST_CHECK, "replay", lambda session, _: check_cases(session, [case]))


def _parse_replay_request(message: Json, specification: Specification) -> ReplayRequest:
    inputs, targets = np.array(message["inputs"]), np.atleast_1d(message["targets"])
    cue_count = len(Table.from_trials(inputs, targets).cues)  # which validates them
    learning_rate = float(message["learning_rate"])
    draws = np.atleast_1d(message["draws"]).astype(float) if specification.rule.operant else None
    if not 0 < learning_rate < np.inf:
        raise ValueError(f"learning_rate must be positive, got {learning_rate}")
    if learning_rate > (limit := specification.max_learning_rate or np.inf):
        raise ValueError(f"learning_rate={learning_rate:g} exceeds max_learning_rate={limit:g}")
    if specification.both_classes and np.ptp(targets) == 0:
        raise ValueError("both_classes is set, but all targets are equal")
    if targets.shape != inputs.shape[:1] or (draws is not None and draws.shape != targets.shape):
        raise ValueError("there must be one target, and one draw if any, for each row")
    start = read_parameters(message, cue_count, specification.variant.bias)
    bits = inputs.astype(np.uint8), targets.astype(np.uint8)
    return ReplayRequest(specification, *bits, learning_rate, start, draws)
