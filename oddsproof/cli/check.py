"""`oddsproof check`: a verdict on each step of derivations and manuscripts."""

import argparse
from collections import Counter
from pathlib import Path

from oddsproof.cli.common import (
    ExitCode,
    add_json_option,
    combine_exit_codes,
    parse_positive_number,
    print_json,
)
from oddsproof.common.files import HTML_SUFFIXES, validate_output_path, write_file
from oddsproof.common.formatting import format_count
from oddsproof.proofs.checker.api import DEFAULT_TIMEOUT_SECONDS, check_files
from oddsproof.proofs.checker.formatting import format_step
from oddsproof.proofs.checker.results import Verdict

_EXIT_CODES = {
    Verdict.PROVED: ExitCode.HOLDS,
    Verdict.REFUTED: ExitCode.FAILED,
    Verdict.UNKNOWN: ExitCode.UNDECIDED,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="+",
        metavar="FILE",
        help="a derivation (.proof), or a manuscript with directives (.tex, .md, .ipynb)",
    )
    parser.add_argument(
        "--seconds",
        type=parse_positive_number,
        default=DEFAULT_TIMEOUT_SECONDS,
        help="the CPU time that one step may take (default: %(default)g)",
    )
    parser.add_argument("--html", type=Path, metavar="FILE", help="also write a typeset page")
    parser.add_argument(
        "--coq", type=Path, metavar="OUT.v", help="also write each verdict as a Coq theorem"
    )
    parser.add_argument("--replay", action="store_true", help="have Coq check those theorems")
    add_json_option(parser)


def run(arguments: argparse.Namespace) -> ExitCode:
    if arguments.html:
        validate_output_path(arguments.html, HTML_SUFFIXES, arguments.files)
    options = {"seconds": arguments.seconds, "coq": arguments.coq, "replay": arguments.replay}
    results = []
    for result in check_files(arguments.files, **options):
        results.append(result)
        if not arguments.json:
            print(*map(format_step, result), sep="\n", flush=True)
    steps = [step for result in results for step in result]
    unchecked = [
        {"file": result.document.file, "line": line}
        for result in results
        for line in result.unchecked_lines
    ]
    if arguments.html:
        from oddsproof.proofs.checker.transcript import render_page

        write_file(arguments.html, render_page(results))
    if arguments.json:
        records = [step.to_json() for step in steps]
        print_json(
            {"steps": records, "unchecked": len(unchecked), "unchecked_equations": unchecked}
        )
    else:
        counts = Counter(step.verdict for step in steps)
        summary = ", ".join(
            f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict]
        )
        print(summary + f"; {format_count(len(unchecked), 'equation')} unchecked" * bool(unchecked))
        if arguments.coq or arguments.replay:
            from oddsproof.proofs.checker.coq import summarize_export

            print(summarize_export(steps))
    codes = (ExitCode.FAILED if step.is_rejected else _EXIT_CODES[step.verdict] for step in steps)
    return combine_exit_codes(*codes)
