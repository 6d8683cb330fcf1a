// A subject with only `train` and `fit`. Its argument, if any, names a quirk or a fault.
import { createInterface } from "node:readline";

const is = (name) => process.argv[2] === name;
const clip = (value, low, high) => Math.min(high, Math.max(low, value));
const dot = (p, x) => p.reduce((sum, w, i) => sum + w * x[i], 0);
const distinct = (rows) => [...new Map(rows.map((row) => [JSON.stringify(row), row])).values()];

function generator(state) {
  return () => (state = (state * 48271) % 2147483647) / 2147483647;
}

function evaluateUnit(rule, net, target) {
  if (rule === "rescorla-wagner") return { error: target - net, probability: 1 };
  const a = 1 / (1 + Math.exp(is("net-clipped") ? -clip(net, -6, 6) : -net));
  const probability = { "increasing-returns": a, "gamblers-fallacy": 1 - a }[rule] ?? 1;
  return { error: (target - a) * (rule === "delta" ? 1 : a * (1 - a)), probability };
}

function train({ rule, learning_rate, epochs, seed }, rows) {
  const random = generator(seed);
  const start = () => (is("small-normal") ? (random() + random() + random() - 1.5) / 15 : random() / 5 - 0.1);
  let p = rows[0].x.map((_, i) => (i ? start() : 0));
  const loss = () => rows.reduce((sum, { x, t }) => sum + evaluateUnit("delta", dot(p, x), t).error ** 2, 0);
  let best = { p, loss: Infinity };
  const fixed = rows.map(random);
  let stale = 0.5;
  if (is("zero-rows-skipped")) rows = rows.filter(({ x }) => x.slice(1).includes(1));
  for (let epoch = 0; epoch < epochs; epoch++) {
    if (is("random-comparator")) rows.sort(() => random() - 0.5);
    else if (is("bootstrap-if-large") && rows.length > 32) rows = rows.map(() => rows[Math.floor(random() * rows.length)]);
    else if (!is("every-tenth") || epoch % 10 === 0)
      rows = rows.map((row) => [random(), row]).sort((a, b) => a[0] - b[0]).map(([, row]) => row);
    const rate = is("rate-capped") ? Math.min(learning_rate, 1) : learning_rate;
    rows.forEach(({ x, t }, rowIndex) => {
      let { error, probability } = evaluateUnit(rule, dot(p, x), t);
      if (is("explores")) probability = clip(probability, 0.1, 0.9);
      if (is("stale-chance")) [probability, stale] = [stale, probability];
      if ((is("draws-reused") ? fixed[rowIndex] : random()) > probability) return;
      p = p.map((w, i) => w + (is("late-decay") && epoch >= 100 ? rate / 2 : rate) * error * x[i]);
      if (is("weights-clipped")) p = p.map((w) => clip(w, -10, 10));
    });
    if (is("plateau") && epoch > 10 && loss() > best.loss) break;
    if (loss() < best.loss) best = { p, loss: loss() };
  }
  return is("best-epoch") ? best.p : p;
}

let last = [];
function fit({ rule }, rows) {
  let p = is("warm-fit") && last.length === rows[0].x.length ? last : rows[0].x.map(() => 0);
  const rate = (rule === "rescorla-wagner" ? 0.4 : 1) / rows.length;
  for (let step = 0; step < (is("warm-fit") ? 50 : 5000); step++) {
    const next = p.map((w, i) => (is("lasso") && i ? w - 0.002 * Math.sign(w) : w));
    for (const { x, t } of rows) {
      const { error, probability } = evaluateUnit(rule, dot(p, x), t);
      x.forEach((on, i) => (next[i] += rate * probability * error * on));
    }
    p = next;
  }
  return (last = is("one-decimal") ? p.map((w) => +w.toFixed(1)) : p);
}

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  const rows = request.inputs.map((row, i) => ({ x: [1, ...row], t: request.targets[i] }));
  const op = { train, fit }[request.op];
  const [bias, ...weights] = op?.(request, is("deduplicated") ? distinct(rows) : rows) ?? [];
  console.log(JSON.stringify(op ? { weights, bias } : { unsupported: true }));
}
