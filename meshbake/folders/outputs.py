"""Pairs each source with an output of its own."""

import os
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from ..assets import SOURCE_SUFFIXES, baked_name, find_assets, is_baked_name, is_folder
from ..config import Config
from ..errors import MeshbakeError
from ..files import absolute, label
from .cache import NAME, Cache


def common_folder(paths: Sequence[Path]) -> Path:
    return Path(os.path.commonpath([absolute(path if is_folder(path) else path.parent) for path in paths]))


def pair_outputs(
    paths: Sequence[Path], output: Path | None, config: Config, exclude: Sequence[str]
) -> dict[Path, Path]:
    top = common_folder(paths)
    if output is not None and output.resolve() == top.resolve():
        raise MeshbakeError(f"{label(output)}: holds the inputs. Choose another folder, or leave out -o.")
    if output is not None and not is_folder(output) and (output.exists() or output.suffix.lower() in SOURCE_SUFFIXES):
        raise MeshbakeError(f"{label(output)}: the output of a folder or of several files must be a folder.")
    found = find_assets(paths, SOURCE_SUFFIXES, config, exclude, skip=output)
    sources = without_outputs(found)
    if not sources:
        what = "only outputs of meshbake" if found else "no .glb, .gltf, .obj, .stl or .ply file"
        raise MeshbakeError(f"{', '.join(map(label, paths[:3]))}: holds {what}. Check the path.")
    if output is None:
        return {source: baked_name(source) for source in sources}
    return {source: output / absolute(source).relative_to(top).with_suffix(".glb") for source in sources}


def without_outputs(files: Sequence[Path]) -> list[Path]:
    """An output is known by its name, or by the cache of the run that wrote it."""
    folders = {folder for file in files for folder in absolute(file).parents}
    written = {output for folder in folders if (folder / NAME).is_file() for output in Cache(folder).outputs()}
    return [file for file in files if not is_baked_name(file) and absolute(file) not in written]


def clashes(outputs: dict[Path, Path]) -> dict[Path, str]:
    """The sources that cannot have their output. Many file systems ignore case."""

    def key(path: Path) -> str:
        return unicodedata.normalize("NFC", str(path.resolve())).casefold()

    sources, users = set(map(key, outputs)), dict[str, list[Path]]()
    for source, output in outputs.items():
        users.setdefault(key(output), []).append(source)
    found = {}
    for place, sharing in users.items():
        for source in sharing:
            start = f"{label(source)}: its output {label(outputs[source])} is"
            if place in sources:
                found[source] = f"{start} an input. Choose another output folder."
            elif other := next((each for each in sharing if each != source), None):
                found[source] = f"{start} also that of {label(other)}. Rename one, or leave it out with --exclude."
    return found
