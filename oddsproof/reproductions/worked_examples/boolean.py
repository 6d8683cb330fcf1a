"""The published values of Chapter 4: perceptrons on the 16 uncertain Boolean operators."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from oddsproof.common.arrays import FloatArray
from oddsproof.evidence import Finding, RunConfig
from oddsproof.perceptron.bayes import compute_cue_cells, naive_bayes
from oddsproof.perceptron.metrics import compute_independence_test
from oddsproof.perceptron.table import Table
from oddsproof.perceptron.training import train_many
from oddsproof.reproductions import printed
from oddsproof.reproductions.comparison import (
    Comparison,
    assign_cause,
    compare_value,
    estimate_from_rounded,
    estimate_from_simulation,
    evaluate_comparisons,
    require_rejection,
)
from oddsproof.reproductions.findings import append_summary, make_boolean_finding
from oddsproof.reproductions.statistics import compute_correlation

PRESENTED_COUNT, REWARDS_IF_FALSE, REWARDS_IF_TRUE = 10, 3, 7
_TABLE_4_2_METHOD = "the responses of Table 4-2, given their rounding"
_OPERATOR_LABELS = {"x": "X", "and": "AND", "xor": "XOR"}


@cache
def _read_operator_tables() -> dict[str, Table]:
    """Build a training set for each operator of Table 4-1."""
    rewarded_counts: dict[str, list[int]] = {}
    for row in printed.read_rows("boolean_operators"):
        count = REWARDS_IF_TRUE if row["result"] == "1" else REWARDS_IF_FALSE
        rewarded_counts.setdefault(row["operator"], []).append(count)
    return {
        name: Table.of(PRESENTED_COUNT, counts, ("X", "Y"))
        for name, counts in rewarded_counts.items()
    }


@cache
def train_responses(run: RunConfig) -> dict[str, FloatArray]:
    """Train as in Section 4.2.2; return each operator's responses, as (networks, patterns)."""
    ensembles = train_many(
        list(_read_operator_tables().values()),
        networks=96,
        epochs=1000,
        learning_rate=0.1,
        seed=run.derive_seed("boolean"),
    )
    return {
        name: ensemble.responses
        for name, ensemble in zip(_read_operator_tables(), ensembles, strict=True)
    }


def _compare_response_table(
    run: RunConfig, table_number: str, column: str, model: Callable[[Table], FloatArray]
) -> Finding:
    comparisons, controls = [], []
    for row in printed.read_rows("boolean_responses", table=table_number):
        name, pattern = row["operator"], int(row["x"] + row["y"], 2)
        label = f"{row['label']} at {row['x']}{row['y']}"
        table = _read_operator_tables()[name]
        expected = model(table)[pattern]
        learned = estimate_from_simulation(train_responses(run)[name][:, pattern])
        comparisons += [
            compare_value(f"{label}, {column.replace('_', ' ')}", row.get_value(column), expected),
            compare_value(f"{label}, perceptron", row.get_value("perceptron"), learned),
        ]
        controls.append((naive_bayes(table).responses[pattern], learned))
    finding = evaluate_comparisons(
        f"Table {table_number}", comparisons, "the training sets and retrained networks"
    )
    return require_rejection(finding, controls, "naive Bayes")


def compare_table_4_2(run: RunConfig) -> Finding:
    return _compare_response_table(run, "4-2", "p_reward", lambda table: table.observed)


def compare_table_4_10(run: RunConfig) -> Finding:
    return _compare_response_table(
        run, "4-10", "naive_bayes", lambda table: naive_bayes(table).responses
    )


def _compute_count(row: printed.Row, flip_cues: bool = False, operator: str = "") -> int:
    """Compute the expected count of a cell or margin of Tables 4-4 to 4-6."""
    table = _read_operator_tables()[operator or row["operator"]]
    counts = (table.rewarded if row["reward"] == "1" else table.unrewarded).reshape(2, 2)
    x, y = (slice(None) if row[cue] == "sum" else int(row[cue]) for cue in "xy")
    return int(np.sum((np.flip(counts) if flip_cues else counts)[x, y]))


def compare_count_table(table_number: str, run: RunConfig) -> Finding:
    rows = printed.read_rows("boolean_counts", table=table_number)
    previous_table = {"4-6": "4-5"}.get(table_number)
    is_copy = previous_table and printed.read_values(
        "boolean_counts", "count", table=previous_table
    ) == [row.get_value("count") for row in rows]
    comparisons = []
    for row in rows:
        cues = [{"1": cue, "0": f"~{cue}"}.get(row[cue.lower()]) for cue in "XY"]
        outcome = "R" if row["reward"] == "1" else "~R"
        label = f"N({' & '.join(filter(None, [*cues, outcome]))})"
        candidate_causes = {
            "the rows and columns are in reverse order": _compute_count(row, flip_cues=True),
            "a sum left over from Table 4-4": _compute_count(row, operator="x"),
        }
        comparisons.append(
            compare_value(label, row.get_value("count"), _compute_count(row), candidate_causes)
        )
    if is_copy:
        comparisons = assign_cause(comparisons, f"the table repeats Table {previous_table}")
    return evaluate_comparisons(f"Table {table_number}", comparisons, "the operator's training set")


def compare_g_values(run: RunConfig) -> Finding:
    g_values = {
        name: compute_independence_test(table).g for name, table in _read_operator_tables().items()
    }
    published_values = {"x": "0.00", "and": "1.61", "xor": "6.58"}
    comparisons = [
        compare_value(f"G of {_OPERATOR_LABELS[name]}", text, g_values[name])
        for name, text in published_values.items()
    ]
    return evaluate_comparisons("G in Section 4.3.1", comparisons)


def _compute_independence_row(table: Table) -> dict[str, float]:
    reward_count = table.rewarded.sum()
    p_x, p_y = compute_cue_cells(table).a / reward_count
    p_xy = table.rewarded[-1] / reward_count
    return {
        "P(X | H)": p_x,
        "P(Y | H)": p_y,
        "product": p_x * p_y,
        "P(X & Y | H)": p_xy,
        "independent": float(np.isclose(p_x * p_y, p_xy)),
        "G": compute_independence_test(table).g,
    }


def compare_table_4_11(run: RunConfig) -> Finding:
    columns = ("p_x_given_h", "p_y_given_h", "product", "p_xy_given_h", "independent", "g")
    swapped_headings = {"P(X | H)": "P(Y | H)", "P(Y | H)": "P(X | H)"}
    rows = printed.read_rows("boolean_independence")
    labels = {row["operator"]: row["label"] for row in printed.read_rows("boolean_responses")}
    comparisons: list[Comparison] = []
    for row in rows:
        expected = _compute_independence_row(_read_operator_tables()[row["operator"]])
        duplicates = [
            labels[other_row["operator"]]
            for other_row in rows
            if other_row is not row
            and all(other_row[column] == row[column] for column in columns[:4])
        ]
        for column, (heading, value) in zip(columns, expected.items(), strict=True):
            candidate_causes = {
                "the columns for X and Y are exchanged": expected[
                    swapped_headings.get(heading, heading)
                ],
                **{
                    f"the row repeats that of {duplicate}": row.get_value(column).value
                    for duplicate in duplicates[:1]
                },
            }
            label = f"{labels[row['operator']]}, {heading}"
            comparisons.append(compare_value(label, row.get_value(column), value, candidate_causes))
    return evaluate_comparisons("Table 4-11", comparisons, "the training sets")


def _list_dependent_operators() -> list[str]:
    return [
        name
        for name, table in _read_operator_tables().items()
        if compute_independence_test(table).g > 1e-9
    ]


def _concatenate_responses(run: RunConfig, names: Sequence[str]) -> FloatArray:
    return np.hstack([train_responses(run)[name] for name in names])


def compare_learned_operators(run: RunConfig) -> Finding:
    max_errors = {
        name: float(np.abs(train_responses(run)[name].mean(axis=0) - table.observed).max())
        for name, table in _read_operator_tables().items()
    }
    tolerance = 0.005  # exact to 2 decimals
    learned = {name for name, max_error in max_errors.items() if max_error < tolerance}
    independent = set(_read_operator_tables()) - set(_list_dependent_operators())
    comparisons = [
        compare_value("operators learned", "6", len(learned)),
        compare_value("of those, conditionally independent", "6", len(learned & independent)),
    ]
    return evaluate_comparisons("Section 4.2.2", comparisons, "retrained networks")


def _read_published_responses(names: Sequence[str]) -> list[printed.PublishedValue]:
    return [
        published
        for name in names
        for published in printed.read_values(
            "boolean_responses", "perceptron", table="4-2", operator=name
        )
    ]


def compare_fit_correlation(run: RunConfig) -> Finding:
    observed = np.concatenate(
        [_read_operator_tables()[name].observed for name in _list_dependent_operators()]
    )
    estimate = estimate_from_rounded(
        lambda values: compute_correlation(values, observed),
        _read_published_responses(_list_dependent_operators()),
    )
    finding = evaluate_comparisons(
        "Section 4.2.2", [compare_value("correlation", "0.798", estimate)], _TABLE_4_2_METHOD
    )
    retrained_correlation = compute_correlation(
        _concatenate_responses(run, _list_dependent_operators()), observed
    ).mean()
    return append_summary(
        finding,
        f"The agreement is marginal: those responses give {estimate.value:.3f} as printed, "
        f"and retrained networks give {retrained_correlation:.3f}.",
    )


def compare_naive_bayes_correlation(run: RunConfig) -> Finding:
    estimates = np.concatenate(
        [naive_bayes(table).responses for table in _read_operator_tables().values()]
    )
    estimate = estimate_from_simulation(
        compute_correlation(_concatenate_responses(run, list(_read_operator_tables())), estimates)
    )
    finding = evaluate_comparisons(
        "Section 4.3.4", [compare_value("correlation", "0.9975", estimate)], "retrained networks"
    )
    return require_rejection(finding, [(1.0, estimate)], "naive Bayes")


def compare_g_with_error(run: RunConfig) -> Finding:
    """Compare Section 4.3.4, with squared errors taken from Table 4-2 as the text does."""
    g_values = {
        name: compute_independence_test(table).g for name, table in _read_operator_tables().items()
    }
    observed = np.array([table.observed for table in _read_operator_tables().values()])
    responses = _read_published_responses(list(_read_operator_tables()))

    def compute_errors(values: FloatArray) -> dict[str, float]:
        return dict(
            zip(g_values, ((values.reshape(-1, 4) - observed) ** 2).sum(axis=1), strict=True)
        )

    def compare_operator(
        name: str, published_error: str, published_difference: str
    ) -> list[Comparison]:
        row = _compute_independence_row(_read_operator_tables()[name])
        estimate = estimate_from_rounded(lambda values: compute_errors(values)[name], responses)
        return [
            compare_value(f"{_OPERATOR_LABELS[name]}, squared error", published_error, estimate),
            compare_value(
                f"{_OPERATOR_LABELS[name]}, squared difference",
                published_difference,
                (row["product"] - row["P(X & Y | H)"]) ** 2,
            ),
        ]

    correlation = estimate_from_rounded(
        lambda values: compute_correlation(
            list(compute_errors(values).values()), list(g_values.values())
        ),
        responses,
    )
    comparisons = [
        compare_value("correlation of G and error", "0.998", correlation),
        *compare_operator("and", "0.03", "0.002"),
        *compare_operator("xor", "0.16", "0.01"),
        compare_value("G of XOR over G of AND", "4", g_values["xor"] / g_values["and"]),
    ]
    return evaluate_comparisons("Section 4.3.4", comparisons, _TABLE_4_2_METHOD)


def check_error_increases_with_g(run: RunConfig) -> Finding:
    errors_by_g = defaultdict(list)
    for name, table in _read_operator_tables().items():
        squared_errors = ((train_responses(run)[name] - table.observed) ** 2).sum(axis=1)
        errors_by_g[round(compute_independence_test(table).g, 2)].append(squared_errors.mean())
    groups = sorted(errors_by_g.items())
    description = "; ".join(f"{np.mean(errors):.3f} at G = {g:.2f}" for g, errors in groups)
    return make_boolean_finding(
        all(max(lower) < min(higher) for (_, lower), (_, higher) in pairwise(groups)),
        f"The mean squared errors of retrained networks are {description}. Section 5.1.1 makes "
        "this a general law (book/section-5.1.1/g-monotone).",
    )
