"""Tables and cases as text."""

from oddsproof.perceptron.table import Table


def format_counts(table: Table) -> str:
    """Return, for example, "n = (10, 10), r = (3, 7)"."""
    return f"n = {tuple(table.presented.tolist())}, r = {tuple(table.rewarded.tolist())}"


def format_sides(left: float, right: float) -> tuple[str, str]:
    """Return both values with five digits, or as many more as it takes to tell them apart."""
    digits = next(
        (count for count in range(5, 17) if f"{left:.{count}g}" != f"{right:.{count}g}"), 5
    )
    return f"{left:.{digits}g}", f"{right:.{digits}g}"


def format_csv(table: Table) -> str:
    """Return the lines of a CSV file that `predict` reads."""
    columns = zip(table.patterns.tolist(), table.presented, table.rewarded, strict=True)
    rows = [(*pattern, presented, rewarded) for pattern, presented, rewarded in columns]
    return "\n".join(
        ",".join(map(str, row)) for row in [(*table.cues, "presented", "rewarded"), *rows]
    )


def serialize_table(table: Table) -> dict[str, object]:
    return {"presented": table.presented.tolist(), "rewarded": table.rewarded.tolist()}
