"""Open a file, and read it as a workbook or as delimited text."""

import io
import os
from pathlib import Path
from typing import BinaryIO

from oddsproof.common.errors import InputError
from oddsproof.readers.cells import MAX_FILE_BYTES, Worksheet
from oddsproof.readers.delimited import parse_delimited
from oddsproof.readers.options import ReadConfig

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # xlsx and ods; xls
# A table has too few letters to distinguish 8-bit encodings, so the others need an option.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_32", "cp1252"]
_SAMPLE_BYTES = 2**18


def read_worksheets(path: Path, config: ReadConfig) -> list[Worksheet]:
    try:
        with path.open("rb") as file:
            _validate_size(os.fstat(file.fileno()).st_size)
            if file.seekable() and path.is_file():
                return _read_stream(file, config)
            content = file.read(MAX_FILE_BYTES + 1)  # a pipe has no size, and cannot be reread
            _validate_size(len(content))
            return _read_stream(io.BytesIO(content), config)
    except InputError:
        raise
    except UnicodeError as error:
        raise _make_encoding_error(config.encoding) from error
    except (OSError, ValueError) as error:
        raise InputError(f"cannot be read: {getattr(error, 'strerror', error)}") from error


def _validate_size(byte_count: int) -> None:
    if byte_count > MAX_FILE_BYTES:
        raise InputError("is over the limit of 1 GB; give one row for each pattern, with counts")


def _read_stream(file: BinaryIO, config: ReadConfig) -> list[Worksheet]:
    signature = file.read(4)
    file.seek(0)
    if signature in _WORKBOOK_SIGNATURES:
        from oddsproof.readers.workbooks import parse_workbook

        return parse_workbook(file.read())
    encoding = _detect_encoding(file, config.encoding)
    file.seek(0)
    with io.TextIOWrapper(file, encoding) as text:
        return [parse_delimited(text, config)]


def _detect_encoding(file: BinaryIO, encoding: str | None) -> str:
    """Return the encoding of the first block that is not ASCII, which is the only evidence."""
    from charset_normalizer import from_bytes

    while (sample := file.read(_SAMPLE_BYTES)).isascii() and sample and not encoding:
        pass
    while not sample[-4:].isascii() and len(sample) < 2 * _SAMPLE_BYTES and (rest := file.read(4)):
        sample += rest  # complete the last character
    allowed = [encoding.removesuffix("-sig")] if encoding else _ENCODINGS
    match = from_bytes(sample, cp_isolation=allowed, threshold=1).best()
    if match is None:
        raise _make_encoding_error(encoding)
    return "utf-8-sig" if match.encoding == "utf_8" else match.encoding


def _make_encoding_error(encoding: str | None) -> InputError:
    expected = encoding or "UTF-8, UTF-16 or Windows-1252"
    return InputError(
        f"is not text in {expected}, nor a workbook; name its encoding with --encoding, or save "
        "it as CSV if it is compressed or from SPSS, Stata or R"
    )
