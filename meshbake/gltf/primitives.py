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
ALLOWED_TYPES = {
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

    def column(self, name: str) -> Array:
        """Each primitive's accessor for this attribute."""
        return self.accessors[:, list(self.formats).index(name)]


class TargetAttribute(NamedTuple):
    target: str  # its number, or nothing for an attribute of the primitive itself
    attribute: str


def target_attribute(target: int, name: str) -> str:
    """The name under which a morph target's data stands among the attributes."""
    return f"{target}:{name}"


def split_target(name: str) -> TargetAttribute:
    """The reverse of `target_attribute`."""
    target, _, attribute = name.rpartition(":")
    return TargetAttribute(target, attribute)


def all_attributes(primitive: Json) -> dict[str, int]:
    """The accessors of its attributes, and of its morph targets."""
    attributes = dict(primitive["attributes"])
    for number, target in enumerate(primitive.get("targets", ())):
        attributes |= {target_attribute(number, name): accessor for name, accessor in target.items()}
    return attributes


def geometry_key(primitive: Json) -> Hashable:
    """Equal for primitives with the same attributes and indices."""
    return primitive.get("indices"), *sorted(primitive["attributes"].items())


class Primitives:
    """They are counted through all meshes. An index is -1 where a primitive has none."""

    def __init__(self, json: Json, accessors: Accessors) -> None:
        of_mesh = [mesh.get("primitives", ()) for mesh in json.get("meshes", [])]
        self.items: list[Json] = list(chain.from_iterable(of_mesh))
        self.count_in_mesh = ints(map(len, of_mesh))
        self.first_in_mesh = offsets(self.count_in_mesh)[:-1]
        self.mesh = owners(self.count_in_mesh)
        self.mode = ints(picked(self.items, "mode", TRIANGLES))
        self.material = ints(picked(self.items, "material", -1))
        self.indices = ints(picked(self.items, "indices", -1))
        self.morphed = np.fromiter(map(bool, picked(self.items, "targets", ())), bool)
        self.attribute_sets = self._find_attribute_sets(accessors)

        self.position = np.full(len(self.items), -1)  # its accessor
        self.uneven = np.zeros(len(self.items), bool)  # its attributes differ in length
        for alike in self.attribute_sets:
            if "POSITION" in alike.formats:
                self.position[alike.primitives] = alike.column("POSITION")
                self.uneven[alike.primitives] = np.ptp(accessors.count[alike.accessors], axis=1) > 0
        self.vertices = lookup(accessors.count, self.position, 0)
        corners = np.where(self.indices >= 0, lookup(accessors.count, self.indices, 0), self.vertices)
        self.corners = np.where(self.vertices > 0, corners, 0)  # its indices, or its vertices if it has none
        self.elements = _element_counts(self.mode, self.corners)

    def place(self, index: int) -> str:
        """As errors name it."""
        mesh = self.mesh[index]
        return f"meshes[{mesh}].primitives[{index - self.first_in_mesh[mesh]}]"

    def having(self, attribute: str) -> Array:
        """Whether each primitive has the attribute."""
        found = np.zeros(len(self.items), bool)
        for alike in self.attribute_sets:
            found[alike.primitives] = attribute in alike.formats
        return found

    def check_indices(self, accessors: Accessors) -> None:
        indexed = np.flatnonzero((self.indices >= 0) & (self.corners > 0))
        for format_id, rows in members(accessors.format_id[self.indices[indexed]]):
            form = accessors.formats[format_id]
            primitives = indexed[rows]
            if form.type != "SCALAR" or form.normalized or form.component not in (UBYTE, USHORT, UINT):
                raise MeshbakeError(f"{self.place(primitives[0])}.indices: are not unsigned integers. Export again.")
            _, high = accessors.bounds(self.indices[primitives])
            highest = high[:, 0].astype(np.int64)
            is_past = highest >= self.vertices[primitives]
            if is_past.any():
                row = is_past.argmax()
                raise MeshbakeError(
                    f"{self.place(primitives[row])}.indices: index {highest[row]} is past its "
                    f"{self.vertices[primitives[row]]} vertices. Export again."
                )

    def _find_attribute_sets(self, accessors: Accessors) -> list[AttributeSet]:
        attributes = [all_attributes(item) if "targets" in item else item["attributes"] for item in self.items]
        name_lists = intern(map(tuple, attributes))
        attribute_sets = []
        for list_id, primitives in members(name_lists.ids):
            names = name_lists.values[list_id]
            ids = ints(chain.from_iterable([attributes[index].values() for index in primitives.tolist()]))
            ids = ids.reshape(len(primitives), len(names))
            same_formats = group(name_lists.ids[primitives], *accessors.format_id[ids].T)
            for _, rows in members(same_formats.ids):
                formats = dict(zip(names, map(accessors.format, ids[rows[0]]), strict=True))
                self._check_formats(primitives[rows[0]], formats)
                attribute_sets.append(AttributeSet(formats, primitives[rows], ids[rows]))
        return attribute_sets

    def _check_formats(self, index: int, formats: dict[str, Format]) -> None:
        for name, form in formats.items():
            target, attribute = split_target(name)
            allowed = ALLOWED_TYPES.get(attribute.partition("_")[0])
            if target and attribute == "TANGENT":  # its handedness does not morph
                allowed = ["VEC3"]
            if allowed and form.type not in allowed:
                raise MeshbakeError(
                    f"{self.place(index)}: {attribute} is {form.type}, not {' or '.join(allowed)}. Export again."
                )


def _element_counts(mode: Array, corners: Array) -> Array:
    """The points, lines or triangles that each primitive draws."""
    by_mode = {
        POINTS: corners,
        LINES: corners // 2,
        LINE_LOOP: corners * (corners > 1),
        LINE_STRIP: corners - 1,
        TRIANGLES: corners // 3,
        TRIANGLE_STRIP: corners - 2,
        TRIANGLE_FAN: corners - 2,
    }
    return np.asarray(np.choose(mode, list(by_mode.values())).clip(min=0))
