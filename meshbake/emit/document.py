"""From a scene and its plan to the output document."""

from collections.abc import Hashable
from typing import NamedTuple

import msgspec
import numpy as np

from ..gltf.document import Document
from ..gltf.extensions import INSTANCING, KNOWN, QUANTIZATION, SINGLE_ROOT, extensions_in
from ..gltf.primitives import geometry_key
from ..gltf.prune import Pruner, referenced
from ..gltf.record import Record, with_record
from ..gltf.repack import misplaced, repack, wide_indices
from ..plan.planner import Plan
from ..scene.reasons import UNTOUCHED
from ..scene.table import Scene
from ..support.arrays import Array
from ..version import VERSION
from .batches import BakeContext
from .engine_fallbacks import for_engine, quantized_accessors
from .geometry import add_geometry
from .instances import add_instances
from .merge import passes_through
from .nodes import NodeBuilder
from .precision import scene_precision


class Baked(NamedTuple):
    document: Document
    survives: Array  # per source node
    holders: Array  # (batches, 2): the output node of each batch, and its primitive there
    face_origins: dict[int, Array]  # by batch, where a batch pass reordered its faces: their numbers before
    error_bound: float
    error: float  # the furthest that rounding moved a vertex


def emit(scene: Scene, plan: Plan) -> Baked:
    source = scene.graph.document
    keep_slots = bool(scene.keeps.unknown_extensions)
    context = BakeContext(scene, plan, scene_precision(scene, plan))
    draft = scene.assets.draft()
    geometry = add_geometry(draft, context)
    instances = add_instances(draft, context)
    nodes = NodeBuilder(draft, scene, plan)
    nodes.build(geometry.primitives, instances.attributes)

    to_narrow = wide_indices(source, _loose_source_primitives(scene, plan))
    if keep_slots:
        document = _with_every_slot(draft, source, to_narrow)
    else:
        document = _without_orphans(draft, source, nodes.survives, to_narrow)
    document = for_engine(document, scene.engine, keep_slots)
    _separate_primitives_with_extras(document)
    _list_extensions(document, source)
    error_bound = float(scene.draws.tolerance[scene.draws.geometry >= 0].max(initial=0))
    _add_record(document, scene, error_bound, nodes.group_names())
    return Baked(
        document=document.draft(),  # without the columns that were worked out before these last changes
        survives=nodes.survives,
        holders=_after_pruning(nodes.holders, nodes.survives),
        face_origins=geometry.face_origins,
        error_bound=error_bound,
        error=max(geometry.error, instances.error),
    )


def _loose_source_primitives(scene: Scene, plan: Plan) -> Array:
    """The source primitives that are written as they were, though nothing says that they must be."""
    rows = plan.first_rows[passes_through(scene, plan)]
    is_loose = ~np.isin(scene.draws.reason[rows], UNTOUCHED)
    return np.asarray(scene.draws.primitive[rows[is_loose]])


def _without_orphans(draft: Document, source: Document, survives: Array, to_narrow: Array) -> Document:
    """Removes only what the bake orphaned: a game may load by index or name what the source did not use."""
    pruner = Pruner(draft)
    pruner.remove("nodes", spared=survives)
    for collection in ("meshes", "materials", "textures", "images", "samplers"):
        pruner.remove(collection, spared=~referenced(source.json, collection, source.find))
    in_use = referenced(draft.json, "accessors")[: len(source.accessors.items)]
    repack(draft, source, np.flatnonzero(in_use), to_narrow)
    pruner.remove("accessors")
    pruner.remove("bufferViews")
    return pruner.finish()


def _with_every_slot(draft: Document, source: Document, to_narrow: Array) -> Document:
    """An unknown extension may point at anything, so nothing is removed."""
    repack(draft, source, np.union1d(misplaced(source), to_narrow), to_narrow)
    return Pruner(draft).finish()


def _after_pruning(holders: Array, survives: Array) -> Array:
    """With the numbers that their nodes have once the other source nodes are gone. New nodes all stay."""
    nodes, slots = holders.T
    stays = np.append(survives, np.ones(nodes.max(initial=0) + 1, bool))
    new_number = np.cumsum(stays) - 1
    return np.column_stack([new_number[nodes], slots])


def _separate_primitives_with_extras(document: Document) -> None:
    """three.js loads primitives with equal accessors as one geometry, which has the extras of the first."""
    primitives = [primitive for mesh in document.items("meshes") for primitive in mesh.get("primitives", ())]
    if not any("extras" in primitive for primitive in primitives):
        return
    first_extras: dict[Hashable, object] = {}
    for primitive in primitives:
        extras = primitive.get("extras")
        if first_extras.setdefault(geometry_key(primitive), extras) == extras:
            continue
        if "indices" in primitive:
            primitive["indices"] = _copy_accessor(document, primitive["indices"])
        elif "POSITION" in primitive["attributes"]:
            primitive["attributes"]["POSITION"] = _copy_accessor(document, primitive["attributes"]["POSITION"])


def _copy_accessor(document: Document, index: int) -> int:
    return document.add("accessors", dict(document.json["accessors"][index]))


def _list_extensions(document: Document, source: Document) -> None:
    json = document.json
    implied = {QUANTIZATION} if quantized_accessors(document) else set()
    # Some extensions say what they have to say by being listed.
    listed = {name for name in source.json.get("extensionsUsed", ()) if name not in KNOWN or name == SINGLE_ROOT}
    used = extensions_in(json) | implied | listed
    required_if_used = {*json.get("extensionsRequired", ()), *implied, INSTANCING}
    json["extensionsUsed"] = sorted(used)
    json["extensionsRequired"] = sorted(required_if_used & used)


def _add_record(document: Document, scene: Scene, error_bound: float, group_names: list[str]) -> None:
    record = Record(
        options=scene.options.recorded(),
        kept=msgspec.structs.replace(scene.keeps.requested, groups=group_names),
        error_bound=error_bound,
        allowances=list(scene.allowances),
    )
    document.json["asset"] = with_record(document.json["asset"], record) | {"generator": f"meshbake {VERSION}"}
