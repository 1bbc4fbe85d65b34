"""Picks the codec, and how far rounding may move the vertices of each row."""

from dataclasses import replace

import numpy as np

from ...gltf.formats import FLOAT
from ...gltf.quantization import WORST, own_grids, position_steps, power_below
from ...gltf.record import read_record
from ...scene import transforms
from ...scene.extents import part_sizes, world_bounds, world_matrices
from ...scene.table import Scene
from ...settings.engines import ENGINES
from ...support.arrays import Array, distinct
from .layers import find_layers

SCENE_STEPS = 2**13  # by default the grid has at least this many steps across the scene
PART_STEPS = 2**7  # and always this many across a part, so that a small one keeps its shape
FOR_LAYERS = 16  # and up to this many times more, to keep faces apart that lie closer than a step
UNSEEN = 32  # an input's coarsest step moves edges visibly, and this share of it does not
# Parts that meet are rounded in different spaces, so unasked the grid is as fine as Draco can store: a gap is then
# no wider than a few steps of the float32 that a GPU places the parts with.
UNASKED_STEPS = 2**21
EXACT = 2**13  # times more again, which is finer than float32
FREE_SHARE = 0.004
MOST_FREE_BITS = 3


def inherited_tolerances(scene: Scene) -> Scene:
    """While the rows still have their source's geometry: what the file's own rounding allows to add."""
    document = scene.graph.document
    options = scene.options
    if options.compress != "auto":
        return replace(scene, codec=options.codec)
    is_quantized = any(
        f.formats["POSITION"].component != FLOAT for f in document.primitives.attribute_sets if "POSITION" in f.formats
    )
    if not ENGINES[options.engine].quantization or not (document.codec or is_quantized):
        return scene
    scale = transforms.axis_lengths(world_matrices(scene)).max(axis=1, initial=0)
    tolerance = position_steps(document)[scene.draws.primitive] * scale
    unseen = min(np.nanmax(tolerance, initial=0) / UNSEEN, WORST * _extent(*world_bounds(scene)) / UNASKED_STEPS)
    draws = replace(scene.draws, tolerance=np.minimum(tolerance, unseen))
    if (record := read_record(document.json)) and record.error_bound:  # our own grids are powers of two
        # A merged mesh holds small parts on finer grids than its own size would call for.
        finest = WORST * own_grids(document)[scene.draws.primitive] * scale
        tolerance = np.minimum(_within_parts(scene, record.error_bound), finest)
        draws = replace(draws, tolerance=tolerance, stays_instanced=draws.instance >= 0)  # draws bought a small file
    is_readable = document.codec == "draco" or (document.codec == "meshopt" and ENGINES[options.engine].meshopt)
    return replace(scene, codec=document.codec if is_readable else "quantize", draws=draws)


def chosen_tolerances(scene: Scene) -> Scene:
    options = scene.options
    if scene.codec == "none" or (options.compress == "auto" and not options.max_error):
        return scene
    return replace(scene, draws=replace(scene.draws, tolerance=_within_parts(scene, options.max_error)))


def _within_parts(scene: Scene, bound: float) -> Array:
    low, high = world_bounds(scene)
    if not (extent := _extent(low, high)):
        return np.zeros(len(low))
    size = part_sizes(scene, low, high)
    limit = np.full(len(size), bound) if bound else WORST * _default_steps(scene, extent)
    return np.where(size > 0, np.minimum(limit, WORST * size / PART_STEPS), 0)


def _extent(low: Array, high: Array) -> float:
    """The longest side of the box around these boxes."""
    finite = np.isfinite(high - low).all(axis=1)
    return float((high[finite].max(axis=0) - low[finite].min(axis=0)).max()) if finite.any() else 0


def _default_steps(scene: Scene, extent: float) -> Array:
    """One for the whole scene, so that neighbours stay on one grid. But what is flush with a kept mesh stays so."""
    coarsest = float(power_below(np.asarray(extent / SCENE_STEPS)))
    (rows, gaps) = find_layers(scene, coarsest)
    passes_through = scene.draws.geometry < 0
    is_rounded = ~passes_through[rows]
    step = gaps[is_rounded.all(axis=0) & (gaps >= coarsest / FOR_LAYERS)].min(initial=coarsest / 2 ** _free_bits(scene))
    steps = np.full(len(scene.draws), power_below(step))
    steps[rows[:, ~is_rounded.all(axis=0)]] = coarsest / EXACT
    return steps


def _free_bits(scene: Scene) -> int:
    """Where textures make up the file, a finer grid costs next to nothing."""
    source = scene.graph.document
    used = distinct(scene.draws.geometry[scene.draws.geometry >= 0])
    images = sum(len(source.image_bytes(index)) for index in range(len(source.items("images"))))
    return min(int(FREE_SHARE * images / (3 / 8 * scene.geometries.vertices[used].sum() + 1)), MOST_FREE_BITS)
