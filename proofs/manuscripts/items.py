"""What a scan of a manuscript finds, in any format."""

import re
from typing import NamedTuple

from oddsproof.proofs.language.syntax import Location
from oddsproof.proofs.manuscripts.macros import MacroTable
from oddsproof.proofs.manuscripts.tex import Token

DIRECTIVE_PREFIX = re.compile(r"(?:%+|<!--+)\s*oddsproof\s*:[ \t]*", re.IGNORECASE)


class Directive(NamedTuple):
    """The text after `oddsproof:`, or a line of a `proof` block."""

    text: str
    location: Location
    cell: int | None = None


class Equation(NamedTuple):
    r"""A displayed equation. `environment` has no star, and is `equation` for `\[` and `$$`."""

    tokens: list[Token]
    location: Location
    environment: str
    macros: MacroTable
    """The macros in force. The scan changes this table, so use it before taking the next item."""
    label: str | None = None
    cell: int | None = None
    unclosed: str | None = None
    """Its opening delimiter, if that is never closed. Only a directive makes this an error."""


type Item = Directive | Equation
