"""Merge and instance the meshes of a scene, and print the audit before and after."""

import argparse
from pathlib import Path

import meshbake

from .arguments import add_json_switch, add_options, given_options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", type=Path, metavar="IN", help="a .glb or .gltf file")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="OUT", help="a .glb or .gltf file (default: NAME.baked.glb)"
    )
    add_json_switch(parser)
    add_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from meshbake.report.data import render_json
    from meshbake.report.terminal import render_report

    output = arguments.output or arguments.input.parent / f"{arguments.input.stem}.baked.glb"
    report = meshbake.optimize(arguments.input, output, **given_options(arguments)).report
    print(render_json(report) if arguments.json else render_report(report, str(output)))
    return 0
