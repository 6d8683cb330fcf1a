"""Check what the paper says about the one training set that it prints, in Table 1."""

from functools import cache

import numpy as np

from oddsproof.common.arrays import FloatArray
from oddsproof.evidence import Chart, Finding, RunConfig, Series, Verdict
from oddsproof.perceptron.regression import fit_logistic_regression
from oddsproof.perceptron.table import Table
from oddsproof.perceptron.training import Ensemble
from oddsproof.reproductions import printed
from oddsproof.reproductions.comparison import (
    compare_value,
    estimate_binomial,
    estimate_from_rounded,
    estimate_from_simulation,
    evaluate_comparisons,
)
from oddsproof.reproductions.environments import NETWORKS_PER_CONDITION, NETWORKS_PER_SET
from oddsproof.reproductions.findings import make_boolean_finding
from oddsproof.reproductions.paper.sampled_sets import ENVIRONMENTS, PRESENTED, train_networks
from oddsproof.reproductions.statistics import compute_squared_correlation

# The paper gives the example network's R² to two decimal places.
_MAX_SCORE_DIFFERENCE = 0.01
_FIGURE_EPOCHS = (*range(0, 25, 5), *range(25, 100, 25), *range(100, 1001, 100))


def check_table(run: RunConfig) -> Finding:
    comparisons = []
    for pattern, probability, rate, response, samples in zip(
        read_training_set().labels,
        ENVIRONMENTS["independent"].reward_probabilities,
        _read_column("p_reward"),
        _read_column("logistic_response"),
        train_example_networks(run).responses.T,
        strict=True,
    ):
        sampled_rate = estimate_binomial(probability, PRESENTED)
        comparisons += [
            compare_value(f"rate of {pattern}, as a random sample", rate, sampled_rate),
            compare_value(f"response to {pattern}", response, estimate_from_simulation(samples)),
        ]
    method = "random samples and networks retrained on the printed set"
    return evaluate_comparisons("Table 1", comparisons, method)


def check_fit(run: RunConfig) -> Finding:
    rates = read_training_set().observed
    fit = estimate_from_rounded(
        lambda responses: compute_squared_correlation(responses, rates),
        _read_column("logistic_response"),
    )
    comparison = compare_value("R²", "0.97", fit)
    return evaluate_comparisons("The example network", [comparison], "the columns of Table 1")


def check_chi_square(run: RunConfig) -> Finding:
    both_p, rewards_p = (
        ENVIRONMENTS["independent"].compute_chi_square_p_value(
            read_training_set(), both_outcomes=both_outcomes
        )
        for both_outcomes in (True, False)
    )
    summary = (
        "Only one of the five sets is printed, and the form of the test is not. For that set, "
        f"p = {rewards_p:.2f} on the counts of rewards alone, and {both_p:.3f} on those of "
        "both outcomes."
    )
    if max(both_p, rewards_p) < 0.05:
        return Finding(Verdict.REFUTED, summary, "The set of Table 1 differs significantly.")
    return Finding(Verdict.UNCHECKABLE, summary)


def check_not_separable(run: RunConfig) -> Finding:
    table = read_training_set()
    mixed_count = np.count_nonzero(table.rewarded * table.unrewarded)
    return make_boolean_finding(
        mixed_count > 0,
        f"In the printed set, {mixed_count} of 16 patterns occur both with and without a reward.",
    )


def check_learning_rates(learning_rates: tuple[float, ...], run: RunConfig) -> Finding:
    tables, responses = [read_training_set()], {}
    for rate in learning_rates:
        (ensemble,) = train_networks(run, "learning rate", tables, NETWORKS_PER_SET, rate)
        responses[rate] = ensemble.responses
    return _check_same_score("learning rate", responses)


def check_learning_speed(run: RunConfig) -> Finding:
    """Check that the score is that of Table 1 at every snapshot of Fig 1 from epoch 50."""
    ensemble = train_example_networks(run)
    history = dict(zip(_FIGURE_EPOCHS, ensemble.responses_of(ensemble.history), strict=True))
    responses = {float(epoch): history[epoch] for epoch in _FIGURE_EPOCHS if epoch >= 50}
    return _check_same_score("number of epochs", responses)


def redraw_figure(run: RunConfig) -> Finding:
    ensemble = train_example_networks(run)
    responses = ensemble.responses_of(ensemble.history)[:, 0]
    series = [
        Series(label, _FIGURE_EPOCHS, responses[:, index].tolist(), joined=True)
        for index, label in enumerate(ensemble.table.labels)
        if label.count("1") <= 1
    ]
    return Finding(
        Verdict.UNCHECKABLE,
        "Our copy has no image of the figure. The chart shows one network retrained on the set of "
        "Table 1, for the patterns with at most one cue.",
        exhibits=[Chart("Responses during training", "Epoch", "Response", series)],
    )


def check_coefficients_are_odds_ratios(run: RunConfig) -> Finding:
    table = read_training_set()
    fit = fit_logistic_regression(table)
    odds = fit.responses / (1 - fit.responses)
    coefficient, odds_ratio = fit.parameters[1], odds[table.labels.index("1000")] / odds[0]
    return make_boolean_finding(
        np.isclose(coefficient, odds_ratio),
        f"On the set of Table 1, the coefficient of A is {coefficient:.2f}, and the odds ratio of "
        f"A in the same model is {odds_ratio:.2f}.",
        "The coefficients are the natural logarithms of odds ratios, as the results of "
        "Simulation 1 say.",
    )


def _read_column(column: str) -> list[printed.PublishedValue]:
    return printed.read_values("four_cues", column, table="paper-1")


def read_training_set() -> Table:
    rates = printed.get_values(_read_column("p_reward"))
    return Table.of(PRESENTED, np.round(PRESENTED * rates), "ABXY")


@cache
def train_example_networks(run: RunConfig) -> Ensemble:
    tables = [read_training_set()]
    return train_networks(run, "example", tables, NETWORKS_PER_CONDITION, snapshots=_FIGURE_EPOCHS)[
        0
    ]


def _check_same_score(setting: str, responses: dict[float, FloatArray]) -> Finding:
    """Check that the `responses` (network, pattern) at each `setting` fit as well as Table 1's."""
    rates = read_training_set().observed
    reference, *scores = (
        np.mean(compute_squared_correlation(values, rates))
        for values in (printed.get_values(_read_column("logistic_response")), *responses.values())
    )
    return make_boolean_finding(
        max(abs(score - reference) for score in scores) < _MAX_SCORE_DIFFERENCE,
        f"The network of Table 1 has R² = {reference:.3f}. On its set, with a {setting} from "
        f"{min(responses):g} to {max(responses):g}, mean R² is between {min(scores):.3f} and "
        f"{max(scores):.3f}.",
    )
