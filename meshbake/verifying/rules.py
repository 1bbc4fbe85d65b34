"""What the bake meant to change, from the record in its output."""

from contextlib import suppress
from typing import Any

import msgspec

from ..errors import MeshbakeError
from ..gltf.extensions import KNOWN
from ..gltf.record import Record
from ..gltf.schema import Json, check_shape
from ..settings.fields import parse_fields
from ..settings.options import Options
from .reading.names import matches
from .verdict import Tolerances

QUANTIZED = Tolerances(direction=2e-2, factor=1 / 255, uv=2**-12, texel=8 / 255, texel_shift=0.25)
FLAG_KEYS = (("castShadow", "castShadows"), ("receiveShadow", "receiveShadows"), ("renderOrder",))
NO_DATA = {"targetNames", "meshbakeLevel", "meshbakeScatter"}.union(*FLAG_KEYS)
NEVER_DROPPED = ("meshbake", "pivot", "MSFT_screencoverage")
HUBS = "MOZ_hubs_components"
RULES = ("keep", "keep_tree", "no_cast", "no_receive", "render_order", "drop_data", "colliders", "addon_keys")
DROPPING = ("drop", "drop_smaller", "level", "thin")
RESHAPING = ("simplify", "min_caster_size", "blob_shadows")
LOSSY = (*DROPPING, *RESHAPING, "lite_materials", "texture_size", "texture_format", "prune_attributes")


class Rules:
    def __init__(self, record: Record | None, has_instancing: bool) -> None:
        self.recorded = record is not None
        record = record or Record()
        given = {name: record.options[name] for name in RULES if name in record.options}
        for name, patterns in given.items():
            check_shape(patterns, list[str], f"asset.extras.meshbake.options.{name}")
        self.options = msgspec.convert(given | _sensible_options(record), Options)
        self._drop_keys = set(self.options.drop_data)
        self._drop_globs = [pattern for pattern in self._drop_keys if set(pattern) & set("*?[")]
        self.kept = record.kept
        self.error_bound = max(record.error_bound, 0)
        self.tolerances = QUANTIZED if self.error_bound else Tolerances()
        self.instances_are_nodes = "engine" in record.options and not has_instancing
        self.reads_suffixes = self.options.reads_suffixes
        self.new_part_ids = bool(record.options.get("part_ids"))
        in_force = self.options.recorded()
        self.lossy = {option: in_force[option] for option in LOSSY if option in in_force}
        self.drops_parts = any(option in in_force for option in DROPPING)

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


def _sensible_options(record: Record) -> Json:
    """A value that no bake would have taken excuses nothing."""
    found: Json = {}
    for name in record.options.keys() & {*LOSSY, "scatter", "engine"}:
        with suppress(MeshbakeError):
            found |= parse_fields({name: record.options[name]}, [Options])
    return found


def _only_flags(components: Any) -> bool:
    return isinstance(components, dict) and components.keys() <= {"shadow"}
