"""Globs on file paths: `*`, `**` and `{a,b}`."""

from collections.abc import Sequence
from pathlib import Path


def expand(pattern: str) -> list[Path]:
    from wcmatch import glob

    return sorted(map(Path, glob.glob(pattern, flags=glob.GLOBSTAR | glob.BRACE)))


def escape(path: Path) -> str:
    from wcmatch import glob

    return glob.escape(path.as_posix())


def covers(patterns: Sequence[str], name: str) -> bool:
    """Whether a relative path, or a folder above it, matches. A pattern without a slash matches at any depth."""
    if not patterns:
        return False
    from wcmatch import glob

    plain = [pattern.replace("\\", "/").removeprefix("./").rstrip("/") for pattern in patterns]
    steps, flags = name.split("/"), glob.GLOBSTAR | glob.BRACE | glob.MATCHBASE | glob.DOTGLOB
    return bool(glob.globfilter(["/".join(steps[: end + 1]) for end in range(len(steps))], plain, flags=flags))
