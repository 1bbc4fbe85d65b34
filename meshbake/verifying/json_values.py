"""Compares JSON values."""

import json
from typing import Any

from ..gltf.schema import Json


def canonical(value: Any) -> str:
    """JSON that is equal for equal values, such as 1 and 1.0."""
    return json.dumps(_plain(value), sort_keys=True)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(inner) for inner in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def rounded(value: Any) -> Any:
    """A setting to six digits, since other tools write them through float32."""
    if isinstance(value, dict):
        return {key: rounded(inner) for key, inner in value.items() if key not in ("extras", "extensions")}
    if isinstance(value, list):
        return [rounded(inner) for inner in value]
    return float(f"{value:.6g}") if isinstance(value, float) else value


def first_change(before: Json, after: Json) -> str:
    """The first key in which two unequal objects differ, with both values."""
    key = next(key for key in before | after if _shown(before, key) != _shown(after, key))
    if isinstance(before.get(key), dict) and isinstance(after.get(key), dict):
        return f"{key:.60}: {first_change(before[key], after[key])}"
    return f"{key:.60} was {_shown(before, key):.60} and is {_shown(after, key):.60}"


def _shown(item: Json, key: str) -> str:
    return canonical(item[key]) if key in item else "absent"
