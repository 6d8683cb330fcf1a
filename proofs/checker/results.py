"""What checking and reading a derivation give back."""

import os
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from oddsproof.proofs.export.sources import CoqExport
from typing import Any

type StepFields = dict[str, Any]
"""Some of the fields of a `Step`, as the worker process sends them."""

type OutputPath = str | os.PathLike[str] | None


class Verdict(StrEnum):
    PROVED = "proved"
    REFUTED = "refuted"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Step:
    """The verdict on one link of a `show` chain."""

    file: str
    line: int
    verdict: Verdict
    text: str
    latex: str
    method: str | None = None
    """How it was proved, or how its counterexample was confirmed."""
    reason: str | None = None
    """Why it is refuted or unknown."""
    counterexample: dict[str, str] | None = None
    """A value for each variable and each cell of the table, in the language of the file."""
    irrelevant: tuple[str, ...] = ()
    """The names in the counterexample that neither the step nor an assumption involves."""
    sides: tuple[str, str] | None = None
    """The two sides at the counterexample."""
    hint: str | None = None
    """A small change that would make a refuted step true."""
    proof: tuple[str, ...] = ()
    """The rules that proved it, with their arguments, indented as a tree."""
    uses_z3: bool | None = None
    """For a proved step, whether it rests on an `unsat` from z3 that has no certificate."""
    note: str | None = None
    """For a proved step, that it would fail on a table with an empty cell."""
    label: str | None = None
    """In a manuscript, the `\\label` or `\\tag` of the step's equation."""
    cell: int | None = None
    """In a notebook, the number of the step's cell, counting all cells from 1."""
    coq_theorem: str | None = None
    """With `coq` or `replay`, the name of the theorem that states the step, or its negation."""
    coq_reason: str | None = None
    """Why the step has no theorem, or why Coq did not accept it."""
    coq_witness: str | None = None
    """For a proved step, the name of the theorem that some values satisfy its premises."""
    replayed: bool | None = None
    """With `replay`, whether Coq accepted the theorem, with only the allowed axioms."""
    coq_export: CoqExport | None = field(default=None, compare=False, repr=False)

    @property
    def is_rejected(self) -> bool:
        """Whether Coq was run on the step's theorem, and did not accept it."""
        return self.replayed is False and self.coq_theorem is not None

    def _repr_html_(self) -> str:
        from oddsproof.proofs.checker.transcript import render_steps

        return render_steps([self])

    def to_json(self) -> dict[str, object]:
        record = {key: value for key, value in vars(self).items() if value not in (None, ())}
        record.pop("coq_export", None)
        return record | ({"coq_theorem": self.coq_theorem} if self.coq_reason else {})


@dataclass(frozen=True)
class Line:
    """A statement or a comment, for display. A chain gives one for each link."""

    line: int
    kind: str
    """`declare`, `let`, `assume`, `show` or `comment`."""
    text: str
    latex: str
    comment: str = ""
