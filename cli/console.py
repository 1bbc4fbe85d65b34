"""Errors and progress, on stderr."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from meshbake.progress import listener
from meshbake.report.terminal import as_text

PATIENCE, TICK = 1.0, 0.1  # seconds
ERASE = b"\r\x1b[K"


def complain(*lines: str) -> None:
    with suppress(OSError):
        sys.stdout.flush()
    for line in lines:
        print(f"meshbake: {as_text(line)}", file=sys.stderr)


@contextmanager
def progress() -> Iterator[None]:
    """On a terminal, work that takes over a second shows what it is at, in a line that is erased afterwards."""
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield
        return
    latest, finished, began, terminal = [""], threading.Event(), time.monotonic(), sys.stderr.fileno()

    def show() -> None:
        if finished.wait(PATIENCE):
            return
        with suppress(OSError):  # unbuffered, so that a worker that is forked meanwhile inherits no lock
            while not finished.is_set():
                line = f"{time.monotonic() - began:4.0f} s  {as_text(latest[0])}"
                os.write(
                    terminal,
                    ERASE + line.encode("ascii", "replace")[: (os.get_terminal_size(terminal).columns or 80) - 1],
                )
                finished.wait(TICK)
            os.write(terminal, ERASE)

    thread, token = threading.Thread(target=show, daemon=True), listener.set(lambda text: latest.__setitem__(0, text))
    thread.start()
    try:
        yield
    finally:
        listener.reset(token)
        finished.set()
        thread.join()
