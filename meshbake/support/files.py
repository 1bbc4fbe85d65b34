"""Files on disk: their names, their text, and where a project ends."""

import os
from contextlib import suppress
from pathlib import Path

from ..errors import MeshbakeError

Pieces = list[bytes | memoryview]  # a file's contents, left unjoined to save a copy
PathLike = str | os.PathLike[str]


def size(pieces: Pieces) -> int:
    return sum(len(piece) for piece in pieces)


def absolute(path: PathLike) -> Path:
    """Without `..`, but with links as they are: a glob in the config means the name that the user sees."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def label(path: PathLike) -> str:
    """The path as text for messages and JSON. Bytes that are no UTF-8 become question marks."""
    return os.fsdecode(path).encode(errors="replace").decode()


def relative(path: PathLike, folder: PathLike) -> str:
    """The way from the folder to the path, with forward slashes: the same on every machine."""
    with suppress(ValueError):  # on Windows, there is no way to another drive
        path = os.path.relpath(path, folder)
    return label(Path(path).as_posix())


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise MeshbakeError(f"{label(path)}: cannot be read: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise MeshbakeError(f"{label(path)}: is not UTF-8 text. Save it as UTF-8.") from None


def default_root(folder: Path) -> Path:
    """The git work tree or the current folder that holds the input, else the input's own folder."""
    for above in (folder, *folder.parents):
        if (above / ".git").exists():
            return above
    current = Path.cwd().resolve()
    return current if folder.is_relative_to(current) else folder
