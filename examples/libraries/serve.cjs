// The request loop of the JavaScript adapters. `handlers` maps an op to a function of the request.
const { createInterface } = require("node:readline");

module.exports = function serveRequests(handlers) {
  createInterface({ input: process.stdin }).on("line", (line) => {
    const request = JSON.parse(line);
    let answer;
    try {
      answer = handlers[request.op]?.(request) ?? { unsupported: true };
    } catch (error) {
      answer = { error: String(error) };
    }
    console.log(JSON.stringify(answer));
  });
};
