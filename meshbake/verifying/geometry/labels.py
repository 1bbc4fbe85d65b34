"""The properties of draws that must be equal. A *label* is one number for all of them, alike in both files."""

import numpy as np

from ...support.arrays import Array, group, intern
from ..json_values import canonical
from ..reading.compared_file import BAKED, SOURCE, ComparedFile
from ..reading.flags import CAST, ORDER, RECEIVE
from ..reading.groups import group_properties
from ..rules import Rules


class Labels:
    """`may_stop_casting` marks draws of the source. If it marks any, `castShadow` is checked pair by pair instead."""

    def __init__(self, source: ComparedFile, baked: ComparedFile, rules: Rules, may_stop_casting: Array) -> None:
        self.may_stop_casting = may_stop_casting if may_stop_casting.any() else None
        all_settings = [*source.surfaces.settings, *baked.surfaces.settings]
        setting_ids = intern(canonical(settings) for settings in all_settings).ids
        source_ids, baked_ids = np.split(setting_ids, [len(source.surfaces.settings)])
        self.properties = (self._properties(source, source_ids), self._properties(baked, baked_ids))
        for properties, of_groups in zip(self.properties, group_properties(source, baked, rules), strict=True):
            properties |= of_groups

        value_ids = []
        for name, values in self.properties[SOURCE].items():
            _, ids = np.unique(np.concatenate([values, self.properties[BAKED][name]]), return_inverse=True)
            value_ids.append(ids)
        self.of_draw = np.split(group(*value_ids).ids, [len(source.draws)])  # by side

    def _properties(self, file: ComparedFile, setting_ids: Array) -> dict[str, Array]:
        """By the names that messages give them, with a row for each draw."""
        properties = {"scene": file.draws.scene, "level of detail": file.draws.level, "visible": ~file.draws.hidden}
        if self.may_stop_casting is None:
            properties["castShadow"] = file.flags[:, CAST] > 0
        properties["receiveShadow"] = file.flags[:, RECEIVE] > 0
        properties["renderOrder"] = file.flags[:, ORDER]
        properties["material"] = setting_ids[file.surface]
        return properties
