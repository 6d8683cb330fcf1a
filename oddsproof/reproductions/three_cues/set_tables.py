"""Check each kind of table that has one column for each of the five training sets."""

from collections.abc import Iterator, Sequence
from itertools import chain

from oddsproof.common.arrays import FloatArray
from oddsproof.evidence import Finding, RunConfig
from oddsproof.reproductions import printed
from oddsproof.reproductions.comparison import (
    Comparison,
    Estimate,
    assign_cause,
    compare_value,
    estimate_binomial,
    evaluate_comparisons,
)
from oddsproof.reproductions.environments import NETWORKS_PER_CONDITION, TITLES
from oddsproof.reproductions.statistics import compute_standard_error
from oddsproof.reproductions.three_cues.mean_columns import (
    CHOICES,
    PATTERNS,
    RESPONSES,
    TERMS,
    WEIGHTS,
    compare_column,
    estimate_choice_correlations,
    estimate_choice_totals,
    estimate_response_fits,
    estimate_weight_fits,
)
from oddsproof.reproductions.three_cues.simulations import (
    ENVIRONMENTS,
    PRESENTED,
    SET_NUMBERS,
    Simulation,
    compute_set_dependences,
    fit_coefficients,
    read_reward_rates,
)

_METHOD = f"{NETWORKS_PER_CONDITION} retrained networks"
_STATISTIC_TITLES = {
    "response_r2": "R²",
    "weight_r2": "R²",
    "total_choices": "total",
    "choice_correlation": "correlation",
}


def check_training_set_table(table_id: str, run: RunConfig) -> Finding:
    """Check the expected column, and each set's rates.

    A test against the binomial distribution accepts almost any rate in 40 trials, so each rate
    must also equal the one in the table of responses, rounded to a whole number of trials.
    """
    condition = printed.read_rows("training_sets", table=table_id)[0]["condition"]
    probabilities = ENVIRONMENTS[condition].reward_probabilities
    samples = [estimate_binomial(probability, PRESENTED) for probability in probabilities]
    comparisons = compare_expected_column(table_id, probabilities)
    simulation = Simulation(condition)
    source = f"Table {simulation.read_rows('responses')[0]['table']}"
    for set_number, repeated in zip(
        SET_NUMBERS, simulation.read_columns("responses", "p_reward"), strict=True
    ):
        rates = _read_rates(table_id, set_number)
        exact_rates = (PRESENTED * printed.get_values(repeated)).round() / PRESENTED
        comparisons += [
            *compare_column(f"Set {set_number} as a random sample,", PATTERNS, rates, samples),
            *compare_column(f"Set {set_number} by {source},", PATTERNS, rates, list(exact_rates)),
        ]
    method = f"the addition rule, random samples from it, and the sets in {source}"
    return evaluate_comparisons(f"Table {table_id}", comparisons, method)


def compare_expected_column(table_id: str, probabilities: FloatArray) -> list[Comparison]:
    rates = _read_rates(table_id, "expected")
    return compare_column("Expected for", PATTERNS, rates, probabilities.tolist())


def check_response_table(table_id: str, run: RunConfig) -> Finding:
    simulation = Simulation.from_table("responses", table_id)
    columns = RESPONSES.compare_columns(run, simulation)
    fits = estimate_response_fits(run, simulation)
    comparisons = chain(
        _compare_reward_rates(simulation, "responses"),
        *columns,
        _compare_statistics(simulation, "response_r2", fits, columns),
    )
    return evaluate_comparisons(f"Table {table_id}", comparisons, _METHOD)


def check_weight_table(table_id: str, run: RunConfig) -> Finding:
    simulation = Simulation.from_table("weights", table_id)
    columns = WEIGHTS.compare_columns(run, simulation)
    fits = estimate_weight_fits(run, simulation)
    comparisons = chain(
        _compare_coefficients(table_id, simulation),
        *columns,
        _compare_statistics(simulation, "weight_r2", fits, columns),
    )
    method = f"logistic regression and {_METHOD}"
    return evaluate_comparisons(f"Table {table_id}", comparisons, method)


def check_choice_table(table_id: str, run: RunConfig) -> Finding:
    simulation = Simulation.from_table("choice_counts", table_id)
    columns = CHOICES.compare_columns(run, simulation)
    totals = estimate_choice_totals(run, simulation)
    correlations = estimate_choice_correlations(run, simulation)
    comparisons = chain(
        _compare_reward_rates(simulation, "choice_counts"),
        *columns,
        _compare_statistics(simulation, "total_choices", totals, columns),
        _compare_statistics(simulation, "choice_correlation", correlations, columns),
    )
    return evaluate_comparisons(f"Table {table_id}", comparisons, _METHOD)


def check_dependence_table(table_id: str, run: RunConfig) -> Finding:
    comparisons = []
    for row in printed.read_rows("set_statistics", table=table_id):
        g = compute_set_dependences(row["condition"])[int(row["set"]) - 1]
        label = f"{TITLES[row['condition']]}, set {row['set']}"
        comparisons.append(compare_value(label, row.get_value(), g))
    for row in printed.read_rows("condition_statistics", table=table_id):
        g_values = compute_set_dependences(row["condition"])
        name, value = {
            "g_mean": ("mean", g_values.mean()),
            "g_se": ("SE", compute_standard_error(g_values)),
        }[row["statistic"]]
        label = f"{TITLES[row['condition']]}, {name}"
        comparisons.append(compare_value(label, row.get_value(), value))
    return evaluate_comparisons(f"Table {table_id}", comparisons, "G of the printed training sets")


def _read_rates(table_id: str, set_name: int | str) -> list[printed.PublishedValue]:
    rates = printed.read_values("training_sets", "p_reward", table=table_id, set=set_name)
    return printed.align_precision(rates)


def _compare_reward_rates(simulation: Simulation, dataset: str) -> Iterator[Comparison]:
    columns = simulation.read_columns(dataset, "p_reward")
    for set_number, column, rates in zip(
        SET_NUMBERS, columns, read_reward_rates(simulation.condition), strict=True
    ):
        yield from compare_column(f"Set {set_number}, P(R) of", PATTERNS, column, rates.tolist())


def _compare_coefficients(table_id: str, simulation: Simulation) -> Iterator[Comparison]:
    columns = simulation.read_columns("weights", "logit")
    for set_number, column, coefficients in zip(
        SET_NUMBERS, columns, fit_coefficients(simulation.condition), strict=True
    ):
        values = [printed.parse_truncated_value(value.text) for value in column]
        cells = compare_column(f"Set {set_number}, regression", TERMS, values, list(coefficients))
        mismatches = [cell for cell in cells if cell.differs]
        if len(mismatches) == 1 and not mismatches[0].cause:
            filters = {"condition": simulation.condition, "set": set_number}
            rows = printed.read_rows("weights", **filters, logit=mismatches[0].printed.text)
            other_ids = dict.fromkeys(row["table"] for row in rows if row["table"] != table_id)
            suffix = f"; it recurs in Table {' and Table '.join(other_ids)}" if other_ids else ""
            cause = f"a miscopied coefficient, since the other three agree{suffix}"
            cells = assign_cause(cells, cause)
        yield from cells


def _compare_statistics(
    simulation: Simulation,
    statistic: str,
    estimates: Sequence[Estimate],
    columns: Sequence[Sequence[Comparison]],
) -> Iterator[Comparison]:
    """Compare the `statistic` under each column. A mismatch inherits its column's cause."""
    rows = simulation.read_rows("set_statistics", statistic=statistic)
    for row, estimate, column in zip(rows, estimates, columns, strict=True):
        label = f"Set {row['set']}, {_STATISTIC_TITLES[statistic]}"
        cell = compare_value(label, printed.parse_truncated_value(row["value"]), estimate)
        if cell.differs:
            filters = {key: row[key] for key in ("condition", "set", "statistic", "value")}
            copies = [
                copy for copy in printed.read_rows("set_statistics", **filters) if copy != row
            ]
            cause = f"a copy of the same cell in Table {copies[0]['table']}" if copies else ""
            if cause and cell.printed.value * estimate.value < 0:
                cause += ", whose sign is the opposite"
            (cell,) = assign_cause([cell], column[0].cause or cause)
        yield cell
