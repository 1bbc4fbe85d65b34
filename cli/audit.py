"""`meshbake audit`"""

from pathlib import Path
from typing import Annotated

import typer

import meshbake
from meshbake.settings.budgets import Frame
from meshbake.settings.fields import Values, settings_of
from meshbake.settings.options import OUTPUT, Options

from .console import progress
from .flags import ForceFlag, JsonFlag, ReportFlag, open_gate
from .setting_flags import with_settings
from .tuning import tune_for_one_scene

BAKE_SETTINGS = [setting for setting in settings_of(Options) if setting.about.group != OUTPUT]


@with_settings(*settings_of(Frame), *BAKE_SETTINGS)
def audit(
    file: Annotated[Path, typer.Argument(metavar="FILE", description="A .glb or .gltf file.")],
    *,
    camera: Annotated[
        bool, typer.Option("--camera", description="Also count what each of the file's cameras sees.")
    ] = False,
    as_json: JsonFlag = False,
    report: ReportFlag = None,
    force: ForceFlag = False,
    settings: Values,
) -> None:
    """Count a file's draw calls, and explain those that a bake would leave."""
    from meshbake.report.single_file import render_audit

    tune_for_one_scene()
    gate = open_gate([file], settings, report, force)
    with progress():
        findings = meshbake.audit(file, camera=camera, **settings)
        if report:
            from meshbake.report.page.scene_pages import write_audit

            write_audit(gate, report, findings, file, settings)
    print(findings.to_json() if as_json else render_audit(findings))
