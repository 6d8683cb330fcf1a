"""Remarks on a prediction. Each function returns an empty value if it has nothing to report."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from oddsproof.analysis.formatting import format_number
from oddsproof.common.formatting import format_count, join_words
from oddsproof.perceptron.fit import Fit
from oddsproof.perceptron.metrics import GTest
from oddsproof.perceptron.table import Table

_MIN_SIGNED_WEIGHT = 1e-6  # a smaller weight is the solver's error
_MIN_TRIALS_PER_CELL = 5  # the usual condition for a chi-squared approximation


def describe_missing_weights(fits: Mapping[str, Fit]) -> list[str]:
    """Return each distinct note, with the models that have it."""
    titles_by_note = defaultdict(list)
    for title, fit in fits.items():
        if fit.note:
            titles_by_note[fit.note].append(title)
    return [f"[{', '.join(titles)}] {note}" for note, titles in titles_by_note.items()]


def describe_ends(table: Table, fit: Fit) -> str:
    ends = "; or at ".join(_format_parameters(table, end) for end in fit.ends)
    return ends and f"Given long enough, networks end at {ends}."


def describe_exclusive_cues(table: Table) -> list[str]:
    """Report the groups of undeclared cues that are never present together."""
    columns = [columns[0] for columns in table.variable_columns if len(columns) == 1]
    is_cooccurring = (table.design.T @ table.design)[1:, 1:] > 0
    groups: list[list[int]] = []
    for column in columns:
        if is_cooccurring[column, column]:
            group = next((g for g in groups if not is_cooccurring[column, g].any()), None)
            groups.append([column]) if group is None else group.append(column)
    names = [[table.cues[column] for column in group] for group in groups if len(group) > 1]
    return [
        f"{join_words(cues)} are never present together, and naive Bayes and G treat them as "
        "separate cues. If they are the categories of one variable, declare it with "
        f"--variable NAME={','.join(cues)}."
        for cues in names
    ]


def describe_sign_changes(table: Table, fits: Mapping[str, Fit]) -> list[str]:
    remarks = []
    for index, cue in enumerate(table.cues, start=1):
        weights = {title: fit.determined[index] or 0 for title, fit in fits.items()}
        positive, negative = (
            [
                f"{title} ({format_number(weight)})"
                for title, weight in weights.items()
                if sign * weight > _MIN_SIGNED_WEIGHT
            ]
            for sign in (1, -1)
        )
        if positive and negative:
            remarks.append(
                f"The weight of {cue} changes sign: it is positive for {join_words(positive)}, "
                f"and negative for {join_words(negative)}."
            )
    return remarks


def describe_better_equilibrium(table: Table, fit: Fit, loss: float, reached_loss: float) -> str:
    return (
        "Training from small weights misses a better equilibrium, at "
        f"{_format_parameters(table, fit)}. The rule's loss there is {format_number(loss)}, "
        f"against {format_number(reached_loss)}."
    )


def describe_g_test(table: Table, test: GTest) -> str:
    noun = "variables" if table.variables else "cues"
    if not test.degrees_of_freedom:
        return f"G = 0 on 0 degrees of freedom (p = 1): no two {noun} vary under the same outcome."
    p_value = "p < 1e-300" if test.p_value < 1e-300 else f"p = {test.p_value:.3g}"
    cell_count = 2 * np.prod([len(columns) + 1.0 for columns in table.variable_columns])
    caveat = ""
    if not table.has_integer_counts:
        caveat = " The counts are weights, not independent trials, so do not rely on the p-value."
    elif table.presented.sum() / cell_count < _MIN_TRIALS_PER_CELL:
        caveat = f" With under {_MIN_TRIALS_PER_CELL} trials a cell, do not rely on the p-value."
    return (
        f"G = {format_number(test.g)} on {format_count(test.degrees_of_freedom, 'degree')} of "
        f"freedom ({p_value}), for independence of the {noun} given the outcome.{caveat}"
    )


def describe_error_bounds(
    squared_error: float, deviance: float, g: float, *, is_regression: bool
) -> str:
    """State the two proved bounds, and compare the perceptron's `squared_error` with them."""
    if is_regression:
        comparison = "The first bound is this perceptron's too."
    else:
        exceeded_count = sum(squared_error > x / 4 + 1e-9 * (1 + x) for x in (deviance, g))
        relation = ("is within both", "exceeds the first", "exceeds both")[exceeded_count]
        comparison = (
            "Neither bound holds in general for this perceptron; here its squared error, "
            f"{format_number(squared_error)}, {relation}."
        )
    return (
        f"The squared error is at most deviance/4 = {format_number(deviance / 4)} for logistic "
        f"regression, and at most G/4 = {format_number(g / 4)} for naive Bayes. {comparison}"
    )


def _format_parameters(table: Table, fit: Fit) -> str:
    pairs = zip(["bias", *table.cues], fit.determined, strict=True)
    return ", ".join(f"{name} = {format_number(value)}" for name, value in pairs)
