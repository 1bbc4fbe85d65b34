"""Prove that two files draw the same thing."""

import argparse
from pathlib import Path

import meshbake

from .arguments import add_config_choice, add_json_switch
from .console import progress


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="SOURCE", help="the .glb or .gltf file before the bake")
    parser.add_argument("baked", type=Path, metavar="BAKED", help="what meshbake or another tool made of it")
    parser.add_argument("--root", metavar="DIR", help="the folder that side files must lie in")
    add_json_switch(parser)
    add_config_choice(parser)


def run(arguments: argparse.Namespace) -> int:
    from meshbake.report.verdict import render_verdict

    source = arguments.source
    baked = arguments.baked
    with progress():
        verdict = meshbake.verify(source, baked, root=arguments.root, config=arguments.config)
    print(verdict.to_json() if arguments.json else render_verdict(verdict, str(source), str(baked)))
    return 0 if verdict.same else 1
