"""Writes a first config from the assets that a project has."""

import json
import math
from collections import Counter
from functools import partial
from pathlib import Path

from ..api import bake
from ..checking.results import figures_of
from ..errors import MeshbakeError
from ..inputs.assets import SOURCE_SUFFIXES, is_folder, search, walk
from ..settings.budgets import MEASURES, PRESETS, Frame, figure
from ..settings.config import FORMAT_VERSION, NAME, load_config
from ..settings.fields import key_name
from ..settings.options import Options
from ..support.files import PathLike, label, relative
from ..support.globs import escape
from ..support.progress import stage
from ..support.run_context import new_run, within
from ..writing.bakes import is_bake
from ..writing.gate import FORCE, Gate
from ..writing.kinds import CONFIG

HEADROOM = 1.1
CODE_SUFFIXES = ("js", "jsx", "mjs", "svelte", "ts", "tsx", "vue")
HEADER = f"""# The options of `meshbake optimize` and the limits of `meshbake check`, without their dashes.
version = {FORMAT_VERSION}

# 300 draws a frame, shadows included, and 5 MB for each file.
preset = "phone"

# What the game looks up by name must be kept. Other names go with the merge.
# keep = ["Door*"]"""


def init(folder: PathLike = ".", *, force: bool = False) -> Path:
    """Writes meshbake.toml into the folder, and returns its path. `force` replaces the one that is there."""
    folder, target = Path(folder), Path(folder, NAME)
    if not is_folder(folder):
        raise MeshbakeError(f"{label(folder)}: is no folder. Name the project's.")
    sources = [file for file in search(folder, SOURCE_SUFFIXES, lambda _: False) if not is_bake(file)]
    gate = Gate(force, sources)
    gate.claim(target, CONFIG)
    existing = None if force or target.exists() else load_config(True, [folder]).file
    if existing and existing.parent.resolve() == folder.resolve():
        raise MeshbakeError(f"{label(existing.name)}: already holds a config. Edit it, or overrule it with {FORCE}.")
    lines = [HEADER]
    code = folder / "src"
    suffixes = sorted({file.suffix[1:] for file in walk(code)}.intersection(CODE_SUFFIXES)) if code.is_dir() else []
    globs = [f"src/**/*.{suffix}" for suffix in suffixes]
    lines += [f"keep-from = {json.dumps(globs)}"] if globs else []
    options = Options(keep_from=tuple(f"{escape(folder)}/{glob}" for glob in globs))
    run = new_run()
    # A glob on the name covers a source and its mirror alike, so namesakes share their limits.
    needs: dict[str, Counter[str]] = {}
    lines.append("")
    for file in sources:
        stage(f"baking {label(file)}")
        comment, over = within(run, partial(_about, file, options))
        lines.append(f"# {_quoted(relative(file, folder))}: {comment}")
        needs[label(file.stem)] = needs.get(label(file.stem), Counter()) | over
    for stem, over in ((stem, over) for stem, over in needs.items() if over):
        lines += ["", "# Over the preset even when baked, so held to its present figures and a tenth more."]
        lines += ["[[override]]", f"files = {_quoted(escape(Path(stem)) + '.{glb,gltf}')}"]
        lines += [f"{key_name(limit)} = {math.ceil(value * HEADROOM):_}" for limit, value in over.items()]
    gate.write({target: ["\n".join(lines).rstrip().encode(), b"\n"]})
    return target


def _about(file: Path, options: Options) -> tuple[str, Counter[str]]:
    """A comment, and the figures that are over the preset, by the names of their limits."""
    try:
        report = bake(file, options).report
    except MeshbakeError:
        return "cannot be read. `meshbake audit` says why.", Counter()
    before, after = (figures_of(counts, Frame()) for counts in (report.before, report.after))
    draws = after["frame_draws"]
    size = figure("file_bytes", after["file_bytes"])
    over = {
        m.limit: after[name] for name, m in MEASURES.items() if after[name] > PRESETS["phone"].get(m.limit, math.inf)
    }
    return f"{before['frame_draws']:,} draws a frame; baked, {draws:,} and {size}.", Counter(over)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
