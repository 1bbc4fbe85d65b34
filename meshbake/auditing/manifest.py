"""NAME.tiers.json: each level's file, audit and render settings."""

import json
from pathlib import Path
from typing import ClassVar, Literal

import msgspec

from ..errors import MeshbakeError
from ..settings.levels import MOST_CASCADES, Render
from ..settings.options import Level
from ..support.files import PathLike, label, read_text
from ..writing.checksums import UNSEALED, checksum
from ..writing.kinds import MANIFEST, FileKind
from ..writing.versioned import Stored, decode_stored
from .results import Counts

FORMAT_VERSION = 1
SUFFIX = ".tiers.json"


class RenderSettings(Render, frozen=True, kw_only=True):
    materials: Literal["lite", "full"]


class ManifestLevel(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    name: Level
    file: str  # beside the manifest
    parts: str = ""  # its part map, if one was written
    audit: Counts
    render: RenderSettings


class Manifest(Stored, frozen=True, kw_only=True):
    file_kind: ClassVar[FileKind] = MANIFEST
    version: int = FORMAT_VERSION
    checksum: str = UNSEALED  # by which `tiers` sees that it was edited
    levels: list[ManifestLevel]  # the lowest first


def new_manifest(levels: list[ManifestLevel]) -> Manifest:
    unsealed = msgspec.to_builtins(Manifest(levels=levels))
    compact = json.dumps(unsealed, separators=(",", ":"))
    return Manifest(checksum=checksum([compact.encode()]), levels=levels)


def read_manifest(path: PathLike) -> Manifest:
    try:
        manifest = decode_stored(read_text(Path(path)), Manifest, FORMAT_VERSION, label(path))
        _check_levels(manifest.levels)
    except ValueError as error:
        raise MeshbakeError(f"{label(path)}: is no tiers manifest ({error}). Write it with `meshbake tiers`.") from None
    return manifest


def _check_levels(levels: list[ManifestLevel]) -> None:
    if not levels:
        raise ValueError("it has no levels")
    for level in levels:
        _check_file_name(level.file)
        if level.parts:
            _check_file_name(level.parts)
    if len({level.file for level in levels}) < len(levels):
        raise ValueError("two levels name one file")
    if any(not 0 <= level.render.shadow_cascades <= MOST_CASCADES for level in levels):
        raise ValueError(f"shadow_cascades must be 0 to {MOST_CASCADES}")


def _check_file_name(name: str) -> None:
    """A manifest must not lead out of its folder."""
    if name in ("", ".", "..") or set(name) & set("/\\\0"):
        raise ValueError(f"{name!r:.80} is no name of a file beside it")
