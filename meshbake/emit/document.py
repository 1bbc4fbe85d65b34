"""From a scene and its plan to the output document."""

from typing import NamedTuple

import numpy as np

from ..gltf.document import Document
from ..gltf.extensions import INSTANCING, KNOWN, QUANTIZATION, SINGLE_ROOT, extensions_in
from ..gltf.prune import Pruner, referenced
from ..gltf.record import Record, with_record
from ..gltf.repack import misplaced, repack, wide_indices
from ..plan.planner import Plan
from ..scene.reasons import UNTOUCHED
from ..scene.table import Scene
from ..settings.engines import ENGINES, Engine
from ..support.arrays import Array
from ..version import VERSION
from .engine_fallbacks import dequantize, expand_instancing, needs_rewriting, quantized_accessors
from .meshes import is_in_file_anyway
from .nodes import NodeBuilder


class Baked(NamedTuple):
    document: Document
    survives: Array  # per source node
    holders: Array  # (batches, 2): the output node of each batch, and its primitive there
    error_bound: float
    error: float  # the furthest that rounding moved a vertex


def emit(scene: Scene, plan: Plan) -> Baked:
    draft = scene.assets.draft()
    source = scene.graph.document
    builder = NodeBuilder(draft, scene, plan)
    builder.build()
    keep_slots = bool(scene.keeps.unknown_extensions)
    to_narrow = wide_indices(source, _passed_through(scene, plan))
    document = (
        _in_place(draft, source, to_narrow) if keep_slots else _pruned(draft, source, builder.survives, to_narrow)
    )
    document = for_engine(document, ENGINES[scene.options.engine], keep_slots)
    _part_primitives_with_extras(document)
    _list_extensions(document, source)

    bound = float(scene.draws.tolerance[scene.draws.geometry >= 0].max(initial=0))
    record = Record(
        options=scene.options.recorded(),
        kept=scene.keeps.requested,
        error_bound=bound,
        allowances=list(scene.allowances),
    )
    document.json["asset"] = with_record(document.json["asset"], record)
    document.json["asset"]["generator"] = f"meshbake {VERSION}"

    holders = builder.holders
    holders[:, 0] = np.cumsum(np.append(builder.survives, np.ones(holders.max(initial=0) + 1, bool)))[holders[:, 0]] - 1
    return Baked(document.draft(), builder.survives, holders, bound, builder.rounding.reached)


def _passed_through(scene: Scene, plan: Plan) -> Array:
    """The source primitives that are written as they were, though nothing says that they must be."""
    draws = scene.draws
    lead = plan.first_rows
    is_source = (draws.geometry[lead] < 0) | is_in_file_anyway(scene, plan)
    return np.asarray(draws.primitive[lead[is_source & ~np.isin(draws.reason[lead], UNTOUCHED)]])


def _pruned(draft: Document, source: Document, survives: Array, to_narrow: Array) -> Document:
    """Removes only what the bake orphaned: a game may load by index or name what the source did not use."""
    pruner = Pruner(draft)
    pruner.remove("nodes", survives)
    for collection in ("meshes", "materials", "textures", "images", "samplers"):
        pruner.remove(collection, ~referenced(source.json, collection, source.find))
    in_use = np.flatnonzero(referenced(draft.json, "accessors")[: len(source.accessors.items)])
    repack(draft, source, in_use, to_narrow)
    pruner.remove("accessors")
    pruner.remove("bufferViews")
    return pruner.finish()


def _in_place(draft: Document, source: Document, to_narrow: Array) -> Document:
    repack(draft, source, np.union1d(misplaced(source), to_narrow), to_narrow)
    return Pruner(draft).finish()


def for_engine(document: Document, engine: Engine, keep_slots: bool) -> Document:
    if not needs_rewriting(document, engine):
        return document
    draft = document.draft()
    expand_instancing(draft, document, engine)
    if not engine.quantization:
        dequantize(draft, document)
    pruner = Pruner(draft)
    if not keep_slots:
        pruner.remove("meshes", ~referenced(document.json, "meshes"))
        pruner.remove("accessors")
        pruner.remove("bufferViews")
    return pruner.finish()


def _part_primitives_with_extras(document: Document) -> None:
    """three.js loads primitives with equal accessors as one geometry, which has the extras of the first."""
    primitives = [primitive for mesh in document.items("meshes") for primitive in mesh.get("primitives", ())]
    if not any("extras" in primitive for primitive in primitives):
        return
    extras_of: dict[object, object] = {}
    for primitive in primitives:
        key = primitive.get("indices"), *sorted(primitive["attributes"].items())
        holder, name = (primitive, "indices") if "indices" in primitive else (primitive["attributes"], "POSITION")
        if extras_of.setdefault(key, primitive.get("extras")) != primitive.get("extras") and name in holder:
            holder[name] = document.add("accessors", dict(document.json["accessors"][holder[name]]))


def _list_extensions(document: Document, source: Document) -> None:
    json = document.json
    needed = {QUANTIZATION} if quantized_accessors(document) else set()
    # Some extensions say what they have to say by being listed.
    listed = {name for name in source.json.get("extensionsUsed", ()) if name not in KNOWN or name == SINGLE_ROOT}
    used = extensions_in(json) | needed | listed
    required = {*json.get("extensionsRequired", ()), *needed, INSTANCING}
    json["extensionsUsed"] = sorted(used)
    json["extensionsRequired"] = sorted(required & used)
