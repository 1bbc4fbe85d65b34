"""The options that advice names, each with its catch, and the order in which to try them for a figure."""

import shlex
from collections.abc import Iterator
from typing import NamedTuple

from ..settings.engines import ENGINES
from ..settings.fields import Values, flag_name
from ..settings.options import Options
from .results import Report

SMALLEST_TEXTURE = 128  # that is advised for the sake of bytes
ERRORS = (0.0005, 0.002, 0.01)  # for simplifying, as shares of the scene's size
CASTERS = (0.02, 0.1)  # the least size that casts, likewise


class Step(NamedTuple):
    """Options to bake with, and what they cost."""

    options: Values
    catch: str = ""

    def __str__(self) -> str:
        return flags(self.options) + (f", but {self.catch}" if self.catch else "")


RIG = Step({"rig": True}, "parts can then not be hidden or picked alone")
MERGE_BLENDED = Step({"blend": "merge"}, "may change which part is in front")
MERGE_COPIES = Step({"instancing": False}, "it takes more memory")
NO_VERTEX_LIMIT = Step({"max_vertices": 0}, "devices must then take 32-bit indices")
NO_CELLS = Step({"cell_size": 0}, "less can be culled")
NO_CASTERS = Step({"no_cast": ("*",)}, "nothing then casts a shadow")
NO_RECEIVERS = Step({"no_receive": ("*",)}, "nothing then receives a shadow")
ONE_ORDER = Step({"render_order": ("*=0",)}, "all is then drawn in one order")
LITE = Step({"lite_materials": True}, "only base colour, emission and alpha stay")
PRUNE = Step({"prune_attributes": True}, "attributes that only your own shaders read are gone")
MESHOPT = Step({"compress": "meshopt"}, "the game needs the meshopt decoder")
NO_SPARE_DRAWS = Step({"spare_draws": 0})
QUANTIZE = Step({"compress": "quantize"}, "vertices are rounded")
NO_ATLAS = Step({"atlas": False}, "it may take more draws")
# By the code of the reason that each lifts.
FOR_REASONS = {
    "animated": RIG,
    "vertex_limit": NO_VERTEX_LIMIT,
    "cell": NO_CELLS,
    "instanced": MERGE_COPIES,
    "shared": MERGE_COPIES,
    "engine": MERGE_COPIES,
    "blended": MERGE_BLENDED,
}


def flags(options: Values) -> str:
    """As they are typed into a shell."""
    words = []
    for name, value in options.items():
        if isinstance(value, bool):
            words.append(flag_name(name if value else f"no_{name}"))
            continue
        for each in map(str, value if isinstance(value, tuple) else [value]):
            words.append(flag_name(name) + ("=" if each.startswith("-") else " ") + shlex.quote(each))
    return " ".join(words)


def together(steps: list[Step]) -> Step:
    """A later value of an option replaces an earlier one, with its catch."""
    last = {name: step for step in steps for name in step.options}
    catches = dict.fromkeys(catch for step in last.values() for catch in step.catch.split("; ") if catch)
    return Step({name: step.options[name] for name, step in last.items()}, "; ".join(catches))


def steps_for(name: str, limit: int, bake: Report, options: Options, size: float) -> Iterator[Step]:
    """What may lower a figure of this bake, the most harmless first. `size` is that of the scene."""
    for_draws = (FOR_REASONS[held.reason] for held in bake.reasons if held.remedy and held.reason in FOR_REASONS)
    match name:
        case "draws":
            yield from for_draws
        case "shadow_draws" | "frame_draws":
            yield from for_draws
            for share in CASTERS:
                yield Step({"min_caster_size": _rounded(share * size)}, "smaller parts cast no shadow")
            yield NO_CASTERS
        case "materials":
            yield from (step for step in for_draws if step in (RIG, MERGE_BLENDED))
            yield LITE
        case "triangles":
            yield from _simplifying(size)
        case "largest_primitive":
            yield Step({"max_vertices": limit}, "it takes more draws")
        case "largest_texture":
            yield Step({"atlas_size": limit}, NO_ATLAS.catch)
            yield _scaled(limit)
            yield together([Step({"atlas_size": limit}, NO_ATLAS.catch), _scaled(limit)])
            yield together([NO_ATLAS, _scaled(limit)])
        case "gpu_bytes":
            yield from (PRUNE, QUANTIZE)
            yield from _fewer_bytes(bake, options, size)
        case "file_bytes":
            yield from (MESHOPT, together([MESHOPT, NO_SPARE_DRAWS]), PRUNE)
            if bake.after.largest_texture:
                yield Step(
                    {"texture_format": "webp" if ENGINES[options.engine].webp else "jpeg"},
                    "textures are encoded anew, with loss",
                )
            yield from _fewer_bytes(bake, options, size)


def _fewer_bytes(bake: Report, options: Options, size: float) -> Iterator[Step]:
    if bake.after.largest_texture:
        yield NO_ATLAS
    yield Step({"draw_cost": options.draw_cost // 10}, NO_ATLAS.catch)
    side = 1 << max(bake.before.largest_texture - 1, 1).bit_length()
    while (side := side // 2) >= SMALLEST_TEXTURE:
        yield _scaled(side)
    yield from _simplifying(size)


def _scaled(side: int) -> Step:
    return Step({"texture_size": side}, "textures lose detail")


def _simplifying(size: float) -> Iterator[Step]:
    for share in ERRORS:
        yield Step({"simplify": _rounded(share * size)}, "surfaces move by up to that distance")


def _rounded(length: float) -> float:
    return float(f"{length:.1g}")
