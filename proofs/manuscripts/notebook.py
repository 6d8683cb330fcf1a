"""Find the directives and displayed equations in the Markdown cells of a Jupyter notebook."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from oddsproof.proofs.language.syntax import Location, SourceError
from oddsproof.proofs.manuscripts.items import Item
from oddsproof.proofs.manuscripts.latex import LatexScanner
from oddsproof.proofs.manuscripts.markdown import scan_markdown
from oddsproof.proofs.manuscripts.tex import Locator


class _LocatedString(str):
    offset: int
    """The offset in the file of its first character."""


def scan_notebook(text: str, locate: Locator, scanner: LatexScanner) -> Iterator[Item]:
    match _decode_json(text):
        case {"nbformat": 4, "cells": list(cells)}:
            for number, cell in enumerate(cells, start=1):
                for item in _scan_cell(cell, number, locate, scanner):
                    yield item._replace(cell=number)
        case _:
            raise SourceError(Location(1, 1), "this is not a Jupyter notebook with nbformat 4")


def _scan_cell(cell: object, number: int, locate: Locator, scanner: LatexScanner) -> Iterator[Item]:
    match cell:
        case {"cell_type": "markdown", "source": _LocatedString() as source}:
            pieces = [source]
        case {"cell_type": "markdown", "source": list(pieces)} if all(
            isinstance(piece, _LocatedString) for piece in pieces
        ):
            pass
        case {"cell_type": str(cell_type)} if cell_type != "markdown":
            return
        case _:
            raise SourceError(Location(1, 1), f"cell {number} lacks a valid cell_type or source")
    starts = list(accumulate(map(len, pieces[:-1]), initial=0))

    def locate_in_cell(offset: int) -> Location:
        index = bisect_right(starts, offset) - 1
        return locate(pieces[index].offset)._replace(column=offset - starts[index] + 1)

    # A space keeps the offsets of a CRLF line.
    text = re.sub(r"\r", "\n", "".join(pieces).replace("\r\n", " \n"))
    yield from scan_markdown(text, locate_in_cell, scanner)


def _decode_json(text: str) -> object:
    """Decode JSON, keeping each string's offset so that a step can name its line in the file."""
    decoder: Any = json.JSONDecoder()
    parse_string = decoder.parse_string

    def parse_located_string(source: str, offset: int, is_strict: bool) -> tuple[str, int]:
        value, end = parse_string(source, offset, is_strict)
        located = _LocatedString(value)
        located.offset = offset
        return located, end

    decoder.parse_string = parse_located_string
    decoder.scan_once = json.scanner.py_make_scanner(decoder)  # type: ignore[attr-defined]
    try:
        return decoder.decode(text)
    except json.JSONDecodeError as error:
        location = Location(error.lineno, error.colno)
        raise SourceError(location, f"this is not valid JSON: {error.msg}") from None
    except (RecursionError, ValueError) as error:
        raise SourceError(Location(1, 1), f"this JSON cannot be read: {error}") from None
