"""How a setting is declared, and how what people type becomes its value."""

import math
import os
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import Any, get_args

import msgspec

from ..errors import MeshbakeError, suggestion
from .units import BYTE_UNITS, COUNT_UNITS, parse_amount, parse_percent

Patterns = tuple[str, ...]
Values = dict[str, Any]
READERS: dict[str, Callable[[str], float]] = {
    "N": partial(parse_amount, units=COUNT_UNITS, example="300, 65,535 or 1.5M"),
    "BYTES": partial(parse_amount, units=BYTE_UNITS, example="5MB, 750 kB or 1.5 MiB"),
    "PERCENT": parse_percent,
}

# What a plain number means, by the name of the value.
DISTANCE = "a distance in the scene's units, which are metres as a rule, such as 0.01"
MEANINGS = {
    "ERROR": f"It is no share of the triangles, but {DISTANCE}",
    "SIZE": f"It is {DISTANCE}",
    "SHARE": "Write a half as 0.5",
}


def about(section: str, value: str, text: str, least: float = 0, most: float = math.inf) -> Values:
    """`value` names the setting's value in the help. A switch that is on by default describes its --no- form."""
    return {"section": section, "value": value, "text": text, "range": (least, most)}


@cache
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
    """Checks settings against the fields of these structs. One pattern may stand for a list of one.

    A struct under the name `options` stands for those of its fields that differ from their defaults.
    """
    fields = {name: field for struct in structs for name, field in declared(struct).items()}
    if isinstance(given.get("options"), msgspec.Struct):
        given = _changed(given["options"]) | {name: value for name, value in given.items() if name != "options"}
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


def check_fields(settings: msgspec.Struct) -> None:
    """For `__post_init__`: what is passed to the class is read like a keyword of the API."""
    for name, value in parse_fields(_changed(settings), [type(settings)]).items():
        msgspec.structs.force_setattr(settings, name, value)


def _changed(settings: msgspec.Struct) -> Values:
    values = msgspec.structs.asdict(settings)
    defaults = zip(settings.__struct_fields__, settings.__struct_defaults__, strict=True)
    return {name: values[name] for name, default in defaults if values[name] != default}


def _converted(value: Any, kind: Any, facts: Values) -> Any:
    if kind == Patterns and isinstance(value, str | os.PathLike):
        value = [value]
    value = [_text(item) for item in value] if isinstance(value, list | tuple) else _text(value)
    if value == "none" and type(None) in get_args(kind):
        return None
    if isinstance(value, str) and facts["value"] in READERS:
        try:
            value = READERS[facts["value"]](value)
        except ValueError as error:
            raise ValueError(f"{error} ({facts['text']})") from None
    try:
        value = msgspec.convert(value, kind, strict=kind is not float)
    except msgspec.ValidationError as error:
        if isinstance(value, str) and facts["value"] in MEANINGS:
            mend = f"Give a number without a unit ({facts['text']}). {MEANINGS[facts['value']]}"
            raise ValueError(f"cannot read {value!r:.40}. {mend}") from None
        choices = f". Choose from {', '.join(get_args(kind))}" if "enum" in str(error) else ""
        raise ValueError(str(error).partition(" - at")[0] + choices) from None
    least, most = facts["range"]
    if type(value) in (int, float) and not least <= value <= min(most, 2**62):
        upward = f"to {most:,}" if most < math.inf else "or more"
        raise ValueError(f"is {value}. Give {least} {upward} ({facts['text']})")
    return value


def _text(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value
