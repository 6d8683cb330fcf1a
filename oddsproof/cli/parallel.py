"""The command-line options for parallel execution."""

import argparse
import logging

from oddsproof.cli.common import make_integer_parser


def add_parallel_options(parser: argparse.ArgumentParser) -> None:
    """Add `--jobs` and `--scheduler`, for the keywords of the same names."""
    exclusive_group = parser.add_mutually_exclusive_group()
    exclusive_group.add_argument(
        "--jobs", type=make_integer_parser(1), help="threads to use (default: all cores)"
    )
    exclusive_group.add_argument(
        "--scheduler",
        type=_parse_scheduler_address,
        metavar="ADDRESS",
        help="run on this Dask cluster",
    )


def _parse_scheduler_address(address: str) -> str:
    # Dask logs tracebacks on a lost connection, which the command reports in one message.
    logging.getLogger("distributed.client").disabled = True
    return address
