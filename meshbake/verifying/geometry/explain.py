"""Says in words why elements were left without a partner."""

from typing import Any, NamedTuple

import numpy as np

from ...support.arrays import Array, group
from ..json_values import first_change
from ..look.attributes import max_difference
from ..reading.compared_file import Elements
from ..verdict import Difference
from .comparer import BAKED, SOURCE, Comparer

NOUNS = {1: "point", 2: "line", 3: "triangle"}
MOST_LISTED = 20
CANDIDATES = 16


class Finding(NamedTuple):
    what: str
    text: str
    amount: float | None = None


def explain(comparer: Comparer, lost: Array, strays: Array, when: str) -> list[Difference]:
    """Why source elements are `lost`. `strays` are the baked elements that they may have turned into."""
    if not len(lost):
        return []
    found = []
    source = comparer.elements[SOURCE]
    nodes = _by_node(source, lost)
    spare = comparer.centres(BAKED, strays)
    for node, element, count in nodes[:MOST_LISTED]:
        finding = Finding("missing", "missing from the baked file")
        if len(strays):
            finding = _cause(
                comparer, element, strays[_nearest(spare, comparer.centres(SOURCE, np.array([element]))[0])]
            )
        message = f"{source.file.describe(node)}, {_counted(count, source.corners)}{when}: {finding.text}"
        found.append(Difference(message, finding.what, node, finding.amount))
    if len(nodes) > MOST_LISTED:
        found.append(Difference(f"{NOUNS[source.corners]}s of {len(nodes) - MOST_LISTED:,} more nodes differ", "more"))
    return found


def added_differences(comparer: Comparer, added: Array, absent: Array) -> list[Difference]:
    """`absent` marks the draws of the source that count as left out."""
    if not len(added):
        return []
    (source, baked) = comparer.elements
    found = []
    places = comparer.centres(SOURCE, np.arange(len(source)))
    for node, element, count in _by_node(baked, added)[:MOST_LISTED]:
        message = f"baked {baked.file.describe(node)}, {_counted(count, baked.corners)}: not in the source"
        near = None
        if len(source):
            draw = source.draw[_nearest(places, comparer.centres(BAKED, np.array([element]))[0])[0]]
            near = int(source.file.draws.node[draw])
            message += f", or drawn twice; the nearest there is {source.file.describe(near)}"
            message += ", which may be left out only as a whole" if absent[draw] else ""
        found.append(Difference(message, "added", near))
    return found


def _by_node(elements: Elements, ids: Array) -> list[tuple[int, int, int]]:
    """Each node that has such elements, its first, and their number."""
    node = elements.file.draws.node[elements.draw[ids]]
    groups, first = group(node)
    return list(zip(node[first].tolist(), ids[first].tolist(), np.bincount(groups).tolist(), strict=True))


def _counted(count: int, corners: int) -> str:
    return f"{count:,} {NOUNS[corners]}{'s' * (count != 1)}"


def _nearest(points: Array, point: Array) -> Array:
    distance = max_difference(points, point[None])
    few = np.argpartition(distance, min(CANDIDATES, len(points)) - 1)[:CANDIDATES]
    return few[np.argsort(distance[few])]


def _cause(comparer: Comparer, element: int, candidates: Array) -> Finding:
    """What sets an element apart from the most like of the unpaired ones near it."""
    rows = np.arange(len(candidates))
    ours = comparer.corners(SOURCE, np.full(len(rows), element))
    theirs = comparer.corners(BAKED, candidates)
    allowed = float(comparer.allowed(np.array([element]))[0])
    turns = range(ours.vertex.shape[1])
    accounts = []
    least = np.inf
    reversed_least = np.inf
    for lined_up in (theirs.pick(rows, turn) for turn in turns):
        distance = max_difference(ours.position, lined_up.position)
        least = min(least, distance.min())
        reversed_least = min(reversed_least, max_difference(ours.position, lined_up.position[:, ::-1]).min())
        gaps = list(comparer.gaps(ours, lined_up))
        for row in np.flatnonzero(distance <= allowed):
            measured = [(gap.what, gap.amount[row], np.broadcast_to(gap.allowed, len(rows))[row]) for gap in gaps]
            account = _relabelled(comparer, ours.draw[row], theirs.draw[row])
            accounts.append(account + [_measured(*gap) for gap in measured if not gap[1] <= gap[2]])
    if accounts:
        account = min(accounts, key=len) or [Finding("crowd", "too many others lie within the tolerance to pair it")]
        return account[0]._replace(text="; ".join(finding.text for finding in account[:3]))
    if reversed_least <= allowed:
        return Finding("facing", "facing the other way")
    return _measured("position", least, allowed)


def _measured(what: str, amount: float, allowed: float) -> Finding:
    if not np.isfinite(amount):
        return Finding(what, f"{what} differs")
    return Finding(what, f"{what} differs by {amount:.3g} (tolerance {allowed:.2g})", float(amount))


def _relabelled(comparer: Comparer, ours: int, theirs: int) -> list[Finding]:
    found = []
    for name, column in comparer.labels.columns[SOURCE].items():
        values: list[Any] = [column[ours].item(), comparer.labels.columns[BAKED][name][theirs].item()]
        if values[0] == values[1]:
            continue
        if name == "material":
            sides = zip((elements.file for elements in comparer.elements), (ours, theirs), strict=True)
            values = [side.surfaces.settings[side.surface[draw]] for side, draw in sides]
        found.append(Finding(name, first_change({name: values[0]}, {name: values[1]})))
    return found
