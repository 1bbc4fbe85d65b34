"""Count the draw calls of a file, and explain them."""

import argparse
from pathlib import Path

import meshbake

from .arguments import add_json_switch, add_options, given_options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a .glb or .gltf file")
    add_json_switch(parser)
    add_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from meshbake.report.data import render_json
    from meshbake.report.terminal import render_audit

    audit = meshbake.audit(arguments.file, **given_options(arguments))
    print(render_json(audit) if arguments.json else render_audit(audit))
    return 0
