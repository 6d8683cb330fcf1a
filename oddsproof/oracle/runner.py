"""`conform`: run the checks on a subject, diagnose a failure, and write the report."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Unpack

from oddsproof.common.errors import InputError
from oddsproof.oracle.execution import CheckSelection, run_checks
from oddsproof.oracle.protocol import Subject
from oddsproof.oracle.results import CheckResult, CheckStatus, Report
from oddsproof.oracle.saved_request import SavedRequest, load_saved_request
from oddsproof.oracle.session import SubjectSession
from oddsproof.oracle.specification import Specification
from oddsproof.oracle.subjects.cleanup import SHUTDOWN_SIGNALS, exit_on_signal
from oddsproof.oracle.subjects.in_process import InProcessSubject
from oddsproof.oracle.subjects.process import SubprocessSubject
from oddsproof.perceptron.rules import Rule
from oddsproof.perceptron.variant import VariantOptions

if TYPE_CHECKING:
    from oddsproof.readers import Data
    from oddsproof.readers.options import ReadOptions

    class ConformOptions(ReadOptions, VariantOptions, total=False):
        """The keywords that select the columns of `table` and the variant of the rule."""


DEFAULT_TIMEOUT_SECONDS = 30.0


def conform(
    subject: object,
    rule: Rule | str | None = None,
    *,
    statistic: str | None = None,
    max_learning_rate: float | None = None,
    both_classes: bool = False,
    seed: int = 0,
    only: str | Sequence[str] = (),
    known_failures: str | Sequence[str] = (),
    table: Data | None = None,
    request: SavedRequest | None = None,
    timeout: float = DEFAULT_TIMEOUT_SECONDS,
    on_progress: Callable[[float], None] = lambda progress: None,
    **options: Unpack[ConformOptions],
) -> Report:
    """Test a perceptron: a command as a list of arguments, or a function, class, object or module.

    `rule` (None is `gradient-descent`) and the variant's `options` say what the subject is meant to
    do. The other `options` select the columns of `table`. `only` and `known_failures` name checks.
    `request` is the one saved replay to send, as a path or a dict. `timeout` is in seconds, for
    each answer of a command.
    """
    specification, selection = resolve_options(
        rule,
        statistic=statistic,
        max_learning_rate=max_learning_rate,
        both_classes=both_classes,
        only=only,
        known_failures=known_failures,
        table=table,
        request=request,
        **options,
    )
    return verify_subject(
        create_subject(subject, timeout), specification, selection, seed, on_progress
    )


def resolve_options(
    rule: Rule | str | None = None,
    *,
    only: str | Sequence[str] = (),
    known_failures: str | Sequence[str] = (),
    table: Data | None = None,
    request: SavedRequest | None = None,
    **options: Any,
) -> tuple[Specification, CheckSelection]:
    """Validate the keywords of `conform` that determine the checks, and read their files."""
    from oddsproof.readers import read_table
    from oddsproof.readers.options import ReadOptions

    read_options = {
        name: options.pop(name) for name in options.keys() & ReadOptions.__optional_keys__
    }
    if read_options and table is None:
        raise InputError(f"the column options {sorted(read_options)} require `table`")
    if request is not None:
        if table is not None:
            raise InputError("`request` and `table` cannot be combined")
        return load_saved_request(
            request,
            rule,
            lambda rule, variant: Specification.from_options(rule, **variant | options),
        )
    specification = Specification.from_options(rule, **options)
    only, known_failures = ([n] if isinstance(n, str) else n for n in (only, known_failures))
    user_table = None if table is None else read_table(table, **read_options)
    return specification, CheckSelection(only, known_failures, user_table)


def create_subject(subject: object, timeout: float = DEFAULT_TIMEOUT_SECONDS) -> Subject:
    if not (isinstance(timeout, Real) and timeout > 0):
        raise InputError(f"timeout must be a positive number of seconds, got {timeout!r}")
    if not isinstance(subject, list | tuple):
        return InProcessSubject(subject)
    if not subject:
        raise InputError("the command to test is empty")
    return SubprocessSubject([os.fspath(argument) for argument in subject], timeout)


def verify_subject(
    subject: Subject,
    specification: Specification,
    selection: CheckSelection,
    seed: int,
    on_progress: Callable[[float], None] = lambda progress: None,
) -> Report:
    if not (isinstance(seed, Integral) and seed >= 0):
        raise InputError(f"seed must be an integer >= 0, got {seed!r}")
    session, notes = SubjectSession(subject, specification), []
    sentences, fault_ids, conclusion, passes_with = list[str](), list[str](), list[str](), None
    # A command runs in its own session, where the signals that end this process do not reach it.
    signals = SHUTDOWN_SIGNALS if isinstance(subject, SubprocessSubject) else ()
    with exit_on_signal(signals, redeliver=True):
        try:
            run = run_checks(session, selection, seed, on_progress)
            costs = session.request_count, session.step_count, session.false_alarm_bound
            if run.verdict is CheckStatus.FAIL:
                from oddsproof.oracle.diagnosis.explanation import diagnose_failure

                sentences, fault_ids, conclusion, passes_with = diagnose_failure(
                    run, selection, seed
                )
        finally:
            notes += subject.close()
    diagnosed = [result for results in run.wrong_results.values() for result in results]
    sentences += _describe_other_results([r for r in run.results if r not in diagnosed])
    verdicts = {result.verdict for result in run.results}
    if verdicts <= {CheckStatus.PASS, CheckStatus.UNTESTED}:
        is_tested = CheckStatus.PASS in verdicts
        sentences.insert(0, "No fault was found." if is_tested else "Nothing could be tested.")
    diagnosis, notes = "\n".join(sentences + conclusion), run.notes + notes
    return Report(
        specification, seed, run.results, diagnosis, fault_ids, passes_with, notes, *costs
    )


def _describe_other_results(results: Sequence[CheckResult]) -> list[str]:
    """Describe the first invalid answer, the first timeout, known failures and untested checks."""
    sentences = []
    for verdict in (CheckStatus.FAIL, CheckStatus.UNDECIDED):
        if first := next((result for result in results if result.verdict is verdict), None):
            sentences.append(f"In {first.name}, {first.reason}.")
    if names := [result.name for result in results if result.verdict is CheckStatus.KNOWN_FAILURE]:
        sentences.append(f"Known to fail: {', '.join(names)}.")
    names_by_reason = defaultdict(list)
    for result in results:
        if result.verdict is CheckStatus.UNTESTED:
            names_by_reason[result.reason].append(result.name)
    for reason, names in names_by_reason.items():
        group = names[0].partition("/")[0]
        is_group = len(names) > 1 and names == [r.name for r in results if r.name.startswith(group)]
        sentences.append(f"Untested: {group if is_group else ', '.join(names)} ({reason}).")
    return sentences
