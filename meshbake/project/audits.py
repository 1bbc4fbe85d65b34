"""Audits many files."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from msgspec.structs import replace

from ..api import examine
from ..errors import MeshbakeError
from ..inputs.assets import SOURCE_SUFFIXES, as_paths, find_assets, shipped
from ..keep.code.scripts import game_scripts
from ..scene.patterns import Misses
from ..settings.budgets import Frame
from ..settings.config import Choice, load_config, merged
from ..settings.fields import parse_fields
from ..settings.options import Options
from ..support.files import PathLike, label
from ..support.progress import stage
from ..support.run_context import new_run, within
from .misses import never_matched
from .results import FolderAudit


def audit_folder(
    inputs: PathLike | Sequence[PathLike], *, camera: bool = False, config: Choice = True, **options: Any
) -> FolderAudit:
    """Audits every asset in these folders and files. A bad file does not stop the run: see `errors`."""
    paths = as_paths(inputs)
    given = parse_fields(options, [Options, Frame])
    project = load_config(config, paths)
    assets = find_assets(paths, SOURCE_SUFFIXES, project, project.settings(Options, None, given).exclude)
    files = shipped(assets, is_baked_first=lambda _: True)  # a source stands for the bake beside it
    typed = merged(Options, [given])
    run = new_run()
    audits = []
    errors = []
    typed_misses = []
    script_warnings: set[str] = set()
    for number, file in enumerate(files, 1):
        stage(f"{number:,} of {len(files):,} files: {label(file)}")
        chosen = project.settings(Options, file, given)
        frame = project.settings(Frame, file, given)
        scripts = within(run, partial(game_scripts, chosen))
        misses = Misses()
        try:
            audit = within(run, partial(examine, file, chosen, frame, camera, misses))
        except MeshbakeError as error:
            errors += error.lines
        else:
            script_warnings.update(scripts.warnings if scripts else ())
            audits.append(replace(audit, warnings=[text for text in audit.warnings if text not in script_warnings]))
        typed_misses.append((typed, {key: misses[key] for key in typed.pattern_keys() if key in misses}))
    return FolderAudit(files=audits, errors=errors + never_matched(typed_misses), warnings=sorted(script_warnings))
