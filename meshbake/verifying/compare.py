"""The order of the checks."""

from collections.abc import Iterator
from contextlib import contextmanager

import msgspec
import numpy as np

from ..errors import MeshbakeError
from ..gltf.document import Document
from ..gltf.extensions import INSTANCING
from ..gltf.record import read_record
from ..support.arrays import Array, totals
from .allowances import Allowances
from .claims import excessive_claims
from .compared_file import Elements, Side
from .contents import content_differences
from .discs import find_discs
from .geometry import Geometry
from .intent import Intent
from .judge import BAKED, ROUNDING, SOURCE, Judge, Labels, Slack
from .landmarks import Landmarks
from .lite import with_lite_materials
from .materials import Textures
from .parts import Parts
from .poses import trials
from .texels import Texels
from .verdict import Checked, Difference, LeftOut, Tolerances, Verdict

MOST_DIFFERENCES = 50


def compare(source: Document, baked: Document) -> Verdict:
    textures = Textures()
    with _in_baked_file():
        intent = Intent(read_record(baked.json), INSTANCING in baked.json.get("extensionsUsed", ()))
    source, baked = with_lite_materials(source, baked, intent)
    ours = Side(source, textures, intent, apply_rules=True)
    with _in_baked_file():
        theirs = Side(baked, textures, intent, apply_rules=False)
    kinds = [(Elements(ours, corners), Elements(theirs, corners)) for corners in (3, 2, 1)]
    parts = Parts([pair[SOURCE] for pair in kinds])
    found = excessive_claims(intent, parts)
    error_bound = 0 if found else intent.error_bound  # a large one would make one crowd of all vertices
    slack = Slack(ours, parts.mesh_boxes, error_bound)
    allowances = Allowances(parts, theirs, intent)
    is_disc = np.zeros(len(kinds[0][BAKED]), bool)
    may_stop_casting = allowances.tiny_casters()
    if intent.options.blob_shadows:
        is_disc, has_disc = find_discs(parts, allowances.blob_tops(), kinds[0][BAKED], slack.at_rest.max(initial=0))
        may_stop_casting = may_stop_casting | has_disc
    rest = ours.tree.rest, theirs.tree.rest
    labels = Labels(ours, theirs, may_stop_casting)
    texels = Texels(textures)
    landmarks = Landmarks(ours, theirs, intent)
    node_slack = ROUNDING * slack.reach

    found += content_differences(source, baked, intent) + landmarks.differences()
    found += landmarks.displaced(rest, node_slack, "")
    judges = [Judge(pair, rest, labels, slack, intent, texels) for pair in kinds if any(map(len, pair))]
    geometry = Geometry(judges, parts, allowances, is_disc)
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
        recorded=intent.recorded,
        checked=checked,
        left_out=LeftOut(parts=parts.count(geometry.absent), **_elements(ours, geometry.absent)),
        tolerances=_tolerances(intent, slack, geometry),
        lossy=msgspec.to_builtins(intent.lossy),
        waived=waived,
    )


def _elements(side: Side, draws: Array) -> dict[str, int]:
    counts = side.document.primitives.elements[side.draws.primitive[draws]]
    _, points, lines, triangles = totals(side.draws.corners[draws], counts, 4).tolist()
    return {"triangles": triangles, "lines": lines, "points": points}


def _tolerances(intent: Intent, slack: Slack, geometry: Geometry) -> Tolerances:
    positions = slack.at_rest if len(slack.at_rest) else np.zeros(1)
    return msgspec.structs.replace(
        intent.tolerances,
        least_position=float(positions.min()),
        most_position=float(positions.max()),
        error_bound=intent.error_bound,
        simplified=geometry.simplified.error if geometry.simplified else 0,
    )


@contextmanager
def _in_baked_file() -> Iterator[None]:
    """The caller names the source in an error, so one from the other file has to say so."""
    try:
        yield
    except MeshbakeError as error:
        raise MeshbakeError(f"in its baked file, {error}") from None
