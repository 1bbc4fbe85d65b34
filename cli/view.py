"""Show a scene and its bake side by side in the browser."""

import argparse
import gc
from contextlib import suppress
from pathlib import Path

from meshbake.report.terminal import as_text
from meshbake.settings.options import Options

from .arguments import add_config_choice, add_settings, add_three_choice, given_settings
from .console import progress


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="SOURCE", help="a scene, or a tiers manifest")
    parser.add_argument(
        "baked", type=Path, nargs="?", metavar="BAKED", help="its bake or tiers manifest (default: bake in memory)"
    )
    parser.add_argument("--port", type=int, default=0, metavar="N", help="on 127.0.0.1 (default: any that is free)")
    parser.add_argument("--no-open", dest="open", action="store_false", help="only print the address")
    add_three_choice(parser)
    add_config_choice(parser)
    add_settings(parser, Options)


def run(arguments: argparse.Namespace) -> int:
    import threading
    import time
    import webbrowser

    from meshbake.web.server import serving
    from meshbake.web.three import find_three
    from meshbake.web.view import view_routes

    three = find_three(arguments.three)
    with progress():
        routes = view_routes(arguments.source, arguments.baked, three, given_settings(arguments))
    gc.enable()  # a server runs for long
    with serving(routes, arguments.port) as address, suppress(KeyboardInterrupt):
        print(f"{address}\nthree.js is from {as_text(three.origin)}. Ctrl-C stops.", flush=True)
        if arguments.open:  # some browsers return only when they are closed
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        while True:
            time.sleep(60)
    return 0
