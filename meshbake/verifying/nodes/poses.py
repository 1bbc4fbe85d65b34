"""The poses in which two files are compared, once they have been at rest."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..reading.compared_file import ComparedFile
from ..reading.hierarchy import Pose
from .pairs import NodePairs

CLIP_SHARES = (0.137, 0.561, 0.923)  # of a clip's length; uneven, so that a symmetric motion is not at rest in all


class PosePair(NamedTuple):
    poses: tuple[Pose, Pose]
    when: str  # for messages
    series: str  # once one pose fails, the rest of its series would only repeat it
    changes_look: bool = False  # whether the pose can change more than geometry


def pose_pairs(source: ComparedFile, baked: ComparedFile, nodes: NodePairs, stride: float) -> Iterator[PosePair]:
    """`stride` is about how far the kept nodes are moved."""
    if nodes.movable.any():
        # Each goes its own way, so one pose shows a part that hangs from any wrong one.
        shifts = np.random.default_rng(0).uniform(-stride, stride, (nodes.movable.sum(), 3))
        before = source.hierarchy.shifted(nodes.source_nodes[nodes.movable], shifts)
        after = baked.hierarchy.shifted(nodes.baked_nodes[nodes.movable], shifts)
        yield PosePair((before, after), " with the kept nodes moved", "kept")
    if source.rest.weights.size or baked.rest.weights.size:
        poses = (source.hierarchy.morphed(), baked.hierarchy.morphed())
        yield PosePair(poses, " with every morph target set", "morphs", changes_look=True)
    for clip, item in enumerate(source.document.items("animations")[: len(baked.clips.tracks)]):
        title = f"clip {item['name']!r:.60}" if item.get("name") else f"animations[{clip}]"
        for time in sorted({share * source.clips.duration(clip) for share in CLIP_SHARES}):
            before = source.hierarchy.posed(source.clips.node_values(clip, time))
            after = baked.hierarchy.posed(baked.clips.node_values(clip, time))
            yield PosePair((before, after), f" at {time:.3g} s of {title}", f"clip {clip}")
