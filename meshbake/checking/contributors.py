"""Which nodes and images make up most of a figure."""

from collections import Counter
from collections.abc import Iterable
from heapq import nlargest

import numpy as np

from ..auditing.counts import DrawnParts, texture_bytes
from ..gltf.images import image_size
from ..settings.budgets import Frame
from ..support.arrays import Array, distinct, group, lookup, mask
from .results import Cost

MOST = 3


def costs(drawn: DrawnParts, figure: str, frame: Frame) -> list[Cost]:
    if figure == "largest_primitive":
        largest = np.argsort(-drawn.stored_vertices, kind="stable")[:MOST].tolist()
        return most((_name(drawn, row), drawn.stored_vertices[row]) for row in largest)
    if figure == "largest_texture":
        return most((_image_name(drawn, index), max(image_size(data))) for index, data in drawn.images.items())
    if figure in ("gpu_bytes", "file_bytes"):
        weigh = texture_bytes if figure == "gpu_bytes" else len
        images = [(_image_name(drawn, index), weigh(data)) for index, data in drawn.images.items()]
        geometry = _geometry_bytes(drawn)
        if figure == "file_bytes":  # compressed geometry is smaller in the file
            rest = drawn.graph.document.file_bytes - sum(size for _, size in images)
            geometry *= min(max(rest, 0) / max(geometry.sum(), 1), 1)
        return most([*images, *_families(drawn, geometry)])
    amounts = {
        "draws": drawn.calls(),
        "shadow_draws": drawn.casts,
        "frame_draws": drawn.calls() + frame.shadow_passes * drawn.casts,
        "triangles": drawn.triangles,
        "materials": mask(len(drawn.node), group(drawn.material).first),
    }
    return most(_families(drawn, amounts[figure]))


def most(amounts: Iterable[tuple[str, float]]) -> list[Cost]:
    return [Cost(name, round(amount)) for name, amount in nlargest(MOST, amounts, key=lambda pair: pair[1]) if amount]


def _families(drawn: DrawnParts, amounts: Array) -> list[tuple[str, float]]:
    """Nodes whose names differ only in their numbers count together."""
    graph = drawn.graph
    sums = Counter[str]()
    sizes = Counter[str]()
    of_node = np.bincount(drawn.node, amounts).tolist()
    names = dict[str, str]()
    for node, row in zip(*(found.tolist() for found in np.unique(drawn.node, return_index=True)), strict=True):
        stem = graph.names[node].rstrip("0123456789._- ")
        stem = _name(drawn, row) if stem == "batch" else stem
        names[stem] = stem if stem.startswith("batch_") else graph.label(node)
        sums[stem] += of_node[node]
        sizes[stem] += 1
    return [(f"{stem}* ({sizes[stem]:,} nodes)" if sizes[stem] > 1 else names[stem], sums[stem]) for stem in sums]


def _name(drawn: DrawnParts, row: int) -> str:
    """The name of a batch says little, so its material's stands beside it."""
    name = drawn.graph.label(drawn.node[row])
    material = drawn.material[row]
    material_name = drawn.graph.document.json["materials"][material].get("name") if material >= 0 else None
    return f"{name} ({material_name})" if material_name and name.startswith("batch_") else name


def _image_name(drawn: DrawnParts, index: int) -> str:
    name = drawn.graph.document.json["images"][index].get("name")
    return f"image {name}" if name else f"images[{index}]"


def _geometry_bytes(drawn: DrawnParts) -> Array:
    """For each part. Parts that share a primitive share its cost."""
    primitives = drawn.graph.document.primitives
    size = lookup(drawn.accessor_bytes, primitives.indices, 0)
    for attribute_set in primitives.attribute_sets:
        size[attribute_set.primitives] += drawn.accessor_bytes[attribute_set.accessors].sum(axis=1)
    shares = size[drawn.primitive] / np.bincount(drawn.primitive)[drawn.primitive]
    shares *= drawn.accessor_bytes.sum() / max(size[distinct(drawn.primitive)].sum(), 1)
    return np.asarray(shares + drawn.instance_bytes)
