"""A perceptron in plain Python, for every rule: oddsproof conform -- python plain_python.py"""

import json
import math
import random
import sys


def compute_response(rule, weights, bias, row):
    net_input = bias + sum(weight * cue for weight, cue in zip(weights, row, strict=True))
    if rule == "rescorla-wagner":
        return net_input
    return (1 + math.tanh(net_input / 2)) / 2  # the logistic, in a form that cannot overflow


def replay(rule, inputs, targets, learning_rate, weights, bias, draws=None, **_):
    for index, (row, target) in enumerate(zip(inputs, targets, strict=True)):
        response = compute_response(rule, weights, bias, row)
        probability = {"increasing-returns": response, "gamblers-fallacy": 1 - response}.get(rule)
        if probability is not None and draws[index] > probability:
            continue
        step = learning_rate * (target - response)
        if rule not in ("delta", "rescorla-wagner"):
            step *= response * (1 - response)
        weights = [weight + step * cue for weight, cue in zip(weights, row, strict=True)]
        bias += step
    return {"weights": weights, "bias": bias}


def train(rule, inputs, targets, learning_rate, epochs, seed, **_):
    generator = random.Random(seed)
    network = {"weights": [generator.uniform(-0.1, 0.1) for _ in inputs[0]], "bias": 0.0}
    trials = list(zip(inputs, targets, strict=True))
    for _ in range(epochs):
        generator.shuffle(trials)
        draws = [generator.random() for _ in trials]
        network = replay(rule, *zip(*trials, strict=True), learning_rate, **network, draws=draws)
    return network


if __name__ == "__main__":
    for line in sys.stdin:
        request = json.loads(line)
        op = {"replay": replay, "train": train}.get(request["op"])
        print(json.dumps(op(**request) if op else {"unsupported": True}), flush=True)
