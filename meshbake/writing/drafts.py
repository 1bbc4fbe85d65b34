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

DRAFTS = f".{'[0-9a-f]' * 12}.meshbake"
LONGEST_WRITE = 600  # seconds. Where folders cannot be locked, a draft that is older is left over
LOCK_TRIES = 10
LOCK_PAUSE = 0.005


def write_whole(files: dict[Path, Pieces]) -> None:
    """A failure leaves earlier files as they were."""
    drafts = {path: path.parent / f".{os.urandom(6).hex()}.meshbake" for path in files}
    new_folders: set[Path] = set()
    path = next(iter(files))
    try:
        with ExitStack() as locks:
            for path in {file.parent: file for file in files}.values():
                new_folders |= {folder for folder in path.parents if not folder.exists()}
                path.parent.mkdir(parents=True, exist_ok=True)
                locks.enter_context(_locked(path.parent, shared=True))
            for path, pieces in files.items():
                with drafts[path].open("xb") as file:
                    file.writelines(pieces)
            for path, draft in drafts.items():
                draft.replace(path)
    except OSError as error:
        mend = "Mend that or write elsewhere."
        raise MeshbakeError(f"{label(path)}: cannot be written: {error.strerror}. {mend}") from None
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()
        for folder in sorted(new_folders, reverse=True):
            with suppress(OSError):  # after a success none is empty
                folder.rmdir()


def clear_left_over_drafts(folders: Iterable[Path]) -> None:
    for folder in set(folders):
        with suppress(OSError):
            if not (drafts := list(folder.glob(DRAFTS))):
                continue
            with _locked(folder, shared=False) as is_idle:
                latest_change = time.time() - LONGEST_WRITE
            for draft in drafts:
                if is_idle or draft.lstat().st_mtime < latest_change:
                    draft.unlink()


@contextmanager
def _locked(folder: Path, shared: bool) -> Iterator[bool]:
    """Whether the lock was had. It never waits for long: the user's own script may hold one."""
    with ExitStack() as opened:
        is_locked = False
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):  # some network drives have no locks
                handle = os.open(folder, os.O_RDONLY)
                opened.callback(os.close, handle)
                for _ in range(LOCK_TRIES):
                    with suppress(BlockingIOError):
                        fcntl.flock(handle, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
                        is_locked = True
                        break
                    time.sleep(LOCK_PAUSE)
        yield is_locked
