"""Where nodes are: at rest, posed by the clips, or moved by a game."""

import copy

import numpy as np

from .reader import instancing


def trs(translation=(0, 0, 0), rotation=(0, 0, 0, 1), scale=(1, 1, 1)):
    x, y, z, w = np.divide(rotation, np.linalg.norm(rotation))
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    matrix = np.eye(4)
    matrix[:3, :3] = (np.eye(3) + 2 * w * cross + 2 * cross @ cross) * scale
    matrix[:3, 3] = translation
    return matrix


def local_matrix(node):
    if "matrix" in node:
        return np.reshape(node["matrix"], (4, 4)).T
    return trs(**{key: node[key] for key in ("translation", "rotation", "scale") if key in node})


def world_matrices(gltf, moved=()):
    """By node index. Nodes named in `moved` are shifted and turned, both in their parent's space and in their own."""
    assert set(moved) <= set(gltf.names()), "a node to move is gone"
    nudge = trs((0.3, 1.1, -0.4), (0.1, 0.3, 0.2, 0.9))
    found = {}

    def visit(index, parent):
        node = gltf["nodes"][index]
        local = nudge @ local_matrix(node) @ nudge if node.get("name") in moved else local_matrix(node)
        found[index] = parent @ local
        for child in node.get("children", []):
            visit(child, found[index])

    children = {child for node in gltf["nodes"] for child in node.get("children", [])}
    for index in set(range(len(gltf["nodes"]))) - children:
        visit(index, np.eye(4))
    return found


def world_matrix(gltf, name):
    return world_matrices(gltf)[gltf.names().index(name)]


def instances(gltf, node):
    """(matrix, colour) for each copy that the node draws."""
    columns = {name: gltf.values(index) for name, index in (instancing(node) or {}).items()}
    for i in range(max(map(len, columns.values()), default=1)):
        place = {name.lower(): columns[name][i] for name in ("TRANSLATION", "ROTATION", "SCALE") if name in columns}
        yield trs(**place), columns["_COLOR_0"][i] if "_COLOR_0" in columns else np.ones(3)


def posed(gltf, time):
    """A copy in which every linear channel has written its value at `time` into the JSON."""
    result = copy.copy(gltf)
    result.json = copy.deepcopy(gltf.json)
    for clip in gltf["animations"]:
        for channel in clip["channels"]:
            sampler = clip["samplers"][channel["sampler"]]
            target = channel["target"]
            assert sampler.get("interpolation", "LINEAR") == "LINEAR"
            times = gltf.values(sampler["input"]).ravel()
            value = [np.interp(time, times, row) for row in gltf.values(sampler["output"]).reshape(len(times), -1).T]
            if target["path"] == "pointer":
                *steps, last = target["extensions"]["KHR_animation_pointer"]["pointer"].split("/")[1:]
            else:
                steps = ["nodes", target["node"]]
                last = target["path"]
            place = result.json
            for step in steps:
                place = place[int(step)] if isinstance(place, list) else place[step]
            place[last] = value
    return result
