"""A naive reader of uncompressed glTF, independent of meshbake's."""

import json
import struct
from urllib.parse import unquote

import numpy as np

DTYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


def instancing(node):
    return node.get("extensions", {}).get("EXT_mesh_gpu_instancing", {}).get("attributes")


class Gltf:
    """GLB bytes, or the path of a .gltf."""

    def __init__(self, source):
        if isinstance(source, bytes):
            magic, version, total, length = struct.unpack_from("<4sIII", source)
            assert (magic, version, total, length % 4) == (b"glTF", 2, len(source), 0)
            self.json = json.loads(source[20 : 20 + length])
            self.buffers = [source[28 + length :]]
        else:
            self.folder = source.parent
            self.json = json.loads(source.read_bytes())
            self.buffers = [self.side_file(buffer) for buffer in self["buffers"]]

    def __getitem__(self, kind):
        return self.json.get(kind, [])

    def side_file(self, item):
        return (self.folder / unquote(item["uri"])).read_bytes()

    def view(self, index):
        view = self["bufferViews"][index]
        return memoryview(self.buffers[view["buffer"]])[view.get("byteOffset", 0) :][: view["byteLength"]]

    def image(self, index):
        image = self["images"][index]
        return self.side_file(image) if "uri" in image else bytes(self.view(image["bufferView"]))

    def stored(self, index):
        """An accessor as (count, width), in its own type."""
        accessor = self["accessors"][index]
        found = self.rows(accessor)
        if sparse := accessor.get("sparse"):
            found = found.copy()
            count = {"count": sparse["count"]}
            places = self.rows(sparse["indices"] | count | {"type": "SCALAR"}).ravel()
            found[places] = self.rows(accessor | {"byteOffset": 0} | sparse["values"] | count)
        return found

    def rows(self, accessor):
        dtype = np.dtype(DTYPES[accessor["componentType"]])
        width = WIDTHS[accessor["type"]]
        if "bufferView" not in accessor:
            return np.zeros((accessor["count"], width), dtype)
        stride = self["bufferViews"][accessor["bufferView"]].get("byteStride", width * dtype.itemsize)
        data = self.view(accessor["bufferView"])
        offset = accessor.get("byteOffset", 0)
        return np.ndarray((accessor["count"], width), dtype, data, offset, (stride, dtype.itemsize))

    def values(self, index, rows=slice(None)):
        """An accessor as a shader sees it."""
        stored = self.stored(index)[rows]
        if self["accessors"][index].get("normalized"):
            return np.maximum(stored / np.iinfo(stored.dtype).max, -1)
        return stored.astype(float)

    def names(self, kind="nodes"):
        return [item.get("name") for item in self[kind]]

    def named(self, name, kind="nodes"):
        assert self.names(kind).count(name) == 1, f"not exactly one {name} in {self.names(kind)}"
        return self[kind][self.names(kind).index(name)]

    def parent(self, index):
        return next((i for i, node in enumerate(self["nodes"]) if index in node.get("children", [])), None)

    def path(self, name):
        """The names from the top of the scene down to this node, joined by slashes."""
        index = self.names().index(name)
        names = []
        while index is not None:
            names.insert(0, self.names()[index] or "")
            index = self.parent(index)
        return "/".join(names)

    def primitives(self, node=None):
        """Those of one node, or of the whole file."""
        if node is None:
            return [primitive for mesh in self["meshes"] for primitive in mesh["primitives"]]
        return self["meshes"][node["mesh"]]["primitives"] if "mesh" in node else []

    def positions(self, primitive):
        return self.values(primitive["attributes"]["POSITION"])

    def vertex_counts(self):
        return [self["accessors"][primitive["attributes"]["POSITION"]]["count"] for primitive in self.primitives()]

    def instanced(self):
        return [node for node in self["nodes"] if instancing(node)]

    def instance_counts(self):
        return sorted(len(self.stored(next(iter(instancing(node).values())))) for node in self.instanced())
