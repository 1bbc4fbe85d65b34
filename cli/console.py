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

# Seconds.
PATIENCE = 1.0
TICK = 0.1


def complain(*lines: str) -> None:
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
    os.write(terminal, b"\r" + text.encode("ascii", "replace")[:width].ljust(width) + b"\r")


@contextmanager
def progress() -> Iterator[None]:
    """On a terminal, work that takes over a second shows what it is at, in a line that is erased afterwards."""
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield
        return
    latest = [""]
    finished = threading.Event()
    began = time.monotonic()
    terminal = sys.stderr.fileno()

    def show() -> None:
        if finished.wait(PATIENCE):
            return
        with suppress(OSError):  # unbuffered, so that a worker that is forked meanwhile inherits no lock
            while not finished.is_set():
                _overwrite_line(terminal, f"{time.monotonic() - began:4.0f} s  {as_text(latest[0])}")
                finished.wait(TICK)
            _overwrite_line(terminal, "")

    thread = threading.Thread(target=show, daemon=True)
    token = listener.set(lambda text: latest.__setitem__(0, text))
    thread.start()
    try:
        yield
    finally:
        listener.reset(token)
        finished.set()
        thread.join()
