"""Why something has a draw of its own."""

from enum import IntEnum, auto


class Reason(IntEnum):
    NONE = 0
    # The mesh stays exactly as it was.
    KEPT = auto()
    KEPT_TREE = auto()
    GAME_DATA = auto()
    COLLIDER = auto()
    DAMAGED = auto()
    UNUSED = auto()
    # The mesh stays on its node.
    SKINNED = auto()
    MORPHED = auto()
    VARIANTS = auto()
    LOD = auto()
    BLENDED = auto()
    VOLUME = auto()
    ZERO_SCALE = auto()
    INSTANCE_DATA = auto()
    # Meshes merge under the node, but not across it.
    ANIMATED = auto()
    TOGGLED = auto()
    CAMERA = auto()
    SHEARED = auto()
    UNDER_KEPT = auto()
    # The planner's own.
    MATERIAL = auto()
    GROUP = auto()
    FLAGS = auto()
    SCENES = auto()
    LAYOUT = auto()
    MIRRORED = auto()
    RIGGED = auto()
    INSTANCED = auto()
    SHARED = auto()
    ENGINE = auto()
    VERTEX_LIMIT = auto()
    CELL = auto()
    CULLING = auto()
    PRECISION = auto()
    TRANSMISSION = auto()


KEEPING = (Reason.KEPT, Reason.KEPT_TREE, Reason.GAME_DATA, Reason.COLLIDER)  # the game uses the node itself
UNTOUCHED = (*KEEPING, Reason.DAMAGED, Reason.UNUSED)  # the source's primitive is written as it is
