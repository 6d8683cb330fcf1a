"""scikit-learn's MLPClassifier with no hidden layer, trained in batches with momentum.

oddsproof conform --rule delta --momentum 0.9 --batch-size 4 -- python FILE
"""

import json
import sys

import numpy as np
from sklearn.neural_network import MLPClassifier


def answer_request(request):
    if request["op"] != "replay":
        return {"unsupported": True}
    inputs, targets = np.array(request["inputs"], dtype=float), np.array(request["targets"])
    model = MLPClassifier(
        hidden_layer_sizes=(),
        solver="sgd",
        alpha=0,
        batch_size=min(4, len(inputs)),
        learning_rate_init=request["learning_rate"],
        nesterovs_momentum=False,
        shuffle=False,
    )
    # The first call allocates the parameters. Discard the momentum that it leaves.
    model.partial_fit(inputs, targets, classes=[0, 1])
    del model._optimizer
    model.coefs_[0][:, 0], model.intercepts_[0][:] = request["weights"], request["bias"]
    model.partial_fit(inputs, targets)
    return {
        "weights": model.coefs_[0][:, 0].tolist(),
        "bias": model.intercepts_[0].item(),
        "responses": model.predict_proba(inputs)[:, 1].tolist(),
    }


for line in sys.stdin:
    print(json.dumps(answer_request(json.loads(line))), flush=True)
