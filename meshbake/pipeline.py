"""The order of the steps."""

from collections.abc import Callable
from functools import partial
from itertools import compress

from msgspec.structs import asdict

from .auditing.cameras import views
from .auditing.code_read import code_read
from .auditing.counts import DrawnParts, count
from .auditing.draw_explanations import explain_draws
from .auditing.draw_reasons import draw_reasons
from .auditing.requirements import requirements
from .auditing.results import Audit, Compression, Report
from .auditing.warnings import warnings
from .emit.document import emit
from .emit.pack import pack
from .emit.part_map import map_parts
from .gltf.document import Document
from .gltf.record import Record, read_record
from .gltf.write import encode_glb
from .keep.code.uses import find_code_uses
from .keep.rules import decide_keeps
from .passes.atlas import pack_atlases
from .passes.blob_shadows import add_blob_shadows
from .passes.choose_codec import choose_codec
from .passes.deduplicate import deduplicate_materials
from .passes.drop_data import drop_data
from .passes.drop_flat_normals import drop_flat_normals
from .passes.drop_parts import drop_above_level, drop_named, drop_small
from .passes.fold import fold_materials
from .passes.instance_tints import tints_into_materials
from .passes.lite_materials import lite_materials
from .passes.prune_attributes import prune_attributes
from .passes.recover_copies import recover_copies
from .passes.restore_bounds import restore_bounds
from .passes.rig import rig_parts, unrig_lone_parts
from .passes.simplify import simplify_meshes
from .passes.split_large import split_large
from .passes.stop_tiny_casters import stop_tiny_casters
from .passes.textures import convert_textures, scale_textures
from .passes.thin_scatter import thin_scatter
from .passes.tolerances import chosen_tolerances, inherited_tolerances
from .passes.weld import weld
from .plan.planner import plan_batches
from .result import Result
from .scene.draft import SceneDraft, draft_scene
from .scene.flatten import flatten
from .scene.graph import Graph
from .scene.keeps import CodeUses
from .scene.patterns import Matcher, Misses
from .scene.table import Scene
from .settings.budgets import Frame
from .settings.options import Options
from .support.arrays import Array
from .support.files import size
from .support.progress import stage

# These work on a draft of the scene, since they change which rows may merge, and what is loaded.
BEFORE_FLATTENING: tuple[Callable[[SceneDraft], SceneDraft], ...] = (
    lite_materials,
    prune_attributes,  # what the materials no longer read
)

# A pass takes a Scene and returns one. To add one, write it in passes/ and name it in the phase where it belongs.
Pass = Callable[[Scene], Scene]

# These read how the source is stored, while every row is still there and has its own geometry.
INSPECT: tuple[Pass, ...] = (
    choose_codec,
    inherited_tolerances,
)
# Early, so that no later pass works on what will not be drawn, or counts it in a price.
REMOVE: tuple[Pass, ...] = (
    thin_scatter,  # before the other drops, so that its ranks do not depend on them
    drop_named,
    drop_above_level,
    drop_small,
    add_blob_shadows,  # in place of the shadows of what is left
)
# Materials decide which rows can share a draw, which the geometry passes need to know.
MATERIALS: tuple[Pass, ...] = (
    deduplicate_materials,
    tints_into_materials,
    scale_textures,
    weld,  # atlases and folds are priced by the vertices that they touch
    rig_parts,  # and by the draws that they save, among moving parts too
    pack_atlases,
    fold_materials,
    convert_textures,  # once the atlases exist
    unrig_lone_parts,  # those that found nothing to share a material with
)
# Now that UVs and colours are final, equal shapes can be found and their vertices reduced.
GEOMETRY: tuple[Pass, ...] = (
    recover_copies,
    simplify_meshes,
    stop_tiny_casters,
    drop_flat_normals,
)
# Last, since limits, bounds and rounding must hold for the vertices that are written.
PREPARE_FOR_STORAGE: tuple[Pass, ...] = (
    split_large,
    restore_bounds,
    chosen_tolerances,
)
PASSES = (*INSPECT, *REMOVE, *MATERIALS, *GEOMETRY, *PREPARE_FOR_STORAGE)


def prepare(graph: Graph, options: Options, name: str, misses: Misses | None) -> Scene:
    """The scene of a file after all passes, ready to be planned."""
    stage("finding what to keep")
    earlier = read_record(graph.document.json) or Record()
    matcher = Matcher(graph, earlier.options, misses)
    graph = drop_data(graph, options.drop_data, matcher)  # first, since data is a reason to keep
    keeps = decide_keeps(graph, matcher, options, earlier.kept, name)
    draft = draft_scene(graph, keeps, options, matcher)
    for early_step in BEFORE_FLATTENING:
        draft = early_step(draft)
    scene = flatten(draft)
    for step in PASSES:
        stage(step.__name__.replace("_", " "))
        scene = step(scene)
    stage("planning batches")
    return scene


def look_up(source: Document, options: Options, name: str) -> CodeUses:
    """What the game's code looks up in a file, as a bake finds it."""
    graph = Graph(source)
    return find_code_uses(graph, Matcher(graph, {}, Misses()), options, name)


def bake(source: Document, options: Options, name: str, misses: Misses | None = None) -> Result:
    scene = prepare(Graph(source), options, name, misses)
    plan = plan_batches(scene)
    stage("merging")
    baked = emit(scene, plan)
    stage("compressing")
    packed = pack(scene, plan, baked)
    glb = encode_glb(packed.document)
    engine = scene.engine
    report = Report(
        file=name,
        before=count(DrawnParts(scene.graph, engine), source.file_bytes),
        after=count(DrawnParts(Graph(packed.counted), engine), size(glb)),
        reasons=draw_reasons(scene, plan, name),
        lost_node_names=_lost_node_names(scene.graph, baked.survives),
        lost_material_names=_lost_material_names(source, baked.document),
        compression=Compression(scene.codec.name, baked.error_bound, baked.error),
        losses=list(scene.losses),
        warnings=warnings(scene),
        engine=options.engine,
        needs=requirements(packed.document, engine),
        code=code_read(scene.keeps.in_code),
    )
    parts = partial(map_parts, scene, plan, baked, packed)
    reasons = partial(explain_draws, scene, plan, baked, name)
    keep_slots = bool(scene.keeps.unknown_extensions)
    return Result(report, packed.document, glb, keep_slots, parts, reasons, scene.keeps.in_code)


def examine(source: Document, options: Options, name: str, frame: Frame, camera: bool, misses: Misses) -> Audit:
    """Audits a file: what it draws, and what a bake would, without merging anything."""
    scene = prepare(Graph(source), options, name, misses)
    drawn = DrawnParts(scene.graph, scene.engine)
    counts = count(drawn, source.file_bytes)
    reasons = draw_reasons(scene, plan_batches(scene), name)
    return Audit(
        **asdict(counts),
        file=name,
        frame_draws=frame.draws(counts.draws, counts.shadow_draws),
        cameras=views(drawn) if camera else None,
        baked_draws=sum(reason.draws for reason in reasons),
        reasons=reasons,
        warnings=warnings(scene),
        engine=options.engine,
        needs=requirements(source, scene.engine),
        code=code_read(scene.keeps.in_code),
    )


def _lost_node_names(graph: Graph, survives: Array) -> list[str]:
    names = dict.fromkeys(compress(graph.names, ~survives))
    return [name for name in names if name]


def _lost_material_names(source: Document, baked: Document) -> list[str]:
    remaining = {material.get("name") for material in baked.items("materials")}
    names = dict.fromkeys(material.get("name") for material in source.items("materials"))
    return [name for name in names if name and name not in remaining]
