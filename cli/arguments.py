"""Turns declared settings into command-line flags."""

import argparse
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import msgspec

from meshbake.errors import MeshbakeError
from meshbake.settings.budgets import Budget, Frame
from meshbake.settings.config import load_config
from meshbake.settings.fields import declared, flag_name
from meshbake.settings.options import Options
from meshbake.support.files import label
from meshbake.writing.gate import Gate
from meshbake.writing.kinds import PAGE


def add_settings(
    parser: argparse.ArgumentParser, struct: type[msgspec.Struct], without: Collection[str] = (), only: str = ""
) -> None:
    """`without` and `only` name sections. The values stay text: the library reads them, as it does for the config."""
    sections: dict[str, argparse._ArgumentGroup] = {}
    defaults = struct()
    for name, (kind, facts) in declared(struct).items():
        section = facts["section"]
        text = facts["text"]
        default = getattr(defaults, name)
        if section in without or only not in ("", section):
            continue
        if section not in sections:
            sections[section] = parser.add_argument_group(section)
        add = sections[section].add_argument
        common: dict[str, Any] = {"dest": name, "default": argparse.SUPPRESS}
        if kind is bool:  # both forms, so that a flag can undo the config
            for flag, value in ((flag_name(name), True), (flag_name(f"no_{name}"), False)):
                add(
                    flag,
                    action="store_const",
                    const=value,
                    help=argparse.SUPPRESS if value == default else text,
                    **common,
                )
        elif isinstance(default, tuple):
            add(flag_name(name), action="append", metavar=facts["value"], help=text, **common)
        else:
            text += f": {', '.join(get_args(kind))}" if get_origin(kind) is Literal else ""
            text += f" (default: {default})" if default else ""
            add(flag_name(name), metavar=facts["value"] or "NAME", help=text, **common)


def given_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    names = {"config", *Options.__struct_fields__, *Budget.__struct_fields__, *Frame.__struct_fields__}
    return {name: value for name, value in vars(arguments).items() if name in names}


def add_config_choice(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", metavar="FILE", default=True, help="use this config instead of searching for one")
    parser.add_argument("--no-config", dest="config", action="store_false", help="use no config")


def add_report_choice(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--report", type=_report_file, metavar="FILE.html", help="also write the report as a web page")


def _report_file(name: str) -> Path:
    if Path(name).suffix.lower() not in (".html", ".htm"):
        raise MeshbakeError(f"--report {label(name)}: must be a file that ends in .html.")
    return Path(name)


def add_force_switch(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="replace files that meshbake did not write, but no input")


def open_gate(arguments: argparse.Namespace, inputs: Sequence[Path]) -> Gate:
    """With the page of --report claimed, so that a bad name is refused before the work."""
    project = load_config(arguments.config, inputs)
    gate = Gate(arguments.force, [*inputs, *project.files_read(given_settings(arguments))])
    if arguments.report:
        try:
            gate.claim(arguments.report, PAGE)
        except MeshbakeError as error:
            raise MeshbakeError(f"--report {error}") from None
    return gate


def add_three_choice(parser: argparse.ArgumentParser) -> None:
    text = "the folder of the three package (default: the nearest in a node_modules, else a CDN)"
    parser.add_argument("--three", type=Path, metavar="DIR", help=text)


def add_json_switch(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
