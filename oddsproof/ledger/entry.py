"""A claim with its computed finding, its citation and its JSON form."""

import re
from dataclasses import asdict, dataclass
from typing import Any

from oddsproof.evidence import (
    Chart,
    Claim,
    Derivation,
    Exhibit,
    Finding,
    RefutationKind,
    TableExhibit,
    Verdict,
)
from oddsproof.ledger.locations import Location, find_location

BOOK = "Dawson, Probability Learning by Perceptrons and People"
PAPER = "Dawson & Gupta (2017)"
CHAPTER_TITLES = {
    1: "Uncertainty and adaptation",
    2: "Information, probability and negative feedback",
    3: "Bayes's theorem, perceptrons and odds ratios",
    4: "Perceptrons are naive Bayesians",
    5: "Estimating reward probability from three cues",
    6: "Choice and positive feedback",
    7: "Human performance on the card-choice task",
    8: "Synthetic psychology and probability learning",
}


@dataclass(frozen=True)
class Entry:
    claim: Claim
    finding: Finding
    replayed: bool | None = None
    """Whether Coq accepted every step. None if it was not run, or the claim has no step."""
    coq_reason: str | None = None

    @property
    def id(self) -> str:
        return self.claim.id

    @property
    def verdict(self) -> Verdict:
        return self.finding.verdict

    @property
    def kind(self) -> RefutationKind | None:
        return self.claim.kind if self.verdict is Verdict.REFUTED else None

    @property
    def new_differences(self) -> list[str]:
        return sorted(set(self.finding.differences) - set(self.claim.differences_on_record))

    @property
    def is_changed(self) -> bool:
        """Whether the finding differs from the record."""
        return self.verdict is not self.claim.on_record or bool(self.new_differences)

    @property
    def chapter_heading(self) -> str:
        if self.id.startswith("book/"):
            number = int(re.findall(r"\d+", self.id)[0])
            return f"Chapter {number}: {CHAPTER_TITLES[number]}"
        return PAPER if self.id.startswith("paper/") else "Our own results"

    @property
    def change_description(self) -> str:
        """How a changed finding differs from the record, as the predicate of a sentence."""
        if self.verdict is not self.claim.on_record:
            return f"is {self.verdict}, but on record as {self.claim.on_record}"
        return f"has differences that are not on record: {'; '.join(self.new_differences)}"

    @property
    def location(self) -> Location | None:
        return find_location(self.id)

    @property
    def citation(self) -> str:
        work, item, *_ = self.id.split("/")
        parts = [{"book": BOOK, "paper": PAPER}.get(work, "oddsproof")]
        if work != "theory" and not (self.location and item.startswith("section")):
            parts.append(item.replace("-", " ", 1).capitalize())
        if self.location:
            parts.append(
                f"after {BOOK}, {self.location}" if work == "theory" else str(self.location)
            )
        citation = ", ".join(parts)
        return f"{citation}; due to {self.claim.credit}" if self.claim.credit else citation

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "source": self.citation,
            "location": self.location and asdict(self.location),
            "statement": self.claim.statement,
            "verdict": self.verdict,
            "on_record": self.claim.on_record,
            "kind": self.kind,
            "duplicate_of": self.claim.duplicate_of or None,
            "evidence": {
                "summary": self.finding.summary,
                "correction": self.finding.correction,
                "exhibits": [_serialize_exhibit(exhibit) for exhibit in self.finding.exhibits],
                "figures": dict(self.finding.figures),
                "differences": sorted(self.finding.differences),
            },
        } | (
            {}
            if self.replayed is None
            else {"replayed": self.replayed, "coq_reason": self.coq_reason}
        )


def _serialize_exhibit(exhibit: Exhibit) -> dict[str, Any]:
    fields: dict[str, Any]
    match exhibit:
        case TableExhibit():
            fields = {"columns": exhibit.columns, "rows": exhibit.rows, "flagged": exhibit.flagged}
        case Derivation():
            lines = [
                {
                    "text": line.text,
                    "latex": line.latex,
                    "verdict": line.verdict,
                    "remark": line.remark,
                    "keyword": line.keyword,
                }
                for line in exhibit.lines
            ]
            fields = {"lines": lines}
        case Chart():
            fields = {
                "x_label": exhibit.x_label,
                "y_label": exhibit.y_label,
                "series": [
                    {"label": series.label, "x": series.x, "y": series.y, "joined": series.joined}
                    for series in exhibit.series
                ],
                "logarithmic": exhibit.logarithmic,
            }
    return {"title": exhibit.title, **fields, "kind": exhibit.kind}
