"""The baseline file: every asset's figures at some time, against which a check measures growth."""

import json
import os
from pathlib import Path

from ..errors import MeshbakeError
from ..settings.budgets import MEASURES
from ..support.files import label, read_text, relative
from ..writing.gate import FORCE, Gate
from ..writing.kinds import BASELINE
from ..writing.versioned import Versioned, decode_stored
from .results import Figures

FORMAT_VERSION = 1
RECORDED = [name for name in MEASURES if name != "frame_draws"]  # that one depends on the lights, not on the asset


class StoredBaseline(Versioned):
    assets: dict[str, Figures]  # by their paths from the baseline's own folder


class Baseline:
    def __init__(self, file: Path, assets: dict[str, Figures]) -> None:
        self._file = file
        self._assets = assets

    @classmethod
    def read(cls, file: Path) -> "Baseline":
        if not os.path.lexists(file):
            raise MeshbakeError(f"{label(file)}: there is no such baseline. Write it with --update-baseline.")
        return cls(file, _read_assets(file))

    @classmethod
    def open_for_update(cls, file: Path, gate: Gate) -> "Baseline":
        """The file may be missing or empty, and under --force also damaged."""
        has_content = os.path.isfile(file) and file.stat().st_size > 0  # noqa: PTH113  # Path's can raise
        try:
            assets = _read_assets(file) if has_content else {}
        except MeshbakeError:
            if not gate.force:
                raise
            assets = {}
        gate.claim(file, BASELINE)
        return cls(file, assets)

    def figures_of(self, asset: Path) -> Figures:
        """Empty for an asset that is not in the baseline."""
        figures = self._assets.get(relative(asset, self._file.parent), {})
        return _recorded(figures)

    def update(self, gate: Gate, measured: dict[Path, Figures]) -> None:
        """Assets that this run did not see keep their figures, as long as they exist."""
        folder = self._file.parent
        assets = {name: figures for name, figures in self._assets.items() if os.path.lexists(folder / name)}
        for asset, figures in measured.items():
            assets[relative(asset, folder)] = _recorded(figures)
        text = json.dumps({"version": FORMAT_VERSION, "assets": dict(sorted(assets.items()))}, indent=2)
        gate.protect(measured)
        gate.write({self._file: [text.encode(), b"\n"]})


def _recorded(figures: Figures) -> Figures:
    return {name: figures[name] for name in RECORDED if name in figures}


def _read_assets(file: Path) -> dict[str, Figures]:
    text = read_text(file)
    try:
        return decode_stored(text, StoredBaseline, FORMAT_VERSION, label(file)).assets
    except ValueError as error:
        cause = "holds a merge conflict" if "<<<<<<<" in text else f"is no baseline ({error})"
        raise MeshbakeError(f"{label(file)}: {cause}. Mend it, or start anew: --update-baseline {FORCE}.") from None
