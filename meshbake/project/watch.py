"""Waits for saves. It polls, which also works on network drives and in containers."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ..errors import MeshbakeError
from ..inputs.assets import SOURCE_SUFFIXES, is_baked_name, search
from ..keep.code.files import project_scripts
from ..settings.config import Choice, load_config
from ..settings.fields import Values
from ..settings.options import Options
from ..support.files import absolute
from ..writing.bakes import has_record
from ..writing.kinds import PAGE

POLL_SECONDS = 0.25
SIDE_SUFFIXES = (".bin", ".mtl", ".png", ".jpg", ".jpeg", ".webp", ".avif", ".ktx2", ".dds")


class Stamp(NamedTuple):
    """Changes when a file is saved."""

    modified_ns: int
    size: int


def saves(watched: Callable[[], Iterable[Path]], side_files: set[Path]) -> Iterator[None]:
    """Yields at once, then whenever the files have changed and come to rest: an exporter writes for a while.

    The caller adds to `side_files` as its bakes find them.
    """

    def all_stamps() -> dict[Path, Stamp]:
        return _stamps(watched) | _stamps(lambda: side_files)

    while True:
        before_bake = all_stamps()
        yield
        baked = _stamps(lambda: side_files) | before_bake  # the bake may have found more side files
        latest = baked
        while True:
            time.sleep(POLL_SECONDS)
            previous = latest
            latest = all_stamps()
            is_at_rest = latest == previous
            if is_at_rest and latest != baked:
                break


def watched_files(paths: Sequence[Path], output: Path | None, config: Choice, given: Values) -> Iterator[Path]:
    """All that a bake may read."""
    # Not every file: a log of this very run may lie there. Side files are watched before a bake finds them, too.
    suffixes = (*SOURCE_SUFFIXES, *SIDE_SUFFIXES)
    skipped = absolute(output) if output else None
    assets_by_folder = {}
    for path in paths:
        for file in search(path, suffixes, lambda each: absolute(each) == skipped):
            if file == path or not _is_output(file):
                assets_by_folder[file.parent] = file
                yield file
    project = load_config(config, paths)
    yield from project.files_read(given)
    typed: Values = {name: given[name] for name in ("project", "read_code") if name in given}
    options = [project.settings(Options, file, typed) for file in assets_by_folder.values()]
    for game in {each.project for each in options if each.project and each.read_code and not each.keep_from}:
        yield from (file for file in project_scripts(Path(game), []) if not _is_page(file))


def _is_page(file: Path) -> bool:
    """As this very run may write with --report."""
    with suppress(OSError):
        return file.suffix.lower() in (".html", ".htm") and file.is_file() and PAGE.is_ours(file)
    return False


def _is_output(file: Path) -> bool:
    with suppress(OSError):
        return is_baked_name(file) and _has_record(file, file.stat().st_mtime_ns)
    return False


@lru_cache(2**16)
def _has_record(file: Path, _modified_ns: int) -> bool:
    """Reads each version of a file once, and not on every poll."""
    return has_record(file)


def _stamps(files: Callable[[], Iterable[Path]]) -> dict[Path, Stamp]:
    stamps = {}
    with suppress(MeshbakeError):  # the bake will report it
        for file in files():
            with suppress(OSError):
                status = file.stat()
                stamps[file] = Stamp(status.st_mtime_ns, status.st_size)
    return stamps
