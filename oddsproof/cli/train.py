"""`oddsproof train`: train perceptrons on a table or a design."""

import argparse
from pathlib import Path

from oddsproof.analysis.training import train
from oddsproof.cli import results
from oddsproof.cli.common import ExitCode, make_integer_parser, show_progress
from oddsproof.cli.parallel import add_parallel_options
from oddsproof.cli.variants import add_variant_options
from oddsproof.perceptron.training.config import BOOK_EPOCHS, BOOK_NETWORKS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, nargs="?", metavar="FILE", help=results.FILE_HELP)
    parser.add_argument("--phase", metavar="COLUMN", help="train this column's phases in order")
    parser.add_argument("--design", help='phases in place of FILE, such as "20A+ | 20AB+/10C-"')
    for option, minimum, default, description in (
        ("--epochs", 1, None, f"default: {BOOK_EPOCHS}, or 1 for each phase"),
        ("--networks", 1, BOOK_NETWORKS, "how many to train (default: %(default)s)"),
        ("--seed", 0, 0, "for the initial weights and the order of trials (default: %(default)s)"),
    ):
        parser.add_argument(
            option,
            type=make_integer_parser(minimum),
            default=default,
            metavar="N",
            help=description,
        )
    results.add_shared_options(parser, plot="the learning curves over the flow")
    add_variant_options(parser)
    add_parallel_options(parser)


def run(arguments: argparse.Namespace) -> ExitCode:
    results.validate_outputs(arguments)
    with show_progress("Training") as on_progress:
        training = train(
            arguments.file,
            arguments.rule,
            phase=arguments.phase,
            design=arguments.design,
            networks=arguments.networks,
            epochs=arguments.epochs,
            learning_rate=arguments.learning_rate,
            seed=arguments.seed,
            jobs=arguments.jobs,
            scheduler=arguments.scheduler,
            on_progress=on_progress,
            **results.get_predict_options(arguments),
        )
    return results.write_result(training, arguments)
