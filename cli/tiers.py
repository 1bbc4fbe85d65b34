"""Write one file for each quality level, and a manifest."""

import argparse
import gc
from pathlib import Path

import meshbake
from meshbake.settings.options import Options

from .arguments import add_config_choice, add_force_switch, add_json_switch, add_settings, given_settings
from .console import progress


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="IN", help="a .glb, .gltf, .obj, .stl or .ply file")
    parser.add_argument("-o", "--output", metavar="DIR", required=True, help="the folder for the levels")
    parser.add_argument("--levels", action="append", default=[], metavar="NAMES", help="only these, as in low,high")
    parser.add_argument("--parts", action="store_true", help="also write the part map of each level")
    add_force_switch(parser)
    add_json_switch(parser)
    add_config_choice(parser)
    add_settings(parser, Options)


def run(arguments: argparse.Namespace) -> int:
    from meshbake.report.tiers import render_tiers

    if not arguments.output:
        raise meshbake.MeshbakeError("-o: is empty. Name a folder.")
    gc.enable()  # else each bake would leave its cycles behind
    with progress():
        tiers = meshbake.tiers(
            arguments.source,
            arguments.output,
            levels=arguments.levels,
            parts=arguments.parts,
            force=arguments.force,
            **given_settings(arguments),
        )
    print(tiers.to_json() if arguments.json else render_tiers(tiers))
    return 0
