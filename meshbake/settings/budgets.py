"""Every setting of a check, declared once."""

from typing import Annotated, Literal, NamedTuple

import msgspec

from .fields import About, Patterns, Values
from .units import format_bytes

Limit = int | None
CUBE_FACES = 6  # a point light's shadow is drawn once for each
PRESETS: dict[str, Values] = {
    "none": {"max_frame_draws": None, "max_download": None},
    "phone": {"max_frame_draws": 300, "max_download": 5_000_000},
    "desktop": {"max_frame_draws": 1500, "max_download": 50_000_000},
}

# The groups of the help and the manual.
LIGHTS = "Lights that cast shadows"
LIMITS = "Limits"
GROWTH = "Growth"


class Frame(msgspec.Struct, frozen=True, kw_only=True):
    """The lights that cast shadows."""

    directional_lights: Annotated[
        int,
        About(LIGHTS, "N", "How many directional lights cast shadows."),
    ] = 1
    cascades: Annotated[
        int,
        About(LIGHTS, "N", "The shadow cascades of each directional light.", least=1),
    ] = 1
    spot_lights: Annotated[
        int,
        About(LIGHTS, "N", "How many spot lights cast shadows."),
    ] = 0
    point_lights: Annotated[
        int,
        About(LIGHTS, "N", "How many point lights cast shadows."),
    ] = 0

    @property
    def shadow_passes(self) -> int:
        return self.directional_lights * self.cascades + self.spot_lights + CUBE_FACES * self.point_lights

    def draws(self, draws: int, shadow_draws: int) -> int:
        """The draw calls of a whole frame."""
        return draws + self.shadow_passes * shadow_draws


class Budget(msgspec.Struct, frozen=True, kw_only=True):
    """What a file must meet to pass a check."""

    preset: Annotated[
        Literal["none", "phone", "desktop"],
        About(
            LIMITS,
            "NAME",
            "Start from these limits. A phone gets 300 draws a frame and 5 MB, a desktop 1,500 and 50 MB.",
            is_common=True,
        ),
    ] = "none"
    max_draws: Annotated[
        Limit,
        About(LIMITS, "N", "The most draw calls, without shadows.", is_common=True),
    ] = None
    max_shadow_draws: Annotated[
        Limit,
        About(LIMITS, "N", "The most draw calls in one shadow pass."),
    ] = None
    max_frame_draws: Annotated[
        Limit,
        About(LIMITS, "N", "The most draw calls in a frame, with all its shadow passes."),
    ] = None
    max_triangles: Annotated[
        Limit,
        About(LIMITS, "N", "The most triangles."),
    ] = None
    max_primitive_vertices: Annotated[
        Limit,
        About(LIMITS, "N", "The most vertices in one primitive."),
    ] = None
    max_materials: Annotated[
        Limit,
        About(LIMITS, "N", "The most materials."),
    ] = None
    max_texture_size: Annotated[
        Limit,
        About(LIMITS, "N", "The longest side of a texture, in pixels."),
    ] = None
    max_gpu_memory: Annotated[
        Limit,
        About(LIMITS, "BYTES", "The most GPU memory, such as 100MB."),
    ] = None
    max_download: Annotated[
        Limit,
        About(LIMITS, "BYTES", "The largest file, with its buffers and images, such as 5MB.", is_common=True),
    ] = None
    require: Annotated[
        Patterns,
        About(LIMITS, "PATTERN", "A node of this name must exist."),
    ] = ()
    bake: Annotated[
        bool,
        About(LIMITS, "", "Judge what optimize would make of each file, not the file itself.", is_common=True),
    ] = False

    baseline: Annotated[
        str,
        About(GROWTH, "FILE", "Fail if a figure has grown past the one in this file."),
    ] = ""
    tolerance: Annotated[
        float,
        About(GROWTH, "PERCENT", "The growth over the baseline that still passes, in percent."),
    ] = 5


class Measure(NamedTuple):
    """A figure that a budget can limit."""

    limit: str  # the field of the budget
    title: str
    adds_up: bool = True  # over several files


# By the name of the figure in reports and baselines.
MEASURES = {
    "draws": Measure("max_draws", "draw calls"),
    "shadow_draws": Measure("max_shadow_draws", "shadow draw calls"),
    "frame_draws": Measure("max_frame_draws", "draws per frame"),
    "triangles": Measure("max_triangles", "triangles"),
    "largest_primitive": Measure("max_primitive_vertices", "vertices in a primitive", adds_up=False),
    "materials": Measure("max_materials", "materials"),
    "largest_texture": Measure("max_texture_size", "texture size", adds_up=False),
    "gpu_bytes": Measure("max_gpu_memory", "GPU memory"),
    "file_bytes": Measure("max_download", "download size"),
}


def limits_of(budget: Budget) -> dict[str, int]:
    """The limits that are set, by the names of their figures."""
    limits = {name: getattr(budget, measure.limit) for name, measure in MEASURES.items()}
    return {name: limit for name, limit in limits.items() if limit is not None}


def figure(name: str, value: float) -> str:
    """A value of the figure of this name, as text."""
    return format_bytes(value) if name.endswith("_bytes") else f"{value:,.0f}"
