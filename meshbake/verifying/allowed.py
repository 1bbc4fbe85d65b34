"""The sum of what the passes of a bake have declared."""

import math
from collections.abc import Sequence
from typing import TypeVar, get_args

from ..gltf import allowances as declared
from ..gltf.allowances import Allowance

Declared = TypeVar("Declared", bound=declared.Declaration)


class Allowed:
    """Several passes may declare the same kind of allowance. An amount of 0 allows nothing."""

    def __init__(self, allowances: Sequence[Allowance]) -> None:
        order = get_args(Allowance)
        self._allowances = sorted(allowances, key=lambda allowance: order.index(type(allowance)))
        self.options = [allowance.option for allowance in self._allowances if allowance.option]

        self.dropped_patterns = [pattern for drop in self._all(declared.DropNamed) for pattern in drop.patterns]
        self.dropped_levels = [level for drop in self._all(declared.DropLevels) for level in drop.levels]
        self.dropped_size = max((drop.size for drop in self._all(declared.DropSmall)), default=0)
        self.dropped_primitives = {draw for drop in self._all(declared.DropPrimitives) for draw in drop.draws}
        self.scatter_patterns = [pattern for thin in self._all(declared.ThinScatter) for pattern in thin.patterns]
        self.scatter_share = math.prod(thin.share for thin in self._all(declared.ThinScatter))

        self.simplify_error = sum(simplify.error for simplify in self._all(declared.Simplify))
        self.caster_size = max((stop.size for stop in self._all(declared.StopCasting)), default=0)
        self.blob_patterns = [pattern for blobs in self._all(declared.BlobShadows) for pattern in blobs.patterns]

        self.lite_materials = bool(self._all(declared.LiteMaterials))
        self.texture_size = min((scale.size for scale in self._all(declared.ScaleTextures)), default=0)
        self.converts_textures = bool(self._all(declared.ConvertTextures))
        self.prunes_attributes = bool(self._all(declared.PruneAttributes))
        self.material_settings = [name for each in self._all(declared.ChangeMaterialSettings) for name in each.names]

        self.extra_tolerance: dict[str, float] = {}  # by check
        for tolerate in self._all(declared.Tolerate):
            self.extra_tolerance[tolerate.check] = self.extra_tolerance.get(tolerate.check, 0) + tolerate.amount

    @property
    def drops_parts(self) -> bool:
        listed = self.dropped_patterns or self.dropped_levels or self.dropped_primitives
        return bool(listed or self.dropped_size or self.scatter_share < 1)

    @property
    def rewrites_images(self) -> bool:
        return bool(self.texture_size) or self.converts_textures

    def loosened(self) -> list[str]:
        """In words, the checks that were loosened for all that is drawn."""
        widened = [f"{check} changed by up to {amount:.3g}" for check, amount in self.extra_tolerance.items()]
        return widened + [f"{name:.60} of materials changed" for name in dict.fromkeys(self.material_settings)]

    def _all(self, kind: type[Declared]) -> list[Declared]:
        return [allowance for allowance in self._allowances if isinstance(allowance, kind)]
