"""How far paired elements differ in the data on their vertices."""

from collections.abc import Iterator

import numpy as np

from ...support.arrays import Array
from ..numbers import largest, max_difference
from ..reading.compared_file import ComparedFile
from ..reading.corners import Corners
from ..reading.materials import NORMAL
from ..rules import Rules
from .deviation import Deviation, unequal

COMPARED_ELSEWHERE = ("POSITION", "NORMAL", "TANGENT", "COLOR_0", "_COLOR_0", "JOINTS_", "WEIGHTS_")
FLAT_ENOUGH = 0.05  # between a normal and that of its face, for the face's to stand in for it
VOLUME_SCALE_TOLERANCE = 1e-3  # as a share
DATA_TOLERANCE = 1e-7  # for attributes that only a game reads: no more than a change of number format costs


def normal_deviations(source: Corners, baked: Corners, rules: Rules) -> Iterator[Deviation]:
    had = source.has("NORMAL")
    has = baked.has("NORMAL")
    # An engine shades a mesh without normals flat.
    is_derived = had & ~has & (source.per_element == 3) & rules.allowed.prunes_attributes
    yield unequal("presence of normals", (had != has) & ~is_derived)
    if not had.any():
        return
    normals = source.normals()
    turned = np.where(is_derived, 0, _turned_by(normals, baked.normals()))
    if source.faceted is not None and (is_faceted := source.faceted[source.primitive]).any():
        is_flat = is_derived | (_turned_by(source.faceted_normals(), baked.normals()) <= FLAT_ENOUGH)
        turned[is_faceted & is_flat] = 0
        is_derived &= ~is_faceted
    yield Deviation("normal", turned, rules.tolerances.direction)
    if is_derived.any():
        yield Deviation("flat normal", np.where(is_derived, _turned_by(source.face_normals(), normals), 0), FLAT_ENOUGH)


def tangent_deviations(source: Corners, baked: Corners, rules: Rules) -> Iterator[Deviation]:
    had = source.has("TANGENT")
    has = baked.has("TANGENT")
    if not (had | has).any():
        return
    surfaces = source.file.surfaces
    are_read = surfaces.reads_tangents[source.surface]
    may_go = _is_prunable(source) & rules.allowed.prunes_attributes
    may_go |= ~surfaces.has_variants[source.surface] & rules.allowed.lite_materials
    yield unequal("presence of tangents", (had != has) & (are_read | (had & ~may_go)))

    both = had & has
    turned = _turned_by(source.tangents(), baked.tangents())
    yield Deviation("tangent", np.where(both, turned, 0), rules.tolerances.direction)
    flips_by_specification = max_difference(source.bitangent_signs(), baked.bitangent_signs()) > 0
    flips_as_stored = max_difference(source.stored_bitangent_signs(), baked.stored_bitangent_signs()) > 0
    has_normal_map = surfaces.slot(NORMAL).texture[source.surface] >= 0
    yield unequal("tangent handedness", both & (flips_by_specification | (flips_as_stored & has_normal_map)))


def volume_deviations(source: Corners, baked: Corners) -> Iterator[Deviation]:
    """Thickness is in mesh space, so the scale on the node is part of the look."""
    has_volume = source.file.surfaces.has_volume[source.surface]
    if has_volume.any():
        before = _volume_scale(source)
        change = np.abs(np.cbrt(_volume_scale(baked) / before) - 1)
        yield Deviation("scale of the volume", np.where(has_volume & (before > 0), change, 0), VOLUME_SCALE_TOLERANCE)


def custom_deviations(source: Corners, baked: Corners, rules: Rules) -> Iterator[Deviation]:
    tolerances = {"TEXCOORD": rules.tolerances.uv, "COLOR": rules.tolerances.factor}
    for name in custom_attributes(source.file, rules):
        must_stay = source.has(name) & ~source.file.surfaces.sampling(name)[source.surface]
        if rules.allowed.prunes_attributes:
            must_stay &= ~_was_pruned(source, baked, name)
        if not must_stay.any():
            continue
        yield unequal(f"presence of {name}", must_stay & ~baked.has(name))
        before = custom_values(source, name)
        after = custom_values(baked, name, before.shape[2])
        change = max_difference(_widened(before, after.shape[2]), after)
        semantic = name.partition("_")[0]
        yield Deviation(name, np.where(must_stay, change, 0), tolerances.get(semantic, DATA_TOLERANCE))


def custom_attributes(file: ComparedFile, rules: Rules) -> list[str]:
    """The names of those that only a game's own shaders may read: its own, further colours, and the UV sets."""
    names = {*file.columns, *file.draws.columns}
    if rules.new_part_ids:
        names.discard("_PART_ID")
    not_of_morph_targets = (name for name in names if ":" not in name)
    return sorted(name for name in not_of_morph_targets if not name.startswith(COMPARED_ELSEWHERE))


def custom_values(corners: Corners, name: str, width: int = 1) -> Array:
    """An attribute of the instance, or else of the vertex, at least `width` wide."""
    values = corners.attribute(name)
    of_instance = corners.of_instance(name)
    if of_instance is not None:
        width = max(width, values.shape[2], of_instance.shape[2])
        is_given = corners.file.draws.columns[name].has(corners.node)[:, None, None]
        values = np.where(is_given, _widened(of_instance, width), _widened(values, width))
    return _widened(values, width)


def _is_prunable(corners: Corners) -> Array:
    """Skinned and morphed meshes, and those with variants, keep every attribute."""
    file = corners.file
    return np.asarray(~file.deformed_draws[corners.draw] & ~file.surfaces.has_variants[corners.surface])


def _was_pruned(source: Corners, baked: Corners, name: str) -> Array:
    """The place of a pruned UV set may now hold the UVs of a palette or an atlas, or zeros as padding."""
    is_gone = ~baked.has(name)
    if name.startswith("TEXCOORD_"):
        is_gone |= baked.file.surfaces.sampling(name)[baked.surface] | ~baked.attribute(name).any((1, 2))
    if of_instances := source.file.draws.columns.get(name):
        is_gone &= ~of_instances.has(source.node)
    return np.asarray(is_gone & _is_prunable(source))


def _volume_scale(corners: Corners) -> Array:
    return np.asarray(np.abs(np.linalg.det(corners.matrices[:, :3, :3]))[corners.draw_row])


def _turned_by(before: Array, after: Array) -> Array:
    """A source vector of no length has no direction to keep."""
    has_length = np.einsum("nki,nki->nk", before, before) > 0
    return largest(np.abs(before - after) * has_length[..., None])


def _widened(values: Array, width: int) -> Array:
    return values if values.shape[2] >= width else np.pad(values, [(0, 0), (0, 0), (0, width - values.shape[2])])
