"""`oddsproof vectors`: export test cases with their expected values."""

import argparse
import json
from pathlib import Path

from oddsproof.cli.common import ExitCode, make_integer_parser
from oddsproof.cli.specification import (
    add_specification_options,
    build_specification,
    read_table_option,
)
from oddsproof.common.errors import InputError
from oddsproof.common.files import validate_output_path, write_file
from oddsproof.oracle.schema import load_schema
from oddsproof.oracle.vectors import export_vectors
from oddsproof.perceptron.rules import RULES

SCHEMAS = ("request", "answer", "vectors")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_specification_options(parser, is_repeatable=True)
    parser.add_argument(
        "--seed", type=make_integer_parser(0), default=0, help="default: %(default)s"
    )
    parser.add_argument("--schema", choices=SCHEMAS, help="give this JSON Schema instead")
    parser.add_argument("--output", type=Path, metavar="FILE", help="default: standard output")
    parser.add_argument("--json", action="store_true", help="changes nothing: the output is JSON")


def run(arguments: argparse.Namespace) -> ExitCode:
    if arguments.output:
        validate_output_path(
            arguments.output, [".json"], [arguments.table] if arguments.table else []
        )
    text = (
        json.dumps(load_schema(arguments.schema), indent=2) + "\n"
        if arguments.schema
        else _format_vectors(arguments)
    )
    if arguments.output:
        write_file(arguments.output, text)
    else:
        print(text, end="")
    return ExitCode.HOLDS


def _format_vectors(arguments: argparse.Namespace) -> str:
    statistics = dict.fromkeys(arguments.statistic or ())
    rules = dict.fromkeys(arguments.rule or (() if statistics else RULES))
    specifications = [build_specification(arguments, rule) for rule in rules]
    specifications += [build_specification(arguments, None, statistic) for statistic in statistics]
    if len(set(names := [specification.name for specification in specifications])) < len(names):
        raise InputError(f"the rules need distinct names for the ids of their cases, got {names}")
    document = export_vectors(specifications, arguments.seed, read_table_option(arguments))
    # One case on each line, so that the file is readable and versions of it can be compared.
    cases = ",\n".join(json.dumps(case, allow_nan=False) for case in document.pop("cases"))
    header = json.dumps(document, indent=1).removesuffix("\n}")
    return f'{header},\n "cases": [\n{cases}\n]}}\n'
