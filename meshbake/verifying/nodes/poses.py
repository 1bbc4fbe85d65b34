"""The poses in which two files are compared."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..reading.compared_file import ComparedFile
from ..reading.hierarchy import Pose
from .pairs import NodePairs

CLIP_SHARES = (0.137, 0.561, 0.923)  # of a clip's length; uneven, so that a symmetric motion is not at rest in all


class PosePair(NamedTuple):
    poses: tuple[Pose, Pose]
    when: str
    series: str  # once a trial fails, the rest of its series would only repeat it
    surfaces: bool = False  # whether the pose can change more than geometry


def trials(source: ComparedFile, baked: ComparedFile, landmarks: NodePairs, stride: float) -> Iterator[PosePair]:
    """`stride` is about how far the kept nodes are moved."""
    if len(ours := landmarks.ours[landmarks.movable]):
        # Each goes its own way, so one pose shows a part that hangs from any wrong one.
        shifts = np.random.default_rng(0).uniform(-stride, stride, (len(ours), 3))
        poses = source.tree.shifted(ours, shifts), baked.tree.shifted(landmarks.theirs[landmarks.movable], shifts)
        yield PosePair(poses, " with the kept nodes moved", "kept")
    if source.tree.rest.weights.size or baked.tree.rest.weights.size:
        yield PosePair((source.tree.morphed(), baked.tree.morphed()), " with every morph target set", "morphs", True)
    for clip, item in enumerate(source.document.items("animations")[: len(baked.clips.tracks)]):
        title = f"clip {item['name']!r:.60}" if item.get("name") else f"animations[{clip}]"
        for time in sorted({share * source.clips.duration(clip) for share in CLIP_SHARES}):
            before, after = (side.tree.posed(side.clips.settings(clip, time)) for side in (source, baked))
            yield PosePair((before, after), f" at {time:.3g} s of {title}", f"clip {clip}")
