"""Mutation testing of the published values: `python -m oddsproof.ledger.mutation [CLAIM ...]`.

A mutant replaces some of the values that a claim states. The claim detects it if its check, run
again in full, has another verdict or a new difference. No mutant depends on a tolerance or on a
recomputed value. Simulations are cached, so each one runs once.
"""

import argparse
import random
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from itertools import combinations

from oddsproof.common.errors import InputError
from oddsproof.evidence import Claim, Finding, RunConfig, Verdict
from oddsproof.ledger.entry import Entry
from oddsproof.ledger.runner import check_claim
from oddsproof.ledger.selection import select_claims
from oddsproof.reproductions.printed import CellText, intercept_values, parse_decimal

MIN_DETECTED_FRACTION = 0.95
MAX_MUTANTS_PER_OPERATOR = 10
# An exchange of values that are all closer than this could be noise, so it is no mutant.
MIN_RELATIVE_CHANGE = Decimal("0.1")

# The CSV fields whose levels a printed table sets side by side.
_COLUMN_FIELDS = ("set", "condition", "column", "model", "operator")
_NUMERIC_VERDICTS = (Verdict.REPRODUCED, Verdict.REFUTED, Verdict.UNCHECKABLE)

type Mutant = Sequence[tuple[str, str]]
"""Pairs of a published text and its replacement."""


@dataclass(frozen=True)
class MutantResult:
    operator: str
    mutant: Mutant
    is_detected: bool


def flip_sign(text: str) -> Iterator[str]:
    """Negate a value, or reverse a bound. Any other change could leave a bound true."""
    if _is_bound(text):
        yield text.translate(str.maketrans("<>", "><"))
    elif value := parse_decimal(text):
        yield str(-value)


def shift_decimal_point(text: str) -> Iterator[str]:
    if not _is_bound(text) and (value := parse_decimal(text)):
        yield from (str(value.scaleb(exponent)) for exponent in (1, -1))


def change_digit(position: int, text: str) -> Iterator[str]:
    """Add and subtract 2 at a significant digit; `position` 0 is the first. No digit carries."""
    sign, digits, exponent = parse_decimal(text).as_tuple()
    if _is_bound(text) or position >= len(digits):
        return
    for digit in (digits[position] - 2, digits[position] + 2):
        if (position == 0) <= digit <= 9:
            yield str(
                Decimal((sign, (*digits[:position], digit, *digits[position + 1 :]), int(exponent)))
            )


def exchange_columns(texts: Sequence[str]) -> Iterator[Mutant]:
    """Exchange two columns of a table, or two values in the prose."""
    texts = [text for text in texts if not _is_bound(text)]
    cells = [text for text in texts if isinstance(text, CellText) and _get_table(text)]
    pairs: list[tuple[Sequence[str], Sequence[str]]] = []
    pairs += combinations(([text] for text in texts if not _get_table(text)), 2)
    columns = _group_cells(cells, lambda cell: (cell.column, *cell.row.cells))
    for column in columns:
        for name in column[0].row.cells:
            other = [cell.row[name] for cell in column]
            if all(re.fullmatch(r"-?[\d.]+", text) for text in other) and "." in "".join(other):
                pairs.append((column, other))
        for field in _COLUMN_FIELDS:
            pairs += combinations(_group_cells(column, partial(_get_field, field)), 2)
    for first, second in pairs:
        if len(first) == len(second) and any(map(_differ_widely, first, second, strict=True)):
            yield [*zip(first, second, strict=True), *zip(second, first, strict=True)]


def _mutate_values(
    mutate: Callable[[str], Iterator[str]], texts: Sequence[str]
) -> Iterator[Mutant]:
    return ([(text, replacement)] for text in texts for replacement in mutate(text))


OPERATORS: dict[str, Callable[[Sequence[str]], Iterator[Mutant]]] = {
    "sign": partial(_mutate_values, flip_sign),
    "tenfold": partial(_mutate_values, shift_decimal_point),
    "exchange": exchange_columns,
    "first digit": partial(_mutate_values, partial(change_digit, 0)),
    "second digit": partial(_mutate_values, partial(change_digit, 1)),
}
# A change of 2% to 20% is often within the noise of a simulation, so it has no goal.
_UNSCORED_OPERATOR = "second digit"


def list_stated_values(claim: Claim, config: RunConfig) -> list[str]:
    """Return the values that `claim` reads from the prose or from its own table.

    The cells of other tables are only its inputs, and are mutated under those tables' claims.
    """
    texts: dict[Hashable, str] = {}
    with intercept_values(lambda text: texts.setdefault(_get_key(text), text)):
        check_claim(claim, config)
    work, item, *_ = claim.id.split("/")
    own_table = item.replace("table-", "paper-" if work == "paper" else "")
    return [text for text in texts.values() if text and _get_table(text) in ("", own_table)]


def run_mutants(
    claim: Claim, config: RunConfig, max_count: int = MAX_MUTANTS_PER_OPERATOR
) -> list[MutantResult]:
    """Check `claim` under a seeded sample of at most `max_count` mutants for each operator."""
    # The first run fills the caches, so that neither a record nor a mutant reaches a simulation.
    baseline = Entry(claim, check_claim(claim, config))
    if baseline.is_changed:
        raise InputError(f"before any mutation, {claim.id} {baseline.change_description}")
    # A value that is already wrong stays wrong, so there is nothing to detect.
    errata = {name.rpartition(" = ")[2] for name in baseline.finding.differences}
    texts = [text for text in list_stated_values(claim, config) if text not in errata]
    generator = random.Random(config.derive_seed(claim.id))
    results = []
    for name, operator in OPERATORS.items():
        mutants = list(operator(texts))
        for mutant in generator.sample(mutants, min(max_count, len(mutants))):
            finding = check_mutant(claim, config, mutant)
            is_detected = finding.verdict is not baseline.verdict or not (
                set(finding.differences) <= set(baseline.finding.differences)
            )
            results.append(MutantResult(name, mutant, is_detected))
    return results


def apply_mutant(mutant: Mutant) -> AbstractContextManager[None]:
    replacements = {_get_key(text): replacement for text, replacement in mutant}
    return intercept_values(lambda text: replacements.get(_get_key(text), text))


def check_mutant(claim: Claim, config: RunConfig, mutant: Mutant) -> Finding:
    with apply_mutant(mutant):
        return check_claim(claim, config)


def report_mutants(
    claims: Iterable[Claim], config: RunConfig, max_count: int, show_missed: bool = False
) -> bool:
    """Print the fraction that each claim detects, and return whether the goals are met."""
    all_results: list[MutantResult] = []
    insensitive_ids, qualitative_count = [], 0
    for claim in (claim for claim in claims if claim.on_record in _NUMERIC_VERDICTS):
        results = run_mutants(claim, config, max_count)
        if scored := _select_scored(results):
            print(f"{_format_fraction(scored)}  {claim.on_record:<11}  {claim.id}", flush=True)
        for result in scored if show_missed else ():
            if not result.is_detected:
                print(f"    missed {result.operator}: {_describe_mutant(result.mutant)}")
        if claim.on_record is not Verdict.UNCHECKABLE:  # which confirms no value
            all_results += results
        if claim.on_record is Verdict.REPRODUCED:
            qualitative_count += not scored
            if scored and not any(result.is_detected for result in scored):
                insensitive_ids.append(claim.id)

    print()
    for name in OPERATORS:
        results = [result for result in all_results if result.operator == name]
        note = " (may be within the noise; not in the total)" if name == _UNSCORED_OPERATOR else ""
        print(f"{_format_fraction(results)}  {name}{note}")
    scored = _select_scored(all_results)
    print(f"{_format_fraction(scored)}  total; the goal is {MIN_DETECTED_FRACTION:.0%}")
    print(f"Reproduced claims that state no value to mutate: {qualitative_count}")
    print(f"Reproduced claims that detect no mutant: {', '.join(insensitive_ids) or 'none'}")
    detected_count = sum(result.is_detected for result in scored)
    return detected_count >= MIN_DETECTED_FRACTION * len(scored) and not insensitive_ids


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description="Report the mutants that each claim detects.")
    parser.add_argument("claims", nargs="*", help="select claims, as for `oddsproof verify`")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--mutants", type=int, default=MAX_MUTANTS_PER_OPERATOR, help="for each claim and operator"
    )
    parser.add_argument("--missed", action="store_true", help="list the undetected mutants")
    arguments = parser.parse_args(argv)
    if arguments.mutants < 1:
        parser.error(f"--mutants must be at least 1, got {arguments.mutants}")
    try:
        claims, config = select_claims(arguments.claims), RunConfig(arguments.seed)
        return 0 if report_mutants(claims, config, arguments.mutants, arguments.missed) else 1
    except InputError as error:
        parser.error(str(error))


def _get_key(text: str) -> Hashable:
    """Identify a cell by its origin, and a value written in a claim by its text."""
    return (id(text.row), text.column) if isinstance(text, CellText) else text


def _get_field(field: str, text: str) -> str:
    return text.row.cells.get(field, "") if isinstance(text, CellText) else ""


def _get_table(text: str) -> str:
    return _get_field("table", text)


def _is_bound(text: str) -> bool:
    return text.startswith(("<", ">"))


def _differ_widely(first: str, second: str) -> bool:
    x, y = parse_decimal(first), parse_decimal(second)
    return abs(x - y) > MIN_RELATIVE_CHANGE * max(abs(x), abs(y))


def _group_cells(
    cells: Iterable[CellText], key: Callable[[CellText], Hashable]
) -> list[list[CellText]]:
    groups = defaultdict(list)
    for cell in cells:
        groups[key(cell)].append(cell)
    return list(groups.values())


def _select_scored(results: Iterable[MutantResult]) -> list[MutantResult]:
    return [result for result in results if result.operator != _UNSCORED_OPERATOR]


def _format_fraction(results: Sequence[MutantResult]) -> str:
    count = sum(result.is_detected for result in results)
    percentage = f"{count / len(results):.1%}" if results else ""
    return f"{percentage:>6} {count:>5}/{len(results):<5}"


def _describe_mutant(mutant: Mutant) -> str:
    changes = [f"{text} -> {replacement}" for text, replacement in mutant]
    return ", ".join(changes[:4]) + (", ..." if len(changes) > 4 else "")


if __name__ == "__main__":
    raise SystemExit(main())
