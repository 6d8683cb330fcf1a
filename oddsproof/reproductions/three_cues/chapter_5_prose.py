"""Check what the prose of Chapter 5 says about its training sets and its networks."""

import numpy as np

from oddsproof.evidence import Finding, RunConfig, Verdict
from oddsproof.perceptron.equilibrium import equilibrium
from oddsproof.perceptron.rules import GRADIENT_DESCENT
from oddsproof.perceptron.table import Table
from oddsproof.reproductions import analyses, printed
from oddsproof.reproductions.comparison import (
    Estimate,
    compare_value,
    estimate_from_rounded,
    evaluate_comparisons,
)
from oddsproof.reproductions.environments import INTERACTING, TITLES, remove_dependence
from oddsproof.reproductions.findings import append_summary, make_boolean_finding
from oddsproof.reproductions.printed import PublishedValue
from oddsproof.reproductions.statistics import (
    compute_correlation,
    compute_squared_correlation,
    compute_t_p_value,
    compute_welch_test,
)
from oddsproof.reproductions.three_cues.mean_columns import estimate_response_fits
from oddsproof.reproductions.three_cues.quotations import sort_estimates
from oddsproof.reproductions.three_cues.set_tables import check_training_set_table
from oddsproof.reproductions.three_cues.simulations import (
    ENVIRONMENTS,
    PRESENTED,
    BookStudy,
    Simulation,
    compute_dependence,
    compute_set_dependences,
    fit_coefficients,
    read_reward_rates,
    read_training_sets,
    train_networks,
)

_FIT_METHOD = "those recomputed for the tables"


def check_independent_set_table(run: RunConfig) -> Finding:
    """Check Table 5-1, whose last formula is doubtful in our copy."""
    environment = ENVIRONMENTS["independent"]
    a, b, c = environment.cue_probabilities
    misprinted_value = a + b + c - a * b - a * c - b * c + (a * b + c)
    note = (
        f"In our copy the last formula ends in + P(R|C), which gives {misprinted_value:.3f}. The "
        "value beside it follows from × P(R|C), which gives "
        f"{environment.reward_probabilities[-1]:.3f}. The + may be the page's or the conversion's."
    )
    return append_summary(check_training_set_table("5-1", run), note)


def check_training_sets(condition: str, min_correlation: str, run: RunConfig) -> Finding:
    environment = ENVIRONMENTS[condition]
    probabilities = environment.reward_probabilities
    correlation = compute_correlation(read_reward_rates(condition), probabilities).min()
    p_values = map(environment.compute_chi_square_p_value, read_training_sets(condition))
    comparisons = [
        compare_value("overall probability of reward", "0.33", probabilities.mean()),
        compare_value("lowest correlation with the expected rates", min_correlation, correlation),
        compare_value("lowest p of χ²", "> 0.05", min(p_values)),
    ]
    return evaluate_comparisons("The training sets", comparisons, "the printed training sets")


def check_high_xor_caption(run: RunConfig) -> Finding:
    cause = "the caption of Table 5-11, for AND, is repeated"
    comparison = compare_value(
        "probability for the high-reward XOR",
        "0.48",
        ENVIRONMENTS["high_xor"].relation_probability,
        {cause: ENVIRONMENTS["high_and"].relation_probability},
    )
    method = "the expected column of Table 5-7"
    return evaluate_comparisons("The caption of Table 5-15", [comparison], method)


def check_no_cue_error(run: RunConfig) -> Finding:
    responses = train_networks(run, Simulation("independent")).responses
    errors = responses - read_reward_rates("independent")[:, None]
    is_largest = abs(errors.mean(axis=1)).argmax(axis=1) == 0
    return make_boolean_finding(
        is_largest.all() and (errors[..., 0] > 0).all(),
        f"The mean response has its largest error without cues in {is_largest.sum()} of "
        f"{is_largest.size} sets. Every network gives it at least {errors[..., 0].min():.3f}, "
        "where the rate is 0.",
    )


def check_high_and_fits(run: RunConfig) -> Finding:
    fits = _estimate_sorted_fits(run, "high_and")
    threshold = _estimate_sorted_fits(run, "independent")[0].value
    better_count = sum(fit.value > threshold for fit in fits)
    typical = PublishedValue("0.81", max_rounding_error=0.01)
    comparisons = [
        compare_value("median R²", typical, fits[len(fits) // 2]),
        compare_value("sets above the worst of Table 5-2", "1", better_count),
    ]
    return evaluate_comparisons("R² under high-reward AND", comparisons, _FIT_METHOD)


def check_high_xor_fits(run: RunConfig) -> Finding:
    fits = _estimate_sorted_fits(run, "high_xor")
    threshold = _estimate_sorted_fits(run, "independent", "high_and")[0].value
    better_count = sum(fit.value > threshold for fit in fits)
    comparisons = [
        compare_value("lowest R²", "0.46", fits[0]),
        compare_value("highest R²", "0.60", fits[-1]),
        compare_value("sets above the worst of Tables 5-2 and 5-5", "0", better_count),
    ]
    return evaluate_comparisons("R² under high-reward XOR", comparisons, _FIT_METHOD)


def check_xor_is_nearer_to_regression(run: RunConfig) -> Finding:
    def compute_distance(condition: str) -> float:
        parameters = train_networks(run, Simulation(condition)).parameters.mean(axis=1)
        return float(abs(parameters - fit_coefficients(condition)).mean())

    xor_distance, and_distance = compute_distance("high_xor"), compute_distance("high_and")
    return make_boolean_finding(
        xor_distance < and_distance,
        f"The mean absolute difference between a parameter and its coefficient is "
        f"{xor_distance:.2f} under XOR and {and_distance:.2f} under AND.",
    )


def check_separable_problem_is_unsolved(run: RunConfig) -> Finding:
    errors = {}
    for name, targets in (("AND", [0, 0, 0, 1]), ("XOR", [0, 1, 1, 0])):
        responses = equilibrium(Table.of(1, targets), GRADIENT_DESCENT).responses
        errors[name] = abs(responses - targets).max()
    return make_boolean_finding(
        errors["AND"] >= 0.5,
        f"Trained to its limit, a perceptron's largest error is {errors['AND']:.2f} on AND, which "
        f"is separable, and {errors['XOR']:.2f} on XOR, which is not.",
        'Perceptrons cannot solve linearly nonseparable problems. Likely cause: "non" was left '
        "out, on the page or only in our copy.",
    )


def check_low_reward_lowers_g(relation: str, run: RunConfig) -> Finding:
    low, high = (compute_set_dependences(f"{level}_{relation}") for level in ("low", "high"))
    test = compute_welch_test(low, high)
    return make_boolean_finding(
        test.t < 0 and test.p < 0.05,
        f"Mean G falls from {high.mean():.2f} to {low.mean():.2f} (Welch's p = {test.p:.1g}).",
    )


def check_higher_score(better: str, worse: str, run: RunConfig) -> Finding:
    """Check that the mean score is higher in condition `better` than in condition `worse`."""
    difference = analyses.estimate_score_difference(BookStudy(run), better, worse)
    summary = (
        f"Mean R² is {abs(difference.value):.3f} {'higher' if difference.value > 0 else 'lower'} "
        f"for {TITLES[better]} than for {TITLES[worse]}."
    )
    if abs(difference.value) <= difference.tolerance:
        return Finding(Verdict.UNKNOWN, f"{summary} That is within the noise.")
    return make_boolean_finding(difference.value > 0, summary)


def check_dependence_lowers_score(condition: str, run: RunConfig) -> Finding:
    """Compare the sets of `condition` with the same sets made conditionally independent.

    The chapter's sets with independent cues are no baseline, since they have some dependence.
    """
    responses = train_networks(run, Simulation(condition)).responses
    best_score = compute_squared_correlation(responses, read_reward_rates(condition)[:, None]).max()
    independent_score = min(
        compute_squared_correlation(equilibrium(table, GRADIENT_DESCENT).responses, table.observed)
        for table in map(remove_dependence, read_training_sets(condition))
    )
    return make_boolean_finding(
        round(best_score, 2) < round(independent_score, 2),
        f"The best network has R² = {best_score:.2f}. With the cues of the same sets made exactly "
        f"independent, the equilibrium has R² = {independent_score:.2f}. Section 5.6.3 makes the "
        "comparison with the chapter's own independent cues, which have some dependence.",
    )


def check_reward_effects(run: RunConfig) -> Finding:
    def read_mean(condition: str) -> float:
        filters = {"table": "5-18", "condition": condition, "statistic": "r2_mean"}
        return printed.read_value("condition_statistics", "value", **filters).value

    comparisons, table_differences = [], []
    for relation, text in (("xor", "0.441"), ("and", "0.120")):
        low, high = f"low_{relation}", f"high_{relation}"
        estimate = analyses.estimate_score_difference(BookStudy(run), low, high)
        label = f"low minus high reward under {relation.upper()}"
        comparisons.append(compare_value(label, text, estimate))
        table_differences.append(f"{read_mean(low) - read_mean(high):.2f}")
    return append_summary(
        evaluate_comparisons("Differences in mean R²", comparisons, "those of retrained networks"),
        f"The means in Table 5-18 give {' and '.join(table_differences)}.",
    )


def check_mean_dependences(run: RunConfig) -> Finding:
    comparisons = []
    for relation, text in (("and", "3.715"), ("xor", "39.95")):
        g_values = [compute_set_dependences(name) for name in INTERACTING if relation in name]
        # 3.715 has one digit more than Table 5-11, so it is a mean of rounded values.
        estimate = Estimate(float(np.mean(g_values)), tolerance=0.005)
        comparisons.append(compare_value(f"mean G under {relation.upper()}", text, estimate))
    return evaluate_comparisons("Mean G", comparisons, "G of the printed training sets")


def check_variance_ratios(run: RunConfig) -> Finding:
    """Check that G explains "nearly three times", and reward "more than twice", what type does."""
    study = BookStudy(run)
    dependence, reward, relation = (
        analyses.resample_explained_variance(study, name)
        for name in ("dependence", "reward", "type")
    )
    comparisons = [
        compare_value(
            "R² of G over R² of type", "3", study.estimate_statistic(dependence / relation)
        ),
        compare_value("R² of reward over R² of type", "> 2", np.median(reward / relation)),
    ]
    return evaluate_comparisons("Explained variance", comparisons, analyses.ANALYSIS_METHOD)


def describe_variance_explained_by_g(run: RunConfig) -> Finding:
    fraction = np.median(analyses.resample_explained_variance(BookStudy(run), "dependence"))
    return Finding(
        Verdict.UNCHECKABLE,
        f'"Almost all" gives no value to compare. G alone accounts for {fraction:.0%} of the '
        "variance. The multiple regression of Section 5.6.2, which accounts for almost all of it, "
        "also has the type of relation and the size of reward as predictors.",
    )


def check_dependence_correlation(run: RunConfig) -> Finding:
    study = BookStudy(run)
    scores = np.hstack([study.resample_scores(condition) for condition in ENVIRONMENTS])
    g_values = np.hstack([study.resample_dependence(condition) for condition in ENVIRONMENTS])
    correlation = study.estimate_statistic(compute_correlation(scores, g_values))
    comparisons = [
        compare_value(f"mean G for {TITLES[name]}", text, compute_set_dependences(name).mean())
        for name, text in (("independent", "9.79"), ("low_and", "1.27"))
    ]
    comparisons += [
        compare_value("correlation of R² with G", "-0.881", correlation),
        compare_value("its square", "0.776", correlation.transform(np.square)),
    ]
    title = "G and the scores of all 500 networks"
    return evaluate_comparisons(title, comparisons, analyses.ANALYSIS_METHOD)


def check_dependence_is_sampling_noise(run: RunConfig) -> Finding:
    population_g = compute_dependence(ENVIRONMENTS["independent"].reward_probabilities)
    sample_g = compute_set_dependences("independent").mean()
    return make_boolean_finding(
        population_g < sample_g / 2,
        f"G averages {sample_g:.2f} in the five sets, and is {population_g:.2f} in a set that has "
        f"exactly the expected rates in its {PRESENTED} trials for each pattern.",
        "Most of the dependence comes from the addition rule itself, not from sampling: "
        "independent causes of a reward are dependent once the reward is known.",
    )


def check_degrees_of_freedom_note(run: RunConfig) -> Finding:
    filters = {"table": "5-20", "condition": "low_and"}
    t, df, p = (
        printed.read_value("condition_statistics", "value", **filters, statistic=name)
        for name in ("welch_t", "welch_df", "welch_p")
    )
    pooled = estimate_from_rounded(lambda values: compute_t_p_value(values[0], 198), [t])
    welch = estimate_from_rounded(lambda values: compute_t_p_value(*values), [t, df])
    return make_boolean_finding(
        not compare_value("p", p, pooled).differs,
        f"For t = {t.text} the table prints p = {p.text}. With 198 degrees of freedom p is "
        f"{pooled.value:.3e}; with Welch's {df.text} it is {welch.value:.3e}.",
        "The tests used Welch's degrees of freedom, which the table prints; 198 is the count for "
        "a pooled test.",
    )


def _estimate_sorted_fits(run: RunConfig, *conditions: str) -> list[Estimate]:
    return sort_estimates(
        [fit for name in conditions for fit in estimate_response_fits(run, Simulation(name))]
    )
