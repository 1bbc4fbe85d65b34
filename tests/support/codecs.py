"""Decodes compressed files with the decoders of three.js, so that the naive reader and the validator see their data."""

import base64

import numpy as np
from builder import INDICES, VERTICES

import meshbake

from . import tools
from .bake import glb_of
from .editing import Edited
from .reader import DTYPES, WIDTHS, Gltf

DRACO = "KHR_draco_mesh_compression"
MESHOPT = ("EXT_meshopt_compression", "KHR_meshopt_compression")
CODECS = ("quantize", "meshopt", "meshopt-khr", "draco")


def _decoded(data, **how):
    tools.require()
    answer = tools.ask(tools.started("decode.mjs"), {"data": tools.encoded(bytes(data)), **how})
    return {name: base64.b64decode(text) for name, text in answer.items()}


def unpacked(glb):
    """The same GLB without compression. Accessors keep what they state, so the validator holds that to the data."""
    b = Edited(glb)
    for view in b.doc.get("bufferViews", []):
        for layout in filter(None, (view.get("extensions", {}).pop(name, None) for name in MESHOPT)):
            data = b.original.buffers[0][layout.get("byteOffset", 0) :][: layout["byteLength"]]
            view |= b.append(_decoded(data, layout=layout)["view"])
    for primitive in (primitive for mesh in b.doc.get("meshes", []) for primitive in mesh["primitives"]):
        if stream := primitive.get("extensions", {}).pop(DRACO, None):
            _unpack_draco(b, primitive, stream)
    b.doc.pop("buffers", None)
    for key in ("extensionsUsed", "extensionsRequired"):
        if names := [name for name in b.doc.pop(key, []) if name not in (DRACO, *MESHOPT)]:
            b.doc[key] = names
    return b.glb()


def _unpack_draco(b, primitive, stream):
    accessors = {name: b.doc["accessors"][primitive["attributes"][name]] for name in stream["attributes"]}
    wanted = {
        name: {"id": stream["attributes"][name], "componentType": each["componentType"], "size": _size(each)}
        for name, each in accessors.items()
    }
    found = _decoded(b.original.view(stream["bufferView"]), attributes=wanted)
    indices = b.doc["accessors"][primitive["indices"]]
    corners = np.frombuffer(found["indices"], "<u4")
    assert len(corners) == indices["count"]
    indices["bufferView"] = b.view(corners.astype(DTYPES[indices["componentType"]]).tobytes(), target=INDICES)
    for name, accessor in accessors.items():
        rows = np.frombuffer(found[name], "u1").reshape(accessor["count"], _size(accessor))
        rows = np.pad(rows, [(0, 0), (0, -rows.shape[1] % 4)])
        accessor["bufferView"] = b.view(rows.tobytes(), target=VERTICES, byteStride=rows.shape[1])


def _size(accessor):
    return WIDTHS[accessor["type"]] * np.dtype(DTYPES[accessor["componentType"]]).itemsize


class Unpacked(Gltf):
    def __init__(self, result):
        self.glb = result.to_bytes()
        self.report = result.report
        self.result = result
        self.draws = self.report.after.draws
        self.required = Gltf(self.glb)["extensionsRequired"]
        self.taken = {loss.option: loss.amount for loss in self.report.losses}
        self.plain = unpacked(self.glb)
        super().__init__(self.plain)


def bake_lossy(scene, **options):
    """For options that change the data: the output must be valid, packed and unpacked, and verify must accept it."""
    out = Unpacked(meshbake.optimize(glb_of(scene), **options))
    assert not meshbake.verify(glb_of(scene), out.glb).differences
    for glb in () if tools.missing() else {out.glb, out.plain}:
        assert tools.validator_errors(glb) == {}
    return out
