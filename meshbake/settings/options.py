"""Every option of a bake, declared once. The flags, the config file and the Python API are derived from these."""

import math
from typing import Annotated, Literal, get_args

import msgspec

from ..errors import MeshbakeError
from .engines import DEFAULT_ENGINE, ENGINES
from .fields import Patterns, about, check_fields

Codec = Literal["auto", "none", "quantize", "meshopt", "meshopt-ext", "meshopt-khr", "draco"]
Blend = Literal["apart", "glass", "merge"]
ImageFormat = Literal["keep", "webp", "avif", "jpeg", "png"]
Level = Literal["basic", "low", "medium", "high", "ultra"]
LEVELS: tuple[Level, ...] = get_args(Level)
GODOT_SUFFIXES = ("col", "colonly", "convcol", "convcolonly", "navmesh", "noimp", "occ", "occonly", "rigid")
COLLIDERS = (
    *("*collider*", "*collision*", "*navmesh*", "UBX_*", "UCP_*", "UCX_*", "USP_*"),
    *(f"*[-_$]{suffix}" for suffix in GODOT_SUFFIXES),
    *("*[-$]vehicle", "*[-$]wheel"),  # after an underscore these are everyday names: see scene/godot.py
)
ENGINE_HELP = f"write only what this engine reads, if not that of package.json: {', '.join(ENGINES)}"
LONGEST_ATLAS = 4096
ADDON_KEYS = ("_RNA_UI", "ant_landscape", "cycles", "cycles_visibility", "hops", "yp")


class Options(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    keep: Annotated[Patterns, about("keeping", "PATTERN", "keep these nodes, and their own meshes as they are")] = ()
    keep_tree: Annotated[Patterns, about("keeping", "PATTERN", "keep these nodes and all below them")] = ()
    keep_material: Annotated[Patterns, about("keeping", "PATTERN", "keep these materials' names and values")] = ()
    keep_from: Annotated[Patterns, about("keeping", "GLOB", "keep what these source files name in a string")] = ()
    drop_data: Annotated[Patterns, about("keeping", "PATTERN", "discard these extras and unknown extensions")] = ()
    colliders: Annotated[Patterns, about("keeping", "PATTERN", "replace the list of collider names")] = COLLIDERS
    addon_keys: Annotated[Patterns, about("keeping", "KEY", "replace the list of extras that are no data")] = ADDON_KEYS

    no_cast: Annotated[Patterns, about("flags", "PATTERN", "these nodes or materials cast no shadow")] = ()
    no_receive: Annotated[Patterns, about("flags", "PATTERN", "these nodes or materials receive no shadow")] = ()
    render_order: Annotated[Patterns, about("flags", "PATTERN=N", "these nodes or materials draw in order N")] = ()

    max_vertices: Annotated[int, about("batching", "N", "most vertices in a primitive; 0 for no limit")] = 65535
    cell_size: Annotated[float, about("batching", "SIZE", "widest batch, in scene units; 0 for no limit")] = 0
    instancing: Annotated[bool, about("batching", "", "merge repeated props instead of instancing them")] = True
    merge_only: Annotated[Patterns, about("batching", "PATTERN", "merge these nodes, never instance them")] = ()
    draw_cost: Annotated[int, about("batching", "BYTES", "GPU memory that a draw call is worth")] = 750_000
    engine: Annotated[str, about("batching", "NAME", ENGINE_HELP)] = DEFAULT_ENGINE

    fold: Annotated[bool, about("fewer draws", "", "do not fold materials that differ only in factors")] = True
    atlas: Annotated[bool, about("fewer draws", "", "do not pack textures into atlases")] = True
    atlas_size: Annotated[int | None, about("fewer draws", "N", "longest side of an atlas (4096)", 64, 16384)] = None
    recover_copies: Annotated[bool, about("fewer draws", "", "do not look for copies with applied transforms")] = True
    blend: Annotated[Blend, about("fewer draws", "", "what to do with blended parts")] = "apart"
    merge_blended: Annotated[Patterns, about("fewer draws", "PATTERN", "merge these blended materials or nodes")] = ()
    rig: Annotated[bool, about("fewer draws", "", "make the parts that clips move into skinned meshes")] = False
    prune_attributes: Annotated[bool, about("fewer draws", "", "drop vertex attributes that nothing reads")] = False

    compress: Annotated[Codec, about("smaller files", "", "how to store geometry, by default as the input did")] = (
        "auto"
    )
    max_error: Annotated[float, about("smaller files", "SIZE", "furthest that compression may move a vertex")] = 0
    spare_draws: Annotated[int, about("smaller files", "N", "draws that --compress may add to save bytes")] = 6
    texture_size: Annotated[int, about("smaller files", "N", "scale textures down to this longest side")] = 0
    texture_format: Annotated[ImageFormat, about("smaller files", "", "store textures in this format")] = "keep"

    simplify: Annotated[float, about("lossy", "ERROR", "remove triangles while the surface moves less than this")] = 0
    lite_materials: Annotated[bool, about("lossy", "", "keep only base colour, emission and alpha")] = False
    min_caster_size: Annotated[float, about("lossy", "SIZE", "smaller parts stop casting, where that saves work")] = 0
    blob_shadows: Annotated[Patterns, about("lossy", "PATTERN", "these nodes get a soft disc for a shadow")] = ()
    drop: Annotated[Patterns, about("lossy", "PATTERN", "leave out the meshes of these nodes and all below")] = ()
    drop_smaller: Annotated[float, about("lossy", "SIZE", "leave out static parts that are smaller")] = 0
    level: Annotated[Level, about("lossy", "", "leave out nodes whose meshbakeLevel is higher")] = "ultra"
    scatter: Annotated[Patterns, about("lossy", "PATTERN", "mark these nodes as scatter, for --thin")] = ()
    thin: Annotated[float, about("lossy", "SHARE", "the share of the scatter that stays, from 0 to 1", 0, 1)] = 1

    part_ids: Annotated[bool, about("output", "", "add the _PART_ID attribute to vertices and instances")] = False
    root: Annotated[str, about("files", "DIR", "the folder that side files must lie in")] = ""
    exclude: Annotated[Patterns, about("files", "GLOB", "leave these out when searching a folder")] = ()
    verify: Annotated[bool, about("output", "", "verify the bake, and write nothing if it differs")] = False

    def __post_init__(self) -> None:
        check_fields(self)
        if self.max_vertices in (1, 2):
            raise MeshbakeError("--max-vertices: a triangle needs 3 vertices. Give 3 or more, or 0 for no limit.")
        self._check_engine()
        self.render_order_rules()

    def _check_engine(self) -> None:
        try:
            engine = ENGINES[self.engine]
        except KeyError:
            choices = f"Choose from {', '.join(ENGINES)}. Those on npm may have a version, as in {DEFAULT_ENGINE}@0.150"
            raise MeshbakeError(f"--engine: there is no {self.engine!r:.40}. {choices}.") from None
        if self.compress not in ("auto", "none") and not engine.quantization:
            raise self._unreadable(f"--compress {self.compress}", "Leave one of the two out")
        if self.codec == "meshopt" and not engine.meshopt:
            raise self._unreadable(f"--compress {self.compress}", "Use draco or quantize")
        if self.compress == "meshopt-khr" and not engine.khr_meshopt:
            raise self._unreadable("--compress meshopt-khr", "Use meshopt")
        if not {"webp": engine.webp, "avif": engine.avif}.get(self.texture_format, True):
            other = "webp" if engine.webp else "jpeg"
            raise self._unreadable(f"--texture-format {self.texture_format}", f"Use {other} for {self.engine}")

    def _unreadable(self, choice: str, remedy: str) -> MeshbakeError:
        """The release may have come from package.json, unknown to the user."""
        name, _, release = self.engine.partition("@")
        latest = f" --engine {name} bakes for the latest release, whatever package.json says." if release else ""
        return MeshbakeError(f"{choice}: {self.engine} cannot read it. {remedy}.{latest}")

    @property
    def reads_suffixes(self) -> bool:
        """Whether the engine's importer acts on the ends of names."""
        return ENGINES[self.engine].reads_suffixes

    @property
    def codec(self) -> str:
        """`compress`, whichever extension of meshopt it names."""
        return self.compress.partition("-")[0]

    @property
    def is_compressing(self) -> bool:
        """Whether a small download was asked for, rather than inherited from the input."""
        return self.codec in ("meshopt", "draco")

    @property
    def vertex_limit(self) -> float:
        """The most vertices in a primitive: `max_vertices`, or infinity where that is 0."""
        return self.max_vertices or math.inf

    @property
    def longest_atlas(self) -> int:
        return self.atlas_size or LONGEST_ATLAS

    def recorded(self) -> dict[str, object]:
        """What shapes the output and is no default. msgspec's own test for a default fails on an unpickled one."""
        defaults = Options()
        changed = (name for name in self.__struct_fields__ if getattr(self, name) != getattr(defaults, name))
        return {name: getattr(self, name) for name in changed if name not in UNRECORDED}

    def pattern_keys(self) -> list[str]:
        """Each pattern with its option, as those that match nothing are noted."""
        lists = {name: value for name, value in msgspec.to_builtins(self).items() if isinstance(value, tuple | list)}
        lists["render_order"] = [pattern for pattern, _ in self.render_order_rules()]
        return [f"{name} {pattern}" for name, patterns in lists.items() for pattern in patterns]

    def render_order_rules(self) -> list[tuple[str, float]]:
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


UNRECORDED = ("keep_from", "root", "exclude", "verify")  # paths, and what does not shape the output
REPLACING = ("colliders", "addon_keys")  # other lists add up across the config and the flags
