"""A perceptron in PyTorch, for every rule: oddsproof conform -- python pytorch.py"""

import json
import sys

import torch
from torch.nn.functional import binary_cross_entropy_with_logits, mse_loss


def compute_loss(rule, net_input, target):
    if rule == "delta":
        return binary_cross_entropy_with_logits(net_input, target)
    return mse_loss(net_input if rule == "rescorla-wagner" else net_input.sigmoid(), target) / 2


def get_update_probability(rule, net_input):
    if rule == "increasing-returns":
        return net_input.sigmoid()
    return 1 - net_input.sigmoid() if rule == "gamblers-fallacy" else 1


def answer_request(request):
    if request["op"] == "fit":
        return {"unsupported": True}
    inputs = torch.tensor(request["inputs"], dtype=torch.float32)
    targets = torch.tensor(request["targets"], dtype=torch.float32)[:, None]
    row_count, cue_count = inputs.shape
    if request["op"] == "replay":
        weights, bias = torch.tensor(request["weights"]), request["bias"]
        order, draws = range(row_count), request.get("draws", [0] * row_count)
    else:
        torch.manual_seed(request["seed"])
        weights, bias = torch.empty(cue_count).uniform_(-0.1, 0.1), 0.0
        order = torch.cat([torch.randperm(row_count) for _ in range(request["epochs"])]).tolist()
        draws = torch.rand(len(order)).tolist()

    unit = torch.nn.Linear(cue_count, 1)
    unit.load_state_dict({"weight": weights[None], "bias": torch.tensor([bias])})
    optimizer = torch.optim.SGD(unit.parameters(), lr=request["learning_rate"])
    for row, draw in zip(order, draws, strict=True):
        net_input = unit(inputs[row])
        if draw <= get_update_probability(request["rule"], net_input):
            optimizer.zero_grad()
            compute_loss(request["rule"], net_input, targets[row]).backward()
            optimizer.step()
    return {"weights": unit.weight[0].tolist(), "bias": unit.bias.item()}


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(answer_request(json.loads(line))), flush=True)
