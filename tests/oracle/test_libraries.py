"""Unpatched third-party libraries, through examples/libraries. Run by `nox -s libraries`."""

import json
import sys
from pathlib import Path

import pytest

from oddsproof.cli import main

pytestmark = pytest.mark.libraries
ADAPTERS = Path(__file__).parents[2] / "examples" / "libraries"


@pytest.fixture
def run_conform(capsys):
    def run_command(adapter, arguments):
        program = sys.executable if adapter.endswith(".py") else "node"
        main(["conform", "--json", *arguments.split(), "--", program, str(ADAPTERS / adapter)])
        return json.loads(capsys.readouterr().out)

    return run_command


@pytest.mark.parametrize(
    ("adapter", "arguments"),
    [
        ("convnetjs.cjs", "--rule rescorla-wagner --l2 0.001 --momentum 0.9"),
        ("mlxtend_logistic.py", "--rule delta --l2 0.01 --initialization given --both-classes"),
        (
            "pyndl_rescorla_wagner.py",
            "--rule rescorla-wagner --no-bias --no-shuffle --salience A=0.3,B=0.6 "
            "--unrewarded-scale 0.5 --initialization zero",
        ),
        ("scikit_learn_mlp.py", "--rule delta --momentum 0.9 --batch-size 4"),
        ("synaptic.cjs", "--rule delta --no-shuffle --initialization given"),
    ],
)
def test_library_passes_with_the_options_that_are_found(run_conform, adapter, arguments):
    assert run_conform(adapter, "")["passes_with"] == arguments.split()
    assert run_conform(adapter, f"{arguments} --seed 1")["verdict"] == "pass"


@pytest.mark.parametrize(
    ("adapter", "fault_ids"),
    [
        ("brain.cjs", ["rate-limited", "momentum-on-weights"]),
        ("river_logistic.py", ["rule-delta", "bias-rate-fixed"]),
    ],
)
def test_library_fails_with_its_cause(run_conform, adapter, fault_ids):
    report = run_conform(adapter, "")
    assert (report["mistakes"], report["passes_with"]) == (fault_ids, None)
