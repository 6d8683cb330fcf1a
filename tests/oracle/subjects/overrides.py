"""Methods that replace those of `BaseSubject` to inject a fault."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from oracle.subjects.base import BaseSubject

GD, DELTA, RW = "gradient-descent", "delta", "rescorla-wagner"
RETURNS, FALLACY = "increasing-returns", "gamblers-fallacy"


class FaultySubject(NamedTuple):
    subject: object
    fault_ids: str | None
    rule: str = GD
    message_part: str = ""


def use_rule(rule):
    return {"get_rule": lambda self, request: rule}


def scale_rate(factor):
    return {"get_learning_rate": lambda self: factor * BaseSubject.get_learning_rate(self)}


def scale_bias_step(factor):
    return {
        "apply_update": lambda self, parameters, inputs, step: BaseSubject.apply_update(
            self, parameters, [factor, *inputs[1:]], step
        )
    }


def add_weight_decay(coefficient, bias=False):
    def learn(self, parameters, inputs, step):
        retained = 1 - coefficient * self.get_learning_rate()
        return BaseSubject.apply_update(
            self,
            [
                parameters[0] * (retained if bias else 1),
                *(weight * retained for weight in parameters[1:]),
            ],
            inputs,
            step,
        )

    return {"apply_update": learn}


def add_momentum(coefficient):
    def learn(self, parameters, inputs, step):
        self.velocity = BaseSubject.apply_update(
            self, [coefficient * v for v in self.velocity], inputs, step
        )
        return BaseSubject.apply_update(self, parameters, self.velocity, 1)

    return {"apply_update": learn}


def train_summed_batch(self, parameters, trials, draws):
    ends = [
        BaseSubject.train_epoch(self, parameters, [trial], [draw])
        for trial, draw in zip(trials, draws, strict=True)
    ]
    return (parameters + (np.array(ends) - parameters).sum(axis=0)).tolist()


def clip_value(value, limit):
    return min(limit, max(-limit, value))


def shuffle_once(self, trials):
    if self.epoch == 0:
        trials[:] = BaseSubject.order_trials(self, trials)
    return trials


def shuffle_then_reverse(self, trials):
    trials[:] = trials[::-1] if self.epoch else BaseSubject.order_trials(self, trials)
    return trials


def shuffle_after_epoch(self, trials):
    return BaseSubject.order_trials(self, trials) if self.epoch else trials


def shuffle_in_first_epochs(self, trials):
    if self.epoch < 5:
        trials[:] = BaseSubject.order_trials(self, trials)
    return trials


def reapply_permutation(self, trials):
    if self.epoch == 0:
        self.permutation = BaseSubject.order_trials(self, range(len(trials)))
    trials[:] = [trials[index] for index in self.permutation]
    return trials


def shuffle_separately(self, trials):
    columns = (BaseSubject.order_trials(self, column) for column in zip(*trials, strict=True))
    return list(zip(*columns, strict=True))


def apply_weight_momentum(self, parameters, inputs, step):
    self.velocity = [0, *(0.5 * component for component in self.velocity[1:])]
    self.velocity = BaseSubject.apply_update(self, self.velocity, inputs, step)
    return BaseSubject.apply_update(self, parameters, self.velocity, 1)


def apply_float16_update(self, *arguments):
    return [float(np.float16(value)) for value in BaseSubject.apply_update(self, *arguments)]


def apply_fixed_bias_rate(self, parameters, inputs, step):
    bias_input = 0.01 / self.get_learning_rate()
    return BaseSubject.apply_update(self, parameters, [bias_input, *inputs[1:]], step)


def skip_small_errors(self, target, response):
    return BaseSubject.compute_error(self, target, response) * (abs(target - response) >= 0.01)


def ignore_fifth_cue(self, row):
    return [1, *(cue * (index != 4) for index, cue in enumerate(row))]


def shuffle_inputs_only(self, trials):
    return [
        (inputs, target)
        for (inputs, _), (_, target) in zip(
            BaseSubject.order_trials(self, trials), trials, strict=True
        )
    ]


def train_with_warm_start(self, trials):
    self.retained = getattr(self, "retained", {})
    width = len(trials[0][0])
    self.sample_start = lambda cue_count: (
        self.retained.get(width) or BaseSubject.sample_start(self, cue_count)
    )
    self.retained[width] = BaseSubject.run_train(self, trials)
    return self.retained[width]


def fit_with_input_cache(self, trials):
    self.retained = getattr(self, "retained", {})
    return self.retained.setdefault(str(self.request["inputs"]), BaseSubject.run_fit(self, trials))


def decay_rate_across_requests(self):
    self.calls = getattr(self, "calls", 0) + (self.trial == 0)
    return BaseSubject.get_learning_rate(self) * 0.99 ** (self.calls - 1)


def train_until_small_error(self, parameters, trials, draws):
    done = all(
        abs(target - self.compute_response(self.compute_net_input(parameters, inputs))) < 0.03
        for inputs, target in trials
    )
    return parameters if done else BaseSubject.train_epoch(self, parameters, trials, draws)


def fit_naive_bayes(self, trials):
    inputs, target = (np.array(part) for part in zip(*trials, strict=True))
    rewarded, unrewarded = (
        inputs[target == 1, 1:].mean(axis=0),
        inputs[target == 0, 1:].mean(axis=0),
    )
    absent = np.log((1 - rewarded) / (1 - unrewarded))
    return [
        np.log(target.mean() / (1 - target.mean())) + absent.sum(),
        *np.log(rewarded / unrewarded) - absent,
    ]


def count_smoothed_cells(self, trials):
    return Counter(
        {(tuple(inputs), target): 0.5 for inputs, _ in trials for target in (0, 1)}
    ) + BaseSubject.count_cells(self, trials)


def fit_with_few_steps(self, trials):
    inputs, target = (np.array(part) for part in zip(*trials, strict=True))
    parameters = np.zeros(inputs.shape[1])
    for _ in range(300):
        parameters = parameters + 0.1 * self.compute_error(
            target, 1 / (1 + np.exp(-inputs @ parameters))
        ) @ inputs / len(target)
    return parameters


def fit_default_logistic_regression(inputs, targets):
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression().fit(inputs, targets)
    return model.coef_[0], model.intercept_


def round_after_update(self, parameters, inputs, step):
    return [round(weight, 4) for weight in BaseSubject.apply_update(self, parameters, inputs, step)]


def shuffle_with_byte_indices(self, trials):
    return [trials[row % 256] for row in BaseSubject.order_trials(self, range(len(trials)))]


def train_unselected_as_unrewarded(self, parameters, trials, draws):
    for (inputs, target), draw in zip(trials, draws, strict=True):
        response = self.compute_response(self.compute_net_input(parameters, inputs))
        parameters = self.apply_update(
            parameters,
            inputs,
            self.get_learning_rate()
            * self.compute_error(
                target * (draw <= self.get_update_probability(response)), response
            ),
        )
    return parameters


def use_initialization(weight, bias=lambda generator: 0.0):
    return {
        "sample_start": lambda self, cue_count: (
            [bias(self.random)] + [weight(self.random) for _ in range(cue_count)]
        )
    }


def sample_uniform_weight(generator):
    return generator.uniform(-0.1, 0.1)


THRESHOLD = {"encode_inputs": lambda self, row: [-1, *row]}
ROUNDED = {
    "format_answer": lambda self, parameters: BaseSubject.format_answer(
        self, [round(weight, 4) for weight in parameters]
    )
}
LAST_ROW_SKIPPED = {
    "train_epoch": lambda self, parameters, trials, draws: BaseSubject.train_epoch(
        self, parameters, trials[:-1], draws
    )
}
WITH_REPLACEMENT = {"order_trials": lambda self, trials: self.random.choices(trials, k=len(trials))}
EXTRA_EPOCH = {"list_epochs": lambda self: range(self.request["epochs"] + 1)}
MISSING_EPOCH = {"list_epochs": lambda self: range(1, self.request["epochs"])}
