"""Read the derivations with known answers."""

from pathlib import Path

CASE_DIRECTORY = Path(__file__).parent / "proofs"
VERDICTS = {"true": "proved", "false": "refuted"}


def read_cases(path=CASE_DIRECTORY / "cases.txt"):
    """Yield each case's line number, answer (true, false or bad, with its mark) and text."""
    macros = {}
    for line_number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), start=1):
        if not line or line.startswith("#"):
            continue
        head, _, statements = line.partition(" ")
        text = "\n".join(macros.get(part, part) for part in statements.split("; "))
        if head.startswith("@"):
            macros[head] = text
        else:
            yield line_number, head, text
