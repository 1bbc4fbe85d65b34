"""Write the JavaScript that applies flags and picks a quality level in a three.js game."""

import argparse
from pathlib import Path

from meshbake import MeshbakeError
from meshbake.report.terminal import as_text

from .arguments import add_force_switch


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", required=True, metavar="DIR", help="a folder of its own, as src/meshbake")
    add_force_switch(parser)


def run(arguments: argparse.Namespace) -> int:
    from meshbake.web.export import write_runtime

    if not arguments.output:
        raise MeshbakeError("-o: is empty. Name a folder.")
    files = write_runtime(arguments.output, arguments.force)
    print(f"Wrote {len(files)} files. Import from {as_text(str(Path(arguments.output, 'index.js')))}.")
    return 0
