"""Every option of a bake, declared once. The flags, the config file and the Python API are derived from these."""

import math
from typing import TYPE_CHECKING, Annotated, Literal, get_args

import msgspec

from ..codecs import CODECS, load_codec
from ..errors import MeshbakeError
from .engines import DEFAULT_ENGINE, ENGINES
from .fields import About, Patterns, changed_fields, check_fields

if TYPE_CHECKING:
    CodecName = str
else:
    CodecName = Literal["auto", *CODECS]
Blend = Literal["apart", "glass", "merge"]
ImageFormat = Literal["keep", "webp", "avif", "jpeg", "png"]
Level = Literal["basic", "low", "medium", "high", "ultra"]
LEVELS: tuple[Level, ...] = get_args(Level)

# The ends of node names that Godot's importer acts on.
GODOT_SUFFIXES = ("col", "colonly", "convcol", "convcolonly", "navmesh", "noimp", "occ", "occonly", "rigid")
COLLIDERS = (
    *("*collider*", "*collision*", "*navmesh*", "UBX_*", "UCP_*", "UCX_*", "USP_*"),
    *(f"*[-_$]{suffix}" for suffix in GODOT_SUFFIXES),
    *("*[-$]vehicle", "*[-$]wheel"),  # after an underscore these are everyday names: see keep/godot_suffixes.py
)
LONGEST_ATLAS = 4096  # pixels: what nearly every phone can hold as one texture
# The extras keys that Blender and its add-ons leave behind.
ADDON_KEYS = ("_RNA_UI", "ant_landscape", "cycles", "cycles_visibility", "hops", "yp")

UNRECORDED = (
    "keep_from",
    "project",
    "read_code",
    "root",
    "exclude",
    "verify",
)  # paths, and what does not shape the output
REPLACING = ("colliders", "addon_keys")  # other lists add up across the config and the flags

# The groups of the help and the manual.
KEEPING = "Keeping what the game uses"
SHADOWS = "Shadows and render order"
BATCHING = "Merging and instancing"
FEWER_DRAWS = "Fewer draw calls"
SMALLER_FILES = "Smaller files"
LOSSY = "Changing the picture"
OUTPUT = "Output"
FILES = "Files"


class Options(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The options of a bake. A bake's record lists them in this order."""

    keep: Annotated[
        Patterns,
        About(
            KEEPING,
            "PATTERN",
            "Keep these nodes and their meshes as they are, so that the game can find them by name.",
            is_common=True,
        ),
    ] = ()
    keep_tree: Annotated[
        Patterns,
        About(KEEPING, "PATTERN", "Keep these nodes and everything below them."),
    ] = ()
    keep_material: Annotated[
        Patterns,
        About(KEEPING, "PATTERN", "Keep the names and values of these materials, so that the game can change them."),
    ] = ()
    keep_from: Annotated[
        Patterns,
        About(KEEPING, "GLOB", "Keep what these scripts look up, in place of what the project's scripts do."),
    ] = ()
    project: Annotated[
        str,
        About(
            KEEPING,
            "DIR",
            "The game's folder. The nodes and materials that its scripts look up are kept.",
            shown_default="the nearest with a package.json, project.godot or Cargo.toml",
        ),
    ] = ""
    read_code: Annotated[
        bool,
        About(KEEPING, "", "Do not read the project's scripts for the names that they look up."),
    ] = True
    group: Annotated[
        Patterns,
        About(KEEPING, "PATTERN", "Merge these nodes only with those of the same name less its number, and keep it."),
    ] = ()
    group_data: Annotated[
        Patterns,
        About(KEEPING, "KEY", "Merge nodes with this extras key only with those of an equal value, and keep it."),
    ] = ()
    drop_data: Annotated[
        Patterns,
        About(KEEPING, "PATTERN", "Discard these extras keys and unknown extensions, so that their nodes can merge."),
    ] = ()
    colliders: Annotated[
        Patterns,
        About(KEEPING, "PATTERN", "Nodes with these names are colliders, and are kept. Replaces the built-in list."),
    ] = COLLIDERS
    addon_keys: Annotated[
        Patterns,
        About(
            KEEPING, "KEY", "These extras keys are left by Blender add-ons, not game data. Replaces the built-in list."
        ),
    ] = ADDON_KEYS

    no_cast: Annotated[
        Patterns,
        About(SHADOWS, "PATTERN", "These nodes or materials cast no shadow."),
    ] = ()
    no_receive: Annotated[
        Patterns,
        About(SHADOWS, "PATTERN", "These nodes or materials receive no shadow."),
    ] = ()
    render_order: Annotated[
        Patterns,
        About(SHADOWS, "PATTERN=N", "Give these nodes or materials the render order N. Higher ones are drawn later."),
    ] = ()

    max_vertices: Annotated[
        int,
        About(BATCHING, "N", "The most vertices in one primitive; 0 for no limit. The default fits 16-bit indices."),
    ] = 65535
    cell_size: Annotated[
        float,
        About(BATCHING, "SIZE", "The widest batch, in scene units; 0 for no limit. Narrow ones are culled more often."),
    ] = 0
    instancing: Annotated[
        bool,
        About(BATCHING, "", "Merge repeated meshes instead of instancing them."),
    ] = True
    merge_only: Annotated[
        Patterns,
        About(BATCHING, "PATTERN", "Merge these nodes and everything below them, and never instance them."),
    ] = ()
    draw_cost: Annotated[
        int,
        About(BATCHING, "BYTES", "The GPU memory that may be spent to save one draw call."),
    ] = 750_000
    engine: Annotated[
        str,
        About(
            BATCHING,
            "NAME",
            "Write only what this engine reads. A release may follow, as in three@0.150.",
            shown_default=f"from package.json, or {DEFAULT_ENGINE}",
            choices=tuple(ENGINES),
            is_common=True,
        ),
    ] = DEFAULT_ENGINE

    fold: Annotated[
        bool,
        About(FEWER_DRAWS, "", "Do not join materials that differ only in colour, roughness and other factors."),
    ] = True
    atlas: Annotated[
        bool,
        About(FEWER_DRAWS, "", "Do not pack textures into atlases, which let their materials share a draw call."),
    ] = True
    atlas_size: Annotated[
        int | None,
        About(
            FEWER_DRAWS,
            "N",
            "The longest side of an atlas, in pixels.",
            least=64,
            most=16384,
            shown_default=str(LONGEST_ATLAS),
        ),
    ] = None
    recover_copies: Annotated[
        bool,
        About(FEWER_DRAWS, "", "Do not look for copies of a mesh whose transforms were applied to their vertices."),
    ] = True
    blend: Annotated[
        Blend,
        About(
            FEWER_DRAWS,
            "MODE",
            "Whether transparent parts stay apart or merge. "
            "glass merges only the glass that --lite-materials turns transparent.",
        ),
    ] = "apart"
    merge_blended: Annotated[
        Patterns,
        About(FEWER_DRAWS, "PATTERN", "Merge these transparent materials or nodes, whatever --blend says."),
    ] = ()
    rig: Annotated[
        bool,
        About(FEWER_DRAWS, "", "Merge the parts that animations move into skinned meshes."),
    ] = False
    prune_attributes: Annotated[
        bool,
        About(FEWER_DRAWS, "", "Drop the vertex attributes that no material reads."),
    ] = False

    compress: Annotated[
        CodecName,
        About(SMALLER_FILES, "NAME", "How to store geometry. With auto, as the input did.", is_common=True),
    ] = "auto"
    max_error: Annotated[
        float,
        About(
            SMALLER_FILES,
            "SIZE",
            "The furthest that compression may move a vertex, in scene units.",
            shown_default="chosen for the scene",
        ),
    ] = 0
    spare_draws: Annotated[
        int,
        About(
            SMALLER_FILES,
            "N",
            "How many repeated props --compress may instance, at a draw call or more each, for a smaller file. "
            "Unless 0, it also skips atlases that would add much to the file.",
        ),
    ] = 6
    texture_size: Annotated[
        int,
        About(
            SMALLER_FILES, "N", "Scale textures down to this longest side, in pixels; 0 for no limit.", is_common=True
        ),
    ] = 0
    texture_format: Annotated[
        ImageFormat,
        About(SMALLER_FILES, "NAME", "Store textures in this format."),
    ] = "keep"

    simplify: Annotated[
        float,
        About(LOSSY, "ERROR", "Remove triangles while the surface moves less than this, in scene units."),
    ] = 0
    lite_materials: Annotated[
        bool,
        About(LOSSY, "", "Keep only the base colour, emission and alpha of materials."),
    ] = False
    min_caster_size: Annotated[
        float,
        About(LOSSY, "SIZE", "Parts that are smaller than this cast no shadow, where that saves work."),
    ] = 0
    blob_shadows: Annotated[
        Patterns,
        About(LOSSY, "PATTERN", "These nodes get a soft dark disc in place of their shadow."),
    ] = ()
    drop: Annotated[
        Patterns,
        About(LOSSY, "PATTERN", "Leave out the meshes of these nodes and of everything below them."),
    ] = ()
    drop_smaller: Annotated[
        float,
        About(LOSSY, "SIZE", "Leave out static parts that are smaller than this, in scene units."),
    ] = 0
    level: Annotated[
        Level,
        About(LOSSY, "NAME", "Leave out the nodes whose meshbakeLevel, in their extras, is higher."),
    ] = "ultra"
    scatter: Annotated[
        Patterns,
        About(LOSSY, "PATTERN", "Mark these nodes as scatter, such as grass or pebbles, for --thin."),
    ] = ()
    thin: Annotated[
        float,
        About(LOSSY, "SHARE", "The share of the scatter that stays, from 0 to 1.", most=1),
    ] = 1

    part_ids: Annotated[
        bool,
        About(OUTPUT, "", "Add a _PART_ID attribute, by which a shader can tell the merged parts from each other."),
    ] = False
    root: Annotated[
        str,
        About(FILES, "DIR", "The folder that a scene's buffers and images must lie in.", shown_default="the project"),
    ] = ""
    exclude: Annotated[
        Patterns,
        About(FILES, "GLOB", "Leave these files out when searching a folder."),
    ] = ()
    verify: Annotated[
        bool,
        About(
            OUTPUT, "", "Check that the bake draws the same as its source, and write nothing if not.", is_common=True
        ),
    ] = False

    def __post_init__(self) -> None:
        check_fields(self)
        if self.max_vertices in (1, 2):
            raise MeshbakeError("--max-vertices: a triangle needs 3 vertices. Give 3 or more, or 0 for no limit.")
        self._check_engine()
        self.render_order_rules()  # refuses a rule that cannot be read

    def _check_engine(self) -> None:
        try:
            engine = ENGINES[self.engine]
        except KeyError:
            choices = f"Choose from {', '.join(ENGINES)}. Those on npm may have a version, as in {DEFAULT_ENGINE}@0.150"
            raise MeshbakeError(f"--engine: there is no {self.engine!r:.40}. {choices}.") from None
        if not self.inherits_codec and (remedy := CODECS[self.compress].unmet_need(engine)):
            raise self._unreadable(f"--compress {self.compress}", remedy)
        reads_format = {"webp": engine.webp, "avif": engine.avif}
        if not reads_format.get(self.texture_format, True):
            other = "webp" if engine.webp else "jpeg"
            raise self._unreadable(f"--texture-format {self.texture_format}", f"Use {other} for {self.engine}")

    def _unreadable(self, choice: str, remedy: str) -> MeshbakeError:
        """The error for a choice that the engine cannot read. Its release may be from package.json, unasked."""
        name, _, release = self.engine.partition("@")
        latest = f" --engine {name} bakes for the latest release, whatever package.json says." if release else ""
        return MeshbakeError(f"{choice}: {self.engine} cannot read it. {remedy}.{latest}")

    @property
    def inherits_codec(self) -> bool:
        """Whether geometry is stored as the input stored it."""
        return self.compress == "auto"

    @property
    def stored_share(self) -> float:
        """Of the bytes that geometry takes on the GPU, about the share that the chosen codec leaves in the file."""
        return 1 if self.inherits_codec else load_codec(self.compress).stored_share

    @property
    def is_compressing(self) -> bool:
        """Whether a small download was asked for, rather than inherited from the input."""
        return self.stored_share < 1

    @property
    def vertex_limit(self) -> float:
        """The most vertices in a primitive: `max_vertices`, or infinity where that is 0."""
        return self.max_vertices or math.inf

    @property
    def longest_atlas(self) -> int:
        return self.atlas_size or LONGEST_ATLAS

    def recorded(self) -> dict[str, object]:
        """For the bake's record: the options that shape the output, where they differ from their defaults."""
        return {name: value for name, value in changed_fields(self).items() if name not in UNRECORDED}

    def pattern_keys(self) -> list[str]:
        """Each pattern as "option pattern", which is the key that it is noted under if it matches nothing."""
        lists = {name: value for name, value in msgspec.to_builtins(self).items() if isinstance(value, tuple | list)}
        lists["render_order"] = [pattern for pattern, _ in self.render_order_rules()]
        return [f"{name} {pattern}" for name, patterns in lists.items() for pattern in patterns]

    def render_order_rules(self) -> list[tuple[str, float]]:
        """Each PATTERN=N as its pattern and its order."""
        rules = []
        for rule in self.render_order:
            pattern, _, number = rule.rpartition("=")
            try:
                order = float(number)
            except ValueError:
                order = math.nan
            if not pattern or not math.isfinite(order):
                raise MeshbakeError(f"--render-order {rule!r}: write it as PATTERN=N, such as 'Decal*=1'.")
            rules.append((pattern, order))
        return rules
