"""Pairs each source with an output of its own."""

import os
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from ..assets import SOURCE_SUFFIXES, baked_name, base_folder, find_assets, is_baked_name, is_folder
from ..config import Config
from ..errors import MeshbakeError
from ..fields import Patterns
from ..files import absolute, label
from .cache import NAME, Cache

RECORD = b'"meshbake":{"version":'  # in every GLB that meshbake writes


def common_folder(paths: Sequence[Path]) -> Path:
    return Path(os.path.commonpath([absolute(base_folder(path)) for path in paths]))


def pair_outputs(paths: Sequence[Path], output: Path | None, config: Config, exclude: Patterns) -> dict[Path, Path]:
    if output is not None and not is_folder(output):
        if os.path.lexists(output) or output.suffix.lower() in SOURCE_SUFFIXES:
            raise MeshbakeError(f"{label(output)}: the output of a folder or of several files must be a folder.")
    elif output is not None and output.resolve() == common_folder(paths).resolve():
        raise MeshbakeError(f"{label(output)}: holds the inputs. Choose another folder, or leave out -o.")
    # A shell's `**/*.glb` names the last run's outputs too, and those must not shift the top of the mirror.
    if output is not None and (outside := _outside(paths, output)):
        for path in paths:
            if is_folder(path) and _holds(output, path) and not _holds(path, output):
                raise MeshbakeError(f"{label(output)}: holds the input {label(path)}. Choose another folder.")
        paths = outside
    found = find_assets(paths, SOURCE_SUFFIXES, config, exclude)
    top = common_folder(paths)
    if not (sources := without_outputs(found if _holds(output, top) else _outside(found, output))):
        named = ", ".join(map(label, paths[:3]))
        raise MeshbakeError(f"{named}: holds only outputs of meshbake. Name their sources instead.")
    if output is None:
        return {source: baked_name(source) for source in sources}
    return {source: output / absolute(source).relative_to(top).with_suffix(".glb") for source in sources}


def _holds(folder: Path | None, path: Path) -> bool:
    return folder is not None and Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def _outside(paths: Sequence[Path], folder: Path | None) -> list[Path]:
    return [path for path in paths if not _holds(folder, base_folder(path))]


def without_outputs(files: Sequence[Path]) -> list[Path]:
    """An output is known by its name, or by the cache of the run that wrote it."""
    folders = {folder for file in files for folder in absolute(file).parents}
    written = {output for folder in folders if os.path.lexists(folder / NAME) for output in Cache(folder).outputs()}
    return [file for file in files if not is_baked_name(file) and absolute(file) not in written]


def clashes(outputs: dict[Path, Path]) -> dict[Path, str]:
    """The sources that cannot have their output. Many file systems ignore case."""

    def key(path: Path) -> str:
        return unicodedata.normalize("NFC", os.path.realpath(path)).casefold()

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


def strangers(outputs: dict[Path, Path], paths: Sequence[Path], output: Path | None, known: Cache) -> dict[Path, str]:
    """Where the output folder and the inputs lie one in the other, a file in an output's place may be a source."""
    top = common_folder(paths)
    if output is None or not (_holds(output, top) or _holds(top, output)):
        return {}
    return {
        source: f"{label(source)}: its output {label(file)} is a file that meshbake did not write. Move or delete that."
        for source, file in outputs.items()
        if not known.entry(file) and _is_foreign(file)
    }


def _is_foreign(file: Path) -> bool:
    try:
        return file.is_file() and RECORD not in file.read_bytes()
    except OSError:
        return True
