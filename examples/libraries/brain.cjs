// brain.js's NeuralNetwork with no hidden layer: oddsproof conform -- node FILE
// It fails by design: brain.js requires a momentum, and applies it to the weights only.
const { NeuralNetwork } = require("brain.js");

function replayTrials({ inputs, targets, learning_rate, weights, bias }) {
  const network = new NeuralNetwork({ hiddenLayers: [] });
  network.sizes = [weights.length, 1];
  network.initialize();
  network.weights[1][0].set(weights);
  network.biases[1][0] = bias;
  const trials = inputs.map((row, index) => ({ input: row, output: [targets[index]] }));
  network.train(trials, { learningRate: learning_rate, iterations: 1 });
  return { weights: [...network.weights[1][0]], bias: network.biases[1][0] };
}

require("./serve.cjs")({ replay: replayTrials });
