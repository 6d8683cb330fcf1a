"""The `oddsproof` command. It imports only the subcommand that is run."""

import argparse
import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

from oddsproof.cli.common import ExitCode
from oddsproof.common.errors import InputError, is_broken_pipe
from oddsproof.common.formatting import escape_unprintable

COMMANDS = {
    "verify": "give a verdict on every claim of the book and the paper",
    "check": "check a derivation, step by step",
    "predict": "show what a perceptron should learn from a table",
    "train": "train perceptrons on a table",
    "conform": "test another program's perceptron",
    "vectors": "export test cases with their expected values",
    "falsify": "search for counterexamples to your own laws",
    "census": "check the laws on every small table",
}


def launch() -> int:
    """Run `main` as the process entry point, with settings that a library must not change."""
    # Importing SciPy makes many objects and no garbage. Collection costs a fifth of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if sys.argv[1:2] != ["conform"]:  # the subject inherits the environment
        # The matrices are thin, and BLAS's idle threads would spin on cores that have work.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Not every console can encode "Δ". Line buffering orders stdout and stderr in a log.
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    return main(sys.argv[1:])


def main(argv: Sequence[str]) -> int:
    arguments = _build_parser(argv[0] if argv else None).parse_args(argv)
    try:
        exit_code: int = arguments.run(arguments)
        sys.stdout.flush()
    except InputError as error:
        _print_error(str(error))
        return ExitCode.BAD_INPUT
    except KeyboardInterrupt:
        _print_error("interrupted")
        return 128 + signal.SIGINT
    except OSError as error:
        # Python flushes standard output again on exit, which would fail in the same way.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if is_broken_pipe(error):
            return 141  # as if killed by SIGPIPE
        _print_error(
            f"{error.filename or 'the output cannot be written'}: {error.strerror or error}"
        )
        return ExitCode.BAD_INPUT
    return exit_code


def _print_error(message: str) -> None:
    with suppress(OSError):  # standard error may be on the same full disk
        print(f"oddsproof: {escape_unprintable(message)}", file=sys.stderr)


def _build_parser(command_name: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="oddsproof",
        description="Checks the claim that a logistic perceptron learns Bayesian probabilities.",
        epilog="Exit status: 0 all holds, 1 something failed, 2 bad input, 3 undecided.",
    )
    if command_name not in COMMANDS:  # importlib.metadata is too slow to import on every run
        from importlib.metadata import version

        parser.add_argument("--version", action="version", version=version("oddsproof"))
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, description in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=description, description=description)
        if name == command_name:
            command = import_module(f"oddsproof.cli.{name}")
            command.add_arguments(subparser)
            subparser.set_defaults(run=command.run)
    return parser
