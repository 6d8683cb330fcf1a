"""The selection of checks, and one pass through them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from oddsproof.oracle.checks.registry import Check, filter_checks, list_checks
from oddsproof.oracle.checks.responses import check_responses
from oddsproof.oracle.checks.user_cases import build_request_check, list_table_checks
from oddsproof.oracle.errors import (
    CheckFailedError,
    InvalidAnswerError,
    ResponseMismatchError,
    SubjectTimeoutError,
    UnsupportedOperationError,
)
from oddsproof.oracle.results import CheckResult, CheckStatus, aggregate_status
from oddsproof.oracle.session import SubjectSession, create_generator
from oddsproof.oracle.specification import Specification
from oddsproof.perceptron.table import Table


@dataclass(frozen=True)
class CheckSelection:
    """The user's choice of checks, which applies to any specification."""

    only: Sequence[str] = ()
    known_failures: Sequence[str] = ()
    table: Table | None = None
    saved_request: object = None
    """If not None, the one message to send."""

    def resolve(self, specification: Specification) -> tuple[list[Check], list[Check]]:
        """Return the checks to run, and those that are known to fail."""
        if self.saved_request is not None:
            return [build_request_check(self.saved_request, specification)], []
        checks = list_checks(specification)
        if self.table is not None:
            checks += list_table_checks(self.table, specification)
        return filter_checks(checks, self.only or ["*"]), filter_checks(checks, self.known_failures)


@dataclass
class CheckRun:
    session: SubjectSession
    results: list[CheckResult] = field(default_factory=list)
    wrong_results: dict[str, list[CheckResult]] = field(default_factory=dict)
    """The failures caused by wrong numbers, by op or under "responses". Known ones are omitted."""
    passed_ops: set[str | None] = field(default_factory=set)
    failed_ops: set[str | None] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)

    @property
    def verdict(self) -> CheckStatus:
        return aggregate_status(self.results)


def run_checks(
    session: SubjectSession,
    selection: CheckSelection,
    seed: int,
    on_progress: Callable[[float], None] = lambda progress: None,
) -> CheckRun:
    checks, known_failures = selection.resolve(session.specification)
    run = CheckRun(session)
    for check in checks:
        result, error = _run_check(session, check, seed)
        if result.verdict is CheckStatus.PASS:
            run.passed_ops.add(check.op)
            if check in known_failures:
                run.notes.append(f"{check.name} is marked as a known failure, but passed.")
        elif result.verdict is CheckStatus.FAIL and check in known_failures:
            result = replace(result, verdict=CheckStatus.KNOWN_FAILURE)
        elif result.verdict is CheckStatus.FAIL:
            run.failed_ops.add(check.op)
            group = "responses" if isinstance(error, ResponseMismatchError) else check.op
            if group and not isinstance(error, InvalidAnswerError):
                run.wrong_results.setdefault(group, []).append(result)
        run.results.append(result)
        on_progress(len(run.results) / len(checks))
    return run


def _run_check(
    session: SubjectSession, check: Check, seed: int
) -> tuple[CheckResult, CheckFailedError | None]:
    first_record = len(session.responses)
    try:
        check.run(session, create_generator(seed, check.name))
        check_responses(session.responses[first_record:])
    except UnsupportedOperationError as error:
        return CheckResult(check.name, CheckStatus.UNTESTED, str(error)), None
    except CheckFailedError as error:
        is_timeout = isinstance(error, SubjectTimeoutError)
        status = CheckStatus.UNDECIDED if is_timeout else CheckStatus.FAIL
        if "request" in error.counterexample and (
            variant := session.specification.variant.to_json()
        ):
            error.counterexample["variant"] = variant
        return CheckResult(check.name, status, str(error), error.counterexample), error
    return CheckResult(check.name, CheckStatus.PASS), None
