"""The record of every asset's figures, against which growth is judged."""

import json
import os
from pathlib import Path

from ..budget import MEASURES
from ..errors import MeshbakeError
from ..files import label, read_text, relative, write_files
from ..stored import Versioned, decode_stored
from .figures import Figures

FORMAT_VERSION = 1
RECORDED = [name for name in MEASURES if name != "frame_draws"]  # that one follows the frame model, not the asset


class Contents(Versioned):
    assets: dict[str, Figures]


class Baseline:
    """Assets go by their paths from the baseline's own folder."""

    def __init__(self, file: Path, may_be_new: bool) -> None:
        self._file, self._assets = file, dict[str, Figures]()
        if not os.path.lexists(file):
            if may_be_new:
                return
            raise MeshbakeError(f"{label(file)}: there is no such baseline. Write it with --update-baseline.")
        text = read_text(file)
        try:
            self._assets = decode_stored(text, Contents, FORMAT_VERSION, label(file)).assets
        except ValueError as error:
            cause = "holds a merge conflict" if "<<<<<<<" in text else f"is no baseline ({error})"
            raise MeshbakeError(f"{label(file)}: {cause}. Mend it, or delete it and use --update-baseline.") from None

    def of(self, asset: Path) -> Figures:
        recorded = self._assets.get(relative(asset, self._file.parent), {})
        return {name: recorded[name] for name in RECORDED if name in recorded}

    def update(self, measured: dict[Path, Figures]) -> None:
        """Assets that this run did not see keep their figures, as long as they exist."""
        folder = self._file.parent
        assets = {name: figures for name, figures in self._assets.items() if os.path.lexists(folder / name)}
        assets |= {relative(asset, folder): {n: figures[n] for n in RECORDED} for asset, figures in measured.items()}
        text = json.dumps({"version": FORMAT_VERSION, "assets": dict(sorted(assets.items()))}, indent=2)
        write_files({self._file: [text.encode(), b"\n"]}, measured)
