"""Check the values that the prose of Chapters 5 and 6 quotes from its tables."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from oddsproof.evidence import Finding, RunConfig
from oddsproof.reproductions import printed
from oddsproof.reproductions.comparison import (
    Comparison,
    Estimate,
    assign_cause,
    compare_value,
    evaluate_comparisons,
)
from oddsproof.reproductions.environments import AND, XOR
from oddsproof.reproductions.findings import make_boolean_finding
from oddsproof.reproductions.printed import PublishedValue, parse_truncated_value
from oddsproof.reproductions.three_cues.mean_columns import (
    estimate_choice_correlations,
    estimate_choice_totals,
    estimate_response_fits,
    estimate_weight_fits,
)
from oddsproof.reproductions.three_cues.set_tables import compare_expected_column
from oddsproof.reproductions.three_cues.simulations import ENVIRONMENTS, Simulation

_METHOD = "those recomputed for the table"

type QuotedRange = tuple[str, str]


class QuotedFit(NamedTuple):
    """An R², and the sets to which the text attributes it."""

    text: str
    set_numbers: Sequence[int]


def sort_estimates(estimates: Sequence[Estimate]) -> list[Estimate]:
    return sorted(estimates, key=attrgetter("value"))


def check_cue_probabilities(condition: str, cue_a: str, relation: str, run: RunConfig) -> Finding:
    """Check the probabilities that cue A and the relation of B and C are said to signal."""
    table_id = _get_training_set_table_id(condition)
    a_only, b_only, b_and_c = (
        printed.read_value(
            "training_sets", "p_reward", table=table_id, set="expected", pattern=pattern
        ).value
        for pattern in ("100", "010", "011")
    )
    relation_only, cause = max(b_only, b_and_c), "the two probabilities are exchanged"
    comparisons = [
        compare_value("probability for cue A", cue_a, a_only, {cause: relation_only}),
        compare_value("probability for B and C", relation, relation_only, {cause: a_only}),
    ]
    method = f"the expected column of Table {table_id}"
    return evaluate_comparisons("Probabilities of reward", comparisons, method)


def check_relation(condition: str, stated_name: str, cause: str, run: RunConfig) -> Finding:
    """Check that the relation `stated_name`, AND or XOR, gives the expected reward rates."""
    table_id, mismatch_counts = _get_training_set_table_id(condition), {}
    relations: dict[str, np.ufunc] = {"AND": AND, "XOR": XOR}
    for name, relation in relations.items():
        probabilities = replace(ENVIRONMENTS[condition], relation=relation).reward_probabilities
        cells = compare_expected_column(table_id, probabilities)
        mismatch_counts[name] = sum(cell.differs for cell in cells)
    actual_name = min(mismatch_counts, key=mismatch_counts.__getitem__)
    return make_boolean_finding(
        not mismatch_counts[stated_name],
        f"Of the 8 expected rates in Table {table_id}, {mismatch_counts['AND']} differ from those "
        f"of AND, and {mismatch_counts['XOR']} from those of XOR.",
        f"These sets use the {actual_name} of B and C. Likely cause: {cause}.",
    )


def check_worst_and_best_fit(
    simulation: Simulation, worst: QuotedFit, best: QuotedFit, run: RunConfig
) -> Finding:
    fits = estimate_response_fits(run, simulation)
    lowest, *_, highest = sort_estimates(fits)
    comparisons = []
    for name, quoted, extreme in (("worst", worst, lowest), ("best", best, highest)):
        set_number, actual_number = quoted.set_numbers[0], fits.index(extreme) + 1
        in_table = simulation.read_statistics("response_r2")[set_number - 1]
        correlation = Estimate(in_table.value**0.5, PublishedValue(quoted.text).rounding_error)
        candidate_causes = {
            f"r is quoted, where the table prints R² = {in_table.text}": correlation,
            f"set {set_number} is named, where set {actual_number} is the {name}": (
                fits[set_number - 1]
            ),
        }
        comparison = compare_value(f"{name} R²", quoted.text, extreme, candidate_causes)
        comparisons.append(comparison)
        if not comparison.differs:
            comparisons += [
                compare_value(f"R² of set {number}", quoted.text, fits[number - 1])
                for number in quoted.set_numbers
            ]
    return evaluate_comparisons("The worst and the best set", comparisons, _METHOD)


def check_min_weight_fit(simulation: Simulation, quoted: str, run: RunConfig) -> Finding:
    lowest = sort_estimates(estimate_weight_fits(run, simulation))[0]
    return evaluate_comparisons(
        "R² of weights with regression coefficients",
        [compare_value("lowest R²", quoted, lowest)],
        "the one recomputed for the table",
    )


def check_correlation_range(
    simulation: Simulation,
    quoted: QuotedRange,
    earlier_sections: Mapping[QuotedRange, str],
    run: RunConfig,
) -> Finding:
    """Check a range of correlations. `earlier_sections` has the ranges that it might repeat."""
    endpoints = [parse_truncated_value(text) for text in quoted]
    estimates = estimate_choice_correlations(run, simulation)
    comparisons = _compare_range("correlation", endpoints, estimates)
    if section := earlier_sections.get(quoted):
        comparisons = assign_cause(comparisons, f"the range of Section {section} is repeated")
    return evaluate_comparisons("Correlations of choices with rewards", comparisons, _METHOD)


def check_total_ranges(
    ranges_by_section: Mapping[str, tuple[Simulation, QuotedRange]], run: RunConfig
) -> Finding:
    comparisons = []
    for section, (simulation, quoted) in ranges_by_section.items():
        endpoints = [PublishedValue(text, max_rounding_error=1000) for text in quoted]
        totals = estimate_choice_totals(run, simulation)
        comparisons += _compare_range(f"total in Section {section}", endpoints, totals)
    if all(round(total.recomputed.value / total.printed.value) == 10 for total in comparisons):
        cause = "the text reads its tables' totals at a tenth of their size"
        comparisons = assign_cause(comparisons, cause)
    return evaluate_comparisons("Total choices", comparisons, "the totals of the tables")


def _get_training_set_table_id(condition: str) -> str:
    return printed.read_rows("training_sets", condition=condition)[0]["table"]


def _compare_range(
    name: str, endpoints: Sequence[PublishedValue], estimates: Sequence[Estimate]
) -> list[Comparison]:
    lowest, *_, highest = sort_estimates(estimates)
    return [
        compare_value(f"lowest {name}", endpoints[0], lowest),
        compare_value(f"highest {name}", endpoints[1], highest),
    ]
