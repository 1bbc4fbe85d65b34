"""`meshbake optimize`"""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

import meshbake
from meshbake import MeshbakeError
from meshbake.inputs.assets import GLTF_SUFFIXES, as_paths, baked_name, is_folder
from meshbake.settings.fields import Values, settings_of
from meshbake.settings.options import OUTPUT, Options
from meshbake.support.run_context import one_run

from .cluster import cluster_executor
from .console import complain, progress
from .flags import ForceFlag, JsonFlag, ReportFlag, files_of_game, names_many, open_gate
from .setting_flags import with_settings
from .tuning import reuse_freed_memory, tune_for_one_scene

if TYPE_CHECKING:
    from concurrent.futures import Executor

FOLDERS = "Folders"


class Request(NamedTuple):
    """What a bake of one file and a bake of many both need."""

    inputs: list[str]
    output: str | None
    as_json: bool
    report: Path | None
    force: bool
    settings: Values
    side_files: set[Path]  # each bake adds those that it read, for --watch


@with_settings(*settings_of(Options))
def optimize(
    inputs: Annotated[
        list[str], typer.Argument(metavar="IN", description=".glb, .gltf, .obj, .stl or .ply files, or folders.")
    ],
    *,
    output: Annotated[
        str | None,
        typer.Option(
            "--output",
            "-o",
            metavar="OUT",
            description="A .glb or .gltf file, or a folder. Without it: NAME.baked.glb beside the input.",
        ),
    ] = None,
    watch: Annotated[bool, typer.Option("--watch", description="Bake again on every save.")] = False,
    as_json: JsonFlag = False,
    report: ReportFlag = None,
    force: ForceFlag = False,
    jobs: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            description="How many files to bake at once. Without it: one for each core.",
            rich_help_panel=FOLDERS,
        ),
    ] = None,
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", description="Bake a folder on this Dask cluster.", rich_help_panel=FOLDERS),
    ] = None,
    parts: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            description="Write the part map, which tells the source node of each triangle.",
            rich_help_panel=OUTPUT,
        ),
    ] = None,
    settings: Values,
) -> None:
    """Merge and instance the meshes of a scene or a folder, and print what changed."""
    paths = as_paths(inputs)
    if output == "":
        raise MeshbakeError("-o: is empty. Name a file or a folder.")
    is_many = bool(scheduler) or names_many(paths) or _names_folder(output)
    if is_many and parts:
        raise MeshbakeError("--parts: names one file, so it needs one input and a file as the output.")
    if is_many or watch:
        reuse_freed_memory()
    else:
        tune_for_one_scene()

    request = Request(inputs, output, as_json, report, force, settings, side_files=set())
    with cluster_executor(scheduler) as executor:
        bake = partial(_bake_many, request, executor, jobs) if is_many else partial(_bake_one, request, paths[0], parts)
        if watch:
            _bake_on_every_save(request, bake)
        else:
            with one_run():
                raise typer.Exit(bake())


def _names_folder(output: str | None) -> bool:
    if output is None:
        return False
    suffix = Path(output).suffix.lower()
    if output.endswith(("/", os.sep)) or not suffix:
        return True
    # A folder that is named like a scene is a mistake, which saving reports.
    return is_folder(output) and suffix not in GLTF_SUFFIXES


def _bake_one(request: Request, source: Path, parts: Path | None) -> int:
    from meshbake.report.single_file import render_report
    from meshbake.report.terminal import wrapped
    from meshbake.result import claim_outputs
    from meshbake.writing.kinds import BAKE, NAMED

    output = request.output or baked_name(source)
    gate = open_gate([source], request.settings, request.report, request.force)
    claim_outputs(gate, Path(output), parts, NAMED if request.output else BAKE)
    with progress():
        result = meshbake.optimize(source, **request.settings)
        result.write(gate, Path(output), parts)
    request.side_files.update(result.sources)
    print(result.report.to_json() if request.as_json else render_report(result.report, str(output)))
    if result.verdict and not request.as_json:
        from meshbake.report.verdict import verified_line

        print("", *wrapped(verified_line(result.verdict)), sep="\n")
    if request.report:
        from meshbake.report.page.scene_pages import write_bake

        with progress():
            write_bake(gate, request.report, result, source, Path(output), request.settings)
    return 0


def _bake_many(request: Request, executor: "Executor | None", jobs: int | None) -> int:
    from meshbake.report.folder import render_folder

    gate = open_gate(as_paths(request.inputs), request.settings, request.report, request.force)
    with progress():
        run = meshbake.optimize_folder(
            request.inputs, request.output, executor=executor, jobs=jobs, force=request.force, **request.settings
        )
    print(run.to_json() if request.as_json else render_folder(run))
    for outcome in run.files:
        request.side_files.update(Path(name) for name in outcome.side_files)
        complain(*outcome.errors)
    complain(*run.errors)
    if request.report:
        from meshbake.report.page.folder_page import write_folder

        with progress():
            write_folder(gate, request.report, run, request.inputs, request.settings)
    return run.exit_code


def _bake_on_every_save(request: Request, bake: Callable[[], int]) -> None:
    from meshbake.project.watch import saves, watched_files

    output = Path(request.output) if request.output else None
    watched = partial(watched_files, as_paths(request.inputs), output, request.settings["config"], request.settings)
    with suppress(KeyboardInterrupt):
        for _ in saves(watched, request.side_files):
            try:
                with one_run():
                    bake()
                    request.side_files.update(files_of_game(as_paths(request.inputs), request.settings))
            except MeshbakeError as error:
                complain(*error.lines)
            sys.stdout.flush()
            print("Watching. Ctrl-C stops.", file=sys.stderr)
