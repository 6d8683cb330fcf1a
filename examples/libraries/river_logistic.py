"""River's online LogisticRegression: oddsproof conform --rule delta -- python FILE

It fails by design: River trains the intercept at a fixed rate of its own, `intercept_lr`.
"""

import json
import sys

from river import linear_model, optim


class GivenWeights(optim.initializers.Initializer):
    """River initializes each weight when it first sees the feature."""

    def __init__(self, weights):
        self.weights = iter(weights)

    def __call__(self, shape=1):
        return next(self.weights)


def answer_request(request):
    if request["op"] != "replay":
        return {"unsupported": True}
    model = linear_model.LogisticRegression(
        optimizer=optim.SGD(request["learning_rate"]),
        intercept_init=request["bias"],
        initializer=GivenWeights(request["weights"]),
    )
    for row, target in zip(request["inputs"], request["targets"], strict=True):
        model.learn_one(dict(enumerate(map(float, row))), bool(target))
    return {
        "weights": [weight for _, weight in sorted(model.weights.items())],
        "bias": model.intercept,
    }


for line in sys.stdin:
    print(json.dumps(answer_request(json.loads(line))), flush=True)
