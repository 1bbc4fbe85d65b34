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

MOST_CONTRIBUTORS = 3  # that a failure names, so that they fit on a line or two
NUMBERING = "0123456789._- "  # what exporters add to a name to tell copies apart

Share = tuple[str, float]  # a name, and how much of the figure is its own


def contributors(drawn: DrawnParts, figure: str, frame: Frame) -> list[Cost]:
    """The largest contributors to one of a scene's figures."""
    return largest_shares(_shares(drawn, figure, frame))


def largest_shares(shares: Iterable[Share]) -> list[Cost]:
    largest = nlargest(MOST_CONTRIBUTORS, shares, key=lambda share: share[1])
    return [Cost(name, round(amount)) for name, amount in largest if amount]


def _shares(drawn: DrawnParts, figure: str, frame: Frame) -> list[Share]:
    match figure:
        case "largest_primitive":
            by_size = np.argsort(-drawn.stored_vertices, kind="stable")
            largest = by_size[:MOST_CONTRIBUTORS].tolist()
            return [(_part_name(drawn, row), drawn.stored_vertices[row]) for row in largest]
        case "largest_texture":
            return [(_image_name(drawn, index), max(image_size(data))) for index, data in drawn.images.items()]
        case "gpu_bytes":
            images = [(_image_name(drawn, index), texture_bytes(data)) for index, data in drawn.images.items()]
            return images + _by_node_name(drawn, _geometry_bytes(drawn))
        case "file_bytes":
            return _shares_of_file(drawn)
    of_parts = {
        "draws": drawn.calls(),
        "shadow_draws": drawn.casts,
        "frame_draws": drawn.calls() + frame.shadow_passes * drawn.casts,
        "triangles": drawn.triangles,
        "materials": mask(len(drawn.node), group(drawn.material).first),
    }
    return _by_node_name(drawn, of_parts[figure])


def _shares_of_file(drawn: DrawnParts) -> list[Share]:
    """Compressed geometry is smaller in the file than on the GPU, so it is scaled to what the images leave."""
    images: list[Share] = [(_image_name(drawn, index), len(data)) for index, data in drawn.images.items()]
    image_bytes = sum(size for _, size in images)
    other_bytes = max(drawn.graph.document.file_bytes - image_bytes, 0)
    geometry = _geometry_bytes(drawn)
    compression = min(other_bytes / max(geometry.sum(), 1), 1)
    return images + _by_node_name(drawn, geometry * compression)


def _by_node_name(drawn: DrawnParts, amounts: Array) -> list[Share]:
    """Adds up the amounts of the parts. Nodes whose names differ only in their numbers count together."""
    graph = drawn.graph
    of_node = np.bincount(drawn.node, amounts).tolist()
    nodes, first_rows = np.unique(drawn.node, return_index=True)
    sums = Counter[str]()
    node_counts = Counter[str]()
    lone_names = dict[str, str]()
    for node, row in zip(nodes.tolist(), first_rows.tolist(), strict=True):
        stem = graph.names[node].rstrip(NUMBERING)
        if stem == "batch":  # the batches of a bake have nothing in common
            stem = _part_name(drawn, row)
        lone_names[stem] = stem if stem.startswith("batch_") else graph.label(node)
        sums[stem] += of_node[node]
        node_counts[stem] += 1

    def name(stem: str) -> str:
        return f"{stem}* ({node_counts[stem]:,} nodes)" if node_counts[stem] > 1 else lone_names[stem]

    return [(name(stem), amount) for stem, amount in sums.items()]


def _part_name(drawn: DrawnParts, row: int) -> str:
    """The name of a batch says little, so its material's stands beside it."""
    name = drawn.graph.label(drawn.node[row])
    material = drawn.material_name(row)
    return f"{name} ({material})" if material and name.startswith("batch_") else name


def _image_name(drawn: DrawnParts, index: int) -> str:
    name = drawn.graph.document.json["images"][index].get("name")
    return f"image {name}" if name else f"images[{index}]"


def _geometry_bytes(drawn: DrawnParts) -> Array:
    """The GPU bytes of each part. Parts that share a primitive share its cost."""
    primitives = drawn.graph.document.primitives
    of_primitive = lookup(drawn.accessor_bytes, primitives.indices, 0)
    for attribute_set in primitives.attribute_sets:
        of_primitive[attribute_set.primitives] += drawn.accessor_bytes[attribute_set.accessors].sum(axis=1)
    users = np.bincount(drawn.primitive)[drawn.primitive]
    of_part = of_primitive[drawn.primitive] / users
    # An accessor that several primitives share was counted for each of them.
    counted = of_primitive[distinct(drawn.primitive)].sum()
    of_part *= drawn.accessor_bytes.sum() / max(counted, 1)
    return np.asarray(of_part + drawn.instance_bytes)
