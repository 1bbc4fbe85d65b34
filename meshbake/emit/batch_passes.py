"""What happens to batches between merging and writing. A batch pass takes `Batches`, and returns them changed.

It reorders faces with `Batches.with_faces_in`, and changes formats with `with_attributes`.
"""

from collections.abc import Callable

from .batches import BakeContext, Batches
from .rounding import round_vertices
from .skins import add_pose_bounds

BATCH_PASSES: list[Callable[[Batches, BakeContext], Batches]] = [
    round_vertices,  # first, while the vertices and faces of each segment still lie together
    add_pose_bounds,  # after rounding, whose weld drops vertices that no face uses
]
