"""Time the Coq export and its replay on the book's derivations. It needs Coq."""

import re
import statistics
import subprocess
import tempfile
from pathlib import Path

from _commands import get_children_cpu_seconds, measure_command

from oddsproof import proofs

FILES = sorted(map(str, (Path(proofs.__file__).parent / "book").glob("*.proof")))
# `coqc -time` prints a line for each command, with its user and system seconds.
TIMING = re.compile(r"^Chars .*?\[(\S*)\] .*\(([\d.]+)u,([\d.]+)s\)", re.MULTILINE)


def list_theorem_seconds(output):
    """Return the CPU time from each step's `Theorem` to its `Qed`."""
    seconds, is_step = [], False
    for command, user, system in TIMING.findall(output):
        if command.startswith(("Theorem", "Lemma")):
            is_step = command.startswith(("Theorem~line", "Theorem~not_line"))
            seconds += [0.0] * is_step
        if is_step:
            seconds[-1] += float(user) + float(system)
    return seconds


def main():
    # Some of the book's steps are refuted, so the command's own exit status is 1.
    command = ["-c", "import sys; from oddsproof.cli import main; main(sys.argv[1:])"]
    command += ["check", *FILES, "--json"]
    with tempfile.TemporaryDirectory() as directory:
        check_seconds, _ = measure_command(command)
        export_seconds, report = measure_command(
            [*command, "--coq", str(Path(directory, "Book.v"))]
        )
        start_seconds = get_children_cpu_seconds()
        output = subprocess.run(
            ["coqc", "-time", "Book.v"], cwd=directory, capture_output=True, text=True, check=True
        ).stdout
        coq_seconds = get_children_cpu_seconds() - start_seconds
    seconds, steps = list_theorem_seconds(output), report["steps"]
    print(f"{sum(bool(step['coq_theorem']) for step in steps)} of {len(steps)} steps exported")
    print(f"check: {check_seconds:.1f} s; with --coq: {export_seconds:.1f} s")
    print(f"coqc: {coq_seconds:.1f} s, of which {sum(seconds):.1f} s for the steps")
    print(f"a step in Coq: median {statistics.median(seconds):.2f} s, maximum {max(seconds):.1f} s")


if __name__ == "__main__":
    main()
