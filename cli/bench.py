"""`meshbake bench`"""

from pathlib import Path
from typing import Annotated

import typer

from meshbake.settings.fields import Values, declared
from meshbake.settings.options import Options

from .console import progress
from .flags import JsonFlag, ThreeFlag
from .setting_flags import with_settings
from .tuning import reuse_freed_memory


@with_settings(declared(Options)["root"])
def bench(
    files: Annotated[list[Path], typer.Argument(metavar="FILE", description="Scenes or tiers manifests.")],
    *,
    frames: Annotated[int, typer.Option(metavar="N", description="How many frames to draw along the path.")] = 300,
    size: Annotated[str, typer.Option(metavar="WxH", description="The picture's size in pixels.")] = "1280x720",
    chromium: Annotated[
        str | None, typer.Option(metavar="PROGRAM", description="The browser. Without it: the first that is found.")
    ] = None,
    headed: Annotated[
        bool, typer.Option("--headed", description="Show the window. Some systems give a hidden one no GPU.")
    ] = False,
    three: ThreeFlag = None,
    as_json: JsonFlag = False,
    settings: Values,
) -> None:
    """Fly one fixed path through each file in Chromium, and time the frames."""
    from meshbake.web.bench import BenchOptions, bench
    from meshbake.web.bench_report import render_bench
    from meshbake.web.chromium import LaunchOptions
    from meshbake.web.three import find_three

    reuse_freed_memory()
    options = BenchOptions.parse(frames, size)
    launch = LaunchOptions(chromium, headed)
    with progress():
        report = bench(files, options, launch, find_three(three), settings)
    print(report.to_json() if as_json else render_bench(report))
