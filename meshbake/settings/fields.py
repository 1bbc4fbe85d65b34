"""How a setting is declared, and how what people type becomes its value.

A setting is a field of a struct, annotated with an `About`. Its flag, its key in the config, its keyword in Python
and its row in the manual all follow from that.
"""

import math
import os
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import Any, Literal, NamedTuple, get_args, get_origin

import msgspec

from ..errors import MeshbakeError, suggestion
from .units import BYTE_UNITS, COUNT_UNITS, parse_amount, parse_percent

Patterns = tuple[str, ...]
Values = dict[str, Any]  # of settings, by the names of their fields

# By metavar: how to read a number that may have a unit.
NUMBER_PARSERS: dict[str, Callable[[str], float]] = {
    "N": partial(parse_amount, units=COUNT_UNITS, example="300, 65,535 or 1.5M"),
    "BYTES": partial(parse_amount, units=BYTE_UNITS, example="5MB, 750 kB or 1.5 MiB"),
    "PERCENT": parse_percent,
}

# By metavar: what to tell somebody who gave a unit to a number that takes none.
DISTANCE = "a distance in the scene's units, which are metres as a rule, such as 0.01"
PLAIN_NUMBER_HINTS = {
    "ERROR": f"It is no share of the triangles, but {DISTANCE}",
    "SIZE": f"It is {DISTANCE}",
    "SHARE": "Write a half as 0.5",
}
LARGEST_NUMBER = 2**62  # so that it fits numpy's integers


class About(NamedTuple):
    """What the help and the manual say of a setting, and the range of its value."""

    group: str  # the heading that it stands under
    metavar: str  # the name of its value; empty for a switch
    text: str  # for a switch that is on by default, this describes the --no- form
    least: float = 0
    most: float = math.inf
    shown_default: str = ""  # where the default's value would mislead
    choices: tuple[str, ...] = ()  # to offer, where the type does not list them
    is_common: bool = False  # the help shows these first


class Setting(NamedTuple):
    name: str
    type: Any
    default: Any
    about: About

    @property
    def is_switch(self) -> bool:
        return self.type is bool

    @property
    def is_list(self) -> bool:
        return bool(self.type == Patterns)

    @property
    def flag(self) -> str:
        """For a switch, the form that changes the default."""
        return flag_name(f"no_{self.name}" if self.default is True else self.name)

    @property
    def choices(self) -> tuple[str, ...]:
        return get_args(self.type) if get_origin(self.type) is Literal else self.about.choices

    @property
    def help(self) -> str:
        if self.choices:
            return f"{self.about.text} One of: {', '.join(self.choices)}."
        return self.about.text

    @property
    def shown_default(self) -> str:
        """Empty for a switch, a list and a setting without a default."""
        if self.is_switch or self.is_list or self.default is None:
            return self.about.shown_default
        return self.about.shown_default or str(self.default)

    @property
    def reminder(self) -> str:
        """The first sentence of its text, to stand in brackets in an error."""
        sentence = self.about.text.partition(". ")[0].removesuffix(".")
        return sentence[0].lower() + sentence[1:]


@cache
def declared(struct: type[msgspec.Struct]) -> dict[str, Setting]:
    """The settings of a struct, by name."""
    defaults = _defaults(struct)
    settings = {}
    for owner in reversed(struct.__mro__):
        for name, annotation in vars(owner).get("__annotations__", {}).items():
            if name in defaults and get_args(annotation):
                value_type, about = get_args(annotation)
                settings[name] = Setting(name, value_type, defaults[name], about)
    return settings


def settings_of(struct: type[msgspec.Struct]) -> list[Setting]:
    return list(declared(struct).values())


def key_name(field: str) -> str:
    return field.replace("_", "-")


def flag_name(field: str) -> str:
    return "--" + key_name(field)


def parse_fields(
    given: Values, structs: Iterable[type[msgspec.Struct]], spelled: Callable[[str], str] = flag_name
) -> Values:
    """The given values, checked and converted to the types of these structs' fields.

    One pattern may stand for a list of one. A struct under the name `options` stands for those of its fields that
    differ from their defaults. `spelled` writes a field's name for an error, as the user did.
    """
    settings = {name: setting for struct in structs for name, setting in declared(struct).items()}
    if isinstance(given.get("options"), msgspec.Struct):
        keywords = {name: value for name, value in given.items() if name != "options"}
        given = changed_fields(given["options"]) | keywords
    values = {}
    for name, value in given.items():
        if name not in settings:
            # The command line refuses an unknown flag itself, so that name is a keyword in Python.
            shown = str if spelled is flag_name else spelled
            known = [shown(each) for each in settings]
            raise MeshbakeError(f"{shown(name)!r} is not an option.{suggestion(shown(name), known)}")
        try:
            values[name] = _parse(value, settings[name])
        except ValueError as error:
            raise MeshbakeError(f"{spelled(name)}: {error}.") from None
    return values


def check_fields(settings: msgspec.Struct) -> None:
    """For `__post_init__`: what is passed to the class is read like a keyword of the API."""
    for name, value in parse_fields(changed_fields(settings), [type(settings)]).items():
        msgspec.structs.force_setattr(settings, name, value)


def changed_fields(settings: msgspec.Struct) -> Values:
    """Those that differ from their defaults. msgspec's own test for a default fails on an unpickled struct."""
    defaults = _defaults(type(settings))
    return {name: value for name, value in msgspec.structs.asdict(settings).items() if value != defaults[name]}


def _defaults(struct: type[msgspec.Struct]) -> Values:
    return dict(zip(struct.__struct_fields__, struct.__struct_defaults__, strict=True))


def _parse(value: Any, setting: Setting) -> Any:
    if setting.is_list and isinstance(value, str | os.PathLike):
        value = [value]
    value = _paths_as_text(value)
    if value == "none" and type(None) in get_args(setting.type):
        return None
    if isinstance(value, str) and setting.about.metavar in NUMBER_PARSERS:
        try:
            value = NUMBER_PARSERS[setting.about.metavar](value)
        except ValueError as error:
            raise ValueError(f"{error} ({setting.reminder})") from None
    value = _convert(value, setting)
    if type(value) in (int, float):
        _check_range(value, setting)
    return value


def _paths_as_text(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [os.fspath(item) if isinstance(item, os.PathLike) else item for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _convert(value: Any, setting: Setting) -> Any:
    try:
        return msgspec.convert(value, setting.type, strict=setting.type is not float)
    except msgspec.ValidationError as error:
        hint = PLAIN_NUMBER_HINTS.get(setting.about.metavar)
        if hint and isinstance(value, str):
            advice = f"Give a number without a unit ({setting.reminder}). {hint}"
            raise ValueError(f"cannot read {value!r:.40}. {advice}") from None
        problem = str(error).partition(" - at")[0]
        if "enum" in problem:
            problem += f". Choose from {', '.join(setting.choices)}"
        raise ValueError(problem) from None


def _check_range(value: float, setting: Setting) -> None:
    about = setting.about
    if not about.least <= value <= min(about.most, LARGEST_NUMBER):
        upward = f"to {about.most:,}" if about.most < math.inf else "or more"
        raise ValueError(f"is {value}. Give {about.least} {upward} ({setting.reminder})")
