"""Finds the files of one check, and holds each to its own settings."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from ..api import bake
from ..errors import MeshbakeError
from ..inputs.assets import GLTF_SUFFIXES, find_assets, project_assets, shipped
from ..inputs.sources import Source, name_of, path_of
from ..scene.patterns import Misses
from ..settings.budgets import Budget, Frame, limits_of
from ..settings.config import Config, Section, merged
from ..settings.fields import Values
from ..settings.options import Options
from ..support.files import absolute
from ..support.run_context import new_run, within
from .asset import Asset
from .baseline import Baseline
from .levels import KnownLevels, matching_manifests
from .results import Checked


class Measured(NamedTuple):
    checked: Checked
    file_sizes: dict[Path, int]  # of the file and its side files


class Checker:
    """`given` are the settings from no config. Growth is measured only if there is a `baseline`."""

    def __init__(self, project: Config, given: Values, baseline: Baseline | None) -> None:
        self.project = project
        self._given = given
        self._baseline = baseline
        self._exclude = project.settings(Options, None, given).exclude
        self._levels = KnownLevels()
        self._measured = dict[Path, Measured]()
        self._run_id = new_run()

    def find(self, paths: Sequence[Path]) -> list[Path]:
        """The files that these files, folders, globs and manifests stand for."""
        paths = [match for path in paths for match in matching_manifests(path)]
        found = find_assets(paths, GLTF_SUFFIXES, self.project, self._exclude)
        return self._shipped(self._levels.expand(found))

    def covered_by(self, total: Section, files: Sequence[Path] = ()) -> list[Path]:
        """The files of the whole project that a [[total]] adds up. `files` count even where no search finds them."""
        candidates = [*self._project_files, *files]
        return self._shipped([file for file in candidates if self.project.covers(total.files, file)])

    def budget(self, file: Path | None) -> Budget:
        return merged(Budget, self._layers(file))

    def measure(self, source: Source) -> Measured:
        """Each file is measured once, however many totals cover it."""
        path = path_of(source)
        if path is None:
            return within(self._run_id, lambda: self._measure(source, None))
        key = absolute(path)
        if key not in self._measured:
            self._measured[key] = within(self._run_id, lambda: self._measure(source, path))
        return self._measured[key]

    def advice(self, file: Path, figure: str, limit: int) -> str:
        """How to bring a figure within this limit, and keep to the file's own limits for the others."""
        limits = limits_of(self.budget(file)) | {figure: limit}
        return within(self._run_id, lambda: self._asset(file, self._layers(file)).advice(figure, limits))

    def _measure(self, source: Source, path: Path | None) -> Measured:
        layers = self._layers(path)
        budget = merged(Budget, layers)
        recorded = self._baseline.figures_of(path) if self._baseline and path else {}
        try:
            asset = self._asset(source, layers)
            return Measured(asset.check(budget, recorded), asset.file_sizes)
        except MeshbakeError as error:
            return Measured(Checked(file=name_of(source), error=str(error)), {})

    def _asset(self, source: Source, layers: list[Values]) -> Asset:
        path = path_of(source)
        options = merged(Options, layers)
        if path and (level := self._levels.level_of(path)):
            # Advice is measured as its command would run, which is without the level's settings.
            options = replace(self.project.settings(Options, path, self._given), engine=options.engine)
            return Asset(source, options, self._given, merged(Frame, layers), None, level.name)
        baked = bake(source, options, Misses()) if merged(Budget, layers).bake else None
        return Asset(source, options, self._given, merged(Frame, layers), baked)

    def _layers(self, file: Path | None) -> list[Values]:
        return self._levels.layers(self.project, file, self._given)

    def _shipped(self, files: list[Path]) -> list[Path]:
        """Each file once, and of a source and its bake only the one that is to be checked."""
        unique = {absolute(file): file for file in files}
        return shipped(list(unique.values()), self._is_baked_first)

    def _is_baked_first(self, file: Path) -> bool:
        return self.project.settings(Budget, file, self._given).bake

    @cached_property
    def _project_files(self) -> list[Path]:
        return project_assets(self.project, GLTF_SUFFIXES, self._exclude)
