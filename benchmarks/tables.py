"""`oddsproof predict --json` against the script that a user would write instead.

Both run as fresh processes on the same files, so start-up is included. The script uses pandas and
statsmodels, and SciPy's BFGS for the perceptron. It does less: it does not follow the flow, look
for a better equilibrium, or notice separation.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from _commands import measure_command, write_trials

SCRIPT = """
import json, sys
import numpy as np, pandas as pd, statsmodels.api as sm
from scipy import optimize, special, stats

trials = pd.read_csv(sys.argv[1], true_values=["yes"], false_values=["no"],
                     usecols=lambda name: name != "id")
cues = [name for name in trials if name != "reward"]
table = trials.groupby(cues).reward.agg(["size", "sum", "mean"]).reset_index()
x, n, r, p = sm.add_constant(table[cues].to_numpy(float)), *table.iloc[:, -3:].to_numpy(float).T
expected = []
for counts in (r, n - r):
    fraction = counts @ x[:, 1:] / counts.sum()
    log_likelihood = x[:, 1:] @ special.logit(fraction) + np.log1p(-fraction).sum()
    expected.append(counts.sum() * np.exp(log_likelihood))
g = 2 * (special.xlogy(r, r / expected[0]) + special.xlogy(n - r, (n - r) / expected[1])).sum()
regression = sm.GLM(np.column_stack([r, n - r]), x, sm.families.Binomial()).fit()

def compute_loss(weights):
    a = special.expit(x @ weights)
    return n @ (a - p) ** 2 / n.sum(), 2 * (n * (a - p) * a * (1 - a)) @ x / n.sum()

weights = optimize.minimize(compute_loss, np.zeros(x.shape[1]), jac=True, tol=1e-8).x
print(json.dumps({
    "patterns": table[cues].to_numpy().tolist(), "observed": p.tolist(), "g": g,
    "p_value": stats.chi2.sf(g, 2 * (2 ** len(cues) - 1 - len(cues))),
    "models": {
        "naive_bayes": {"responses": (expected[0] / sum(expected)).tolist()},
        "logistic_regression": {"responses": regression.fittedvalues.tolist()},
        "perceptron": {"responses": special.expit(x @ weights).tolist()},
    },
}))
"""
CASES = (  # trial count, cue count, cell format, repeat count
    (200, 3, "digits", 3),
    (200, 3, "words", 3),
    (2_000_000, 4, "digits", 3),
    (2_000_000, 4, "words", 3),
    (1_000_000, 20, "words", 1),
)


def convert_to_words(path):
    """Rewrite the trials as people log them: with an ID column, and yes and no for the bits."""
    trials = pd.read_csv(path).replace({0: "no", 1: "yes"})
    trials.to_csv(path, index_label="id")


def main():
    print(f"{'trials':>10}  cues  cells {'oddsproof':>10} {'script':>8}  ratio  max difference")
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "trials.csv")
        for trial_count, cue_count, cell_format, repeat_count in CASES:
            write_trials(path, trial_count, cue_count)
            if cell_format == "words":
                convert_to_words(path)
            commands = ("-m", "oddsproof", "predict", path, "--json"), ("-c", SCRIPT, path)
            (seconds, actual), (script_seconds, expected) = (
                min((measure_command(argv) for _ in range(repeat_count)), key=lambda run: run[0])
                for argv in commands
            )
            difference = max(
                np.abs(np.subtract(fit["responses"], actual["models"][name]["responses"])).max()
                for name, fit in expected["models"].items()
            )
            times = f"{seconds:>8.2f} s {script_seconds:>6.2f} s {script_seconds / seconds:>6.1f}"
            print(f"{trial_count:>10,} {cue_count:>5} {cell_format:>6} {times}  {difference:.0e}")


if __name__ == "__main__":
    main()
