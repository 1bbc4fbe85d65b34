"""Hold files to a budget. Exit 1 if one is over it."""

import argparse
import gc

import meshbake
from meshbake.inputs.assets import as_paths
from meshbake.report.check import FORMATS
from meshbake.settings.budgets import Budget, Frame
from meshbake.settings.options import Options

from .arguments import add_config_choice, add_force_switch, add_report_choice, add_settings, given_settings, open_gate
from .console import complain, print_utf8, progress


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="files, tiers manifests, folders or globs")
    parser.add_argument("--format", choices=FORMATS, default="text", help="how to print the report")
    parser.add_argument("--json", dest="format", action="store_const", const="json", help="short for --format json")
    parser.add_argument("--update-baseline", action="store_true", help="write today's figures into the baseline")
    add_report_choice(parser)
    add_force_switch(parser)
    add_config_choice(parser)
    add_settings(parser, Budget)
    add_settings(parser, Frame)
    add_settings(parser, Options, only="files")


def run(arguments: argparse.Namespace) -> int:
    gc.enable()  # else each file would leave its cycles behind
    gate = open_gate(arguments, as_paths(arguments.paths))
    with progress():
        report = meshbake.check(
            arguments.paths,
            update_baseline=arguments.update_baseline,
            force=arguments.force,
            **given_settings(arguments),
        )
    complain(*(checked.error for checked in report.files if checked.error))
    show = print if arguments.format == "text" else print_utf8
    show(FORMATS[arguments.format](report))
    if arguments.update_baseline and arguments.format == "text" and not any(each.error for each in report.files):
        print("The baseline is up to date.")
    if arguments.report:
        from meshbake.report.page.check_page import write_check

        with progress():
            write_check(gate, arguments.report, report, arguments.paths, given_settings(arguments))
    return report.exit_code
