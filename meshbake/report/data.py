"""Reports as JSON."""

import json

import msgspec


def render_json(report: msgspec.Struct) -> str:
    """In ASCII, so that no name can act on a terminal or depend on its encoding."""
    return json.dumps(msgspec.to_builtins(report), indent=2)
