"""SymPy, imported on first attribute access, so that listing claims does not load it.

Use it only inside functions: a module-level symbol would trigger the import.
"""

from importlib import import_module
from typing import Any


def __getattr__(name: str) -> Any:
    if name.startswith("_"):  # tools that scan `sys.modules` probe names such as `__path__`
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("sympy"), name)
