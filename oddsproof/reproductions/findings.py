"""Build findings for statements that have no published value, and extend existing findings."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from oddsproof.evidence import Cell, EvidenceFunction, Exhibit, Finding, Verdict


def make_boolean_finding(
    holds: object,
    summary: str,
    correction: str = "",
    exhibits: Sequence[Exhibit] = (),
    figures: Mapping[str, Cell] | None = None,
) -> Finding:
    """Return a reproduced finding if `holds`, else a refuted one. `summary` must suit both."""
    verdict = Verdict.REPRODUCED if holds else Verdict.REFUTED
    return Finding(verdict, summary, "" if holds else correction, exhibits, figures or {})


def make_missing_data_finding(missing_data: str) -> EvidenceFunction:
    return lambda run: Finding(Verdict.UNCHECKABLE, f"The source does not print {missing_data}.")


def limit_to_uncheckable(finding: Finding, summary: str) -> Finding:
    """Downgrade the `finding` of an indirect check, which can refute a claim but not confirm it."""
    if finding.verdict is Verdict.REFUTED:
        return finding
    return Finding(Verdict.UNCHECKABLE, summary, exhibits=finding.exhibits)


def append_summary(finding: Finding, sentence: str) -> Finding:
    return replace(finding, summary=f"{finding.summary} {sentence}".strip())


def add_exhibits(finding: Finding, *exhibits: Exhibit) -> Finding:
    return replace(finding, exhibits=(*exhibits, *finding.exhibits))
