"""The ladder of remedies for each reason."""

from ...scene.reasons import KEEPING, Reason
from . import batching, kept, materials, moving
from .forecast import Forecast
from .remedy import Ladder, always, by_releasing_anchors, by_unifying, by_unpinning
from .steps import (
    NO_VERTEX_LIMIT,
)

LADDERS: dict[Reason, Ladder] = {
    **dict.fromkeys((*KEEPING, Reason.UNDER_KEPT), kept.kept_meshes),
    **dict.fromkeys((Reason.INSTANCED, Reason.SHARED, Reason.ENGINE), batching.repeated_props),
    Reason.DAMAGED: by_unpinning("mend the meshes in your modelling tool"),
    Reason.SKINNED: moving.skinned,
    Reason.MORPHED: by_unpinning("remove all shape keys from those that the game does not morph"),
    Reason.VARIANTS: by_unpinning("export without variants, if the game does not switch them"),
    Reason.LOD: moving.levels_of_detail,
    Reason.BLENDED: materials.blended,
    Reason.VOLUME: by_unpinning("apply the scale in your modelling tool"),
    Reason.ZERO_SCALE: always("delete them, if the game never scales them up"),
    Reason.INSTANCE_DATA: by_unpinning("export them as plain nodes"),
    Reason.ANIMATED: moving.animated,
    Reason.TOGGLED: moving.toggled,
    Reason.CAMERA: by_releasing_anchors("move what need not follow the camera out from under it"),
    Reason.SHEARED: by_releasing_anchors("apply the transform in your modelling tool"),
    Reason.MATERIAL: materials.different_materials,
    Reason.GROUP: by_unifying("node_group", "leave out of --group and --group-data what the game does not look for"),
    Reason.FLAGS: batching.different_flags,
    Reason.SCENES: by_unifying("scene_set", "export one scene to a file"),
    Reason.LAYOUT: by_unifying("attributes", "export the same attributes for every mesh"),
    Reason.MIRRORED: by_unifying("mirror", "apply the mirror in your modelling tool"),
    Reason.VERTEX_LIMIT: always(str(NO_VERTEX_LIMIT)),
    Reason.CELL: batching.split_into_cells,
    Reason.CULLING: batching.cut_for_culling,
    Reason.RIGGED: moving.rigged,
    Reason.PRECISION: always("move them closer together"),
    Reason.TRANSMISSION: materials.transmission,
}


def best_remedy(forecast: Forecast, reason: Reason) -> str:
    """The first on the reason's ladder that saves a draw, or nothing."""
    remedies = LADDERS[reason](forecast, forecast.reason == reason)
    return next((remedy.text for remedy in remedies if remedy.saved > 0), "")
