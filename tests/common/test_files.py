import errno
import os
import stat

import pytest

from oddsproof.common.errors import InputError
from oddsproof.common.files import (
    HTML_SUFFIXES,
    validate_output_path,
    validate_plot_path,
    write_file,
)


@pytest.fixture
def proof(tmp_path):
    path = tmp_path / "a.proof"
    path.write_text("show 1 = 1\n")
    return path


def test_validate_output_path_refuses_file_of_another_type(proof):
    with pytest.raises(InputError):
        validate_output_path(proof, HTML_SUFFIXES)


def test_validate_output_path_follows_symbolic_link(proof, tmp_path):
    link = tmp_path / "page.html"
    link.symlink_to(proof)
    with pytest.raises(InputError):
        validate_output_path(link, HTML_SUFFIXES)


def test_validate_output_path_refuses_hard_link_to_input(proof, tmp_path):
    link = tmp_path / "page.html"
    link.hardlink_to(proof)
    validate_output_path(link, HTML_SUFFIXES, ["missing.proof"])
    with pytest.raises(InputError):
        validate_output_path(link, HTML_SUFFIXES, [proof])


@pytest.mark.parametrize("name", [".", "missing/page.html", "a.proof/page.html"])
def test_validate_output_path_refuses_unwritable_path(proof, tmp_path, name):
    with pytest.raises(InputError):
        validate_output_path(tmp_path / name, HTML_SUFFIXES)


@pytest.mark.parametrize(("name", "content"), [("old.HTML", "old"), ("empty.tmp", ""), ("a", None)])
def test_write_file_replaces_valid_output(tmp_path, name, content):
    path = tmp_path / name
    if content is not None:
        path.write_text(content)
    validate_output_path(path, HTML_SUFFIXES)
    write_file(path, "Δ\udcff")
    assert path.read_text("utf-8") == "Δ\\udcff"
    assert list(tmp_path.iterdir()) == [path]


def test_validate_plot_path_requires_image_suffix(tmp_path):
    with pytest.raises(InputError):
        validate_plot_path(tmp_path / "plot.txt")


def test_write_file_keeps_link_and_mode(proof, tmp_path):
    proof.chmod(0o600)
    link = tmp_path / "link"
    link.symlink_to(proof)
    write_file(link, b"new")
    assert link.is_symlink()
    assert (proof.read_bytes(), stat.S_IMODE(proof.stat().st_mode)) == (b"new", 0o600)


def test_write_file_failure_keeps_previous_content(proof, tmp_path, monkeypatch):
    def raise_disk_full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(InputError):
        write_file(proof, "new")
    assert proof.read_text() == "show 1 = 1\n"
    assert list(tmp_path.iterdir()) == [proof]


def test_write_file_writes_through_to_pipe(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    validate_output_path(pipe, HTML_SUFFIXES)
    write_file(pipe, "page")
    assert os.read(reader, 10) == b"page"
    os.close(reader)
