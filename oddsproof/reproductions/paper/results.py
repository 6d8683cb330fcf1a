"""Check the paper's results over its unprinted training sets."""

from collections.abc import Mapping
from functools import partial
from itertools import pairwise

import numpy as np

from oddsproof.common.arrays import FloatArray
from oddsproof.evidence import Finding, RunConfig, TableExhibit
from oddsproof.perceptron.equilibrium import equilibrium
from oddsproof.perceptron.rules import GRADIENT_DESCENT
from oddsproof.reproductions import analyses, printed
from oddsproof.reproductions.comparison import (
    compare_value,
    estimate_from_rounded,
    evaluate_comparisons,
)
from oddsproof.reproductions.environments import (
    INTERACTING,
    NETWORKS_PER_CONDITION,
    TITLES,
    check_conditional_independence,
)
from oddsproof.reproductions.findings import (
    append_summary,
    limit_to_uncheckable,
    make_boolean_finding,
)
from oddsproof.reproductions.paper.sampled_sets import (
    ENVIRONMENTS,
    PRESENTED,
    SAMPLED_SET_COUNT,
    PaperStudy,
    compute_chi_square_sum,
    compute_weight_fits,
    fit_coefficients,
    simulate_condition,
)
from oddsproof.reproductions.printed import PublishedValue, parse_truncated_value
from oddsproof.reproductions.statistics import compute_f_values_from_means

F_VALUES = {"type": "4219", "reward": "8796", "type:reward": "3754"}
TYPE_R2 = "0.2458"

_METHOD = f"networks trained on {SAMPLED_SET_COUNT} sampled sets for each condition"
_BACKGROUND_CONDITIONS = ("background_0.05", "background_0.10")

type MeanAndDeviation = tuple[str, str]


def check_independent_cues(run: RunConfig) -> Finding:
    """Check the conditional independence of Simulation 1 by the paper's own measure as well."""
    independent, low_and, low_xor = (
        compute_chi_square_sum(ENVIRONMENTS[condition].reward_probabilities)
        for condition in ("independent", "low_and", "low_xor")
    )
    return append_summary(
        check_conditional_independence(ENVIRONMENTS["independent"], PRESENTED),
        f"The paper's own measure, the sum of χ², is {independent:.1f} there. In the two dependent "
        f"conditions with a low reward it is only {low_and:.1f} and {low_xor:.1f}.",
    )


def check_mean(name: str, text: str, run: RunConfig) -> Finding:
    """Check the mean over Simulation 1 of the variable `name` of `_resample_simulation_1`."""
    estimate = analyses.estimate_mean(PaperStudy(run), _resample_simulation_1(run, name))
    comparison = compare_value(f"mean {name}", parse_truncated_value(text), estimate)
    return evaluate_comparisons("Simulation 1", [comparison], _METHOD)


def check_standard_deviations(published: Mapping[str, str], run: RunConfig) -> Finding:
    study = PaperStudy(run)
    comparisons = [
        compare_value(
            f"SD of {name}",
            text,
            analyses.estimate_standard_deviation(study, _resample_simulation_1(run, name)),
        )
        for name, text in published.items()
    ]
    return limit_to_uncheckable(
        evaluate_comparisons("Simulation 1", comparisons, _METHOD),
        "The values are consistent with ours, but an SD over five unprinted sets is too variable "
        "to confirm.",
    )


def check_background_scores(published: Mapping[str, MeanAndDeviation], run: RunConfig) -> Finding:
    study, comparisons = PaperStudy(run), []
    for condition, (mean, deviation) in published.items():
        name = f"R² at a rate of {ENVIRONMENTS[condition].background_probability:g} without cues"
        scores = study.resample_scores(condition)
        comparisons += [
            compare_value(f"mean {name}", mean, analyses.estimate_mean(study, scores)),
            compare_value(
                f"SD of {name}", deviation, analyses.estimate_standard_deviation(study, scores)
            ),
        ]
    return limit_to_uncheckable(
        evaluate_comparisons("Fit of the responses", comparisons, _METHOD),
        "The values are consistent with ours, but a mean over five unprinted sets varies by about "
        "as much as the two means differ.",
    )


def check_background_improves_fit(run: RunConfig) -> Finding:
    simulations = [
        simulate_condition(run, name) for name in ("independent", *_BACKGROUND_CONDITIONS)
    ]
    scores = [simulation.scores.mean() for simulation in simulations]
    no_cue_errors = [
        abs(simulation.responses - simulation.reward_rates)[:, 0].mean()
        for simulation in simulations
    ]
    return make_boolean_finding(
        all(a < b for a, b in pairwise(scores)) and all(a > b for a, b in pairwise(no_cue_errors)),
        f"Over {SAMPLED_SET_COUNT} sampled sets at each rate of 0, 0.05 and 0.10, mean R² is "
        f"{', '.join(f'{score:.3f}' for score in scores)}, and the mean error without cues is "
        f"{', '.join(f'{error:.3f}' for error in no_cue_errors)}.",
    )


def check_chi_square_sums(published: Mapping[str, MeanAndDeviation], run: RunConfig) -> Finding:
    study, comparisons = PaperStudy(run), []
    for condition, (mean, deviation) in published.items():
        sums, title = study.resample_chi_square_sums(condition), TITLES[condition]
        comparisons += [
            compare_value(
                f"mean for {title}",
                mean,
                analyses.estimate_from_cube_root(study, sums.mean(axis=1)),
            ),
            compare_value(
                f"SD for {title}", deviation, analyses.estimate_standard_deviation(study, sums)
            ),
        ]
    return limit_to_uncheckable(
        evaluate_comparisons("Sums of χ²", comparisons, f"{SAMPLED_SET_COUNT} sampled sets"),
        "The values are consistent with ours, but five unprinted sets vary too much to confirm "
        "them.",
    )


def check_dependence_order(run: RunConfig) -> Finding:
    high_and, high_xor, low_and, low_xor = (
        compute_chi_square_sum(ENVIRONMENTS[condition].reward_probabilities)
        for condition in INTERACTING
    )
    return make_boolean_finding(
        low_and < min(high_and, low_xor) and max(high_and, low_xor) < high_xor,
        f"Without sampling noise, the sum of χ² is {high_and:.1f} and {low_and:.1f} for AND with a "
        f"high and a low reward, and {high_xor:.1f} and {low_xor:.1f} for XOR.",
    )


def check_interactions_lower_scores(run: RunConfig) -> Finding:
    independent, *scores = (
        simulate_condition(run, condition).scores.mean()
        for condition in ("independent", *INTERACTING)
    )
    return make_boolean_finding(
        max(scores) < independent,
        f"Mean R² is {independent - max(scores):.2f} to {independent - min(scores):.2f} lower than "
        "with independent cues.",
    )


def check_interaction_weight_fits(run: RunConfig) -> Finding:
    means = [compute_weight_fits(run, condition).mean() for condition in INTERACTING]
    summary = f"In the four conditions, mean R² runs from {min(means):.3f} to {max(means):.3f}."
    return make_boolean_finding(min(means) > 0.99, summary)


def check_anova_consistency(run: RunConfig) -> Finding:
    """Check the published F values against Table 2 and against the published R² of type.

    Other samples of five sets give F values that differ by orders of magnitude, but these
    identities hold for the paper's own sample.
    """
    summaries = [*_read_table_2("r2_mean"), *_read_table_2("r2_sd")]
    comparisons = [
        compare_value(
            f"F for {name.replace(':', ' × ')}, from Table 2",
            text,
            estimate_from_rounded(partial(_compute_f_from_summaries, index), summaries),
        )
        for index, (name, text) in enumerate(F_VALUES.items())
    ]
    f_values = [PublishedValue(text) for text in F_VALUES.values()]
    type_r2 = analyses.estimate_eta_squared(0, f_values)
    comparisons.append(compare_value("R² for type, from the three F values", TYPE_R2, type_r2))
    method = "what the paper's other values imply, which is the sharper test"
    return evaluate_comparisons("Table 2 and its ANOVA", comparisons, method)


def check_good_fit_count(run: RunConfig) -> Finding:
    count = sum(mean.value >= 0.75 for mean in _read_table_2("r2_mean"))
    comparison = compare_value("conditions with a mean R² of at least 0.75", "3", count)
    return evaluate_comparisons("Good fits", [comparison], "Table 2")


def check_equivalence_to_regression(margin: float, run: RunConfig) -> Finding:
    """Check the sets of Simulation 1 in which every pattern has both outcomes.

    A set refutes the claim if a weight differs from its coefficient by more than `margin`,
    both in the trained network and at the equilibrium.
    """
    condition = _BACKGROUND_CONDITIONS[-1]
    networks, coefficients = simulate_condition(run, condition), fit_coefficients(run, condition)
    is_filled = (networks.reward_rates % 1 > 0).all(axis=1)
    differences = is_filled[:, None] * abs(networks.parameters - coefficients)[:, 1:]
    set_index, cue_index = np.unravel_index(differences.argmax(), differences.shape)
    table = networks.tables[set_index]
    trained, limit, coefficient = (
        parameters[cue_index + 1]
        for parameters in (
            networks.parameters[set_index],
            equilibrium(table, GRADIENT_DESCENT).parameters,
            coefficients[set_index],
        )
    )
    exceeding_count = (differences > margin).any(axis=1).sum()
    rows = list(zip(table.labels, table.presented.tolist(), table.rewarded.tolist(), strict=True))
    return make_boolean_finding(
        min(abs(trained - coefficient), abs(limit - coefficient)) <= margin,
        f"Of {is_filled.sum()} sets sampled as in Simulation 1, with a rate of 0.10 without cues "
        f"and no empty cell, {exceeding_count} give a weight more than {margin} from its "
        f"coefficient. At most, the weight of {'ABXY'[cue_index]} is {trained:.2f} after training "
        f"and {limit:.2f} at the equilibrium, where logistic regression gives {coefficient:.2f}.",
        "The weights approximate the coefficients, as the same paragraph says, but the methods are "
        "not equivalent. The rule minimises squared error, and has its own equilibrium. An R² "
        "between the two stays near 1 because it ignores scale.",
        [TableExhibit("The set with the largest difference", ("ABXY", "Trials", "Rewards"), rows)],
    )


def _resample_simulation_1(run: RunConfig, name: str) -> FloatArray:
    networks = simulate_condition(run, "independent")
    values = {
        "R² of the responses": networks.scores,
        "response without cues": networks.responses[:, 0],
        "R² of the weights": compute_weight_fits(run, "independent"),
    }
    return PaperStudy(run).resample_networks("independent", values[name])


def _read_table_2(statistic: str) -> list[PublishedValue]:
    """Return `statistic` by type of relation, and then by size of reward."""
    filters = {"table": "paper-2", "statistic": statistic}
    return [
        printed.read_value("condition_statistics", "value", **filters, condition=condition)
        for condition in ("high_and", "low_and", "high_xor", "low_xor")
    ]


def _compute_f_from_summaries(effect_index: int, summaries: FloatArray) -> float:
    means, deviations = np.split(summaries, 2)
    standard_errors = deviations / np.sqrt(NETWORKS_PER_CONDITION)
    return float(compute_f_values_from_means(means, standard_errors)[effect_index])
