"""The node forest."""

from itertools import chain

import numpy as np

from ..errors import MeshbakeError
from ..support.arrays import Array, ints, nearest, owners, picked
from .schema import Json


def find_parents(json: Json) -> Array:
    """Each node's parent, or -1: (N,). Refuses what is not a forest."""
    lists = list(picked(json.get("nodes", ()), "children", ()))
    children = ints(chain.from_iterable(lists))
    holders = owners(ints(map(len, lists)))
    if len(twice := np.flatnonzero(np.bincount(children) > 1)):
        first, second = holders[children == twice[0]][:2]
        raise MeshbakeError(
            f"nodes[{second}].children: node {twice[0]} is already a child of node {first}. "
            "A node has one parent: copy it instead."
        )
    parent = np.full(len(lists), -1)
    parent[children] = holders
    top = nearest(parent, parent < 0)
    if len(looped := top[parent[top] >= 0]):
        raise MeshbakeError(f"nodes[{looped[0]}].children: the nodes form a cycle. Remove one link of it.")
    for index, scene in enumerate(json.get("scenes", [])):
        roots = ints(scene.get("nodes", ()))
        if len(wrong := roots[(parent[roots] >= 0) | (np.bincount(roots)[roots] > 1)]):
            raise MeshbakeError(
                f"scenes[{index}].nodes: node {wrong[0]} is listed twice or has a parent. List only roots, once each."
            )
    return parent
