"""What happens to batches between merging and writing. A batch pass takes `Batches`, and returns them changed."""

from collections.abc import Callable

from .batches import Batches, Context
from .rounding import round_vertices
from .skins import add_pose_bounds

BATCH_PASSES: list[Callable[[Batches, Context], Batches]] = [
    round_vertices,  # first, while the vertices and faces of each piece still lie together
    add_pose_bounds,  # after rounding, whose weld drops vertices that no face uses
]
