"""scikit-learn's two rules: oddsproof conform --rule delta -- python scikit_learn.py"""

import json
import sys

import numpy as np
from sklearn.linear_model import LinearRegression, LogisticRegression, SGDClassifier, SGDRegressor


def train_in_order(rule, inputs, targets, learning_rate, weights, bias):
    # By default there is a penalty, the rate decays, and the rows are shuffled.
    options = {
        "penalty": None,
        "learning_rate": "constant",
        "eta0": learning_rate,
        "shuffle": False,
    }
    if rule == "delta":
        model, fit_options = SGDClassifier(loss="log_loss", **options), {"classes": [0, 1]}
        model.coef_ = np.array([weights], dtype=float)
    else:
        model, fit_options = SGDRegressor(loss="squared_error", **options), {}
        model.coef_ = np.array(weights, dtype=float)
    model.intercept_ = np.array([bias], dtype=float)
    return model.partial_fit(inputs, targets, **fit_options)


def answer_request(request):
    rule, op = request["rule"], request["op"]
    if rule not in ("delta", "rescorla-wagner"):
        return {"unsupported": True}
    inputs, targets = np.array(request["inputs"], dtype=float), np.array(request["targets"])
    if op == "replay":
        start = request["weights"], request["bias"]
        model = train_in_order(rule, inputs, targets, request["learning_rate"], *start)
    elif op == "train":
        generator = np.random.default_rng(request["seed"])
        start = generator.uniform(-0.1, 0.1, inputs.shape[1]), 0
        order = np.ravel([generator.permutation(len(inputs)) for _ in range(request["epochs"])])
        model = train_in_order(
            rule, inputs[order], targets[order], request["learning_rate"], *start
        )
    else:
        solver = LogisticRegression(alpha=0) if rule == "delta" else LinearRegression()
        model = solver.fit(inputs, targets)
    return {"weights": model.coef_.ravel().tolist(), "bias": model.intercept_.item()}


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(answer_request(json.loads(line))), flush=True)
