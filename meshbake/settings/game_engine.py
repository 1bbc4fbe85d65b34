"""Finds the game that a scene belongs to: its folder, and its engine."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..support.files import absolute
from .engines import ENGINES

PROJECT_MARKS = ("package.json", "project.godot", "Cargo.toml")
SECTIONS = ("dependencies", "devDependencies", "peerDependencies")
LOWEST_RELEASE = re.compile(r"(?:npm:.+@)?[~^>=v ]*(?P<release>[0-9]{1,4}\.[0-9]{1,4})")  # of a range of versions


def game_engine(scene: Path | None) -> str | None:
    """As `--engine` takes it, from the nearest package.json that names one: above the scene, or else above here."""
    return next(filter(None, map(_engine_in, _folders_around(scene))), None)


def game_project(scene: Path | None) -> str | None:
    """The nearest folder that is a project: above the scene, or else above here."""
    for folder in _folders_around(scene):
        if any(os.path.isfile(folder / mark) for mark in PROJECT_MARKS):  # noqa: PTH113  # Path's can raise
            return str(folder)
    return None


def _folders_around(scene: Path | None) -> Iterator[Path]:
    if scene:
        yield from _up_to_repository_root(absolute(scene).parent)
    yield from _up_to_repository_root(Path.cwd())


def _engine_in(folder: Path) -> str | None:
    manifest = _read_manifest(folder)
    engine_of_package = {package: name for name, engine in ENGINES.items() for package in engine.packages}
    for section in SECTIONS:
        dependencies = _as_table(manifest.get(section))
        for package, name in engine_of_package.items():
            if package in dependencies:
                return _with_release(name, _version(folder, package, str(dependencies[package])))
    return None


def _up_to_repository_root(start: Path) -> Iterator[Path]:
    for folder in (start, *start.parents):
        yield folder
        if os.path.exists(folder / ".git"):  # noqa: PTH110  # Path's can raise
            return


def _version(folder: Path, package: str, wanted: str) -> str:
    """A plain, caret or tilde range settles it alike on every machine. For any other, what is installed does."""
    if LOWEST_RELEASE.match(wanted) and ">" not in wanted:
        return wanted
    for above in _up_to_repository_root(folder):
        installed = _read_manifest(above / "node_modules" / package)
        if "version" in installed:
            return str(installed["version"])
    return wanted


def _with_release(name: str, version: str) -> str:
    """The release is named only where it matters, so that an upgrade does not change every bake's record."""
    found = LOWEST_RELEASE.match(version)
    if not found:
        return name
    spelled = f"{name}@{found['release']}"
    return name if ENGINES[spelled] == ENGINES[name] else spelled


def _read_manifest(folder: Path) -> dict[str, Any]:
    """The folder's package.json. The file is not ours, so one that cannot be read says nothing."""
    file = folder / "package.json"
    try:
        return _as_table(json.loads(file.read_bytes())) if file.is_file() else {}
    except (OSError, ValueError, RecursionError):
        return {}


def _as_table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
