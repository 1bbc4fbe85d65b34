"""Starts the Chromium that this machine has, through Playwright."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

from ..errors import MeshbakeError
from ..support.files import absolute

if TYPE_CHECKING:
    from playwright.sync_api import Browser, Playwright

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
    """The cause in a Playwright error, which has the name of the call before it, and a stack or a log after."""
    line, _, _ = str(error).partition("\n")
    _, _, cause = line.partition(": ")
    return cause.removeprefix("Error: ").rstrip(". ")[:300]


@contextmanager
def chromium(launch: LaunchOptions) -> Iterator["Browser"]:
    from playwright.sync_api import sync_playwright

    program = _find_program(launch.program)
    with sync_playwright() as playwright:
        yield _start(playwright, program, launch.headed)  # Playwright closes it, also after Ctrl-C


def _find_program(named: str | None) -> str | None:
    if named is None:
        return next(filter(None, map(shutil.which, PROGRAMS)), None)
    if program := shutil.which(named):
        return program
    raise MeshbakeError(f"--chromium {named}: is no program. Check the path.")


def _start(playwright: "Playwright", program: str | None, headed: bool) -> "Browser":
    """Without a program, it tries each place where Playwright looks."""
    from playwright.sync_api import Error

    choices: list[dict[str, Any]] = [{"channel": channel} for channel in CHANNELS]
    if program:
        choices = [{"executable_path": absolute(program)}]
    for choice in choices:
        try:
            return playwright.chromium.launch(headless=not headed, args=FLAGS, **choice)
        except Error as error:
            cause = f"{program} cannot be started ({first_line(error)})" if program else "no Chromium was found"
    hint = "Leave out --headed if there is no screen. " if headed else ""
    raise MeshbakeError(f"{cause}. {hint}{NO_CHROMIUM}")
