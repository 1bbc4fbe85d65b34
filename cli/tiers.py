"""`meshbake tiers`"""

from pathlib import Path
from typing import Annotated

import typer

import meshbake
from meshbake.settings.fields import Values, settings_of
from meshbake.settings.options import LEVELS, Options

from .console import progress
from .flags import ForceFlag, JsonFlag
from .setting_flags import with_settings
from .tuning import reuse_freed_memory


@with_settings(*settings_of(Options))
def tiers(
    source: Annotated[Path, typer.Argument(metavar="IN", description="A .glb, .gltf, .obj, .stl or .ply file.")],
    *,
    output: Annotated[str, typer.Option("--output", "-o", metavar="DIR", description="The folder for the levels.")],
    levels: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAMES", description="Write only these levels, as in low,high.", autocompletion=lambda: LEVELS
        ),
    ] = None,
    parts: Annotated[bool, typer.Option("--parts", description="Also write the part map of each level.")] = False,
    as_json: JsonFlag = False,
    force: ForceFlag = False,
    settings: Values,
) -> None:
    """Write one file for each quality level, and a manifest that lists them."""
    from meshbake.report.tiers import render_tiers

    if not output:
        raise meshbake.MeshbakeError("-o: is empty. Name a folder.")
    reuse_freed_memory()
    with progress():
        written = meshbake.tiers(source, output, levels=levels or (), parts=parts, force=force, **settings)
    print(written.to_json() if as_json else render_tiers(written))
