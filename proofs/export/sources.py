"""Assemble theorems into one Coq file, with the part of the lemma library that they use."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from importlib.resources import files
from typing import NamedTuple

PLACEHOLDER = "§"
"""In a theorem's text, `§` stands for its own name, and `§0` for that of its first dependency."""

LIBRARY_FILES = (
    "definitions",
    "arithmetic",
    "functions",
    "logic",
    "calculus",
    "sums",
    "axioms",
    "limits",
)
_IDENTIFIER = re.compile(r"[A-Za-z_][\w']*")
_DECLARED_NAME = re.compile(r"^(?:Definition|Fixpoint|Inductive|Lemma|Ltac) (\w+)", re.MULTILINE)
_COMMENT = re.compile(r"\(\*.*?\*\)", re.DOTALL)
_REFERENCE = re.compile(PLACEHOLDER + r"(\d*)")
_INTERVAL_IMPORT = "From Interval Require Import Tactic."


class CoqTheorem(NamedTuple):
    """The text of a theorem. `lemmas` has the bounds that the tactic `interval` proves for it."""

    name: str
    comment: str
    statement: str
    proof: str
    lemmas: str = ""
    dependencies: tuple[CoqTheorem, ...] = ()


class CoqExport(NamedTuple):
    """A step's theorem, or the reason that it has none. `witness` satisfies a proof's premises."""

    theorem: CoqTheorem | None = None
    reason: str | None = None
    witness: CoqTheorem | None = None

    def describe_failure(self, failures: Mapping[CoqTheorem, str]) -> str | None:
        """Return why the step is not replayed, given Coq's `failures`, or None if it is."""
        for theorem in (self.theorem, self.witness):
            if theorem and theorem in failures:
                return f"{failures[theorem]}; this is a fault of oddsproof"
        return None if self.theorem else self.reason or "the step has no certificate"


class CoqFile:
    """`theorems` with their dependencies, each once and under a unique name."""

    def __init__(self, theorems: Iterable[CoqTheorem | None]) -> None:
        self.names: dict[CoqTheorem, str] = {}
        self._used_names: set[str] = set()
        for theorem in filter(None, theorems):
            self._add_theorem(theorem)

    def _add_theorem(self, theorem: CoqTheorem) -> None:
        if theorem not in self.names:
            for dependency in theorem.dependencies:
                self._add_theorem(dependency)
            name, count = theorem.name, 1
            while name in self._used_names:
                name = f"{theorem.name}_{(count := count + 1)}"
            self.names[theorem] = name
            self._used_names.add(name)

    def format_theorem(self, theorem: CoqTheorem) -> str:
        def resolve_name(match: re.Match[str]) -> str:
            return self.names[theorem.dependencies[int(match[1])] if match[1] else theorem]

        lemmas, proof = (_REFERENCE.sub(resolve_name, t) for t in (theorem.lemmas, theorem.proof))
        return (
            f"\n{lemmas}{_format_comment(theorem.comment)}\n"
            f"Theorem {self.names[theorem]} :\n  {theorem.statement}.\n"
            f"Proof. exact (\n{proof}). Qed.\n"
        )

    def format_library(self) -> str:
        """Return the header, and the paragraphs of the library that the theorems need."""
        texts = (text for t in self.names for text in (t.statement, t.proof, t.lemmas))
        used = {name for text in texts for name in _IDENTIFIER.findall(text)}
        selected = []
        for paragraph in reversed(list(_iter_paragraphs())):
            if not used.isdisjoint(_DECLARED_NAME.findall(paragraph)):
                used.update(_IDENTIFIER.findall(_COMMENT.sub("", paragraph)))
                selected.append(paragraph)
        imports = [_INTERVAL_IMPORT] if "interval" in used else []
        header, footer = map(read_library_file, ("header", "footer"))
        return "\n\n".join([header, *reversed(selected), *imports, footer]) + "\n"

    def format_source(self) -> str:
        return self.format_library() + "".join(map(self.format_theorem, self.names))


def _format_comment(text: str) -> str:
    """Return `text` as a comment that it cannot end. Coq also parses strings inside comments."""
    printable = "".join(character if character.isprintable() else " " for character in text)
    escaped = printable.replace('"', "''").replace("(*", "( *").replace("*)", "* )")
    return f"(* {escaped} *)"


@cache
def read_library_file(name: str) -> str:
    return (files(__package__) / "library" / f"{name}.v").read_text(encoding="utf-8").strip()


def _iter_paragraphs() -> Iterator[str]:
    for name in LIBRARY_FILES:
        yield from read_library_file(name).split("\n\n")
