"""Starts the Chromium that this machine has, through Playwright."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

from ..errors import MeshbakeError
from ..support.files import absolute

if TYPE_CHECKING:
    from playwright.sync_api import Browser

PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
CHANNELS = ("chrome", "msedge", "chromium")  # where Playwright looks: the two installed browsers, then its own
# The real GPU if there is one, and frames as fast as it can draw them.
FLAGS = ("--enable-gpu", "--enable-unsafe-swiftshader", "--disable-frame-rate-limit", "--disable-gpu-vsync")
NO_PLAYWRIGHT = "bench needs Playwright. Install it with: pip install playwright"
NO_CHROMIUM = "Install Chrome or Chromium, run `playwright install chromium`, or name one with --chromium."


class LaunchOptions(NamedTuple):
    program: str | None = None
    headed: bool = False


def require_playwright() -> None:
    try:
        import playwright.sync_api  # noqa: F401
    except ImportError:
        raise MeshbakeError(NO_PLAYWRIGHT) from None


def first_line(error: Exception) -> str:
    """Playwright puts the name of the call before it, and a stack or a log after."""
    return str(error).partition("\n")[0].partition(": ")[2].removeprefix("Error: ").rstrip(". ")[:300]


@contextmanager
def chromium(launch: LaunchOptions) -> Iterator["Browser"]:
    from playwright.sync_api import Error, sync_playwright

    program = next(filter(None, map(shutil.which, PROGRAMS if launch.program is None else [launch.program])), None)
    if launch.program is not None and not program:
        raise MeshbakeError(f"--chromium {launch.program}: is no program. Check the path.")
    choices: list[Any] = [{"executable_path": absolute(program)}] if program else [{"channel": c} for c in CHANNELS]
    with sync_playwright() as playwright:
        for choice in choices:
            try:
                browser = playwright.chromium.launch(headless=not launch.headed, args=FLAGS, **choice)
                break
            except Error as error:
                cause = f"{program} cannot be started ({first_line(error)})" if program else "no Chromium was found"
        else:
            raise MeshbakeError(f"{cause}. {'Leave out --headed if there is no screen. ' * launch.headed}{NO_CHROMIUM}")
        yield browser  # Playwright closes it, also after Ctrl-C
