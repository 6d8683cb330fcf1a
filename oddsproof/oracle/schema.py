"""The JSON Schemas of the protocol and of exported cases."""

import json
from importlib.resources import files
from typing import Any


def load_schema(name: str) -> dict[str, Any]:
    """Return schemas/`name`.json with the files that it refers to inlined, so it stands alone."""
    content = (files("oddsproof.oracle") / "schemas" / f"{name}.json").read_bytes()
    schema: dict[str, Any] = json.loads(content, object_hook=_inline_reference)
    return schema


def _inline_reference(node: dict[str, Any]) -> dict[str, Any]:
    if "$ref" not in node:
        return node
    schema = load_schema(node["$ref"].removesuffix(".json"))
    return {key: value for key, value in schema.items() if key not in ("$id", "$schema")}
