"""Says in words why elements were left without a partner."""

from typing import Any, NamedTuple

import numpy as np

from ..support.arrays import Array, group
from .compared_file import Elements
from .judge import BAKED, SOURCE, Judge
from .values import first_change
from .verdict import Difference
from .vertex_errors import apart

NOUNS = {1: "point", 2: "line", 3: "triangle"}
MOST_LISTED = 20
CANDIDATES = 16


class Finding(NamedTuple):
    what: str
    text: str
    amount: float | None = None


def explain(judge: Judge, lost: Array, strays: Array, when: str) -> list[Difference]:
    """Why source elements are `lost`. `strays` are the baked elements that they may have turned into."""
    if not len(lost):
        return []
    found = []
    source = judge.elements[SOURCE]
    nodes = _by_node(source, lost)
    spare = judge.centres(BAKED, strays)
    for node, element, count in nodes[:MOST_LISTED]:
        finding = Finding("missing", "missing from the baked file")
        if len(strays):
            finding = _cause(judge, element, strays[_nearest(spare, judge.centres(SOURCE, np.array([element]))[0])])
        message = f"{source.side.describe(node)}, {_counted(count, source.corners)}{when}: {finding.text}"
        found.append(Difference(message, finding.what, node, finding.amount))
    if len(nodes) > MOST_LISTED:
        found.append(Difference(f"{NOUNS[source.corners]}s of {len(nodes) - MOST_LISTED:,} more nodes differ", "more"))
    return found


def added_differences(judge: Judge, added: Array, absent: Array) -> list[Difference]:
    """`absent` marks the draws of the source that count as left out."""
    if not len(added):
        return []
    (source, baked) = judge.elements
    found = []
    places = judge.centres(SOURCE, np.arange(len(source)))
    for node, element, count in _by_node(baked, added)[:MOST_LISTED]:
        message = f"baked {baked.side.describe(node)}, {_counted(count, baked.corners)}: not in the source"
        near = None
        if len(source):
            draw = source.draw[_nearest(places, judge.centres(BAKED, np.array([element]))[0])[0]]
            near = int(source.side.draws.node[draw])
            message += f", or drawn twice; the nearest there is {source.side.describe(near)}"
            message += ", which may be left out only as a whole" if absent[draw] else ""
        found.append(Difference(message, "added", near))
    return found


def _by_node(elements: Elements, ids: Array) -> list[tuple[int, int, int]]:
    """Each node that has such elements, its first, and their number."""
    node = elements.side.draws.node[elements.draw[ids]]
    groups, first = group(node)
    return list(zip(node[first].tolist(), ids[first].tolist(), np.bincount(groups).tolist(), strict=True))


def _counted(count: int, corners: int) -> str:
    return f"{count:,} {NOUNS[corners]}{'s' * (count != 1)}"


def _nearest(points: Array, point: Array) -> Array:
    distance = apart(points, point[None])
    few = np.argpartition(distance, min(CANDIDATES, len(points)) - 1)[:CANDIDATES]
    return few[np.argsort(distance[few])]


def _cause(judge: Judge, element: int, candidates: Array) -> Finding:
    """What sets an element apart from the most like of the unpaired ones near it."""
    rows = np.arange(len(candidates))
    ours = judge.corners(SOURCE, np.full(len(rows), element))
    theirs = judge.corners(BAKED, candidates)
    allowed = float(judge.allowed(np.array([element]))[0])
    turns = range(ours.vertex.shape[1])
    accounts = []
    least = np.inf
    reversed_least = np.inf
    for lined_up in (theirs.pick(rows, turn) for turn in turns):
        distance = apart(ours.position, lined_up.position)
        least = min(least, distance.min())
        reversed_least = min(reversed_least, apart(ours.position, lined_up.position[:, ::-1]).min())
        gaps = list(judge.gaps(ours, lined_up))
        for row in np.flatnonzero(distance <= allowed):
            measured = [(gap.what, gap.amount[row], np.broadcast_to(gap.allowed, len(rows))[row]) for gap in gaps]
            account = _relabelled(judge, ours.draw[row], theirs.draw[row])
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


def _relabelled(judge: Judge, ours: int, theirs: int) -> list[Finding]:
    found = []
    for name, column in judge.labels.columns[SOURCE].items():
        values: list[Any] = [column[ours].item(), judge.labels.columns[BAKED][name][theirs].item()]
        if values[0] == values[1]:
            continue
        if name == "material":
            sides = zip((elements.side for elements in judge.elements), (ours, theirs), strict=True)
            values = [side.surfaces.settings[side.surface[draw]] for side, draw in sides]
        found.append(Finding(name, first_change({name: values[0]}, {name: values[1]})))
    return found
