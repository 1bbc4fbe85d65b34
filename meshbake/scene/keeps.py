"""What a game relies on in a file. keep/ finds it, and every later step respects it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from ..gltf.record import Kept
from ..gltf.schema import Json
from ..support.arrays import Array


class ExtensionTargets(NamedTuple):
    """Masks of the objects that an unknown extension points at."""

    nodes: Array  # also through their meshes
    meshes: Array
    materials: Array
    extensions: list[str]  # the names of those that point at any


class Use(NamedTuple):
    """The place where a script looks up a node or a material."""

    file: str
    line: int
    text: str  # a name, or else a glob such as Torch_*
    is_exact: bool
    ignores_case: bool = False
    is_from_gltfjsx: bool = False
    builds_name: bool = False  # from a template or a sum, to find one node at a time
    is_loop: bool = False  # it takes each root of the scene, whatever its name


@dataclass
class CodeUses:
    """What the game's code looks up in one file. The keys are indices in the source."""

    scripts: int | None = None  # how many were read. None without a project, or if reading is off
    nodes: dict[int, Use] = field(default_factory=dict)
    trees: dict[int, Use] = field(default_factory=dict)  # those of the nodes whose children it goes on to
    materials: dict[int, Use] = field(default_factory=dict)
    by_number: set[int] = field(default_factory=set)  # the nodes in whose names it expects a digit
    mentions: Callable[[str], bool] = lambda _: False  # whether a word, such as an extras key, stands in any script
    warnings: list[str] = field(default_factory=list)


class Group(NamedTuple):
    """What the batches of nodes that merge only with each other must bear."""

    names: list[str]  # the best first. Empty if the game goes by the data alone
    data: Json  # for their extras


class Groups(NamedTuple):
    of_node: Array  # into `all`, or -1
    all: list[Group]
    goes_by_name: Array  # per node: it is a member that the game finds by its name, whether it merges or not


@dataclass(frozen=True)
class Keeps:
    own_mesh: Array  # per node: the Reason why its mesh stays on it, or NONE
    anchor: Array  # per node: the Reason why nothing merges across it, or NONE
    pinned: Array  # per node: it survives whatever becomes of its mesh
    materials: Array  # per material: it keeps its name, values and textures
    blended_on_import: Array  # per material: the engine's importer blends it, whatever its alpha mode
    requested: Kept  # the names that were asked for or looked up, which the bake record passes on to the next bake
    unknown_extensions: list[str]  # with any of these, every object keeps its index
    pointed: ExtensionTargets
    in_code: CodeUses
    groups: Groups

    def keeps_material(self, material: int) -> bool:
        """False also of the default material, and of one that a pass added."""
        return 0 <= material < len(self.materials) and bool(self.materials[material])
