"""What the bake meant to change, from the record in its output."""

import math
from enum import StrEnum
from typing import Any

import msgspec

from ..errors import MeshbakeError
from ..gltf.extensions import KNOWN
from ..gltf.record import Record
from ..gltf.schema import Json, check_shape
from ..options import Options
from .patterns import matches
from .verdict import Tolerances


class Check(StrEnum):
    TRIANGLES = "triangles"
    NOTHING_MISSING = "that no part is missing"
    NOTHING_ADDED = "that no part is added"
    SHADING = "material extensions, tangents, and normal, occlusion and metal-roughness maps"
    TEXELS = "texels"
    CASTING = "shadow casting"
    UNREAD = "attributes that nothing reads"


WAIVED_BY = {
    "simplify": [Check.TRIANGLES],
    "thin": [Check.NOTHING_MISSING],
    "drop": [Check.NOTHING_MISSING],
    "drop_smaller": [Check.NOTHING_MISSING],
    "level": [Check.NOTHING_MISSING],
    "lite_materials": [Check.SHADING],
    "texture_size": [Check.TEXELS],
    "texture_format": [Check.TEXELS],
    "min_caster_size": [Check.CASTING],
    "blob_shadows": [Check.CASTING, Check.NOTHING_ADDED],
    "prune_attributes": [Check.UNREAD],
}
QUANTIZED = Tolerances(direction=2e-2, factor=1 / 255, uv=2**-12, texel=8 / 255, texel_shift=0.25)
FLAG_KEYS = (("castShadow", "castShadows"), ("receiveShadow", "receiveShadows"), ("renderOrder",))
NO_DATA = {"targetNames", "meshbakeLevel", "meshbakeScatter"}.union(*FLAG_KEYS)
NEVER_DROPPED = ("meshbake", "pivot", "MSFT_screencoverage")
HUBS = "MOZ_hubs_components"
RULES = ("keep", "keep_tree", "no_cast", "no_receive", "render_order", "drop_data", "colliders", "addon_keys")
LOSSY = (*WAIVED_BY, "scatter")


class Intent:
    def __init__(self, record: Record | None, has_instancing: bool) -> None:
        self.recorded = record is not None
        record = record or Record()
        rules = {name: record.options[name] for name in RULES if name in record.options}
        for name, patterns in rules.items():
            check_shape(patterns, list[str], f"asset.extras.meshbake.options.{name}")
        self.options = msgspec.convert(rules | _sensible_lossy_options(record), Options)
        self._drop_keys = set(self.options.drop_data)
        self._drop_globs = [pattern for pattern in self._drop_keys if set(pattern) & set("*?[")]
        self.kept = record.kept
        self.error_bound = max(record.error_bound, 0)
        self.tolerances = QUANTIZED if self.error_bound else Tolerances()
        self.instances_are_nodes = "engine" in record.options and not has_instancing
        engine = record.options.get("engine", "")
        self.reads_suffixes = _is_valid("engine", engine) and Options(engine=engine).reads_suffixes
        self.new_part_ids = bool(record.options.get("part_ids"))
        in_force = self.options.recorded()
        self.waived = {option: checks for option, checks in WAIVED_BY.items() if option in in_force}
        self._off = {check for checks in self.waived.values() for check in checks}

    def applies(self, check: Check) -> bool:
        return check not in self._off

    def game_data(self, item: Json) -> Json:
        """The extras and unknown extensions of an object that have to survive."""
        if "extras" not in item and "extensions" not in item:
            return {}
        extras: Any = item.get("extras") or {}
        extras = extras if isinstance(extras, dict) else {"extras": extras}
        return {key: value for key, value in extras.items() if self._is_data(key)} | self.unknown_extensions(item)

    def unknown_extensions(self, item: Json) -> Json:
        extensions = item.get("extensions")
        found = list(extensions.items()) if isinstance(extensions, dict) else []
        found = [(name, value) for name, value in found if name != HUBS or not _only_flags(value)]
        return {f"extensions.{name}": value for name, value in found if name not in KNOWN and not self._dropped(name)}

    def _is_data(self, key: str) -> bool:
        if key in NO_DATA or any(matches(addon, key) for addon in self.options.addon_keys):
            return False
        return key in NEVER_DROPPED or not self._dropped(key)

    def _dropped(self, key: str) -> bool:
        return key in self._drop_keys or any(matches(glob, key) for glob in self._drop_globs)


def _sensible_lossy_options(record: Record) -> Json:
    """A value that no bake would have taken excuses nothing."""
    return {name: value for name, value in record.options.items() if name in LOSSY and _is_valid(name, value)}


def _is_valid(name: str, value: Any) -> bool:
    try:
        msgspec.convert({name: value}, Options)
    except (msgspec.ValidationError, MeshbakeError):
        return False
    return not isinstance(value, float) or math.isfinite(value)


def _only_flags(components: Any) -> bool:
    return isinstance(components, dict) and components.keys() <= {"shadow"}
