"""All mesh primitives of a document as columns."""

from collections.abc import Hashable
from itertools import chain
from typing import NamedTuple

import numpy as np

from ..errors import MeshbakeError
from ..support.arrays import Array, group, intern, ints, lookup, members, offsets, owners, picked
from .accessors import Accessors
from .formats import UBYTE, UINT, USHORT, Format
from .schema import Json

POINTS, LINES, LINE_LOOP, LINE_STRIP, TRIANGLES, TRIANGLE_STRIP, TRIANGLE_FAN = range(7)
TYPES = {
    "POSITION": ["VEC3"],
    "NORMAL": ["VEC3"],
    "TANGENT": ["VEC4"],
    "TEXCOORD": ["VEC2"],
    "COLOR": ["VEC3", "VEC4"],
    "JOINTS": ["VEC4"],
    "WEIGHTS": ["VEC4"],
}


class AttributeSet(NamedTuple):
    """The primitives whose attributes have the same names and formats."""

    formats: dict[str, Format]
    primitives: Array  # (P,)
    accessors: Array  # (P, attributes)


def target_attribute(target: int, name: str) -> str:
    """The name under which a morph target's data stands among the attributes."""
    return f"{target}:{name}"


def all_attributes(primitive: Json) -> dict[str, int]:
    targets = enumerate(primitive.get("targets", ()))
    return {**primitive["attributes"], **{target_attribute(i, k): v for i, t in targets for k, v in t.items()}}


def geometry_key(primitive: Json) -> Hashable:
    """Equal for primitives with the same attributes and indices."""
    return primitive.get("indices"), *sorted(primitive["attributes"].items())


class Primitives:
    def __init__(self, json: Json, accessors: Accessors) -> None:
        lists = [mesh.get("primitives", ()) for mesh in json.get("meshes", [])]
        self.items: list[Json] = list(chain.from_iterable(lists))
        self.count_in_mesh = ints(map(len, lists))
        self.first_in_mesh = offsets(self.count_in_mesh)[:-1]
        self.mesh = owners(self.count_in_mesh)
        self.mode = ints(picked(self.items, "mode", TRIANGLES))
        self.material = ints(picked(self.items, "material", -1))
        self.indices = ints(picked(self.items, "indices", -1))
        self.morphed = np.fromiter(map(bool, picked(self.items, "targets", ())), bool)
        self.attribute_sets = self._find_attribute_sets(accessors)

        self.position = np.full(len(self.items), -1)
        self.uneven = np.zeros(len(self.items), bool)  # its attributes differ in length
        for attribute_set in self.attribute_sets:
            if "POSITION" in attribute_set.formats:
                self.position[attribute_set.primitives] = attribute_set.accessors[
                    :, list(attribute_set.formats).index("POSITION")
                ]
                self.uneven[attribute_set.primitives] = np.ptp(accessors.count[attribute_set.accessors], axis=1) > 0
        self.vertices = lookup(accessors.count, self.position, 0)
        corners = np.where(self.indices >= 0, lookup(accessors.count, self.indices, 0), self.vertices)
        self.corners = np.where(self.vertices > 0, corners, 0)
        n = self.corners
        self.elements = np.choose(self.mode, [n, n // 2, n * (n > 1), n - 1, n // 3, n - 2, n - 2]).clip(0)

    def place(self, index: int) -> str:
        mesh = self.mesh[index]
        return f"meshes[{mesh}].primitives[{index - self.first_in_mesh[mesh]}]"

    def having(self, attribute: str) -> Array:
        """Whether each primitive has the attribute."""
        found = np.zeros(len(self.items), bool)
        for attribute_set in self.attribute_sets:
            found[attribute_set.primitives] = attribute in attribute_set.formats
        return found

    def _find_attribute_sets(self, accessors: Accessors) -> list[AttributeSet]:
        attributes = [all_attributes(p) if "targets" in p else p["attributes"] for p in self.items]
        naming, namings = intern(map(tuple, attributes))
        families = []
        for which, named in members(naming):
            names = namings[which]
            ids = ints(chain.from_iterable([attributes[p].values() for p in named.tolist()]))
            ids = ids.reshape(len(named), len(names))
            for _, rows in members(group(naming[named], *accessors.format_id[ids].T).ids):
                formats = dict(zip(names, map(accessors.format, ids[rows[0]]), strict=True))
                self._check_formats(named[rows[0]], formats)
                families.append(AttributeSet(formats, named[rows], ids[rows]))
        return families

    def _check_formats(self, index: int, formats: dict[str, Format]) -> None:
        for name, form in formats.items():
            target, _, semantic = name.rpartition(":")
            allowed = ["VEC3"] if target and semantic == "TANGENT" else TYPES.get(semantic.split("_")[0])
            if allowed and form.type not in allowed:
                raise MeshbakeError(
                    f"{self.place(index)}: {semantic} is {form.type}, not {' or '.join(allowed)}. Export again."
                )

    def check_indices(self, accessors: Accessors) -> None:
        indexed = np.flatnonzero((self.indices >= 0) & (self.corners > 0))
        for kind, rows in members(accessors.format_id[self.indices[indexed]]):
            form = accessors.formats[kind]
            which = indexed[rows]
            if form.type != "SCALAR" or form.normalized or form.component not in (UBYTE, USHORT, UINT):
                raise MeshbakeError(f"{self.place(which[0])}.indices: are not unsigned integers. Export again.")
            highest = accessors.bounds(self.indices[which])[1, :, 0].astype(np.int64)
            for row in np.flatnonzero(highest >= self.vertices[which])[:1]:
                raise MeshbakeError(
                    f"{self.place(which[row])}.indices: index {highest[row]} is past its "
                    f"{self.vertices[which[row]]} vertices. Export again."
                )
