"""Training against scikit-learn's SGDClassifier, per weight update, on one core.

Both start from the same arrays and work in double precision. The peer's log loss is the baseline
for all logistic rules, and its squared error for `rescorla-wagner`. It has the same bias, L2 and
shuffling; it has no other variant. A processor with AVX-512 is also measured with AVX2 code.
Then `oddsproof train --json` runs against a script that prints the same, start-up included.
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from _commands import measure_command, write_trials
from _timing import measure_min_seconds
from sklearn.linear_model import SGDClassifier

from oddsproof.perceptron.kernels.compilation import has_wide_registers
from oddsproof.perceptron.rules import DELTA, GRADIENT_DESCENT, RULES
from oddsproof.perceptron.table import Table
from oddsproof.perceptron.training import train
from oddsproof.perceptron.variant import STANDARD, Variant

LEARNING_RATE = 0.05
BOOK_SHAPE = (3, 320)  # cues and rows of Chapters 5 and 6
SHAPES = ((1, 40), (8, 40), (8, 10_000), (17, 10_000), (20, 1000), (3, 10**6), (20, 10**6))
VARIANTS = {
    "no bias": Variant(bias=False),
    "L2, fixed order": Variant(l2=0.01, shuffle=False),
    "L2, momentum": Variant(l2=0.01, momentum=0.5),
    "batches of 32": Variant(batch_size=32),
}
COMMANDS = ((3, 320, 1, 2500), (3, 320, 20, 2500), (8, 10_000, 20, 100), (20, 1_000_000, 4, 2))
AVX2_ENVIRONMENT = {
    "NUMBA_CPU_NAME": "znver3",
    "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+bmi2,+popcnt",
}

SCRIPT = """
import json, sys
import pandas as pd
from sklearn.linear_model import SGDClassifier

inputs = pd.read_csv(sys.argv[1])
targets = inputs.pop("reward")
patterns, networks = inputs.drop_duplicates(), []
for seed in range(int(sys.argv[2])):
    fit = SGDClassifier("log_loss", penalty=None, learning_rate="constant", eta0=0.05, tol=None,
                        max_iter=int(sys.argv[3]), random_state=seed).fit(inputs, targets)
    networks.append({"weights": fit.coef_[0].tolist(), "bias": fit.intercept_[0],
                     "responses": fit.predict_proba(patterns)[:, 1].tolist()})
print(json.dumps({"networks": networks}))
"""


def train_peer(inputs, targets, rule, variant, epochs):
    SGDClassifier(
        "log_loss" if rule.activation.is_logistic else "squared_error",
        penalty="l2" if variant.l2 else None,
        alpha=variant.l2,
        fit_intercept=variant.bias,
        shuffle=variant.shuffle,
        learning_rate="constant",
        eta0=LEARNING_RATE,
        max_iter=epochs,
        tol=None,
        random_state=0,
    ).fit(inputs, targets)


def train_oddsproof(inputs, targets, rule, variant, epochs, networks):
    options = {"networks": networks, "epochs": epochs, "learning_rate": LEARNING_RATE}
    train(Table.from_trials(inputs, targets), rule, variant=variant, jobs=1, **options)


def report_case(label, cue_count, row_count, rule, variant=STANDARD, network_counts=(1, 20)):
    """Print the nanoseconds of an update for the peer, and for each of `network_counts`."""
    generator = np.random.default_rng(cue_count * row_count)
    inputs = generator.integers(0, 2, (row_count, cue_count)).astype(float)
    net_inputs = inputs @ generator.normal(size=cue_count) - 0.5
    targets = generator.random(row_count) < 1 / (1 + np.exp(-net_inputs))
    epochs = max(800_000 // row_count, 2)  # the book's 2,500 epochs at its 320 rows
    for networks in network_counts:  # compiles
        train_oddsproof(inputs[:99], targets[:99], rule, variant, 1, networks)
    arguments = inputs, targets, rule, variant, epochs
    peer_time, *times = (
        measure_min_seconds(
            partial(train_peer, *arguments),
            *(partial(train_oddsproof, *arguments, networks) for networks in network_counts),
            repeat_count=1 if row_count > 10_000 else 3,
        )
        / np.array([1, *network_counts])
        * 1e9
        / (row_count * epochs)
    )
    cells = (f"{time:7.2f} {peer_time / time:5.1f}x" for time in times)
    print(f"{label:19} {cue_count:4} {row_count:9,} {peer_time:6.1f}", *cells, flush=True)


def report_updates():
    print(f"{'AVX-512' if has_wide_registers() else 'No AVX-512'}: ns an update, and the ratio")
    headers = (f"{text:>14}" for text in ("1 network", "20 networks", "500 networks"))
    print(f"{'':19} {'cues':>4} {'rows':>9} {'peer':>6}", *headers)
    for rule in RULES.values():
        network_counts = (1, 20, 500) if rule in (GRADIENT_DESCENT, DELTA) else (1, 20)
        report_case(rule.name, *BOOK_SHAPE, rule, network_counts=network_counts)
    for shape in SHAPES:
        report_case(GRADIENT_DESCENT.name, *shape, GRADIENT_DESCENT)
    for label, variant in VARIANTS.items():
        for shape in BOOK_SHAPE, (20, 1000):
            report_case(label, *shape, DELTA, variant)


def report_avx2_updates():
    with tempfile.TemporaryDirectory() as directory:
        environment = os.environ | AVX2_ENVIRONMENT | {"NUMBA_CACHE_DIR": directory}
        subprocess.run([sys.executable, __file__, "--updates"], env=environment, check=True)


def report_commands():
    print("\nThe command, in CPU seconds")
    print(f"{'cues':>4} {'rows':>10} networks epochs oddsproof script ratio")
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "trials.csv")
        for cue_count, row_count, networks, epochs in COMMANDS:
            write_trials(path, row_count, cue_count)
            options = f"--networks={networks}", f"--epochs={epochs}", "--jobs=1", "--json"
            command_time, script_time = (
                min(measure_command(argv)[0] for _ in range(2))
                for argv in (
                    ("-m", "oddsproof", "train", path, *options),
                    ("-c", SCRIPT, path, str(networks), str(epochs)),
                )
            )
            times = f"{command_time:9.2f} {script_time:6.2f} {script_time / command_time:5.1f}"
            print(f"{cue_count:4} {row_count:10,} {networks:8} {epochs:6} {times}", flush=True)


if __name__ == "__main__":
    report_updates()
    if "--updates" not in sys.argv:
        if has_wide_registers():
            report_avx2_updates()
        report_commands()
