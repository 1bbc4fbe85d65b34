"""Writes a first config from the assets that a project has."""

import json
import math
from pathlib import Path

from .api import bake
from .assets import GLTF_SUFFIXES, find_assets, walk
from .budget import MEASURES, PRESETS, Frame, figure
from .checking.mends import figures_of
from .config import FORMAT_VERSION, NAME, Config, load_config
from .errors import MeshbakeError
from .fields import key_name
from .files import PathLike, label, relative, write_files
from .folders.outputs import without_outputs
from .globs import escape
from .options import Options

HEADROOM = 1.1
CODE_SUFFIXES = ("js", "jsx", "mjs", "svelte", "ts", "tsx", "vue")
HEADER = f"""# Any flag of `meshbake optimize` or `meshbake check` can stand here, without its dashes.
version = {FORMAT_VERSION}

# 300 draws a frame, shadows included, and 5 MB for each file.
preset = "phone"

# What the game looks up by name must be kept. Other names go with the merge.
# keep = ["Door*"]"""


def init(folder: PathLike = ".") -> Path:
    """Writes meshbake.toml into the folder, and returns its path."""
    folder, target = Path(folder), Path(folder, NAME)
    existing = target if target.exists() else load_config(True, [folder]).file
    if existing and existing.parent.resolve() == folder.resolve():
        raise MeshbakeError(f"{label(existing.name)}: already holds a config. Edit it, or delete it first.")
    lines, code = [HEADER], folder / "src"
    suffixes = sorted({file.suffix[1:] for file in walk(code)}.intersection(CODE_SUFFIXES)) if code.is_dir() else []
    if suffixes:
        lines.append(f"keep-from = {json.dumps([f'src/**/*.{suffix}' for suffix in suffixes])}")
    for file in without_outputs(find_assets([folder], GLTF_SUFFIXES, Config(), ())):
        lines += ["", *_about(file, relative(file, folder))]
    write_files({target: ["\n".join(lines).encode(), b"\n"]})
    return target


def _about(file: Path, name: str) -> list[str]:
    """A comment, and for an asset that is over the preset even when baked, limits that stop it from growing."""
    quoted = _quoted(name)
    try:
        report = bake(file, Options()).report
    except MeshbakeError:
        return [f"# {quoted} cannot be read: `meshbake audit` says why."]
    before, after = (figures_of(counts, Frame()) for counts in (report.before, report.after))
    draws, size = after["frame_draws"], figure("file_bytes", after["file_bytes"])
    lines = [f"# {quoted}: {before['frame_draws']:,} draws a frame; baked, {draws:,} and {size}."]
    over = {
        m.limit: after[name] for name, m in MEASURES.items() if after[name] > PRESETS["phone"].get(m.limit, math.inf)
    }
    if over:
        lines += ["# It is over the preset, so it is held to its present figures and a tenth more.", "[[override]]"]
        lines.append(f"files = {_quoted('**/' + escape(Path(file.stem)) + '.{glb,gltf}')}")
        lines += [f"{key_name(limit)} = {math.ceil(value * HEADROOM):_}" for limit, value in over.items()]
    return lines


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
