"""JSON encoding of results that contain arrays."""

from typing import Any

import orjson


def encode_json(document: object) -> bytes:
    """Return UTF-8 JSON. Arrays, tensors and ranges become lists; NaN and infinity become null."""
    return orjson.dumps(document, _convert_to_list, orjson.OPT_SERIALIZE_NUMPY)


def _convert_to_list(value: Any) -> object:
    """Convert what orjson does not encode natively, such as a non-contiguous array."""
    return list(value) if isinstance(value, range) else value.tolist()
