"""Decides which nodes and materials must survive the bake, and how."""

import re
from fnmatch import translate
from itertools import compress
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from ..errors import MeshbakeError
from ..gltf.extensions import LIGHTS, LOD, SINGLE_ROOT, VARIANTS, VISIBILITY, extension
from ..gltf.record import Kept
from ..gltf.references import Finder, pointed_at
from ..scene import transforms
from ..scene.graph import Graph
from ..scene.keeps import CodeUses, Keeps
from ..scene.patterns import Matcher
from ..scene.reasons import KEEPING, UNTOUCHED, Reason
from ..scene.three_names import earlier_namesakes, name_rivals
from ..settings.options import Options
from ..support.arrays import Array, first_that_holds, lookup, mask, with_ancestors
from .code.uses import find_code_uses
from .extension_targets import find_extension_targets
from .game_data import KEEP_KEY, NEVER_DROPPED, carrying_data, unknown_extension_uses
from .godot_suffixes import COPY_NUMBER, blended_on_import, converted_materials, converted_nodes
from .groups import find_members, form_groups, plain_members
from .references_in_extras import find_named_in_extras

VISIBLE_SHEAR = 1e-3  # a millimetre in a metre
DIGITS = "0123456789"


class Requests(NamedTuple):
    """Masks of what is kept by name: by the options, the game's code, the file's extras, or an earlier bake."""

    nodes: Array
    trees: Array  # nodes that are kept with all below them
    materials: Array


def decide_keeps(graph: Graph, matcher: Matcher, options: Options, earlier: Kept, file_name: str) -> Keeps:
    """`earlier` is what a previous bake of this file kept, which the game still relies on."""
    materials = graph.document.items("materials")
    in_code = find_code_uses(graph, matcher, options, file_name)
    asked = _requests(graph, matcher, options, earlier)
    unknown_uses = unknown_extension_uses(graph.document.json)
    pointed = find_extension_targets(graph, matcher, unknown_uses)
    members = find_members(graph, matcher, options, in_code)
    earlier_batches = matcher.nodes.exactly(earlier.groups) if earlier.groups else []

    merging = plain_members(graph, members)
    while True:  # a member that must survive stays whole, since an empty of its name would mislead the game
        requests = _with_lookups(graph, asked, in_code, earlier_batches, merging)
        has_data = _nodes_carrying_data(graph, options, merging) | pointed.nodes
        own_mesh = _reasons_for_own_mesh(graph, options, requests, has_data, members.all & ~merging, file_name)
        anchor = _reasons_for_anchor(graph, own_mesh)
        pinned = _pinned(graph, anchor)
        if not np.any(merging & pinned):
            break
        merging &= ~pinned

    # The game may change or replace a group's material, so no colour moves into its vertices, and no UV into an atlas.
    in_use = _materials_in_use(graph, np.isin(own_mesh, UNTOUCHED) | merging, options)
    return Keeps(
        own_mesh=own_mesh,
        anchor=anchor,
        pinned=pinned,
        materials=requests.materials | in_use | pointed.materials | converted_materials(materials),
        blended_on_import=blended_on_import(materials, options),
        requested=_names_of(graph, requests),
        unknown_extensions=sorted({name for name, _ in unknown_uses}),
        pointed=pointed,
        in_code=in_code,
        groups=form_groups(graph, members, merging, earlier_batches),
    )


def _requests(graph: Graph, matcher: Matcher, options: Options, earlier: Kept) -> Requests:
    """Those that no group overrules."""
    nodes = matcher.find_nodes("keep", options.keep)
    trees = matcher.find_nodes("keep_tree", options.keep_tree)
    materials = matcher.find_materials("keep_material", options.keep_material)
    if earlier != Kept():  # otherwise the names need not be indexed
        nodes[matcher.nodes.exactly(earlier.nodes)] = True
        trees[matcher.nodes.exactly(earlier.trees)] = True
        materials[matcher.materials.exactly(earlier.materials)] = True
    in_extras = find_named_in_extras(graph, matcher, options.addon_keys)
    nodes[in_extras.nodes] = True
    materials[in_extras.materials] = True
    return Requests(nodes, trees, materials)


def _with_lookups(
    graph: Graph, asked: Requests, in_code: CodeUses, earlier_batches: list[int], merging: Array
) -> Requests:
    """With what the game looks up., but for the members that merge."""
    looked_up = mask(graph.size, [*in_code.nodes, *earlier_batches])
    walked = mask(graph.size, list(in_code.trees))
    holds_members = walked & with_ancestors(graph.parent, merging)
    looked_up |= graph.below(holds_members)  # the rest of such a tree is kept node by node
    nodes = asked.nodes | (looked_up & ~merging)
    trees = asked.trees | (walked & ~holds_members)
    materials = asked.materials | mask(len(asked.materials), list(in_code.materials))
    nodes[name_rivals(graph, np.flatnonzero(nodes).tolist())] = True
    return Requests(nodes, trees, materials)


def _names_of(graph: Graph, requests: Requests) -> Kept:
    def chosen(names: list[str], is_chosen: Array) -> list[str]:
        return sorted({names[index] for index in np.flatnonzero(is_chosen).tolist()} - {""})

    material_names = [material.get("name", "") for material in graph.document.items("materials")]
    return Kept(
        chosen(graph.names, requests.nodes),
        chosen(graph.names, requests.trees),
        chosen(material_names, requests.materials),
    )


def _reasons_for_own_mesh(
    graph: Graph, options: Options, requests: Requests, has_data: Array, unmerged_members: Array, file_name: str
) -> Array:
    """For each node, why its mesh must stay on it."""
    marks = _keep_marks(graph)
    marked_nodes = mask(graph.size, [node for node, mark in marks.items() if mark == "keep"])
    marked_trees = mask(graph.size, [node for node, mark in marks.items() if mark == "keep-tree"])
    is_lower_lod = graph.referenced_by(f"nodes.*.extensions.{LOD}.ids.*")
    in_no_scene = graph.scene_set == 0
    is_collider = are_collider_names(graph.names, options) | converted_nodes(graph, options)
    if are_collider_names([PurePath(file_name).stem], options)[0]:
        is_collider |= graph.mesh >= 0
    return first_that_holds(
        (Reason.UNUSED, in_no_scene & ~graph.below(is_lower_lod)),
        (Reason.KEPT_TREE, graph.below(requests.trees | marked_trees)),
        (Reason.KEPT, requests.nodes | marked_nodes),
        (Reason.COLLIDER, is_collider),
        (Reason.GAME_DATA, has_data),
        (Reason.KEPT, unmerged_members),
        (Reason.LOD, graph.with_extension(LOD) | is_lower_lod | in_no_scene),
        (Reason.MORPHED, np.isin(graph.mesh, pointed_at(graph.document.find, "meshes"))),
    )


def _reasons_for_anchor(graph: Graph, own_mesh: Array) -> Array:
    """For each node, why what is below it must not merge with what is outside it."""
    moves = graph.is_animated | graph.referenced_by("skins.*.joints.*")
    moves[pointed_at(graph.document.find, "nodes")] = True
    needs_single_root = SINGLE_ROOT in graph.document.json.get("extensionsUsed", ())
    return first_that_holds(
        (Reason.ANIMATED, moves),
        (Reason.UNDER_KEPT, np.isin(own_mesh, KEEPING)),
        (Reason.TOGGLED, graph.with_extension(VISIBILITY) | (own_mesh != Reason.NONE)),
        (Reason.CAMERA, graph.having("camera")),
        (Reason.SHEARED, _is_sheared(graph)),
        (Reason.SCENES, (np.arange(graph.size) == 0) & needs_single_root),
    )


def _pinned(graph: Graph, anchor: Array) -> Array:
    """The nodes that survive even if no mesh stays on them."""
    has_children = mask(graph.size, graph.parent[graph.parent >= 0])
    is_marker = (graph.mesh < 0) & ~has_children  # such as a spawn point
    pinned: Array = (anchor != Reason.NONE) | is_marker
    pinned |= graph.with_extension(LIGHTS) | graph.referenced_by("skins.*.skeleton")
    surviving = np.flatnonzero(with_ancestors(graph.parent, pinned)).tolist()
    pinned[earlier_namesakes(graph, surviving)] = True
    return pinned


def _keep_marks(graph: Graph) -> dict[int, str]:
    """The nodes whose extras say "keep" or "keep-tree"."""
    marks = graph.marks(KEEP_KEY)
    for node, mark in marks.items():
        if mark not in ("keep", "keep-tree"):
            raise MeshbakeError(f'nodes[{node}].extras.{KEEP_KEY}: is {mark!r:.40}. Write "keep" or "keep-tree".')
    return marks


def are_collider_names(names: list[str], options: Options) -> Array:
    """Names are matched in any case, and without the number that a modelling tool adds to a copy."""
    patterns = [translate(pattern) for pattern in options.colliders if pattern]
    if not patterns:
        return np.zeros(len(names), bool)
    matches = re.compile("|".join(patterns), re.IGNORECASE).match
    # Names that differ only in their numbers are tried once, unless a pattern may be about the number.
    number_matters = any(re.search(r"[\d?]|\[!", pattern) for pattern in options.colliders)
    stems = names if number_matters else [name.rstrip(DIGITS) for name in names]
    colliders = {stem for stem in set(stems) if matches(stem) or matches(stem.rstrip(COPY_NUMBER))}
    return np.array([stem in colliders for stem in stems], bool)


def _nodes_carrying_data(graph: Graph, options: Options, merging: Array) -> Array:
    """Those with game data on themselves, their mesh or one of its primitives, beyond what their batch will carry."""
    primitives = graph.document.primitives
    meshes = graph.document.items("meshes")
    mesh_has_data = mask(len(meshes), carrying_data(meshes, options.addon_keys))
    mesh_has_data[primitives.mesh[carrying_data(primitives.items, options.addon_keys)]] = True
    carriers = carrying_data(graph.nodes, options.addon_keys)
    if options.group_data:
        with_other_data = set(carrying_data(graph.nodes, {*options.addon_keys, *options.group_data} - NEVER_DROPPED))
        carriers = [node for node in carriers if node in with_other_data or not merging[node]]
    # three.js moves the first child of a node that has a pivot.
    pivots = graph.marks("pivot").keys() & carriers
    pivoted = [child for node in pivots for child in graph.nodes[node].get("children", ())[:1]]
    has_data: Array = mask(graph.size, carriers + pivoted) | lookup(mesh_has_data, graph.mesh, False)
    return has_data


def _is_sheared(graph: Graph) -> Array:
    """glTF forbids a `matrix` that shears, and engines differ in what they make of one."""
    nodes = np.flatnonzero(graph.having("matrix"))
    return mask(graph.size, nodes[transforms.shear(graph.local[nodes]) > VISIBLE_SHEAR])


def _materials_in_use(graph: Graph, reached_nodes: Array, options: Options) -> Array:
    """The materials that something other than the picture depends on."""
    document = graph.document
    materials = document.items("materials")
    primitives = document.primitives
    reached_primitives = graph.draw_primitive[reached_nodes[graph.draw_node]]
    with_variants = list(compress(primitives.items, graph.has_variants))
    in_use = [
        *primitives.material[reached_primitives].tolist(),
        *carrying_data(materials, options.addon_keys),
        *pointed_at(document.find, "materials"),
        *primitives.material[graph.has_variants].tolist(),
        *Finder(with_variants)(f"*.extensions.{VARIANTS}.mappings.*.material"),
        *document.find(f"materials.*.extensions.{LOD}.ids.*"),
        *(index for index, material in enumerate(materials) if extension(material, LOD)),
    ]
    return mask(len(materials) + 1, in_use)[:-1]  # the last is the default material
