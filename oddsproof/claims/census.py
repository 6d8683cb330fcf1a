"""The laws again, on every small table."""

from collections.abc import Sequence
from functools import cache

from oddsproof.evidence import (
    Cell,
    Claim,
    EvidenceFunction,
    Finding,
    RefutationKind,
    TableExhibit,
    Verdict,
    combine_findings,
)
from oddsproof.properties.census import Census, Example, MetricSummary, census
from oddsproof.properties.census.metrics import EQUALITY_TOLERANCE
from oddsproof.properties.formatting import format_counts

_CUE_COUNT, _MAX_CELL = 2, 5
_SCOPE = f"On every two-cue table with cells up to {_MAX_CELL}"


@cache
def _run_census() -> Census:
    """Return the census. Nothing in it is random, so it is the same for every run."""
    return census(_CUE_COUNT, _MAX_CELL)


def _build_rows(label: str, example: Example | None) -> list[Sequence[Cell]]:
    return [(label, format_counts(example.table), example.value)] if example else []


def _build_finding(summary: MetricSummary, correction: str = "") -> Finding:
    """Judge the claim that no table is a case of the summary's metric."""
    metric, verdict, table_count = summary.metric, Verdict(summary.verdict), _run_census().tables
    if verdict is Verdict.REFUTED:
        outcome = f"{summary.cases:,} exceptions; the reference solver confirms the smallest"
        rows = _build_rows("smallest", summary.smallest) + _build_rows("furthest", summary.extreme)
    elif verdict is Verdict.UNKNOWN:
        outcome, rows = f"that the two solvers disagree at {format_counts(summary.disputed[0])}", []
    else:
        is_close = summary.extreme and summary.extreme.value > EQUALITY_TOLERANCE
        outcome, rows = "no exception", _build_rows("closest", summary.extreme) if is_close else []
    premise = "" if summary.tables == table_count else f" ({summary.tables:,} meet the premise)"
    return Finding(
        verdict,
        f"An exhaustive census of the {table_count:,} two-cue tables with cells from 1 to "
        f"{_MAX_CELL}{premise} finds {outcome}.",
        correction if verdict is Verdict.REFUTED else "",
        [TableExhibit(metric.statement, ("", "table", metric.quantity), rows)] if rows else [],
        {"search": "exhaustive", "tables": summary.tables, f"{metric.name} cases": summary.cases},
    )


def _make_law_evidence(*names: str) -> EvidenceFunction:
    return lambda _: combine_findings([_build_finding(_run_census().laws[name]) for name in names])


def _make_difference_evidence(name: str, correction: str) -> EvidenceFunction:
    return lambda _: _build_finding(_run_census().differences[name], correction)


CLAIMS = (
    Claim(
        "theory/census/error-bounds",
        f"{_SCOPE}, SSE ≤ D/4 ≤ G/4 for logistic regression, and SSE ≤ G/4 for naive Bayes.",
        _make_law_evidence("regression-error", "deviance", "naive-bayes-error"),
        Verdict.HELD,
    ),
    Claim(
        "theory/census/gradient-descent-bound",
        f"{_SCOPE}, SSE ≤ D/4 at the equilibrium that gradient-descent reaches. Larger tables "
        "violate it (theory/error-bound/tables).",
        _make_law_evidence("perceptron-error"),
        Verdict.HELD,
    ),
    Claim(
        "theory/census/additive-log-odds",
        f"{_SCOPE} and additive log odds, gradient-descent finds the exact fit.",
        _make_law_evidence("additive"),
        Verdict.HELD,
    ),
    Claim(
        "theory/census/conditional-independence",
        f"{_SCOPE} and conditionally independent cues, gradient-descent learns naive Bayes.",
        _make_law_evidence("independent"),
        Verdict.HELD,
    ),
    Claim(
        "theory/census/signs",
        f"{_SCOPE}, gradient-descent's weights have the signs of naive Bayes's.",
        _make_difference_evidence(
            "perceptron-naive-bayes-signs",
            "A weight measures its cue with the other held fixed, and an odds ratio with the other "
            "ignored. They agree when the cues are conditionally independent.",
        ),
        Verdict.REFUTED,
        kind=RefutationKind.CONJECTURE,
    ),
    Claim(
        "theory/census/one-equilibrium",
        f"{_SCOPE}, gradient-descent has one stable equilibrium.",
        _make_difference_evidence(
            "several-equilibria",
            "The squared error is not convex in the weights, so a table may have several. It has "
            "one if its log odds are additive, and always under delta.",
        ),
        Verdict.REFUTED,
        kind=RefutationKind.CONJECTURE,
    ),
)
