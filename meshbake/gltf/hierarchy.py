"""The node forest."""

from itertools import chain

import numpy as np

from ..errors import MeshbakeError
from ..support.arrays import Array, ints, nearest, owners, picked
from .schema import Json


def find_parents(json: Json) -> Array:
    """Each node's parent, or -1: (N,). Refuses what is not a forest."""
    child_lists = list(picked(json.get("nodes", ()), "children", ()))
    children = ints(chain.from_iterable(child_lists))
    listed_by = owners(ints(map(len, child_lists)))
    _check_one_parent(children, listed_by)
    parent = np.full(len(child_lists), -1)
    parent[children] = listed_by
    _check_no_cycle(parent)
    for index, scene in enumerate(json.get("scenes", [])):
        _check_roots(parent, ints(scene.get("nodes", ())), f"scenes[{index}].nodes")
    return parent


def _check_one_parent(children: Array, listed_by: Array) -> None:
    if len(listed_twice := np.flatnonzero(np.bincount(children) > 1)):
        child = listed_twice[0]
        first, second = listed_by[children == child][:2]
        raise MeshbakeError(
            f"nodes[{second}].children: node {child} is already a child of node {first}. "
            "A node has one parent: copy it instead."
        )


def _check_no_cycle(parent: Array) -> None:
    top = nearest(parent, parent < 0)  # a search that finds no root ends on the cycle
    if len(on_cycle := top[parent[top] >= 0]):
        raise MeshbakeError(f"nodes[{on_cycle[0]}].children: the nodes form a cycle. Remove one link of it.")


def _check_roots(parent: Array, roots: Array, place: str) -> None:
    is_repeated = np.bincount(roots)[roots] > 1
    if len(wrong := roots[is_repeated | (parent[roots] >= 0)]):
        raise MeshbakeError(f"{place}: node {wrong[0]} is listed twice or has a parent. List only roots, once each.")
