import pickle
import subprocess
import sys

import cloudpickle
import pytest

from oddsproof import InputError
from oddsproof.common.loading import import_file


def write_module(directory, source, name="module.py"):
    path = directory / name
    path.write_text(source, encoding="utf-8")
    return path


def test_import_file_executes_each_content_once(tmp_path):
    path = write_module(tmp_path, "value = 1")
    first = import_file(path)
    assert import_file(path) is first
    write_module(tmp_path, "value = 2")
    assert (first.value, import_file(path).value) == (1, 2)


def test_import_file_supports_siblings_dataclasses_and_byte_order_mark(tmp_path, capsys):
    write_module(tmp_path, "value = 3", "loading_sibling.py")
    source = (
        "\ufefffrom dataclasses import dataclass\nfrom loading_sibling import value\n"
        "@dataclass\nclass Point:\n    x: 'int' = value\n"
        "print('imported')\nif __name__ == '__main__':\n    raise SystemExit(1)\n"
    )
    assert import_file(write_module(tmp_path, source, "json.py")).Point().x == 3
    assert capsys.readouterr() == ("", "imported\n")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("x = 1\ny = (\n", ":2: SyntaxError"),
        ("def f():\n    return 1 / 0\nf()\n", ":2: ZeroDivisionError"),
        ("import json\njson.loads('')\n", ":2: JSONDecodeError"),
        ("\n\nraise SystemExit(3)\n", ":3: SystemExit"),
        ("\0", ": SyntaxError"),
    ],
)
def test_import_file_locates_error(tmp_path, source, expected):
    path = write_module(tmp_path, source)
    with pytest.raises(InputError) as raised:
        import_file(path)
    assert str(raised.value).startswith(f"{path}{expected}")


def test_import_file_rejects_missing_file(tmp_path):
    with pytest.raises(InputError, match=r"absent\.py"):
        import_file(tmp_path / "absent.py")


def test_imported_function_runs_in_process_without_file(tmp_path):
    path = write_module(tmp_path, "FACTOR = 7\ndef scale(x):\n    return FACTOR * x\n")
    payload = cloudpickle.dumps(import_file(path).scale, pickle.HIGHEST_PROTOCOL)
    path.unlink()
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer)(6))"
    assert int(subprocess.check_output([sys.executable, "-c", script], input=payload)) == 42
