"""Stores the baked document in its codec."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..gltf.append import VERTICES, add_accessor
from ..gltf.document import Document
from ..gltf.extensions import EXT_MESHOPT, KHR_MESHOPT, QUANTIZATION, required
from ..gltf.formats import SHORT, VEC3, Format
from ..gltf.primitives import TRIANGLES
from ..gltf.prune import Pruner
from ..gltf.quantization import grid_of
from ..gltf.repack import repack
from ..plan.planner import BatchKind, Plan
from ..scene import transforms
from ..scene.extents import world_matrices
from ..scene.reasons import Reason
from ..scene.table import Scene
from ..support.arrays import Array, ints, members
from .document import Baked
from .meshes import is_in_file_anyway


class Packed(NamedTuple):
    document: Document  # as it is written
    counted: Document  # whose accessors describe what an engine gets from that
    origins: dict[int, Callable[[], Array]]  # by batch, where its triangles were reordered: their numbers before


def pack(scene: Scene, plan: Plan, baked: Baked) -> Packed:
    if scene.codec == "draco":
        return _with_draco(scene, plan, baked)
    if scene.codec == "meshopt":
        from ..codecs.meshopt import encode_meshopt, join_small_views

        document = baked.document if scene.keeps.unknown_extensions else join_small_views(baked.document)
        # Never inherited: every loader that reads the KHR extension reads the EXT one, and many read only that.
        extension = KHR_MESHOPT if scene.options.compress == "meshopt-khr" else EXT_MESHOPT
        return Packed(encode_meshopt(document, extension), baked.document, {})
    document = _with_short_positions(scene, plan, baked) if scene.codec == "quantize" else baked.document
    return Packed(document, document, {})


def _held_primitives(baked: Baked) -> Array:
    """The output primitive of each batch."""
    mesh = ints(baked.document.json["nodes"][node]["mesh"] for node in baked.holders[:, 0].tolist())
    return np.asarray(baked.document.primitives.first_in_mesh[mesh] + baked.holders[:, 1])


def _with_draco(scene: Scene, plan: Plan, baked: Baked) -> Packed:
    from ..codecs.draco import Job, Stream, encode_draco

    draws = scene.draws
    source = scene.graph.document
    primitives = baked.document.primitives
    held = _held_primitives(baked)
    lead = plan.first_rows
    is_exact = np.minimum.reduceat(draws.tolerance[plan.rows], plan.starts) == 0
    # Blending shows the order of triangles, and unused vertices hold the bounds of skins.
    keeps_order = scene.traits.blended[draws.material[lead]] | (draws.rig[lead] >= 0)
    keeps_order |= np.isin(draws.reason[lead], (Reason.SKINNED, Reason.VARIANTS))
    is_stretched = np.logical_or.reduceat(transforms.is_stretched(world_matrices(scene))[plan.rows], plan.starts)
    is_stretched &= (plan.kind != BatchKind.MERGED) | (draws.anchor[lead] >= 0)
    is_source = (draws.geometry[lead] < 0) | is_in_file_anyway(scene, plan)
    jobs = dict[int, Job]()
    streams = dict[int, Stream]()
    for batch in np.flatnonzero((primitives.mode[held] == TRIANGLES) & (primitives.indices[held] >= 0)).tolist():
        index = int(held[batch])
        position = int(source.primitives.position[draws.primitive[lead[batch]]])
        if is_source[batch] and position in source.draco:
            streams[index] = source.draco[position]
        elif not (is_source[batch] or is_exact[batch] or primitives.morphed[index]):
            job = Job(bool(keeps_order[batch]), bool(is_stretched[batch]))
            jobs[index] = Job(*map(max, job, jobs.get(index, job)))
    document, origins = encode_draco(baked.document, jobs, streams, bool(scene.keeps.unknown_extensions))
    return Packed(document, document, {batch: origins[i] for batch, i in enumerate(held.tolist()) if i in origins})


def _with_short_positions(scene: Scene, plan: Plan, baked: Baked) -> Document:
    """Where a merged mesh has a node of its own to scale it back, and 16 bits span it."""
    document = baked.document
    draws = scene.draws
    lead = plan.first_rows
    draft = document.draft()
    position = document.primitives.position[_held_primitives(baked)]
    is_free = (plan.kind == BatchKind.MERGED) & (baked.holders[:, 0] >= baked.survives.sum()) & (draws.rig[lead] < 0)
    is_free &= ~scene.traits.volume[draws.material[lead]] & (draws.tolerance[lead] > 0)
    untouched = np.ones(len(document.accessors.items), bool)
    for accessor, batches in members(position):
        points = document.accessors.read(accessor)
        if not is_free[batches].all() or document.accessors.format(accessor) != VEC3:
            continue
        step = grid_of(points)
        centre = np.rint((points.min(axis=0).astype(np.float64) + points.max(axis=0)) / 2 / step) * step
        if np.abs(whole := (points - centre) / step).max() > 0x7FFF:
            continue
        add_accessor(draft, whole, Format(SHORT, "VEC3"), VERTICES, bounded=True)
        draft.json["accessors"][accessor] = draft.json["accessors"].pop()
        untouched[accessor] = False
        for index in baked.holders[batches, 0].tolist():
            node = draft.json["nodes"][index]
            scale = np.array(node.get("scale", (1, 1, 1)))
            place = {
                "translation": (node.get("translation", 0) + scale * centre).tolist(),
                "scale": (scale * step).tolist(),
            }
            draft.json["nodes"][index] = node | place
    if untouched.all():
        return document
    draft.json |= required(draft.json, QUANTIZATION)
    pruner = Pruner(draft)
    if not scene.keeps.unknown_extensions:
        repack(draft, document, np.flatnonzero(untouched))
        pruner.remove("bufferViews")
    return pruner.finish()
