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
from ..writing.gate import file_key
from .cache import CACHE_NAME, Cache


class OutputPaths(NamedTuple):
    by_source: dict[Path, Path]
    stray_bakes: list[Path]  # bakes that were left out, though the user may have expected an output for them


def common_folder(paths: Sequence[Path]) -> Path:
    """The deepest folder that holds all of these files, folders and globs."""
    return Path(os.path.commonpath([absolute(base_folder(path)) for path in paths]))


def pair_outputs(paths: Sequence[Path], folder: Path | None, config: Config, exclude: Patterns) -> OutputPaths:
    """Finds the sources in `paths`. Their outputs mirror their tree in `folder`, or else lie beside them."""
    if folder is not None:
        _check_output_folder(folder, paths)
        paths = _without_earlier_outputs(paths, folder)
    assets = find_assets(paths, SOURCE_SUFFIXES, config, exclude)
    top = common_folder(paths)
    if folder is not None and not _holds(folder, top):
        assets = _outside(assets, folder)

    named = set(paths)
    bakes = {file for file in assets if is_bake(file)}
    strays = _stray_bakes(sorted(bakes))
    left_out = bakes - named.intersection(strays)  # a stray bake that the user names is baked again
    if folder is None:
        left_out |= _edited_outputs(assets, skipped=named | bakes)
    sources = [file for file in assets if file not in left_out]
    if not sources:
        shown = ", ".join(label(path) for path in paths[:3])
        raise MeshbakeError(f"{shown}: holds only outputs of meshbake. Name their sources instead.")

    if folder is None:
        outputs = {source: baked_name(source) for source in sources}
    else:
        outputs = {source: folder / absolute(source).relative_to(top).with_suffix(".glb") for source in sources}
    expected = set(strays) | (named if folder else set())
    return OutputPaths(outputs, sorted(left_out & expected))


def clashes(outputs: dict[Path, Path]) -> dict[Path, MeshbakeError]:
    """An error for each source that would share its output with another."""
    sources_by_output: dict[str, list[Path]] = {}
    for source, output in outputs.items():
        sources_by_output.setdefault(file_key(output), []).append(source)
    errors = {}
    for sources in sources_by_output.values():
        if len(sources) == 1:
            continue
        for source in sources:
            other = next(each for each in sources if each != source)
            problem = f"its output {label(outputs[source])} is also that of {label(other)}"
            errors[source] = MeshbakeError(f"{label(source)}: {problem}. Rename one, or leave it out with --exclude.")
    return errors


def _check_output_folder(folder: Path, paths: Sequence[Path]) -> None:
    if is_folder(folder):
        if folder.resolve() == common_folder(paths).resolve():
            raise MeshbakeError(f"{label(folder)}: holds the inputs. Choose another folder, or leave out -o.")
    elif os.path.lexists(folder) or folder.suffix.lower() in SOURCE_SUFFIXES:
        raise MeshbakeError(f"{label(folder)}: the output of a folder or of several files must be a folder.")


def _without_earlier_outputs(paths: Sequence[Path], folder: Path) -> Sequence[Path]:
    """A shell's `**/*.glb` names the last run's outputs too, and those must not shift the top of the mirror."""
    outside = _outside(paths, folder)
    if not outside:
        return paths
    for path in paths:
        if is_folder(path) and _holds(folder, path) and not _holds(path, folder):
            raise MeshbakeError(f"{label(folder)}: holds the input {label(path)}. Choose another folder.")
    return outside


def _holds(folder: Path, path: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def _outside(paths: Sequence[Path], folder: Path) -> list[Path]:
    return [path for path in paths if not _holds(folder, base_folder(path))]


def _edited_outputs(assets: Sequence[Path], skipped: set[Path]) -> set[Path]:
    """Bakes that were changed or emptied, and lie where a source's output goes. They are no sources of their own."""
    output_names = {baked_name(file) for file in assets}
    candidates = output_names.intersection(assets) - skipped
    return {file for file in candidates if has_record(file) or _is_empty(file)}


def _is_empty(file: Path) -> bool:
    return file.is_file() and not file.stat().st_size


def _stray_bakes(bakes: Sequence[Path]) -> list[Path]:
    """Those that are not named as outputs are, and that no cache in a folder above them lists."""
    folders = {folder for file in bakes for folder in absolute(file).parents}
    caches = [Cache(folder) for folder in folders if os.path.lexists(folder / CACHE_NAME)]
    cached = {output for cache in caches for output in cache.outputs()}
    return [file for file in bakes if not _is_named_as_output(file) and absolute(file) not in cached]


def _is_named_as_output(file: Path) -> bool:
    """As NAME.baked.glb or NAME.LEVEL.glb."""
    inner_suffix = Path(file.stem).suffix.removeprefix(".")
    return is_baked_name(file) or inner_suffix in LEVELS
