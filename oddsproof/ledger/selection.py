"""Loading the claims, and selecting them by id or by citation."""

import difflib
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from importlib import import_module

from oddsproof.common.errors import InputError
from oddsproof.evidence import Claim
from oddsproof.ledger.locations import find_location, read_claim_rows

# In descending order of CPU time, which is the order in which the runner schedules them.
MODULES = ("theory", *(f"chapter_{number}" for number in (6, 5, 7, 4, 3, 8, 1, 2)), "paper")

_ITEM_LABEL = r"eq(?:n|uation)?|table|fig(?:ure)?"
_SECTION_LABEL = r"§|sec(?:tion)?|ch(?:apter)?"
_ITEM = re.compile(rf"({_ITEM_LABEL})[-. ]*\(?(\d+)(?:[-–.](\d+))?\)?")
_SECTION = re.compile(rf"(?:(?:{_SECTION_LABEL})[-. ]*)?(\d+(?:\.\d+)*)\.?")


@cache
def load_module_claims(module: str) -> Sequence[Claim]:
    """Return the claims of `module`, each with its rows of `claims/differences.csv`."""
    differences = defaultdict(list)
    for row in read_claim_rows("differences.csv"):
        differences[row["id"]].append(row["difference"])
    claims: Sequence[Claim] = import_module(f"oddsproof.claims.{module}").CLAIMS
    return tuple(replace(claim, differences_on_record=differences[claim.id]) for claim in claims)


def load_claims() -> list[Claim]:
    """Return every claim, in reading order."""
    claims = [claim for module in MODULES for claim in load_module_claims(module)]
    return sorted(claims, key=lambda claim: _get_sort_key(claim.id))


def select_claims(selectors: Sequence[str] = ()) -> list[Claim]:
    """Return the claims that match any of `selectors`, or all if there is none.

    A selector is a prefix of an id, or a citation: "Eq 3-14", "Table 3-1", "4.3.4", "chapter-3".
    """
    claims = load_claims()
    ids = [claim.id for claim in claims]
    selected_ids: set[str] = set()
    for selector in _join_labels(selectors):
        if not (matches := _match_ids(selector.strip().lower(), ids)):
            similar = difflib.get_close_matches(_convert_to_prefix(selector.lower()), ids, n=3)
            hint = f"did you mean {' or '.join(similar)}?" if similar else 'try "Eq 3-14" or 4.3'
            raise InputError(f"no claim matches {selector!r}; {hint}")
        selected_ids.update(matches)
    return [claim for claim in claims if claim.id in selected_ids or not selectors]


def _join_labels(arguments: Sequence[str]) -> list[str]:
    """Rejoin a citation that the shell split, such as `Eq 3-14` without quotes."""
    label = rf"(?i)(^|\0)((?:{_ITEM_LABEL}|{_SECTION_LABEL})\.?)\0"
    return re.sub(label, r"\1\2 ", "\0".join(arguments)).split("\0") if arguments else []


def _match_ids(selector: str, ids: Sequence[str]) -> list[str]:
    if section := _SECTION.fullmatch(selector):
        return [
            claim_id
            for claim_id in ids
            if (location := find_location(claim_id))
            if f"{location.section}.".startswith(f"{section[1]}.")
        ]
    prefix = _convert_to_prefix(selector)
    # A complete id matches itself and its parts, and no prefix ends inside a number.
    boundary = "(/|$)" if prefix in ids else r"(?!\d)" * prefix[-1:].isdigit()
    return [claim_id for claim_id in ids if re.match(re.escape(prefix) + boundary, claim_id)]


def _convert_to_prefix(selector: str) -> str:
    """Convert a citation to an id. Only the book numbers its items by chapter."""
    if not (item := _ITEM.fullmatch(selector)):
        return selector
    label = {"e": "eq", "t": "table", "f": "figure"}[item[1][0]]
    return f"book/{label}-{item[2]}-{item[3]}" if item[3] else f"paper/{label}-{item[2]}"


def _get_sort_key(claim_id: str) -> tuple[int, tuple[list[int], int], list[int]]:
    work, item, *_ = claim_id.split("/")
    numbers = [int(number) for number in re.findall(r"\d+", item)]
    location = find_location(claim_id) if work != "theory" else None
    return (
        ("book", "paper", "theory").index(work),
        location.sort_key if location else (numbers, 0),
        numbers,
    )
