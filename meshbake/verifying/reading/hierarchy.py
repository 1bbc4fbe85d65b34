"""Where the nodes are, at rest and in a pose."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...gltf.document import Document
from ...support.arrays import Array, inverse, lookup, mask, nearest

AT_REST = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}
NodeValues = dict[int, dict[str, Array]]  # by node: a new translation, rotation, scale or weights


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
    """Whether each has a negative determinant."""
    x, y, z = matrices[:, :3, :3].transpose(2, 0, 1)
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


class Hierarchy:
    def __init__(self, document: Document) -> None:
        nodes = document.items("nodes")
        self.parent = document.parents
        self._trs = {
            name: np.array([node.get(name, rest) for node in nodes], float).reshape(-1, len(rest))
            for name, rest in AT_REST.items()
        }
        self.local = compose(*self._trs.values())
        if with_matrix := [index for index, node in enumerate(nodes) if "matrix" in node]:
            by_columns = np.array([nodes[index]["matrix"] for index in with_matrix], float).reshape(-1, 4, 4)
            self.local[with_matrix, :3] = by_columns.mT[:, :3]
        self.weight_row, weights = _rest_weights(document)
        world = down_the_tree(self.parent, self.local, np.matmul)
        mirrored = down_the_tree(self.parent, mirrors(self.local), np.logical_xor)
        self.rest = Pose(world, mirrored, weights, np.zeros(len(nodes), bool))

    def posed(self, values: NodeValues) -> Pose:
        """Only the nodes with new values, and those below them, are computed again."""
        changed = nearest(self.parent, mask(len(self.parent), list(values))) >= 0
        nodes = np.flatnonzero(changed)
        row = inverse(np.argsort(~changed, kind="stable"))  # of each changed node, in `nodes`
        local = self._posed_local(values, nodes, row)
        flips = mirrors(local)

        # Those whose parent stays at rest become roots, by taking on its place in the world.
        parent = self.parent[nodes]
        is_top = (parent >= 0) & ~changed[parent]
        local[is_top] = self.rest.world[parent[is_top]] @ local[is_top]
        flips[is_top] ^= self.rest.mirrored[parent[is_top]]
        parent = np.where(is_top, -1, lookup(row, parent, -1))

        world = self.rest.world.copy()
        world[nodes] = down_the_tree(parent, local, np.matmul)
        mirrored = self.rest.mirrored.copy()
        mirrored[nodes] = down_the_tree(parent, flips, np.logical_xor)
        return Pose(world, mirrored, self._posed_weights(values), changed)

    def _posed_local(self, values: NodeValues, nodes: Array, row: Array) -> Array:
        trs = {name: of_nodes[nodes] for name, of_nodes in self._trs.items()}
        placed = []
        for node, properties in values.items():
            for name in properties.keys() & trs.keys():
                trs[name][row[node]] = properties[name]
                placed.append(row[node])
        local: Array = self.local[nodes]
        local[placed] = compose(trs["translation"][placed], trs["rotation"][placed], trs["scale"][placed])
        return local

    def _posed_weights(self, values: NodeValues) -> Array:
        weights = self.rest.weights.copy()
        for node, properties in values.items():
            if "weights" in properties and self.weight_row[node] >= 0:
                given = properties["weights"][: weights.shape[1]]
                weights[self.weight_row[node], : len(given)] = given
        return weights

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
    """Each node's row of the weights, and those weights. A node without morph targets has -1, a row of zeros."""
    nodes = document.items("nodes")
    meshes = document.items("meshes")
    primitives = document.primitives
    morphed = set(primitives.mesh[primitives.morphed].tolist())
    holders = [index for index, node in enumerate(nodes) if node.get("mesh") in morphed]
    targets = max((len(primitives.items[i]["targets"]) for i in np.flatnonzero(primitives.morphed)), default=0)
    row = np.full(len(nodes), -1)
    weights = np.zeros((len(holders) + 1, targets))
    for at, index in enumerate(holders):
        given = (nodes[index].get("weights") or meshes[nodes[index]["mesh"]].get("weights", []))[:targets]
        row[index] = at
        weights[at, : len(given)] = given
    return row, weights
