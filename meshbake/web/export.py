"""Writes the runtime into a game."""

from pathlib import Path

from ..support.files import PathLike, Pieces
from ..version import VERSION
from ..writing import kinds
from ..writing.gate import Gate

RUNTIME = Path(__file__).parent / "runtime"
TYPES = Path(__file__).parent / "types"


def write_runtime(folder: PathLike, force: bool = False) -> list[Path]:
    """The modules, with their type declarations beside them. Replaces an earlier runtime, but no other file."""
    header = f"{kinds.RUNTIME_MARK} {VERSION}, which will overwrite any edits. MIT licence.\n".encode()
    sources = sorted([*RUNTIME.glob("*.js"), *TYPES.glob("*.d.ts")])
    files: dict[Path, Pieces] = {Path(folder, source.name): [header, source.read_bytes()] for source in sources}
    gate = Gate(force, sources)
    for path in files:
        gate.claim(path, kinds.RUNTIME)
    gate.write(files)
    return list(files)
