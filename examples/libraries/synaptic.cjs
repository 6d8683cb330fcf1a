// Synaptic's neurons: oddsproof conform --rule delta --no-shuffle --initialization given -- node FILE
const { Layer, Network, Trainer } = require("synaptic");

function trainNetwork({ inputs, targets, learning_rate, epochs = 1, weights, bias }) {
  const [input, output] = [new Layer(inputs[0].length), new Layer(1)];
  input.project(output);
  const network = new Network({ input, hidden: [], output });
  network.setOptimize(false);
  const [neuron] = output.list;
  const connections = Object.values(neuron.connections.inputs);
  if (weights) {
    connections.forEach((connection, cue) => (connection.weight = weights[cue]));
    neuron.bias = bias;
  }
  const trials = inputs.map((row, index) => ({ input: row, output: [targets[index]] }));
  // A negative error target disables early stopping.
  new Trainer(network).train(trials, { rate: learning_rate, iterations: epochs, error: -1 });
  return {
    weights: connections.map((connection) => connection.weight),
    bias: neuron.bias,
    responses: inputs.map((row) => network.activate(row)[0]),
  };
}

require("./serve.cjs")({ replay: trainNetwork, train: trainNetwork });
