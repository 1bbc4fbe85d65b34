"""Decides which nodes and materials must survive the bake, and how."""

import re
from dataclasses import dataclass
from fnmatch import translate
from itertools import compress

import numpy as np

from ..errors import MeshbakeError
from ..gltf import extensions as ext
from ..gltf.record import Kept
from ..gltf.references import Finder, pointed_at
from ..scene import transforms
from ..scene.graph import Graph
from ..scene.patterns import Matcher
from ..scene.reasons import KEEPING, UNTOUCHED, Reason
from ..scene.three_names import earlier_namesakes
from ..settings.options import Options
from ..support.arrays import Array, first_that_holds, lookup, mask, with_ancestors
from .extension_targets import Pointed, find_pointed
from .game_data import carrying_data, unknown_uses
from .godot_suffixes import COPY_NUMBER, MATERIAL_SUFFIXES, converted_nodes, with_suffix
from .names_in_code import string_literals

VISIBLE_SHEAR = 1e-3  # a millimetre in a metre
DIGITS = "0123456789"
MARKS = ("keep", "keep-tree")


@dataclass(frozen=True)
class Keeps:
    own_mesh: Array  # per node: why its mesh stays on it, or NONE
    anchor: Array  # per node: why nothing merges across it, or NONE
    pinned: Array  # per node: it survives whatever becomes of its mesh
    materials: Array  # per material: it keeps its name, values and textures
    requested: Kept
    unknown_extensions: list[str]  # with any of these, every object keeps its slot
    pointed: Pointed  # what those point at


def decide_keeps(graph: Graph, matcher: Matcher, options: Options, earlier: Kept) -> Keeps:
    """`earlier` is what a previous bake of this file kept, which the game still relies on."""
    json = graph.document.json
    find = graph.document.find
    mentioned = string_literals(options.keep_from)
    nodes = matcher.find_nodes("keep", options.keep)
    trees = matcher.find_nodes("keep_tree", options.keep_tree)
    materials = matcher.find_materials("keep_material", options.keep_material)
    if mentioned or earlier != Kept():
        nodes[matcher.nodes.exactly([*mentioned, *earlier.nodes])] = True
        trees[matcher.nodes.exactly(earlier.trees)] = True
        materials[matcher.materials.exactly([*mentioned, *earlier.materials])] = True
    material_names = [material.get("name", "") for material in graph.document.items("materials")]
    requested = Kept(_names(graph.names, nodes), _names(graph.names, trees), _names(material_names, materials))

    def nodes_at(*paths: str) -> Array:
        return mask(graph.size, [node for path in paths for node in find(path)])

    unknown = unknown_uses(json)
    pointed = find_pointed(graph, matcher, unknown)
    marked_nodes, marked_trees = _marked(graph)
    lower_levels = nodes_at(f"nodes.*.extensions.{ext.LOD}.ids.*")
    in_no_scene = graph.scene_set == 0
    own_mesh = first_that_holds(
        (Reason.UNUSED, in_no_scene & ~graph.below(lower_levels)),
        (Reason.KEPT_TREE, graph.below(trees | marked_trees)),
        (Reason.KEPT, nodes | marked_nodes),
        (Reason.COLLIDER, _named_as_colliders(graph, options) | converted_nodes(graph, options)),
        (Reason.GAME_DATA, _carrying_data(graph, options) | pointed.nodes),
        (Reason.LOD, graph.with_extension(ext.LOD) | lower_levels | in_no_scene),
        (Reason.MORPHED, np.isin(graph.mesh, pointed_at(find, "meshes"))),
    )
    moving = nodes_at("animations.*.channels.*.target.node", "skins.*.joints.*")
    moving[pointed_at(find, "nodes")] = True
    single_root = (np.arange(graph.size) == 0) & (ext.SINGLE_ROOT in json.get("extensionsUsed", ()))
    anchor = first_that_holds(
        (Reason.ANIMATED, moving),
        (Reason.UNDER_KEPT, np.isin(own_mesh, KEEPING)),
        (Reason.TOGGLED, graph.with_extension(ext.VISIBILITY) | (own_mesh != Reason.NONE)),
        (Reason.CAMERA, graph.having("camera")),
        (Reason.SHEARED, _sheared(graph)),
        (Reason.SCENES, single_root),
    )
    leaf_empty = (graph.mesh < 0) & ~mask(graph.size + 1, graph.parent)[:-1]
    pinned = (anchor != Reason.NONE) | leaf_empty | graph.with_extension(ext.LIGHTS) | nodes_at("skins.*.skeleton")
    pinned[earlier_namesakes(graph, np.flatnonzero(with_ancestors(graph.parent, pinned)).tolist())] = True
    materials |= _materials_in_use(graph, own_mesh, options) | pointed.materials
    materials |= with_suffix(graph.document.items("materials"), MATERIAL_SUFFIXES)
    return Keeps(own_mesh, anchor, pinned, materials, requested, sorted({name for name, _ in unknown}), pointed)


def _names(names: list[str], chosen: Array) -> list[str]:
    return sorted({names[index] for index in np.flatnonzero(chosen).tolist()} - {""})


def _marked(graph: Graph) -> list[Array]:
    """The nodes whose extras say keep, and those that say keep-tree."""
    marks = graph.marks("meshbake")
    for index, mark in marks.items():
        if mark not in MARKS:
            raise MeshbakeError(f'nodes[{index}].extras.meshbake: is {mark!r:.40}. Write "keep" or "keep-tree".')
    return [mask(graph.size, [index for index, mark in marks.items() if mark == wanted]) for wanted in MARKS]


def _named_as_colliders(graph: Graph, options: Options) -> Array:
    """Matched in any case, and without the number that a modelling tool adds to a copy."""
    patterns = [translate(pattern) for pattern in options.colliders if pattern]
    matches = re.compile("|".join(patterns) or "(?!)", re.IGNORECASE).match
    # Names that differ only in their numbers are tried once, unless a pattern may be about the number.
    by_number = any(re.search(r"[\d?]|\[!", pattern) for pattern in options.colliders)
    stems = graph.names if by_number else [name.rstrip(DIGITS) for name in graph.names]
    found = {stem for stem in set(stems) if matches(stem) or matches(stem.rstrip(COPY_NUMBER))}
    return np.array([stem in found for stem in stems], bool)


def _carrying_data(graph: Graph, options: Options) -> Array:
    primitives = graph.document.primitives
    meshes = graph.document.items("meshes")
    in_mesh = mask(len(meshes), carrying_data(meshes, options.addon_keys))
    in_mesh[primitives.mesh[carrying_data(primitives.items, options.addon_keys)]] = True
    holders = carrying_data(graph.nodes, options.addon_keys)
    # three.js moves the first child of a node that has a pivot.
    pivoted = [graph.nodes[i] for i in holders if isinstance(graph.nodes[i].get("extras"), dict)]
    holders += [child for node in pivoted if "pivot" in node["extras"] for child in node.get("children", ())[:1]]
    carrying: Array = mask(graph.size, holders) | lookup(in_mesh, graph.mesh, False)
    return carrying


def _sheared(graph: Graph) -> Array:
    """glTF forbids a `matrix` that shears, and engines differ in what they make of one."""
    sheared = graph.having("matrix")
    sheared[sheared] = transforms.shear(graph.local[sheared]) > VISIBLE_SHEAR
    return sheared


def _materials_in_use(graph: Graph, own_mesh: Array, options: Options) -> Array:
    """The materials that something other than the picture depends on."""
    document = graph.document
    materials = document.items("materials")
    primitives = document.primitives
    find = document.find
    switched = list(compress(primitives.items, graph.has_variants))
    used = [
        *primitives.material[graph.draw_primitive[np.isin(own_mesh, UNTOUCHED)[graph.draw_node]]].tolist(),
        *carrying_data(materials, options.addon_keys),
        *pointed_at(find, "materials"),
        *(primitive.get("material", -1) for primitive in switched),
        *Finder(switched)(f"*.extensions.{ext.VARIANTS}.mappings.*.material"),
        *find(f"materials.*.extensions.{ext.LOD}.ids.*"),
        *(index for index, material in enumerate(materials) if ext.extension(material, ext.LOD)),
    ]
    return mask(len(materials) + 1, used)[:-1]
