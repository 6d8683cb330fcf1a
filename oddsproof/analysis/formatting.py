"""Number formats, and the text blocks that a prediction and a training share."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from oddsproof.common.arrays import FloatArray, IntArray
from oddsproof.common.formatting import format_count
from oddsproof.evidence import TableExhibit
from oddsproof.perceptron.table import Table
from oddsproof.readers import ReadResult

MAX_LISTED_PATTERNS = 32


def format_number(value: float | None) -> str:
    """Return four decimals, or an exponent if they would hide a value above rounding error."""
    if value is None:
        return "none"
    if not math.isfinite(value):
        return "undefined" if math.isnan(value) else "infinite"
    if abs(value) >= 1e12:  # a float has no significant decimals here
        return f"{value:.4e}"
    return f"{value:.1e}" if 1e-9 < abs(value) < 5e-5 else f"{value:z,.4f}"


def get_parameter_names(table: Table) -> list[str]:
    return ["(bias)", *table.cues]


def find_most_frequent_patterns(table: Table, count: int) -> IntArray:
    """Return the indices of the `count` most often presented patterns, in ascending order."""
    return np.sort(np.argsort(-table.presented, kind="stable")[:count])


def describe_source(source: ReadResult) -> str:
    table = source.table
    trials = format_count(_round_count(table.presented.sum()), "trial")
    patterns = format_count(len(table.patterns), "pattern")
    rewarded = f"{_round_count(table.rewarded.sum()):,.15g} rewarded"
    cues = format_count(len(table.cues), "cue")
    sentences = f"{trials}, {rewarded}, in {patterns} of {cues}.", source.format_roles()
    return " ".join(filter(None, [*sentences, *source.notes]))


def tabulate_responses(table: Table, columns: Mapping[str, FloatArray]) -> TableExhibit:
    indices = find_most_frequent_patterns(table, MAX_LISTED_PATTERNS).tolist()
    is_complete = len(indices) == len(table.patterns)
    scope = "each pattern" if is_complete else f"the {len(indices)} most frequent patterns"
    rates = {"observed": table.observed, **columns}
    return TableExhibit(
        f"Responses to {scope} of {', '.join(table.cues)}",
        ["pattern", "trials", *rates],
        [
            [table.format_pattern(index), f"{_round_count(table.presented[index]):,.15g}"]
            + [format_number(column[index]) for column in rates.values()]
            for index in indices
        ],
    )


def tabulate_weights(
    table: Table, columns: Mapping[str, Sequence[str]], title: str = "Weights"
) -> TableExhibit:
    rows = zip(get_parameter_names(table), *columns.values(), strict=True)
    return TableExhibit(title, ["cue", *columns], list(rows))


def serialize_parameters(parameters: FloatArray | None) -> dict[str, object] | None:
    return None if parameters is None else {"weights": parameters[1:], "bias": parameters[0]}


def _round_count(count: float) -> float:
    """Round a weighted count to six significant digits, and never change its integer part."""
    return round(count) if count >= 1e5 else float(f"{count:.6g}")
