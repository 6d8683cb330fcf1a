"""Claims for the book's figures, whose images are not in our copy."""

from oddsproof.evidence import Claim, EvidenceFunction, Finding, Verdict
from oddsproof.reproductions.findings import append_summary


def make_plot_claim(number: str, statement: str, evidence: EvidenceFunction) -> Claim:
    """Build the claim for a figure that shows a result, from what the book says that it shows."""
    note = "Our copy has no image, so this checks the caption and the text, not the plotted points."
    return Claim(
        f"book/figure-{number}",
        statement,
        lambda run: append_summary(evidence(run), note),
        Verdict.REPRODUCED,
    )


def make_diagram_claim(number: str, subject: str) -> Claim:
    return Claim(
        f"book/figure-{number}",
        f"The figure shows {subject}.",
        lambda run: Finding(Verdict.UNCHECKABLE, "It is an illustration, with no result to check."),
        Verdict.UNCHECKABLE,
    )
