"""Finds the assets that paths, folders and globs name."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from .config import BAKED_SUFFIX, Config
from .errors import MeshbakeError
from .files import PathLike, absolute, label
from .globs import expand

GLTF_SUFFIXES = (".glb", ".gltf")
SOURCE_SUFFIXES = (*GLTF_SUFFIXES, ".obj", ".ply", ".stl")
NEVER_SEARCHED = ("node_modules", "__MACOSX")


def as_paths(given: PathLike | Sequence[PathLike]) -> list[Path]:
    """Expands globs, as the shell of an npm script on Windows does not."""
    paths: list[Path] = []
    for path in map(Path, [given] if isinstance(given, str | os.PathLike) else given):
        is_glob = any(mark in str(path) for mark in "*?[{") and not os.path.lexists(path)
        if not (found := expand(path.as_posix()) if is_glob else [path]):
            raise MeshbakeError(f"{label(path)}: matches no file. Check the glob.")
        paths += found
    if not paths:
        raise MeshbakeError("no file or folder was named.")
    return paths


def is_folder(path: PathLike) -> bool:
    return os.path.isdir(path)  # noqa: PTH112  # Path's can raise


def walk(folder: Path, is_skipped: Callable[[Path], bool] = lambda _: False) -> Iterator[Path]:
    """Every file, without hidden ones and node_modules. A linked folder is searched once."""

    def refuse(error: OSError) -> None:
        raise MeshbakeError(f"{label(error.filename)}: cannot be searched: {error.strerror}. Mend that, or exclude it.")

    seen = {folder.resolve()}
    for above, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        below = [Path(above, name) for name in sorted(folders) if name[0] != "." and name not in NEVER_SEARCHED]
        folders[:] = []
        for path in below:
            is_loop = path.is_symlink() and (path.resolve() in seen or path.resolve().is_relative_to(folder.resolve()))
            if not is_loop and not is_skipped(path):
                folders.append(path.name)
                seen.add(path.resolve())
        yield from (Path(above, name) for name in sorted(files) if name[0] != ".")


def find_assets(
    paths: Sequence[Path], suffixes: Sequence[str], config: Config, exclude: Sequence[str], skip: Path | None = None
) -> list[Path]:
    """The files that are named, and those in the folders that are not excluded or in `skip`. Each comes once."""

    def is_excluded(path: Path) -> bool:
        return bool(exclude and config.covers(exclude, path)) or (skip is not None and path.resolve() == skip.resolve())

    found: dict[Path, Path] = {}
    for path in paths:
        inside = (file for file in walk(path, is_excluded) if file.suffix.lower() in suffixes and not is_excluded(file))
        for file in inside if is_folder(path) else [path]:
            found.setdefault(absolute(file), file)
    return list(found.values())


def baked_name(source: Path) -> Path:
    return source.parent / f"{source.stem}{BAKED_SUFFIX}"


def is_baked_name(file: Path) -> bool:
    return file.stem.lower().endswith(".baked")


def shipped(files: Sequence[Path]) -> list[Path]:
    """Without the sources whose bakes are among them."""
    bakes = {absolute(file).with_suffix("") for file in files if is_baked_name(file)}
    return [file for file in files if absolute(baked_name(file)).with_suffix("") not in bakes]


def idle_override_warnings(config: Config, files: Sequence[Path]) -> list[str]:
    """A mistyped glob would silently lift a budget or a keep. The project is searched only if these files miss it."""
    if not config.idle_overrides(files):
        return []
    idle = config.idle_overrides([*files, *find_assets([config.folder], SOURCE_SUFFIXES, config, ())])
    return [f"The [[override]] for {', '.join(each.files)} matches no file in the project." for each in idle]
