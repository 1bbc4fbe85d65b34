"""Writes docs/options.md from the declarations of the commands and settings: `python tests/docs/options_page.py`."""

from collections import defaultdict
from pathlib import Path

import typer
from meshbake.cli.main import build_app

from meshbake.settings.budgets import Budget, Frame
from meshbake.settings.fields import key_name, settings_of
from meshbake.settings.levels import RENDER, Render
from meshbake.settings.options import Options

PAGE = Path(__file__).parents[2] / "docs" / "options.md"
INTRODUCTION = """<!-- Written by tests/docs/options_page.py. Change the declarations, and run that. -->
# Options

`meshbake COMMAND --help` prints the same, with the most needed options first. `meshbake --version` prints the version.
`meshbake --install-completion` sets up your shell to complete commands, flags and choices, and `--show-completion`
prints that script.

The options of a bake and of a check have the same names in the [config](getting-started.md#the-config-file) and in
[Python](python.md): `--keep-from` is `keep-from` and `keep_from`, and `--no-fold` is `fold` set to false. Each of their
switches has both forms, so that a flag can undo the config. Those that take a [pattern](keeping.md#patterns), a glob or
a key may be repeated. Counts and bytes may have a unit, as in `1.5M` or `750kB`."""
BAKE = "For `optimize`, `tiers`, `audit` and `view`. `audit` has no use for those of the output."
CHECK = "For [`check`](ci.md#budgets), where `none` lifts a limit. `audit` takes the lights too."
LEVEL = "Keys of the config's [`[tiers]`](tiers.md#changing-a-level) tables. The defaults are those of the ultra level."


def options_page():
    commands = typer.main.get_command(build_app()).commands
    bake_settings = settings_of(Options)
    check_settings = settings_of(Budget) + settings_of(Frame)
    setting_flags = {setting.flag for setting in bake_settings + check_settings}
    blocks = [
        INTRODUCTION,
        "## Commands",
        table(["Command", "Job"], [[usage(command), command.help] for command in commands.values()]),
        command_flags(commands, without=setting_flags),
        "## Options of a bake",
        BAKE,
        *grouped(bake_settings),
        "## Options of a check",
        CHECK,
        *grouped(check_settings),
        f"## {RENDER}",
        LEVEL,
        table(["Key", "Default", "Meaning"], [key_row(setting) for setting in settings_of(Render)]),
    ]
    return "\n\n".join(blocks) + "\n"


def table(headings, rows):
    lines = [" | ".join(cells) for cells in (headings, ["---"] * len(headings), *rows)]
    return "\n".join(f"| {line} |" for line in lines)


def code(*words):
    return f"`{' '.join(word for word in words if word)}`"


def usage(command):
    words = ["meshbake", command.name]
    for parameter in command.params:
        if parameter.param_type_name == "argument":
            word = parameter.metavar + ("..." if parameter.nargs == -1 else "")
            words.append(word if parameter.required else f"[{word}]")
        elif parameter.required:
            words += [parameter.opts[-1], parameter.metavar]
    return code(*words)


def command_flags(commands, without):
    """The flags that are no settings. One that means the same in several commands has one row."""
    users = defaultdict(list)
    for command in commands.values():
        for option in command.params:
            if option.param_type_name != "option" or option.opts[0] in without:
                continue
            flag = code(", ".join(reversed(option.opts)), option.metavar)
            default = "" if option.is_flag or option.default is None else code(str(option.default))
            users[flag, default, option.help].append(command.name)
    rows = [[flag, ", ".join(names), default, text] for (flag, default, text), names in users.items()]
    return table(["Flag", "Commands", "Default", "Meaning"], rows)


def grouped(settings):
    groups = defaultdict(list)
    for setting in settings:
        groups[setting.about.group].append(
            [code(setting.flag, setting.about.metavar), default_of(setting), setting.help]
        )
    for group, rows in groups.items():
        yield f"### {group}"
        yield table(["Option", "Default", "Meaning"], rows)


def default_of(setting):
    if setting.is_list:
        return " ".join(code(pattern) for pattern in setting.default)
    shown = setting.shown_default
    return code(shown) if shown and " " not in shown else shown


def key_row(setting):
    return [code(key_name(setting.name)), code(str(setting.default).lower()), setting.help]


if __name__ == "__main__":
    PAGE.write_text(options_page(), encoding="utf-8", newline="\n")
