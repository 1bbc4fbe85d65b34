"""`meshbake bench`: flies a camera along the same path through each file, in Chromium."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from ..errors import MeshbakeError
from ..settings.fields import Values
from ..support.files import label
from ..support.progress import stage
from .bench_report import SOFTWARE_RENDERER, BenchReport, FrameSample, summarize
from .chromium import LaunchOptions, chromium, first_line, require_playwright
from .content import Content, scene_files
from .server import serving
from .three import Three

if TYPE_CHECKING:
    from playwright.sync_api import Browser

MOST_FRAMES = 100_000
LONGEST_SIDE = 8192  # in pixels, which any WebGL 2 desktop can draw
SIZE = re.compile(r"([1-9][0-9]{0,4})x([1-9][0-9]{0,4})")
FLY = "async ([file, frames]) => (await import('/viewer/bench.js')).fly(file, frames)"


class BenchOptions(NamedTuple):
    frames: int
    width: int
    height: int

    @classmethod
    def parse(cls, frames: int, size: str) -> "BenchOptions":
        if not 1 <= frames <= MOST_FRAMES:
            raise MeshbakeError(f"--frames: is {frames}. Give 1 to {MOST_FRAMES:,}.")
        sides = SIZE.fullmatch(size.lower())
        if not sides or any(int(side) > LONGEST_SIDE for side in sides.groups()):
            raise MeshbakeError(f"--size {size!r:.40}: write it like 1280x720, with sides up to {LONGEST_SIDE}.")
        return cls(frames, width=int(sides[1]), height=int(sides[2]))


class Recording(msgspec.Struct):
    """What viewer/bench.js returns for one file."""

    gpu: str
    frames: list[FrameSample]


def bench(
    paths: Sequence[Path], options: BenchOptions, launch: LaunchOptions, three: Three, settings: Values
) -> BenchReport:
    """The path is laid through the first file. A manifest stands for its levels, each with its render settings."""
    require_playwright()
    content = Content(list(paths), settings)
    scenes = [scene for path in paths for scene in scene_files(path)]
    shown = [content.add_scene(scene) for scene in scenes]
    routes = content.routes("bench.html", three, files=shown)
    results = []
    gpu = ""
    with serving(routes) as address, chromium(launch) as browser:
        for index, scene in enumerate(scenes):
            name = label(scene.path)
            stage(f"flying through {name}")
            try:
                recording = _record(browser, address, index, options)
            except MeshbakeError as error:
                raise _cannot_be_shown(name, str(error), three) from None
            gpu = recording.gpu
            results.append(summarize(name, recording.frames))
    return BenchReport(gpu=gpu, is_software=bool(SOFTWARE_RENDERER.search(gpu)), files=results, **options._asdict())


def _record(browser: "Browser", address: str, index: int, options: BenchOptions) -> Recording:
    """In a page of its own, so that no file pays for the garbage of the one before."""
    from playwright.sync_api import Error

    try:
        page = browser.new_page(viewport={"width": options.width, "height": options.height})
        page.goto(address)
        recording = page.evaluate(FLY, [index, options.frames])
        page.close()
    except Error as error:
        raise MeshbakeError(first_line(error)) from None
    return msgspec.convert(recording, Recording)


def _cannot_be_shown(name: str, cause: str, three: Three) -> MeshbakeError:
    if "imported module" in cause:
        advice = f"three.js is from {three.origin}; name another with --three"
    else:
        advice = "Try `meshbake view`"
    return MeshbakeError(f"{name}: cannot be shown in the browser: {cause}. {advice}.")
