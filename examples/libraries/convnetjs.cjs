// ConvNetJS's regression layer with momentum and weight decay:
// oddsproof conform --rule rescorla-wagner --l2 0.001 --momentum 0.9 -- node FILE
const { Net, Trainer, Vol } = require("convnetjs");

function replayTrials({ inputs, targets, learning_rate, weights, bias }) {
  const network = new Net();
  network.makeLayers([
    { type: "input", out_sx: 1, out_sy: 1, out_depth: weights.length },
    { type: "regression", num_neurons: 1 },
  ]);
  const { filters, biases } = network.layers[1];
  filters[0].w.set(weights);
  biases.w[0] = bias;
  const trainer = new Trainer(network, { learning_rate, momentum: 0.9, l2_decay: 0.001 });
  inputs.forEach((row, index) => trainer.train(new Vol(row), [targets[index]]));
  return { weights: [...filters[0].w], bias: biases.w[0] };
}

require("./serve.cjs")({ replay: replayTrials });
