"""Every setting of a check, declared once."""

from typing import Annotated, Literal, NamedTuple

import msgspec

from .fields import Patterns, Values, about
from .units import format_bytes

Limit = int | None
PRESETS: dict[str, Values] = {
    "none": {"max_frame_draws": None, "max_download": None},
    "phone": {"max_frame_draws": 300, "max_download": 5_000_000},
    "desktop": {"max_frame_draws": 1500, "max_download": 50_000_000},
}


class Frame(msgspec.Struct, frozen=True, kw_only=True):
    """The lights that cast shadows."""

    directional_lights: Annotated[int, about("frame", "N", "directional lights that cast shadows")] = 1
    cascades: Annotated[int, about("frame", "N", "shadow cascades of each directional light", 1)] = 1
    spot_lights: Annotated[int, about("frame", "N", "spot lights that cast shadows")] = 0
    point_lights: Annotated[int, about("frame", "N", "point lights that cast shadows")] = 0

    @property
    def shadow_passes(self) -> int:
        return self.directional_lights * self.cascades + self.spot_lights + 6 * self.point_lights

    def draws(self, draws: int, shadow_draws: int) -> int:
        return draws + self.shadow_passes * shadow_draws


class Budget(msgspec.Struct, frozen=True, kw_only=True):
    preset: Annotated[Literal["none", "phone", "desktop"], about("budget", "", "start from these limits")] = "none"
    max_draws: Annotated[Limit, about("budget", "N", "most draw calls, without shadows")] = None
    max_shadow_draws: Annotated[Limit, about("budget", "N", "most draw calls in one shadow pass")] = None
    max_frame_draws: Annotated[Limit, about("budget", "N", "most draw calls with all shadow passes")] = None
    max_triangles: Annotated[Limit, about("budget", "N", "most triangles")] = None
    max_primitive_vertices: Annotated[Limit, about("budget", "N", "most vertices in one primitive")] = None
    max_materials: Annotated[Limit, about("budget", "N", "most materials")] = None
    max_texture_size: Annotated[Limit, about("budget", "N", "longest side of a texture")] = None
    max_gpu_memory: Annotated[Limit, about("budget", "BYTES", "most GPU memory")] = None
    max_download: Annotated[Limit, about("budget", "BYTES", "largest file, with its side files")] = None
    require: Annotated[Patterns, about("budget", "PATTERN", "a node of this name must exist")] = ()
    bake: Annotated[bool, about("budget", "", "judge what `optimize` would make of each file")] = False

    baseline: Annotated[str, about("growth", "FILE", "fail on growth past the figures in this file")] = ""
    tolerance: Annotated[float, about("growth", "PERCENT", "growth that passes, in percent")] = 5


class Measure(NamedTuple):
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
    found = {name: getattr(budget, measure.limit) for name, measure in MEASURES.items()}
    return {name: limit for name, limit in found.items() if limit is not None}


def figure(name: str, value: float) -> str:
    return format_bytes(value) if name.endswith("_bytes") else f"{value:,.0f}"
