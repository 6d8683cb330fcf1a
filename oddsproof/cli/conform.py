"""`oddsproof conform`: test another program's perceptron."""

import argparse
import json
from pathlib import Path

from oddsproof.cli.common import (
    ExitCode,
    add_json_option,
    make_integer_parser,
    parse_positive_number,
    print_json,
    show_progress,
)
from oddsproof.cli.specification import (
    add_specification_options,
    build_specification,
    read_table_option,
)
from oddsproof.common.errors import InputError
from oddsproof.oracle.execution import CheckSelection
from oddsproof.oracle.results import CheckStatus
from oddsproof.oracle.runner import DEFAULT_TIMEOUT_SECONDS, create_subject, verify_subject
from oddsproof.oracle.saved_request import load_saved_request
from oddsproof.oracle.subjects.cleanup import terminate_descendants_on_exit

EXIT_CODES = {
    CheckStatus.PASS: ExitCode.HOLDS,
    CheckStatus.FAIL: ExitCode.FAILED,
    CheckStatus.UNDECIDED: ExitCode.UNDECIDED,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [OPTIONS] -- COMMAND..."
    parser.add_argument("command", nargs="*", metavar="COMMAND", help="the program to test")
    add_specification_options(parser, is_repeatable=False)
    parser.add_argument(
        "--seed", type=make_integer_parser(0), default=0, help="default: %(default)s"
    )
    parser.add_argument(
        "--timeout",
        type=parse_positive_number,
        default=DEFAULT_TIMEOUT_SECONDS,
        metavar="SECONDS",
        help="how long to wait for each answer, start-up included (default: %(default)g)",
    )
    for option, description in (
        ("--only", "run only these checks: a name, a group such as `train`, or a wildcard"),
        ("--known-failure", "report these checks, but do not fail for them"),
    ):
        parser.add_argument(
            option,
            action="extend",
            type=lambda names: [name.strip() for name in names.split(",")],
            default=[],
            metavar="CHECKS",
            help=description,
        )
    parser.add_argument("--list", action="store_true", help="name the checks, and run none")
    parser.add_argument("--request", type=Path, metavar="FILE", help="send only this saved replay")
    add_json_option(parser)


def run(arguments: argparse.Namespace) -> ExitCode:
    if arguments.request and arguments.table:
        raise InputError("--request and --table cannot be combined")
    if not (arguments.command or arguments.list):
        raise InputError("name the program to test, as in: oddsproof conform -- node perceptron.js")
    if arguments.request:
        specification, selection = load_saved_request(
            arguments.request,
            arguments.rule,
            lambda rule, variant: build_specification(
                arguments, rule, arguments.statistic, variant
            ),
        )
    else:
        specification = build_specification(arguments, arguments.rule, arguments.statistic)
        selection = CheckSelection(
            arguments.only, arguments.known_failure, read_table_option(arguments)
        )
    if arguments.list:
        names = [check.name for check in selection.resolve(specification)[0]]
        print(json.dumps({"checks": names}) if arguments.json else "\n".join(names))
        return ExitCode.HOLDS

    subject = create_subject(arguments.command, arguments.timeout)
    with terminate_descendants_on_exit(), show_progress("Testing") as on_progress:
        report = verify_subject(subject, specification, selection, arguments.seed, on_progress)
    if arguments.json:
        print_json(report.to_json())
    else:
        print(report)
    return EXIT_CODES[report.verdict]
