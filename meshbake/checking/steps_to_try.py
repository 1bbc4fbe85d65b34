"""The options that may lower each figure, in the order in which a check tries them: the most harmless first."""

from collections.abc import Iterator

from ..auditing.advice.steps import (
    MERGE_BLENDED,
    MERGE_COPIES,
    NO_CASTERS,
    NO_CELLS,
    NO_VERTEX_LIMIT,
    RIG,
    Step,
    together,
)
from ..auditing.results import Report
from ..codecs import FOR_DOWNLOADS, WITHOUT_DECODER
from ..settings.engines import ENGINES
from ..settings.options import Options

SMALLEST_TEXTURE = 128  # that is advised for the sake of bytes
SIMPLIFY_ERRORS = (0.0005, 0.002, 0.01)  # as shares of the scene's size, from unnoticed to plain to see
CASTER_SIZES = (0.02, 0.1)  # the least size that casts a shadow, likewise

MORE_DRAWS = "it may take more draws"
LITE = Step({"lite_materials": True}, "only base colour, emission and alpha stay")
PRUNE = Step({"prune_attributes": True}, "attributes that only your own shaders read are gone")
COMPRESS = Step({"compress": FOR_DOWNLOADS}, f"the game needs the {FOR_DOWNLOADS} decoder")
NO_SPARE_DRAWS = Step({"spare_draws": 0})
QUANTIZE = Step({"compress": WITHOUT_DECODER}, "vertices are rounded")
NO_ATLAS = Step({"atlas": False}, MORE_DRAWS)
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


def steps_for(name: str, limit: int, bake: Report, options: Options, scene_size: float) -> Iterator[Step]:
    """What may lower the figure of this name. `bake` was made with `options`."""
    remedied = [reason.reason for reason in bake.reasons if reason.remedy]
    for_draws = [FOR_REASONS[code] for code in remedied if code in FOR_REASONS]
    match name:
        case "draws":
            yield from for_draws
        case "shadow_draws" | "frame_draws":
            yield from for_draws
            for share in CASTER_SIZES:
                yield Step({"min_caster_size": _rounded(share * scene_size)}, "smaller parts cast no shadow")
            yield NO_CASTERS
        case "materials":
            yield from (step for step in for_draws if step in (RIG, MERGE_BLENDED))
            yield LITE
        case "triangles":
            yield from _simplifying(scene_size)
        case "largest_primitive":
            yield Step({"max_vertices": limit}, "it takes more draws")
        case "largest_texture":
            smaller_atlases = Step({"atlas_size": limit}, MORE_DRAWS)
            smaller_textures = _scaled_textures(limit)
            yield smaller_atlases
            yield smaller_textures
            yield together([smaller_atlases, smaller_textures])
            yield together([NO_ATLAS, smaller_textures])
        case "gpu_bytes":
            yield PRUNE
            yield QUANTIZE
            yield from _fewer_bytes(bake, options, scene_size)
        case "file_bytes":
            yield COMPRESS
            yield together([COMPRESS, NO_SPARE_DRAWS])
            yield PRUNE
            if bake.after.largest_texture:
                lossy_format = "webp" if ENGINES[options.engine].webp else "jpeg"
                yield Step({"texture_format": lossy_format}, "textures are encoded anew, with loss")
            yield from _fewer_bytes(bake, options, scene_size)


def _fewer_bytes(bake: Report, options: Options, scene_size: float) -> Iterator[Step]:
    """For both memory and the file."""
    if bake.after.largest_texture:
        yield NO_ATLAS
    yield Step({"draw_cost": options.draw_cost // 10}, MORE_DRAWS)
    next_power_of_two = 1 << max(bake.before.largest_texture - 1, 1).bit_length()
    side = next_power_of_two // 2
    while side >= SMALLEST_TEXTURE:
        yield _scaled_textures(side)
        side //= 2
    yield from _simplifying(scene_size)


def _scaled_textures(side: int) -> Step:
    return Step({"texture_size": side}, "textures lose detail")


def _simplifying(scene_size: float) -> Iterator[Step]:
    for share in SIMPLIFY_ERRORS:
        yield Step({"simplify": _rounded(share * scene_size)}, "surfaces move by up to that distance")


def _rounded(length: float) -> float:
    """To one digit, as a person would type it."""
    return float(f"{length:.1g}")
