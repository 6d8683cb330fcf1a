"""Counts, lists and aligned tables as plain text."""

import re
from collections.abc import Sequence

# C0 and C1 controls except tab and newline, and the surrogates that stand for undecodable bytes.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def format_count(count: float, noun: str, plural: str = "") -> str:
    """Return, for example, "1 trial" or "1,200 trials". `plural` defaults to `noun` + "s"."""
    return f"{count:,.15g} {noun if count == 1 else plural or noun + 's'}"


def join_words(words: Sequence[str], conjunction: str = "and") -> str:
    """Return "a", "a and b" or "a, b and c"."""
    return words[0] if len(words) == 1 else f"{', '.join(words[:-1])} {conjunction} {words[-1]}"


def align_columns(rows: Sequence[Sequence[str]]) -> list[str]:
    """Return a line for each row, with the first column left-aligned and the others right."""
    from rich.cells import cell_len  # deferred: most runs of `check` print no table

    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        paddings = [" " * (width - cell_len(text)) for text, width in zip(row, widths, strict=True)]
        others = (padding + text for padding, text in zip(paddings[1:], row[1:], strict=True))
        lines.append("  ".join([row[0] + paddings[0], *others]).rstrip())
    return lines


def escape_unprintable(text: str) -> str:
    """Show control characters and undecodable bytes as escapes, so a terminal interprets none."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)
