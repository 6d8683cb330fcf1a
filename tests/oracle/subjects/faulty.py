"""Faulty subjects. The ids are those that the oracle must report, or None."""

import math
import random

import numpy as np
from oracle.subjects.base import BaseSubject, override_methods
from oracle.subjects.overrides import (
    DELTA,
    FALLACY,
    GD,
    LAST_ROW_SKIPPED,
    MISSING_EPOCH,
    RETURNS,
    ROUNDED,
    RW,
    THRESHOLD,
    WITH_REPLACEMENT,
    FaultySubject,
    add_momentum,
    add_weight_decay,
    apply_float16_update,
    apply_weight_momentum,
    clip_value,
    count_smoothed_cells,
    decay_rate_across_requests,
    fit_default_logistic_regression,
    fit_naive_bayes,
    fit_with_few_steps,
    fit_with_input_cache,
    ignore_fifth_cue,
    round_after_update,
    sample_uniform_weight,
    scale_bias_step,
    scale_rate,
    shuffle_once,
    train_summed_batch,
    use_initialization,
    use_rule,
)

UPDATE_FAULTS = {
    "slope missing": FaultySubject(
        override_methods(**use_rule(DELTA)), "rule-delta", message_part="passes with --rule delta"
    ),
    "slope added": FaultySubject(override_methods(**use_rule(GD)), "rule-gradient-descent", DELTA),
    "logistic missing": FaultySubject(
        override_methods(**use_rule(RW)), "rule-rescorla-wagner", DELTA
    ),
    "logistic added": FaultySubject(override_methods(**use_rule(DELTA)), "rule-delta", RW),
    "draws ignored": FaultySubject(
        override_methods(**use_rule(GD)), "rule-gradient-descent", RETURNS
    ),
    "chances swapped": FaultySubject(
        override_methods(**use_rule(RETURNS)), "rule-increasing-returns", FALLACY
    ),
    "MSELoss": FaultySubject(
        override_methods(**scale_rate(2)), "steps-scaled", message_part="twice too long"
    ),
    "steps a little long": FaultySubject(
        override_methods(**scale_rate(1.001)), "steps-scaled", RW, "1.001"
    ),
    "uphill": FaultySubject(override_methods("replay", "train", **scale_rate(-1)), "wrong-sign"),
    "fixed rate": FaultySubject(
        override_methods(get_learning_rate=lambda self: 0.05), "rate-ignored", DELTA, "0.05"
    ),
    "threshold": FaultySubject(override_methods(**THRESHOLD), "threshold-for-bias"),
    "slow bias": FaultySubject(
        override_methods(**scale_bias_step(0.5)), "bias-rate", message_part="0.5 times"
    ),
    "frozen bias": FaultySubject(override_methods(**scale_bias_step(0)), "bias-frozen", FALLACY),
    "L2": FaultySubject(override_methods(**add_weight_decay(1e-4)), "l2-penalty", DELTA, "0.0001"),
    "weight decay": FaultySubject(
        override_methods(**add_weight_decay(0.01, bias=True)),
        "l2-penalty-on-all",
        message_part="0.01",
    ),
    "momentum": FaultySubject(
        override_methods(**add_momentum(0.9)), "momentum", message_part="0.9"
    ),
    "batched": FaultySubject(override_methods(train_epoch=train_summed_batch), "batched"),
    "rounded": FaultySubject(override_methods(**ROUNDED), "rounded", message_part="four decimals"),
    "rounded delta": FaultySubject(
        override_methods(**ROUNDED, **use_rule(DELTA)), "rule-delta rounded"
    ),
    "bipolar": FaultySubject(
        override_methods(
            "replay", encode_inputs=lambda self, row: [1, *(2 * inputs - 1 for inputs in row)]
        ),
        "bipolar-inputs",
    ),
    "net clipped": FaultySubject(
        override_methods(
            compute_logistic=lambda self, net_input: BaseSubject.compute_logistic(
                self, clip_value(net_input, 10)
            )
        ),
        "net-clipped",
    ),
    "weights clipped": FaultySubject(
        override_methods(
            apply_update=lambda *arguments: [
                clip_value(weight, 10) for weight in BaseSubject.apply_update(*arguments)
            ]
        ),
        "all-clipped",
    ),
    "overflows": FaultySubject(
        override_methods(compute_logistic=lambda self, net_input: 1 / (1 + math.exp(-net_input))),
        "overflow",
    ),
    "last row skipped": FaultySubject(override_methods(**LAST_ROW_SKIPPED), "last-row-skipped", RW),
    "strict draw": FaultySubject(
        override_methods(is_selected=lambda _, d, probability: d < probability),
        "strict-draw",
        RETURNS,
    ),
    "inverted draw": FaultySubject(
        override_methods("replay", is_selected=lambda _, draw, probability: draw > probability),
        "draw-inverted",
        FALLACY,
    ),
    "inverted draw, ties learned": FaultySubject(
        override_methods("replay", is_selected=lambda _, draw, probability: draw >= probability),
        "draw-inverted",
        RETURNS,
    ),
    "mirrored draw": FaultySubject(
        override_methods("replay", is_selected=lambda _, d, probability: d >= 1 - probability),
        "draw-mirrored",
        FALLACY,
    ),
    "a draw of 0 taken for none": FaultySubject(
        override_methods(
            "replay", is_selected=lambda _, draw, probability: 0 < draw <= probability
        ),
        "own-draws",
        FALLACY,
    ),
    "greedy": FaultySubject(
        override_methods(
            "replay", "train", is_selected=lambda _, draw, probability: probability >= 0.5
        ),
        "greedy",
        RETURNS,
    ),
    "chance counted twice": FaultySubject(
        override_methods(
            "replay",
            compute_error=lambda self, target, response: (
                self.get_update_probability(response)
                * BaseSubject.compute_error(self, target, response)
            ),
        ),
        "step-times-chance",
        RETURNS,
    ),
    "no bias": FaultySubject(
        override_methods("replay", encode_inputs=lambda self, row: [0, *row]), "no-bias"
    ),
    "no bias, answered as 0": FaultySubject(
        override_methods(
            "replay",
            encode_inputs=lambda self, row: [0, *row],
            format_answer=lambda self, parameters: {"weights": parameters[1:], "bias": 0},
        ),
        "no-bias",
    ),
    "float16": FaultySubject(
        override_methods("replay", apply_update=apply_float16_update), "half-precision", DELTA
    ),
    "first cue lost": FaultySubject(
        override_methods("replay", encode_inputs=lambda self, row: [1, 0, *row[1:]]),
        "first-cue-ignored",
        RW,
    ),
    "last cue lost": FaultySubject(
        override_methods("replay", encode_inputs=lambda self, row: [1, *row[:-1], 0]),
        "last-cue-ignored",
        DELTA,
    ),
    "tanh's slope": FaultySubject(
        override_methods(
            "replay",
            compute_error=lambda self, target, response: (
                (target - response) * (1 - response * response)
            ),
        ),
        "slope-of-tanh",
    ),
    "rounded on the way": FaultySubject(
        override_methods("replay", apply_update=round_after_update), "rounded"
    ),
    "weights clipped at 5": FaultySubject(
        override_methods(
            "replay",
            apply_update=lambda *arguments: [
                clip_value(weight, 5) for weight in BaseSubject.apply_update(*arguments)
            ],
        ),
        "all-clipped",
    ),
    "own draws": FaultySubject(
        override_methods(
            "replay", is_selected=lambda _, draw, probability: random.random() <= probability
        ),
        "own-draws",
        RETURNS,
    ),
    "replay shuffled": FaultySubject(
        override_methods(
            run_replay=lambda self, trials: BaseSubject.run_replay(
                self, random.sample(trials, len(trials))
            )
        ),
        "replay-shuffled",
    ),
    "rate kept between requests": FaultySubject(
        override_methods("replay", get_learning_rate=decay_rate_across_requests), "leaked-state"
    ),
    "long replays cut": FaultySubject(
        override_methods(
            run_replay=lambda self, target: BaseSubject.run_replay(self, target[:512])
        ),
        None,
    ),
    "cues beyond 16 dropped": FaultySubject(
        override_methods(
            "replay", encode_inputs=lambda self, row: [1, *row[:16], *[0] * len(row[16:])]
        ),
        "later-cues-ignored",
    ),
    "an odd activation": FaultySubject(
        override_methods(
            "replay",
            compute_logistic=lambda self, net_input: 0.5 + net_input / (2 + 2 * abs(net_input)),
        ),
        None,
    ),
}
DOUBLE_FAULTS = {
    "wide start, an epoch fewer": FaultySubject(
        override_methods(
            "train",
            **use_initialization(lambda generator: generator.gauss(0, 1), sample_uniform_weight),
            **MISSING_EPOCH,
        ),
        "wrong-start one-epoch-too-few",
    ),
    "MSELoss, threshold": FaultySubject(
        override_methods("replay", **scale_rate(2), **THRESHOLD), "steps-scaled threshold-for-bias"
    ),
    "delta, last row skipped": FaultySubject(
        override_methods("replay", **use_rule(DELTA), **LAST_ROW_SKIPPED),
        "rule-delta last-row-skipped",
    ),
    "weight momentum, cue 5": FaultySubject(
        override_methods(
            "replay", apply_update=apply_weight_momentum, encode_inputs=ignore_fifth_cue
        ),
        "momentum-on-weights cue-ignored",
    ),
    "MSELoss, shuffled once": FaultySubject(
        override_methods("train", **scale_rate(2), order_trials=shuffle_once),
        "steps-scaled shuffled-once",
    ),
    "momentum, with replacement": FaultySubject(
        override_methods("train", **add_momentum(0.5), **WITH_REPLACEMENT),
        "momentum with-replacement",
        DELTA,
    ),
}
FIT_FAULTS = {
    "fit ignores cue 5": FaultySubject(
        override_methods("fit", encode_inputs=ignore_fifth_cue), "cue-ignored", DELTA, "Cue 5"
    ),
    "fit is regression": FaultySubject(override_methods("fit", **use_rule(DELTA)), "rule-delta"),
    "fit is not operant": FaultySubject(
        override_methods("fit", **use_rule(GD)), "rule-gradient-descent", FALLACY
    ),
    "naive Bayes": FaultySubject(
        override_methods("fit", run_fit=fit_naive_bayes), "naive-bayes", DELTA
    ),
    "scikit-learn's default": FaultySubject(
        fit_default_logistic_regression, "l2-penalty", DELTA, "about 1 "
    ),
    "slight ridge": FaultySubject(
        override_methods(
            "fit", compute_penalty=lambda self, parameters: 0.01 * np.r_[0, parameters[1:]]
        ),
        "l2-penalty",
        message_part="0.01",
    ),
    "slight linear ridge": FaultySubject(
        override_methods(
            "fit", compute_penalty=lambda self, parameters: 0.1 * np.r_[0, parameters[1:]]
        ),
        "l2-penalty",
        RW,
        "0.1",
    ),
    "fit is bipolar": FaultySubject(
        override_methods(
            "fit", encode_inputs=lambda self, row: [1, *(2 * inputs - 1 for inputs in row)]
        ),
        "bipolar-inputs",
    ),
    "ones in the last column": FaultySubject(
        override_methods("fit", encode_inputs=lambda self, row: [*row, 1]),
        "bias-as-last-weight",
        DELTA,
    ),
    "no intercept": FaultySubject(
        override_methods(
            "fit",
            run_fit=lambda self, trials: [
                0,
                *BaseSubject.run_fit(self, [(inputs[1:], target) for inputs, target in trials]),
            ],
        ),
        "bias-frozen",
        RW,
    ),
    "smoothed": FaultySubject(
        override_methods("fit", count_cells=count_smoothed_cells), "smoothed", DELTA, "0.5"
    ),
    "fit skips a row": FaultySubject(
        override_methods(
            "fit", count_cells=lambda self, target: BaseSubject.count_cells(self, target[:-1])
        ),
        "last-row-skipped",
    ),
    "fit stops early": FaultySubject(
        override_methods("fit", run_fit=fit_with_few_steps), "stopped-early-on-mean", DELTA
    ),
    "fit is cached": FaultySubject(
        override_methods("fit", run_fit=fit_with_input_cache), "leaked-state"
    ),
    "supports nothing": FaultySubject(override_methods(ops=()), None),
}
