"""How a setting is declared, and how what people type becomes its value."""

import math
import os
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, get_args

import msgspec

from .amounts import BYTE_UNITS, COUNT_UNITS, parse_amount, parse_percent
from .errors import MeshbakeError, suggestion

Patterns = tuple[str, ...]
Values = dict[str, Any]
READERS: dict[str, Callable[[str], float]] = {
    "N": partial(parse_amount, units=COUNT_UNITS, example="300, 65,535 or 1.5M"),
    "BYTES": partial(parse_amount, units=BYTE_UNITS, example="5MB, 750 kB or 1.5 MiB"),
    "PERCENT": parse_percent,
}


def about(section: str, value: str, text: str, least: float = 0, most: float = math.inf) -> Values:
    """`value` names the setting's value in the help. A switch that is on by default describes its --no- form."""
    return {"section": section, "value": value, "text": text, "range": (least, most)}


def declared(struct: type[msgspec.Struct]) -> dict[str, tuple[Any, Values]]:
    """The type and the `about` of each field."""
    owners = reversed(struct.__mro__)
    fields = {name: kind for owner in owners for name, kind in vars(owner).get("__annotations__", {}).items()}
    return {name: (get_args(kind)[0], get_args(kind)[1]) for name, kind in fields.items() if get_args(kind)}


def key_name(field: str) -> str:
    return field.replace("_", "-")


def flag_name(field: str) -> str:
    return "--" + key_name(field)


def parse_fields(
    given: Values, structs: Iterable[type[msgspec.Struct]], spelled: Callable[[str], str] = flag_name
) -> Values:
    """Checks settings against the fields of these structs. One pattern may stand for a list of one."""
    fields = {name: field for struct in structs for name, field in declared(struct).items()}
    values = {}
    for name, value in given.items():
        if name not in fields:
            shown = str if spelled is flag_name else spelled  # argparse has seen to the flags, so this is Python's
            raise MeshbakeError(f"{shown(name)!r} is not an option.{suggestion(shown(name), map(shown, fields))}")
        try:
            values[name] = _converted(value, *fields[name])
        except ValueError as error:
            raise MeshbakeError(f"{spelled(name)}: {error}.") from None
    return values


def _converted(value: Any, kind: Any, facts: Values) -> Any:
    if kind == Patterns and isinstance(value, str | os.PathLike):
        value = [value]
    value = [_text(item) for item in value] if isinstance(value, list | tuple) else _text(value)
    if value == "none" and type(None) in get_args(kind):
        return None
    if isinstance(value, str) and facts["value"] in READERS:
        value = READERS[facts["value"]](value)
    try:
        value = msgspec.convert(value, kind, strict=kind is not float)
    except msgspec.ValidationError as error:
        choices = f". Choose from {', '.join(get_args(kind))}" if "enum" in str(error) else ""
        raise ValueError(str(error).partition(" - at")[0] + choices) from None
    least, most = facts["range"]
    if type(value) in (int, float) and not least <= value <= min(most, 2**62):
        raise ValueError(f"is {value}. Give {least} " + (f"to {most:,}" if most < math.inf else "or more"))
    return value


def _text(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value
