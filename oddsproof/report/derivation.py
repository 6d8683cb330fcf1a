"""The page and the notebook display for a user's own derivations."""

from collections import Counter
from collections.abc import Sequence

from oddsproof.evidence import Derivation, DerivationLine
from oddsproof.report.html import render_template


def render_derivation_page(sections: Sequence[tuple[Derivation, Sequence[int]]]) -> str:
    """Return a self-contained HTML document. Each derivation comes with its unchecked lines."""
    verdicts = (line.verdict for derivation, _ in sections for line in derivation.lines)
    return render_template("derivation", sections=sections, counts=Counter(filter(None, verdicts)))


def render_derivation_fragment(lines: Sequence[DerivationLine]) -> str:
    return render_template("derivation_notebook", lines=lines)
