"""Time a default `conform` run on each adapter. With `--seeds N`, count false positives instead."""

import argparse
import json
import shutil
import subprocess
import sys
from importlib import import_module
from importlib.util import find_spec
from itertools import cycle
from pathlib import Path

import numpy as np
from _commands import ENVIRONMENT, get_children_cpu_seconds

from oddsproof import RULES, conform

ROOT = Path(__file__).parents[1]
SUBJECTS = [
    (sys.executable, "plain_python.py", "gradient-descent", None),
    (sys.executable, "plain_python.py", "increasing-returns", None),
    (sys.executable, "faulty.py", "gradient-descent", None),
    (sys.executable, "scikit_learn.py", "delta", "sklearn"),
    (sys.executable, "pytorch.py", "gradient-descent", "torch"),
    ("node", "javascript.mjs", "gradient-descent", None),
    ("Rscript", "r.R", "delta", None),
]
VARIANT_VALUES = {
    "bias": [False],
    "l2": [1e-4, 0.05, 2],
    "momentum": [0.5, 0.9, 0.99],
    "batch_size": [3, 32, "full"],
    "shuffle": [False],
    "salience": [{"A": 0.3, "B": 0.1}, {"B": 5}],
    "unrewarded_scale": [0.2, 2],
    "initialization": ["zero", "given"],
    "max_learning_rate": [1, 0.05],
    "both_classes": [True],
}


def time_adapters():
    print(f"{'subject':18}{'rule':20}{'verdict':9}{'requests':>9}{'steps':>8}{'CPU s':>7}")
    for program, file_name, rule, package in SUBJECTS:
        if not shutil.which(program) or (package and not find_spec(package)):
            print(f"{file_name:18}{rule:20}not installed")
            continue
        command = [sys.executable, "-m", "oddsproof", "conform", "--json", "--rule", rule, "--"]
        command += [program, ROOT / "examples" / file_name]
        start_seconds = get_children_cpu_seconds()
        report = json.loads(subprocess.run(command, env=ENVIRONMENT, capture_output=True).stdout)
        seconds = get_children_cpu_seconds() - start_seconds
        counts = f"{report['requests']:9}{report['steps']:8}"
        print(f"{file_name:18}{rule:20}{report['verdict']:9}{counts}{seconds:7.1f}")


def count_false_positives(seed_count):
    """Run a correct float32 subject, with the rules in turn and 0 to 4 random options."""
    sys.path[0] = str(ROOT / "tests")  # replaces this directory, whose oracle.py would be imported
    subject_type = import_module("oracle.subjects.variants").VariantSubject
    failure_count = 0
    for seed, rule in zip(range(seed_count), cycle(RULES)):
        generator = np.random.default_rng(seed)
        options = {
            name: VARIANT_VALUES[name][generator.integers(len(VARIANT_VALUES[name]))]
            for name in generator.permutation(list(VARIANT_VALUES))[
                : generator.integers(5)
            ].tolist()
        }
        subject = subject_type(rule, dtype=np.float32, ops=("replay", "train", "fit"), **options)
        if not (report := conform(subject, rule, seed=seed, **options)).passed:
            failure_count += 1
            print(f"{rule}, {options}, seed {seed}: {report.diagnosis}", flush=True)
    print(f"{failure_count} of {seed_count} runs failed a correct subject")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, help="the number of runs of a correct subject")
    if seed_count := parser.parse_args().seeds:
        count_false_positives(seed_count)
    else:
        time_adapters()
