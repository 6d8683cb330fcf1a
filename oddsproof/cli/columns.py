"""The options that say how to read a table, for every command that reads one."""

import argparse
import csv
import re
from pathlib import Path
from typing import cast

from oddsproof.readers import ReadOptions, ReadResult, read_source
from oddsproof.readers.options import CHOICES, MAX_SKIPPED_ROWS


def add_column_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("columns")
    for option, help_text in {
        "--reward": "whether the trial was rewarded (default: reward)",
        "--count": "the row's trial count or weight (default: count)",
        "--presented": "how often the pattern was presented (default: presented)",
        "--rewarded": "how often the pattern was rewarded (default: rewarded)",
        "--unrewarded": "how often the pattern was not rewarded, instead of --presented",
        "--cue-list": "the names of the cues that are present, joined by _",
    }.items():
        group.add_argument(option, metavar="COLUMN", help=help_text)
    for option, help_text in {
        "--cues": "the cues, in this order (default: all other columns)",
        "--ignore": "columns to leave out",
        "--split": "columns of categories; each value but the first becomes a cue",
    }.items():
        group.add_argument(
            option, metavar="A,B", type=_parse_names, action="extend", default=[], help=help_text
        )
    group.add_argument(
        "--present",
        metavar="COLUMN=VALUE",
        type=_parse_assignment,
        action="append",
        default=[],
        help="which of a column's two values is 1; may be repeated",
    )
    group.add_argument(
        "--variable",
        dest="variables",
        metavar="NAME=A,B",
        type=_parse_assignment,
        action="append",
        default=[],
        help="mutually exclusive cues that are the levels of one variable; may be repeated",
    )
    group.add_argument(
        "--skip-rows",
        metavar="1-4,9",
        type=_parse_row_ranges,
        action="extend",
        default=[],
        help="rows to leave out, numbered as in a spreadsheet",
    )
    for name, help_text in {
        "totals": "what to do with rows that are sums of other rows (default: refuse)",
        "spellings": "whether values such as Aa and aa, or 1.1 and 1.10, differ (default: refuse)",
        "decimal": "the decimal mark of counts such as 1.250 (default: inferred, or refuse)",
    }.items():
        metavar = "|".join(CHOICES[name])
        group.add_argument(f"--{name}", choices=CHOICES[name], metavar=metavar, help=help_text)
    group.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook")
    group.add_argument("--encoding", help="of a text file not in UTF-8, UTF-16 or Windows-1252")


def read_file(path: Path, arguments: argparse.Namespace) -> ReadResult:
    """Read a table as the column options say. The caller must show the result's notes."""
    return read_source(path, **get_column_options(arguments))


def get_column_options(arguments: argparse.Namespace) -> ReadOptions:
    options = {name: getattr(arguments, name) for name in ReadOptions.__optional_keys__}
    variables: dict[str, list[str]] = {}
    for name, members in arguments.variables:
        variables.setdefault(name, []).extend(_parse_names(members))
    return cast(ReadOptions, options | {"present": dict(arguments.present), "variables": variables})


def _parse_names(text: str) -> list[str]:
    """Split at commas. A name that contains one must be in double quotes."""
    return [name for name in next(csv.reader([" ".join(text.split())])) if name.strip()]


def _parse_assignment(text: str) -> tuple[str, str]:
    name, separator, value = text.partition("=")
    if not (name and separator):
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE, as in sex=female")
    return name, value


def _parse_row_ranges(text: str) -> list[int]:
    numbers: list[int] = []
    for item in text.split(","):
        match = re.fullmatch(r"\s*(\d{1,9})(?:-(\d{1,9}))?\s*", item)
        rows = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
        if not 0 < len(rows) <= MAX_SKIPPED_ROWS - len(numbers):
            raise argparse.ArgumentTypeError(
                f"{text!r} is not a list of up to {MAX_SKIPPED_ROWS:,} rows, as in 1-4,9"
            )
        numbers += rows
    return numbers
