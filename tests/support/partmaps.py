"""Holds a part map and part ids to the triangles and instances that the files really have."""

import numpy as np

from .compare import first_unmatched
from .oracle import corners, walk
from .reader import instancing
from .transforms import instances, world_matrices


def placed(gltf, worlds, node, primitive):
    """The faces of each copy in the world, with their corners sorted along each axis, so that winding is ignored."""
    faces = gltf.positions(primitive)[corners(gltf, primitive)]
    matrices = (worlds[node] @ instance for instance, _ in instances(gltf, gltf["nodes"][node]))
    return [np.sort(faces @ matrix[:3, :3].T + matrix[:3, 3], axis=1) for matrix in matrices]


def assert_true_map(source, out, tolerance=1e-3):
    """Each part's faces in the output are that source node's or instance's, and every face belongs to one part."""
    part_map = out.result.parts
    worlds = world_matrices(source)
    expected = {}
    found = {}
    instances_of = {(part.node, part.instance) for part in part_map.parts}
    for node, primitive, _ in walk(source):
        for copy, faces in enumerate(placed(source, worlds, node, primitive)):
            key = node, None if (node, None) in instances_of else copy
            expected.setdefault((*key, faces.shape[1]), []).append(faces)

    worlds = world_matrices(out)
    assert sorted(holder.node for holder in part_map.holders) == sorted(node for node, *_ in walk(out))
    for holder in part_map.holders:
        node = out["nodes"][holder.node]
        assert node.get("name", "") == holder.name
        copies = placed(out, worlds, holder.node, out.primitives(node)[holder.primitive])
        if holder.ranges is None:
            pieces = list(zip(holder.instances, copies, strict=True))
        else:
            assert sum(count for _, count, _ in holder.ranges) == len(copies[0])
            pieces = [(part, faces[first : first + count]) for first, count, part in holder.ranges for faces in copies]
        for number, faces in pieces:
            part = part_map.parts[number]
            found.setdefault((part.node, part.instance, faces.shape[1]), []).append(faces)

    assert found.keys() == expected.keys()
    for key in expected:
        a, b = (np.concatenate(side[key]) / tolerance for side in (expected, found))
        assert (a.shape, first_unmatched(a, b)) == (b.shape, None), key


def assert_ids_follow_the_map(out):
    """Returns how many primitives have ids."""
    marked = 0
    for holder in out.result.parts.holders:
        node = out["nodes"][holder.node]
        primitive = out.primitives(node)[holder.primitive]
        if holder.instances:
            assert out.values(instancing(node)["_PART_ID"]).ravel().tolist() == holder.instances
        elif "_PART_ID" in primitive["attributes"]:
            ids = out.values(primitive["attributes"]["_PART_ID"])[corners(out, primitive), 0]
            _, counts, parts = zip(*holder.ranges, strict=True)
            assert np.all(ids == np.repeat(parts, counts)[:, None])
        else:
            assert len(holder.ranges) == 1, "only a part with a draw to itself may go without"
            continue
        marked += 1
    return marked
