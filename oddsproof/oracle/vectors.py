"""Test cases with their expected values, for a program that the oracle cannot run."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from oddsproof.common.errors import InputError
from oddsproof.oracle.checks import fit, statistic, user_cases
from oddsproof.oracle.checks.registry import get_replay_factories
from oddsproof.oracle.checks.replay import ReplayCase
from oddsproof.oracle.checks.responses import compute_expected_responses
from oddsproof.oracle.diagnosis.answer_matching import list_answer_faults
from oddsproof.oracle.diagnosis.fault_matching import list_fault_models
from oddsproof.oracle.diagnosis.faults.fits import solve_instead
from oddsproof.oracle.diagnosis.faults.rules import list_other_rules
from oddsproof.oracle.diagnosis.observations import Observation
from oddsproof.oracle.errors import UnsupportedOperationError
from oddsproof.oracle.requests import PROTOCOL_VERSION, Json, format_parameters
from oddsproof.oracle.session import create_generator
from oddsproof.oracle.simulator import TrainingSimulator
from oddsproof.oracle.specification import Specification
from oddsproof.perceptron.rules import Rule
from oddsproof.perceptron.table import Table

FORMAT = "oddsproof-vectors"
FORMAT_VERSION = 1
MAX_ROWS = 60  # cases may have to be typed in; a user's table is exempt
MIN_EXPOSING_RATIO = 2  # the error ratio above which a case is said to expose a fault

type Case = ReplayCase | fit.FitCase | statistic.StatisticCase


class Exposure(NamedTuple):
    fault_id: str
    message: str
    error_ratio: float


def export_vectors(
    specifications: Sequence[Specification], seed: int = 0, table: Table | None = None
) -> Json:
    messages: dict[str, str] = {}
    documents = []
    for specification in specifications:
        variant = specification.variant.to_json()
        for check, cases in _generate_checks(specification, seed, table):
            for number, case in enumerate(cases, start=1):
                with np.errstate(all="ignore"):
                    exposures = list(_generate_exposures(case))
                # An id may have several models, and a case must expose them all.
                hidden = {e.fault_id for e in exposures if not e.error_ratio > MIN_EXPOSING_RATIO}
                exposed = {
                    e.fault_id: e.message for e in reversed(exposures) if e.fault_id not in hidden
                }
                messages |= exposed
                document = {"id": f"{specification.name}/{check}/{number}", **_format_case(case)}
                documents.append(
                    document
                    | {"exposes": sorted(exposed)}
                    | ({"variant": variant} if variant else {})
                )
    if not documents:
        raise InputError("there is no case on which all correct programs agree under this rule")
    header = {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "protocol": PROTOCOL_VERSION,
        "seed": seed,
    }
    return header | {"mistakes": dict(sorted(messages.items())), "cases": documents}


def _generate_checks(
    specification: Specification, seed: int, table: Table | None
) -> Iterator[tuple[str, Iterable[Case]]]:
    if specification.statistic:
        for name in statistic.list_table_names(specification):
            cases = statistic.generate_cases(
                name, specification, create_generator(seed, check := f"statistic/{name}")
            )
            yield check, (case for case in cases if case.request.row_count <= 2 * MAX_ROWS)
    else:
        factories = {} if specification.closed_form else get_replay_factories(specification)
        for name, factory in factories.items():
            replays = factory(specification, create_generator(seed, check := f"replay/{name}"))
            yield check, (case for case in replays if case and case.request.row_count <= MAX_ROWS)
        for name, builtin_table in fit.get_tables(specification).items():
            generator = create_generator(seed, check := f"fit/{name}")
            case = fit.FitCase.from_table(builtin_table, specification, generator)
            yield check, [case] if case.is_solvable else []
    if table is not None:
        yield from _generate_table_checks(
            specification, seed, user_cases.prepare_table(table, specification)
        )


def _generate_table_checks(
    specification: Specification, seed: int, table: Table
) -> Iterator[tuple[str, Iterable[Case]]]:
    """Omit a `fit` that has no unique solution. Raise if that leaves no case for `table`."""
    if not specification.closed_form:
        replay = user_cases.build_table_replay(
            table, specification, create_generator(seed, "table/replay")
        )
        yield "table/replay", [replay] if replay else []
    check = "table/statistic" if specification.statistic else "table/fit"
    case_type = statistic.StatisticCase if specification.statistic else fit.FitCase
    try:
        user_cases.validate_trial_count(table)
        case = case_type.from_table(table, specification, create_generator(seed, check))
        if not np.isfinite(case.expected).all():
            raise UnsupportedOperationError(f"{specification.name} is undefined on this table")
    except UnsupportedOperationError as error:
        if specification.closed_form:
            raise InputError(f"table: {error}") from None
    else:
        yield check, [case]


def _format_case(case: Case) -> Json:
    request = {"request": case.request.to_json()}
    if isinstance(case, statistic.StatisticCase):
        return request | {
            "expected": case.format_answer(case.expected),
            "tolerance": case.format_answer(case.tolerance),
        }
    if isinstance(case, fit.FitCase):
        return request | {
            "patterns": case.table.patterns.tolist(),
            "expected": format_parameters(case.expected)
            | {"responses": case.compute_values(case.expected).tolist()},
            "tolerance": {"responses": case.tolerance.tolist()},
        }
    responses, tolerance = compute_expected_responses(case.request, case.expected, case.tolerance)
    answers = {
        "expected": format_parameters(case.expected),
        "tolerance": format_parameters(case.tolerance),
    }
    if not case.request.specification.variant.bias:
        del answers["tolerance"]["bias"]
    return (
        request
        | answers
        | {"responses": {"expected": responses.tolist(), "tolerance": tolerance.tolist()}}
    )


def _describe_rule(rule: Rule) -> tuple[str, str]:
    return f"rule-{rule.name}", f"The `{rule.name}` rule is followed instead."


def _generate_exposures(case: Case) -> Iterator[Exposure]:
    """Yield the error ratio on `case` of each other rule and each fault at its typical size."""
    specification, op = case.request.specification, case.request.op
    other_rules = [] if specification.statistic else list_other_rules(specification, op)
    if isinstance(case, ReplayCase):
        observation = Observation(case.request, case.expected[None], case.tolerance[None])
        for rule in other_rules:
            simulator = TrainingSimulator(specification.replace_rule(rule))
            yield Exposure(*_describe_rule(rule), observation.compute_error_ratio(simulator))
        for model in list_fault_models(specification, op):
            values = {model.parameter[0]: model.parameter[1].typical} if model.parameter else {}
            instance = model(specification, **values)
            yield Exposure(
                model.id, instance.describe_fault(), observation.compute_error_ratio(instance)
            )
        return
    for rule in other_rules:
        assert isinstance(case, fit.FitCase)
        answer = solve_instead(case, specification=specification.replace_rule(rule))
        yield Exposure(
            *_describe_rule(rule),
            case.compute_error_ratio(answer) if np.isfinite(answer).all() else 0,
        )
    # Statistics share some ids, and so do the two kinds of fit.
    prefix = specification.closed_form or op
    for fault in list_answer_faults(specification):
        value = fault.parameter_range.typical if fault.parameter_range else 0.0
        answer = fault.compute_answer(case, value) + 0 * case.expected
        yield Exposure(
            f"{prefix}/{fault.id}", fault.describe_fault(value), case.compute_error_ratio(answer)
        )
