"""The diagnosis of a failed run, and the search for arguments with which the subject passes.

The declared specification is adapted in stages, so that one difference does not hide the next: the
limits on requests, the initialization, and then the rule and its variant. What still fails is
matched against the catalogue of faults.
"""

import shlex
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np

from oddsproof.common.errors import InputError
from oddsproof.oracle.diagnosis import answer_matching, identification
from oddsproof.oracle.diagnosis.differences import list_differences
from oddsproof.oracle.diagnosis.limits import OVERFLOW, find_limit, has_overflow
from oddsproof.oracle.diagnosis.state import LEAKED_STATE, diagnose_initialization, has_leaked_state
from oddsproof.oracle.diagnosis.training import Alternatives, TrainingDiagnoser
from oddsproof.oracle.errors import InvalidAnswerError, UnsupportedOperationError
from oddsproof.oracle.execution import CheckRun, CheckSelection, run_checks
from oddsproof.oracle.protocol import OPS
from oddsproof.oracle.results import CheckStatus
from oddsproof.oracle.session import SubjectSession, create_generator
from oddsproof.oracle.specification import Specification

MAX_LIMIT_COUNT = 4


class Diagnosis(NamedTuple):
    sentences: list[str]
    fault_ids: list[str]
    conclusion: list[str]
    """The sentences that end the report."""
    passes_with: list[str] | None


def diagnose_failure(run: CheckRun, selection: CheckSelection, seed: int) -> Diagnosis:
    with np.errstate(all="ignore"):
        return _Diagnoser(run, selection, seed).diagnose()


def _call_unless_rejected[T](function: Callable[[], T]) -> T | None:
    """Return None if the subject rejects or declines one of the requests that `function` sends."""
    with suppress(InvalidAnswerError, UnsupportedOperationError):
        return function()
    return None


class _Diagnoser:
    def __init__(self, run: CheckRun, selection: CheckSelection, seed: int) -> None:
        self._original, self._selection, self._seed = run, selection, seed
        self._runs: dict[Specification, CheckRun | None] = {run.session.specification: run}
        self._faults: defaultdict[str, list[Alternatives]] = defaultdict(list)
        self._measures_start = False
        self._leaking_ops: set[str] = set()

    def diagnose(self) -> Diagnosis:
        run = self._adapt_limits(self._original)
        run = self._adapt_initialization(run)
        adapted = self._rerun(self._identify_specification(run)) or run
        unexplained = {}
        for op in self._list_wrong_ops(run):
            faults = _call_unless_rejected(partial(self._explain_op, op, run, adapted))
            self._faults[op] += faults or []
            if not (faults or (op == "train" and self._measures_start)):
                unexplained[op] = run.wrong_results[op][0]
        if "responses" in adapted.wrong_results:
            if alternatives := answer_matching.diagnose_responses(adapted.session):
                self._faults["responses"].append(alternatives)
            else:
                unexplained["responses"] = adapted.wrong_results["responses"][0]
        if has_overflow(run.session):
            self._faults["replay"].append([OVERFLOW])
        self._narrow_alternatives()
        sentences = self._describe_faults() + [
            f"{op}: None of the known faults explains the answers. "
            f"In {result.name}, {result.reason}."
            for op, result in unexplained.items()
        ]
        faults_in_order = [
            f for op in self._list_ops() for group in self._faults[op] for f in group
        ]
        # A fault from the catalogue may be correct under yet another specification.
        if not self._has_passed(adapted):
            for specification in dict.fromkeys(fault.specification for fault in faults_in_order):
                if specification and self._has_passed(other := self._rerun(specification)):
                    adapted = other or adapted
                    break
        fault_ids = list(dict.fromkeys(fault.id for fault in faults_in_order))
        differences = list_differences(
            run.session.specification, adapted.session.specification, "train"
        )
        if not (self._has_passed(adapted) or {fault.id for fault in differences} <= set(fault_ids)):
            adapted = run  # the catalogue gave a better explanation
        return Diagnosis(sentences, fault_ids, *self._build_conclusion(adapted))

    def _rerun(self, specification: Specification) -> CheckRun | None:
        """Run the selected checks. Return None if the selection is invalid for `specification`."""
        if specification not in self._runs:
            self._runs[specification] = None
            session = SubjectSession(
                self._original.session.subject, specification, shrinks_failures=False
            )
            session.subject.close()
            with suppress(InputError):
                self._runs[specification] = run_checks(session, self._selection, self._seed)
        return self._runs[specification]

    def _has_passed(self, run: CheckRun | None) -> bool:
        """A subject does not pass by declining the ops that it failed."""
        required_ops = self._original.failed_ops - {None}
        return (
            run is not None and run.verdict is CheckStatus.PASS and required_ops <= run.passed_ops
        )

    def _adapt_limits(self, run: CheckRun) -> CheckRun:
        for _ in range(MAX_LIMIT_COUNT):
            if run.verdict is not CheckStatus.FAIL or not (limit := find_limit(run.session)):
                break
            op, fault = limit
            assert fault.specification
            self._faults[op] = [group for group in self._faults[op] if group[0].id != fault.id] + [
                [fault]
            ]
            if not (next_run := self._rerun(fault.specification)):
                break
            run = next_run
        return run

    def _adapt_initialization(self, run: CheckRun) -> CheckRun:
        if "train" not in run.wrong_results:
            return run
        if _call_unless_rejected(partial(has_leaked_state, run.session, "train")):
            self._leaking_ops.add("train")  # a warm start looks like a wrong initialization
            self._faults["train"].append([LEAKED_STATE])
            return run
        generator = create_generator(self._seed, "initialization")
        if not (
            fault := _call_unless_rejected(partial(diagnose_initialization, run.session, generator))
        ):
            return run
        self._faults["train"].append([fault])
        if fault.specification and (next_run := self._rerun(fault.specification)):
            return next_run
        self._measures_start = True
        return run

    def _identify_specification(self, run: CheckRun) -> Specification:
        """Each op refines the result of the one before, since each shows only some fields."""
        specification = declared = run.session.specification
        if declared.closed_form:
            return declared
        # Under `bias=False` an answer's bias is discarded, so also try reading it.
        readings = dict.fromkeys([declared, declared.replace_variant(bias=True)])
        for op in self._list_wrong_ops(run):
            results = (
                _call_unless_rejected(partial(self._identify_op, op, reading, specification))
                for reading in readings
            )
            specification = next(filter(None, results), specification)
        return specification

    def _identify_op(
        self, op: str, reading: Specification, base: Specification
    ) -> Specification | None:
        session = SubjectSession(self._original.session.subject, reading)
        generator = create_generator(self._seed, f"identification/{op}")
        if op == "fit":
            return identification.identify_fit(session, generator, base)
        return identification.identify_training(session, generator, op, base, self._measures_start)

    def _list_wrong_ops(self, run: CheckRun) -> list[str]:
        return [op for op in OPS if op in run.wrong_results and op not in self._leaking_ops]

    def _explain_op(self, op: str, run: CheckRun, adapted: CheckRun) -> list[Alternatives]:
        differences = list_differences(run.session.specification, adapted.session.specification, op)
        is_confirmed = op in adapted.passed_ops and op not in adapted.failed_ops
        is_reliable = is_confirmed or (op == "train" and self._measures_start)
        # The catalogue is more specific about some differences: it tells a frozen bias from none.
        is_ambiguous = op == "fit" or any(
            fault.id in ("no-bias", "salience") for fault in differences
        )
        is_reported = any(differences in groups for groups in self._faults.values())
        needs_search = (is_ambiguous or not is_reliable) and not (is_reported and is_confirmed)
        if not differences or (len(differences) == 1 and needs_search):
            find_single, find_pair = self._prepare_search(op, run)
            if faults := find_single():
                return faults
            if not differences:
                return [[LEAKED_STATE]] if has_leaked_state(run.session, op) else find_pair()
        faults = []
        if not is_confirmed and op in adapted.wrong_results:
            find_single, find_pair = self._prepare_search(op, adapted)
            faults = find_single() or find_pair()
        return [[difference] for difference in differences] + faults

    def _prepare_search(
        self, op: str, run: CheckRun
    ) -> tuple[Callable[[], list[Alternatives]], Callable[[], list[Alternatives]]]:
        """Return functions that search the catalogue for one fault and for two."""
        session, generator = run.session, create_generator(self._seed, op)
        if op in ("replay", "train"):
            diagnoser = TrainingDiagnoser(session, generator, op, self._measures_start)
            failed_checks = [result.name for result in run.wrong_results[op]]
            return partial(diagnoser.find_single_fault, failed_checks), diagnoser.find_two_faults
        diagnose = (
            answer_matching.diagnose_fit if op == "fit" else answer_matching.diagnose_statistic
        )
        return (
            lambda: [alternatives] if (alternatives := diagnose(session, generator)) else [],
            list,
        )

    def _list_ops(self) -> list[str]:
        return sorted(self._faults, key=(*OPS, "responses").index)

    def _narrow_alternatives(self) -> None:
        """Of several faults that match one op, keep those that another op has singled out."""
        certain = {
            group[0] for groups in self._faults.values() for group in groups if len(group) == 1
        }
        for groups in self._faults.values():
            groups[:] = [
                [fault for fault in group if fault in certain] or group for group in groups
            ]

    def _describe_faults(self) -> list[str]:
        ops_by_sentence = defaultdict(list)
        for op in self._list_ops():
            for group in self._faults[op]:
                ops_by_sentence[
                    " Or, fitting as well: ".join(fault.message for fault in group)
                ].append(op)
        return [f"{', '.join(ops)}: {sentence}" for sentence, ops in ops_by_sentence.items()]

    def _build_conclusion(self, run: CheckRun) -> tuple[list[str], list[str] | None]:
        """Return the last sentences, and the added arguments if the subject passed with them."""
        arguments = run.session.specification.list_added_arguments(
            self._original.session.specification
        )
        if arguments and self._has_passed(run):
            return [f"It passes with {shlex.join(arguments)}."], arguments
        failure = next(
            (result for result in run.results if result.verdict is CheckStatus.FAIL), None
        )
        if not (arguments and failure):
            return [], None
        return [
            f"With {shlex.join(arguments)} it still fails: in {failure.name}, {failure.reason}."
        ], None
