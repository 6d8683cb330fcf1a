"""Every equation, table and figure has a claim, and every claim a location and a kind."""

import csv
from importlib.resources import files

import pytest

from oddsproof.evidence import RefutationKind, Verdict
from oddsproof.ledger.locations import find_location
from oddsproof.ledger.selection import load_claims

# The last number in each chapter of the book. Both works number without gaps.
LAST_EQUATION = {1: 7, 2: 10, 3: 15, 4: 19, 7: 7}
LAST_TABLE = {1: 3, 2: 3, 3: 3, 4: 11, 5: 20, 6: 36, 7: 23, 8: 1}
LAST_FIGURE = {1: 9, 2: 7, 3: 1, 4: 4, 7: 5}
TABLES_OF_SYMBOLS = {"3-1", "3-2", "4-3", "4-7", "4-8", "4-9"}


def list_numbers(last_numbers):
    return [
        f"{chapter}-{n}" for chapter, count in last_numbers.items() for n in range(1, count + 1)
    ]


EQUATIONS = [f"book/eq-{n}" for n in list_numbers(LAST_EQUATION)] + [
    f"paper/eq-{n}" for n in range(1, 6)
]
TABLES = [f"book/table-{n}" for n in list_numbers(LAST_TABLE) if n not in TABLES_OF_SYMBOLS] + [
    "paper/table-1",
    "paper/table-2",
]


@pytest.fixture(scope="module")
def claims():
    return {claim.id: claim for claim in load_claims()}


def test_every_equation_has_claim(claims):
    assert [id for id in EQUATIONS if id not in claims] == []


def test_every_table_and_figure_has_claim(claims):
    tables = [f"book/table-{n}" for n in list_numbers(LAST_TABLE)]
    figures = [f"book/figure-{n}" for n in list_numbers(LAST_FIGURE)] + ["paper/figure-1"]
    assert [id for id in (*TABLES, *tables, *figures) if id not in claims] == []


def test_every_claim_of_a_source_has_location(claims):
    locations = {id: find_location(id) for id in claims if not id.startswith("theory/")}
    assert [id for id, location in locations.items() if location is None] == []
    for id, location in locations.items():
        assert (location.page is None) == id.startswith("paper/")


def test_exactly_the_refuted_claims_have_a_kind(claims):
    for claim in claims.values():
        assert (claim.kind is not None) == (claim.on_record is Verdict.REFUTED), claim.id
        assert bool(claim.duplicate_of) == (claim.kind is RefutationKind.DUPLICATE), claim.id
        if claim.duplicate_of:
            assert claims[claim.duplicate_of].kind not in (None, RefutationKind.DUPLICATE)


def test_claim_ids_name_existing_equations_and_tables(claims):
    existing = {*EQUATIONS, *TABLES, *(f"book/table-{n}" for n in TABLES_OF_SYMBOLS)}
    items = {"/".join(id.split("/")[:2]) for id in claims}
    named = {item for item in items if item.split("/")[1].startswith(("eq-", "table-"))}
    assert {item for item in named if not item.startswith("theory/")} <= existing


def test_published_files_cover_every_numeric_table():
    directory = files("oddsproof.reproductions") / "published"
    published = {
        row["table"]
        for path in directory.iterdir()
        if path.name.endswith(".csv")
        for row in csv.DictReader(path.read_text("utf-8").splitlines())
        if "table" in row
    }
    ids = {n.replace("-", "/table-") if "paper" in n else f"book/table-{n}" for n in published}
    assert ids == set(TABLES)


def test_refuted_part_refutes_its_equation_or_table(claims):
    refuted = [id for id, claim in claims.items() if claim.on_record is Verdict.REFUTED]
    parents = {"/".join(id.split("/")[:2]) for id in refuted} & {*EQUATIONS, *TABLES}
    assert parents <= set(refuted)
