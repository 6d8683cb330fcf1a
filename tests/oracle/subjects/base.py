"""A correct perceptron in small methods, which the other subjects override."""

import math
import random
from collections import Counter

import numpy as np


class BaseSubject:
    """`parameters` is the bias and then the weights, and `inputs` is a row after a 1."""

    ops = ("replay", "train", "fit")

    def __call__(self, request):
        if request["op"] not in self.ops:
            return {"unsupported": True}
        self.request, self.rule, self.op = request, self.get_rule(request), request["op"]
        self.trial = self.epoch = 0
        self.velocity = [0.0] * (1 + len(request["inputs"][0]))
        rows = [self.encode_inputs(row) for row in request["inputs"]]
        trials = list(zip(rows, request["targets"], strict=True))
        return self.format_answer(getattr(self, f"run_{self.op}")(trials))

    def run_replay(self, trials):
        draws = self.request.get("draws", [0] * len(trials))
        return self.train_epoch([self.request["bias"], *self.request["weights"]], trials, draws)

    def run_train(self, trials):
        self.random = self.create_generator(self.request["seed"])
        parameters = self.sample_start(len(trials[0][0]) - 1)
        for epoch in self.list_epochs():
            self.epoch = epoch
            order = self.order_trials(trials)
            parameters = self.train_epoch(parameters, order, self.sample_draws(len(order)))
        return parameters

    def run_fit(self, trials):
        cells = self.count_cells(trials)
        inputs, target = (np.array(part, dtype=float) for part in zip(*cells, strict=True))
        n = np.array(list(cells.values()), dtype=float)
        parameters = np.zeros(inputs.shape[1])
        scale = np.linalg.pinv((inputs.T * n) @ inputs) * self.get_fit_step_size()
        for _ in range(2000):
            response = np.array(
                [self.compute_response(net_input) for net_input in inputs @ parameters]
            )
            step = scale @ (
                (n * self.get_update_probability(response) * self.compute_error(target, response))
                @ inputs
                - self.compute_penalty(parameters)
            )
            parameters = parameters + step
            if np.abs(step).max() < 1e-6:
                break
        return parameters.tolist()

    def get_fit_step_size(self):
        return {"rescorla-wagner": 0.5, "delta": 2}.get(self.rule, 8)

    def count_cells(self, trials):
        return Counter((tuple(inputs), target) for inputs, target in trials)

    def compute_penalty(self, parameters):
        return 0

    def get_rule(self, request):
        return request["rule"]

    def encode_inputs(self, row):
        return [1, *row]

    def create_generator(self, seed):
        return random.Random(seed)

    def sample_start(self, cue_count):
        return [0.0] + [self.random.random() * 0.2 - 0.1 for _ in range(cue_count)]

    def list_epochs(self):
        return range(self.request["epochs"])

    def order_trials(self, trials):
        order = list(trials)
        for last in range(len(order) - 1, 0, -1):
            other = self.sample_index(last + 1)
            order[last], order[other] = order[other], order[last]
        return order

    def sample_index(self, limit):
        return int(self.random.random() * limit)

    def sample_draws(self, count):
        return [self.random.random() for _ in range(count)]

    def train_epoch(self, parameters, trials, draws):
        for (inputs, target), draw in zip(trials, draws, strict=False):
            response = self.compute_response(self.compute_net_input(parameters, inputs))
            if self.is_selected(draw, self.get_update_probability(response)):
                parameters = self.apply_update(
                    parameters,
                    inputs,
                    self.get_learning_rate() * self.compute_error(target, response),
                )
            self.trial += 1
        return parameters

    def compute_net_input(self, parameters, inputs):
        return sum(weight * on for weight, on in zip(parameters, inputs, strict=True))

    def compute_response(self, net_input):
        return net_input if self.rule == "rescorla-wagner" else self.compute_logistic(net_input)

    def compute_logistic(self, net_input):
        return (
            1 / (1 + math.exp(-net_input))
            if net_input > 0
            else math.exp(net_input) / (1 + math.exp(net_input))
        )

    def get_update_probability(self, response):
        return {"increasing-returns": response, "gamblers-fallacy": 1 - response}.get(self.rule, 1)

    def is_selected(self, draw, probability):
        return draw <= probability

    def get_learning_rate(self):
        return self.request["learning_rate"]

    def compute_error(self, target, response):
        return (
            target - response
            if self.rule in ("delta", "rescorla-wagner")
            else (target - response) * response * (1 - response)
        )

    def apply_update(self, parameters, inputs, step):
        return [weight + step * on for weight, on in zip(parameters, inputs, strict=True)]

    def format_answer(self, parameters):
        return {
            "weights": [float(weight) for weight in parameters[1:]],
            "bias": float(parameters[0]),
        }


def override_methods(*ops, **methods):
    """Return a subclass with `methods`. If `ops` are given, the other ops stay correct."""
    changed = type("OverridingSubject", (BaseSubject,), methods)

    class MixedSubject:
        overridden_ops = ops

        def __init__(self):
            self.changed, self.plain = changed(), BaseSubject()

        def __call__(self, request):
            return (self.changed if request["op"] in ops else self.plain)(request)

    return MixedSubject if ops else changed
