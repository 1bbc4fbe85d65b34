"""The record of every asset's figures, against which growth is judged."""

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
RECORDED = [name for name in MEASURES if name != "frame_draws"]  # that one follows the frame model, not the asset


class Contents(Versioned):
    assets: dict[str, Figures]


class Baseline:
    """Assets go by their paths from the baseline's own folder."""

    def __init__(self, file: Path, gate: Gate | None) -> None:
        """With a gate, it is to be updated, and may be new."""
        self._file = file
        self._assets: dict[str, Figures] = {}
        if gate is None and not os.path.lexists(file):
            raise MeshbakeError(f"{label(file)}: there is no such baseline. Write it with --update-baseline.")
        try:
            if gate is None or (os.path.isfile(file) and file.stat().st_size):  # noqa: PTH113  # Path's can raise
                self._assets = _read(file)
        except MeshbakeError:
            if gate is None or not gate.force:
                raise
        if gate:
            gate.claim(file, BASELINE)

    def of(self, asset: Path) -> Figures:
        recorded = self._assets.get(relative(asset, self._file.parent), {})
        return {name: recorded[name] for name in RECORDED if name in recorded}

    def update(self, gate: Gate, measured: dict[Path, Figures]) -> None:
        """Assets that this run did not see keep their figures, as long as they exist."""
        folder = self._file.parent
        assets = {name: figures for name, figures in self._assets.items() if os.path.lexists(folder / name)}
        assets |= {relative(asset, folder): {n: figures[n] for n in RECORDED} for asset, figures in measured.items()}
        text = json.dumps({"version": FORMAT_VERSION, "assets": dict(sorted(assets.items()))}, indent=2)
        gate.protect(measured)
        gate.write({self._file: [text.encode(), b"\n"]})


def _read(file: Path) -> dict[str, Figures]:
    text = read_text(file)
    try:
        return decode_stored(text, Contents, FORMAT_VERSION, label(file)).assets
    except ValueError as error:
        cause = "holds a merge conflict" if "<<<<<<<" in text else f"is no baseline ({error})"
        raise MeshbakeError(f"{label(file)}: {cause}. Mend it, or start anew: --update-baseline {FORCE}.") from None
