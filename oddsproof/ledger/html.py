"""The ledger as one self-contained page, which opens with what the run found."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from oddsproof.evidence import Chart, RefutationKind, Verdict
from oddsproof.ledger.entry import BOOK, PAPER, Entry
from oddsproof.report.html import render_template

_SUPPORTED = {Verdict.PROVED, Verdict.PARTLY_PROVED, Verdict.HELD, Verdict.REPRODUCED}
_MENTION = re.compile(r"((?:book|paper|theory)/[\w./-]*\w)")  # of another claim, by its id

# (heading, accepted verdicts, claim ids). A claim is listed only if its verdict is accepted.
HEADLINES = (
    (
        "Where the headline holds",
        _SUPPORTED,
        (
            "book/eq-3-14",
            "book/section-3.2/delta-p",
            "book/section-4.4/any-number-of-cues",
            "theory/conditional-independence",
            "theory/additive-log-odds",
        ),
    ),
    (
        "Where it fails",
        {Verdict.REFUTED},
        (
            "book/section-4.3.4/naive-bayes",
            "book/section-3.6/logistic-regression",
            "book/section-4.4/odds-ratios",
            "book/section-5.1.5/same-odds-ratios",
        ),
    ),
    (
        "What is true instead",
        _SUPPORTED,
        (
            "theory/training-converges",
            "theory/printed-weights",
            "theory/error-bound",
            "theory/delta-is-regression",
        ),
    ),
)
FEATURED_CHARTS = (
    "theory/printed-weights",
    "theory/error-bound/correlation",
    "book/section-3.6/2401-tables",
    "book/section-3.4/mammogram-network",
)

MEANINGS = {
    Verdict.PROVED: "Every step was proved symbolically.",
    Verdict.PARTLY_PROVED: "The algebra was proved; one stated step is argued in words.",
    Verdict.HELD: "No generated table violates it. That is evidence, not proof.",
    Verdict.REPRODUCED: "Recomputing gives the printed values, within rounding or noise.",
    Verdict.REFUTED: "A counterexample or a recomputed value contradicts it, or a part of it.",
    Verdict.UNCHECKABLE: "The data are not in the source, or cannot be read in our copy.",
    Verdict.UNKNOWN: "The check could not decide.",
    Verdict.ERROR: "The check crashed.",
}
KIND_MEANINGS = {
    RefutationKind.SUBSTANTIVE: "The source asserts it, and a conclusion changes.",
    RefutationKind.TYPO: "A misprint, an arithmetical error or a misreported result.",
    RefutationKind.CONVERSION: "It may be an error of our copy of the text.",
    RefutationKind.DUPLICATE: "It repeats another refuted claim.",
    RefutationKind.CONJECTURE: "Our own conjecture. Neither source asserts it.",
}


def render_ledger_page(entries: Sequence[Entry]) -> str:
    """Return an HTML document that works offline. `entries` may be any subset of the ledger."""
    by_id = {entry.id: entry for entry in entries}
    findings = {
        heading: [by_id[id] for id in ids if id in by_id and by_id[id].verdict in verdicts]
        for heading, verdicts, ids in HEADLINES
    }
    counts = Counter(entry.verdict for entry in entries)
    kind_counts = Counter(entry.kind for entry in entries)
    return render_template(
        "ledger",
        book=BOOK,
        paper=PAPER,
        entries=entries,
        by_id=by_id,
        mention=_MENTION,
        changed=[entry for entry in entries if entry.is_changed],
        findings={heading: group for heading, group in findings.items() if group},
        conclusive=all(len(findings[heading]) == len(ids) for heading, _, ids in HEADLINES),
        featured=[
            (by_id[id], chart)
            for id in FEATURED_CHARTS
            if id in by_id
            for chart in _get_charts(by_id[id])
        ],
        counts={verdict: counts[verdict] for verdict in Verdict if counts[verdict]},
        meanings=MEANINGS,
        kind_counts={kind: kind_counts[kind] for kind in RefutationKind if kind_counts[kind]},
        kind_meanings=KIND_MEANINGS,
        substantive=[entry for entry in entries if entry.kind is RefutationKind.SUBSTANTIVE],
        chapters=[
            (title, list(group))
            for title, group in groupby(entries, lambda entry: entry.chapter_heading)
        ],
    )


def _get_charts(entry: Entry) -> list[Chart]:
    return [exhibit for exhibit in entry.finding.exhibits if isinstance(exhibit, Chart)]
