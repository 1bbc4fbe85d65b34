"""What a game relies on in a file. keep/ finds it, and every later step respects it."""

from dataclasses import dataclass
from typing import NamedTuple

from ..gltf.record import Kept
from ..support.arrays import Array


class ExtensionTargets(NamedTuple):
    """Masks of the objects that an unknown extension points at."""

    nodes: Array  # also through their meshes
    meshes: Array
    materials: Array
    extensions: list[str]  # the names of those that point at any


@dataclass(frozen=True)
class Keeps:
    own_mesh: Array  # per node: the Reason why its mesh stays on it, or NONE
    anchor: Array  # per node: the Reason why nothing merges across it, or NONE
    pinned: Array  # per node: it survives whatever becomes of its mesh
    materials: Array  # per material: it keeps its name, values and textures
    blended_on_import: Array  # per material: the engine's importer blends it, whatever its alpha mode
    requested: Kept  # the names that the user asked for, which the bake record passes on to the next bake
    unknown_extensions: list[str]  # with any of these, every object keeps its index
    pointed: ExtensionTargets

    def keeps_material(self, material: int) -> bool:
        """False also of the default material, and of one that a pass added."""
        return 0 <= material < len(self.materials) and bool(self.materials[material])
