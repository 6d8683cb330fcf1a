"""Real programs in other languages. Those whose tools are not installed are skipped."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from oddsproof.oracle.runner import conform
from oddsproof.perceptron.rules import RULES

EXAMPLES = Path(__file__).parents[2] / "examples"
SUBJECTS = Path(__file__).parent / "subjects"


def find_program(program):
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


@pytest.mark.parametrize(
    ("program", "file", "rule"),
    [
        (sys.executable, "plain_python.py", "gamblers-fallacy"),
        (sys.executable, "scikit_learn.py", "delta"),
        pytest.param(sys.executable, "pytorch.py", "gradient-descent", marks=pytest.mark.pytorch),
        ("node", "javascript.mjs", "increasing-returns"),
        ("Rscript", "r.R", "delta"),
    ],
    ids=lambda value: Path(value).name,
)
def test_adapter_passes(program, file, rule):
    report = conform([find_program(program), EXAMPLES / file], rule)
    assert report.passed, str(report)
    assert report.notes == []


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(
    ("program", "file"),
    [(sys.executable, "plain_python.py"), ("node", "javascript.mjs"), ("Rscript", "r.R")],
    ids=["Python", "JavaScript", "R"],
)
def test_adapter_implements_every_rule(program, file, rule):
    assert conform([find_program(program), EXAMPLES / file], rule, only="replay/few-rows").passed


def test_jsonlite_default_digits_diagnosed_as_rounding(tmp_path):
    rounding_adapter = tmp_path / "rounding_adapter.R"
    rounding_adapter.write_text((EXAMPLES / "r.R").read_text().replace(", digits = NA", ""))
    # This seed leads to a number so small that jsonlite does not round it.
    report = conform([find_program("Rscript"), rounding_adapter], only="replay", seed=7)
    assert "rounded to four decimals" in report.diagnosis


@pytest.fixture(scope="module")
def c_program(tmp_path_factory):
    program = tmp_path_factory.mktemp("c") / "c_program"
    subprocess.run(
        [find_program("cc"), "-O2", "-o", program, SUBJECTS / "single.c", "-lm"], check=True
    )
    return program


@pytest.mark.parametrize(("option", "rule"), [("%f", "increasing-returns"), ("clamp-30", "delta")])
def test_float32_c_program_passes(c_program, option, rule):
    report = conform([c_program, option], rule)
    assert report.passed, str(report)


@pytest.mark.parametrize(
    ("fault", "check", "fault_ids"),
    [
        ("ratio", "replay/large-weights", ["overflow"]),
        ("lookup", "replay/one-row", []),
        ("flat-tails", "replay/large-weights", []),
        ("tiny-steps-dropped", "replay/small-steps", []),
        ("%.3f", "replay/one-row", ["rounded"]),
        ("whole-division", "train/start", ["wrong-start"]),
        ("bias-kept", "train/no-state", ["leaked-state"]),
        ("byte-epochs", "train/many-epochs", []),
        ("last-stays", "train/shuffled", ["last-row-stays"]),
        ("blocks", "train/mixing", []),
        ("remainder-dropped", "train/large-tables", []),
    ],
)
def test_c_fault_is_detected(c_program, fault, check, fault_ids):
    report = conform([c_program, fault], only=check)
    assert (report.verdict, report.mistakes) == ("fail", fault_ids)


@pytest.mark.parametrize("option", ["none", "random-comparator"])
def test_javascript_without_replay_passes(option):
    report = conform([find_program("node"), SUBJECTS / "no_replay.mjs", option])
    assert report.passed, str(report)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "rule", "check", "fault_ids"),
    [
        ("net-clipped", "delta", "train/large-weights", ["net-clipped"]),
        (
            "weights-clipped",
            "gradient-descent",
            "train/large-weights",
            ["step-clipped", "all-clipped", "rate-capped"],
        ),
        ("small-normal", "delta", "train/start", ["wrong-start"]),
        ("zero-rows-skipped", "delta", "train/epochs", ["empty-rows-skipped"]),
        ("bootstrap-if-large", "rescorla-wagner", "train/mixing", []),
        ("every-tenth", "delta", "train/fresh-order", ["shuffled-once"]),
        ("rate-capped", "gradient-descent", "train/epochs", ["rate-capped"]),
        ("late-decay", "delta", "train/many-epochs", []),
        ("plateau", "gradient-descent", "train/end", []),
        ("best-epoch", "gradient-descent", "train/every-row", []),
        ("explores", "increasing-returns", "train/many-epochs", []),
        ("stale-chance", "gamblers-fallacy", "train/end", []),
        ("draws-reused", "gamblers-fallacy", "train/epochs", []),
        ("deduplicated", "delta", "fit/two-cues", ["repeats-dropped"]),
        ("lasso", "gradient-descent", "fit/one-cue", []),
        ("warm-fit", "gradient-descent", "fit/two-cues", []),
        ("one-decimal", "gradient-descent", "fit/few-rows", ["rounded"]),
    ],
)
def test_javascript_fault_is_detected(fault, rule, check, fault_ids):
    report = conform([find_program("node"), SUBJECTS / "no_replay.mjs", fault], rule, only=check)
    assert (report.verdict, report.mistakes) == ("fail", fault_ids)
