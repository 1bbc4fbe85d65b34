"""What the benchmark reports. `--json` prints it as it stands."""

import math
import re
from collections.abc import Sequence
from statistics import fmean

import msgspec

from ..auditing.results import REPORT_VERSION
from ..report.terminal import path_column, wrapped
from ..writing.versioned import Stored

SLOW = 50  # milliseconds: a frame that takes longer is seen as a stutter
SOFTWARE_RENDERER = re.compile("swiftshader|llvmpipe|softpipe|lavapipe|software|basic render", re.IGNORECASE)
SOFTWARE_NOTE = (
    "This is a software renderer, so the frame rates mean little: they follow the pixels and triangles that the "
    "processor fills, and hardly the draw calls. The counts are exact. For frame rates, run on a GPU "
    "(--headed may help)."
)
NAME_WIDTH = 25  # what the figures leave of a line


class FrameSample(msgspec.Struct, frozen=True):
    """One frame, as the page measured it."""

    milliseconds: float
    draws: float
    shadow_draws: float = msgspec.field(name="shadowDraws")
    triangles: float


class FileResult(msgspec.Struct, frozen=True):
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
    files: list[FileResult]


def summarize(file: str, frames: Sequence[FrameSample]) -> FileResult:
    times = sorted((frame.milliseconds for frame in frames), reverse=True)
    slowest_percent = times[: math.ceil(len(times) / 100)]
    return FileResult(
        file=file,
        draws=round(fmean(frame.draws for frame in frames), 2),
        most_draws=int(max(frame.draws for frame in frames)),
        shadow_draws=round(fmean(frame.shadow_draws for frame in frames), 2),
        triangles=round(fmean(frame.triangles for frame in frames), 2),
        mean_fps=_fps(times),
        low_fps=_fps(slowest_percent),
        slow_frames=sum(time > SLOW for time in times),
    )


def _fps(milliseconds: Sequence[float]) -> float:
    mean = max(fmean(milliseconds), 0.01)  # the page's clock is coarse, and may not move
    return round(1000 / mean, 2)


def render_bench(report: BenchReport) -> str:
    slow = f">{SLOW} ms"
    lines = [
        *wrapped(report.gpu or "unknown", "GPU: "),
        f"{report.frames:,} frames at {report.width}x{report.height}",
        "",
        f"{'':{NAME_WIDTH}}{'draws':>8}{'shadow':>8}{'triangles':>12}{'fps':>9}{'1% low':>9}{slow:>9}",
    ]
    for result in report.files:
        counts = f"{result.draws:8,.0f}{result.shadow_draws:8,.0f}{result.triangles:12,.0f}"
        speeds = f"{result.mean_fps:9,.1f}{result.low_fps:9,.1f}{result.slow_frames:9,}"
        lines.append(path_column(result.file, NAME_WIDTH) + counts + speeds)
    if report.is_software:
        lines += ["", *wrapped(SOFTWARE_NOTE)]
    return "\n".join(lines)
