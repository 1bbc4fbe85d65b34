"""Says in words why elements were left without a partner."""

from typing import Any, NamedTuple

import numpy as np

from ...support.arrays import Array, group
from ..json_values import first_change
from ..numbers import max_difference
from ..reading.compared_file import BAKED, SOURCE
from ..reading.corners import Corners
from ..reading.elements import Elements
from ..verdict import Difference
from .comparer import Comparer

NOUNS = {1: "point", 2: "line", 3: "triangle"}
MOST_LISTED = 20  # nodes
MOST_CAUSES = 3  # in one message
CANDIDATES = 16  # the nearest unpaired elements, of which the most alike explains a missing one


class Cause(NamedTuple):
    what: str
    text: str
    amount: float | None = None


class NodeElements(NamedTuple):
    """Some elements of one node."""

    node: int
    first: int
    total: int


def explain_missing(comparer: Comparer, missing: Array, unpaired: Array, when: str) -> list[Difference]:
    """Why source elements are `missing`. `unpaired` are the baked elements that they may have turned into."""
    if not len(missing):
        return []
    found = []
    source = comparer.elements[SOURCE]
    by_node = _by_node(source, missing)
    places = comparer.centres(BAKED, unpaired)
    for node, element, total in by_node[:MOST_LISTED]:
        cause = Cause("missing", "missing from the baked file")
        if len(unpaired):
            cause = _cause(comparer, element, unpaired[_nearest(places, comparer.centres(SOURCE, np.array([element])))])
        message = f"{source.file.describe(node)}, {_counted(total, source.corners)}{when}: {cause.text}"
        found.append(Difference(message, cause.what, node, cause.amount))
    if (unlisted := len(by_node) - MOST_LISTED) > 0:
        found.append(Difference(f"{NOUNS[source.corners]}s of {unlisted:,} more nodes differ", "more"))
    return found


def explain_added(comparer: Comparer, added: Array, absent: Array) -> list[Difference]:
    """For baked elements that the source lacks. `absent` marks the draws of the source that count as left out."""
    if not len(added):
        return []
    source, baked = comparer.elements
    found = []
    places = comparer.centres(SOURCE, np.arange(len(source)))
    for node, element, total in _by_node(baked, added)[:MOST_LISTED]:
        message = f"baked {baked.file.describe(node)}, {_counted(total, baked.corners)}: not in the source"
        nearest_node = None
        if len(source):
            nearest = _nearest(places, comparer.centres(BAKED, np.array([element])))
            draw = source.draw[nearest[0]]
            nearest_node = int(source.file.draws.node[draw])
            message += f", or drawn twice; the nearest there is {source.file.describe(nearest_node)}"
            if absent[draw]:
                message += ", which may be left out only as a whole"
        found.append(Difference(message, "added", nearest_node))
    return found


def _by_node(elements: Elements, ids: Array) -> list[NodeElements]:
    node = elements.file.draws.node[elements.draw[ids]]
    nodes = group(node)
    rows = np.column_stack([node[nodes.first], ids[nodes.first], np.bincount(nodes.ids)])
    return [NodeElements(*row) for row in rows.tolist()]


def _counted(count: int, corners: int) -> str:
    return f"{count:,} {NOUNS[corners]}{'s' * (count != 1)}"


def _nearest(points: Array, point: Array) -> Array:
    """The rows of the few points that are nearest to one (1, 3), the nearest first."""
    distance = max_difference(points, point)
    few = np.argpartition(distance, min(CANDIDATES, len(points)) - 1)[:CANDIDATES]
    return few[np.argsort(distance[few])]


def _cause(comparer: Comparer, element: int, candidates: Array) -> Cause:
    """What sets an element apart from the most alike of the unpaired ones near it."""
    rows = np.arange(len(candidates))
    source = comparer.corners(SOURCE, np.full(len(rows), element))
    baked = comparer.corners(BAKED, candidates)
    allowed = float(comparer.allowed(np.array([element]))[0])
    causes_by_candidate = []
    least_distance = np.inf
    least_reversed = np.inf
    for turn in range(source.per_element):
        lined_up = baked.pick(rows, turn)
        distance = max_difference(source.position, lined_up.position)
        least_distance = min(least_distance, distance.min())
        least_reversed = min(least_reversed, max_difference(source.position, lined_up.position[:, ::-1]).min())
        causes_by_candidate += _causes(comparer, source, lined_up, np.flatnonzero(distance <= allowed))
    if not causes_by_candidate:
        if least_reversed <= allowed:
            return Cause("facing", "facing the other way")
        return _measured("position", least_distance, allowed)
    if fewest := min(causes_by_candidate, key=len):
        return fewest[0]._replace(text="; ".join(cause.text for cause in fewest[:MOST_CAUSES]))
    return Cause("crowd", "too many others lie within the tolerance to pair it")


def _causes(comparer: Comparer, source: Corners, baked: Corners, rows: Array) -> list[list[Cause]]:
    """All that differs in each of these pairs, which lie in one place."""
    found = [_changed_labels(comparer, source.draw[row], baked.draw[row]) for row in rows]
    for deviation in comparer.deviations(source, baked):
        allowed = np.broadcast_to(deviation.allowed, len(source))
        for causes, row in zip(found, rows, strict=True):
            if not deviation.amount[row] <= allowed[row]:
                causes.append(_measured(deviation.what, deviation.amount[row], allowed[row]))
    return found


def _measured(what: str, amount: float, allowed: float) -> Cause:
    if not np.isfinite(amount):
        return Cause(what, f"{what} differs")
    return Cause(what, f"{what} differs by {amount:.3g} (tolerance {allowed:.2g})", float(amount))


def _changed_labels(comparer: Comparer, source_draw: int, baked_draw: int) -> list[Cause]:
    properties = comparer.labels.properties

    def shown(side: int, name: str, draw: int) -> Any:
        file = comparer.elements[side].file
        return file.surfaces.settings[file.surface[draw]] if name == "material" else properties[side][name].item(draw)

    return [
        Cause(name, first_change({name: shown(SOURCE, name, source_draw)}, {name: shown(BAKED, name, baked_draw)}))
        for name, values in properties[SOURCE].items()
        if values[source_draw] != properties[BAKED][name][baked_draw]
    ]
