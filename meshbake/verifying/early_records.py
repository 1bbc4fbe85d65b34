"""The records of meshbake 0.1.0 hold options, but no allowances. This is what its passes would have declared.

A new pass adds nothing here.
"""

from ..gltf import allowances as declared
from ..gltf.allowances import Allowance
from ..settings.options import LEVELS, Options

LOSSY_OPTIONS = (
    "drop",
    "drop_smaller",
    "level",
    "thin",
    "scatter",
    "simplify",
    "min_caster_size",
    "blob_shadows",
    "lite_materials",
    "texture_size",
    "texture_format",
    "prune_attributes",
)


def implied_allowances(options: Options) -> list[Allowance]:
    higher_levels = LEVELS[LEVELS.index(options.level) + 1 :]
    possible: list[Allowance] = [
        declared.DropNamed(list(options.drop), option="drop"),
        declared.DropSmall(options.drop_smaller, option="drop_smaller"),
        declared.DropLevels(list(higher_levels), option="level"),
        declared.ThinScatter(options.thin, list(options.scatter), option="thin"),
        declared.Simplify(options.simplify, option="simplify"),
        declared.StopCasting(options.min_caster_size, option="min_caster_size"),
        declared.BlobShadows(list(options.blob_shadows), option="blob_shadows"),
        declared.LiteMaterials(option="lite_materials"),
        declared.ScaleTextures(options.texture_size, option="texture_size"),
        declared.ConvertTextures(option="texture_format"),
        declared.PruneAttributes(option="prune_attributes"),
    ]
    in_force = options.recorded()
    return [allowance for allowance in possible if allowance.option in in_force]
