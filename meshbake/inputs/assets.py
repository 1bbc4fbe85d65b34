"""Finds the assets that paths, folders and globs name."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from ..errors import MeshbakeError
from ..settings.config import BAKED_SUFFIX, Config
from ..settings.fields import Patterns
from ..support.files import PathLike, absolute, label
from ..support.globs import expand
from ..writing.bakes import has_record
from .formats import CONVERTED_SUFFIXES

GLTF_SUFFIXES = (".glb", ".gltf")
SOURCE_SUFFIXES = (*GLTF_SUFFIXES, *CONVERTED_SUFFIXES)
NEVER_SEARCHED = ("node_modules", "__MACOSX")


def as_paths(given: PathLike | Sequence[PathLike]) -> list[Path]:
    listed = [given] if isinstance(given, str | os.PathLike) else given
    if not listed or "" in listed:  # an unset shell variable must not mean the current folder
        raise MeshbakeError("a path is empty, or none was given. Name a file or a folder.")
    return list(map(Path, listed))


def is_folder(path: PathLike) -> bool:
    return os.path.isdir(path)  # noqa: PTH112  # Path's can raise


def is_glob(path: Path) -> bool:
    """Globs are expanded here, as the shell of an npm script on Windows does not."""
    return any(mark in str(path) for mark in "*?[{") and not os.path.lexists(path)


def base_folder(path: Path) -> Path:
    """A folder itself, the folder of a file, or where a glob starts."""
    if is_folder(path):
        return path
    return next((above for above in path.parents if not is_glob(above)), path.parent)


def walk(folder: Path, is_skipped: Callable[[Path], bool] = lambda _: False) -> Iterator[Path]:
    """Every file, without hidden ones and node_modules. A linked folder is searched once."""

    def refuse(error: OSError) -> None:
        raise MeshbakeError(f"{label(error.filename)}: cannot be searched: {error.strerror}. Mend that, or exclude it.")

    top = folder.resolve()
    followed: set[Path] = set()

    def enters(path: Path) -> bool:
        if path.name.startswith(".") or path.name in NEVER_SEARCHED or is_skipped(path):
            return False
        if not path.is_symlink():
            return True
        target = path.resolve()
        is_new = target not in followed and not target.is_relative_to(top) and not top.is_relative_to(target)
        followed.add(target)
        return is_new

    for above, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        folders[:] = [name for name in sorted(folders) if enters(Path(above, name))]
        yield from (Path(above, name) for name in sorted(files) if not name.startswith("."))


def search(path: Path, suffixes: Sequence[str], is_skipped: Callable[[Path], bool]) -> list[Path]:
    """The assets in a folder or a glob. A file that is named is taken whatever it is."""
    if is_glob(path):
        depth = len(base_folder(path).parts)
        starts = [each for each in expand(path.as_posix()) if set(NEVER_SEARCHED).isdisjoint(each.parts[depth:])]
    elif is_folder(path):
        starts = [path]
    else:
        return [path]
    files = (file for start in starts for file in (walk(start, is_skipped) if is_folder(start) else [start]))
    return [file for file in files if file.suffix.lower() in suffixes and not is_skipped(file)]


def find_assets(paths: Sequence[Path], suffixes: Sequence[str], config: Config, exclude: Patterns) -> list[Path]:
    """Each comes once. A folder or a glob without any is an error: it is mistyped, or a step before has failed."""
    found: dict[Path, Path] = {}
    for path in paths:
        if not (files := search(path, suffixes, partial(config.covers, exclude))):
            verb = "matches" if is_glob(path) else "holds"
            wanted = f"{', '.join(suffixes[:-1])} or {suffixes[-1]}"
            remedy = "Check the path and what is excluded" if exclude else "Check the path"
            raise MeshbakeError(f"{label(path)}: {verb} no {wanted} file. {remedy}.")
        for file in files:
            found.setdefault(absolute(file), file)
    return list(found.values())


def project_assets(config: Config, suffixes: Sequence[str], exclude: Patterns = ()) -> list[Path]:
    return search(Path(os.path.relpath(config.folder)), suffixes, partial(config.covers, exclude))


def baked_name(source: Path) -> Path:
    return source.parent / f"{source.stem}{BAKED_SUFFIX}"


def is_baked_name(file: Path) -> bool:
    return file.stem.lower().endswith(".baked")


def shipped(files: Sequence[Path], is_baked_first: Callable[[Path], bool]) -> list[Path]:
    """Of a source and its bake, the bake. But a source that is to be baked first stands for its older bake."""
    bakes = {file for file in files if is_baked_name(file) and has_record(file)}
    # A source and its bake have the same key.
    key = {file: absolute(file if file in bakes else baked_name(file)).with_suffix("") for file in files}
    outdated = {key[file] for file in files if file not in bakes and is_baked_first(file)}
    ships_baked = {key[file] for file in bakes} - outdated
    return [file for file in files if (file in bakes) == (key[file] in ships_baked)]


def idle_override_warnings(config: Config, files: Sequence[Path]) -> list[str]:
    """A mistyped glob would silently lift a budget or a keep. The project is searched only if these files miss it."""
    if not config.idle_overrides(files):
        return []
    idle = config.idle_overrides([*files, *project_assets(config, SOURCE_SUFFIXES)])
    return [f"The [[override]] for {', '.join(each.files)} matches no file in the project." for each in idle]
