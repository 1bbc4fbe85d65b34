"""What the bake meant to keep and to change, from the record in its output."""

from contextlib import suppress
from typing import Any

import msgspec

from ..errors import MeshbakeError
from ..gltf.document import Document
from ..gltf.extensions import INSTANCING, KNOWN
from ..gltf.record import Record, read_record
from ..gltf.schema import Json, check_shape
from ..settings.engines import ENGINES
from ..settings.fields import parse_fields
from ..settings.options import Options
from .allowed import Allowed
from .early_records import LOSSY_OPTIONS, implied_allowances
from .reading.names import is_glob, matches
from .verdict import Tolerances

QUANTIZED = Tolerances(direction=2e-2, factor=1 / 255, uv=2**-12, texel=8 / 255, texel_shift=0.25)
PATTERN_OPTIONS = (
    *("keep", "keep_tree", "group", "group_data", "drop_data", "colliders", "addon_keys"),
    *("no_cast", "no_receive", "render_order"),
)

# Keys of extras
FLAG_KEYS = (("castShadow", "castShadows"), ("receiveShadow", "receiveShadows"), ("renderOrder",))
NOT_GAME_DATA = {"targetNames", "meshbakeLevel", "meshbakeScatter"}.union(*FLAG_KEYS)
NEVER_DROPPED = ("meshbake", "pivot", "MSFT_screencoverage")
HUBS = "MOZ_hubs_components"


class Rules:
    """A file without a record has the defaults, and no allowances."""

    def __init__(self, baked: Document) -> None:
        record = read_record(baked.json)
        self.recorded = record is not None
        record = record or Record()
        self.options = _options(record)
        self.engine = ENGINES[self.options.engine]
        self.kept = record.kept
        self.allowed = Allowed(record.allowances or implied_allowances(self.options))
        values = record.options | self.options.recorded()
        self.lossy = {option: values.get(option) for option in self.allowed.options}

        self.error_bound = max(record.error_bound, 0)
        usual = QUANTIZED if self.error_bound else Tolerances()
        direction = usual.direction + self.allowed.extra_tolerance.get("normal", 0)
        self.tolerances = msgspec.structs.replace(usual, direction=direction)

        has_instancing = INSTANCING in baked.json.get("extensionsUsed", ())
        self.instances_are_nodes = not self.engine.instancing and not has_instancing
        self.new_part_ids = bool(record.options.get("part_ids"))
        self._dropped_keys = set(self.options.drop_data)
        self._dropped_globs = [pattern for pattern in self._dropped_keys if is_glob(pattern)]
        reserved_keys = {*NOT_GAME_DATA, *NEVER_DROPPED}
        self.group_keys = [
            key for key in self.options.group_data if not (key in reserved_keys or self._is_dropped(key))
        ]

    def game_data(self, item: Json) -> Json:
        """The extras and unknown extensions of an object that have to survive."""
        if "extras" not in item and "extensions" not in item:
            return {}
        extras: Any = item.get("extras") or {}
        if not isinstance(extras, dict):
            extras = {"extras": extras}
        data = {key: value for key, value in extras.items() if self._is_game_data(key)}
        return data | self.unknown_extensions(item)

    def unknown_extensions(self, item: Json) -> Json:
        """Those that have to survive, each under the key `extensions.NAME`."""
        extensions = item.get("extensions")
        if not isinstance(extensions, dict):
            return {}
        return {
            f"extensions.{name}": value
            for name, value in extensions.items()
            if name not in KNOWN and not self._is_dropped(name) and not _holds_only_flags(name, value)
        }

    def _is_game_data(self, key: str) -> bool:
        if key in NOT_GAME_DATA or any(matches(addon, key) for addon in self.options.addon_keys):
            return False
        return key in NEVER_DROPPED or not self._is_dropped(key)

    def _is_dropped(self, key: str) -> bool:
        return key in self._dropped_keys or any(matches(glob, key) for glob in self._dropped_globs)


def _options(record: Record) -> Options:
    """Those that verify reads. A lossy value that no bake would have taken excuses nothing."""
    values = {name: record.options[name] for name in PATTERN_OPTIONS if name in record.options}
    for name, patterns in values.items():
        check_shape(patterns, list[str], f"asset.extras.meshbake.options.{name}")
    for name in record.options.keys() & {*LOSSY_OPTIONS, "engine"}:
        with suppress(MeshbakeError):
            values |= parse_fields({name: record.options[name]}, [Options])
    return msgspec.convert(values, Options)


def _holds_only_flags(name: str, components: Any) -> bool:
    return name == HUBS and isinstance(components, dict) and components.keys() <= {"shadow"}
