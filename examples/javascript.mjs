// A perceptron in JavaScript, for every rule: oddsproof conform -- node javascript.mjs
import { createInterface } from "node:readline";

function trainOnRow(network, { rule, inputs, targets, learning_rate }, row, draw) {
  const netInput = inputs[row].reduce((sum, cue, i) => sum + cue * network.weights[i], network.bias);
  const response = rule === "rescorla-wagner" ? netInput : 1 / (1 + Math.exp(-netInput));
  if (rule === "increasing-returns" && draw > response) return;
  if (rule === "gamblers-fallacy" && draw > 1 - response) return;
  const slope = rule === "delta" || rule === "rescorla-wagner" ? 1 : response * (1 - response);
  const step = learning_rate * (targets[row] - response) * slope;
  inputs[row].forEach((cue, i) => (network.weights[i] += step * cue));
  network.bias += step;
}

function replay(request) {
  const network = { weights: request.weights, bias: request.bias };
  request.inputs.forEach((_, row) => trainOnRow(network, request, row, request.draws?.[row]));
  return network;
}

// Math.random takes no seed, and the protocol does not require the seed to be used.
function train(request) {
  const network = { weights: request.inputs[0].map(() => Math.random() * 0.2 - 0.1), bias: 0 };
  const order = [...request.inputs.keys()];
  for (let epoch = 0; epoch < request.epochs; epoch++) {
    for (let last = order.length - 1; last > 0; last--) {
      const other = Math.floor(Math.random() * (last + 1));
      [order[last], order[other]] = [order[other], order[last]];
    }
    for (const row of order) trainOnRow(network, request, row, Math.random());
  }
  return network;
}

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  const op = { replay, train }[request.op];
  console.log(JSON.stringify(op ? op(request) : { unsupported: true }));
}
