"""Read a request, a counterexample or an exported case, with its rule and variant."""

import json
from collections.abc import Callable
from os import PathLike
from pathlib import Path

from oddsproof.common.errors import InputError, convert_os_error
from oddsproof.common.formatting import escape_unprintable
from oddsproof.oracle.execution import CheckSelection
from oddsproof.oracle.requests import Json
from oddsproof.oracle.specification import Specification
from oddsproof.perceptron.rules import RULES, Rule
from oddsproof.perceptron.variant import STANDARD

MAX_REQUEST_BYTES = 2**24

type SavedRequest = str | PathLike[str] | Json


def load_saved_request[R: Rule | str](
    source: SavedRequest,
    rule: R | None,
    build_specification: Callable[[R | str | None, Json], Specification],
) -> tuple[Specification, CheckSelection]:
    """Return the specification and the one check of a JSON file or a parsed document.

    `build_specification` gets `rule`, or the saved rule if that is None, and the saved variant.
    """
    name, content = "request", None
    if isinstance(source, str | PathLike):
        name = escape_unprintable(str(source))
        content = _read_request_file(Path(source), name)
    try:
        if not isinstance(document := source if content is None else json.loads(content), dict):
            raise InputError("a request must be a JSON object")
        message, saved_rule = document.get("request", document), None
        if rule is None and isinstance(message, dict) and "rule" in message:
            saved_rule = str(message["rule"]).lower()
            if saved_rule not in RULES:  # a file must not make the oracle import code
                raise InputError(
                    f"there is no built-in rule {saved_rule!r}; give --rule FILE.py:NAME"
                )
        variant = document.get("variant", {})
        if not (isinstance(variant, dict) and variant.keys() <= vars(STANDARD).keys()):
            raise InputError(f'"variant" must be an object with keys among {list(vars(STANDARD))}')
        specification = build_specification(saved_rule or rule, variant)
        selection = CheckSelection(saved_request=message or {})
        selection.resolve(specification)
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{name}: {error}") from error
    return specification, selection


def _read_request_file(path: Path, name: str) -> bytes:
    with convert_os_error(name), path.open("rb") as file:
        # A pipe has no size, so the read is bounded too.
        is_oversized = path.stat().st_size > MAX_REQUEST_BYTES
        if is_oversized or len(content := file.read(MAX_REQUEST_BYTES + 1)) > MAX_REQUEST_BYTES:
            raise InputError(f"{name}: a request file is limited to {MAX_REQUEST_BYTES >> 20} MiB")
    return content
