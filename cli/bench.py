"""Fly one fixed path through each file in Chromium, and time the frames."""

import argparse
from pathlib import Path

from .arguments import add_config_choice, add_json_switch, add_three_choice, given_settings
from .console import progress


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE", help="scenes or tiers manifests")
    parser.add_argument("--frames", type=int, default=300, metavar="N", help="along the path (default: 300)")
    parser.add_argument("--size", default="1280x720", metavar="WxH", help="in pixels (default: 1280x720)")
    parser.add_argument("--chromium", metavar="PROGRAM", help="the browser (default: the first that is found)")
    parser.add_argument("--headed", action="store_true", help="show the window; some systems give only that a GPU")
    parser.add_argument(
        "--root", default=argparse.SUPPRESS, metavar="DIR", help="the folder that side files must lie in"
    )
    add_three_choice(parser)
    add_json_switch(parser)
    add_config_choice(parser)


def run(arguments: argparse.Namespace) -> int:
    from meshbake.web.bench import BenchOptions, bench
    from meshbake.web.bench_report import render_bench
    from meshbake.web.chromium import LaunchOptions
    from meshbake.web.three import find_three

    course = BenchOptions.parse(arguments.frames, arguments.size)
    launch = LaunchOptions(arguments.chromium, arguments.headed)
    with progress():
        report = bench(arguments.files, course, launch, find_three(arguments.three), given_settings(arguments))
    print(report.to_json() if arguments.json else render_bench(report))
    return 0
