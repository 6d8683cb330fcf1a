"""Messages that explain why a fit has no unique finite parameters."""

from collections.abc import Iterator

import numpy as np

from oddsproof.common.arrays import BoolArray, FloatArray
from oddsproof.common.formatting import join_words
from oddsproof.perceptron.fit import Fit
from oddsproof.perceptron.solver.linear_algebra import find_identifiable_parameters
from oddsproof.perceptron.table import Table

MAX_LISTED_PATTERNS = 4


def format_parameter_names(table: Table, is_selected: BoolArray) -> str:
    """Return, for example, "the bias and the weights of a and b"."""
    cues = [cue for cue, selected in zip(table.cues, is_selected[1:], strict=True) if selected]
    weights = [f"the weight{'s' * (len(cues) > 1)} of {join_words(cues)}"] if cues else []
    return " and ".join(["the bias"] * bool(is_selected[0]) + weights)


def describe_constant_outcome(table: Table) -> str:
    """Return a sentence if all trials or none are rewarded, and otherwise an empty string."""
    if table.rewarded.any() and table.unrewarded.any():
        return ""
    quantifier = "Every" if table.rewarded.any() else "No"
    return f"{quantifier} trial is rewarded, whatever the value of {join_words(table.cues)}."


def describe_empty_cells(table: Table) -> list[str]:
    """Return a clause for each level of a variable that has only one outcome."""
    clauses = []
    for condition, is_selected in _iterate_levels(table):
        is_rewarded = table.rewarded[is_selected].any()
        if is_rewarded != table.unrewarded[is_selected].any():
            clauses.append(f"{'every' if is_rewarded else 'no'} trial with {condition} is rewarded")
    return clauses


def describe_constant_cues(table: Table) -> list[str]:
    """Return a clause for each constant cue, and for each variable that is never at baseline."""
    columns = zip(table.cues, table.patterns.T, strict=True)
    return [f"{cue} is always {bits[0]}" for cue, bits in columns if (bits == bits[0]).all()] + [
        f"one cue of {name} is always present"
        for name, cues in table.variables.items()
        if len(cues) > 1 and not table.baselines[:, table.cues.index(cues[0])].any()
    ]


def describe_redundancy(table: Table) -> str:
    """Name the constant and the collinear cues. The result is empty if there are none."""
    is_undetermined = ~find_identifiable_parameters(table.design)
    if not is_undetermined.any():
        return ""
    causes = describe_constant_cues(table)
    is_varying = table.patterns.min(axis=0) != table.patterns.max(axis=0)
    if collinear := [
        table.cues[index] for index in np.flatnonzero(is_undetermined[1:] & is_varying)
    ]:
        causes.append(
            f"{join_words(collinear)} are collinear (one is a linear function of the rest)"
        )
    names = format_parameter_names(table, is_undetermined)
    return f"The table does not determine {names}: {'; '.join(causes)}."


def describe_divergence(table: Table, signs: FloatArray, is_identifiable: BoolArray) -> str:
    """Explain why the net inputs with nonzero `signs` diverge."""
    is_saturated = ((signs > 0) & (table.unrewarded > 0)) | ((signs < 0) & (table.rewarded > 0))
    if is_saturated.any():
        cause = (
            f"The response to {_format_patterns(table, is_saturated)} saturates, against some of "
            "the trials there: that lets the rule fit the other patterns better."
        )
    elif not (cause := describe_constant_outcome(table)):
        clauses = describe_empty_cells(table) or [
            f"the cues together predict {_format_patterns(table, signs != 0)} perfectly"
        ]
        cause = f"Separation: {'; '.join(clauses)}."
    effect = f"So there is no finite value for {format_parameter_names(table, ~is_identifiable)}."
    return f"{cause} {effect} {describe_redundancy(table)}".strip()


def describe_saddle(table: Table, first: Fit, second: Fit) -> str:
    pairs = zip(first.determined, second.determined, strict=True)
    is_different = np.array([a is None or b is None or abs(a - b) > 1e-3 for a, b in pairs])
    names = format_parameter_names(table, is_different if is_different.any() else ~is_different)
    return (
        f"The outcome depends on the start, which decides {names}: from zero weights the flow "
        "converges to a saddle, which networks leave in either direction. The responses are "
        "those of one side."
    )


def _iterate_levels(table: Table) -> Iterator[tuple[str, BoolArray]]:
    """Yield each level of each variable, as a condition and a mask of patterns."""
    for columns in table.variable_columns:
        cues = [table.cues[column] for column in columns]
        yield f"{join_words(cues)} = 0", table.baselines[:, columns[0]] == 1
        for cue, column in zip(cues, columns, strict=True):
            yield f"{cue} = 1", table.patterns[:, column] == 1


def _format_patterns(table: Table, is_selected: BoolArray) -> str:
    indices = np.flatnonzero(is_selected)
    labels = [table.format_pattern(index) for index in indices[:MAX_LISTED_PATTERNS]]
    if len(indices) > MAX_LISTED_PATTERNS:
        labels.append(f"{len(indices) - MAX_LISTED_PATTERNS:,} more")
    return f"pattern{'s' * (len(indices) > 1)} {join_words(labels)} (of {', '.join(table.cues)})"
