"""KHR_mesh_quantization: narrow attributes that the GPU reads as they are, so a loader needs no decoder."""

from typing import NamedTuple

import numpy as np

from ..gltf.append import replace_attribute
from ..gltf.extensions import QUANTIZATION, require_extension
from ..gltf.formats import SHORT, VEC3, Format
from ..gltf.prune import Pruner
from ..gltf.quantization import grid_of
from ..gltf.repack import repack
from ..gltf.schema import Json
from ..support.arrays import Array, members
from .codec import Codec, Encoded, Encoding

LARGEST_SHORT = 0x7FFF


class ShortPositions(NamedTuple):
    """A point is `centre + step * values`."""

    values: Array
    centre: Array
    step: float


class Quantize(Codec):
    name = "quantize"

    def encode(self, encoding: Encoding) -> Encoded:
        """Positions get 16 bits where those span the mesh, and its node can scale them back."""
        document = encoding.document
        accessors = document.accessors
        batches = encoding.batches()
        may_narrow = batches.may_transform_node & ~batches.is_exact
        draft = document.draft()
        nodes = draft.items("nodes")
        is_unchanged = np.ones(len(accessors.items), bool)
        for accessor, users in members(document.primitives.position[batches.primitive]):
            if not may_narrow[users].all() or accessors.format(accessor) != VEC3:
                continue
            if short := _as_shorts(accessors.read(accessor)):
                replace_attribute(draft, accessor, short.values, Format(SHORT, "VEC3"), bounded=True)
                is_unchanged[accessor] = False
                for node in batches.node[users].tolist():
                    nodes[node] = _scaling_back(nodes[node], short)
        if is_unchanged.all():
            return Encoded(document, document)

        require_extension(draft.json, QUANTIZATION)
        pruner = Pruner(draft)
        if not encoding.keep_slots:
            repack(draft, document, np.flatnonzero(is_unchanged))
            pruner.remove("bufferViews")
        narrowed = pruner.finish()
        return Encoded(narrowed, narrowed)


def _as_shorts(points: Array) -> ShortPositions | None:
    """The points are on a grid already, so this moves none of them."""
    step = grid_of(points)
    middle = (points.min(axis=0).astype(np.float64) + points.max(axis=0)) / 2
    centre = np.rint(middle / step) * step
    values = (points - centre) / step
    if np.abs(values).max() > LARGEST_SHORT:
        return None
    return ShortPositions(values, centre, step)


def _scaling_back(node: Json, short: ShortPositions) -> Json:
    scale = np.array(node.get("scale", (1, 1, 1)))
    translation = node.get("translation", 0) + scale * short.centre
    return node | {"translation": translation.tolist(), "scale": (scale * short.step).tolist()}
