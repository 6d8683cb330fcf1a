"""The derivation checker, and the book's derivations."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from oddsproof.proofs.checker.api import check_file, check_text, read_file, read_text
    from oddsproof.proofs.checker.expressions import check_step
    from oddsproof.proofs.checker.results import Line, Step, Verdict

__all__ = [
    "Line",
    "Step",
    "Verdict",
    "check_file",
    "check_step",
    "check_text",
    "read_file",
    "read_text",
]

_MODULE_BY_NAME = {
    "Line": "results",
    "Step": "results",
    "Verdict": "results",
    "check_step": "expressions",
}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.checker.{_MODULE_BY_NAME.get(name, 'api')}"), name)
