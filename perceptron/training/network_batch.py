"""The state of networks that share a kernel's SIMD lanes."""

import ctypes
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddsproof.common.arrays import FloatArray, IntArray
from oddsproof.common.errors import InputError
from oddsproof.perceptron.kernels import training as kernel
from oddsproof.perceptron.kernels.compilation import copy_aligned
from oddsproof.perceptron.kernels.tracing import trace_rule
from oddsproof.perceptron.phases import Trials, get_table
from oddsproof.perceptron.rules import Rule
from oddsproof.perceptron.table import pack_patterns
from oddsproof.perceptron.training.config import TrainingConfig, get_trial_dtype
from oddsproof.perceptron.variant import apply_update


class NetworkBatch:
    """Networks on tables of equal shape. Every argument but `config` has a row for each lane."""

    def __init__(
        self,
        config: TrainingConfig,
        trials: Sequence[Trials],
        keys: NDArray[np.uint64],
        initial_parameters: FloatArray,
        initial_velocities: FloatArray | float = 0.0,
    ) -> None:
        rule, variant, cues, width = config.rule, config.variant, trials[0].cues, len(trials)
        self._config, self._trials = config, trials
        orders = {
            key: _encode_trials(get_table(rows) if variant.shuffle else rows)
            for key, rows in {id(rows): rows for rows in trials}.items()
        }
        trial_buffer = np.array([orders[id(rows)] for rows in trials]).T

        self.trial_counter = 0
        """The number of trials processed, including an initial epoch that only shuffles."""
        self.trial_buffers = copy_aligned(np.broadcast_to(trial_buffer, (2, *trial_buffer.shape)))
        self._parameters = copy_aligned(np.zeros((1 + len(cues), 4, width)))
        self._parameters[:, kernel.VALUE] = initial_parameters.T
        self._parameters[:, kernel.VELOCITY] = np.transpose(initial_velocities)
        self._parameters[0, kernel.INPUT] = 1
        self._float_state = copy_aligned(np.zeros((4, width)))
        self._state = copy_aligned(np.zeros((3, width), dtype=np.uint64))
        self._last_patterns = np.zeros(width, dtype=trial_buffer.dtype)
        self._state[kernel.KEY] = keys
        counter_count = 2 ** len(cues) if config.count_choices else 0
        self._choice_counts = np.zeros((counter_count, width), dtype=np.uint64)
        self._step_sizes = config.learning_rate * variant.get_salience(cues)
        self._decays = variant.get_decay(len(cues))
        self._batch_size = variant.get_batch_size(len(trial_buffer))
        self._callback = _RuleCallback(rule, self._float_state)
        traits = rule.activation.is_logistic, rule.operant
        update = variant.has_standard_update, variant.momentum > 0, self._batch_size > 1
        self._run_kernel = kernel.build_kernel(
            kernel.KernelKey(trace_rule(rule), *traits, *update, width, trial_buffer.dtype)
        )

    def advance_to(self, trial_counter: int) -> None:
        """Train until `trial_counter`. The result does not depend on the division into calls."""
        variant = self._config.variant
        self._run_kernel(
            self._parameters.ravel(),
            self._float_state.ravel(),
            self._state,
            self.trial_buffers.ravel(),
            self._last_patterns,
            self._choice_counts.ravel(),
            np.array(self._config.coding),
            self._step_sizes,
            self._decays,
            variant.scale_error(np.array([0.0, 1.0]), 1.0),
            variant.momentum,
            self._batch_size,
            variant.shuffle,
            self._callback.address,
            self.trial_counter,
            trial_counter,
        )
        self.trial_counter = trial_counter
        self._callback.raise_error()
        if variant.momentum or variant.l2:  # an absent cue's values decay to slow subnormal numbers
            self._parameters[np.abs(self._parameters) < 1e-300] = 0

    def get_state(self) -> tuple[FloatArray, FloatArray]:
        """Return the parameters and velocities after any pending update: (networks, 1 + cues)."""
        values, inputs, velocities, gradients = self._parameters.transpose(1, 2, 0)
        errors, variant = self._float_state[kernel.ERROR, :, None], self._config.variant
        epoch, trial_index = divmod(self.trial_counter, self.trial_buffers.shape[1])
        with np.errstate(over="ignore", invalid="ignore"):  # the caller checks for divergence
            if variant.has_standard_update:
                return values + self._step_sizes * errors * inputs, velocities
            if (epoch, trial_index) <= (1, 0) or trial_index % self._batch_size:
                return values, velocities
            settings = self._decays, variant.momentum, self._step_sizes
            return apply_update(values, velocities, gradients + errors * inputs, *settings)

    @property
    def choices(self) -> list[IntArray]:
        """Each network's number of choices of each pattern. Empty without `count_choices`."""
        lanes = enumerate(self._trials) if self._choice_counts.size else ()
        return [
            self._choice_counts[pack_patterns(get_table(rows).patterns), lane].astype(np.int64)
            for lane, rows in lanes
        ]


class _RuleCallback:
    """A C function that evaluates a rule on the kernel's float state, in Python."""

    def __init__(self, rule: Rule, float_state: FloatArray) -> None:
        errors: list[Exception] = []

        def evaluate_rule() -> None:
            try:
                with np.errstate(all="ignore"):
                    responses = rule.activation(float_state[kernel.NET_INPUT]) + 0.0
                    probabilities = rule.update_probability(responses.copy())
                    float_state[kernel.ERROR] = rule.error(float_state[kernel.TARGET], responses)
                    float_state[kernel.PROBABILITY] = probabilities
            except Exception as error:  # it cannot propagate through the kernel
                errors[:] = errors or [error]

        self._rule, self._errors = rule, errors
        self._function = ctypes.CFUNCTYPE(None)(evaluate_rule)
        self.address = ctypes.cast(self._function, ctypes.c_void_p).value

    def raise_error(self) -> None:
        """Raise the first exception of the rule, if there was one, as an `InputError`."""
        for error in self._errors:
            cause = f"{type(error).__name__}: {error}"
            raise InputError(f"rule {self._rule.name!r} raised {cause}") from error


def _encode_trials(rows: Trials) -> NDArray[Any]:
    codes = pack_patterns(rows.patterns).astype(get_trial_dtype(len(rows.cues))) << 1
    counts = np.column_stack([rows.rewarded, rows.presented - rows.rewarded]).astype(np.int64)
    return np.repeat(np.column_stack([codes | 1, codes]).ravel(), counts.ravel())
