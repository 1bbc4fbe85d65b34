"""What a bake meant to do, as it stands in `asset.extras.meshbake` of its output."""

from typing import Any

import msgspec

from ..errors import MeshbakeError
from ..writing.checksums import UNSEALED
from .allowances import Allowance
from .schema import Json, check_shape

FORMAT_VERSION = 1


class Kept(msgspec.Struct, omit_defaults=True):
    """The names that were kept by request."""

    nodes: list[str] = []
    trees: list[str] = []
    materials: list[str] = []
    groups: list[str] = []  # the nodes of the output that bear the name of a group


class Record(msgspec.Struct):
    version: int = FORMAT_VERSION
    options: dict[str, Any] = {}  # those that differ from their defaults, without paths
    kept: Kept = msgspec.field(default_factory=Kept)
    error_bound: float = 0  # how far lossy steps may have moved a vertex, in scene units
    allowances: list[Allowance] = []  # what its lossy passes let verify loosen; written only if there are any


def read_record(json: Json) -> Record | None:
    stored = _stored_record(json["asset"])
    if stored is None:
        return None
    version = stored.get("version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise MeshbakeError(f"asset.extras.meshbake: has version {version}, from a later meshbake. Upgrade meshbake.")
    check_shape(stored, Record, "asset.extras.meshbake")
    return msgspec.convert(stored, Record)


def with_record(asset: Json, record: Record) -> Json:
    extras = asset.get("extras")
    if not isinstance(extras, dict):
        extras = {} if extras is None else {"original": extras}
    stored = msgspec.to_builtins(record)
    if not record.allowances:
        del stored["allowances"]
    return asset | {"version": "2.0", "extras": extras | {"meshbake": stored}}


def for_writing(asset: Json, side_files: dict[str, str]) -> Json:
    """Adds to the record what tells this file, and its side files by their checksums, from ones that were changed."""
    stored = _stored_record(asset)
    if stored is None:
        return asset
    stored = stored | {"checksum": UNSEALED}
    if side_files:
        stored["side_files"] = side_files
    return asset | {"extras": asset["extras"] | {"meshbake": stored}}


def _stored_record(asset: Json) -> Json | None:
    extras = asset.get("extras")
    stored = extras.get("meshbake") if isinstance(extras, dict) else None
    return stored if isinstance(stored, dict) else None
