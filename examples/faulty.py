"""A perceptron with a common fault. To diagnose it: oddsproof conform -- python faulty.py"""

import json
import math
import sys


def replay(inputs, targets, learning_rate, weights, bias, **_):
    for row, target in zip(inputs, targets, strict=True):
        net_input = bias + sum(weight * cue for weight, cue in zip(weights, row, strict=True))
        step = learning_rate * (target - (1 + math.tanh(net_input / 2)) / 2)
        weights = [weight + step * cue for weight, cue in zip(weights, row, strict=True)]
        bias += step
    return {"weights": weights, "bias": bias}


if __name__ == "__main__":
    for line in sys.stdin:
        request = json.loads(line)
        answer = replay(**request) if request["op"] == "replay" else {"unsupported": True}
        print(json.dumps(answer), flush=True)
