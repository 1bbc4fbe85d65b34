"""The flags that several commands share."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from meshbake.errors import MeshbakeError
from meshbake.inputs.assets import SOURCE_SUFFIXES, is_folder, is_glob, search
from meshbake.settings.config import load_config
from meshbake.settings.fields import Values, parse_fields
from meshbake.settings.options import FILES, Options
from meshbake.support.files import label

if TYPE_CHECKING:
    from meshbake.writing.gate import Gate

REPORTS = "Reports"


def _check_report_name(report: Path | None) -> Path | None:
    if report is not None and report.suffix.lower() not in (".html", ".htm"):
        raise MeshbakeError(f"--report {label(report)}: must be a file that ends in .html.")
    return report


JsonFlag = Annotated[bool, typer.Option("--json", description="Print the report as JSON.", rich_help_panel=REPORTS)]
ReportFlag = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE.html",
        description="Also write the report as a web page.",
        callback=_check_report_name,
        rich_help_panel=REPORTS,
    ),
]
ForceFlag = Annotated[
    bool,
    typer.Option(
        "--force",
        description="Replace files that meshbake did not write, and those that are up to date, but no input.",
        rich_help_panel=FILES,
    ),
]
ThreeFlag = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR", description="The folder of three.js. Without it: the nearest in a node_modules, or else a CDN."
    ),
]


def names_many(paths: list[Path]) -> bool:
    return len(paths) > 1 or is_folder(paths[0]) or is_glob(paths[0])


def open_gate(inputs: Sequence[Path], settings: Values, report: Path | None, force: bool) -> "Gate":
    """The gate for a command's writes. It claims the page of --report, so that a bad name is refused before work."""
    from meshbake.writing.gate import Gate
    from meshbake.writing.kinds import PAGE

    config = load_config(settings["config"], inputs)
    gate = Gate(force, [*inputs, *config.files_read(settings)])
    if report:
        if os.path.lexists(report):  # else it is no script, and they need not be read for it
            gate.protect(files_of_game(inputs, settings))
        try:
            gate.claim(report, PAGE)
        except MeshbakeError as error:
            raise MeshbakeError(f"--report {error}") from None
    return gate


def files_of_game(inputs: Sequence[Path], settings: Values) -> list[Path]:
    from meshbake.inputs.game_files import game_files

    config = load_config(settings["config"], inputs)
    given = parse_fields({name: settings[name] for name in settings.keys() & Options.__struct_fields__}, [Options])
    assets = [file for path in inputs for file in search(path, SOURCE_SUFFIXES, lambda _: False)]
    return game_files([config.settings(Options, file, given) for file in assets], assets)
