"""`meshbake view`"""

import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from meshbake.report.terminal import as_text
from meshbake.settings.fields import Values, settings_of
from meshbake.settings.options import Options

from .console import progress
from .flags import ThreeFlag
from .setting_flags import with_settings
from .tuning import reuse_freed_memory


@with_settings(*settings_of(Options))
def view(
    source: Annotated[Path, typer.Argument(metavar="SOURCE", description="A scene, or a tiers manifest.")],
    baked: Annotated[
        Path | None,
        typer.Argument(metavar="BAKED", description="Its bake or tiers manifest. Without it: a bake in memory."),
    ] = None,
    *,
    port: Annotated[int, typer.Option(metavar="N", description="The port on 127.0.0.1; 0 for any that is free.")] = 0,
    no_open: Annotated[bool, typer.Option("--no-open", description="Print the address, but open no browser.")] = False,
    three: ThreeFlag = None,
    settings: Values,
) -> None:
    """Show a scene and its bake side by side in the browser."""
    import webbrowser

    from meshbake.web.server import serving
    from meshbake.web.three import find_three
    from meshbake.web.view import view_routes

    reuse_freed_memory()
    three_js = find_three(three)
    with progress():
        routes = view_routes(source, baked, three_js, settings)
    with serving(routes, port) as address, suppress(KeyboardInterrupt):
        print(f"{address}\nthree.js is from {as_text(three_js.origin)}. Ctrl-C stops.", flush=True)
        if not no_open:  # in a thread, since some browsers return only when they are closed
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        while True:
            time.sleep(60)
