"""Where a page may be written."""

from pathlib import Path

from ...errors import MeshbakeError
from ...files import label

MARK = "<!doctype html><!-- Written by meshbake, which will overwrite it. -->"


def check_target(path: Path) -> Path:
    """A game's own index.html is one slip away, so only an earlier report or an empty file is replaced."""
    place = f"--report {label(path)}"
    if path.suffix.lower() not in (".html", ".htm"):
        raise MeshbakeError(f"{place}: must be a file that ends in .html.")
    try:
        if not path.exists():
            return path
        if not path.is_file():
            raise MeshbakeError(f"{place}: is a folder or a device. Name a file.")
        with path.open("rb") as file:
            start = file.read(len(MARK))
    except OSError as error:
        raise MeshbakeError(f"{place}: cannot be read: {error.strerror}. Mend that or write elsewhere.") from None
    if start not in (b"", MARK.encode()):
        raise MeshbakeError(f"{place}: exists and is no meshbake report. Choose another name, or delete it.")
    return path
