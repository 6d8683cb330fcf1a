"""`fit` accepts correct solvers that stop early by chance, and still detects slight faults."""

import math

import numpy as np
import pytest
from oracle.subjects.base import BaseSubject, override_methods
from oracle.subjects.correct import make_scipy_fit

from oddsproof import conform

OPERANT_RULES = ["increasing-returns", "gamblers-fallacy"]


@pytest.mark.parametrize("rule", ["gradient-descent", *OPERANT_RULES])
def test_fit_slsqp_on_mean_loss_passes(rule):
    report = conform(make_scipy_fit("SLSQP"), rule, only="fit")
    assert report.passed, str(report)


@pytest.mark.slow
@pytest.mark.parametrize("rule", OPERANT_RULES)
def test_fit_slight_penalty_under_operant_rule_fails(rule):
    subject = override_methods(
        compute_penalty=lambda self, parameters: 0.01 * np.r_[0, parameters[1:]]
    )
    assert conform(subject, rule, only="fit").verdict == "fail"


@pytest.mark.parametrize(
    ("check", "stalled_requests", "verdict"),
    [
        ("fit/one-cue", range(6), "pass"),
        ("fit/one-cue", range(7), "fail"),
        ("fit/few-rows", [0], "pass"),
        ("fit/few-rows", [0, 6], "fail"),
    ],
)
def test_fit_random_stall_passes_only_if_rare(check, stalled_requests, verdict):
    requests = []

    def solve(request):
        requests.append(request)
        if len(requests) - 1 in stalled_requests:
            return [0.0] * len(request["inputs"][0]), math.log(9)
        return BaseSubject()(request)

    assert conform(solve, "delta", only=check).verdict == verdict
