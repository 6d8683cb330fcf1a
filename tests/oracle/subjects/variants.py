"""A subject with every variant, written independently of the reference trainer."""

from dataclasses import dataclass, field

import numpy as np


def compute_logistic(net_input):
    return (1 + np.tanh(net_input / 2)) / 2


@dataclass
class VariantSubject:
    """It follows `rule` whatever a request names. An `initialization` that is a number is the
    range of random weights and a random bias."""

    rule: str = "gradient-descent"
    bias: bool = True
    l2: float = 0.0
    momentum: float = 0.0
    batch_size: int | str = 1
    shuffle: bool = True
    salience: dict = field(default_factory=dict)
    unrewarded_scale: float = 1.0
    initialization: str | float = "uniform"
    max_learning_rate: float = np.inf
    both_classes: bool = False
    ops: tuple = ("replay", "train")
    dtype: type = np.float64
    is_seeded: bool = True
    own_generator: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))

    def __call__(self, request):
        if request["op"] not in self.ops:
            return {"unsupported": True}
        if self.both_classes and len(set(request["targets"])) < 2:
            return {"error": "needs two classes"}
        if request.get("learning_rate", 0) >= self.max_learning_rate:
            return {"error": "learning_rate is too high"}
        design = np.insert(np.array(request["inputs"], self.dtype), 0, self.bias, axis=1)
        targets = np.array(request["targets"], self.dtype)
        run = self.fit_parameters if request["op"] == "fit" else self.train_parameters
        parameters = run(request, design, targets)
        answer = {
            "weights": parameters[1:],
            "responses": self.compute_response(design @ parameters),
        }
        return answer | {"bias": parameters[0] if self.bias else 0}

    def compute_response(self, net_input):
        return net_input if self.rule == "rescorla-wagner" else compute_logistic(net_input)

    def compute_gradient(self, parameters, design, targets, draws):
        """`draws=None` gives the expected gradient."""
        responses = self.compute_response(design @ parameters)
        errors = (targets - responses) * (targets + (1 - targets) * self.unrewarded_scale)
        if self.rule not in ("delta", "rescorla-wagner"):
            errors *= responses * (1 - responses)
        if self.rule in ("increasing-returns", "gamblers-fallacy"):
            probabilities = responses if self.rule == "increasing-returns" else 1 - responses
            errors *= probabilities if draws is None else draws <= probabilities
        gradient = errors @ design / len(design)
        gradient[1:] -= self.l2 * parameters[1:]
        return gradient

    def sample_start(self, request, generator, size):
        if "weights" in request and (request["op"] == "replay" or self.initialization == "given"):
            return [request["bias"], *request["weights"]]
        if isinstance(self.initialization, float):
            return generator.uniform(-self.initialization, self.initialization, size)
        return np.r_[0, generator.uniform(-0.1, 0.1, size - 1)] * (self.initialization != "zero")

    def train_parameters(self, request, design, targets):
        generator = np.random.default_rng(
            request.get("seed", 0) if self.is_seeded else self.own_generator
        )
        row_count, size = design.shape
        parameters = np.array(self.sample_start(request, generator, size), self.dtype)
        salience = [self.bias, *(self.salience.get(chr(ord("A") + i), 1) for i in range(size - 1))]
        step_sizes = request["learning_rate"] * np.array(salience, self.dtype)
        batch_size = row_count if self.batch_size == "full" else self.batch_size
        velocity, is_shuffled = 0 * parameters, self.shuffle and request["op"] == "train"
        for _ in range(request.get("epochs", 1)):
            order = generator.permutation(row_count) if is_shuffled else np.arange(row_count)
            draws = np.array(request.get("draws") or generator.random(row_count))
            for first in range(0, row_count, batch_size):
                rows = order[first : first + batch_size]
                gradient = self.compute_gradient(
                    parameters, design[rows], targets[rows], draws[rows]
                )
                velocity = self.momentum * velocity + gradient
                parameters += step_sizes * velocity
        return parameters

    def fit_parameters(self, request, design, targets):
        parameters = np.zeros(design.shape[1])
        curvature = {"rescorla-wagner": 1, "delta": 1 / 4}.get(self.rule, 1 / 12)
        hessian = curvature * max(1, self.unrewarded_scale) * design.T @ design / len(design)
        inverse = np.linalg.pinv(hessian + self.l2 * np.eye(len(parameters)))
        for _ in range(5000):
            parameters += (
                step := inverse @ self.compute_gradient(parameters, design, targets, None)
            )
            if np.abs(step).max() < 1e-7:
                break
        return parameters
