"""What the benchmark reports. `--json` prints it as it stands."""

import math
import re
from collections.abc import Sequence
from statistics import fmean

import msgspec

from ..auditing.results import REPORT_VERSION
from ..report.terminal import as_text, wrapped
from ..writing.versioned import Stored

SLOW = 50  # milliseconds
SOFTWARE = re.compile("swiftshader|llvmpipe|softpipe|lavapipe|software|basic render", re.IGNORECASE)
SOFTWARE_NOTE = (
    "This is a software renderer, so the frame rates mean little: they follow the pixels and triangles that the "
    "processor fills, and hardly the draw calls. The counts are exact. For frame rates, run on a GPU "
    "(--headed may help)."
)
NAME_WIDTH = 25


class Frame(msgspec.Struct, frozen=True):
    """As the page measured it."""

    milliseconds: float
    draws: float
    shadow_draws: float = msgspec.field(name="shadowDraws")
    triangles: float


class Flight(msgspec.Struct, frozen=True):
    """One file. The counts are means over its frames."""

    file: str
    draws: float
    most_draws: int
    shadow_draws: float
    triangles: float
    mean_fps: float
    low_fps: float  # of the slowest 1% of the frames
    slow_frames: int


class BenchReport(Stored, frozen=True, kw_only=True):
    version: int = REPORT_VERSION
    gpu: str
    is_software: bool
    width: int
    height: int
    frames: int
    files: list[Flight]


def summarize(file: str, frames: Sequence[Frame]) -> Flight:
    times = sorted((frame.milliseconds for frame in frames), reverse=True)

    def rate(milliseconds: Sequence[float]) -> float:
        return round(1000 / max(fmean(milliseconds), 0.01), 2)  # the page's clock is coarse, and may not move

    return Flight(
        file=file,
        draws=round(fmean(frame.draws for frame in frames), 2),
        most_draws=int(max(frame.draws for frame in frames)),
        shadow_draws=round(fmean(frame.shadow_draws for frame in frames), 2),
        triangles=round(fmean(frame.triangles for frame in frames), 2),
        mean_fps=rate(times),
        low_fps=rate(times[: math.ceil(len(times) / 100)]),
        slow_frames=sum(time > SLOW for time in times),
    )


def render_bench(report: BenchReport) -> str:
    lines = [*wrapped(report.gpu or "unknown", "GPU: "), f"{report.frames:,} frames at {report.width}x{report.height}"]
    lines += [
        "",
        f"{'':{NAME_WIDTH}}{'draws':>8}{'shadow':>8}{'triangles':>12}{'fps':>9}{'1% low':>9}{f'>{SLOW} ms':>9}",
    ]
    for each in report.files:
        name = as_text(each.file)
        name = name if len(name) <= NAME_WIDTH else "..." + name[3 - NAME_WIDTH :]
        counts = f"{each.draws:8,.0f}{each.shadow_draws:8,.0f}{each.triangles:12,.0f}"
        lines.append(f"{name:{NAME_WIDTH}}{counts}{each.mean_fps:9,.1f}{each.low_fps:9,.1f}{each.slow_frames:9,}")
    return "\n".join(lines + (["", *wrapped(SOFTWARE_NOTE)] if report.is_software else []))
