"""Check one step, given as text or as SymPy expressions."""

from collections.abc import Iterable
from typing import Any

from oddsproof.common.errors import InputError
from oddsproof.proofs.checker.api import DEFAULT_TIMEOUT_SECONDS, add_file_name, check_documents
from oddsproof.proofs.checker.results import OutputPath, Step
from oddsproof.proofs.language.document import Document
from oddsproof.proofs.language.parser import Parser
from oddsproof.proofs.language.printing import format_node
from oddsproof.proofs.language.syntax import Assumption, Formula, Location, Show

_FILE_NAME = "<step>"


def check_step(
    claim: Any,
    assuming: Iterable[Any] = (),
    *,
    declare: str = "",
    seconds: float = DEFAULT_TIMEOUT_SECONDS,
    coq: OutputPath = None,
    replay: bool = False,
) -> Step:
    """Return the verdict on `claim` under `assuming`. Each relation is text or a SymPy relation.

    `declare` holds declarations and `let` lines for the text. A SymPy symbol is a real number or an
    integer, with the sign that it was given. SymPy simplifies as it builds, so p/p has become 1
    before it gets here; what is checked is the expression as it arrives.
    """
    (steps,) = check_documents([build_document(claim, assuming, declare)], seconds, coq, replay)
    if len(steps) != 1:
        raise InputError(f"claim must be one step, got {len(steps)}; `check_text` checks several")
    return steps[0]


def build_document(claim: Any, assuming: Iterable[Any] = (), declare: str = "") -> Document:
    """Return the declarations, an assumption for each of `assuming`, and `claim` as a step."""
    if isinstance(assuming, str) or not isinstance(assuming, Iterable):
        assuming = [assuming]
    declarations, relations = _convert_relations([*assuming, claim])
    parser = Parser()
    line_number = parser.add_lines("\n".join([declare, *declarations]), 1)
    for index, relation in enumerate(relations, start=1):
        keyword, cls = ("show", Show) if index == len(relations) else ("assume", Assumption)
        if isinstance(relation, str):
            line_number = parser.add_lines(f"{keyword} {relation}", line_number)
        else:
            location, text = Location(line_number, 1), format_node(relation)
            parser.statements.append(cls(relation, location=location, text=text))
            line_number += 1
    with add_file_name(_FILE_NAME):
        return Document(_FILE_NAME, (parser.finish(),))


def _convert_relations(relations: list[Any]) -> tuple[list[str], list[str | Formula]]:
    """Return the declarations that SymPy relations need, and each relation as text or a tree."""
    if all(isinstance(relation, str) for relation in relations):
        return [], relations
    from oddsproof.proofs.language.from_sympy import SympyConverter

    converter = SympyConverter()
    converted = [
        relation if isinstance(relation, str) else converter.convert_formula(relation)
        for relation in relations
    ]
    return converter.declarations, converted
