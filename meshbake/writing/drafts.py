"""Writes each file as a hidden draft beside its place, and renames once all are whole.

A writer holds a shared lock on each of its folders. The system lifts that when a run is killed, so drafts in a folder
that nobody has locked are left over.
"""

import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ..errors import MeshbakeError
from ..support.files import Pieces, label

DRAFT_GLOB = f".{'[0-9a-f]' * 12}.meshbake"
LONGEST_WRITE_SECONDS = 600  # where folders cannot be locked, a draft that is older is left over
LOCK_TRIES = 10
LOCK_PAUSE_SECONDS = 0.005


def write_whole(files: dict[Path, Pieces]) -> None:
    """Writes all of the files. A failure leaves earlier files as they were."""
    drafts = {path: path.parent / f".{os.urandom(6).hex()}.meshbake" for path in files}
    file_by_folder = {path.parent: path for path in files}
    new_folders: set[Path] = set()
    try:
        with ExitStack() as locks:
            for folder, path in file_by_folder.items():
                with _reporting_failure(path):
                    new_folders |= {above for above in path.parents if not above.exists()}
                    folder.mkdir(parents=True, exist_ok=True)
                locks.enter_context(_locked(folder, shared=True))
            for path, pieces in files.items():
                with _reporting_failure(path), drafts[path].open("xb") as file:
                    file.writelines(pieces)
            for path, draft in drafts.items():
                with _reporting_failure(path):
                    draft.replace(path)
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()
        for folder in sorted(new_folders, reverse=True):
            with suppress(OSError):  # after a success none is empty
                folder.rmdir()


def cannot_write(error: OSError) -> str:
    return f"cannot be written: {error.strerror}. Mend that or write elsewhere."


def clear_left_over_drafts(folders: Iterable[Path]) -> None:
    for folder in set(folders):
        with suppress(OSError):
            drafts = list(folder.glob(DRAFT_GLOB))
            if not drafts:
                continue
            with _locked(folder, shared=False) as has_no_writer:
                stale_before = time.time() - LONGEST_WRITE_SECONDS
            for draft in drafts:
                if has_no_writer or draft.lstat().st_mtime < stale_before:
                    draft.unlink()


@contextmanager
def _reporting_failure(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise MeshbakeError(f"{label(path)}: {cannot_write(error)}") from None


@contextmanager
def _locked(folder: Path, shared: bool) -> Iterator[bool]:
    """Yields whether the folder could be locked."""
    with ExitStack() as opened:
        is_locked = False
        with suppress(OSError):  # Windows opens no folders, and some network drives have no locks
            handle = os.open(folder, os.O_RDONLY)
            opened.callback(os.close, handle)
            is_locked = _try_to_lock(handle, shared)
        yield is_locked


def _try_to_lock(handle: int, shared: bool) -> bool:
    """It never waits for long: the user's own script may hold a lock."""
    if sys.platform != "win32":
        import fcntl

        mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
        for _ in range(LOCK_TRIES):
            with suppress(BlockingIOError):
                fcntl.flock(handle, mode | fcntl.LOCK_NB)
                return True
            time.sleep(LOCK_PAUSE_SECONDS)
    return False
