"""Evidence from laws, tested on generated tables or on one known table."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from oddsproof.evidence import EvidenceFunction, Finding, RunConfig, TableExhibit, Verdict
from oddsproof.perceptron.table import Table
from oddsproof.properties.formatting import format_counts, format_sides
from oddsproof.properties.law import Law
from oddsproof.properties.results import Case, LawResult
from oddsproof.properties.table_batch import TableBatch

MAX_HYPOTHESIS_EXAMPLES = 30  # of each law; a small search gives Hypothesis half as many as its own
MIN_HELD_TABLES = 10


def make_search_evidence(
    laws: Law | Sequence[Law], noun: str, *, correction: str = ""
) -> EvidenceFunction:
    """Search for a counterexample to any of `laws`. `noun` follows "Held on 100 generated"."""

    def search_laws(run: RunConfig) -> Finding:
        results = []
        for index, law in enumerate([laws] if isinstance(laws, Law) else laws):
            seed = run.derive_seed(law.id + f"/{index}" * bool(index))
            result, engine = _search_law(law, seed, run.thoroughness)
            if result.counterexample:
                origin = f"{engine} found and shrank a counterexample."
                return _build_refutation(law, result.counterexample, origin, correction)
            results.append(result)
        return _summarize_results(results, noun)

    return search_laws


def make_example_evidence(
    law: Law, presented: ArrayLike, rewarded: ArrayLike, *, correction: str
) -> EvidenceFunction:
    """Test `law` on one table that is known to be a hard case."""

    def check_table(run: RunConfig) -> Finding:
        from oddsproof.properties.search.evaluation import Evaluator

        evaluator = Evaluator(law, run.derive_seed(law.id))
        evaluator.check_by_reference(TableBatch.from_table(Table.of(presented, rewarded)).cells)
        if case := evaluator.record.counterexample:
            return _build_refutation(law, case, "A known table is a counterexample.", correction)
        return Finding(Verdict.UNKNOWN, "The one table that was tested is no counterexample.")

    return check_table


def _search_law(law: Law, seed: int, thoroughness: int) -> tuple[LawResult, str]:
    """Run Hypothesis and then the guided search. Return the result, and the last engine's name."""
    from oddsproof.properties.falsification import DEFAULT_TABLES, judge_record, search_tables
    from oddsproof.properties.search.hypothesis_engine import search_with_hypothesis

    max_tables = law.max_tables or max(DEFAULT_TABLES)
    example_count = min(max_tables // 2, MAX_HYPOTHESIS_EXAMPLES) * thoroughness
    record, engine = search_with_hypothesis(law, seed, example_count), "Hypothesis"
    if not record.counterexample:
        record.merge(search_tables(law, seed, max_tables * thoroughness, jobs=1)[0])
        engine = "A guided search"
    return judge_record(law, seed, record, exhaustive=False), engine


def _summarize_results(results: Sequence[LawResult], noun: str) -> Finding:
    from oddsproof.properties.search.evaluation import compute_closeness

    table_count = sum(result.table_count for result in results)
    if reasons := [result.reason for result in results if result.reason]:
        return Finding(Verdict.UNKNOWN, f"No counterexample was found, but {reasons[0]}.")
    cases = [result.closest for result in results if result.closest]
    if table_count < MIN_HELD_TABLES or not cases:
        return Finding(Verdict.UNKNOWN, f"Only {table_count} {noun} could be compared.")
    closest = max(
        cases, key=lambda case: float(compute_closeness(*np.array([case.left, case.right])))
    )
    summary = f"Held on {table_count:,} generated {noun}, from Hypothesis and a guided search. "
    if closest.is_tie:
        summary += "In the closest case both sides are equal within rounding."
    else:
        summary += "The closest case has {} against {}.".format(
            *format_sides(closest.left, closest.right)
        )
    for text, count in _sum_counts(result.remarks for result in results):
        summary += f" On {count:,} of them {text}."
    for reason, count in _sum_counts(result.skipped for result in results):
        summary += f" Skipped {count:,}, where {reason}."
    exhibits = list(_build_exhibits("Closest case", closest))
    return Finding(
        Verdict.HELD, summary, "", exhibits, {f"{results[0].name}.examples": table_count}
    )


def _sum_counts(counters: Iterable[Mapping[str, int]]) -> list[tuple[str, int]]:
    return sum(map(Counter, counters), Counter[str]()).most_common()


def _build_refutation(law: Law, case: Case, origin: str, correction: str) -> Finding:
    left, right = format_sides(case.left, case.right)
    violation = law.violation_format.format(left=left, right=right)
    summary = f"{origin} With {format_counts(case.table)}, {violation}."
    return Finding(
        Verdict.REFUTED, summary, correction, list(_build_exhibits("Counterexample", case))
    )


def _build_exhibits(title: str, case: Case) -> Iterator[TableExhibit]:
    from oddsproof.perceptron.metrics import compute_independence_test
    from oddsproof.perceptron.table import pack_patterns

    table, rows = case.table, pack_patterns(case.table.patterns)
    columns = {
        "pattern": table.labels,
        "presented": table.presented.tolist(),
        "rewarded": table.rewarded.tolist(),
        "observed": table.observed.tolist(),
        **{name: fit.responses[0, rows].tolist() for name, fit in case.fits.items()},
    }
    title += f", with G = {compute_independence_test(table).g:.4g}"
    yield TableExhibit(title, list(columns), list(zip(*columns.values(), strict=True)))
    if parameters := [(name, *fit.parameters[0].tolist()) for name, fit in case.fits.items()]:
        yield TableExhibit("Its bias and weights", ["", "bias", *table.cues], parameters)
