"""`oddsproof verify`: run the ledger."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from oddsproof.cli.common import (
    ExitCode,
    add_json_option,
    make_integer_parser,
    print_json,
    show_progress,
)
from oddsproof.common.files import HTML_SUFFIXES, validate_output_path, write_file
from oddsproof.common.formatting import escape_unprintable, format_count
from oddsproof.common.parallel import resolve_thread_count
from oddsproof.evidence import RefutationKind, RunConfig, Verdict
from oddsproof.ledger.entry import Entry
from oddsproof.ledger.runner import verify_claims
from oddsproof.ledger.selection import select_claims


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "ids",
        nargs="*",
        metavar="CLAIM",
        help='check only these, with their evidence: "Eq 3-14", "Table 3-1", 4.3.4, chapter-3, '
        "an id, or the prefix of one (book/eq-3)",
    )
    parser.add_argument(
        "--verdict",
        action="append",
        choices=[verdict.value for verdict in Verdict],
        help="list only the claims that get this verdict, with what was found",
    )
    parser.add_argument(
        "--kind",
        action="append",
        type=str.lower,
        choices=[kind.value for kind in RefutationKind],
        help="check only the refutations of this kind",
    )
    parser.add_argument(
        "--summary",
        action="store_true",
        help="print counts and the substantive refutations in place of the list of claims",
    )
    parser.add_argument(
        "--seed", type=make_integer_parser(0), default=0, help="default: %(default)s"
    )
    parser.add_argument(
        "--thoroughness",
        type=make_integer_parser(1),
        default=1,
        metavar="N",
        help="generate N times as many tables (default: %(default)s)",
    )
    parser.add_argument(
        "--jobs", type=make_integer_parser(1), help="processes (default: one a core)"
    )
    parser.add_argument("--html", type=Path, metavar="FILE", help="also write a report")
    parser.add_argument("--replay", action="store_true", help="have Coq check every proof")
    add_json_option(parser)


def run(arguments: argparse.Namespace) -> ExitCode:
    if arguments.html:
        validate_output_path(arguments.html, HTML_SUFFIXES)
    if arguments.replay:
        from oddsproof.ledger import replay
        from oddsproof.proofs.export.replay import find_compiler

        find_compiler()
    claims = select_claims(arguments.ids)
    claims = [claim for claim in claims if not arguments.kind or claim.kind in arguments.kind]
    config = RunConfig(arguments.seed, arguments.thoroughness, arguments.replay)
    jobs = resolve_thread_count(arguments.jobs)
    label = f"Checking {format_count(len(claims), 'claim')}"
    with show_progress(label, log=arguments.summary) as on_progress:
        entries = verify_claims(claims, config, jobs, on_progress)
    report = replay.replay_entries(entries, jobs) if arguments.replay else None
    entries = report.entries if report else entries
    listed = [entry for entry in entries if entry.verdict in (arguments.verdict or Verdict)]

    if arguments.json:
        print_json({"seed": arguments.seed, "claims": [entry.to_json() for entry in listed]})
    else:
        from oddsproof.ledger import terminal

        if arguments.summary:
            terminal.print_overview(listed)
        else:
            explained = bool(arguments.verdict or arguments.kind)
            terminal.print_entries(listed, explained=explained, full=bool(arguments.ids))
        terminal.print_summary(entries)
        if report:
            print(escape_unprintable(report.format_summary()))
    if arguments.html:
        from oddsproof.ledger.html import render_ledger_page

        write_file(arguments.html, render_ledger_page(listed))
        print(f"Report: {escape_unprintable(str(arguments.html.resolve()))}", file=sys.stderr)
    if report and report.rejected_count:
        return ExitCode.FAILED
    return _get_exit_code(entries)


def _get_exit_code(entries: Sequence[Entry]) -> ExitCode:
    changed = {entry.verdict for entry in entries if entry.is_changed}
    if changed - {Verdict.UNKNOWN}:
        return ExitCode.FAILED
    is_undecided = changed or any(entry.replayed is False for entry in entries)
    return ExitCode.UNDECIDED if is_undecided else ExitCode.HOLDS
