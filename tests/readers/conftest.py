import pytest

from oddsproof.readers import read_source


@pytest.fixture
def read_content(tmp_path):
    """Return a function that writes its first argument to a file, and reads that file."""

    def write_and_read(content, **options):
        path = tmp_path / "data.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_source(path, **options)

    return write_and_read
