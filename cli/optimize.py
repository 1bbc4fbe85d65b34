"""Merge and instance the meshes of a scene or of a whole folder, and print the audit."""

import argparse
import gc
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import meshbake
from meshbake import MeshbakeError
from meshbake.inputs.assets import GLTF_SUFFIXES, as_paths, baked_name, is_folder, is_glob
from meshbake.report.terminal import render_report, wrapped
from meshbake.settings.options import Options
from meshbake.writing.kinds import BAKE, NAMED

from .arguments import (
    add_config_choice,
    add_force_switch,
    add_json_switch,
    add_report_choice,
    add_settings,
    given_settings,
    open_gate,
)
from .console import complain, progress

if TYPE_CHECKING:
    from concurrent.futures import Executor


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="IN", help=".glb, .gltf, .obj, .stl or .ply files, or folders")
    parser.add_argument(
        "-o", "--output", metavar="OUT", help="a .glb or .gltf file, or a folder (default: NAME.baked.glb)"
    )
    parser.add_argument("--parts", type=Path, metavar="FILE", help="write the map from triangles to source nodes")
    parser.add_argument("--watch", action="store_true", help="bake again on every save")
    parser.add_argument("--jobs", type=int, metavar="N", help="files at a time (default: one for each core)")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="bake a folder on this Dask cluster")
    add_json_switch(parser)
    add_report_choice(parser)
    add_force_switch(parser)
    add_config_choice(parser)
    add_settings(parser, Options)


def run(arguments: argparse.Namespace) -> int:
    paths = as_paths(arguments.inputs)
    output = arguments.output
    names_folder = output and (output.endswith(("/", os.sep)) or not Path(output).suffix or _is_plain_folder(output))
    is_many = bool(names_folder or len(paths) > 1 or is_folder(paths[0]) or is_glob(paths[0]) or arguments.scheduler)
    if output == "":
        raise MeshbakeError("-o: is empty. Name a file or a folder.")
    if is_many or arguments.watch:
        gc.enable()  # else each bake would leave its cycles behind
    if is_many and arguments.parts:
        raise MeshbakeError("--parts: names one file, so it needs one input and a file as the output.")
    side_files = set[Path]()
    with _cluster(arguments.scheduler) as executor:

        def bake() -> int:
            return (
                _bake_many(arguments, executor, side_files) if is_many else _bake_one(arguments, paths[0], side_files)
            )

        return _watch(arguments, bake, side_files) if arguments.watch else bake()


def _is_plain_folder(output: str) -> bool:
    """A folder that is named like a scene is a mistake, which saving reports."""
    return is_folder(output) and Path(output).suffix.lower() not in GLTF_SUFFIXES


def _bake_one(arguments: argparse.Namespace, source: Path, side_files: set[Path]) -> int:
    from meshbake.result import claim_outputs

    output = arguments.output or baked_name(source)
    gate = open_gate(arguments, [source])
    claim_outputs(gate, Path(output), arguments.parts, NAMED if arguments.output else BAKE)
    with progress():
        result = meshbake.optimize(source, **given_settings(arguments))
        result.write(gate, Path(output), arguments.parts)
    side_files.update(result.sources)
    print(result.report.to_json() if arguments.json else render_report(result.report, str(output)))
    if result.verdict and not arguments.json:
        from meshbake.report.verdict import verified_line

        print("", *wrapped(verified_line(result.verdict)), sep="\n")
    if arguments.report:
        from meshbake.report.page.scene_pages import write_bake

        with progress():
            write_bake(gate, arguments.report, result, source, Path(output), given_settings(arguments))
    return 0


def _bake_many(arguments: argparse.Namespace, executor: "Executor | None", side_files: set[Path]) -> int:
    from meshbake.report.folder import render_folder

    gate = open_gate(arguments, as_paths(arguments.inputs))
    with progress():
        report = meshbake.optimize_folder(
            arguments.inputs,
            arguments.output,
            executor=executor,
            jobs=arguments.jobs,
            force=arguments.force,
            **given_settings(arguments),
        )
    side_files.update(Path(name) for outcome in report.files for name in outcome.side_files)
    print(report.to_json() if arguments.json else render_folder(report))
    complain(*(line for outcome in report.files for line in outcome.errors), *report.errors)
    if arguments.report:
        from meshbake.report.page.folder_page import write_folder

        with progress():
            write_folder(gate, arguments.report, report, arguments.inputs, given_settings(arguments))
    return report.exit_code


def _watch(arguments: argparse.Namespace, bake: Callable[[], int], side_files: set[Path]) -> int:
    from meshbake.project.watch import saves, watched_files

    output = arguments.output and Path(arguments.output)
    given = given_settings(arguments)
    with suppress(KeyboardInterrupt):
        for _ in saves(lambda: watched_files(as_paths(arguments.inputs), output, arguments.config, given), side_files):
            try:
                bake()
            except MeshbakeError as error:
                complain(*error.lines)
            sys.stdout.flush()
            print("Watching. Ctrl-C stops.", file=sys.stderr)
    return 0


@contextmanager
def _cluster(address: str | None) -> Iterator["Executor | None"]:
    if not address:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise MeshbakeError("--scheduler needs Dask. Install it with: pip install 'dask[distributed]'") from None
    import logging

    logging.disable(logging.ERROR)  # Dask logs tracebacks for what the report tells in a line
    try:
        client: Any = Client(address)  # type: ignore[no-untyped-call, unused-ignore]
    except (OSError, ValueError) as error:
        raise MeshbakeError(f"--scheduler {address}: cannot be reached ({error!s:.200}). Check the address.") from None
    with client:
        yield client.get_executor(pure=False)
