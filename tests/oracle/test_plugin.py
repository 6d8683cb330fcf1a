"""The pytest plugin, run in a user's project."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
USER_TESTS = """
import perceptron, pytest

known_failure = pytest.mark.conform(only="replay/one-row", known_failures="replay")

@pytest.mark.conform("delta")
def test_delta(conform):
    conform(perceptron)

@pytest.mark.conform(only="replay/*-row*", known_failures=["replay/*-rows"])
def test_default(conform):
    conform(perceptron.replay)

@known_failure
def test_name_error(conform):
    conform(percepton)

@known_failure
def test_own_failure(conform):
    pytest.fail("unrelated")

@known_failure
def test_invalid_subject(conform):
    conform(3)
"""


def run_pytest(directory, source):
    (directory / "test_user.py").write_text(source)
    plugin_options = ["--disable-plugin-autoload", "-p", "oddsproof.plugin.oracle"]
    command = [sys.executable, "-m", "pytest", "-v", "--strict-markers", *plugin_options]
    return subprocess.run(command, cwd=directory, capture_output=True, text=True).stdout


@pytest.fixture(scope="module")
def output(tmp_path_factory):
    """The user's module is called `perceptron`, like one of our packages."""
    directory = tmp_path_factory.mktemp("project")
    shutil.copy(EXAMPLES / "faulty.py", directory / "perceptron.py")
    return run_pytest(directory, USER_TESTS)


def test_plugin_makes_one_test_per_check(output):
    assert "test_delta[replay/generated] PASSED" in output
    assert "test_delta[train/start] SKIPPED" in output
    assert "test_default[replay/few-rows] XFAIL" in output
    assert "test_default[replay/one-row] FAILED" in output
    assert "`delta`" in output


@pytest.mark.parametrize("name", ["name_error", "own_failure", "invalid_subject"])
def test_known_failure_does_not_hide_unrelated_exception(output, name):
    assert f"test_{name}[replay/one-row] FAILED" in output


def test_plugin_when_unused_imports_no_heavy_module(tmp_path):
    source = "import sys\ndef test_it():\n    assert not {'numpy', 'hypothesis'} & set(sys.modules)"
    assert "1 passed" in run_pytest(tmp_path, source)
