"""The bounds that keep the oracle from failing a correct subject."""

import math
from itertools import combinations

import numpy as np
import pytest
from oracle.subjects.correct import Float32Subject
from oracle.subjects.variants import VariantSubject

from oddsproof.oracle.checks import exhaustive, fit, replay_cases
from oddsproof.oracle.checks.rank_test import compute_rank_sum_cdf
from oddsproof.oracle.checks.registry import get_replay_factories
from oddsproof.oracle.enumeration import ExecutionPaths, compute_nearest_results, enumerate_paths
from oddsproof.oracle.session import create_generator
from oddsproof.oracle.simulator import TrainingSimulator
from oddsproof.oracle.specification import Specification
from oddsproof.perceptron import reference
from oddsproof.perceptron.equilibrium import equilibrium, find_alternative_equilibria
from oddsproof.perceptron.rules import RULES

ALL_VARIANTS = {
    "l2": 0.05,
    "momentum": 0.9,
    "batch_size": 3,
    "salience": {"A": 0.3, "B": 2},
    "unrewarded_scale": 0.5,
}
each_rule = pytest.mark.parametrize("rule", RULES)


@each_rule
@pytest.mark.parametrize("options", [{}, {"bias": False}, ALL_VARIANTS])
def test_simulator_matches_reference(rule, options):
    specification = Specification.from_options(rule, **options)
    simulator = TrainingSimulator(specification)
    for case in replay_cases.generate_few_rows(specification, create_generator(0, "")):
        paths = enumerate_paths(simulator, case.request)
        results = compute_nearest_results(simulator, case.request, paths, case.expected[None])
        assert results[0, 0] == pytest.approx(case.expected, abs=1e-12)


@each_rule
@pytest.mark.parametrize("options", [{}, ALL_VARIANTS])
def test_float32_error_is_below_half_of_replay_tolerance(rule, options):
    specification = Specification.from_options(rule, **options)
    subject = VariantSubject(rule, dtype=np.float32, **options) if options else Float32Subject()
    for factory in get_replay_factories(specification).values():
        for case in filter(None, factory(specification, create_generator(5, ""))):
            answer = subject(case.request.to_json())
            actual = np.r_[answer["bias"], answer["weights"]]
            assert (np.abs(actual - case.expected) < case.tolerance / 2).all()


@each_rule
def test_start_is_inferred_at_corners_of_its_range(rule):
    specification, generator = Specification.from_options(rule), create_generator(0, "")
    simulator = TrainingSimulator(specification)
    for request in exhaustive.build_cue_requests(specification):
        paths = enumerate_paths(simulator, request)
        for index, order in enumerate(paths.orders[:60]):
            start = [
                0,
                *generator.choice([-0.1, 0.1, generator.uniform(-0.1, 0.1)], request.cue_count),
            ]
            trials = request.inputs[order].tolist(), request.targets[order].tolist()
            draws = None if paths.draws is None else paths.draws[index]
            answers = np.array(
                [reference.replay_trials(RULES[rule], start, *trials, request.learning_rate, draws)]
            )
            path = ExecutionPaths(order[None], None if draws is None else draws[None])
            distance = np.abs(
                compute_nearest_results(simulator, request, path, answers) - answers
            ).max()
            assert distance < exhaustive.compute_answer_tolerances(request, answers)[0] / 5


@each_rule
def test_fit_tables_have_one_equilibrium_and_tight_tolerance(rule):
    specification = Specification.from_options(rule)
    for table in (*fit.get_tables(specification).values(), *fit.TABLES_WITH_EQUAL_INPUTS):
        result = equilibrium(table, specification.rule)
        assert result.finite
        assert find_alternative_equilibria(table, specification.rule, result, starts=3) == []
        if table != fit.TABLES["many-cues"]:
            tolerance = fit.FitCase.from_table(table, specification).tolerance
            assert tolerance.max() < (0.01 if specification.rule.convex else 0.055)


@each_rule
def test_fit_tables_distinguish_every_other_rule(rule):
    def list_cases(name):
        return [
            fit.FitCase.from_table(t, Specification.from_options(name)) for t in fit.TABLES.values()
        ]

    for other in RULES.keys() - {rule}:
        pairs = zip(list_cases(rule), list_cases(other), strict=True)
        assert max(case.compute_error_ratio(wrong.expected) for case, wrong in pairs) > 2


def test_rank_sum_cdf_matches_enumeration():
    run_count, peer_count = 3, 7
    rankings = combinations(range(run_count + peer_count), run_count)
    sums = [sum(ranks) - sum(range(run_count)) for ranks in rankings]
    expected = np.cumsum(np.bincount(sums)) / math.comb(run_count + peer_count, run_count)
    assert compute_rank_sum_cdf(run_count, peer_count) == pytest.approx(expected)
