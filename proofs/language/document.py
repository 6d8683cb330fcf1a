"""A parsed file: a `.proof` file or a manuscript."""

from typing import NamedTuple

from oddsproof.proofs.language.syntax import Show, Statement


class Document(NamedTuple):
    file: str
    scopes: tuple[tuple[Statement, ...], ...]
    """The statements between each `reset` and the next. A `.proof` file is one scope."""
    unchecked_lines: tuple[int, ...] = ()
    """The first line of each displayed equation that no directive applies to."""

    @property
    def statements(self) -> list[Statement]:
        return [statement for scope in self.scopes for statement in scope]

    @property
    def steps(self) -> list[Show]:
        return [statement for statement in self.statements if isinstance(statement, Show)]
