"""Flies each file along the same path in Chromium."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from ..errors import MeshbakeError
from ..settings.fields import Values
from ..support.files import label
from ..support.progress import stage
from .bench_report import SOFTWARE, BenchReport, Frame, summarize
from .chromium import LaunchOptions, chromium, first_line, require_playwright
from .content import Site, scenes_in
from .server import serving
from .three import Three

if TYPE_CHECKING:
    from playwright.sync_api import Browser

MOST_FRAMES = 100_000
LONGEST_SIDE = 8192
FLY = "async ([file, frames]) => (await import('/viewer/bench.js')).fly(file, frames)"


class BenchOptions(NamedTuple):
    frames: int
    width: int
    height: int

    @classmethod
    def parse(cls, frames: int, size: str) -> "BenchOptions":
        if not 1 <= frames <= MOST_FRAMES:
            raise MeshbakeError(f"--frames: is {frames}. Give 1 to {MOST_FRAMES:,}.")
        found = re.fullmatch(r"([1-9][0-9]{0,4})x([1-9][0-9]{0,4})", size.lower())
        if not found or max(map(int, found.groups())) > LONGEST_SIDE:
            raise MeshbakeError(f"--size {size!r:.40}: write it like 1280x720, with sides up to {LONGEST_SIDE}.")
        return cls(frames, int(found[1]), int(found[2]))


def bench(
    paths: Sequence[Path], course: BenchOptions, launch: LaunchOptions, three: Three, settings: Values
) -> BenchReport:
    """The path is laid through the first file. A manifest stands for its levels, each with its render settings."""
    require_playwright()
    site = Site(list(paths), settings)
    scenes = [named for path in paths for named in scenes_in(path)]
    shown = list(map(site.add_scene, scenes))
    flights = []
    gpu = ""
    with serving(site.routes("bench.html", three, files=shown)) as address, chromium(launch) as browser:
        for index, name in enumerate(label(named.path) for named in scenes):
            stage(f"flying through {name}")
            try:
                gpu, frames = _fly(browser, address, index, course)
            except MeshbakeError as error:
                is_module = "imported module" in str(error)
                mend = (
                    f"three.js is from {three.origin}; name another with --three"
                    if is_module
                    else "Try `meshbake view`"
                )
                raise MeshbakeError(f"{name}: cannot be shown in the browser: {error}. {mend}.") from None
            flights.append(summarize(name, frames))
    return BenchReport(gpu=gpu, is_software=bool(SOFTWARE.search(gpu)), files=flights, **course._asdict())


def _fly(browser: "Browser", address: str, index: int, course: BenchOptions) -> tuple[str, list[Frame]]:
    """In a page of its own, so that no file pays for the garbage of the one before."""
    from playwright.sync_api import Error

    try:
        page = browser.new_page(viewport={"width": course.width, "height": course.height})
        page.goto(address)
        found: Any = page.evaluate(FLY, [index, course.frames])
        page.close()
    except Error as error:
        raise MeshbakeError(first_line(error)) from None
    return found["gpu"], msgspec.convert(found["frames"], list[Frame])
