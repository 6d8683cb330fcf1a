import json
import textwrap

import pytest

from oddsproof import read_table
from oddsproof.cli import main

pytest_plugins = ["pytester"]

LAWS = {
    "held": "@law(max_cues=2)\ndef held(t):\n    print('text')\n    return t.observed, 1\n",
    "refuted": "@law(max_cues=2)\ndef refuted(t):\n    return t.g, 5\n",
    "unknown": "@law(assume=lambda t: t.g < 0)\ndef unknown(t):\n    return 0, 1\n",
    "error": "@law\ndef error(t):\n    return t.g, t.missing\n",
}


def build_source(*names):
    return "from oddsproof import law\n" + "".join(LAWS[name] for name in names)


@pytest.fixture
def run_falsify(tmp_path, capsys):
    def run(names, *argv):
        (path := tmp_path / "laws.py").write_text(build_source(*names))
        return main(["falsify", str(path), "--max-tables", "2000", *argv]), capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["held"], 0),
        (["held", "unknown"], 3),
        (["unknown", "refuted"], 1),
        (["error", "refuted"], 2),
    ],
)
def test_json_has_every_verdict_and_exit_code_has_precedence(run_falsify, names, expected):
    exit_code, output = run_falsify(names, "--json")
    assert exit_code == expected
    laws = json.loads(output.out)["laws"]
    assert [(law["name"], law["verdict"]) for law in laws] == [(name, name) for name in names]


def test_error_names_line(run_falsify):
    assert "laws.py:4: law error:" in run_falsify(["error"])[1].err


def test_file_without_law_is_bad_input(run_falsify):
    assert run_falsify([])[0] == 2


def test_printed_counterexample_is_readable_table(run_falsify, tmp_path):
    (expected,) = json.loads(run_falsify(["refuted"], "--json")[1].out)["laws"]
    lines = run_falsify(["refuted"])[1].out.splitlines()[2:-1]
    for text in "\n".join(lines), textwrap.dedent("\n".join(lines)):
        (path := tmp_path / "table.csv").write_text(text)
        table = read_table(path)
        assert table.presented.tolist() == expected["counterexample"]["presented"]
        assert table.rewarded.tolist() == expected["counterexample"]["rewarded"]


def test_plot_has_panel_for_every_law(run_falsify, tmp_path):
    run_falsify(LAWS, "--plot", str(path := tmp_path / "laws.svg"))
    assert all(f"{name}: {name}" in path.read_text() for name in LAWS)
    assert run_falsify(["held"], "--plot", str(tmp_path / "laws.py"))[0] == 2


def test_pytest_passes_only_held_law(pytester):
    pytester.makepyfile(test_laws=build_source(*LAWS))
    argv = "-p", "oddsproof.plugin.laws", "-o", "law_max_tables=2000"
    pytester.runpytest_subprocess(*argv).assert_outcomes(passed=1, failed=3)
