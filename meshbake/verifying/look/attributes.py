"""How far paired elements are apart in the data on their vertices."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...support.arrays import Array, row_max
from ..reading.corners import Corners
from ..rules import Rules

COMPARED_ELSEWHERE = ("POSITION", "NORMAL", "TANGENT", "COLOR_0", "_COLOR_0", "JOINTS_", "WEIGHTS_")
FLAT_ENOUGH = 0.05


class Deviation(NamedTuple):
    what: str
    amount: Array  # (N,); infinite where the difference is no number
    allowed: Array | float


def largest(values: Array) -> Array:
    """The greatest value of each element."""
    return row_max(values.reshape(len(values), np.prod(values.shape[1:])))


def max_difference(ours: Array, theirs: Array) -> Array:
    """The largest difference in each element. NaN equals NaN, and nothing else."""
    gap = largest(np.abs(ours - theirs))
    if np.isnan(gap).any():
        equal = (ours == theirs) | (np.isnan(ours) & np.isnan(theirs))
        gap = largest(np.where(equal, 0, np.nan_to_num(np.abs(ours - theirs), nan=np.inf, posinf=np.inf)))
    return gap


def unequal(what: str, differs: Array) -> Deviation:
    return Deviation(what, np.where(differs, np.inf, 0), 0)


def direction_gaps(ours: Corners, theirs: Corners, rules: Rules) -> Iterator[Deviation]:
    allowed = rules.tolerances.direction
    shaded = ours.has("NORMAL")
    derived = shaded & ~theirs.has("NORMAL") & (ours.vertex.shape[1] == 3) & rules.allowed.prunes_attributes
    yield unequal("presence of normals", (shaded != theirs.has("NORMAL")) & ~derived)
    if shaded.any():
        normals = ours.normals()
        turned = np.where(derived, 0, _turned_by(normals, theirs.normals()))
        if ours.faceted is not None and (faceted := ours.faceted[ours.primitive]).any():
            is_flat = derived | (_turned_by(ours.faceted_normals(), theirs.normals()) <= FLAT_ENOUGH)
            turned[faceted & is_flat] = 0
            derived &= ~faceted
        yield Deviation("normal", turned, allowed)
        if derived.any():  # an engine shades a mesh without normals flat
            yield Deviation("flat normal", np.where(derived, _turned_by(ours.face_normals(), normals), 0), FLAT_ENOUGH)
    had = ours.has("TANGENT")
    has = theirs.has("TANGENT")
    if not (had | has).any():
        return
    read = ours.file.surfaces.reads_tangents[ours.surface]
    may_go = _is_prunable(ours) & rules.allowed.prunes_attributes
    may_go |= ~ours.file.surfaces.has_variants[ours.surface] & rules.allowed.lite_materials
    yield unequal("presence of tangents", (had != has) & (read | (had & ~may_go)))
    both = had & has
    yield Deviation("tangent", np.where(both, _turned_by(ours.tangents(), theirs.tangents()), 0), allowed)
    by_spec, by_three = (
        max_difference(*signs) > 0 for signs in zip(ours.bitangent_signs(), theirs.bitangent_signs(), strict=True)
    )
    mapped = ours.file.surfaces.slot("normalTexture").texture[ours.surface] >= 0
    yield unequal("tangent handedness", both & (by_spec | (by_three & mapped)))


def _is_prunable(corners: Corners) -> Array:
    """Skinned and morphed meshes, and those with variants, keep every attribute."""
    side = corners.file
    is_deformed = (side.skins.skin[corners.draw] >= 0) | side.document.primitives.morphed[corners.primitive]
    return np.asarray(~is_deformed & ~side.surfaces.has_variants[corners.surface])


def _was_pruned(ours: Corners, theirs: Corners, name: str) -> Array:
    """The place of a pruned UV set may now hold the UVs of a palette or an atlas, or zeros as padding."""
    is_gone = ~theirs.has(name)
    if name.startswith("TEXCOORD_"):
        is_gone |= theirs.file.surfaces.sampling(name)[theirs.surface] | ~theirs.attribute(name).any((1, 2))
    if of_instances := ours.file.draws.columns.get(name):
        is_gone &= ~of_instances.has(ours.node)
    return np.asarray(is_gone & _is_prunable(ours))


def volume_gaps(ours: Corners, theirs: Corners) -> Iterator[Deviation]:
    """Thickness is in mesh space, so the scale on the node is part of the look."""
    if (thick := ours.file.surfaces.has_volume[ours.surface]).any():
        before, after = (np.abs(np.linalg.det(each.matrices[:, :3, :3]))[each.draw_row] for each in (ours, theirs))
        yield Deviation(
            "scale of the volume", np.where(thick & (before > 0), np.abs(np.cbrt(after / before) - 1), 0), 1e-3
        )


def _turned_by(ours: Array, theirs: Array) -> Array:
    """A source vector of no length has no direction to keep."""
    return largest(np.abs(ours - theirs) * (np.einsum("nki,nki->nk", ours, ours) > 0)[..., None])


def carried_names(corners: Corners, rules: Rules) -> list[str]:
    """The attributes that only a game's own shaders read, and the UV sets."""
    names = {*corners.file.columns, *corners.file.draws.columns} - ({"_PART_ID"} if rules.new_part_ids else set())
    return sorted(name for name in names if ":" not in name and not name.startswith(COMPARED_ELSEWHERE))


def carried(corners: Corners, name: str, width: int = 1) -> Array:
    """An attribute of the vertex, or else of the instance, at least `width` wide."""
    values = corners.attribute(name)
    of_instance = corners.of_instance(name)
    if of_instance is not None:
        width = max(width, values.shape[2], of_instance.shape[2])
        given = corners.file.draws.columns[name].has(corners.node)[:, None, None]
        values = np.where(given, _widened(of_instance, width), _widened(values, width))
    return _widened(values, width)


def _widened(values: Array, width: int) -> Array:
    return values if values.shape[2] >= width else np.pad(values, [(0, 0), (0, 0), (0, width - values.shape[2])])


def attribute_gaps(ours: Corners, theirs: Corners, rules: Rules) -> Iterator[Deviation]:
    for name in carried_names(ours, rules):
        due = ours.has(name) & ~ours.file.surfaces.sampling(name)[ours.surface]
        if rules.allowed.prunes_attributes:
            due &= ~_was_pruned(ours, theirs, name)
        if not due.any():
            continue
        yield unequal(f"presence of {name}", due & ~theirs.has(name))
        before = carried(ours, name)
        after = carried(theirs, name, before.shape[2])
        allowed = {"TEXCOORD": rules.tolerances.uv, "COLOR": rules.tolerances.factor}.get(name.split("_")[0], 0)
        yield Deviation(
            name, np.where(due, max_difference(_widened(before, after.shape[2]), after), 0), allowed or 1e-7
        )
