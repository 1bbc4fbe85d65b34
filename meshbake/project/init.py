"""Writes a first config from the assets that a project has."""

import json
import math
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..api import bake
from ..checking.results import figures_of
from ..errors import MeshbakeError
from ..inputs.assets import SOURCE_SUFFIXES, is_folder, search
from ..settings.budgets import MEASURES, PRESETS, Frame, figure
from ..settings.config import FORMAT_VERSION, NAME, Config, load_config
from ..settings.fields import key_name
from ..settings.options import Options
from ..settings.units import number
from ..support.files import PathLike, label, relative
from ..support.globs import escape
from ..support.progress import stage
from ..support.run_context import new_run, within
from ..writing.bakes import is_bake
from ..writing.gate import FORCE, Gate
from ..writing.kinds import CONFIG

HEADROOM = 1.1  # so that a small edit does not fail the check of an asset that is over the preset
HEADER = f"""# The options of `meshbake optimize` and the limits of `meshbake check`, without their dashes.
version = {FORMAT_VERSION}

# 300 draws a frame, shadows included, and 5 MB for each file.
preset = "phone"

# What the project's scripts look up is kept. Name here what they do not show.
# keep = ["Door*"]"""


class AssetSummary(NamedTuple):
    comment: str
    over_preset: Counter[str]  # the figures of its bake that are over the preset, by the names of their limits


def init(folder: PathLike = ".", *, force: bool = False) -> Path:
    """Writes meshbake.toml into the folder, and returns its path. `force` replaces the one that is there."""
    folder = Path(folder)
    target = folder / NAME
    if not is_folder(folder):
        raise MeshbakeError(f"{label(folder)}: is no folder. Name the project's.")
    assets = search(folder, SOURCE_SUFFIXES, lambda _: False)
    sources = [file for file in assets if not is_bake(file)]
    gate = Gate(force, sources)
    gate.claim(target, CONFIG)
    if not force and not target.exists():
        _refuse_to_hide_config(folder)

    summaries = {}
    run = new_run()
    for file in sources:
        stage(f"baking {label(file)}")
        options = Config().settings(Options, file, {})  # with the project and the engine that a bake will find
        summaries[file] = within(run, partial(_summarize, file, options))

    lines = [HEADER, ""]
    lines += [f"# {_quoted(relative(file, folder))}: {summary.comment}" for file, summary in summaries.items()]
    lines += _override_lines(summaries)
    text = "\n".join(lines).rstrip() + "\n"
    gate.write({target: [text.encode()]})
    return target


def _refuse_to_hide_config(folder: Path) -> None:
    """A new meshbake.toml would hide a config in the folder's pyproject.toml."""
    existing = load_config(True, [folder]).file
    if existing and existing.parent.resolve() == folder.resolve():
        raise MeshbakeError(f"{label(existing.name)}: already holds a config. Edit it, or overrule it with {FORCE}.")


def _summarize(file: Path, options: Options) -> AssetSummary:
    try:
        report = bake(file, options).report
    except MeshbakeError:
        return AssetSummary("cannot be read. `meshbake audit` says why.", Counter())
    before = figures_of(report.before, Frame())
    after = figures_of(report.after, Frame())
    over_preset: Counter[str] = Counter()
    for name, measure in MEASURES.items():
        if after[name] > PRESETS["phone"].get(measure.limit, math.inf):
            over_preset[measure.limit] = after[name]
    size = figure("file_bytes", after["file_bytes"])
    comment = f"{number(before['frame_draws'], 'draw')} a frame; baked, {after['frame_draws']:,} and {size}."
    return AssetSummary(comment, over_preset)


def _override_lines(summaries: dict[Path, AssetSummary]) -> list[str]:
    """An [[override]] for each asset that is over the preset."""
    # A glob on the name covers a source and its mirror alike, so files of one name get the largest of their figures.
    figures_by_stem: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for file, summary in summaries.items():
        figures_by_stem[label(file.stem)] |= summary.over_preset
    lines = []
    for stem, figures in figures_by_stem.items():
        if not figures:
            continue
        glob = escape(Path(stem)) + ".{glb,gltf}"
        lines += ["", "# Over the preset even when baked, so held to its present figures and a tenth more."]
        lines += ["[[override]]", f"files = {_quoted(glob)}"]
        lines += [f"{key_name(limit)} = {math.ceil(value * HEADROOM):_}" for limit, value in figures.items()]
    return lines


def _quoted(text: str) -> str:
    """As a TOML string. That is one of JSON, but for the DEL character."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
