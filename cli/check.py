"""`meshbake check`"""

from typing import Annotated, Literal

import typer

import meshbake
from meshbake.settings.budgets import Budget, Frame
from meshbake.settings.fields import Values, settings_of
from meshbake.settings.options import FILES, Options

from .console import complain, print_utf8, progress
from .flags import REPORTS, ForceFlag, JsonFlag, ReportFlag, open_gate
from .parsing import typed_names
from .setting_flags import with_settings
from .tuning import reuse_freed_memory

ReportFormat = Literal["text", "json", "markdown", "junit", "github"]
FILE_SETTINGS = [setting for setting in settings_of(Options) if setting.about.group == FILES]


@with_settings(*settings_of(Budget), *settings_of(Frame), *FILE_SETTINGS)
def check(
    context: typer.Context,
    paths: Annotated[
        list[str], typer.Argument(metavar="PATH", description="Files, tiers manifests, folders or globs.")
    ],
    *,
    update_baseline: Annotated[
        bool, typer.Option("--update-baseline", description="Write today's figures into the file of --baseline.")
    ] = False,
    report_format: Annotated[
        ReportFormat,
        typer.Option(
            "--format",
            metavar="NAME",
            description="How to print the report: text, json, markdown, junit or github.",
            rich_help_panel=REPORTS,
        ),
    ] = "text",
    as_json: JsonFlag = False,
    report: ReportFlag = None,
    force: ForceFlag = False,
    settings: Values,
) -> None:
    """Hold files to a budget. Exit with 1 if one is over it."""
    from meshbake.inputs.assets import as_paths
    from meshbake.report.check import FORMATS

    reuse_freed_memory()
    format_flags = [name for name in typed_names(context) if name in ("report_format", "as_json")]
    if as_json and format_flags[-1] == "as_json":  # the later of the two wins
        report_format = "json"
    gate = open_gate(as_paths(paths), settings, report, force)
    with progress():
        findings = meshbake.check(paths, update_baseline=update_baseline, force=force, **settings)

    errors = [checked.error for checked in findings.files if checked.error]
    complain(*errors)
    text = FORMATS[report_format](findings)
    if report_format == "text":
        print(text)
        if update_baseline and not errors:
            print("The baseline is up to date.")
    else:
        print_utf8(text)
    if report:
        from meshbake.report.page.check_page import write_check

        with progress():
            write_check(gate, report, findings, paths, settings)
    raise typer.Exit(findings.exit_code)
