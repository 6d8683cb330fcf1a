"""`oddsproof falsify`: search for counterexamples to the laws in Python files."""

import argparse
import sys
from contextlib import redirect_stdout
from pathlib import Path

from oddsproof.cli.common import (
    ExitCode,
    add_json_option,
    combine_exit_codes,
    make_integer_parser,
    print_json,
    show_progress,
)
from oddsproof.cli.parallel import add_parallel_options
from oddsproof.common.errors import InputError
from oddsproof.common.files import validate_plot_path
from oddsproof.common.formatting import escape_unprintable
from oddsproof.evidence import Verdict
from oddsproof.properties.falsification import falsify, load_laws
from oddsproof.properties.law import Law, LawError
from oddsproof.properties.results import LawResult

MAX_PLOTTED_LAWS = 24
_EXIT_CODES = {
    Verdict.HELD: ExitCode.HOLDS,
    Verdict.REFUTED: ExitCode.FAILED,
    Verdict.UNKNOWN: ExitCode.UNDECIDED,
    Verdict.ERROR: ExitCode.BAD_INPUT,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE.py", help="a file with @law functions")
    parser.add_argument(
        "--seed", type=make_integer_parser(0), default=0, help="the random seed (default: 0)"
    )
    parser.add_argument(
        "--max-tables",
        type=make_integer_parser(1),
        metavar="N",
        help="the tables for each law (default: 1,200,000 with two cues, and fewer for each "
        "larger number of cues)",
    )
    parser.add_argument(
        "--plot", type=Path, metavar="FILE", help="draw each law's left side against its right"
    )
    add_parallel_options(parser)
    add_json_option(parser)


def run(arguments: argparse.Namespace) -> ExitCode:
    if arguments.plot:
        validate_plot_path(arguments.plot, arguments.files)
    laws = [law for path in arguments.files for law in load_laws(path)]
    if arguments.plot and len(laws) > MAX_PLOTTED_LAWS:
        raise InputError(f"--plot draws at most {MAX_PLOTTED_LAWS} laws, got {len(laws)}")
    results = []
    for law in laws:
        results.append(result := _search_law(law, arguments))
        if result.verdict is Verdict.ERROR:
            print(f"oddsproof: {escape_unprintable(result.reason)}", file=sys.stderr)
        elif not arguments.json:
            print(escape_unprintable(str(result)))
    if arguments.json:
        print_json({"laws": [result.to_json() for result in results]})
    else:
        verdicts = [result.verdict for result in results]
        print(", ".join(f"{verdicts.count(key)} {key}" for key in _EXIT_CODES if key in verdicts))
    if arguments.plot:
        from oddsproof.report.charts import draw_figure, save_figure

        figure = draw_figure(*(result.build_chart() for result in results), column_count=3)
        save_figure(figure, arguments.plot)
    return combine_exit_codes(*(_EXIT_CODES[result.verdict] for result in results))


def _search_law(law: Law, arguments: argparse.Namespace) -> LawResult:
    """Return a `LawError` as a result, so that the other laws still run."""
    options = {
        name: getattr(arguments, name) for name in ("seed", "max_tables", "jobs", "scheduler")
    }
    try:
        # What a law prints must not enter the JSON document.
        with show_progress(law.id) as on_progress, redirect_stdout(sys.stderr):
            return falsify(law, on_progress=on_progress, **options)
    except LawError as error:
        return LawResult(law.id, Verdict.ERROR, reason=str(error))
