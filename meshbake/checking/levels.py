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


def matching_manifests(path: Path) -> list[Path]:
    """The tier manifests that a glob of .json files matches. Any other path stands for itself."""
    if path.suffix != ".json":
        return [path]
    manifests = search(path, [".json"], lambda file: not file.name.endswith(SUFFIX))
    return manifests or [path]


class KnownLevels:
    """The files that the manifests read so far name, each with its quality level."""

    def __init__(self) -> None:
        self._levels: dict[Path, ManifestLevel] = {}

    def expand(self, paths: Sequence[Path]) -> list[Path]:
        """Replaces each manifest with the files of its levels."""
        files = []
        for path in paths:
            is_manifest = path.suffix.lower() == ".json"
            files += self._read(path) if is_manifest else [path]
        return files

    def layers(self, project: Config, file: Path | None, given: Values) -> list[Values]:
        """The settings of a file, the weakest first. A level without a budget of its own gets its level's preset."""
        level = self.level_of(file) if file else None
        if level is None:
            return [*project.layers(file), given]
        cascades = level.render.shadow_cascades
        frame = {"cascades": cascades} if cascades else NO_SHADOWS
        already_baked = {"bake": False}
        layers = [*project.layers(file), frame, *project.level_layers(level.name), given, already_baked]
        if limits_of(merged(Budget, layers)) or any("preset" in layer for layer in layers):
            return layers
        return [{"preset": BUDGETS[level.name]}, *layers]

    def level_of(self, file: Path) -> ManifestLevel | None:
        """NAME.LEVEL.glb is known by the manifest beside it, also where the user did not name that."""
        name, _, level = file.stem.rpartition(".")
        manifest = file.parent / f"{name}{SUFFIX}"
        if absolute(file) not in self._levels and level in LEVELS and os.path.lexists(manifest):
            self._read(manifest)
        return self._levels.get(absolute(file))

    def _read(self, manifest: Path) -> list[Path]:
        files = []
        for level in read_manifest(manifest).levels:
            file = manifest.parent / level.file
            self._levels[absolute(file)] = level
            files.append(file)
        return files
