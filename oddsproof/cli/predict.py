"""`oddsproof predict`: what a perceptron should learn from a table."""

import argparse
from pathlib import Path

from oddsproof.analysis.prediction import predict
from oddsproof.cli import results
from oddsproof.cli.common import ExitCode, make_integer_parser
from oddsproof.cli.variants import add_variant_options
from oddsproof.perceptron.training.config import BOOK_EPOCHS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help=results.FILE_HELP)
    parser.add_argument(
        "--epochs",
        type=make_integer_parser(1),
        default=BOOK_EPOCHS,
        metavar="N",
        help="report whether training for N epochs would settle (default: %(default)s)",
    )
    results.add_shared_options(parser, plot="the models against the data")
    add_variant_options(parser, exclude=("shuffle", "initialization"))


def run(arguments: argparse.Namespace) -> ExitCode:
    results.validate_outputs(arguments)
    prediction = predict(
        arguments.file,
        arguments.rule,
        epochs=arguments.epochs,
        learning_rate=arguments.learning_rate,
        **results.get_predict_options(arguments),
    )
    return results.write_result(prediction, arguments)
