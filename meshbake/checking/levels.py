"""Finds the quality level of a file, so that it is held to that level's budget with that level's shadow passes."""

import os
from collections.abc import Sequence
from pathlib import Path

from ..auditing.manifest import SUFFIX, ManifestLevel, read_manifest
from ..inputs.assets import search
from ..settings.budgets import Budget, limits_of
from ..settings.config import Config, merged
from ..settings.fields import Values
from ..settings.levels import BUDGETS
from ..settings.options import LEVELS
from ..support.files import absolute

NO_SHADOWS = {"directional_lights": 0, "spot_lights": 0, "point_lights": 0}


def manifests_of(path: Path) -> list[Path]:
    """Those that a glob of manifests matches. Any other path stands for itself."""
    found = search(path, [".json"], lambda file: not file.name.endswith(SUFFIX)) if path.suffix == ".json" else []
    return found or [path]


class Levels:
    def __init__(self) -> None:
        self._entries: dict[Path, ManifestLevel] = {}

    def expand(self, paths: Sequence[Path]) -> list[Path]:
        """With the files of each manifest in its place."""
        return [file for path in paths for file in (self._read(path) if path.suffix.lower() == ".json" else [path])]

    def layers(self, project: Config, file: Path | None, given: Values) -> list[Values]:
        if file is None or (entry := self._entry(file)) is None:
            return [*project.layers(file), given]
        cascades = entry.render.shadow_cascades
        frame = {"cascades": cascades} if cascades else NO_SHADOWS
        layers = [*project.layers(file), frame, *project.level_layers(entry.name), given, {"bake": False}]
        is_set = limits_of(merged(Budget, layers)) or any("preset" in layer for layer in layers)
        return layers if is_set else [{"preset": BUDGETS[entry.name]}, *layers]

    def _entry(self, file: Path) -> ManifestLevel | None:
        """A level's file is known by the manifest beside it, too."""
        name, _, level = file.stem.rpartition(".")
        manifest = file.parent / f"{name}{SUFFIX}"
        if absolute(file) not in self._entries and level in LEVELS and os.path.lexists(manifest):
            self._read(manifest)
        return self._entries.get(absolute(file))

    def _read(self, manifest: Path) -> list[Path]:
        found = {manifest.parent / entry.file: entry for entry in read_manifest(manifest).levels}
        self._entries |= {absolute(file): entry for file, entry in found.items()}
        return list(found)
