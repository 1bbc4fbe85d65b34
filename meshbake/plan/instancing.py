"""Finds the copies that one instanced draw could hold, and decides whether they share their geometry or merge."""

from typing import NamedTuple

import numpy as np

from ..scene.cost import INSTANCE_BYTES
from ..scene.flags import CAST, resolved
from ..scene.instances import fit_as_instances
from ..scene.table import Draws, Scene
from ..support.arrays import Array, Groups, float_ids, group, group_runs, owners, totals, variety

ROUNDING_BYTES = 0.5  # a saving is a sum of fractions, so one this small is none


class Sharing(NamedTuple):
    """One entry for each row."""

    shared_group: Array  # equal for the rows that store one geometry or prop between them; -1 for those that merge
    worth_a_draw: Array  # sharing pays even where it takes a draw more
    instance: Array  # the first row of the row's instance; the row itself if it merges


class Props(NamedTuple):
    """Repeated nodes of several primitives, each instanced as a whole. One entry for each row."""

    ids: Array  # equal for the rows of equal nodes; -1 for those of no prop
    instance: Array  # the first row of the row's node; the row itself if it is of no prop


def choose_sharing(scene: Scene, draws: Draws, bucket: Array, mirrored: Array, merged_stride: Array) -> Sharing:
    """The arrays have an entry for each row. `merged_stride` is the size of its vertices if they are merged."""
    rows = np.arange(len(draws))
    may_share = ~draws.merge_only & (draws.rig < 0)
    can_instance = may_share & _can_instance(scene, draws)
    same_winding = group(bucket, mirrored).ids
    props = _find_props(scene, draws, same_winding, can_instance)
    groups = _group_copies(scene, draws, same_winding, can_instance, props.ids)

    instances = np.bincount(groups.ids[props.instance == rows])
    is_repeated = instances > 1
    bytes_saved = _merged_bytes_saved(scene, draws, groups.ids, merged_stride)
    bytes_saved = bytes_saved - is_repeated * instances * INSTANCE_BYTES
    group_bucket = bucket[groups.first]
    worth_a_draw = _worth_a_draw(scene, draws, groups, group_bucket, bytes_saved)
    if scene.cost.spare_draws:
        worth_a_draw |= scene.cost.worth_a_spare_draw(bytes_saved * (is_repeated & ~worth_a_draw))

    # The last group of a bucket takes one draw, whether it is merged or instanced.
    is_last = np.bincount(group_bucket, ~worth_a_draw)[group_bucket] == 1
    takes_no_more_draws = is_last & is_repeated & scene.engine.instancing
    group_shares = worth_a_draw | (takes_no_more_draws & scene.cost.worth_instancing(bytes_saved))
    shares = group_shares[groups.ids] & may_share
    return Sharing(
        shared_group=np.where(shares, groups.ids, -1),
        worth_a_draw=worth_a_draw[groups.ids] & may_share,
        instance=np.where(shares, props.instance, rows),
    )


def _merged_bytes_saved(scene: Scene, draws: Draws, row_group: Array, merged_stride: Array) -> Array:
    """For each group, the bytes of its rows when merged, less their share of the geometry when it is stored once."""
    geometries = scene.geometries
    geometry = draws.geometry
    index_bytes = geometries.index_bytes[geometry]
    merged_bytes = geometries.vertices[geometry] * merged_stride + index_bytes
    in_scene = scene.draws.geometry
    users = np.bincount(in_scene[in_scene >= 0])[geometry]
    shared_bytes = (geometries.vertex_bytes[geometry] + index_bytes) / users
    return np.bincount(row_group, merged_bytes - shared_bytes)


def _worth_a_draw(scene: Scene, draws: Draws, groups: Groups, bucket: Array, bytes_saved: Array) -> Array:
    """For each group, whether sharing its geometry pays for a draw of its own."""
    # Merged copies fill primitives, each of them a draw, unless the whole bucket fits in one.
    vertices = np.bincount(groups.ids, scene.geometries.vertices[draws.geometry])
    merged_draws = vertices / scene.options.vertex_limit
    merged_draws *= np.bincount(bucket, merged_draws)[bucket] > 1
    extra_draws = 1 - merged_draws
    casts = resolved(draws.flags.take(groups.first, axis=0))[:, CAST]
    gain = scene.cost.gain(draws=extra_draws, shadow_draws=extra_draws * casts, buffer_bytes=-bytes_saved)
    stays_instanced = np.bincount(groups.ids, draws.stays_instanced) > 0
    return np.asarray((bytes_saved > ROUNDING_BYTES) & ((gain > 0) | stays_instanced))


def _can_instance(scene: Scene, draws: Draws) -> Array:
    geometries = scene.geometries
    is_triangles = geometries.of_layout(lambda layout: layout.corners)[draws.geometry] == 3
    has_no_shear = fit_as_instances(geometries, draws.geometry, draws.matrix)
    reads_its_uv_sets = scene.traits.uv_sets[draws.material] <= scene.engine.instanced_uv_sets
    return np.asarray(is_triangles & has_no_shear & reads_its_uv_sets)


def _group_copies(scene: Scene, draws: Draws, bucket: Array, can_instance: Array, prop: Array) -> Groups:
    """Groups the rows that one instanced draw could hold. Any other row is a group by itself."""
    is_single = prop < 0  # a prop's id already says what its primitives are, and how they look
    geometry = np.where(is_single, draws.geometry, -1)
    # Instance colours have no alpha, and nothing else can differ between instances.
    tint_may_vary = (draws.tint[:, 3] == 1) & scene.engine.instance_colors
    fixed_tint = draws.tint * ~tint_may_vary[:, None]
    look = np.column_stack([fixed_tint, draws.palette_uv]) * is_single[:, None]
    own_group = np.where(can_instance, -1, np.arange(len(draws)))
    return group(bucket, prop, geometry, own_group, *float_ids(look))


def _find_props(scene: Scene, draws: Draws, bucket: Array, can_instance: Array) -> Props:
    """Finds repeated nodes with several primitives in one bucket, such as trees whose bark and leaves were folded."""
    prop = np.full(len(draws), -1)
    all_rows = np.arange(len(draws))
    nodes = group(bucket, draws.node, draws.instance)
    rows = _rows_of_whole_nodes(scene, draws, nodes, can_instance)
    if not len(rows):
        return Props(prop, all_rows)
    starts = np.flatnonzero(np.diff(nodes.ids[rows], prepend=-1))
    counts = np.diff(starts, append=len(rows))
    row_node = owners(counts)
    contents = np.column_stack([column[rows] for column in (bucket, draws.geometry, draws.tint, draws.palette_uv)])
    node_prop = group_runs(contents, counts).ids
    row_prop = node_prop[row_node]
    prop[rows] = row_prop

    # If its largest geometry also stands elsewhere, as a car does in other paints, the parts instance better alone.
    vertices = scene.geometries.vertices[draws.geometry[rows]]
    is_largest = vertices == np.maximum.reduceat(vertices, starts)[row_node]
    stands_elsewhere = variety(group(bucket, draws.geometry).ids, prop)[rows] > 1
    is_better_in_parts = np.bincount(row_prop, is_largest & stands_elsewhere) > 0
    is_prop = (np.bincount(node_prop) > 1) & ~is_better_in_parts
    prop[rows] = np.where(is_prop[row_prop], row_prop, -1)
    return Props(prop, np.where(prop < 0, all_rows, nodes.first[nodes.ids]))


def _rows_of_whole_nodes(scene: Scene, draws: Draws, nodes: Groups, can_instance: Array) -> Array:
    """Node after node, the rows of those whose several primitives could be one instance."""
    node = nodes.ids
    primitives = np.bincount(node)
    rows = np.flatnonzero(can_instance & (primitives[node] > 1))
    first_matrix = draws.matrix[nodes.first[node[rows]]]
    rows = rows[np.all(draws.matrix[rows] == first_matrix, axis=(1, 2))]
    is_whole = np.bincount(node[rows], minlength=len(primitives)) == primitives
    fits = totals(node, scene.geometries.vertices[draws.geometry]) <= scene.options.vertex_limit
    rows = rows[(is_whole & fits)[node[rows]]]
    return np.asarray(rows[np.argsort(node[rows], kind="stable")])
