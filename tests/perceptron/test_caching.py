"""The kernel cache, in temporary directories."""

import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pytest

import oddsproof.perceptron
from oddsproof.perceptron.kernels.compilation import compile_kernel

TRAINING_SCRIPT = """
from oddsproof.perceptron.table import Table
from oddsproof.perceptron.training import train
print(train(Table.of(10, [3, 7]), "delta", networks=1, epochs=5).parameters.tolist())
"""


@pytest.fixture
def package_directory(tmp_path):
    """Return a copy of the perceptron package, without its cache."""
    source = Path(oddsproof.perceptron.__file__).parents[1]
    for name in "perceptron", "common":
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(source / name, tmp_path / "oddsproof" / name, ignore=ignore)
    (tmp_path / "oddsproof" / "__init__.py").touch()
    return tmp_path / "oddsproof" / "perceptron"


def run_training(package_directory, **options):
    """Train in a subprocess, and return numba's cache log and the printed parameters."""
    root = package_directory.parents[1]
    inherited = {name: value for name, value in os.environ.items() if "NUMBA" not in name}
    home = {"HOME": str(root / "home"), "XDG_CACHE_HOME": str(root / "home")}
    *log, parameters = subprocess.check_output(
        [sys.executable, "-B", "-c", TRAINING_SCRIPT],
        cwd=root,
        env={**inherited, **home, "NUMBA_DEBUG_CACHE": "1"},
        text=True,
        **options,
    ).splitlines()
    return "\n".join(log), parameters


def test_kernel_is_recompiled_only_when_rule_changes(package_directory):
    cold_log, cold_parameters = run_training(package_directory)
    warm_log, warm_parameters = run_training(package_directory)
    assert "data saved" in cold_log
    assert "data loaded" in warm_log
    assert "saved" not in warm_log
    assert cold_parameters == warm_parameters

    rules = package_directory / "rules.py"
    rules.write_text(
        rules.read_text().replace("return target - response", "return response - target")
    )
    assert run_training(package_directory)[1] != cold_parameters


def test_training_succeeds_without_writable_cache_directory(package_directory):
    # A file at a directory's path prevents writes even by root.
    (package_directory / "kernels" / "__pycache__").touch()
    (package_directory.parents[1] / "home").touch()
    log, parameters = run_training(package_directory)
    assert not log
    assert parameters.startswith("[[")


def test_training_succeeds_when_cache_write_fails(package_directory):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    log, parameters = run_training(package_directory, preexec_fn=limit_file_size)
    assert "data saved" not in log
    assert parameters.startswith("[[")


def flip_machine_code_bit(content):
    index = len(content) // 4
    return content[:index] + bytes([content[index] ^ 1]) + content[index + 1 :]


@pytest.mark.parametrize(
    ("suffix", "damage"),
    [
        ("nbi", lambda content: b""),
        ("nbi", lambda content: content[:-9]),
        ("nbc", lambda content: content[:-9]),
        ("nbc", lambda content: b"not a pickle"),
        ("nbc", flip_machine_code_bit),
    ],
)
def test_damaged_cache_entry_is_replaced(tmp_path, monkeypatch, suffix, damage):
    def count_cache_hits():
        def double_value(value):
            return 2 * value

        kernel = compile_kernel(double_value)
        assert kernel(21) == 42
        return kernel.stats.cache_hits.total()

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert count_cache_hits() == 0
    (path,) = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(damage(path.read_bytes()))
    assert [count_cache_hits(), count_cache_hits()] == [0, 1]


@pytest.mark.parametrize("argv", [["--help"], ["check", "--help"], ["census", "--help"]])
def test_help_does_not_import_heavy_modules(argv):
    command = [sys.executable, "-X", "importtime", "-m", "oddsproof", *argv]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "oddsproof.cli" in imported
    assert not imported & {"numba", "statsmodels", "distributed"}
