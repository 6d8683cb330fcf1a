"""The options of `conform` and `vectors` that say what a subject is meant to compute."""

import argparse
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from oddsproof.cli import columns
from oddsproof.cli.common import parse_positive_number, parse_rule
from oddsproof.cli.variants import add_variant_options
from oddsproof.oracle.specification import NAIVE_BAYES, STATISTICS, Specification
from oddsproof.perceptron.rules import GRADIENT_DESCENT, RULES
from oddsproof.perceptron.table import Table
from oddsproof.perceptron.variant import STANDARD


def add_specification_options(parser: argparse.ArgumentParser, is_repeatable: bool) -> None:
    action = "append" if is_repeatable else "store"
    default = "every built-in rule; may be repeated" if is_repeatable else GRADIENT_DESCENT.name
    parser.add_argument(
        "--rule",
        type=lambda text: NAIVE_BAYES if text.lower() == NAIVE_BAYES else parse_rule(text),
        action=action,
        help=f"{', '.join(RULES)}, {NAIVE_BAYES}, or your own Rule as FILE.py:NAME "
        f"(default: {default})",
    )
    parser.add_argument(
        "--statistic",
        type=str.lower,
        choices=STATISTICS,
        action=action,
        help="a statistic instead of a rule",
    )
    parser.add_argument("--table", type=Path, metavar="FILE", help="also use this table")
    add_variant_options(parser, allow_given=True)
    group = parser.add_argument_group("limits of the program")
    group.add_argument(
        "--max-learning-rate",
        type=parse_positive_number,
        metavar="X",
        help="keep every learning rate below this",
    )
    group.add_argument(
        "--both-classes", action="store_true", help="include both targets in every request"
    )
    for name in ("bias", "shuffle"):  # `passes_with` can only add arguments
        parser.add_argument(f"--{name}", action="store_true", help=f"cancel an earlier --no-{name}")
    parser.set_defaults(bias=None, shuffle=None)
    columns.add_column_options(parser)


def build_specification(
    arguments: argparse.Namespace,
    rule: str | None,
    statistic: str | None = None,
    default_variant: Mapping[str, Any] = {},
) -> Specification:
    options = {
        name: value for name in vars(STANDARD) if (value := getattr(arguments, name)) is not None
    }
    return Specification.from_options(
        rule,
        statistic=statistic,
        max_learning_rate=arguments.max_learning_rate,
        both_classes=arguments.both_classes,
        **{**default_variant, **options},
    )


def read_table_option(arguments: argparse.Namespace) -> Table | None:
    if arguments.table is None:
        return None
    result = columns.read_file(arguments.table, arguments)
    for note in result.notes:
        print(note, file=sys.stderr)
    return result.table
