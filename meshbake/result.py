"""A finished bake."""

import os
from pathlib import Path

from msgspec.structs import replace

from .auditing.figures import Report
from .errors import MeshbakeError
from .gltf.document import Document
from .gltf.write import Pieces, encode_gltf, size, write_files
from .verifying.verdict import Verdict


def check_output_name(path: Path) -> None:
    if path.suffix.lower() not in (".glb", ".gltf"):
        raise MeshbakeError(f"{path}: the output must be a file that ends in .glb or .gltf.")


class Result:
    def __init__(self, report: Report, document: Document, glb: Pieces, keep_slots: bool) -> None:
        self.report = report
        self.verdict: Verdict | None = None  # set when the bake was verified
        self._document, self._glb, self._keep_slots = document, glb, keep_slots

    def to_bytes(self) -> bytes:
        """The bake as a GLB."""
        return b"".join(self._glb)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a .glb, or a .gltf with its side files. `report.after.file_bytes` then gives their size."""
        path = Path(path)
        check_output_name(path)
        is_glb = path.suffix.lower() == ".glb"
        files = {path: self._glb} if is_glb else encode_gltf(self._document, path, self._keep_slots)
        write_files(files, self._document.sources)
        self.report = replace(self.report, after=replace(self.report.after, file_bytes=sum(map(size, files.values()))))
