"""The checks that apply to a specification, under their stable names."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial

from oddsproof.common.errors import InputError
from oddsproof.common.formatting import join_words
from oddsproof.oracle.checks import (
    exhaustive,
    fit,
    initialization,
    rank_test,
    replay_cases,
    shuffling,
    statistic,
    update_count,
)
from oddsproof.oracle.checks.replay import check_cases
from oddsproof.oracle.errors import (
    CheckFailedError,
    InvalidAnswerError,
    SubjectTimeoutError,
    UnsupportedOperationError,
)
from oddsproof.oracle.requests import Generator, Request
from oddsproof.oracle.session import SubjectSession
from oddsproof.oracle.specification import Specification

type CheckFunction = Callable[[SubjectSession, Generator], None]


@dataclass(frozen=True)
class Check:
    name: str
    op: str | None
    run: CheckFunction
    """Raises `CheckFailedError` or `UnsupportedOperationError`."""


REPLAY_CASES: dict[str, replay_cases.CaseFactory] = {
    "one-row": replay_cases.generate_one_row,
    "few-rows": replay_cases.generate_few_rows,
    "no-state": replay_cases.generate_repeats,
    "small-steps": replay_cases.generate_small_steps,
    "many-rows": replay_cases.generate_many_rows,
    "many-cues": replay_cases.generate_many_cues,
    "large-weights": replay_cases.generate_large_weights,
}
OPERANT_REPLAY_CASES: dict[str, replay_cases.CaseFactory] = {
    "close-draws": replay_cases.generate_close_draws,
    "ties": replay_cases.generate_ties,
}
TRAIN_CHECKS: dict[str, CheckFunction] = {
    "start": initialization.check_start,
    "no-state": initialization.check_statelessness,
    "epochs": exhaustive.check_epochs,
    "every-row": exhaustive.check_rows,
    "cues": exhaustive.check_cues,
    "shuffled": exhaustive.check_shuffling,
    "fresh-order": exhaustive.check_reshuffling,
    "many-epochs": update_count.check_many_epochs,
    "large-tables": update_count.check_large_tables,
    "large-weights": update_count.check_large_weights,
    "end": rank_test.check_tables,
}
NON_OPERANT_TRAIN_CHECKS: dict[str, CheckFunction] = {
    "mixing": shuffling.check_mixing,
    "late-epochs": shuffling.check_late_epochs,
}


def get_replay_factories(specification: Specification) -> dict[str, replay_cases.CaseFactory]:
    return REPLAY_CASES | OPERANT_REPLAY_CASES if specification.rule.operant else REPLAY_CASES


def list_ops(specification: Specification) -> list[str]:
    if specification.closed_form:
        return ["statistic" if specification.statistic else "fit"]
    return ["replay", "train", "fit"]


def list_checks(specification: Specification) -> list[Check]:
    factories = get_replay_factories(specification) | {
        "generated": replay_cases.generate_edge_values
    }
    tables, table_names = fit.get_tables(specification), statistic.list_table_names(specification)
    functions: dict[str, dict[str, CheckFunction]] = {
        "replay": {name: partial(_check_replays, factory) for name, factory in factories.items()},
        "train": TRAIN_CHECKS | ({} if specification.rule.operant else NON_OPERANT_TRAIN_CHECKS),
        "fit": {name: partial(fit.check_table, table) for name, table in tables.items()},
        "statistic": {name: partial(statistic.check_tables, name) for name in table_names},
    }
    functions["fit"]["no-state"] = fit.check_statelessness
    functions["statistic"]["no-state"] = statistic.check_statelessness
    return [
        *(
            Check(f"{op}/{name}", op, run)
            for op in list_ops(specification)
            for name, run in functions[op].items()
        ),
        Check("protocol/unknown-keys", None, _check_unknown_keys),
        Check("protocol/some-op", None, _check_any_op_supported),
    ]


def filter_checks(checks: Sequence[Check], patterns: Sequence[str]) -> list[Check]:
    """Return the checks that match a full name, a group (before the slash) or a wildcard."""

    def matches_pattern(check: Check, pattern: str) -> bool:
        pattern = pattern.lower()
        return fnmatchcase(check.name, pattern) or check.name.startswith(f"{pattern.rstrip('/')}/")

    for pattern in patterns:
        if not any(matches_pattern(check, pattern) for check in checks):
            names = ", ".join(check.name for check in checks)
            raise InputError(f"no check is called {pattern!r}; for this rule there are {names}")
    return [check for check in checks if any(matches_pattern(check, p) for p in patterns)]


def _check_replays(
    factory: replay_cases.CaseFactory, session: SubjectSession, generator: Generator
) -> None:
    check_cases(session, factory(session.specification, generator))


def _list_small_requests(specification: Specification, generator: Generator) -> list[Request]:
    """Return one request of each op."""
    if specification.statistic:
        return [next(statistic.generate_cases("two-cues", specification, generator)).request]
    replay = replay_cases.sample_request(specification, generator, 2, 1).apply_specification()
    probe = initialization.build_initialization_probe(specification, 2)
    requests = [replay, probe, next(fit.generate_cases(specification, generator)).request]
    return [request for request in requests if request.op in list_ops(specification)]


def _send_any_request(session: SubjectSession, generator: Generator, **extra_keys: str) -> bool:
    """Return whether the subject answers a small request of some op."""
    for request in _list_small_requests(session.specification, generator):
        with suppress(UnsupportedOperationError):
            session.send_request(request, **extra_keys)
            return True
    return False


def _check_unknown_keys(session: SubjectSession, generator: Generator) -> None:
    try:
        is_answered = _send_any_request(
            session, generator, comment="any other key is to be ignored"
        )
    except SubjectTimeoutError:
        raise
    except InvalidAnswerError as error:
        _send_any_request(session, generator)  # if this fails too, the key is not the cause
        message = f"given a key that it does not know and should ignore, {error}"
        raise InvalidAnswerError(message, **error.counterexample) from None
    if not is_answered:
        raise UnsupportedOperationError("no op could be tried")


def _check_any_op_supported(session: SubjectSession, generator: Generator) -> None:
    if session.answered_ops:
        return
    if session.failure_scores:
        raise UnsupportedOperationError("no op could be tried")
    if not _send_any_request(session, generator):
        ops, name = join_words(list_ops(session.specification)), session.specification.name
        raise CheckFailedError(f'it answered "unsupported" to {ops} under {name}')
