"""The summary statistics and tests that both sources report for the scores of their networks."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple, Protocol

import numpy as np

from oddsproof.common.arrays import FloatArray
from oddsproof.evidence import Finding
from oddsproof.reproductions import printed
from oddsproof.reproductions.comparison import (
    Comparison,
    Estimate,
    assign_cause,
    compare_value,
    estimate_from_rounded,
    evaluate_comparisons,
)
from oddsproof.reproductions.environments import (
    INTERACTING,
    NETWORKS_PER_CONDITION,
    NETWORKS_PER_SET,
    SET_COUNT,
    TITLES,
)
from oddsproof.reproductions.findings import append_summary, make_boolean_finding
from oddsproof.reproductions.printed import PublishedValue, parse_truncated_value
from oddsproof.reproductions.statistics import (
    FTest,
    compute_anova,
    compute_f_p_value,
    compute_predictor_p_values,
    compute_regression_test,
    compute_squared_correlation,
    compute_t_p_value,
    compute_welch_test,
)

ANALYSIS_METHOD = "the same analysis of retrained networks"

# statsmodels' ANOVA takes 10 ms, so use only this many resamples.
_ANOVA_RESAMPLE_COUNT = 50
_RESIDUAL_DF = len(INTERACTING) * (NETWORKS_PER_CONDITION - 1)
_FACTORS = {
    "type": np.repeat(["xor" in condition for condition in INTERACTING], NETWORKS_PER_CONDITION),
    "reward": np.repeat(["high" in condition for condition in INTERACTING], NETWORKS_PER_CONDITION),
}

# R prints no p-value below its machine epsilon, 2.2e-16, so a value in this range is a bound.
_EPSILON_RANGE = (2e-16, 2.5e-16)


class Study(Protocol):
    """The resamples of a study. Each array has shape (resample, network)."""

    def __hash__(self) -> int: ...

    def resample_scores(self, condition: str) -> FloatArray: ...

    def resample_dependence(self, condition: str) -> FloatArray:
        """Return the conditional dependence of each network's training set."""

    def estimate_statistic(self, resamples: FloatArray) -> Estimate:
        """Estimate the author's value of a statistic from its value in each resample."""


class PublishedWelchTest(NamedTuple):
    df: str
    t: str
    p: str


class PublishedFTest(NamedTuple):
    """A published F test, with its η² or R². An empty string means not published."""

    f: str
    p: str
    explained_variance: str = ""


def estimate_mean(study: Study, resamples: FloatArray) -> Estimate:
    return study.estimate_statistic(resamples.mean(axis=1))


def estimate_standard_deviation(study: Study, resamples: FloatArray) -> Estimate:
    return estimate_from_cube_root(study, resamples.var(axis=1, ddof=1)).transform(np.sqrt)


def estimate_from_cube_root(study: Study, resamples: FloatArray) -> Estimate:
    """Estimate a χ²-like statistic, whose cube root is nearly normal (Wilson and Hilferty)."""
    cube_root = study.estimate_statistic(np.cbrt(resamples))
    return cube_root.transform(lambda value: np.maximum(value, 0) ** 3)


def estimate_score_difference(study: Study, first: str, second: str) -> Estimate:
    """Estimate the mean score of condition `first` minus that of condition `second`."""
    return estimate_mean(study, study.resample_scores(first) - study.resample_scores(second))


def estimate_eta_squared(effect_index: int, f_values: Sequence[PublishedValue]) -> Estimate:
    """Estimate η² of one effect from the published F of all three."""
    compute = partial(_compute_explained_variance, effect_index, _RESIDUAL_DF)
    return estimate_from_rounded(compute, f_values)


def check_summary_table(table_id: str, study: Study) -> Finding:
    """Check the mean and the standard deviation of each condition's scores."""
    estimators = {
        "r2_mean": ("mean", estimate_mean),
        "r2_sd": ("SD of", estimate_standard_deviation),
    }
    comparisons = []
    for row in printed.read_rows("condition_statistics", table=table_id):
        name, estimator = estimators[row["statistic"]]
        estimate = estimator(study, study.resample_scores(row["condition"]))
        label = f"{name} R² for {TITLES[row['condition']]}"
        comparison = compare_value(label, row.get_value(), estimate)
        cause = _diagnose_miscopied_cell(row, estimate) if comparison.differs else ""
        comparisons += assign_cause([comparison], cause)
    title = f"Table {table_id.removeprefix('paper-')}"
    return evaluate_comparisons(title, comparisons, ANALYSIS_METHOD)


def check_welch_table(table_id: str, study: Study) -> Finding:
    """Check Welch's test of each condition against the condition with independent cues."""
    comparisons = []
    for condition in INTERACTING:
        rows = printed.read_rows("condition_statistics", table=table_id, condition=condition)
        cells = {row["statistic"]: row["value"] for row in rows}
        test = PublishedWelchTest(*(cells[f"welch_{name}"] for name in PublishedWelchTest._fields))
        scores = study.resample_scores("independent"), study.resample_scores(condition)
        comparisons += compare_welch_test(f" for {TITLES[condition]}", test, study, *scores)
    finding = evaluate_comparisons(f"Table {table_id}", comparisons, ANALYSIS_METHOD)
    return append_summary(
        finding, "A p-value near 2.2e-16, the least that R prints, is read as a bound."
    )


def compare_welch_test(
    label_suffix: str, test: PublishedWelchTest, study: Study, first: FloatArray, second: FloatArray
) -> list[Comparison]:
    """Compare t and df with those of the scores `first` and `second`, and p with the printed t.

    p is too sensitive to t to be compared with retrained networks.
    """
    t = study.estimate_statistic(compute_welch_test(first, second).t)
    # df has its maximum where the variances are equal, so derive its interval from their ratio.
    log_ratio = study.estimate_statistic(np.log(first.var(axis=1) / second.var(axis=1)))
    df = log_ratio.transform(lambda value: (NETWORKS_PER_CONDITION - 1) * (1 + 1 / np.cosh(value)))
    p = estimate_from_rounded(
        lambda values: compute_t_p_value(*values), [PublishedValue(test.t), PublishedValue(test.df)]
    )
    is_bound = test.p and _EPSILON_RANGE[0] < float(test.p) < _EPSILON_RANGE[1]
    return [
        compare_value(f"t{label_suffix}", test.t, t),
        compare_value(f"df{label_suffix}", test.df, df),
        compare_value(f"p{label_suffix}", f"< {test.p}" if is_bound else test.p, p),
    ]


def check_two_way_anova(
    study: Study,
    effects: Mapping[str, PublishedFTest],
    candidate_causes: Mapping[str, float] | None = None,
) -> Finding:
    """Check the ANOVA of type of relation by size of reward. `candidate_causes` apply to η²."""
    resamples = _resample_anova(study)
    f_values = [PublishedValue(effect.f) for effect in effects.values()]
    comparisons = []
    for index, (name, effect) in enumerate(effects.items()):
        label = name.replace(":", " × ")
        comparisons += _compare_f_test(label, effect, study, [tests[name] for tests in resamples])
        if effect.explained_variance:
            eta_squared = estimate_eta_squared(index, f_values)
            published = parse_truncated_value(effect.explained_variance)
            label = f"η² for {label}, from the printed F"
            comparisons.append(compare_value(label, published, eta_squared, candidate_causes))
    finding = evaluate_comparisons("Analysis of variance", comparisons, ANALYSIS_METHOD)
    return append_summary(finding, _describe_anova_of_sets(study))


def check_post_hoc_tests(study: Study, published_p: str, *, simple_effects: bool) -> Finding:
    """Check Tukey's p for the main effects, and optionally for reward under each relation."""
    groups = {condition: study.resample_scores(condition)[0] for condition in INTERACTING}
    variance = np.mean([scores.var(ddof=1) for scores in groups.values()])
    contrasts = {
        "AND over XOR": ("_and", "_xor"),
        "low over high reward": ("low_", "high_"),
    }
    for relation in ("and", "xor") if simple_effects else ():
        label = f"low over high reward under {relation.upper()}"
        contrasts[label] = (f"low_{relation}", f"high_{relation}")
    comparisons = []
    for label, substrings in contrasts.items():
        higher_scores, lower_scores = (
            np.ravel([scores for condition, scores in groups.items() if substring in condition])
            for substring in substrings
        )
        difference = higher_scores.mean() - lower_scores.mean()
        t = difference / np.sqrt(2 * variance / higher_scores.size)
        # Tukey's p is too small to integrate, but is at most Bonferroni's for the six pairs.
        upper_bound = 6 * compute_t_p_value(max(t, 0), _RESIDUAL_DF)
        comparisons.append(compare_value(f"p for {label}", published_p, upper_bound))
    return evaluate_comparisons(
        "Post hoc tests", comparisons, "an upper bound on Tukey's p for retrained networks"
    )


def check_regressions(study: Study, models: Mapping[tuple[str, ...], PublishedFTest]) -> Finding:
    """Check regressions of the scores. A key of `models` lists `dependence`, `type` or `reward`."""
    comparisons = []
    for names, model in models.items():
        tests = _resample_regression(study, names)
        label = " + ".join(names)
        comparisons += _compare_f_test(label, model, study, tests)
        df_ratio = tests[0].residual_df / tests[0].df
        r_squared = estimate_from_rounded(
            partial(_compute_explained_variance, 0, df_ratio), [PublishedValue(model.f)]
        )
        label = f"R² for {label}, from the printed F"
        comparisons.append(
            compare_value(label, parse_truncated_value(model.explained_variance), r_squared)
        )
        if len(names) > 1:
            variables = (_resample_variable(study, name)[0] for name in ("score", *names))
            max_p = compute_predictor_p_values(*variables).max()
            comparisons.append(compare_value("largest p of a predictor", "< 0.05", max_p))
    return evaluate_comparisons("Regressions", comparisons, ANALYSIS_METHOD)


def check_best_predictor(study: Study, predictor: str = "dependence") -> Finding:
    """Check that `predictor`, `dependence` or `reward`, explains more variance than type does."""
    r2, type_r2 = (resample_explained_variance(study, name) for name in (predictor, "type"))
    title = {"dependence": "Conditional dependence", "reward": "The size of reward"}[predictor]
    return make_boolean_finding(
        study.estimate_statistic(r2 - type_r2).interval[0] > 0,
        f"{title} accounts for {np.median(r2):.0%} of the variance in R², and the type of "
        f"relation for {np.median(type_r2):.0%}.",
    )


def resample_explained_variance(study: Study, predictor: str) -> FloatArray:
    """Return the R² of the scores with `dependence`, `type` or `reward` in each resample."""
    variables = (_resample_variable(study, name) for name in ("score", predictor))
    return np.asarray(compute_squared_correlation(*variables))


def _resample_variable(study: Study, name: str) -> FloatArray:
    if name == "dependence":
        return _stack_conditions(study.resample_dependence)
    scores = _stack_conditions(study.resample_scores)
    return scores if name == "score" else np.broadcast_to(_FACTORS[name], scores.shape)


@cache
def _resample_regression(study: Study, predictors: tuple[str, ...]) -> list[FTest]:
    variables = (_resample_variable(study, name) for name in ("score", *predictors))
    return list(map(compute_regression_test, *variables, strict=True))


@cache
def _resample_anova(study: Study) -> list[dict[str, FTest]]:
    resamples = _resample_variable(study, "score")[:_ANOVA_RESAMPLE_COUNT]
    return [compute_anova(scores, **_FACTORS) for scores in resamples]


def _stack_conditions(resample: Callable[[str], FloatArray]) -> FloatArray:
    return np.hstack([resample(condition) for condition in INTERACTING])


def _compute_explained_variance(effect_index: int, df_ratio: float, f_values: FloatArray) -> float:
    """Return η² or R² from F. `df_ratio` is the residual df divided by the df of each effect."""
    # A sum of squares is its df times its F times the residual mean square.
    return float(f_values[effect_index] / (f_values.sum() + df_ratio))


def _compare_f_test(
    label: str, published: PublishedFTest, study: Study, resamples: Sequence[FTest]
) -> list[Comparison]:
    f = study.estimate_statistic(np.log([test.f for test in resamples])).transform(np.exp)
    comparisons = [compare_value(f"F for {label}", published.f, f)]
    if published.p:
        df, residual_df = resamples[0].df, resamples[0].residual_df
        p = estimate_from_rounded(
            lambda values: compute_f_p_value(values[0], df, residual_df),
            [PublishedValue(published.f)],
        )
        comparisons.append(compare_value(f"p for {label}", published.p, p))
    return comparisons


@cache
def _describe_anova_of_sets(study: Study) -> str:
    set_count = len(INTERACTING) * SET_COUNT
    scores = _stack_conditions(study.resample_scores)[:9]  # enough for an approximate F
    set_means = scores.reshape(-1, set_count, NETWORKS_PER_SET).mean(axis=2)
    factors = {name: levels[::NETWORKS_PER_SET] for name, levels in _FACTORS.items()}
    f_values = [
        [test.f for test in compute_anova(means, **factors).values()] for means in set_means
    ]
    type_f, reward_f, interaction_f = np.median(f_values, axis=0)
    return (
        "The analysis counts each network as a case, though those of one set are near copies. "
        f"With the {set_count} sets as cases, F is about {type_f:.0f}, {reward_f:.0f} and "
        f"{interaction_f:.0f}."
    )


def _diagnose_miscopied_cell(row: printed.Row, estimate: Estimate) -> str:
    """Return a cause if another table prints the same statistic correctly, else an empty string."""
    filters = {column: row[column] for column in ("condition", "subject", "statistic")}
    for match in printed.read_rows("condition_statistics", **filters):
        if match["value"] and not compare_value("", match.get_value(), estimate).differs:
            return f"a miscopied cell, as Table {match['table']} prints {match['value']} for it"
    return ""
