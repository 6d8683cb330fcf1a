"""`conform` on naive Bayes, on statistics, and on an answer's `responses`."""

from functools import partial

import numpy as np
import pytest
from oracle.subjects.base import BaseSubject
from scipy.special import expit, xlogy
from scipy.stats.contingency import expected_freq

from oddsproof import Table, conform


def fit_bernoulli(inputs, targets, **options):
    from sklearn.naive_bayes import BernoulliNB

    model = BernoulliNB(**options).fit(inputs, targets)
    present, absent = model.feature_log_prob_, np.log1p(-np.exp(model.feature_log_prob_))
    return {
        "weights": [-1, 1] @ (present - absent),
        "bias": [-1, 1] @ (model.class_log_prior_ + absent.sum(axis=1)),
        "responses": model.predict_proba(inputs)[:, 1],
    }


@pytest.mark.parametrize(
    ("options", "fault_ids"),
    [
        ({"alpha": 1e-10}, []),
        ({}, ["smoothed"]),
        ({"alpha": 1e-10, "fit_prior": False}, ["prior-ignored"]),
    ],
)
def test_bernoulli_naive_bayes_passes_only_without_smoothing(options, fault_ids):
    report = conform(
        lambda inputs, targets: fit_bernoulli(inputs, targets, **options), "naive-bayes"
    )
    assert (report.passed, report.mistakes) == (not fault_ids, fault_ids), str(report)


def test_naive_bayes_under_delta_passes_with_its_rule():
    report = conform(
        lambda inputs, targets: fit_bernoulli(inputs, targets, alpha=1e-10), "delta", only="fit"
    )
    assert report.passes_with == ["--rule", "naive-bayes"]


def compute_independence(inputs, targets, term):
    counts = np.zeros((2,) * (1 + len(inputs[0])))
    np.add.at(counts, (targets, *np.transpose(inputs)), 1)
    return sum(term(stratum, expected_freq(stratum)).sum() for stratum in counts)


def compute_contrast(inputs, targets, contrast):
    targets = np.array(targets)
    return [
        contrast(targets[cue == 1].mean(), targets[cue == 0].mean(), targets.mean())
        for cue in np.transpose(inputs)
    ]


def compute_odds_ratio(present, absent, _):
    return present / (1 - present) * (1 - absent) / absent


@pytest.mark.parametrize(
    ("statistic", "formula", "fault_ids"),
    [
        ("g", lambda observed, expected: 2 * xlogy(observed, observed / expected), []),
        (
            "g",
            lambda observed, expected: xlogy(observed, observed / expected),
            ["factor-2-missing"],
        ),
        (
            "g",
            lambda observed, expected: (observed - expected) ** 2 / expected,
            ["pearson-chi-squared"],
        ),
        ("delta-p", lambda present, absent, _: np.float32(present - absent), []),
        ("delta-p", lambda present, _, base_rate: present - base_rate, ["base-rate"]),
        ("delta-p", lambda present, absent, _: round(present - absent, 2), ["rounded"]),
        ("odds-ratio", compute_odds_ratio, []),
        ("odds-ratio", lambda present, absent, _: present / absent, ["risk-ratio"]),
    ],
)
def test_statistic_is_checked_and_diagnosed(statistic, formula, fault_ids):
    compute = compute_independence if statistic == "g" else compute_contrast
    requests = []

    def answer_request(request):
        requests.append(request)
        return compute(request["inputs"], request["targets"], formula)

    report = conform(
        answer_request, statistic=statistic, table=Table.of([9, 8, 7, 6], [1, 2, 3, 4])
    )
    assert (report.passed, report.mistakes) == (not fault_ids, fault_ids), str(report)
    assert set(requests[0]) == {"protocol", "op", "statistic", "inputs", "targets"}


def test_undefined_statistic_on_users_table_is_untested():
    table = Table.of([5, 5], [0, 5])
    report = conform(lambda request: 1 / 0, statistic="odds-ratio", table=table, only="table")
    assert [result.verdict for result in report.results] == ["untested"]


def answer_with_responses(compute_responses, request):
    answer = BaseSubject()(request)
    net_inputs = np.dot(request["inputs"], answer["weights"]) + answer["bias"]
    return answer | {"responses": compute_responses(net_inputs, answer["bias"])}


@pytest.mark.parametrize(
    ("compute_responses", "verdict", "fault_ids"),
    [
        (lambda net_inputs, _: expit(net_inputs)[:, None].round(6), "pass", []),
        (lambda net_inputs, _: net_inputs, "fail", ["responses-are-net-inputs"]),
        (lambda net_inputs, bias: expit(net_inputs - bias), "fail", ["responses-without-bias"]),
        (lambda net_inputs, _: expit(net_inputs)[::-1], "fail", ["responses-reordered"]),
        (lambda net_inputs, _: expit(net_inputs)[1:], "fail", []),
    ],
)
def test_responses_are_checked_and_diagnosed(compute_responses, verdict, fault_ids):
    subject = partial(answer_with_responses, compute_responses)
    report = conform(subject, only=["replay/few-rows", "train/cues"])
    assert (report.verdict, report.mistakes) == (verdict, fault_ids), str(report)
