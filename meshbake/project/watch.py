"""Waits for saves. It polls, which also works on network drives and in containers."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from ..errors import MeshbakeError
from ..inputs.assets import SOURCE_SUFFIXES, is_baked_name, search
from ..settings.config import Choice, load_config
from ..settings.fields import Values
from ..support.files import absolute
from ..writing.bakes import has_record

PAUSE = 0.25  # seconds
SIDE_SUFFIXES = (".bin", ".mtl", ".png", ".jpg", ".jpeg", ".webp", ".avif", ".ktx2", ".dds")
Stamps = dict[Path, tuple[int, int]]


def saves(watched: Callable[[], Iterable[Path]], side_files: set[Path]) -> Iterator[None]:
    """Yields at once, then whenever the files have changed and come to rest: an exporter writes for a while.

    The caller adds to `side_files` as its bakes find them.
    """
    while True:
        baked = _stamps(watched) | _stamps(lambda: side_files)
        yield
        baked = latest = _stamps(lambda: side_files) | baked
        while True:
            time.sleep(PAUSE)
            earlier = latest
            latest = _stamps(watched) | _stamps(lambda: side_files)
            if latest == earlier != baked:
                break


def watched_files(paths: Sequence[Path], output: Path | None, config: Choice, given: Values) -> Iterator[Path]:
    """All that a bake may read."""
    # Not every file: a log of this very run may lie there. Side files are watched before a bake finds them, too.
    skipped = output and absolute(output)
    for path in paths:
        for file in search(path, (*SOURCE_SUFFIXES, *SIDE_SUFFIXES), lambda each: absolute(each) == skipped):
            if file == path or not _is_output(file):
                yield file
    yield from load_config(config, paths).files_read(given)


def _is_output(file: Path) -> bool:
    with suppress(OSError):
        return is_baked_name(file) and _has_record(file, file.stat().st_mtime_ns)
    return False


@lru_cache(2**16)
def _has_record(file: Path, _changed_at: int) -> bool:
    return has_record(file)


def _stamps(watched: Callable[[], Iterable[Path]]) -> Stamps:
    found: Stamps = {}
    with suppress(MeshbakeError):  # the bake will report it
        for file in watched():
            with suppress(OSError):
                found[file] = file.stat().st_mtime_ns, file.stat().st_size
    return found
