"""The command-line options that select a variant of a rule."""

import argparse
from collections.abc import Callable, Collection
from typing import Any, cast

from oddsproof.common.errors import InputError
from oddsproof.perceptron.variant import INITIALIZATIONS, STANDARD, Variant, VariantOptions


def add_variant_options(
    parser: argparse.ArgumentParser, exclude: Collection[str] = (), allow_given: bool = False
) -> None:
    """Add an option for each field of `Variant` that is not in `exclude`.

    `allow_given` offers `--initialization given`, for commands that send initial parameters.
    """
    group = parser.add_argument_group(
        "variants of the rule",
        "An update is g = mean(error * x) - l2 * w; v = momentum * v + g; "
        "w += learning_rate * salience * v.",
    )
    for name, description in (
        ("bias", "there is no bias"),
        ("shuffle", "every epoch takes the rows in the order given"),
    ):
        if name not in exclude:
            group.add_argument(f"--no-{name}", dest=name, action="store_false", help=description)
    for name, convert, metavar, description in (
        ("l2", float, "X", "the decay of the weights; the bias has none (default: 0)"),
        ("momentum", float, "X", "the fraction of v that an update keeps (default: 0)"),
        ("batch_size", int, "N|full", "the number of consecutive rows in an update (default: 1)"),
        ("salience", _parse_salience, "A=X,B=X", "each cue's factor of the learning rate, else 1"),
        ("unrewarded_scale", float, "X", "the factor of the error on unrewarded trials"),
    ):
        if name not in exclude:
            group.add_argument(
                f"--{name.replace('_', '-')}",
                type=_make_field_parser(name, convert),
                action=_MergeAction if name == "salience" else "store",
                metavar=metavar,
                help=description,
            )
    if "initialization" not in exclude:
        group.add_argument(
            "--initialization",
            choices=[name for name in INITIALIZATIONS if allow_given or name != "given"],
            help="the initial weights (default: uniform, within 0.1 of zero)",
        )


def get_variant_options(arguments: argparse.Namespace) -> VariantOptions:
    """Return the keywords of `Variant` whose parsed values are not the defaults."""
    values = {name: getattr(arguments, name, None) for name in vars(STANDARD)}
    options: dict[str, Any] = {name: value for name, value in values.items() if value is not None}
    return cast(VariantOptions, Variant(**options).to_json())


class _MergeAction(argparse.Action):
    """Merges the mappings of a repeated option, which would otherwise replace each other."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: Any = None) -> None:
        setattr(namespace, self.dest, (getattr(namespace, self.dest) or {}) | values)


def _make_field_parser(name: str, convert: Callable[[str], Any]) -> Callable[[str], Any]:
    """Return an argparse type that `Variant` validates, so both give the same message."""

    def parse_field(text: str) -> Any:
        try:
            value = convert(text)
        except ValueError:
            value = text
        try:
            return getattr(Variant(**{name: value}), name)
        except InputError as error:
            raise argparse.ArgumentTypeError(error) from error

    return parse_field


def _parse_salience(text: str) -> dict[str, float]:
    salience = {}
    for entry in text.split(","):
        cue, _, factor = (part.strip() for part in entry.rpartition("="))
        if not cue or cue in salience:
            raise argparse.ArgumentTypeError(
                f"must give each cue once, as in A=0.3,B=0.1, got {text!r}"
            )
        try:
            salience[cue] = float(factor)
        except ValueError:
            raise argparse.ArgumentTypeError(
                f"the salience of {cue!r} must be a number, got {factor!r}"
            ) from None
    return salience
