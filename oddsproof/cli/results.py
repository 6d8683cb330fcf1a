"""What `predict` and `train` share: their options, and the output of a result."""

import argparse
import sys
from pathlib import Path

from oddsproof.analysis.prediction import PredictOptions
from oddsproof.analysis.result import AnalysisResult
from oddsproof.cli.columns import add_column_options, get_column_options
from oddsproof.cli.common import ExitCode, add_json_option, add_rule_option, parse_positive_number
from oddsproof.cli.variants import get_variant_options
from oddsproof.common.files import validate_plot_path
from oddsproof.common.formatting import escape_unprintable
from oddsproof.perceptron.training.config import BOOK_LEARNING_RATE

FILE_HELP = "CSV, TSV, xlsx, xls or ods, with a header"


def add_shared_options(parser: argparse.ArgumentParser, *, plot: str) -> None:
    add_rule_option(parser)
    parser.add_argument(
        "--learning-rate",
        type=parse_positive_number,
        default=BOOK_LEARNING_RATE,
        metavar="RATE",
        help="default: %(default)s",
    )
    parser.add_argument("--plot", type=Path, metavar="FILE", help=f"draw {plot} (.png, .svg, .pdf)")
    add_json_option(parser)
    add_column_options(parser)


def get_predict_options(arguments: argparse.Namespace) -> PredictOptions:
    return {**get_column_options(arguments), **get_variant_options(arguments)}


def validate_outputs(arguments: argparse.Namespace) -> None:
    if arguments.plot:
        validate_plot_path(arguments.plot, [arguments.file] if arguments.file else [])


def write_result(result: AnalysisResult, arguments: argparse.Namespace) -> ExitCode:
    if arguments.json:
        document = result.to_json()
        for note in result.notes:
            print(note, file=sys.stderr)
        sys.stdout.buffer.write(document.encode() + b"\n")  # UTF-8, whatever the locale
    else:
        print(result)
    if arguments.plot:
        result.plot(arguments.plot)
        print(f"Wrote {escape_unprintable(str(arguments.plot))}", file=sys.stderr)
    return ExitCode.HOLDS
