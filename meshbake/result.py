"""A finished bake."""

from collections.abc import Callable
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from .auditing.draw_explanations import DrawExplanations
from .auditing.results import Report
from .emit.engine_fallbacks import for_engine
from .emit.part_map import PartMap
from .errors import MeshbakeError
from .gltf.document import Document
from .gltf.read import read
from .gltf.write import encode_glb, encode_gltf
from .scene.keeps import CodeUses
from .settings.engines import PLAINEST
from .support.files import PathLike, Pieces, label, size
from .support.progress import stage
from .verifying.verdict import Verdict
from .writing.bakes import side_files
from .writing.gate import Gate
from .writing.kinds import NAMED, PART_MAP, FileKind, side_file_of

if TYPE_CHECKING:
    import pygltflib
    import trimesh


def claim_outputs(gate: Gate, path: Path, parts: Path | None = None, kind: FileKind = NAMED) -> None:
    """Claims the files that are known before the bake. Of a .gltf's images, those are the ones that it has now."""
    if path.suffix.lower() not in (".glb", ".gltf"):
        raise MeshbakeError(f"{label(path)}: the output must be a file that ends in .glb or .gltf.")
    gate.claim(path, kind)
    if path.suffix.lower() == ".gltf":
        images = [file for file in side_files(path) if file.parent == path.with_suffix(".textures")]
        side_file = side_file_of(path)
        for file in (path.with_suffix(".bin"), *sorted(images)):
            gate.check(file, side_file)
    if parts is not None:
        gate.claim(parts, PART_MAP)


class Result:
    """A bake in memory, with its report."""

    def __init__(
        self,
        report: Report,
        document: Document,
        glb: Pieces,
        keep_slots: bool,
        parts: Callable[[], PartMap],
        explain_draws: Callable[[], DrawExplanations],
        in_code: CodeUses,
    ) -> None:
        self.report = report
        self.verdict: Verdict | None = None  # set when the bake was verified
        self.pieces = glb  # of the GLB, in order
        self.explain_draws = explain_draws  # finds the reason of each draw, for the viewer and the HTML report
        self.in_code = in_code  # what the game's code looks up in the source
        self.inputs = [file.absolute() for file in document.sources]  # which saving never replaces
        self._document = document
        self._keep_slots = keep_slots
        self._parts = parts

    @cached_property
    def parts(self) -> PartMap:
        """Which source node each triangle and instance came from."""
        return self._parts()

    def to_bytes(self) -> bytes:
        """The bake as a GLB."""
        return b"".join(self.pieces)

    @property
    def sources(self) -> dict[Path, bytes]:
        """The files that were read, with their contents."""
        return self._document.sources

    def to_gltf2(self) -> "pygltflib.GLTF2":
        import pygltflib

        return pygltflib.GLTF2.load_from_bytes(self.to_bytes())

    def to_trimesh(self) -> "trimesh.Scene":
        """Instances become nodes, since trimesh would drop them. It has no place for clips, skins or palettes."""
        import trimesh

        document = read(self.to_bytes())
        plain = for_engine(document, PLAINEST, self._keep_slots)
        glb = encode_glb(plain)
        return trimesh.load_scene(BytesIO(b"".join(glb)), file_type="glb")

    def save(self, path: PathLike, parts: PathLike | None = None, *, force: bool = False) -> None:
        """Writes a .glb, or a .gltf with its side files, and the part map if `parts` names a file for it.

        `path` is replaced, and of other files only meshbake's own, unless `force` is set. No input ever is.
        `report.after.file_bytes` then gives the size of the scene's files.
        """
        gate = Gate(force, self.inputs)
        part_map = None if parts is None else Path(parts)
        claim_outputs(gate, Path(path), part_map)
        self.write(gate, Path(path), part_map)

    def write(self, gate: Gate, path: Path, parts: Path | None = None) -> None:
        """As `save`, through a gate that `claim_outputs` has prepared."""
        stage("writing")
        gate.protect(self.inputs)
        is_glb = path.suffix.lower() == ".glb"
        files = {path: self.pieces} if is_glb else encode_gltf(self._document, path, self._keep_slots)
        side_file = side_file_of(path)
        for file, content in files.items():
            if file != path:
                gate.claim(file, side_file, content)
        part_map = {} if parts is None else {parts: self.parts.pieces()}
        gate.write(part_map | files)
        file_bytes = sum(size(content) for content in files.values())
        after = replace(self.report.after, file_bytes=file_bytes)
        self.report = replace(self.report, after=after)
