"""mlxtend's LogisticRegression, with one row in each minibatch.

oddsproof conform --rule delta --l2 0.01 --both-classes --initialization given -- python FILE
"""

import json
import sys

import numpy as np
from mlxtend.classifier import LogisticRegression


def answer_request(request):
    if request["op"] != "train":  # it always shuffles, so it cannot replay
        return {"unsupported": True}
    inputs, targets = np.array(request["inputs"], dtype=float), np.array(request["targets"])
    model = LogisticRegression(
        eta=request["learning_rate"],
        epochs=request["epochs"],
        l2_lambda=0.01,
        minibatches=len(inputs),
        random_seed=request["seed"],
    )
    if has_start := "weights" in request:
        model.w_ = np.array(request["weights"], dtype=float)[:, None]
        model.b_, model.cost_ = np.array([request["bias"]], dtype=float), []
    model.fit(inputs, targets, init_params=not has_start)
    responses = model.predict_proba(inputs).tolist()
    return {"weights": model.w_.ravel().tolist(), "bias": model.b_.item(), "responses": responses}


for line in sys.stdin:
    try:
        answer = answer_request(json.loads(line))
    except AttributeError as error:  # how mlxtend rejects targets of one class
        answer = {"error": str(error)}
    print(json.dumps(answer), flush=True)
