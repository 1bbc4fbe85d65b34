"""Changes a finished GLB, to see what verify makes of it."""

import numpy as np
from builder import Builder

import meshbake

from .reader import Gltf


class Edited(Builder):
    def __init__(self, glb):
        super().__init__()
        self.original = Gltf(glb)
        self.doc = Gltf(glb).json
        self.blob = bytearray(self.original.buffers[0])

    def named(self, name, kind="nodes"):
        return next(item for item in self.doc[kind] if item.get("name") == name)

    def part_of(self, node):
        return self.doc["meshes"][node["mesh"]]["primitives"][0]

    def node_with(self, holds):
        """The first node whose first primitive passes a test."""
        return next(node for node in self.doc["nodes"] if "mesh" in node and holds(self.part_of(node)))

    def change(self, holder, key, edit):
        """Points `holder[key]` at an accessor that holds `edit` of its values."""
        is_index = key == "indices" or key.startswith("JOINTS")
        values = np.array(self.original.stored(holder[key]) if is_index else self.original.values(holder[key]))
        values = edit(values)
        holder[key] = self.accessor(values, bounds=key == "POSITION" and np.isfinite(values).all())

    def change_triangle(self, primitive, name, edit):
        """Gives the first triangle vertices of its own, and edits one attribute of those."""
        corners = self.original.stored(primitive["indices"]).ravel()
        count = self.doc["accessors"][primitive["attributes"]["POSITION"]]["count"]
        for key in primitive["attributes"]:
            own = edit if key == name else np.copy
            self.change(primitive["attributes"], key, lambda v, own=own: np.vstack([v, own(v[corners[:3]])]))
        primitive["indices"] = self.indices([count, count + 1, count + 2, *corners[3:]])


def recorded(b, error_bound=0, kept=None, **options):
    """Makes a built scene pass for the output of a bake with these options."""
    record = {"version": 1, "options": options, "kept": kept or {}, "error_bound": error_bound}
    b.doc["asset"]["extras"] = {"meshbake": record}
    return b


def verdict_on(source, baked):
    return meshbake.verify(*(scene if isinstance(scene, bytes) else scene.glb() for scene in (source, baked)))


def differences(source, baked):
    """All messages as one text, which is empty if the two are the same."""
    verdict = verdict_on(source, baked)
    assert verdict.same == (not verdict.differences)
    return "\n".join(difference.message for difference in verdict.differences)
