"""Where each claim stands in its source.

`claims/locations.csv` counts the paragraphs of each section in our copy of the text, and gives the
paragraph's first words, since a page break can shift the count. `claims/contents.csv` has the page
numbers of the book's table of contents, which lists sections but not subsections.
"""

import csv
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

_PAPER_SECTIONS = (
    "Abstract",
    "Introduction",
    *(f"Simulation {number}{part}" for number in (1, 2) for part in ("", ", Method", ", Results")),
    "General discussion",
)


@dataclass(frozen=True)
class Location:
    section: str
    paragraph: int
    opening: str
    """The paragraph's first words."""
    page: int | None
    """The page on which the enclosing section of the book starts. None for the paper."""

    @property
    def sort_key(self) -> tuple[list[int], int]:
        if self.page is None:
            return [_PAPER_SECTIONS.index(self.section)], self.paragraph
        return [int(part) for part in self.section.split(".")], self.paragraph

    def __str__(self) -> str:
        opening = f" (“{self.opening} …”)" if self.opening else ""
        paragraph = f"paragraph {self.paragraph}{opening}"
        if self.page is None:
            return f"{self.section}, {paragraph}"
        listed_section = _get_listed_section(self.section)
        return f"Section {self.section}, {paragraph}; {listed_section} starts on page {self.page}"


def find_location(claim_id: str) -> Location | None:
    """Return the location of `claim_id`, or else of the claim that it is a part of."""
    parent_id, _, _ = claim_id.rpartition("/")
    return _load_locations().get(claim_id) or (find_location(parent_id) if parent_id else None)


@cache
def _load_locations() -> dict[str, Location]:
    pages = {row["section"]: int(row["page"]) for row in read_claim_rows("contents.csv")}
    return {
        row["id"]: Location(
            row["section"],
            int(row["paragraph"]),
            row["opening"],
            pages.get(_get_listed_section(row["section"])),
        )
        for row in read_claim_rows("locations.csv")
    }


def _get_listed_section(section: str) -> str:
    return ".".join(section.split(".")[:2])


def read_claim_rows(name: str) -> csv.DictReader[str]:
    return csv.DictReader((files("oddsproof.claims") / name).read_text("utf-8").splitlines())
