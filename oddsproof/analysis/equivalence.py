"""Whether the book's equivalence holds for one table, and why."""

from dataclasses import dataclass

import numpy as np

from oddsproof.analysis.formatting import format_number
from oddsproof.analysis.procedure import Procedure
from oddsproof.common.arrays import FloatArray
from oddsproof.perceptron.fit import Fit, Outcome
from oddsproof.perceptron.metrics import GTest
from oddsproof.perceptron.rules import find_equivalent_builtin
from oddsproof.perceptron.table import Table

LOG_ODDS_TOLERANCE = 1e-6  # far above the solver's error; log odds make rare rewards count too
G_TOLERANCE = 1e-9  # a smaller G is rounding error
MAX_NEGLIGIBLE_GAP = 0.01  # few experiments could detect a smaller difference in a response


@dataclass(frozen=True)
class Equivalence:
    """The perceptron's responses at its equilibrium, against those of the two models."""

    is_naive_bayes: bool
    is_logistic_regression: bool
    gap_to_naive_bayes: float
    gap_to_logistic_regression: float
    explanation: str

    @property
    def holds(self) -> bool:
        return self.is_naive_bayes and self.is_logistic_regression


def assess_equivalence(
    table: Table, procedure: Procedure, naive: Fit, regression: Fit, perceptron: Fit, test: GTest
) -> Equivalence:
    models = {"naive Bayes": naive, "logistic regression": regression}
    ends = perceptron.ends or (perceptron,)
    gaps: dict[str, FloatArray] = {
        name: np.abs(np.array([end.responses for end in ends]) - fit.responses).max(axis=0)
        for name, fit in models.items()
    }
    is_equal = {
        name: all(_is_close(end.responses, fit.responses) for end in ends)
        for name, fit in models.items()
    }
    if all(is_equal.values()):
        sentences = _explain_agreement(table, procedure, naive, perceptron, test)
    else:
        clauses = [
            f"responds as {name} does"
            if is_equal[name]
            else f"is up to {format_number(gap.max())} from {name} "
            f"(pattern {table.format_pattern(gap.argmax())})"
            for name, gap in gaps.items()
        ]
        is_negligible = max(gap.max() for gap in gaps.values()) < MAX_NEGLIGIBLE_GAP
        verdict = (
            "does not hold exactly, though the responses are close"
            if is_negligible
            else "does not hold"
        )
        sentences = [
            f"The book's equivalence {verdict}: on this table the perceptron",
            f"{', and '.join(clauses)}.",
            _explain_naive_bayes_gap(table, naive, test),
            _explain_regression_gap(
                table, procedure, regression, perceptron, is_equal["logistic regression"]
            ),
        ]
    largest = (float(gap.max()) for gap in gaps.values())
    return Equivalence(
        is_equal["naive Bayes"],
        is_equal["logistic regression"],
        next(largest),
        next(largest),
        " ".join(filter(None, sentences)),
    )


def _is_close(actual: FloatArray, expected: FloatArray) -> bool:
    slope = np.abs(expected * (1 - expected))
    return bool((np.abs(actual - expected) <= LOG_ODDS_TOLERANCE * slope + 1e-14).all())


def _explain_agreement(
    table: Table, procedure: Procedure, naive: Fit, perceptron: Fit, test: GTest
) -> list[str]:
    if len(table.variable_columns) == 1:
        noun = "variable" if table.variables else "cue"
        reason = f"With one {noun}, all three give the observed rates."
    elif _is_close(naive.responses, table.observed):
        because = ", since the cues are independent given the outcome (G = 0)"
        reason = f"All three give the observed rates{because * (test.g < G_TOLERANCE)}."
    else:
        reason = (
            "They agree although the cues are dependent, and all three miss the observed rates."
        )
    if not procedure.rule.activation.is_logistic:
        scope, caveat = " for the responses", "This unit's weights are not log odds ratios."
    elif not (naive.finite and perceptron.finite):
        scope, caveat = " for the responses", "Not all the weights have a unique finite value."
    else:
        scope = caveat = ""
    return [
        f"The book's equivalence holds{scope}: on this table the perceptron responds as naive "
        "Bayes and logistic regression do.",
        reason,
        caveat,
    ]


def _explain_naive_bayes_gap(table: Table, naive: Fit, test: GTest) -> str:
    if _is_close(naive.responses, table.observed):
        return ""
    return (
        "Naive Bayes assumes that the cues are independent given the outcome, and in these counts "
        f"they are not (G = {format_number(test.g)})."
    )


def _explain_regression_gap(
    table: Table, procedure: Procedure, regression: Fit, perceptron: Fit, is_equal: bool
) -> str:
    additive = _is_close(regression.responses, table.observed)
    if procedure.is_regression:
        return "The delta rule is logistic regression on every table."
    if procedure.variant.changes_equilibrium or not find_equivalent_builtin(procedure.rule):
        return ""  # the explanations below are proved for the built-in rules only
    if procedure.rule.activation.is_linear:
        return (
            "This rule has a linear unit: it fits the rates by least squares, not their log odds."
        )
    if is_equal:
        if regression.outcome is Outcome.NO_FINITE_WEIGHTS:
            return "The perceptron fits every rate in the limit, as its weights grow." * additive
        return "The log odds are additive, so the perceptron fits every rate." * additive
    if perceptron.outcome is Outcome.DEPENDS_ON_START:
        return "Logistic regression has one best fit, while this rule's depends on its start."
    if additive:
        return "Logistic regression fits every rate, but from small weights this rule does not."
    return (
        "The log odds are not additive, so no weights fit every rate, and this rule distributes "
        "the error differently from logistic regression."
    )
