"""A test that takes the `conform` fixture becomes one test for each of the oracle's checks."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from oddsproof.oracle.execution import CheckSelection
    from oddsproof.oracle.specification import Specification

MARKER = "conform(rule, **keywords): the keywords of oddsproof.conform, for the `conform` fixture"


class _CheckFailedError(pytest.fail.Exception):  # type: ignore[misc, name-defined]
    """The check's verdict is `fail`. A known failure excuses this exception and no other."""


@dataclass(frozen=True)
class _Case:
    specification: Specification
    selection: CheckSelection
    seed: int
    timeout: float


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", MARKER)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "_oddsproof_case" not in metafunc.fixturenames:
        return
    from oddsproof.common.errors import InputError
    from oddsproof.oracle.runner import DEFAULT_TIMEOUT_SECONDS, resolve_options

    marker = metafunc.definition.get_closest_marker("conform")
    options = dict(zip(["rule"], marker.args, strict=False), **marker.kwargs) if marker else {}
    seed, timeout = options.pop("seed", 0), options.pop("timeout", DEFAULT_TIMEOUT_SECONDS)
    try:
        specification, selection = resolve_options(**options)
        checks, known_failures = selection.resolve(specification)
    except (InputError, TypeError) as error:
        raise pytest.Collector.CollectError(f"{metafunc.definition.name}: {error}") from None
    xfail = pytest.mark.xfail(reason="known failure", raises=_CheckFailedError)
    cases = [
        pytest.param(
            _Case(
                specification,
                replace(selection, only=[check.name], known_failures=()),
                seed,
                timeout,
            ),
            id=check.name,
            marks=[xfail] if check in known_failures else [],
        )
        for check in checks
    ]
    metafunc.parametrize("_oddsproof_case", cases)


@pytest.fixture
def conform(_oddsproof_case: _Case) -> Callable[[object], None]:
    """Call it with the subject: a function, class, object or module, or a command's arguments."""
    from oddsproof.oracle.results import CheckStatus
    from oddsproof.oracle.runner import create_subject, verify_subject

    case = _oddsproof_case

    def check_subject(subject: object) -> None:
        report = verify_subject(
            create_subject(subject, case.timeout), case.specification, case.selection, case.seed
        )
        (result,) = report.results
        if result.verdict is CheckStatus.UNTESTED:
            pytest.skip(result.reason)
        if result.verdict is not CheckStatus.PASS:
            error_type = (
                _CheckFailedError if result.verdict is CheckStatus.FAIL else pytest.fail.Exception
            )
            raise error_type(
                f"{report.diagnosis}\n{result.reason}\n{result.format_counterexample()}",
                pytrace=False,
            )

    return check_subject
