"""The learning rules.

The built-in rules use only `+`, `-`, `*` and integers, so the proofs evaluate on symbols the same
functions that the flow integrates and the kernels compile.
"""

import pickle
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from oddsproof.common.arrays import FloatArray, Numeric
from oddsproof.common.errors import InputError
from oddsproof.perceptron.activations import (
    ACTIVATIONS,
    SAMPLE_NET_INPUTS,
    Activation,
    are_close,
    evaluate_elementwise,
    linear,
    logistic,
)


def compute_residual(target: Numeric, response: Numeric) -> Numeric:
    """Return the target minus the response (Eq 1-3)."""
    return target - response


def compute_backpropagated_error(target: Numeric, response: Numeric) -> Numeric:
    """Return the residual times the derivative of the logistic (Eq 1-6 and 1-7)."""
    return (target - response) * response * (1 - response)


def select_always(response: Numeric) -> Numeric:
    """Return an update probability of 1."""
    return 1


def select_by_response(response: Numeric) -> Numeric:
    """Return the predicted probability of reward as the update probability (Section 6.1.2)."""
    return response


def select_by_complement(response: Numeric) -> Numeric:
    """Return the predicted probability of no reward as the update probability (Section 6.1.3)."""
    return 1 - response


@dataclass(frozen=True)
class Rule:
    """With `update_probability`, a trial adds `learning_rate * error * input` to each weight.

    `error(target, response)` and `update_probability(response)` are elementwise NumPy functions.
    `activation` may also be given as a plain function or a name in `ACTIVATIONS`.
    """

    name: str
    error: Callable[[Numeric, Numeric], Numeric]
    update_probability: Callable[[Numeric], Numeric] = select_always
    activation: Activation = logistic

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip() or not self.name.isprintable():
            raise InputError(f"a rule's name must be printable, non-empty text, got {self.name!r}")
        try:
            object.__setattr__(self, "activation", _resolve_activation(self.activation))
            errors, probabilities = self._errors, self._probabilities
        except InputError as error:
            raise InputError(f"rule {self.name!r}: {error}") from error
        if (is_invalid := (probabilities < 0) | (probabilities > 1)).any():
            raise InputError(
                f"rule {self.name!r}: update_probability must be in [0, 1], got "
                f"{probabilities[is_invalid][0]:g} at response={self._responses[is_invalid][0]:g}"
            )
        if not (errors * probabilities).any():
            raise InputError(f"rule {self.name!r}: error * update_probability is always 0")

    @cached_property
    def operant(self) -> bool:
        """Whether a trial causes an update only with some probability."""
        return bool((self._probabilities != 1).any())

    @cached_property
    def convex(self) -> bool:
        """Whether the loss is convex, so that the initial parameters cannot change the limit."""
        updates = self._errors * self._probabilities
        return bool((np.diff(updates) <= 1e-15 * np.abs(updates[:, 1:])).all())

    @cached_property
    def corrects_errors(self) -> bool:
        """Whether the mean update has the sign of `target - response`, and is 0 where that is."""
        targets, responses = np.meshgrid([0.0, 1.0], self._responses, indexing="ij")
        is_unsaturated = np.abs(SAMPLE_NET_INPUTS) <= 12  # further out, rounding can change a sign
        is_correct = np.sign(self._errors * self._probabilities) == np.sign(targets - responses)
        with np.errstate(all="ignore"):
            fitted_updates = self.compute_expected_update(targets[:, 0], targets[:, 0])
        return bool(is_correct[:, is_unsaturated].all()) and are_close(fitted_updates, 0)

    @cached_property
    def linear_in_target(self) -> bool:
        """Whether the error at a reward rate is the mean of the errors at the targets 0 and 1."""
        rates = np.linspace(0.9, 0.05, len(self._responses))
        with np.errstate(all="ignore"):
            errors = self.error(rates, self._responses)
        return are_close(errors, (1 - rates) * self._errors[0] + rates * self._errors[1])

    def is_equivalent_to(self, other: Rule) -> bool:
        """Return whether both rules make the same updates, whatever their names."""
        return (
            self.activation.is_equivalent_to(other.activation)
            and are_close(self._errors, other._errors)
            and are_close(self._probabilities, other._probabilities)
        )

    def compute_expected_update(self, reward_rate: Numeric, response: Numeric) -> Numeric:
        """Return the mean update of a pattern whose target is 1 with probability `reward_rate`."""
        if self.linear_in_target:
            error = self.error(reward_rate, response)
        else:
            unrewarded_error, rewarded_error = (self.error(t, response) for t in np.arange(2.0))
            error = (1 - reward_rate) * unrewarded_error + reward_rate * rewarded_error
        return self.update_probability(response) * error

    @cached_property
    def _responses(self) -> FloatArray:
        return evaluate_elementwise("activation", self.activation, net_input=SAMPLE_NET_INPUTS)

    @cached_property
    def _errors(self) -> FloatArray:
        """The errors at `_responses`, with a row for each of the targets 0 and 1."""
        targets, responses = np.meshgrid([0.0, 1.0], self._responses, indexing="ij")
        return evaluate_elementwise("error", self.error, target=targets, response=responses)

    @cached_property
    def _probabilities(self) -> FloatArray:
        function = self.update_probability
        return evaluate_elementwise("update_probability", function, response=self._responses)

    def __hash__(self) -> int:
        return hash(self.name)  # a user's callable object may be unhashable

    def __reduce__(self) -> tuple[Callable[[Any], Rule], tuple[object]]:
        """Pickle the functions by value, since another process cannot import a lambda."""
        if RULES.get(self.name) == self:
            return resolve_rule, (self.name,)
        import cloudpickle

        fields = self.name, self.error, self.update_probability, self.activation.function
        return _unpickle_rule, (cloudpickle.dumps(fields),)


@lru_cache
def _unpickle_rule(payload: bytes) -> Rule:
    return Rule(*pickle.loads(payload))


def _resolve_activation(activation: object) -> Activation:
    if isinstance(activation, Activation):
        return activation
    if callable(activation):
        return Activation(activation)
    if isinstance(activation, str) and activation in ACTIVATIONS:
        return ACTIVATIONS[activation]
    raise InputError(
        f"activation must be a function or one of {', '.join(ACTIVATIONS)}, got {activation!r}"
    )


GRADIENT_DESCENT = Rule("gradient-descent", compute_backpropagated_error)
DELTA = Rule("delta", compute_residual)
INCREASING_RETURNS = Rule("increasing-returns", compute_backpropagated_error, select_by_response)
GAMBLERS_FALLACY = Rule("gamblers-fallacy", compute_backpropagated_error, select_by_complement)
RESCORLA_WAGNER = Rule("rescorla-wagner", compute_residual, activation=linear)

LOGISTIC_RULES = (GRADIENT_DESCENT, DELTA, INCREASING_RETURNS, GAMBLERS_FALLACY)
RULES = {rule.name: rule for rule in (*LOGISTIC_RULES, RESCORLA_WAGNER)}


@lru_cache
def find_equivalent_builtin(rule: Rule) -> Rule | None:
    return next((builtin for builtin in RULES.values() if rule.is_equivalent_to(builtin)), None)


def resolve_rule(rule: Rule | str) -> Rule:
    """Return `rule` itself, the built-in rule of that name, or the rule at `FILE.py:NAME`."""
    if isinstance(rule, Rule):
        return rule
    if isinstance(rule, str):
        if rule.lower() in RULES:
            return RULES[rule.lower()]
        path, _, variable = rule.rpartition(":")
        if path.lower().endswith(".py"):
            return _load_rule(path, variable)
    raise InputError(
        f"there is no rule {rule!r}; rule must be one of {', '.join(RULES)}, or FILE.py:NAME"
    )


def _load_rule(path: str, variable: str) -> Rule:
    from oddsproof.common.formatting import escape_unprintable
    from oddsproof.common.loading import import_file

    members = vars(import_file(path))
    rules = {name: value for name, value in members.items() if isinstance(value, Rule)}
    if variable not in rules:
        raise InputError(
            f"{escape_unprintable(path)}: {variable!r} is not a variable of type oddsproof.Rule; "
            f"the file has {', '.join(rules) or 'none'}"
        )
    return rules[variable]
