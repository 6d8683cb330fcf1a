"""Measure the CPU time of commands, on files of random trials."""

import json
import os
import resource
import subprocess
import sys

import numpy as np

# Idle BLAS threads would add CPU time. Bytecode is cached between runs, as for a user.
ENVIRONMENT = os.environ | {"OPENBLAS_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": ""}


def write_trials(path, trial_count, cue_count):
    generator = np.random.default_rng(trial_count + cue_count)
    inputs = generator.random((trial_count, cue_count)) < generator.uniform(0.3, 0.7, cue_count)
    net_inputs = inputs @ generator.normal(0, 0.6, cue_count) + inputs[:, 0] * inputs[:, 1] - 0.5
    rewards = generator.random(trial_count) < 1 / (1 + np.exp(-net_inputs))
    header = ",".join([*(f"cue{index}" for index in range(cue_count)), "reward"])
    np.savetxt(path, np.column_stack([inputs, rewards]), "%d", ",", header=header, comments="")


def get_children_cpu_seconds():
    """Return the total CPU time of all terminated and reaped descendant processes."""
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def measure_command(argv):
    """Run Python with `argv`, and return its CPU seconds and its parsed JSON output."""
    start_seconds = get_children_cpu_seconds()
    output = subprocess.run(
        [sys.executable, *argv], env=ENVIRONMENT, capture_output=True, check=True
    ).stdout
    return get_children_cpu_seconds() - start_seconds, json.loads(output)
