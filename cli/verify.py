"""`meshbake verify`"""

from pathlib import Path
from typing import Annotated

import typer

import meshbake
from meshbake.settings.fields import Values, declared
from meshbake.settings.options import Options

from .console import progress
from .flags import JsonFlag
from .setting_flags import with_settings
from .tuning import tune_for_one_scene


@with_settings(*(declared(Options)[name] for name in ("keep_from", "project", "read_code", "root")))
def verify(
    source: Annotated[Path, typer.Argument(metavar="SOURCE", description="The .glb or .gltf file before the bake.")],
    baked: Annotated[Path, typer.Argument(metavar="BAKED", description="What meshbake or another tool made of it.")],
    *,
    as_json: JsonFlag = False,
    settings: Values,
) -> None:
    """Prove that two files draw the same thing. Exit with 1 if they do not."""
    from meshbake.report.verdict import render_verdict

    tune_for_one_scene()
    with progress():
        verdict = meshbake.verify(source, baked, **settings)
    print(verdict.to_json() if as_json else render_verdict(verdict, str(source), str(baked)))
    raise typer.Exit(0 if verdict.same else 1)
