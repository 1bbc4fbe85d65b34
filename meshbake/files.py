"""Files on disk: where a project ends, and writing whole or not at all."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from .errors import MeshbakeError

Pieces = list[bytes | memoryview]
PathLike = str | os.PathLike[str]


def size(pieces: Pieces) -> int:
    return sum(map(len, pieces))


def absolute(path: PathLike) -> Path:
    """Without `..`, but with links as they are: a glob in the config means the name that the user sees."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def label(path: PathLike) -> str:
    return os.fsdecode(path).encode(errors="replace").decode()


def relative(path: PathLike, folder: PathLike) -> str:
    """As it is stored in a file: the same on every machine."""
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
    work_tree = next((above for above in (folder, *folder.parents) if (above / ".git").exists()), None)
    current = Path.cwd().resolve()
    return work_tree or (current if folder.is_relative_to(current) else folder)


def write_files(files: dict[Path, Pieces], inputs: Iterable[Path] = ()) -> None:
    """Writes beside each target and renames once all are whole, so a failure leaves earlier files as they were."""
    drafts = {path: path.parent / f".{os.urandom(6).hex()}.meshbake" for path in files}
    path = next(iter(files))
    new_folders: set[Path] = set()
    try:
        guarded = {(stat.st_dev, stat.st_ino) for stat in (file.stat() for file in inputs if file.exists())}
        for path in files:
            if path.exists() and (path.stat().st_dev, path.stat().st_ino) in guarded:
                raise MeshbakeError(f"{path}: is an input, and inputs are never overwritten. Choose another output.")
            if path.exists() and not path.is_file():
                raise MeshbakeError(f"{path}: is a folder or a device. Name a file as the output.")
        for path, pieces in files.items():
            new_folders |= {folder for folder in path.parents if not folder.exists()}
            path.parent.mkdir(parents=True, exist_ok=True)
            with drafts[path].open("xb") as file:
                file.writelines(pieces)
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise MeshbakeError(f"{path}: cannot be written: {error.strerror}. Mend that or write elsewhere.") from None
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()
        for folder in sorted(new_folders, reverse=True):
            with suppress(OSError):  # after a success none is empty
                folder.rmdir()
