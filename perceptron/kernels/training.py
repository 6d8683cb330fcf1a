"""The kernel that trains a batch of networks, one in each SIMD lane.

A trial is encoded as an integer: bit 0 is the target, and the higher bits are the cues, last cue
lowest. Each network has two trial buffers. It trains on one while it shuffles the other for the
next epoch, which hides the latency of the logistic.

Updates are pipelined for the same reason. A trial's update is applied during the next trial, whose
net input is a sum without that update, plus the last error times a `gain`. So the sum over the cues
does not depend on the previous response.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddsproof.common.arrays import FloatArray
from oddsproof.perceptron.kernels.compilation import compile_kernel, register_inline
from oddsproof.perceptron.kernels.logistic import NET_TO_EXPONENT
from oddsproof.perceptron.kernels.randomness import (
    generate_bits,
    to_bounded_integer,
    to_unit_interval,
)
from oddsproof.perceptron.kernels.simd import (
    call_address,
    count_ones,
    fma,
    load_row,
    select_by_top_bit,
    store_row,
    swap_row,
    where,
    widen,
)
from oddsproof.perceptron.kernels.tracing import compile_rule
from oddsproof.perceptron.variant import apply_update

register_inline(apply_update)

# The rows of the integer state: the buffer offset of each network's next swap partner, its random
# key, and whether it chose the last trial.
PARTNER, KEY, CHOSEN = range(3)
# The rows of the float state. Those from ERROR are the arguments and results of a rule's callback.
ERROR, PROBABILITY, NET_INPUT, TARGET = range(4)
# The rows of each parameter. INPUT is that of the previous trial, and GRADIENT is the sum over the
# earlier trials of a batch.
VALUE, INPUT, VELOCITY, GRADIENT = range(4)

_TARGETS = np.array([0.0, 1.0])


class KernelKey(NamedTuple):
    """Everything that is constant in a compiled kernel."""

    rule_source: str | None
    """The result of `trace_rule`. With None, the kernel evaluates the rule by a callback."""
    is_logistic: bool
    is_operant: bool
    has_standard_update: bool
    has_momentum: bool
    has_batches: bool
    width: int
    trial_dtype: np.dtype[Any]


@cache
def build_kernel(key: KernelKey) -> Callable[..., None]:
    (
        rule_source,
        is_logistic,
        is_operant,
        has_standard_update,
        has_momentum,
        has_batches,
        width,
        _,
    ) = key
    is_traced, evaluate_rule = bool(rule_source), rule_source and compile_rule(rule_source)
    # The logistic's change of base is applied to terms that are off the critical path.
    scale = NET_TO_EXPONENT if is_logistic and is_traced else 1.0

    def train_trials(
        parameters: FloatArray,
        float_state: FloatArray,
        state: NDArray[np.uint64],
        trial_buffers: NDArray[Any],
        last_patterns: NDArray[Any],
        choice_counts: NDArray[np.uint64],
        coding: FloatArray,
        step_sizes: FloatArray,
        decays: FloatArray,
        error_scales: FloatArray,
        momentum: float,
        batch_size: int,
        shuffle: bool,
        callback_address: int,
        start_counter: int,
        stop_counter: int,
    ) -> None:
        # Unsigned indices avoid numba's check for negative indices.
        stride = np.uint64(width)
        cue_count, trial_count = len(step_sizes) - 1, len(trial_buffers) // (2 * width)
        trial_index, buffer_index = start_counter % trial_count, start_counter // trial_count % 2
        error = load_row(float_state, ERROR, width)
        if has_standard_update:
            learning_rate, absent, present = step_sizes[0], coding[0], coding[1]
            # The gain with no cue in either trial, then for each cue in both trials, and for each
            # cue in exactly one.
            base_gain = scale * learning_rate * (1 + cue_count * absent * absent)
            shared_cue_gain = scale * learning_rate * (present + absent) * (present - absent)
            differing_cue_gain = scale * learning_rate * absent * (present - absent)
        else:
            batch_start = trial_index - trial_index % batch_size

        for trial_counter in range(start_counter, stop_counter):
            row_index, current_index = (1 - buffer_index) * trial_count + trial_index, trial_index
            if shuffle:  # one Fisher-Yates swap, whose partner was drawn during the previous trial
                swap_row(trial_buffers, buffer_index * trial_count + trial_index, state, width)
            trial_index += 1
            if trial_index == trial_count:
                trial_index, buffer_index = 0, 1 - buffer_index
            bits = generate_bits(load_row(state, KEY, width), np.uint64(trial_counter))
            partner = to_bounded_integer(bits, trial_index + 1) + buffer_index * trial_count
            store_row(state, PARTNER, partner * stride)
            if trial_counter < trial_count:
                continue

            encoded_trial = load_row(trial_buffers, row_index, width)
            pattern, last_pattern = encoded_trial >> 1, load_row(last_patterns, 0, width)
            store_row(last_patterns, 0, pattern)
            cue_bits = widen(encoded_trial) << (63 - cue_count)  # the next cue is the top bit
            if has_standard_update:
                update, net_input = error * learning_rate, load_row(parameters, VALUE, width)
                store_row(parameters, VALUE, net_input + update)
                for row in range(4, 4 * cue_count + 4, 4):
                    weight = load_row(parameters, row + VALUE, width)
                    last_input = load_row(parameters, row + INPUT, width)
                    cue_input, cue_bits = select_by_top_bit(coding, cue_bits), cue_bits + cue_bits
                    net_input = fma(weight, cue_input, net_input)
                    store_row(parameters, row + VALUE, fma(update, last_input, weight))
                    store_row(parameters, row + INPUT, cue_input)
                gain = fma(count_ones(pattern & last_pattern), shared_cue_gain, base_gain)
                if differing_cue_gain:
                    gain = fma(count_ones(pattern ^ last_pattern), differing_cue_gain, gain)
            else:
                is_update_due, batch_weight = trial_counter > trial_count, 1.0
                if has_batches:
                    if current_index == 0 or current_index == batch_start + batch_size:
                        batch_start = current_index
                    is_update_due &= current_index == batch_start
                    batch_weight = 1 / min(batch_size, trial_count - batch_start)
                cue_input = load_row(parameters, INPUT, width)  # the bias's is always 1
                net_input = gain = zero = cue_input * 0.0
                for index in range(np.uint64(cue_count + 1)):
                    row, step_size = 4 * int(np.int64(index)), step_sizes[index]
                    weight = load_row(parameters, row + VALUE, width)
                    last_input = load_row(parameters, row + INPUT, width)
                    gradient = load_row(parameters, row + GRADIENT, width) if has_batches else -0.0
                    if is_update_due:
                        # The update is linear in the gradient, so the last error is added after it.
                        velocity = (
                            load_row(parameters, row + VELOCITY, width) if has_momentum else -0.0
                        )
                        weight, new_velocity = apply_update(
                            weight,
                            velocity,
                            gradient,
                            decays[index],
                            momentum if has_momentum else 0.0,
                            step_size,
                        )
                        sensitivity = step_size * last_input
                        gain = fma(sensitivity, cue_input, gain)
                        store_row(parameters, row + VALUE, fma(error, sensitivity, weight))
                        if has_momentum:
                            store_row(
                                parameters, row + VELOCITY, fma(error, last_input, new_velocity)
                            )
                        if has_batches:
                            store_row(parameters, row + GRADIENT, zero)
                    elif has_batches:
                        store_row(parameters, row + GRADIENT, fma(error, last_input, gradient))
                    net_input = fma(weight, cue_input, net_input)
                    store_row(parameters, row + INPUT, cue_input)
                    cue_input, cue_bits = select_by_top_bit(coding, cue_bits), cue_bits + cue_bits
                gain = gain * scale

            argument = fma(error, gain, net_input * scale)
            target_bits = widen(encoded_trial) << 63
            target = select_by_top_bit(_TARGETS, target_bits)
            if is_traced:
                error, probability = evaluate_rule(argument, target)  # type: ignore[operator,misc]
            else:
                store_row(float_state, NET_INPUT, argument)
                store_row(float_state, TARGET, target)
                call_address(callback_address)
                error = load_row(float_state, ERROR, width)
                probability = load_row(float_state, PROBABILITY, width)
            if not has_standard_update:
                error = error * (select_by_top_bit(error_scales, target_bits) * batch_weight)
            if is_operant:
                chosen = to_unit_interval(bits) <= probability
                error = where(chosen, error, 0.0)
                if len(choice_counts):
                    store_row(state, CHOSEN, where(chosen, bits & 0 | 1, 0))
                    for lane in range(stride):
                        choice_counts[last_patterns[lane] * stride + lane] += state[CHOSEN, lane]
        store_row(float_state, ERROR, error)

    return compile_kernel(train_trials, *key)
