"""Every command, as a new user runs it: in a directory of their own, beside their own modules.

`nox -s installed` runs this file against a wheel, so it needs nothing but pytest.
"""

import json
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from oddsproof.cli import COMMANDS

CHECKOUT = Path(__file__).parents[1]

INVOCATIONS = {
    "verify": ("book/eq-3-14 book/table-4-2 --html page.html --json", "claims"),
    "check": ("odds.proof --html page.html --json", "steps"),
    "predict": ("cancer_knowledge.csv --plot plot.png --json", "models"),
    "train": ("cancer_knowledge.csv --epochs 20 --plot plot.svg --json", "networks"),
    "conform": ("--json -- PYTHON plain_python.py", "checks"),
    "vectors": ("", "cases"),
    "falsify": ("bound.py --max-tables 2000 --plot plot.svg --json", "laws"),
    "census": ("--cells 2 --json", "tables"),
}


@pytest.fixture
def directory(tmp_path):
    shutil.copytree(CHECKOUT / "examples", tmp_path, dirs_exist_ok=True)
    (tmp_path / "odds.proof").write_text("probability p\nshow logistic(logit(p)) = p\n")
    (tmp_path / "bound.py").write_text(
        "import oddsproof\nbound = oddsproof.law(lambda tables: (tables.observed, 1))\n"
    )
    for name in ("perceptron", "proofs", "properties"):
        (tmp_path / f"{name}.py").write_text("raise ImportError('this is the user\\'s module')")
    return tmp_path


def run_python(directory, *argv):
    result = subprocess.run([sys.executable, *argv], cwd=directory, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result


def run_command(directory, *argv, stdout=subprocess.PIPE):
    command = [sys.executable, "-m", "oddsproof", *argv]
    return subprocess.run(command, cwd=directory, stdout=stdout, stderr=subprocess.PIPE)


@pytest.mark.parametrize("command", COMMANDS)
def test_command_prints_json_and_writes_outputs(directory, command):
    line, key = INVOCATIONS[command]
    argv = [sys.executable if argument == "PYTHON" else argument for argument in line.split()]
    assert json.loads(run_python(directory, "-m", "oddsproof", command, *argv).stdout)[key]
    for output_name in {"page.html", "plot.png", "plot.svg"} & set(argv):
        assert (directory / output_name).stat().st_size > 1000


def test_console_script_is_installed(directory):
    script = shutil.which("oddsproof", path=Path(sys.executable).parent)
    assert "verify" in subprocess.check_output([script, "--help"], cwd=directory, text=True)
    assert subprocess.check_output([script, "--version"], text=True).strip() == version("oddsproof")


def test_closed_pipe_exits_141(directory):
    command = [sys.executable, "-m", "oddsproof", "verify", "book/eq-3-1"]
    with subprocess.Popen(command, cwd=directory, stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert process.returncode == 141


@pytest.mark.parametrize(
    ("line", "forbidden"),
    [
        ("--help", {"numpy", "numba", "statsmodels", "sympy"}),
        ("check odds.proof", {"numba", "statsmodels", "sympy"}),
        ("predict cancer_knowledge.csv", {"numba", "statsmodels", "sympy"}),
    ],
)
def test_command_imports_no_unused_library(directory, line, forbidden):
    log = run_python(directory, "-X", "importtime", "-m", "oddsproof", *line.split()).stderr
    imported = {row.split("|")[-1].strip() for row in log.splitlines()}
    assert "oddsproof.cli" in imported
    assert not imported & forbidden


def test_every_tracked_file_is_installed(directory):
    for name in ("oddsproof", "perceptron", "proofs", "properties"):
        module = name if name == "oddsproof" else f"oddsproof.{name}"
        package_directory = run_python(
            directory, "-c", f"import {module} as m; print(m.__path__[0])"
        ).stdout.strip()
        tracked = subprocess.check_output(["git", "ls-files"], cwd=CHECKOUT / name, text=True)
        assert [
            file for file in tracked.splitlines() if not Path(package_directory, file).exists()
        ] == []


@pytest.mark.parametrize(
    "line",
    [
        "check --html odds.proof weight.proof",
        "check odds.proof --html odds.proof",
        "verify book/eq-3-1 --html odds.proof",
        "vectors --output odds.proof",
        "predict and.csv --plot link.png",
        "train and.csv --plot link.png",
    ],
)
def test_output_option_refuses_to_replace_other_file(directory, line):
    proof = directory / "odds.proof"
    (directory / "link.png").symlink_to(proof)
    content = proof.read_bytes()
    result = run_command(directory, *line.split())
    assert (result.returncode, result.stdout, proof.read_bytes()) == (2, b"", content)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize(
    "line", ["check odds.proof", "predict and.csv --json", "verify book/eq-3-1"]
)
def test_full_standard_output_gives_one_message(directory, line):
    with Path("/dev/full").open("wb") as full:
        result = run_command(directory, *line.split(), stdout=full)
    assert result.returncode == 2
    assert result.stderr.splitlines()[-1].startswith(b"oddsproof: ")
    assert b"Traceback" not in result.stderr


@pytest.mark.parametrize("stem", ["caf\udce9", "\x1b[2Jname"], ids=["latin-1", "escape"])
@pytest.mark.parametrize(
    ("source", "line", "exit_code"),
    [
        ("odds.proof", "check NAME.proof --html NAME.html", 0),
        ("odds.proof", "check NAME.proof --json", 0),
        ("odds.proof", "check NAME.missing", 2),
        ("and.csv", "predict NAME.csv --json --plot NAME.svg", 0),
    ],
)
def test_unprintable_file_name_is_escaped(directory, stem, source, line, exit_code):
    shutil.copy(directory / source, directory / (stem + Path(source).suffix))
    result = run_command(directory, *line.replace("NAME", stem).split())
    assert result.returncode == exit_code, result.stderr
    assert "\x1b" not in (result.stdout + result.stderr).decode("utf-8")
