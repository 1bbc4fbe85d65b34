"""The order of the checks."""

from collections.abc import Iterator
from contextlib import contextmanager

import msgspec
import numpy as np

from ..errors import MeshbakeError
from ..gltf.document import Document
from ..support.arrays import Array, totals
from .accounting import Geometry
from .geometry.comparer import BAKED, ROUNDING, SOURCE, Comparer, Labels, PositionTolerance
from .look.texels import Texels
from .lossy.allowed_losses import AllowedLosses
from .lossy.blob_shadows import find_discs
from .lossy.claims import excessive_claims
from .lossy.lite_materials import with_lite_materials
from .nodes.pairs import NodePairs
from .nodes.poses import trials
from .nodes.root_data import content_differences
from .reading.compared_file import ComparedFile, Elements
from .reading.materials import Textures
from .reading.parts import Parts
from .rules import Rules
from .verdict import Checked, Difference, LeftOut, Tolerances, Verdict

MOST_DIFFERENCES = 50


def compare(source: Document, baked: Document) -> Verdict:
    textures = Textures()
    with _in_baked_file():
        rules = Rules(baked)
    source, baked = with_lite_materials(source, baked, rules)
    ours = ComparedFile(source, textures, rules, apply_rules=True)
    with _in_baked_file():
        theirs = ComparedFile(baked, textures, rules, apply_rules=False)
    kinds = [(Elements(ours, corners), Elements(theirs, corners)) for corners in (3, 2, 1)]
    parts = Parts([pair[SOURCE] for pair in kinds])
    found = excessive_claims(rules, parts)
    claimed = rules.error_bound + rules.allowed.extra_tolerance.get("position", 0)
    error_bound = 0 if found else claimed  # a large one would make one crowd of all vertices
    slack = PositionTolerance(ours, parts.mesh_boxes, error_bound)
    allowances = AllowedLosses(parts, theirs, rules)
    is_disc = np.zeros(len(kinds[0][BAKED]), bool)
    may_stop_casting = allowances.tiny_casters()
    if rules.allowed.blob_patterns:
        is_disc, has_disc = find_discs(parts, allowances.blob_casters(), kinds[0][BAKED], slack.at_rest.max(initial=0))
        may_stop_casting = may_stop_casting | has_disc
    rest = ours.tree.rest, theirs.tree.rest
    labels = Labels(ours, theirs, may_stop_casting)
    texels = Texels(textures)
    landmarks = NodePairs(ours, theirs, rules)
    node_slack = ROUNDING * slack.reach

    found += content_differences(source, baked, rules) + landmarks.differences()
    found += landmarks.displaced(rest, node_slack, "")
    comparers = [Comparer(pair, rest, labels, slack, rules, texels) for pair in kinds if any(map(len, pair))]
    geometry = Geometry(comparers, parts, allowances, is_disc)
    found += geometry.differences

    poses, failed = 1, set()
    for trial in trials(ours, theirs, landmarks, stride=slack.reach / 4 + 1000 * error_bound):
        if trial.series not in failed and len(found) <= MOST_DIFFERENCES:
            poses += 1
            new = geometry.in_pose(trial)
            known = {difference.node for difference in found + new}
            new += [d for d in landmarks.displaced(trial.poses, node_slack, trial.when) if d.node not in known]
            found += new
            failed |= {trial.series} if new else set()

    compared = ~geometry.absent & ~geometry.unseen
    checked = Checked(
        scenes=len(source.items("scenes")),
        **_elements(ours, compared),
        simplified_triangles=_elements(ours, compared & allowances.simplified)["triangles"],
        nodes=len(landmarks.due),
        moved_nodes=int(landmarks.movable.sum()),
        clips=len(ours.clips.tracks),
        poses=poses,
    )
    if len(found) > MOST_DIFFERENCES:
        found[MOST_DIFFERENCES:] = [Difference(f"and at least {len(found) - MOST_DIFFERENCES:,} more", "more")]
    unseen = _elements(ours, geometry.unseen)["triangles"]
    waived = {"simplify": [f"{unseen:,} triangles that are scaled to nothing at rest"]} if unseen else {}
    return Verdict(
        same=not found,
        differences=found,
        recorded=rules.recorded,
        checked=checked,
        left_out=LeftOut(parts=parts.count(geometry.absent), **_elements(ours, geometry.absent)),
        tolerances=_tolerances(rules, slack, geometry),
        lossy=msgspec.to_builtins(rules.lossy),
        waived=waived,
        loosened=rules.allowed.loosened(),
    )


def _elements(side: ComparedFile, draws: Array) -> dict[str, int]:
    counts = side.document.primitives.elements[side.draws.primitive[draws]]
    _, points, lines, triangles = totals(side.draws.corners[draws], counts, 4).tolist()
    return {"triangles": triangles, "lines": lines, "points": points}


def _tolerances(rules: Rules, slack: PositionTolerance, geometry: Geometry) -> Tolerances:
    positions = slack.at_rest if len(slack.at_rest) else np.zeros(1)
    return msgspec.structs.replace(
        rules.tolerances,
        least_position=float(positions.min()),
        most_position=float(positions.max()),
        error_bound=rules.error_bound,
        simplified=geometry.simplified.error if geometry.simplified else 0,
    )


@contextmanager
def _in_baked_file() -> Iterator[None]:
    """The caller names the source in an error, so one from the other file has to say so."""
    try:
        yield
    except MeshbakeError as error:
        raise MeshbakeError(f"in its baked file, {error}") from None
