"""What a subject is meant to compute, and the limits on the requests that it accepts."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from numbers import Real
from typing import Any, Self, Unpack

import numpy as np

from oddsproof.common.arrays import Numeric
from oddsproof.common.errors import InputError
from oddsproof.perceptron.rules import DELTA, GRADIENT_DESCENT, RULES, Rule, resolve_rule
from oddsproof.perceptron.variant import STANDARD, Variant, VariantOptions

NAIVE_BAYES = "naive-bayes"
STATISTICS = ("g", "delta-p", "odds-ratio")
MIN_LEARNING_RATE_LIMIT = 1e-6  # below it, an update is smaller than the printing error


@dataclass(frozen=True)
class Specification:
    rule: Rule = GRADIENT_DESCENT
    variant: Variant = STANDARD
    max_learning_rate: float | None = None
    both_classes: bool = False
    closed_form: str | None = None
    """`NAIVE_BAYES` or one of `STATISTICS`, in which case `rule` only gives the activation."""
    rule_argument: str | None = field(default=None, compare=False)
    """The `FILE.py:NAME` from which `rule` was loaded, if it was."""

    @classmethod
    def from_options(
        cls,
        rule: Rule | str | None = None,
        *,
        statistic: str | None = None,
        max_learning_rate: float | None = None,
        both_classes: bool = False,
        **variant_options: Unpack[VariantOptions],
    ) -> Self:
        """Validate the keywords of `conform`. `rule=None` is `gradient-descent`."""
        variant, limit = Variant(**variant_options), max_learning_rate
        if limit is not None and not (isinstance(limit, Real) and limit >= MIN_LEARNING_RATE_LIMIT):
            raise InputError(
                f"max_learning_rate must be at least {MIN_LEARNING_RATE_LIMIT:g}, got {limit!r}"
            )
        if statistic is not None and statistic not in STATISTICS:
            raise InputError(f"statistic must be one of {', '.join(STATISTICS)}, got {statistic!r}")
        if statistic and rule is not None:
            raise InputError(f"statistic={statistic!r} cannot be combined with a rule")
        is_naive_bayes = isinstance(rule, str) and rule.lower() == NAIVE_BAYES
        if closed_form := NAIVE_BAYES if is_naive_bayes else statistic:
            if arguments := variant.to_arguments():
                raise InputError(f"{closed_form} has no variants, got {' '.join(arguments)}")
            return cls(DELTA, variant, limit, bool(both_classes), closed_form)
        argument = rule if isinstance(rule, str) and rule.lower() not in RULES else None
        resolved_rule = GRADIENT_DESCENT if rule is None else resolve_rule(rule)
        return cls(resolved_rule, variant, limit, bool(both_classes), None, argument)

    @property
    def name(self) -> str:
        return self.closed_form or self.rule.name

    @property
    def statistic(self) -> str | None:
        return self.closed_form if self.closed_form in STATISTICS else None

    @cached_property
    def has_builtin_rule(self) -> bool:
        return self.rule in RULES.values() or any(map(self.rule.is_equivalent_to, RULES.values()))

    @cached_property
    def is_standard(self) -> bool:
        """Whether the default requests apply unchanged. Others are checked for conditioning."""
        return self.has_builtin_rule and self.variant == STANDARD and not self.both_classes

    @cached_property
    def has_independent_updates(self) -> bool:
        """Whether each selected trial is one update, and no other trial changes anything."""
        return (self.variant.l2, self.variant.momentum, self.variant.batch_size) == (0, 0, 1)

    def replace_variant(self, **changes: Any) -> Self:
        return replace(self, variant=replace(self.variant, **changes))

    def replace_rule(self, rule: Rule) -> Self:
        return replace(self, rule=rule, closed_form=None, rule_argument=None)

    def compute_error(self, target: Numeric, net_input: Numeric) -> Numeric:
        error = self.rule.error(target, self.rule.activation(net_input))
        return self.variant.scale_error(target, error)

    def get_gain(self, update_count: float = math.inf) -> float:
        """Return the maximum factor by which the variant amplifies one trial's error."""
        variant = self.variant
        momentum_gain = min(update_count, 1 / (1 - variant.momentum))
        return (
            max([1, *variant.salience.values()]) * max(1, variant.unrewarded_scale) * momentum_gain
        )

    def get_stable_learning_rate(self, cue_count: int, update_count: float = math.inf) -> float:
        """Return a high learning rate at which no update overshoots, so errors do not grow."""
        curvature = get_max_slope(self.rule) * (1 + cue_count) + self.variant.l2
        return min(1.9, 0.9 / curvature) / self.get_gain(update_count)

    def limit_learning_rate(self, learning_rate: float) -> float:
        """Stay strictly below `max_learning_rate`, since a library may exclude its limit."""
        if self.max_learning_rate is None:
            return learning_rate
        return min(learning_rate, float(f"{0.99 * self.max_learning_rate:.6g}"))

    def to_arguments(self) -> list[str]:
        """Return the command-line arguments that select this specification."""
        rule = ["--statistic" if self.statistic else "--rule", self.rule_argument or self.name]
        default = replace(self, variant=STANDARD, max_learning_rate=None, both_classes=False)
        return rule + self.list_added_arguments(default)

    def list_added_arguments(self, original: Specification) -> list[str]:
        """Return the arguments that, after those of `original`, select this specification."""
        arguments = []
        if (self.rule, self.closed_form) != (original.rule, original.closed_form):
            arguments += ["--rule", self.name]
        for name, value in vars(self.variant).items():
            if value == (original_value := getattr(original.variant, name)):
                continue
            if name == "salience":  # repeated options are merged, so reset the other cues
                factors = dict.fromkeys(original_value, 1.0) | value
                value = ",".join(f"{cue}={factor:g}" for cue, factor in factors.items())
            option = name.replace("_", "-")
            if isinstance(value, bool):
                arguments.append(f"--{option}" if value else f"--no-{option}")
            else:
                arguments += [f"--{option}", str(value)]
        if self.max_learning_rate != original.max_learning_rate:
            arguments += ["--max-learning-rate", f"{self.max_learning_rate:.12g}"]
        return arguments + ["--both-classes"] * (self.both_classes and not original.both_classes)


@lru_cache(maxsize=32)
def get_max_slope(rule: Rule) -> float:
    """Return a bound on |d error / d net input| near zero: 1/12, 1/4 or 1 for a built-in rule."""
    net_inputs, targets = np.meshgrid(np.linspace(-4, 4, 33), [0.0, 1.0])
    errors = np.broadcast_to(rule.error(targets, rule.activation(net_inputs)), targets.shape)
    slope = float(np.abs(np.diff(errors) / np.diff(net_inputs)).max())
    return next((bound for bound in (1 / 12, 1 / 4, 1.0) if slope <= bound * (1 + 1e-9)), slope)


@lru_cache(maxsize=32)
def is_continuous(rule: Rule) -> bool:
    """Return whether the error has no jump: its differences shrink with a fine grid's step."""
    net_inputs, targets = np.meshgrid(np.linspace(-8, 8, 2**15 + 1), [0.0, 1.0])
    errors = np.broadcast_to(rule.error(targets, rule.activation(net_inputs)), targets.shape)
    fine, coarse = np.abs(np.diff(errors)), np.abs(np.diff(errors[:, ::4]))
    return not (fine.reshape(2, -1, 4).max(axis=-1) > 0.75 * coarse + 1e-5).any()
