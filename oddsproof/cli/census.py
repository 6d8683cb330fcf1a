"""`oddsproof census`: check the laws on every small table."""

import argparse
from collections.abc import Iterator

from oddsproof.cli.common import (
    ExitCode,
    add_json_option,
    add_rule_option,
    combine_exit_codes,
    make_integer_parser,
    print_json,
    show_progress,
)
from oddsproof.cli.parallel import add_parallel_options
from oddsproof.common.formatting import format_count
from oddsproof.properties.census import Census, Example, MetricSummary, census, count_census_tables
from oddsproof.properties.census.metrics import EQUALITY_TOLERANCE
from oddsproof.properties.formatting import format_counts, serialize_table

_LEGEND = """\
n and r are each pattern's trials and rewards, in ascending order of patterns. SSE is the squared
error, D the deviance of logistic regression, and G the statistic for conditional independence.
Every table shown was solved again by the reference solver."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--cues",
        type=make_integer_parser(1),
        default=2,
        help="the maximum number of cues (default: %(default)s)",
    )
    parser.add_argument(
        "--cells",
        type=make_integer_parser(1),
        help="the maximum count of a cell (default: 5, or 2 with three cues)",
    )
    add_rule_option(parser)
    add_parallel_options(parser)
    add_json_option(parser)


def run(arguments: argparse.Namespace) -> ExitCode:
    max_cell = arguments.cells or (5 if arguments.cues < 3 else 2)
    count_census_tables(arguments.cues, max_cell)  # refuses before the smaller censuses run
    options = {"jobs": arguments.jobs, "scheduler": arguments.scheduler}
    results = []
    for cue_count in range(1, arguments.cues + 1):
        with show_progress(_format_title(cue_count, max_cell)) as progress:
            results.append(
                census(cue_count, max_cell, arguments.rule, on_progress=progress, **options)
            )

    if arguments.json:
        print_json(
            {
                "rule": results[0].rule.name,
                "cells": max_cell,
                "tables": sum(result.tables for result in results),
                "censuses": [_serialize_census(result) for result in results],
            }
        )
    else:
        print(*("\n".join(_format_census(result)) for result in results), _LEGEND, sep="\n\n")
    return combine_exit_codes(*map(_get_exit_code, results))


def _get_exit_code(result: Census) -> ExitCode:
    if any(law.confirmed for law in result.laws.values()):
        return ExitCode.FAILED
    summaries = (*result.laws.values(), *result.differences.values())
    return ExitCode.UNDECIDED if any(summary.disputed for summary in summaries) else ExitCode.HOLDS


def _format_title(cue_count: int, max_cell: int) -> str:
    return f"{format_count(cue_count, 'cue')}, cells from 1 to {max_cell}"


def _format_census(result: Census) -> Iterator[str]:
    title = _format_title(result.cues, result.largest_cell)
    yield f"{title}, {result.rule.name}: {format_count(result.tables, 'table')}\n"
    for law in result.laws.values():
        yield from _format_entry(law.verdict, law, _describe_law(law))
    yield ""
    differences = result.differences.values()
    if not any(summary.cases or summary.disputed for summary in differences):
        yield "The perceptron has one equilibrium, and is naive Bayes and logistic regression."
        return
    for summary in differences:
        fraction = summary.cases / max(summary.tables, 1)
        label = "<0.01%" if 0 < fraction < 1e-4 else f"{fraction:.2%}"
        yield from _format_entry(label, summary, _describe_difference(summary))


def _format_entry(label: str, summary: MetricSummary, details: Iterator[str]) -> Iterator[str]:
    disputes = (f"the two solvers disagree at {format_counts(table)}" for table in summary.disputed)
    yield f"{label:8} {summary.metric.statement}"
    yield from (f"{'':8} {line}" for line in (*details, *disputes))


def _describe_law(law: MetricSummary) -> Iterator[str]:
    table_count = format_count(law.tables, "table")
    if law.confirmed:
        confirmation = f"the reference solver confirmed {law.confirmed} of the smallest"
        yield f"violated by {law.cases:,} of {table_count}; {confirmation}"
        yield from _describe_example("smallest counterexample", law.smallest, law)
        yield from _describe_example("largest violation", law.extreme, law)
        return
    yield table_count
    if law.verdict == "held" and law.extreme and law.extreme.value > EQUALITY_TOLERANCE:
        yield from _describe_example("closest case", law.extreme, law)


def _describe_difference(summary: MetricSummary) -> Iterator[str]:
    higher_levels = zip(summary.metric.levels[1:], summary.above[1:], strict=True)
    counts = [f"{count:,} by over {level}" for level, count in higher_levels if count]
    yield "; ".join([f"{summary.cases:,} of {format_count(summary.tables, 'table')}", *counts])
    if summary.cases:
        yield from _describe_example("smallest", summary.smallest, summary)
        yield from _describe_example("furthest", summary.extreme, summary)


def _describe_example(label: str, example: Example | None, summary: MetricSummary) -> Iterator[str]:
    if example:
        value = f"{summary.metric.quantity} {example.value:.6f}"
        yield f"{label}: {format_counts(example.table)}, with {value}"


def _serialize_census(result: Census) -> dict[str, object]:
    laws = [{**_serialize_summary(law), "verdict": law.verdict} for law in result.laws.values()]
    differences = [_serialize_summary(summary) for summary in result.differences.values()]
    return {"cues": result.cues, "tables": result.tables, "laws": laws, "differences": differences}


def _serialize_summary(summary: MetricSummary) -> dict[str, object]:
    levels = zip(summary.metric.levels, summary.above, strict=True)
    return {
        "name": summary.metric.name,
        "statement": summary.metric.statement,
        "figure": summary.metric.quantity,
        "tables": summary.tables,
        "cases": summary.cases,
        "above": [{"level": level, "tables": count} for level, count in levels],
        "mean": summary.mean,
        "extreme": _serialize_example(summary.extreme),
        "smallest": _serialize_example(summary.smallest),
        "confirmed": summary.confirmed,
        "disputed": [serialize_table(table) for table in summary.disputed],
    }


def _serialize_example(example: Example | None) -> dict[str, object] | None:
    return {**serialize_table(example.table), "figure": example.value} if example else None
