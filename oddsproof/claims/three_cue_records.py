"""The verdicts on record for Chapters 5 and 6, whose claims are mostly generated from tables."""

from oddsproof.evidence import Claim, EvidenceFunction, RefutationKind, Verdict

_KINDS = {
    RefutationKind.SUBSTANTIVE: (
        "section-5.1.2/conditional-independence",
        "section-5.1.5/same-odds-ratios",
        "section-6.8.1/identical-networks",
    ),
    RefutationKind.CONVERSION: ("section-5.3.4/separable",),
    RefutationKind.TYPO: (
        "table-5-2",
        "table-5-9",
        "table-6-4",
        "table-6-5",
        "table-6-35",
        "section-5.1.4/worst-and-best",
        "section-5.3.1/chances",
        "section-5.4.2/relation",
        "section-5.5.1/caption",
        "section-5.6.1/differences",
        "section-5.6.3/degrees-of-freedom",
        "section-6.1.2/presentations",
        "section-6.2.2/shares",
        "section-6.2.2/totals",
        "section-6.2.2/worst-and-best",
        "section-6.3.2/weight-fit",
        "section-6.3.2/worst-and-best",
        "section-6.5.3/responses-against-gradient-descent",
        "section-6.6.1/relation",
        "section-6.6.2/correlations",
        "section-6.6.2/weights-against-gradient-descent",
        "section-6.6.3/worst-and-best",
        "section-6.7.1/anova-increasing-returns",
        "section-6.8.1/shares",
    ),
}
_ORIGINALS = {
    "table-6-15": "table-5-9",
    "table-6-18": "table-5-9",
    "section-4.4/logistic-regression": "section-3.6/logistic-regression",
    "section-5.6.3/sampling-noise": "section-5.1.2/conditional-independence",
    "section-6.2.5/worst-and-best": "section-6.2.2/worst-and-best",
    "section-8.4.2/same-structure": "section-6.8.1/identical-networks",
    "section-8.4.2/shares-chosen": "section-6.8.1/shares",
}


def make_claim(
    name: str, statement: str, evidence: EvidenceFunction, on_record: Verdict = Verdict.REPRODUCED
) -> Claim:
    """Build the claim `book/<name>`. It is on record as refuted if this module lists `name`."""
    kind = next((kind for kind, names in _KINDS.items() if name in names), None)
    duplicate_of = ""
    if name in _ORIGINALS:
        kind, duplicate_of = RefutationKind.DUPLICATE, f"book/{_ORIGINALS[name]}"
    on_record = Verdict.REFUTED if kind else on_record
    return Claim(
        f"book/{name}", statement, evidence, on_record, kind=kind, duplicate_of=duplicate_of
    )
