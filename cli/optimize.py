"""Merge and instance the meshes of a scene, and print the audit before and after."""

import argparse
from pathlib import Path

import meshbake

from .arguments import add_json_switch, add_options, given_options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", type=Path, metavar="IN", help="a .glb, .gltf, .obj, .stl or .ply file")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="OUT", help="a .glb or .gltf file (default: NAME.baked.glb)"
    )
    parser.add_argument("--verify", action="store_true", help="verify the bake, and write nothing if it differs")
    parser.add_argument("--parts", type=Path, metavar="FILE", help="write the map from triangles to source nodes")
    add_json_switch(parser)
    add_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from meshbake.report.data import render_json
    from meshbake.report.terminal import render_report

    output = arguments.output or arguments.input.parent / f"{arguments.input.stem}.baked.glb"
    report = meshbake.optimize(
        arguments.input, output, verify=arguments.verify, parts=arguments.parts, **given_options(arguments)
    ).report
    print(render_json(report) if arguments.json else render_report(report, str(output)))
    if arguments.verify and not arguments.json:
        print("\nVerified: the bake draws what the source draws.")
    return 0
