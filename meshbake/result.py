"""A finished bake."""

import os
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec.structs import replace

from .auditing.figures import Report
from .batch.parts import PartMap
from .errors import MeshbakeError
from .gltf.document import Document
from .gltf.write import Pieces, encode_gltf, size, write_files
from .verifying.verdict import Verdict


def check_output_name(path: Path) -> None:
    if path.suffix.lower() not in (".glb", ".gltf"):
        raise MeshbakeError(f"{path}: the output must be a file that ends in .glb or .gltf.")


class Result:
    def __init__(
        self, report: Report, document: Document, glb: Pieces, keep_slots: bool, parts: Callable[[], PartMap]
    ) -> None:
        self.report = report
        self.verdict: Verdict | None = None  # set when the bake was verified
        self._document, self._glb, self._keep_slots = document, glb, keep_slots
        self._parts = parts

    @cached_property
    def parts(self) -> PartMap:
        """Which source node each triangle and instance came from."""
        return self._parts()

    def to_bytes(self) -> bytes:
        """The bake as a GLB."""
        return b"".join(self._glb)

    def save(self, path: str | os.PathLike[str], parts: str | os.PathLike[str] | None = None) -> None:
        """Writes a .glb, or a .gltf with its side files, and the part map if `parts` names a file for it.

        `report.after.file_bytes` then gives the size of the scene's files.
        """
        path = Path(path)
        check_output_name(path)
        is_glb = path.suffix.lower() == ".glb"
        files = {path: self._glb} if is_glb else encode_gltf(self._document, path, self._keep_slots)
        if parts is not None and Path(parts).resolve() in {file.resolve() for file in files}:
            raise MeshbakeError(f"--parts {parts}: is also a file of the output. Choose another name.")
        part_map: dict[Path, Pieces] = {} if parts is None else {Path(parts): [msgspec.json.encode(self.parts), b"\n"]}
        write_files(part_map | files, self._document.sources)
        self.report = replace(self.report, after=replace(self.report.after, file_bytes=sum(map(size, files.values()))))
