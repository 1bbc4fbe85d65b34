"""Runs over a folder of assets."""

from pathlib import Path

import meshbake


def statuses(inputs="assets", output="dist", **options):
    """Bakes the folder. Returns what became of each file, by its name."""
    report = meshbake.optimize_folder(inputs, output, jobs=1, **options)
    return {Path(outcome.file).name: outcome.status for outcome in report.files}
