"""The kinds of file that meshbake writes, and how it knows each again. An output replaces only its own kind."""

import json
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from ..support.files import label
from .bakes import is_bake, untouched_side_files
from .checksums import is_intact

PAGE_MARK = "<!doctype html><!-- Written by meshbake, which will overwrite it. -->"
RUNTIME_MARK = "// Written by `meshbake runtime`"
# Each JSON report has one of these sets of keys.
REPORT_KEYS = (
    {"draws", "shadow_draws", "gpu_bytes"},
    {"version", "before", "after", "reasons"},
    {"version", "files", "warnings"},
    {"version", "same", "differences"},
    {"version", "manifest", "reports"},
    {"version", "gpu", "files"},
)


class FileKind(NamedTuple):
    refusal: str  # what is said of any other file in its place
    is_ours: Callable[[Path], bool]  # whether meshbake wrote a file as one of this kind, and it may be replaced


def side_file_of(gltf: Path) -> FileKind:
    """A .bin or an image has no place for a mark, so the .gltf that is there now vouches for it."""
    untouched = cache(partial(untouched_side_files, gltf))
    return FileKind(_not_ours(f"side file of {label(gltf.name)}"), lambda path: path in untouched())


def _not_ours(noun: str) -> str:
    return f"is no {noun} that meshbake wrote, or was changed since"


def _starts_with(mark: str, path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(mark)) == mark.encode()


def _json_object(path: Path) -> dict[str, Any]:
    """Empty if the file holds anything else."""
    try:
        value = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def _is_part_map(path: Path) -> bool:
    return _starts_with('{"version":', path) and _json_object(path).keys() == {"version", "parts", "holders"}


def _is_manifest(path: Path) -> bool:
    manifest = _json_object(path)
    if "checksum" in manifest:
        return is_intact(json.dumps(manifest).encode(), [], str(manifest["checksum"]))
    # The first manifests have no checksum.
    as_written = json.dumps(manifest, indent=2) + "\n"
    return list(manifest) == ["version", "levels"] and path.read_text("utf-8") == as_written


def _is_baseline(path: Path) -> bool:
    """People merge and edit it, and an update keeps what it does not measure."""
    return _json_object(path).keys() >= {"version", "assets"}


def _is_report(path: Path) -> bool:
    keys = _json_object(path).keys()
    return any(keys >= wanted for wanted in REPORT_KEYS)


NAMED = FileKind("", lambda _: True)  # the user chose this very file to be replaced
BAKE = FileKind(_not_ours("bake"), is_bake)
PART_MAP = FileKind(_not_ours("part map"), _is_part_map)
MANIFEST = FileKind(_not_ours("tiers manifest"), _is_manifest)
REPORT = FileKind(_not_ours("report"), _is_report)
PAGE = FileKind(_not_ours("report"), partial(_starts_with, PAGE_MARK))
RUNTIME = FileKind(_not_ours("runtime"), partial(_starts_with, RUNTIME_MARK))
BASELINE = FileKind(_not_ours("baseline"), _is_baseline)
CONFIG = FileKind("already holds a config", lambda _: False)  # it is written to be edited
