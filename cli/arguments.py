"""Turns the fields of `Options` into command-line flags."""

import argparse
from typing import Any, get_args

from meshbake.options import Options, flag_name


def add_options(parser: argparse.ArgumentParser) -> None:
    sections: dict[str, argparse._ArgumentGroup] = {}
    defaults = Options()
    for name, annotation in Options.__annotations__.items():
        kind, meta = get_args(annotation)
        section, default = meta.extra["section"], getattr(defaults, name)
        if section not in sections:
            sections[section] = parser.add_argument_group(section)
        flag, text = flag_name(name), meta.description
        settings: dict[str, Any] = {"metavar": meta.extra["value"]}
        if kind is bool:
            flag, settings = (
                flag_name(f"no_{name}" if default else name),
                {"action": "store_const", "const": not default},
            )
        elif isinstance(default, tuple):
            settings["action"] = "append"
        elif kind in (int, float):
            settings["type"] = kind
        elif choices := get_args(kind):
            settings = {"choices": choices}
        if default and not isinstance(default, bool | tuple):
            text += f" (default: {default})"
        sections[section].add_argument(flag, dest=name, help=text, default=argparse.SUPPRESS, **settings)


def given_options(arguments: argparse.Namespace) -> dict[str, Any]:
    return {name: value for name, value in vars(arguments).items() if name in Options.__struct_fields__}


def add_json_switch(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
