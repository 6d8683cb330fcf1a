"""What the census measures on every table: the laws, and differences between the models."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

import numpy as np

from oddsproof.common.arrays import BoolArray, FloatArray
from oddsproof.perceptron.equilibrium import RESPONSE_TOLERANCE
from oddsproof.perceptron.rules import DELTA, Rule
from oddsproof.properties.law import Law
from oddsproof.properties.laws import equivalence, error_bounds
from oddsproof.properties.table_batch import NAIVE_BAYES, FitBatch, PreciseTableBatch, TableBatch

SUM_TOLERANCE = 1e-10  # for a deviance or a squared error, which rounding moves by 1e-12 at most
EQUALITY_TOLERANCE = 1e-6  # for responses and weights, which the solvers give to 1e-9

_RESPONSE_GAP = "response gap"


@dataclass(frozen=True)
class Metric:
    """A value for each table, and the levels above which the tables are counted."""

    name: str
    statement: str
    quantity: str
    """The name of the value."""
    compute_values: Callable[[PreciseTableBatch], FloatArray]
    levels: tuple[float, ...]
    """Ascending. A table above the first is a case: for a law, a counterexample."""
    premise: Callable[[PreciseTableBatch], BoolArray] | None = None
    is_law: bool = False


@lru_cache
def build_metrics(rule: Rule) -> tuple[Metric, ...]:
    """Return the metrics of the laws and then those of the differences, for `rule`."""

    def compute_distance_to_other_side(tables: PreciseTableBatch) -> FloatArray:
        return _compute_distance(tables.fit(rule), tables.other_side.fit(rule))

    def compute_distance_to_alternatives(tables: PreciseTableBatch) -> FloatArray:
        fits = _list_equilibria(tables, rule)
        return np.asarray(np.max([_compute_distance(fits[0], fit) for fit in fits[1:]], axis=0))

    def compute_possible_improvement(tables: PreciseTableBatch) -> FloatArray:
        errors = [fit.squared_error for fit in _list_equilibria(tables, rule)]
        return np.asarray(np.minimum(*errors[:2]) - np.min(errors, axis=0))

    def has_one_limit(tables: PreciseTableBatch) -> BoolArray:
        return compute_distance_to_other_side(tables) < RESPONSE_TOLERANCE

    exact_fit, bayes = equivalence.build_exact_fit_law(rule), equivalence.build_bayes_law(rule)
    perceptron = "perceptron", "the perceptron", rule
    naive_bayes = NAIVE_BAYES, "naive Bayes", NAIVE_BAYES
    regression = "regression", "logistic regression", DELTA
    return (
        _measure_bound(
            "perceptron-error",
            "The perceptron's SSE ≤ D/4",
            "SSE ÷ D/4",
            error_bounds.build_deviance_bound(rule),
        ),
        _measure_bound(
            "regression-error",
            "Logistic regression's SSE ≤ D/4",
            "SSE ÷ D/4",
            error_bounds.build_deviance_bound(DELTA),
        ),
        _measure_bound(
            "naive-bayes-error",
            "Naive Bayes's SSE ≤ G/4",
            "SSE ÷ G/4",
            error_bounds.g_bounds_naive_bayes_error,
        ),
        _measure_bound("deviance", "D ≤ G", "D ÷ G", error_bounds.g_bounds_deviance),
        Metric(
            "additive",
            "With additive log odds the perceptron fits exactly, from any start",
            _RESPONSE_GAP,
            lambda tables: (
                _compute_excess(exact_fit, tables) + compute_distance_to_alternatives(tables)
            ),
            (EQUALITY_TOLERANCE,),
            has_additive_log_odds,
            is_law=True,
        ),
        Metric(
            "independent",
            "With conditionally independent cues the perceptron is naive Bayes",
            "parameter gap",
            lambda tables: _compute_excess(bayes, tables),
            (EQUALITY_TOLERANCE,),
            has_independent_cues,
            is_law=True,
        ),
        *_compare_models(perceptron, naive_bayes, has_one_limit),
        *_compare_models(perceptron, regression, has_one_limit),
        *_compare_models(naive_bayes, regression, None),
        Metric(
            "several-equilibria",
            "There are several stable equilibria",
            _RESPONSE_GAP,
            compute_distance_to_alternatives,
            (RESPONSE_TOLERANCE,),
        ),
        Metric(
            "better-equilibrium",
            "Another equilibrium has a smaller SSE than the one reached",
            "SSE saved",
            compute_possible_improvement,
            (EQUALITY_TOLERANCE,),
        ),
        Metric(
            "start-decides",
            "Networks that start near zero end at different equilibria",
            _RESPONSE_GAP,
            compute_distance_to_other_side,
            (RESPONSE_TOLERANCE,),
        ),
    )


def has_additive_log_odds(tables: TableBatch) -> BoolArray:
    """Return whether some perceptron fits exactly. The products of small counts are exact."""
    ad, bc = _compute_cross_products(tables)
    return np.asarray((ad[0] * bc[1] == bc[0] * ad[1]).all(axis=0))


def has_independent_cues(tables: TableBatch) -> BoolArray:
    """Return whether the cues are independent given each outcome."""
    ad, bc = _compute_cross_products(tables)
    return np.asarray((ad == bc).all(axis=(0, 1)))


def _compute_cross_products(tables: TableBatch) -> tuple[FloatArray, FloatArray]:
    """Return ad and bc for each two cues and each value of the others: 2 × strata × T."""
    corners = [
        (base, base | first, base | second, base | first | second)
        for first, second in combinations(1 << np.arange(tables.cue_count), 2)
        for base in range(2**tables.cue_count)
        if not base & (first | second)
    ]
    a, b, c, d = (tables.cells[:, column] for column in np.array(corners, int).reshape(-1, 4).T)
    return a * d, b * c


def _measure_bound(name: str, statement: str, quantity: str, law: Law) -> Metric:
    """Measure `left / right`, at the worse limit where the initial weights decide."""

    def compute_ratios(tables: PreciseTableBatch) -> FloatArray:
        left, right, _ = law.evaluate_sides(tables)
        if tables.start_decides:
            left = np.maximum(left, law.evaluate_sides(tables.other_side).left)
        # The ratio exceeds 1 only by more than rounding, and is 0 where all is rounding.
        ratios = left * (left > SUM_TOLERANCE) / np.maximum(right, SUM_TOLERANCE)
        return np.where(left > right + SUM_TOLERANCE, ratios, np.minimum(ratios, 1))[:, 0]

    return Metric(name, statement, quantity, compute_ratios, (1,), is_law=True)


def _compute_excess(law: Law, tables: TableBatch) -> FloatArray:
    left, right, _ = law.evaluate_sides(tables)
    return np.asarray((left - right).max(axis=1))


def _compute_distance(first: FitBatch, second: FitBatch) -> FloatArray:
    return np.asarray(np.abs(first.responses - second.responses).max(axis=1))


def _list_equilibria(tables: PreciseTableBatch, rule: Rule) -> list[FitBatch]:
    """Return the two limits from near zero, and then those from distant starts."""
    return [tables.fit(rule), tables.other_side.fit(rule), *tables.find_alternatives(rule)]


def _compare_models(
    first: tuple[str, str, Rule | str],
    second: tuple[str, str, Rule | str],
    premise: Callable[[PreciseTableBatch], BoolArray] | None,
) -> tuple[Metric, Metric]:
    """Return the metrics of two models, each given as a name, a title and a `fit` argument."""
    name, title = f"{first[0]}-{second[0]}", f"{first[1]} and {second[1]}"
    models = first[2], second[2]

    def compute_opposed_weight(tables: TableBatch) -> FloatArray:
        weights = np.array([tables.fit(model).weights.T for model in models])
        return np.asarray((np.abs(weights).min(axis=0) * (weights.prod(axis=0) < 0)).max(axis=0))

    return (
        Metric(
            f"{name}-responses",
            f"The responses of {title} differ",
            _RESPONSE_GAP,
            lambda tables: _compute_distance(*map(tables.fit, models)),
            (EQUALITY_TOLERANCE, 0.01, 0.1),
            premise,
        ),
        Metric(
            f"{name}-signs",
            f"A weight has opposite signs in {title}",
            "smaller weight",
            compute_opposed_weight,
            (EQUALITY_TOLERANCE, 0.1),
            premise,
        ),
    )
