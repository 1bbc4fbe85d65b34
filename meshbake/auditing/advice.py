"""What holds a draw, and what would lift it: the words of the audit, `check`, the report page and the viewer.

Each reason has a ladder of remedies, each with the draws that it would save in this scene. The first that saves any
is given. Where none does, none is given.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from ..gltf.record import Kept, read_record
from ..gltf.references import pointed_at, texture_uses
from ..gltf.schema import Json
from ..keep.game_data import NEVER_DROPPED, data_keys
from ..plan.rigging import riggable_rows
from ..scene.extents import skins_of
from ..scene.materials import canonical
from ..scene.motion import find_joints
from ..scene.reasons import KEEPING, Reason
from ..support.arrays import Array, distinct, group, intern, lookup, mask, nearest, totals, variety
from .forecast import Forecast
from .names import EXAMPLES, listed, material_data_keys, material_names, node_data_keys
from .remedies import (
    MERGE_BLENDED,
    MERGE_COPIES,
    NO_CASTERS,
    NO_CELLS,
    NO_RECEIVERS,
    NO_VERTEX_LIMIT,
    ONE_ORDER,
    RIG,
    Step,
    flags,
    together,
)

DESCRIPTIONS = {
    Reason.KEPT: "kept by name",
    Reason.KEPT_TREE: "in a kept tree",
    Reason.GAME_DATA: "carrying game data",
    Reason.COLLIDER: "named as colliders",
    Reason.DAMAGED: "with faulty data",
    Reason.SKINNED: "skinned",
    Reason.MORPHED: "with morph targets",
    Reason.VARIANTS: "with material variants",
    Reason.LOD: "with levels of detail",
    Reason.BLENDED: "blended, so sorted one by one",
    Reason.VOLUME: "with a volume material under scale",
    Reason.ZERO_SCALE: "scaled to zero",
    Reason.INSTANCE_DATA: "instanced in a way that cannot be batched again",
    Reason.ANIMATED: "moving with an animated node",
    Reason.TOGGLED: "under a node that can be hidden or swapped",
    Reason.CAMERA: "attached to a camera",
    Reason.SHEARED: "under a transform that cannot be baked",
    Reason.UNDER_KEPT: "under a kept node",
    Reason.MATERIAL: "one for each material that cannot be folded or packed",
    Reason.FLAGS: "with other shadow flags or render order",
    Reason.SCENES: "shared between scenes",
    Reason.LAYOUT: "with other vertex attributes or topology",
    Reason.MIRRORED: "mirrored under a normal map",
    Reason.INSTANCED: "repeated props, stored once",
    Reason.SHARED: "heavy meshes, stored once",
    Reason.ENGINE: "repeated props as plain nodes, for the engine to batch",
    Reason.VERTEX_LIMIT: "split at the vertex limit",
    Reason.CELL: "split into cells",
    Reason.CULLING: "repeated props, cut by space so that they cull",
    Reason.RIGGED: "rigged parts, moved by their clips",
    Reason.PRECISION: "too far apart for 32-bit floats",
    Reason.TRANSMISSION: "opaque draws repeated behind transmission",
}
MOST_NODES = 1000  # whose data is read for one remedy
MOST_MERGED_VERTICES = 2_000_000  # that we advise to store copy by copy


Remedy = tuple[int, str]  # the draws that it saves, and its words
Ladder = Callable[[Forecast, Array], Iterator[Remedy]]  # for the batches of one reason, as a mask


def remedy(forecast: Forecast, reason: Reason) -> str:
    ladder = LADDERS[reason](forecast, forecast.reason == reason)
    return next((words for saved, words in ladder if saved > 0), "")


def _offer(step: Step, saved: int) -> Remedy:
    return saved, f"{flags(step.options)} saves about {saved:,}, but {step.catch}"


def _always(words: str, forecast: Forecast, held: Array) -> Iterator[Remedy]:
    yield 1, words


def _freed(words: str, forecast: Forecast, held: Array) -> Iterator[Remedy]:
    yield forecast.saved_by_freeing(held), words


def _released(words: str, forecast: Forecast, held: Array) -> Iterator[Remedy]:
    nodes = mask(forecast.scene.graph.size + 1, forecast.anchor[held])[:-1]
    yield forecast.saved_by_releasing(nodes), words


def _evened(column: str, words: str, forecast: Forecast, held: Array) -> Iterator[Remedy]:
    yield forecast.saved_by_evening(None, **{column: 0}), words


def _keeping(forecast: Forecast, held: Array) -> Iterator[Remedy]:
    """For kept meshes, each of which is its own anchor, and for what hangs under kept nodes."""
    scene = forecast.scene
    own = scene.keeps.own_mesh
    nodes = distinct(forecast.anchor[held & (forecast.anchor >= 0)])
    unkept = _kept_only_by_use(forecast)

    def saved(released: Array | list[int], merge_blended: bool = False) -> int:
        is_released = mask(scene.graph.size, released) & (scene.keeps.anchor != Reason.ANIMATED)
        return forecast.saved_by_releasing(is_released, unkept, merge_blended) if is_released.any() else 0

    keys = {node: frozenset(node_data_keys(scene, node)) for node in nodes[:MOST_NODES].tolist()}
    carrying = {node: found for node, found in keys.items() if own[node] == Reason.GAME_DATA and found}
    for dropped in _key_choices(list(carrying.values())):
        released = [node for node, found in carrying.items() if found <= dropped]
        yield saved(released), _drop_data(dropped)
        yield (
            saved(released, merge_blended=True),
            f"{flags(MERGE_BLENDED.options)} {_drop_data(dropped)}; {MERGE_BLENDED.catch}",
        )

    plain = np.array([node for node, found in keys.items() if found <= {"meshbake"}], np.int64)
    record = read_record(scene.graph.document.json)
    where = " when you bake the source" if record and record.kept != Kept() else ""
    is_below = lookup(own == Reason.KEPT_TREE, scene.graph.parent, False)
    yield (
        saved(plain[own[plain] == Reason.COLLIDER]),
        f"{flags({'colliders': ('',)})}, if the game does not use them as colliders",
    )
    yield (
        saved(plain[(own[plain] == Reason.KEPT_TREE) & is_below[plain]]),
        f"use --keep instead of --keep-tree{where}, so that descendants merge",
    )
    yield (
        saved(plain[own[plain] == Reason.KEPT]),
        f"take them out of --keep and --keep-from{where}, and remove their marks, if the game does not look them up",
    )


def _kept_only_by_use(forecast: Forecast) -> Array:
    """For each material: whether only a kept mesh can be what keeps it."""
    scene = forecast.scene
    document = scene.graph.document
    found = mask(len(forecast.factors.kind), forecast.material[np.isin(forecast.reason, KEEPING)])
    for index in np.flatnonzero(found[: len(document.items("materials"))]).tolist():
        material = document.json["materials"][index]
        is_requested = material.get("name") in scene.keeps.requested.materials
        found[index] = not is_requested and not data_keys(material, scene.options.addon_keys)
    found[pointed_at(document.find, "materials")] = False
    pointed = scene.keeps.pointed  # dropping an extension for the sake of a node frees its materials too
    found[np.setdiff1d(np.flatnonzero(pointed.materials), forecast.material[pointed.nodes[forecast.node]])] = False
    return found


def _key_choices(key_sets: list[frozenset[str]]) -> Iterator[frozenset[str]]:
    """The keys of the commonest kind of object, then all that can be dropped."""
    counted = Counter(keys for keys in key_sets if keys.isdisjoint(NEVER_DROPPED))
    if counted:
        yield counted.most_common(1)[0][0]
        yield frozenset().union(*counted)


def _drop_data(keys: frozenset[str]) -> str:
    if len(keys) > 2 * EXAMPLES or not all(key and key.isprintable() for key in keys):
        return f"{flags({'drop_data': ('*',)})}, if the game reads no data from the file"
    return f"{flags({'drop_data': tuple(sorted(keys))})}, if the game does not read that"


def _skinned(forecast: Forecast, held: Array) -> Iterator[Remedy]:
    """Meshbake merges no skinned meshes, but a modelling tool writes one primitive for a mesh and material."""
    node = forecast.node[held]
    skin = skins_of(forecast.scene.graph, node)
    material = forecast.material[held]
    fits = totals(skin, forecast.vertices[held])[skin] <= forecast.scene.options.vertex_limit

    def several(ids: Array, values: Array) -> int:
        return int((fits & (variety(ids, values) > 1)).any())

    yield several(group(skin, material).ids, node), "join the meshes that share a skin and a material"
    yield several(node, material), "give each of these meshes a single material"
    yield several(skin, node), "join the meshes of each skin, and give them a single material"


def _blended(forecast: Forecast, held: Array) -> Iterator[Remedy]:
    yield _offer(MERGE_BLENDED, forecast.saved(held))
    yield from _keeping(forecast, held)
    factors = forecast.factors
    opaque = intern(canonical(rest | {"alphaMode": "OPAQUE"}, ()) for rest in factors.rests).ids
    kinds = forecast.kinds()
    if forecast.scene.options.fold:
        kinds = np.where(kinds < 0, kinds, lookup(opaque, factors.kind, -1))
    names = listed(material_names(forecast.scene, forecast.lead[held]))
    yield (
        forecast.saved(held, kinds, np.ones_like(forecast.calls)),
        f"make {names} opaque, if nothing must show through",
    )


def _animated(forecast: Forecast, held: Array) -> Iterator[Remedy]:
    scene = forecast.scene
    if not scene.options.rig:
        joints = find_joints(scene)
        rigged = mask(len(scene.draws), riggable_rows(scene, joints))[forecast.lead]
        anchor = lookup(joints.anchor, forecast.anchor, -1)
        yield _offer(RIG, forecast.saved(rigged, anchor=anchor, rig=0, shared_geometry=-1))
    find = scene.graph.document.find
    nodes = mask(scene.graph.size, list(find("animations.*.channels.*.target.node")))
    nodes &= scene.keeps.own_mesh == Reason.NONE
    nodes[list(find("skins.*.joints.*"))] = False
    yield forecast.saved_by_releasing(nodes), "remove the animation of those that need not move"


def _levels_of_detail(forecast: Forecast, held: Array) -> Iterator[Remedy]:
    graph = forecast.scene.graph
    anchors = nearest(
        graph.parent, (forecast.scene.keeps.anchor != Reason.NONE) & ~mask(graph.size, forecast.node[held])
    )
    words = "export without MSFT_lod, if the engine does not read it"
    yield forecast.saved_by_freeing(held, anchor=anchors[forecast.node]), words


def _toggled(forecast: Forecast, held: Array) -> Iterator[Remedy]:
    yield forecast.saved(held, anchor=-2), "put the parts that toggle together under one such node"


def _material(forecast: Forecast, held: Array) -> Iterator[Remedy]:
    scene = forecast.scene
    materials = [*scene.assets.items("materials"), {}]
    kinds = forecast.kinds()

    def saved_unless_kept(indices: list[int]) -> int:
        unkept = mask(len(kinds), indices)
        unkept[forecast.material[~forecast.is_free]] = False
        return forecast.saved_by_evening(forecast.kinds(unkept=unkept)) if unkept.any() else 0

    if not scene.options.fold:
        yield forecast.saved_by_evening(forecast.kinds(folds=True)), flags({"fold": True})
    used = np.unique(forecast.material[forecast.is_whole]).tolist()
    requested = [index for index in used if materials[index].get("name") in scene.keeps.requested.materials]
    keys = {index: frozenset(material_data_keys(scene, index)) for index in used}
    carrying = {index: found for index, found in keys.items() if found and index not in requested}
    for dropped in _key_choices(list(carrying.values())):
        yield saved_unless_kept([index for index, found in carrying.items() if found <= dropped]), _drop_data(dropped)
    yield (
        saved_unless_kept([index for index in requested if not keys[index]]),
        "take them out of --keep-material and --keep-from, if the game does not look them up",
    )
    foldable = [materials[index] for index in used if kinds[index] >= 0]
    if scene.options.fold and (differences := _differences(foldable)):
        yield forecast.saved_by_evening(kinds.clip(max=0)), f"give these materials the same {differences}"
    yield forecast.saved_by_evening(np.zeros_like(kinds)), "give their parts one and the same material"
    yield (
        forecast.saved_by_evening(np.zeros_like(kinds), attributes=0),
        "give their parts one and the same material, and the same vertex attributes",
    )


def _differences(materials: list[Json]) -> str:
    """What keeps these from folding."""
    aspects: dict[str, Callable[[Json], object]] = {
        "textures": lambda material: sorted(texture_uses(material), key=lambda use: use[0]),
        "sidedness": lambda material: material.get("doubleSided", False),
        "alpha mode": lambda material: (material.get("alphaMode", "OPAQUE"), material.get("alphaCutoff", 0.5)),
        "extensions": lambda material: material.get("extensions", {}),
    }
    found = [name for name, of in aspects.items() if any(of(each) != of(materials[0]) for each in materials)]
    return " and ".join(filter(None, [", ".join(found[:-1]), *found[-1:]]))


def _flags(forecast: Forecast, held: Array) -> Iterator[Remedy]:
    steps = {"order": ONE_ORDER, "receive": NO_RECEIVERS, "cast": NO_CASTERS}
    varying = [name for name in steps if np.ptp(getattr(forecast.key, name)[forecast.is_free])]
    for names in (*([name] for name in varying), varying):
        step = together([steps[name] for name in names])
        yield forecast.saved_by_evening(None, **dict.fromkeys(names, 0)), f"even them out: {step}"


def _copies(forecast: Forecast, held: Array) -> Iterator[Remedy]:
    shared = forecast.is_shared
    if forecast.vertices[shared].sum() <= MOST_MERGED_VERTICES:
        yield forecast.saved(shared, shared_geometry=-1), str(MERGE_COPIES)


def _culling(forecast: Forecast, held: Array) -> Iterator[Remedy]:
    cut = forecast.cause == Reason.CULLING
    triangles = totals(forecast.key.shared_geometry[cut], forecast.total(forecast.scene.triangles)[cut]).max()
    megabytes = int(np.ceil(forecast.scene.cost.draw_price_without_culling(triangles) / 1e6))
    yield 1, str(Step({"draw_cost": f"{megabytes}MB"}, NO_CELLS.catch))


def _cells(forecast: Forecast, held: Array) -> Iterator[Remedy]:
    yield forecast.saved(forecast.is_free, cell=0), str(NO_CELLS)


def _rigged(forecast: Forecast, held: Array) -> Iterator[Remedy]:
    one_kind = np.zeros_like(forecast.factors.kind)
    saved = forecast.saved(held & forecast.is_whole, one_kind, cast=0, receive=0, order=0)
    yield saved, "give the moving parts one material and the same flags"


def _transmission(forecast: Forecast, held: Array) -> Iterator[Remedy]:
    """Glass that is blended no longer repeats the opaque draws, but each pane is then a draw."""
    scene = forecast.scene
    is_glass = scene.traits.transmissive[scene.draws.material[forecast.lead]]
    repeats = forecast.calls[~is_glass & ~scene.traits.blended[forecast.material]].sum()
    panes = forecast.total(np.ones(len(scene.draws), np.int64))
    words = f"use alpha blending instead of transmission in {listed(material_names(scene, forecast.lead[is_glass]))}"
    yield repeats - (forecast.calls * (panes - 1))[is_glass].sum(), words
    yield repeats, f"{words}, and add {MERGE_BLENDED}"


LADDERS: dict[Reason, Ladder] = {
    **dict.fromkeys((*KEEPING, Reason.UNDER_KEPT), _keeping),
    **dict.fromkeys((Reason.INSTANCED, Reason.SHARED, Reason.ENGINE), _copies),
    Reason.DAMAGED: partial(_freed, "mend the meshes in your modelling tool"),
    Reason.SKINNED: _skinned,
    Reason.MORPHED: partial(_freed, "remove all shape keys from those that the game does not morph"),
    Reason.VARIANTS: partial(_freed, "export without variants, if the game does not switch them"),
    Reason.LOD: _levels_of_detail,
    Reason.BLENDED: _blended,
    Reason.VOLUME: partial(_freed, "apply the scale in your modelling tool"),
    Reason.ZERO_SCALE: partial(_always, "delete them, if the game never scales them up"),
    Reason.INSTANCE_DATA: partial(_freed, "export them as plain nodes"),
    Reason.ANIMATED: _animated,
    Reason.TOGGLED: _toggled,
    Reason.CAMERA: partial(_released, "move what need not follow the camera out from under it"),
    Reason.SHEARED: partial(_released, "apply the transform in your modelling tool"),
    Reason.MATERIAL: _material,
    Reason.FLAGS: _flags,
    Reason.SCENES: partial(_evened, "scene_set", "export one scene to a file"),
    Reason.LAYOUT: partial(_evened, "attributes", "export the same attributes for every mesh"),
    Reason.MIRRORED: partial(_evened, "mirror", "apply the mirror in your modelling tool"),
    Reason.VERTEX_LIMIT: partial(_always, str(NO_VERTEX_LIMIT)),
    Reason.CELL: _cells,
    Reason.CULLING: _culling,
    Reason.RIGGED: _rigged,
    Reason.PRECISION: partial(_always, "move them closer together"),
    Reason.TRANSMISSION: _transmission,
}
