"""What would bring a figure down."""

from msgspec.structs import asdict

from ..auditing.figures import Counts, Report
from ..budget import MEASURES, Frame, figure
from .figures import Figures

ADVICE = {
    "draws": "Share materials, and keep fewer nodes",
    "shadow_draws": "Stop small and flat parts from casting: --no-cast PATTERN",
    "frame_draws": "Fewer casters (--no-cast PATTERN) or fewer shadow passes also help",
    "triangles": "Decimate or remove the heaviest meshes",
    "largest_primitive": "Bake with --max-vertices set to this limit. Kept meshes are never split",
    "materials": "Share textures, sidedness and alpha modes, so that more materials fold",
    "largest_texture": "Scale these images down; for an atlas, lower --atlas-size",
    "gpu_bytes": "Scale the textures down, or store repeats once with a lower --draw-cost",
    "file_bytes": "Scale the textures down, or store repeats once with a lower --draw-cost",
}
GROWTH = "If the growth is meant, record it with --update-baseline."


def figures_of(counts: Counts, frame: Frame) -> Figures:
    found = asdict(counts) | {"frame_draws": frame.draws(counts.draws, counts.shadow_draws)}
    return {name: found[name] for name in MEASURES}


def mend(name: str, value: int, limit: int, bake: Report | None, frame: Frame) -> str:
    """`bake` is what `optimize` makes of the file, if it can."""
    if bake is None:
        return f"{ADVICE[name]}."
    baked, steps = figures_of(bake.after, frame)[name], []
    if baked <= limit or baked < 0.9 * value:
        steps.append(f"`meshbake optimize` brings it to {figure(name, baked)}")
    if baked > limit and name in ("draws", "frame_draws"):
        for held in bake.reasons[:2]:
            examples = ", ".join(held.examples)
            steps.append(f"Of the baked draws, {held.draws:,} are {held.description} ({examples}): {held.remedy}")
    if baked > limit and (name != "draws" or not bake.reasons):
        steps.append(ADVICE[name])
    return ". ".join(steps) + "."
