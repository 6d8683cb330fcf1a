"""The diagnosis of `fit`, `statistic` and `responses`, whose faults are functions of a case."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Protocol

import numpy as np

from oddsproof.common.arrays import FloatArray
from oddsproof.oracle.checks import fit, statistic
from oddsproof.oracle.diagnosis.faults.fits import EQUILIBRIUM_FAULTS, solve_instead
from oddsproof.oracle.diagnosis.faults.naive_bayes import NAIVE_BAYES_FAULTS
from oddsproof.oracle.diagnosis.faults.registry import AnswerFault, DiagnosedFault
from oddsproof.oracle.diagnosis.faults.reported_responses import RESPONSE_FAULTS, ResponseCase
from oddsproof.oracle.diagnosis.faults.rules import describe_other_rule, list_other_rules
from oddsproof.oracle.diagnosis.faults.statistics import STATISTIC_FAULTS
from oddsproof.oracle.diagnosis.rounding import detect_rounding
from oddsproof.oracle.diagnosis.search import list_round_values, list_roundings, minimize_on_grids
from oddsproof.oracle.errors import InvalidAnswerError
from oddsproof.oracle.requests import Generator
from oddsproof.oracle.session import SubjectSession
from oddsproof.oracle.specification import NAIVE_BAYES, Specification

# For an iterative fit. A looser match would let many faults explain one small error.
MAX_FIT_ERROR_RATIO = 0.5
MAX_RESPONSE_CASES = 60


class Case(Protocol):
    @property
    def expected(self) -> FloatArray: ...

    def compute_error_ratio(
        self, actual: FloatArray, reference: FloatArray | None = None
    ) -> float: ...


type AnsweredCases = Sequence[tuple[Case, FloatArray]]


def list_answer_faults(specification: Specification) -> Sequence[AnswerFault]:
    if specification.statistic:
        return STATISTIC_FAULTS[specification.statistic]
    return NAIVE_BAYES_FAULTS if specification.closed_form else EQUILIBRIUM_FAULTS


def collect_fits(
    session: SubjectSession, generator: Generator
) -> list[tuple[fit.FitCase, FloatArray]]:
    cases = (
        case for case in fit.generate_cases(session.specification, generator) if case.is_solvable
    )
    return [(case, session.send_request(case.request)) for case in cases]


def diagnose_fit(session: SubjectSession, generator: Generator) -> list[DiagnosedFault]:
    specification, answered = session.specification, collect_fits(session, generator)
    rules = [
        describe_other_rule(specification, rule)
        for rule in list_other_rules(specification, "fit")
        if all(
            fit.FitCase.from_table(
                case.table, other := specification.replace_rule(rule)
            ).is_solvable
            and _compute_fit_ratio(case, other, actual) <= 1
            for case, actual in answered
        )
    ]
    max_ratio = 1 if specification.closed_form else MAX_FIT_ERROR_RATIO
    faults = _match_faults(list_answer_faults(specification), answered, max_ratio, rules)
    naive_bayes = replace(
        Specification.from_options(NAIVE_BAYES), both_classes=specification.both_classes
    )
    return [
        replace(fault, specification=naive_bayes) if fault.id == NAIVE_BAYES else fault
        for fault in faults
    ]


def _compute_fit_ratio(case: fit.FitCase, other: Specification, actual: FloatArray) -> float:
    """Naive Bayes's tolerance is too tight for a subject that runs a solver."""
    if case.request.specification.closed_form:
        return fit.FitCase.from_table(case.table, other).compute_error_ratio(actual)
    return case.compute_error_ratio(actual, solve_instead(case, specification=other))


def diagnose_statistic(session: SubjectSession, generator: Generator) -> list[DiagnosedFault]:
    specification = session.specification
    names = ("two-cues", "three-cues", "empty-cells", "many-cues")
    cases = [
        case for name in names for case in statistic.generate_cases(name, specification, generator)
    ]
    answered = []
    for case in cases:
        with suppress(InvalidAnswerError):  # a wrong formula may also be undefined on empty cells
            answered.append((case, session.send_request(case.request)))
    faults = list_answer_faults(specification)
    # Formulas that agree on complete tables treat empty cells in many ways.
    complete = [
        pair
        for pair in answered
        if pair[0].table.rewarded.all()
        and pair[0].table.unrewarded.all()
        and len(pair[0].table.patterns) == 2 ** len(pair[0].table.cues)
    ]
    return _match_faults(faults, answered) or _match_faults(faults, complete)[:1]


def diagnose_responses(session: SubjectSession) -> list[DiagnosedFault]:
    """Prefer replays, on which responses that were recorded during training can be recognized."""
    cases = [ResponseCase(*record) for record in session.responses]
    wrong_ops = {case.request.op for case in cases if case.compute_error_ratio(case.actual) > 1}
    cases = [case for case in cases if case.request.op in ({"replay"} & wrong_ops or wrong_ops)]
    cases = cases[:: 1 + len(cases) // MAX_RESPONSE_CASES]
    return _match_faults(RESPONSE_FAULTS, [(case, case.actual) for case in cases])


def _match_faults(
    faults: Sequence[AnswerFault],
    answered: AnsweredCases,
    max_ratio: float = 1,
    equally_simple: Iterable[DiagnosedFault] = (),
) -> list[DiagnosedFault]:
    """Return the matches without a parameter, or else those with one, or else a rounding."""
    answered = sorted(answered, key=lambda pair: -pair[0].compute_error_ratio(pair[1]))
    if not answered or answered[0][0].compute_error_ratio(answered[0][1]) <= 1:
        return []

    def is_explanation(fault: AnswerFault, value: float) -> bool:
        # A case on which the fault has no finite answer is no evidence either way.
        match_count = 0
        for case, actual in answered:
            if np.isfinite(reference := fault.compute_answer(case, value)).all():
                if case.compute_error_ratio(actual, reference) > max_ratio:
                    return False
                match_count += 1
        return match_count > len(answered) / 2

    def estimate_values(fault: AnswerFault) -> list[float]:
        if (bounds := fault.parameter_range) is None:
            return [0.0]
        if bounds.is_integer:
            return list_round_values(bounds)
        case, actual = answered[0]
        objective = np.vectorize(
            lambda value: case.compute_error_ratio(actual, fault.compute_answer(case, value))
        )
        return list_roundings(
            minimize_on_grids(objective, bounds, 8, 5 if max_ratio < 1 else 9)[0]
        )[:3]

    def generate_matches(has_parameter: bool) -> Iterator[DiagnosedFault]:
        for fault in (fault for fault in faults if bool(fault.parameter_range) == has_parameter):
            if (
                value := next(filter(partial(is_explanation, fault), estimate_values(fault)), None)
            ) is not None:
                yield DiagnosedFault(fault.id, fault.describe_fault(value))

    return (
        [*equally_simple, *generate_matches(False)]
        or [*generate_matches(True)]
        or _match_rounding(answered)
    )


def _match_rounding(answered: AnsweredCases) -> list[DiagnosedFault]:
    if (rounding := detect_rounding([actual for _, actual in answered])) is None:
        return []
    for case, actual in answered:
        tolerance = rounding.absolute_error + rounding.relative_error * np.abs(actual).max() + 0.01
        if np.abs(actual - case.expected).max() > tolerance:
            return []
    return [rounding.fault]
