"""Subjects with faults in `train` only. The ids are those that the oracle must report, or None."""

import math
import random

from oracle.subjects.base import BaseSubject, override_methods
from oracle.subjects.overrides import (
    DELTA,
    EXTRA_EPOCH,
    FALLACY,
    GD,
    LAST_ROW_SKIPPED,
    MISSING_EPOCH,
    RETURNS,
    RW,
    WITH_REPLACEMENT,
    FaultySubject,
    add_momentum,
    add_weight_decay,
    apply_fixed_bias_rate,
    apply_float16_update,
    apply_weight_momentum,
    ignore_fifth_cue,
    reapply_permutation,
    sample_uniform_weight,
    scale_bias_step,
    scale_rate,
    shuffle_after_epoch,
    shuffle_in_first_epochs,
    shuffle_inputs_only,
    shuffle_once,
    shuffle_separately,
    shuffle_then_reverse,
    shuffle_with_byte_indices,
    skip_small_errors,
    train_summed_batch,
    train_unselected_as_unrewarded,
    train_until_small_error,
    train_with_warm_start,
    use_initialization,
    use_rule,
)

TRAIN_FAULTS = {
    "shuffled after each epoch": FaultySubject(
        override_methods("train", order_trials=shuffle_after_epoch), "shuffled-after-epoch"
    ),
    "shuffled in the first epochs": FaultySubject(
        override_methods("train", order_trials=shuffle_in_first_epochs), "shuffled-in-first-epochs"
    ),
    "permutation reapplied": FaultySubject(
        override_methods("train", order_trials=reapply_permutation), "permutation-reapplied", DELTA
    ),
    "shuffled separately": FaultySubject(
        override_methods("train", order_trials=shuffle_separately), "shuffled-separately"
    ),
    "train has weight momentum": FaultySubject(
        override_methods("train", apply_update=apply_weight_momentum),
        "momentum-on-weights",
        DELTA,
        "0.5",
    ),
    "train skips small errors": FaultySubject(
        override_methods("train", compute_error=skip_small_errors),
        "small-errors-ignored",
        DELTA,
        "0.01",
    ),
    "train ignores cue 5": FaultySubject(
        override_methods("train", encode_inputs=ignore_fifth_cue), "cue-ignored", GD, "Cue 5"
    ),
    "train in float16": FaultySubject(
        override_methods("train", apply_update=apply_float16_update), "half-precision"
    ),
    "train has a fixed bias rate": FaultySubject(
        override_methods("train", apply_update=apply_fixed_bias_rate), "bias-rate-fixed", RW, "0.01"
    ),
}
FURTHER_TRAIN_FAULTS = {
    "with replacement": FaultySubject(
        override_methods("train", **WITH_REPLACEMENT), "with-replacement"
    ),
    "operant with replacement": FaultySubject(
        override_methods("train", **WITH_REPLACEMENT), "with-replacement", RETURNS
    ),
    "never shuffled": FaultySubject(
        override_methods("train", order_trials=lambda self, trials: trials), "never-shuffled", DELTA
    ),
    "shuffled once": FaultySubject(
        override_methods("train", order_trials=shuffle_once), "shuffled-once"
    ),
    "operant shuffled once": FaultySubject(
        override_methods("train", order_trials=shuffle_once), "shuffled-once", FALLACY
    ),
    "shuffled, then reversed": FaultySubject(
        override_methods("train", order_trials=shuffle_then_reverse), None
    ),
    "no row stays in place": FaultySubject(
        override_methods(
            "train", sample_index=lambda self, n: BaseSubject.sample_index(self, n - 1)
        ),
        "no-row-stays",
    ),
    "targets left behind": FaultySubject(
        override_methods("train", order_trials=shuffle_inputs_only), "targets-not-shuffled"
    ),
    "an epoch more": FaultySubject(
        override_methods("train", **EXTRA_EPOCH), "one-epoch-too-many", RW
    ),
    "operant epoch more": FaultySubject(
        override_methods("train", **EXTRA_EPOCH), "one-epoch-too-many", FALLACY
    ),
    "an epoch fewer": FaultySubject(
        override_methods("train", **MISSING_EPOCH), "one-epoch-too-few"
    ),
    "operant epoch fewer": FaultySubject(
        override_methods("train", **MISSING_EPOCH), "one-epoch-too-few", RETURNS
    ),
    "epochs capped": FaultySubject(
        override_methods(
            "train", list_epochs=lambda self: range(min(self.request["epochs"], 2500))
        ),
        "stopped-early",
    ),
    "stops when close": FaultySubject(
        override_methods("train", train_epoch=train_until_small_error), "stopped-early"
    ),
    "learns from mistakes only": FaultySubject(
        override_methods(
            "train",
            compute_error=lambda self, target, response: (
                BaseSubject.compute_error(self, target, response) * ((response > 0.5) != target)
            ),
        ),
        "correct-trials-skipped",
    ),
    "train freezes the bias": FaultySubject(
        override_methods("train", **scale_bias_step(0)), "bias-frozen", RETURNS
    ),
    "train skips a row": FaultySubject(
        override_methods("train", **LAST_ROW_SKIPPED), "last-row-skipped", RETURNS
    ),
    "train is delta": FaultySubject(override_methods("train", **use_rule(DELTA)), "rule-delta"),
    "train swaps chances": FaultySubject(
        override_methods("train", **use_rule(FALLACY)), "rule-gamblers-fallacy", RETURNS
    ),
    "train steps twice": FaultySubject(
        override_methods("train", **scale_rate(2)), "steps-scaled", message_part="twice"
    ),
    "train decays": FaultySubject(
        override_methods("train", **add_weight_decay(1e-4)), "l2-penalty", message_part="0.0001"
    ),
    "train has momentum": FaultySubject(
        override_methods("train", **add_momentum(0.1)), "momentum", RW, "0.1"
    ),
    "train anneals": FaultySubject(
        override_methods(
            "train",
            get_learning_rate=lambda self: BaseSubject.get_learning_rate(self) * 0.99**self.epoch,
        ),
        "rate-shrinks-by-epoch",
    ),
    "train is batched": FaultySubject(
        override_methods("train", train_epoch=train_summed_batch), "batched", DELTA
    ),
    "one draw an epoch": FaultySubject(
        override_methods("train", sample_draws=lambda self, n: [self.random.random()] * n),
        "one-draw-an-epoch",
        RETURNS,
    ),
    "train tosses a coin": FaultySubject(
        override_methods("train", get_update_probability=lambda self, response: 0.5), None, FALLACY
    ),
    "train learns from the unchosen": FaultySubject(
        override_methods("train", train_epoch=train_unselected_as_unrewarded),
        "unchosen-as-unrewarded",
        FALLACY,
    ),
    "train slows by epoch": FaultySubject(
        override_methods(
            "train",
            get_learning_rate=lambda self: (
                BaseSubject.get_learning_rate(self) / math.sqrt(1 + self.epoch)
            ),
        ),
        "inverse-scaling-by-epoch",
        message_part="-0.5",
    ),
    "rows numbered in a byte": FaultySubject(
        override_methods("train", order_trials=shuffle_with_byte_indices), None, DELTA
    ),
    "zero start": FaultySubject(
        override_methods("train", **use_initialization(lambda generator: 0.0)),
        "wrong-start",
        message_part="start at 0",
    ),
    "wide start": FaultySubject(
        override_methods("train", **use_initialization(lambda c: 5 * sample_uniform_weight(c))),
        "wrong-start",
        message_part="0.5",
    ),
    "narrow start": FaultySubject(
        override_methods("train", **use_initialization(lambda c: 0.9 * sample_uniform_weight(c))),
        "wrong-start",
    ),
    "positive start": FaultySubject(
        override_methods("train", **use_initialization(lambda c: abs(sample_uniform_weight(c)))),
        "wrong-start",
    ),
    "bell-shaped start": FaultySubject(
        override_methods("train", **use_initialization(lambda c: c.triangular(-0.1, 0.1))),
        "wrong-start",
    ),
    "random bias": FaultySubject(
        override_methods(
            "train", **use_initialization(sample_uniform_weight, sample_uniform_weight)
        ),
        "wrong-start",
        message_part="the bias starts",
    ),
    "one seed": FaultySubject(
        override_methods("train", create_generator=lambda self, seed: random.Random(42)),
        "wrong-start",
    ),
    "warm start": FaultySubject(
        override_methods("train", run_train=train_with_warm_start), "leaked-state"
    ),
}
