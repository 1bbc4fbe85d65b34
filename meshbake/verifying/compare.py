"""The order of the checks."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import msgspec
import numpy as np

from ..arrays import Array
from ..errors import MeshbakeError
from ..gltf.document import Document
from ..gltf.extensions import INSTANCING
from ..gltf.record import read_record
from .contents import content_differences
from .explain import explain
from .intent import Check, Intent
from .judge import BAKED, ROUNDING, SOURCE, Judge, Labels, Slack
from .landmarks import Landmarks
from .lite import with_lite_materials
from .matching import Matching
from .materials import Textures
from .poses import Trial, trials
from .side import Elements, Side
from .texels import Texels
from .verdict import Checked, Difference, Verdict

MOST_DIFFERENCES = 50


def compare(source: Document, baked: Document) -> Verdict:
    textures = Textures()
    with _in_baked_file():
        intent = Intent(read_record(baked.json), INSTANCING in baked.json.get("extensionsUsed", ()))
    source, baked = with_lite_materials(source, baked, intent)
    ours = Side(source, textures, intent, apply_rules=True)
    with _in_baked_file():
        theirs = Side(baked, textures, intent, apply_rules=False)
    kinds = {corners: (Elements(ours, corners), Elements(theirs, corners)) for corners in (3, 2, 1)}
    slack = Slack(ours, np.sum([pair[SOURCE].boxes() for pair in kinds.values()], 0), intent.error_bound)
    if not intent.applies(Check.TRIANGLES):
        del kinds[3]
    rest, labels, texels = (ours.tree.rest, theirs.tree.rest), Labels(ours, theirs, intent), Texels(textures)
    landmarks, node_slack = Landmarks(ours, theirs, intent), ROUNDING * slack.reach

    found = content_differences(source, baked, intent) + landmarks.differences()
    found += landmarks.displaced(rest, node_slack, "")
    pairings = []
    for pair in kinds.values():
        if any(map(len, pair)):
            pairings.append(Pairing(Judge(pair, rest, labels, slack, intent, texels)))
            found += pairings[-1].differences

    poses, failed = 1, set()
    for trial in trials(ours, theirs, landmarks, stride=slack.reach / 4 + 1000 * intent.error_bound):
        if trial.series not in failed and len(found) <= MOST_DIFFERENCES:
            poses += 1
            new = [difference for pairing in pairings for difference in pairing.in_pose(trial)]
            known = {difference.node for difference in found + new}
            new += [d for d in landmarks.displaced(trial.poses, node_slack, trial.when) if d.node not in known]
            found += new
            failed |= {trial.series} if new else set()

    counts = {corners: len(pair[SOURCE]) for corners, pair in kinds.items()}
    checked = Checked(
        scenes=len(source.items("scenes")),
        triangles=counts.get(3, 0),
        lines=counts[2],
        points=counts[1],
        nodes=len(landmarks.due),
        moved_nodes=int(landmarks.movable.sum()),
        clips=len(ours.clips.tracks),
        poses=poses,
    )
    return _verdict(found, checked, intent, slack)


class Pairing:
    """The pairs of one kind of element at rest, which spare a pose from matching anew."""

    def __init__(self, judge: Judge) -> None:
        matching = Matching(judge, *(np.arange(len(elements)) for elements in judge.elements))
        self._judge, self._partner = judge, matching.partner
        self.differences = explain(matching, "")

    def in_pose(self, trial: Trial) -> list[Difference]:
        judge, partner = replace(self._judge, poses=trial.poses), self._partner
        ours, theirs = (elements.moving(pose) for elements, pose in zip(judge.elements, trial.poses, strict=True))
        ours = _distinct(np.concatenate([ours[partner[SOURCE][ours] >= 0], partner[BAKED][theirs]]))
        same = judge.same(ours, partner[SOURCE][ours], trial.surfaces)
        # Elements that coincide at rest may have been paired crosswise.
        parted = ours[~same]
        return explain(Matching(judge, parted, partner[SOURCE][parted]), trial.when) if len(parted) else []


def _distinct(ids: Array) -> Array:
    """In rising order, without -1."""
    ids = np.sort(ids)
    return np.asarray(ids[np.diff(ids, prepend=-1) > 0])


def _verdict(found: list[Difference], checked: Checked, intent: Intent, slack: Slack) -> Verdict:
    if len(found) > MOST_DIFFERENCES:
        found[MOST_DIFFERENCES:] = [Difference(f"and at least {len(found) - MOST_DIFFERENCES:,} more", "more")]
    least, most = (float(end(slack.at_rest)) if len(slack.at_rest) else 0.0 for end in (np.min, np.max))
    return Verdict(
        same=not found,
        differences=found,
        recorded=intent.recorded,
        checked=checked,
        tolerances=msgspec.structs.replace(intent.tolerances, least_position=least, most_position=most),
        waived={option: [check.value for check in checks] for option, checks in intent.waived.items()},
    )


@contextmanager
def _in_baked_file() -> Iterator[None]:
    """The caller names the source in an error, so one from the other file has to say so."""
    try:
        yield
    except MeshbakeError as error:
        raise MeshbakeError(f"in its baked file, {error}") from None
