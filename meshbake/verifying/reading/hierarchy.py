"""Where the nodes are, at rest and in a pose."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...gltf.document import Document
from ...support.arrays import Array, inverse, lookup, mask, nearest

AT_REST = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}
Settings = dict[int, dict[str, Array]]  # new values of node properties, by node


def compose(translation: Array, rotation: Array, scale: Array) -> Array:
    """Matrices (N, 4, 4). Quaternions are taken as they are, as engines take them."""
    x, y, z, w = rotation.astype(float).T
    turn = [
        [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
        [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
        [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
    ]
    matrices = np.zeros((len(x), 4, 4))
    matrices[:, :3, :3] = np.transpose(turn, (2, 0, 1)) * scale[:, None]
    matrices[:, :3, 3] = translation
    matrices[:, 3, 3] = 1
    return matrices


def mirrors(matrices: Array) -> Array:
    x, y, z = (matrices[:, :3, axis] for axis in range(3))
    return np.asarray((np.cross(x, y) * z).sum(1) < 0)


def down_the_tree(parent: Array, values: Array, combine: Callable[[Array, Array], Array]) -> Array:
    """Combines each node's value with those of all its ancestors. Each round doubles the reach."""
    up = parent.copy()
    values = values.copy()
    while len(below := np.flatnonzero(up >= 0)):
        values[below] = combine(values[up[below]], values[below])
        up[below] = up[up[below]]
    return values


@dataclass(frozen=True)
class Pose:
    world: Array  # (N, 4, 4)
    mirrored: Array  # (N,) counted node by node, since a flattened matrix has no sign to trust
    weights: Array  # (morphed nodes + 1, targets)
    changed: Array  # (N,) whether the node may differ from its rest


class Tree:
    def __init__(self, document: Document) -> None:
        nodes = document.items("nodes")
        self.parent = document.parents
        self._parts = {
            name: np.array([node.get(name, rest) for node in nodes], float).reshape(-1, len(rest))
            for name, rest in AT_REST.items()
        }
        self.local = compose(*self._parts.values())
        if given := [index for index, node in enumerate(nodes) if "matrix" in node]:
            self.local[given, :3] = np.array([nodes[i]["matrix"] for i in given], float).reshape(-1, 4, 4).mT[:, :3]
        self.weight_row, weights = _rest_weights(document)
        world = down_the_tree(self.parent, self.local, np.matmul)
        mirrored = down_the_tree(self.parent, mirrors(self.local), np.logical_xor)
        self.rest = Pose(world, mirrored, weights, np.zeros(len(nodes), bool))

    def posed(self, settings: Settings) -> Pose:
        changed = nearest(self.parent, mask(len(self.parent), list(settings))) >= 0
        nodes = np.flatnonzero(changed)
        weights = self.rest.weights.copy()
        row = inverse(np.argsort(~changed, kind="stable"))
        parts = {name: values[nodes] for name, values in self._parts.items()}
        placed = []
        for node, values in settings.items():
            for name, value in values.items():
                if name != "weights":
                    parts[name][row[node]] = value
                    placed.append(row[node])
                elif self.weight_row[node] >= 0:
                    weights[self.weight_row[node], : len(value)] = value[: weights.shape[1]]
        local = self.local[nodes]
        local[placed] = compose(*(values[placed] for values in parts.values()))
        flips = mirrors(local)
        parent = self.parent[nodes]
        hangs_still = (parent >= 0) & ~changed[parent]
        local[hangs_still] = self.rest.world[parent[hangs_still]] @ local[hangs_still]
        flips[hangs_still] ^= self.rest.mirrored[parent[hangs_still]]
        parent = np.where(hangs_still, -1, lookup(row, parent, -1))
        world = self.rest.world.copy()
        mirrored = self.rest.mirrored.copy()
        world[nodes] = down_the_tree(parent, local, np.matmul)
        mirrored[nodes] = down_the_tree(parent, flips, np.logical_xor)
        return Pose(world, mirrored, weights, changed)

    def shifted(self, nodes: Array, shifts: Array) -> Pose:
        """The pose with each of some nodes carried through the world, and all below it."""
        own = np.zeros((len(self.parent), 3))
        own[nodes] = shifts
        total = down_the_tree(self.parent, own, np.add)
        world = self.rest.world.copy()
        world[:, :3, 3] += total
        return replace(self.rest, world=world, changed=np.asarray(total.any(1)))

    def morphed(self) -> Pose:
        """The pose with every morph target in play, each by a weight of its own."""
        weights = np.zeros_like(self.rest.weights)
        weights[:-1] = np.random.default_rng(0).uniform(0.3, 1, weights.shape[1])
        return replace(self.rest, weights=weights, changed=self.weight_row >= 0)


def _rest_weights(document: Document) -> tuple[Array, Array]:
    """Each node's row of the weights, or -1 for the last row, of zeros."""
    nodes = document.items("nodes")
    meshes = document.items("meshes")
    primitives = document.primitives
    morphed = set(primitives.mesh[primitives.morphed].tolist())
    holders = [index for index, node in enumerate(nodes) if node.get("mesh") in morphed]
    targets = max((len(primitives.items[p]["targets"]) for p in np.flatnonzero(primitives.morphed)), default=0)
    row = np.full(len(nodes), -1)
    weights = np.zeros((len(holders) + 1, targets))
    for at, index in enumerate(holders):
        given = (nodes[index].get("weights") or meshes[nodes[index]["mesh"]].get("weights", []))[:targets]
        row[index] = at
        weights[at, : len(given)] = given
    return row, weights
