"""Writes the runtime into a game."""

from pathlib import Path

from ..errors import MeshbakeError
from ..files import PathLike, Pieces, label, write_files
from ..version import VERSION

RUNTIME, TYPES = (Path(__file__).parent / name for name in ("runtime", "types"))
MARK = b"// Written by `meshbake runtime`"


def write_runtime(folder: PathLike) -> list[Path]:
    """The modules, with their type declarations beside them. Replaces an earlier runtime, but no other file."""
    header = MARK + f" {VERSION}, which will overwrite any edits. MIT licence.\n".encode()
    sources = sorted([*RUNTIME.glob("*.js"), *TYPES.glob("*.d.ts")])
    files: dict[Path, Pieces] = {Path(folder, source.name): [header, source.read_bytes()] for source in sources}
    for path in files:
        if _is_foreign(path):
            raise MeshbakeError(f"{label(path)}: was not written by meshbake. Give the runtime a folder of its own.")
    write_files(files)
    return list(files)


def _is_foreign(path: Path) -> bool:
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return file.read(len(MARK)) != MARK
    except OSError as error:
        raise MeshbakeError(f"{label(path)}: cannot be read: {error.strerror}. Mend that or write elsewhere.") from None
