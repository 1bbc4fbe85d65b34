"""Pairs each source with an output of its own."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import MeshbakeError
from ..inputs.assets import SOURCE_SUFFIXES, baked_name, base_folder, find_assets, is_baked_name, is_folder
from ..settings.config import Config
from ..settings.fields import Patterns
from ..settings.options import LEVELS
from ..support.files import absolute, label
from ..writing.bakes import has_record, is_bake
from ..writing.gate import place
from .cache import NAME, Cache


class Pairing(NamedTuple):
    outputs: dict[Path, Path]  # by source
    stray_bakes: list[Path]  # left out, though neither their name nor a cache shows them for outputs


def common_folder(paths: Sequence[Path]) -> Path:
    return Path(os.path.commonpath([absolute(base_folder(path)) for path in paths]))


def pair_outputs(paths: Sequence[Path], output: Path | None, config: Config, exclude: Patterns) -> Pairing:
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
    found = found if _holds(output, top) else _outside(found, output)
    bakes = set(filter(is_bake, found))
    strays = _strays(sorted(bakes))
    named = set(paths)
    left_out = bakes - named.intersection(strays)
    if output is None:  # an edited bake in the place of an output is no source of its own
        places = {baked_name(file) for file in found} - named
        left_out |= {file for file in places.intersection(found) - bakes if has_record(file) or _is_empty(file)}
    if not (sources := [file for file in found if file not in left_out]):
        shown = ", ".join(map(label, paths[:3]))
        raise MeshbakeError(f"{shown}: holds only outputs of meshbake. Name their sources instead.")
    if output is None:
        outputs = {source: baked_name(source) for source in sources}
    else:
        outputs = {source: output / absolute(source).relative_to(top).with_suffix(".glb") for source in sources}
    return Pairing(outputs, [file for file in strays if file in left_out])


def _holds(folder: Path | None, path: Path) -> bool:
    return folder is not None and Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def _outside(paths: Sequence[Path], folder: Path | None) -> list[Path]:
    return [path for path in paths if not _holds(folder, base_folder(path))]


def _is_empty(file: Path) -> bool:
    return file.is_file() and not file.stat().st_size


def _strays(bakes: Sequence[Path]) -> list[Path]:
    folders = {folder for file in bakes for folder in absolute(file).parents}
    cached = {output for folder in folders if os.path.lexists(folder / NAME) for output in Cache(folder).outputs()}
    unnamed = [file for file in bakes if not is_baked_name(file) and Path(file.stem).suffix[1:] not in LEVELS]
    return [file for file in unnamed if absolute(file) not in cached]


def clashes(outputs: dict[Path, Path]) -> dict[Path, MeshbakeError]:
    """The sources that would share an output."""
    users: dict[str, list[Path]] = {}
    for source, output in outputs.items():
        users.setdefault(place(output), []).append(source)
    found = {}
    for sharing in users.values():
        for source in sharing:
            if other := next((each for each in sharing if each != source), None):
                problem = f"its output {label(outputs[source])} is also that of {label(other)}"
                found[source] = MeshbakeError(
                    f"{label(source)}: {problem}. Rename one, or leave it out with --exclude."
                )
    return found
