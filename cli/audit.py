"""Count the draw calls of a file, and explain them."""

import argparse
from pathlib import Path

import meshbake
from meshbake.report.terminal import render_audit
from meshbake.settings.budgets import Frame
from meshbake.settings.options import Options

from .arguments import (
    add_config_choice,
    add_force_switch,
    add_json_switch,
    add_report_choice,
    add_settings,
    given_settings,
    open_gate,
)
from .console import progress


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a .glb or .gltf file")
    parser.add_argument("--camera", action="store_true", help="also count what each of the file's cameras sees")
    add_json_switch(parser)
    add_report_choice(parser)
    add_force_switch(parser)
    add_config_choice(parser)
    add_settings(parser, Frame)
    add_settings(parser, Options, without=["output"])


def run(arguments: argparse.Namespace) -> int:
    gate = open_gate(arguments, [arguments.file])
    with progress():
        audit = meshbake.audit(arguments.file, camera=arguments.camera, **given_settings(arguments))
        if arguments.report:
            from meshbake.report.page.scene_pages import write_audit

            write_audit(gate, arguments.report, audit, arguments.file, given_settings(arguments))
    print(audit.to_json() if arguments.json else render_audit(audit))
    return 0
