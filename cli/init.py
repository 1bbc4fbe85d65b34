"""Write a starter meshbake.toml from the assets in the project."""

import argparse
import gc

import meshbake
from meshbake.report.terminal import as_text

from .arguments import add_force_switch
from .console import progress


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", default=".", metavar="DIR", help="the project (default: here)")
    add_force_switch(parser)


def run(arguments: argparse.Namespace) -> int:
    gc.enable()  # else each bake would leave its cycles behind
    with progress():
        file = meshbake.init(arguments.folder, force=arguments.force)
    print(f"Wrote {as_text(str(file))}. Next, with your own folder names:")
    print("  meshbake optimize assets -o dist\n  meshbake check dist")
    return 0
