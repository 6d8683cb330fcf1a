"""Sections 7.5.3 and 7.6: networks on the card task, with cues coded as 0 and 1 or as 1 and 2."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from oddsproof.common.arrays import FloatArray
from oddsproof.evidence import (
    Chart,
    Finding,
    RunConfig,
    Series,
    TableExhibit,
    combine_findings,
)
from oddsproof.perceptron.rules import GRADIENT_DESCENT, INCREASING_RETURNS
from oddsproof.reproductions import printed
from oddsproof.reproductions.cards import task
from oddsproof.reproductions.cards.task import (
    CODINGS,
    CONDITIONS,
    GROUP_SIZE,
    TERMS,
    read_statistic,
    train_networks,
)
from oddsproof.reproductions.comparison import (
    Comparison,
    compare_value,
    estimate_from_simulation,
    estimate_from_standard_error,
    evaluate_comparisons,
)
from oddsproof.reproductions.environments import TITLES
from oddsproof.reproductions.findings import (
    add_exhibits,
    append_summary,
    limit_to_uncheckable,
    make_boolean_finding,
)
from oddsproof.reproductions.printed import PublishedValue
from oddsproof.reproductions.statistics import compute_correlation, compute_f_p_value

SHORT_EPOCH_COUNT, FULL_EPOCH_COUNT = 40, 2500
METHOD = f"{task.TRAINING_SET_COUNT} retrained networks a column, each on a newly sampled set"


def _format_column_name(condition: str, model: str) -> str:
    return f"{TITLES[condition]} coded {list(CODINGS[model])}"


def _compare_r_squared(
    run: RunConfig, table: str, condition: str, model: str, epochs: int
) -> Iterator[Comparison]:
    r_squared = train_networks(run, condition, model)[epochs].r_squared
    mean, standard_error = (
        read_statistic(table, name, condition, subject=model) for name in ("r2_mean", "r2_se")
    )
    yield compare_value(
        f"R² for {_format_column_name(condition, model)}",
        mean,
        estimate_from_simulation(r_squared, GROUP_SIZE),
    )
    # A few poor fits skew a group's standard error, so compare its logarithm.
    rng = np.random.default_rng(run.derive_seed("groups"))
    groups = r_squared[rng.integers(len(r_squared), size=(2000, GROUP_SIZE))]
    log_errors = np.log(groups.std(axis=1, ddof=1) / np.sqrt(GROUP_SIZE))
    log_estimate = estimate_from_standard_error(
        log_errors.mean(),
        log_errors.std() * np.sqrt(1 + GROUP_SIZE / len(r_squared)),
        len(r_squared) - 1,
    )
    yield compare_value(
        f"SE for {_format_column_name(condition, model)}",
        standard_error,
        log_estimate.transform(np.exp),
    )


def compare_short_training(run: RunConfig) -> Finding:
    comparisons = (
        comparison
        for condition in CONDITIONS
        for comparison in _compare_r_squared(run, "7-7", condition, "network_12", SHORT_EPOCH_COUNT)
    )
    return evaluate_comparisons("Table 7-7", comparisons, METHOD)


def compute_column_p_value(
    published_values: dict[str, PublishedValue], parameters: FloatArray
) -> float:
    """Return Hotelling's p-value for a published group mean, given simulated `parameters`."""
    legible_indices = [
        index for index, term in enumerate(TERMS) if not published_values[term].is_missing
    ]
    samples, term_count = parameters[:, legible_indices], len(legible_indices)
    difference = printed.get_values(
        [published_values[TERMS[index]] for index in legible_indices]
    ) - samples.mean(axis=0)
    t_squared = difference @ np.linalg.solve(
        np.cov(samples.T) * (1 / GROUP_SIZE + 1 / len(samples)), difference
    )
    df = len(samples) - term_count
    f = float(t_squared) * df / (term_count * (len(samples) - 1))
    return compute_f_p_value(f, term_count, df)


def _read_full_column(condition: str, model: str) -> dict[str, PublishedValue]:
    published_values = task.read_weights("7-9", model, condition)
    if model == "network_01":  # our copy has these biases only where Table 7-10 quotes them
        published_values |= task.read_weights("7-10", model, condition)
    return published_values


def _add_column_tests(finding: Finding, run: RunConfig) -> Finding:
    """Add a joint test of each column, since a network's weights are correlated.

    The verdict is unchanged, because the test assumes how the training sets were sampled.
    """
    p_values = {
        column: compute_column_p_value(
            _read_full_column(*column), train_networks(run, *column)[FULL_EPOCH_COUNT].parameters
        )
        for column in product(CONDITIONS, CODINGS)
    }
    least_likely = min(p_values, key=p_values.__getitem__)
    non_operant_parameters = train_networks(
        run, *least_likely, (FULL_EPOCH_COUNT,), GRADIENT_DESCENT
    )[FULL_EPOCH_COUNT].parameters
    non_operant_p_value = compute_column_p_value(
        _read_full_column(*least_likely), non_operant_parameters
    )
    sentence = (
        f"Taken as a whole, the column for {_format_column_name(*least_likely)} is the furthest "
        f"from ours. Its p-value is {p_values[least_likely]:.0e}, or "
        f"{non_operant_p_value:.1g} had its networks been trained "
        "without choice. The book's sets are not printed, so we do not count it as an erratum."
    )
    rows = [
        (_format_column_name(*column), float(f"{p_value:.1g}"))
        for column, p_value in p_values.items()
    ]
    exhibit = TableExhibit("Whole columns", ("Column", "p-value"), rows)
    return add_exhibits(append_summary(finding, sentence), exhibit)


def compare_full_training(run: RunConfig) -> Finding:
    comparisons: list[Comparison] = []
    for condition in CONDITIONS:
        for model in CODINGS:
            published_values = task.read_weights("7-9", model, condition)
            parameters = train_networks(run, condition, model)[FULL_EPOCH_COUNT].parameters
            for term, samples in zip(TERMS, parameters.T, strict=True):
                label = f"{term} for {_format_column_name(condition, model)}"
                comparisons.append(
                    compare_value(
                        label, published_values[term], estimate_from_simulation(samples, GROUP_SIZE)
                    )
                )
            comparisons += _compare_r_squared(run, "7-9", condition, model, FULL_EPOCH_COUNT)
    return _add_column_tests(evaluate_comparisons("Table 7-9", comparisons, METHOD), run)


def compare_converted_biases(run: RunConfig) -> Finding:
    comparisons = []
    for condition in CONDITIONS:
        for model, term, term_count in (
            ("network_01", "bias", 1),
            ("network_12", "bias_plus_weights", 4),
        ):
            samples = (
                train_networks(run, condition, model)[FULL_EPOCH_COUNT]
                .parameters[:, :term_count]
                .sum(axis=1)
            )
            published = task.read_weights("7-10", model, condition)[term]
            label = f"{term.replace('_', ' ')} for {_format_column_name(condition, model)}"
            comparisons.append(
                compare_value(label, published, estimate_from_simulation(samples, GROUP_SIZE))
            )
    return evaluate_comparisons("Table 7-10", comparisons, METHOD)


def _train_both_codings(
    run: RunConfig, condition: str, epochs: int
) -> tuple[task.NetworkSnapshot, task.NetworkSnapshot]:
    """Train networks under both codings, on the same training sets."""
    first, second = (train_networks(run, condition, model)[epochs] for model in CODINGS)
    return first, second


def check_codings_fit_equally(epochs: int, response_margin: float, run: RunConfig) -> Finding:
    """Find the conditions in which the coding changes both the fit and the responses.

    The mean R² must differ by 3 standard errors for groups of 40, and the mean response to some
    card by `response_margin`.
    """
    rows, differing_indices = [], []
    for index, condition in enumerate(CONDITIONS):
        first, second = _train_both_codings(run, condition, epochs)
        means = [float(snapshot.r_squared.mean()) for snapshot in (first, second)]
        standard_error = np.sqrt((first.r_squared.var() + second.r_squared.var()) / GROUP_SIZE)
        response_change = np.abs((first.responses - second.responses).mean(axis=0)).max()
        if abs(means[0] - means[1]) > 3 * standard_error and response_change > response_margin:
            differing_indices.append(index)
        rows.append(
            (
                TITLES[condition],
                round(means[0], 3),
                round(means[1], 3),
                round(float(response_change), 3),
            )
        )
    columns = ("Condition", "Coded [0, 1]", "Coded [1, 2]", "Largest change in a response")
    name, r_squared_01, r_squared_12, _ = max(rows, key=lambda row: abs(row[1] - row[2]))
    return make_boolean_finding(
        not differing_indices,
        f"After {epochs:,} epochs on the same sets, the coding changes the mean R² significantly "
        f"in {len(differing_indices)} of 5 conditions. The largest difference is for {name}: "
        f"{r_squared_01:.2f} coded [0, 1], {r_squared_12:.2f} coded [1, 2].",
        "It holds once training has converged (book/section-7.6.4/same-fit), but not for the "
        "networks of Table 7-7, which are compared with people. Coded [1, 2], networks learn more "
        "slowly, and 40 epochs stop them before convergence.",
        [TableExhibit("Mean R²", columns, rows, differing_indices)],
    )


def check_codings_share_weights(weight_margin: float, run: RunConfig) -> Finding:
    max_difference, bias_ratios = 0.0, []
    for condition in CONDITIONS:
        first, second = (
            snapshot.parameters.mean(axis=0)
            for snapshot in _train_both_codings(run, condition, FULL_EPOCH_COUNT)
        )
        max_difference = max(max_difference, np.abs(first - second)[1:].max())
        bias_ratios.append(second[0] / first[0])
    return make_boolean_finding(
        max_difference < weight_margin and min(bias_ratios) > 1.5 and max(bias_ratios) < 3,
        f"After {FULL_EPOCH_COUNT:,} epochs on the same sets, the mean weights are within "
        f"{max_difference:.2f}, and the bias coded [1, 2] is "
        f"{min(bias_ratios):.1f} to {max(bias_ratios):.1f} times the other.",
    )


def check_early_learning(run: RunConfig) -> Finding:
    """Check Figure 7-4 under both plausible rules, since the text does not name its rule."""
    epochs, findings = tuple(range(2, 21, 2)), []
    for rule in (GRADIENT_DESCENT, INCREASING_RETURNS):
        curves = {
            condition: [
                float(networks.r_squared.mean())
                for networks in train_networks(run, condition, "network_01", epochs, rule).values()
            ]
            for condition in CONDITIONS
        }
        early_ranking = sorted(curves, key=lambda condition: curves[condition][0])
        independent_curve = curves["independent"]
        series = [
            Series(TITLES[name], epochs, curve, joined=True) for name, curve in curves.items()
        ]
        findings.append(
            make_boolean_finding(
                early_ranking[:2] == ["high_xor", "independent"]
                and independent_curve[-1] > curves["high_and"][-1],
                f"Under {rule.name}, independent cues rank "
                f"{5 - early_ranking.index('independent')} of 5 after 2 epochs "
                f"(R² = {independent_curve[0]:.2f}) "
                f"and reach {independent_curve[-1]:.2f} after 20.",
                exhibits=[Chart(f"Early learning under {rule.name}", "Epoch", "Mean R²", series)],
            )
        )
    return combine_findings(findings)


def check_training_set_correlations(run: RunConfig) -> Finding:
    comparisons = []
    for condition in CONDITIONS:
        rates = [table.observed for table in task.sample_training_sets(run, condition)]
        median = float(
            np.median(compute_correlation(rates, task.read_reward_probabilities(condition)))
        )
        label = f"Median r for {TITLES[condition]}"
        comparisons += [compare_value(label, bound, median) for bound in ("> 0.93", "< 0.99")]
    return limit_to_uncheckable(
        evaluate_comparisons("Section 7.6.2", comparisons, "the median of sampled sets"),
        "The source does not print its sets. In each condition, the median of sampled sets lies "
        "in that range.",
    )
