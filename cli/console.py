"""Errors and progress on stderr, and what programs read on stdout."""

import io
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from meshbake.report.terminal import as_text
from meshbake.support.progress import listener

QUIET_SECONDS = 1.0  # work that ends sooner shows no progress
REDRAW_SECONDS = 0.1


def complain(*lines: str) -> None:
    """Prints errors, after all that was printed before them."""
    with suppress(OSError):
        sys.stdout.flush()
    for line in lines:
        print(f"meshbake: {as_text(line)}", file=sys.stderr)


def print_utf8(text: str) -> None:
    """Programs expect UTF-8, but on Windows a pipe has the system's code page."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    print(text)


def _overwrite_line(terminal: int, text: str) -> None:
    """With spaces, since the old console of Windows prints escape codes as they are."""
    width = (os.get_terminal_size(terminal).columns or 80) - 1
    line = text.encode("ascii", "replace")[:width]
    os.write(terminal, b"\r" + line.ljust(width) + b"\r")


@contextmanager
def progress() -> Iterator[None]:
    """On a terminal, work that takes over a second shows what it is at, in a line that is erased afterwards."""
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield
        return
    stage = ""
    finished = threading.Event()
    began = time.monotonic()
    terminal = sys.stderr.fileno()

    def set_stage(text: str) -> None:
        nonlocal stage
        stage = text

    def show() -> None:
        if finished.wait(QUIET_SECONDS):
            return
        with suppress(OSError):  # unbuffered, so that a worker that is forked meanwhile inherits no lock
            while not finished.is_set():
                seconds = time.monotonic() - began
                _overwrite_line(terminal, f"{seconds:4.0f} s  {as_text(stage)}")
                finished.wait(REDRAW_SECONDS)
            _overwrite_line(terminal, "")

    thread = threading.Thread(target=show, daemon=True)
    token = listener.set(set_stage)
    thread.start()
    try:
        yield
    finally:
        listener.reset(token)
        finished.set()
        thread.join()
