"""The result of a search, and its forms as text, JSON and a chart."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from oddsproof.common.formatting import format_count
from oddsproof.evidence import Chart, Series, Verdict
from oddsproof.perceptron.table import Table
from oddsproof.properties.formatting import format_counts, format_csv, format_sides, serialize_table
from oddsproof.properties.table_batch import FitBatch


@dataclass(frozen=True)
class Case:
    """A table, with the sides of a law as the reference solver gives them."""

    table: Table
    left: float
    right: float
    index: tuple[int, ...]
    """The position of these values among the table's elements, if the sides have several."""
    tolerance: float
    """The `left - right` that rounding can explain."""
    fits: Mapping[str, FitBatch] = field(repr=False, compare=False)
    """The models that the law used, by name. Each is a batch of one table."""

    @property
    def is_tie(self) -> bool:
        """Whether the sides are equal within rounding."""
        return abs(self.left - self.right) <= self.tolerance

    def describe_sides(self) -> str:
        left, right = format_sides(self.left, self.right)
        position = f"[{', '.join(map(str, self.index))}]" if self.index else ""
        if self.is_tie:
            return f"left{position} equals right, {self.right:.5g}, within rounding"
        return f"left{position} {left} {'>' if self.left > self.right else '<'} right {right}"

    def to_json(self) -> dict[str, object]:
        values = {"left": self.left, "right": self.right, "tolerance": self.tolerance}
        return {**serialize_table(self.table), **values, "index": self.index}


@dataclass(frozen=True)
class LawResult:
    name: str
    verdict: Verdict
    """`held`, `refuted` or `unknown`."""
    table_count: int = 0
    """The tables that met the premise and were compared."""
    counterexample: Case | None = None
    closest: Case | None = None
    """Unless the law is refuted, the case that came closest to a violation."""
    skipped: Mapping[str, int] = field(default_factory=dict)
    """The number of tables that could not be judged, by reason."""
    remarks: Mapping[str, int] = field(default_factory=dict, repr=False)
    reason: str = ""
    """Why the verdict is unknown."""
    exhaustive: bool = False
    """Whether every table of the law's domain was generated."""
    sample: Sequence[tuple[float, float]] = field(default=(), repr=False)
    """Some pairs of `left` and `right`."""

    def __str__(self) -> str:
        details = textwrap.indent("\n".join(self._describe_details()), "    ")
        return f"{self.name}: {self.verdict}\n{details}"

    def to_json(self) -> dict[str, object]:
        return {
            "name": self.name,
            "verdict": self.verdict.value,
            "table_count": self.table_count,
            "counterexample": self.counterexample and self.counterexample.to_json(),
            "closest": self.closest and self.closest.to_json(),
            "skipped": dict(self.skipped),
            "reason": self.reason or None,
            "exhaustive": self.exhaustive,
        }

    def build_chart(self) -> Chart:
        """Return the sampled left sides against the right sides, with the line of equality."""
        case = self.counterexample or self.closest
        points = np.array([*([(case.left, case.right)] if case else []), *self.sample]).reshape(
            -1, 2
        )
        points = points[np.isfinite(points).all(axis=1)]
        values = np.sort(points, axis=None) if points.size else np.array([0.0, 1.0])
        # Logarithmic axes omit the zeros, and the rounding errors around them.
        is_logarithmic = values[0] >= 0 and values[-1] > 1e3 * values[len(values) // 4] > 1e-6
        if is_logarithmic:
            points, values = points[(points > 1e-9).all(axis=1)], values[values > 1e-9]
        bounds = values[[0, -1]].tolist()
        label = "counterexample" if self.counterexample else "closest case"
        series = [
            Series("tables", points[:, 1].tolist(), points[:, 0].tolist()),
            *([Series(label, [case.right], [case.left])] if case else []),
            Series("left = right", bounds, bounds, joined=True),
        ]
        title = f"{self.name}: {self.verdict}"
        return Chart(title, "right", "left", series[::-1], bool(is_logarithmic))

    def _describe_details(self) -> Iterator[str]:
        tables = format_count(self.table_count, "table")
        if case := self.counterexample:
            yield f"After {tables}: {case.describe_sides()} on this one."
            yield format_csv(case.table)
            return
        if self.reason:
            yield f"No counterexample in {tables}, but {self.reason}."
        else:
            yield f"No counterexample in {'all ' * self.exhaustive}{tables}."
        if case := self.closest:
            yield f"Closest: {case.describe_sides()}, at {format_counts(case.table)}."
        for reason, count in self.skipped.items():
            yield f"Skipped {count:,}, where {reason}."
