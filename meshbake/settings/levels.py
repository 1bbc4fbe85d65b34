"""The quality levels. A level is a named set of options and render settings."""

from typing import Annotated

import msgspec

from .fields import About, Values
from .options import LEVELS, Level, Options

MOST_CASCADES = 4
RENDER = "Render settings of a quality level"  # their group in the manual


class Render(msgspec.Struct, frozen=True, kw_only=True):
    """What the runtime sets on the renderer."""

    shadow_cascades: Annotated[
        int,
        About(RENDER, "N", "The number of shadow cascades; 0 for no shadows.", most=MOST_CASCADES),
    ] = 4
    shadow_map_size: Annotated[
        int,
        About(RENDER, "N", "The side of each cascade's shadow map, in texels.", least=16, most=16384),
    ] = 4096
    shadow_distance: Annotated[
        float,
        About(RENDER, "SIZE", "How far shadows reach from the camera, in scene units.", least=1e-6),
    ] = 600
    shadow_reuse_frames: Annotated[
        int,
        About(RENDER, "N", "A shadow map is drawn once in so many frames.", least=1),
    ] = 1
    draw_distance_scale: Annotated[
        float,
        About(RENDER, "FACTOR", "The factor for the camera's far plane.", least=0.01),
    ] = 1.5
    pixel_ratio_cap: Annotated[
        float,
        About(RENDER, "FACTOR", "The most device pixels along one CSS pixel.", least=0.1),
    ] = 2
    post_processing: Annotated[
        bool,
        About(RENDER, "", "Whether the game should run its effects."),
    ] = True
    environment_reflections: Annotated[
        bool,
        About(RENDER, "", "Whether materials reflect the environment map."),
    ] = True


# From basic to high. Ultra has the defaults.
LEVEL_VALUES = {
    "simplify": (0.16, 0.08, 0.03, 0.01),
    "thin": (0.25, 0.4, 0.7, 1),
    "texture_size": (512, 1024, 1024, 2048),
    "min_caster_size": (0, 0, 0.5, 0.2),
    "lite_materials": (True, True, False, False),
    "shadow_cascades": (0, 0, 2, 3),
    "shadow_map_size": (1024, 1024, 1024, 2048),
    "shadow_distance": (100, 100, 200, 400),
    "shadow_reuse_frames": (4, 4, 3, 2),
    "draw_distance_scale": (0.75, 0.825, 1, 1.25),
    "pixel_ratio_cap": (1, 1, 1.5, 2),
    "post_processing": (False, False, False, True),
    "environment_reflections": (False, False, True, True),
}
# The preset that `check` holds each level to.
BUDGETS: dict[Level, str] = {"basic": "phone", "low": "phone", "medium": "phone", "high": "desktop", "ultra": "desktop"}


def built_in(level: Level, plain: Options) -> Values:
    """A level's options and render settings. None is heavier than `plain`, the options of the project's own bake."""
    if level == LEVELS[-1]:
        return {}
    column = LEVELS.index(level)
    values: Values = {name: row[column] for name, row in LEVEL_VALUES.items()}
    for name in ("simplify", "min_caster_size", "lite_materials"):  # of these, more is lighter
        values[name] = max(values[name], getattr(plain, name))
    values["thin"] = min(values["thin"], plain.thin)
    if plain.texture_size:
        values["texture_size"] = min(values["texture_size"], plain.texture_size)
    values["level"] = min(level, plain.level, key=LEVELS.index)
    return values
