"""Shared by all commands: exit codes, common options, JSON output and progress."""

import argparse
import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import IntEnum


class ExitCode(IntEnum):
    HOLDS = 0
    FAILED = 1
    BAD_INPUT = 2
    UNDECIDED = 3


def combine_exit_codes(*codes: ExitCode) -> ExitCode:
    """Return the code with the highest precedence."""
    precedence = (ExitCode.HOLDS, ExitCode.UNDECIDED, ExitCode.FAILED, ExitCode.BAD_INPUT)
    return max(codes, key=precedence.index, default=ExitCode.HOLDS)


def make_integer_parser(minimum: int) -> Callable[[str], int]:
    """Return an argparse type for integers in [`minimum`, 2^64), the range that JSON output has."""

    def parse_integer(text: str) -> int:
        if not text.isdecimal() or not minimum <= int(text) < 2**64:
            raise argparse.ArgumentTypeError(
                f"must be an integer in [{minimum}, 2^64), got {text!r}"
            )
        return int(text)

    return parse_integer


def parse_positive_number(text: str) -> float:
    """Parse an option's value as a finite number above zero."""
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"must be a positive number, got {text!r}")


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON document")


def add_rule_option(parser: argparse.ArgumentParser) -> None:
    """Add `--rule`. Its value is text that `resolve_rule` accepts."""
    from oddsproof.perceptron.rules import GRADIENT_DESCENT, RULES

    parser.add_argument(
        "--rule",
        type=parse_rule,
        default=GRADIENT_DESCENT.name,
        help=f"{', '.join(RULES)}, or your own Rule as FILE.py:NAME (default: %(default)s)",
    )


def parse_rule(text: str) -> str:
    """Validate a rule's name or `FILE.py:NAME`. A name is returned in lower case."""
    from oddsproof.common.errors import InputError
    from oddsproof.perceptron.rules import RULES, resolve_rule

    try:
        resolve_rule(text)
    except InputError as error:
        raise argparse.ArgumentTypeError(error) from error
    return text.lower() if text.lower() in RULES else text


def print_json(document: object) -> None:
    """Print `document` as UTF-8, whatever the locale."""
    from oddsproof.common.serialization import encode_json

    sys.stdout.flush()
    sys.stdout.buffer.write(encode_json(document) + b"\n")


@contextmanager
def show_progress(label: str, *, log: bool = False) -> Iterator[Callable[[float], None]]:
    """Show a bar on a terminal's standard error. The yielded callback takes a value in [0, 1].

    With `log`, standard error that is not a terminal gets a line for each fifth of the work.
    """
    if not sys.stderr.isatty():
        percentages = [100, 80, 60, 40, 20] * log

        def print_progress(progress: float) -> None:
            while percentages and 100 * progress >= percentages[-1]:
                print(f"{label}: {percentages.pop()}%", file=sys.stderr)

        yield print_progress
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=1)
        yield lambda progress: bar.update(task, completed=progress)
