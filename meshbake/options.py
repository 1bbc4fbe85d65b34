"""Every option, declared once. The command line and the Python API are both derived from these fields."""

import math
import os
import re
from typing import Annotated, Any, Literal, get_args

import msgspec

from .engines import EngineName
from .errors import MeshbakeError, suggestion

Patterns = tuple[str, ...]
GODOT_SUFFIXES = ("col", "colonly", "convcol", "convcolonly", "navmesh", "noimp", "occ", "occonly", "rigid")
COLLIDERS = (
    *("*collider*", "*collision*", "*navmesh*", "UBX_*", "UCP_*", "UCX_*", "USP_*"),
    *(f"*[-_$]{suffix}" for suffix in GODOT_SUFFIXES),
)
ADDON_KEYS = ("_RNA_UI", "ant_landscape", "cycles", "cycles_visibility", "hops", "yp")


def about(section: str, value: str, text: str, **limits: Any) -> msgspec.Meta:
    """`value` names the option's value in the help. A switch that is on by default describes its --no- form."""
    return msgspec.Meta(description=text, extra={"section": section, "value": value}, **limits)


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

    max_vertices: Annotated[int, about("batching", "N", "most vertices in a primitive; 0 for no limit", ge=0)] = 65535
    cell_size: Annotated[float, about("batching", "SIZE", "widest batch, in scene units; 0 for no limit", ge=0)] = 0
    instancing: Annotated[bool, about("batching", "", "merge repeated props instead of instancing them")] = True
    merge_only: Annotated[Patterns, about("batching", "PATTERN", "merge these nodes, never instance them")] = ()
    draw_cost: Annotated[int, about("batching", "BYTES", "GPU memory that a draw call is worth", ge=0)] = 750_000
    engine: Annotated[EngineName, about("batching", "NAME", "write only what this engine reads")] = "three"

    fold: Annotated[bool, about("fewer draws", "", "do not fold materials that differ only in factors")] = True
    atlas: Annotated[bool, about("fewer draws", "", "do not pack textures into atlases")] = True
    atlas_size: Annotated[int, about("fewer draws", "N", "longest side of an atlas", ge=64, le=16384)] = 4096
    recover_copies: Annotated[bool, about("fewer draws", "", "do not look for copies with applied transforms")] = True
    blend: Annotated[Literal["apart", "merge"], about("fewer draws", "", "what to do with blended parts")] = "apart"
    merge_blended: Annotated[Patterns, about("fewer draws", "PATTERN", "merge these blended materials or nodes")] = ()
    rig: Annotated[bool, about("fewer draws", "", "make the parts that clips move into skinned meshes")] = False
    prune_attributes: Annotated[bool, about("fewer draws", "", "drop vertex attributes that nothing reads")] = False

    part_ids: Annotated[bool, about("files", "", "add the _PART_ID attribute to vertices and instances")] = False
    root: Annotated[str, about("files", "DIR", "the folder that side files must lie in")] = ""

    def __post_init__(self) -> None:
        if self.max_vertices in (1, 2):
            raise MeshbakeError("--max-vertices: a triangle needs 3 vertices. Give 3 or more, or 0 for no limit.")
        self.render_order_rules()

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


PATH_OPTIONS = ("keep_from", "root")


def flag_name(option: str) -> str:
    return "--" + option.replace("_", "-")


def parse_options(given: dict[str, Any]) -> Options:
    """Options from keyword arguments. One pattern may stand for a list of one, and a path for its text."""
    defaults, values = msgspec.structs.asdict(Options()), {}
    for name, value in given.items():
        if name not in defaults:
            raise MeshbakeError(f"{name!r} is not an option.{suggestion(name, defaults)}")
        if isinstance(defaults[name], tuple) and isinstance(value, str | os.PathLike):
            value = [value]
        values[name] = [_text(item) for item in value] if isinstance(value, list | tuple) else _text(value)
    try:
        return msgspec.convert(values, Options)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$.")
        name = re.sub(r"\W.*", "", place)
        choices = get_args(get_args(Options.__annotations__[name])[0]) if "enum" in problem else ()
        mend = f" Choose from {', '.join(choices)}." if choices else ""
        raise MeshbakeError(f"{flag_name(name)}: {problem}.{mend}") from None


def _text(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value
