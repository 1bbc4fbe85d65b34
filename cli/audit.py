"""`meshbake audit`"""

from pathlib import Path
from typing import Annotated

import typer

import meshbake
from meshbake import MeshbakeError
from meshbake.inputs.assets import as_paths
from meshbake.settings.budgets import Frame
from meshbake.settings.fields import Values, settings_of
from meshbake.settings.options import OUTPUT, Options

from .console import complain, progress
from .flags import ForceFlag, JsonFlag, ReportFlag, names_many, open_gate
from .setting_flags import with_settings
from .tuning import reuse_freed_memory, tune_for_one_scene

BAKE_SETTINGS = [setting for setting in settings_of(Options) if setting.about.group != OUTPUT]


@with_settings(*settings_of(Frame), *BAKE_SETTINGS)
def audit(
    inputs: Annotated[list[str], typer.Argument(metavar="IN", description=".glb or .gltf files, or folders.")],
    *,
    camera: Annotated[
        bool, typer.Option("--camera", description="Also count what each of the file's cameras sees.")
    ] = False,
    as_json: JsonFlag = False,
    report: ReportFlag = None,
    force: ForceFlag = False,
    settings: Values,
) -> None:
    """Count the draw calls of files, and explain those that a bake would leave."""
    from meshbake.report.single_file import render_audit

    paths = as_paths(inputs)
    if names_many(paths):
        if report:
            raise MeshbakeError("--report: an audit's page is about one file. For many, use `optimize` or `check`.")
        raise typer.Exit(_audit_many(paths, camera, as_json, settings))
    file = paths[0]
    tune_for_one_scene()
    gate = open_gate([file], settings, report, force)
    with progress():
        findings = meshbake.audit(file, camera=camera, **settings)
        if report:
            from meshbake.report.page.scene_pages import write_audit

            write_audit(gate, report, findings, file, settings)
    print(findings.to_json() if as_json else render_audit(findings))


def _audit_many(paths: list[Path], camera: bool, as_json: bool, settings: Values) -> int:
    from meshbake.report.folder import render_folder_audit

    reuse_freed_memory()
    with progress():
        run = meshbake.audit_folder(paths, camera=camera, **settings)
    print(run.to_json() if as_json else render_folder_audit(run))
    complain(*run.errors)
    return 0 if run.ok else 2
