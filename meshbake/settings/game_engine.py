"""Finds the game's engine in its package.json."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .engines import ENGINES

SECTIONS = ("dependencies", "devDependencies", "peerDependencies")
LOWEST = re.compile(r"(?:npm:.+@)?[~^>=v ]*([0-9]{1,4})\.([0-9]{1,4})")


def game_engine(scene: Path | None) -> str | None:
    """As `--engine` takes it, from the nearest package.json that names one: above the scene, or else above here."""
    starts = [scene.absolute().parent, Path.cwd()] if scene else [Path.cwd()]
    for folder in (above for start in starts for above in _within_repository(start)):
        manifest = _read(folder / "package.json")
        for section in (_table(manifest.get(name)) for name in SECTIONS):
            for name, engine in ENGINES.items():
                for package in filter(section.__contains__, engine.packages):
                    return _with_release(name, _version(folder, package, str(section[package])))
    return None


def _within_repository(start: Path) -> Iterator[Path]:
    for folder in (start, *start.parents):
        yield folder
        if os.path.exists(folder / ".git"):  # noqa: PTH110  # Path's can raise
            return


def _version(folder: Path, package: str, wanted: str) -> str:
    """A plain, caret or tilde range settles it alike on every machine. For any other, what is installed does."""
    if LOWEST.match(wanted) and ">" not in wanted:
        return wanted
    installed = (_read(above / "node_modules" / package / "package.json") for above in _within_repository(folder))
    return next((str(manifest["version"]) for manifest in installed if "version" in manifest), wanted)


def _with_release(name: str, version: str) -> str:
    """The release is named only where it matters, so that an upgrade does not change every bake's record."""
    found = LOWEST.match(version)
    release = f"{name}@{found[1]}.{found[2]}" if found else name
    return name if ENGINES[release] == ENGINES[name] else release


def _read(file: Path) -> dict[str, Any]:
    """The file is not ours, so one that cannot be read says nothing."""
    try:
        return _table(json.loads(file.read_bytes())) if file.is_file() else {}
    except (OSError, ValueError, RecursionError):
        return {}


def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
