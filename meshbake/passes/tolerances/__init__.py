"""Decides how far rounding may move the vertices of each row.

Two passes set `Draws.tolerance`; the rounding itself comes after merging. A codec that was asked
for gets one grid for the whole scene, finer for small parts. A codec that came with the input adds only an error that
is small beside the input's own. With no codec, every tolerance stays 0.
"""

import numpy as np

from ...gltf.quantization import ERROR_PER_STEP, own_grids, position_steps, power_below
from ...gltf.record import read_record
from ...scene import transforms
from ...scene.extents import part_sizes, world_bounds, world_matrices
from ...scene.table import Scene
from ...support.arrays import Array, distinct
from .layers import find_layers

SCENE_STEPS = 2**13  # by default the grid has at least this many steps across the scene
PART_STEPS = 2**7  # and always this many across a part, so that a small one keeps its shape
FINER_FOR_LAYERS = 16  # up to this many times more, to keep faces apart that lie closer than a step
FINER_THAN_FLOATS = 2**13  # times more than the default: float32 has no such steps, so nothing moves
FINER_THAN_INPUT = 32  # an input's coarsest step moves edges visibly, and this share of it does not
# Parts that meet are rounded in different spaces, so unasked the grid is as fine as Draco can store: a gap is then
# no wider than a few steps of the float32 that a GPU places the parts with.
INHERITED_SCENE_STEPS = 2**21
# Where textures make up the file, a finer grid costs next to nothing.
SPARE_SHARE = 0.004  # of the images' bytes, that may be spent on it
MOST_SPARE_BITS = 3
BYTES_PER_BIT = 3 / 8  # of each vertex


def inherited_tolerances(scene: Scene) -> Scene:
    """While the rows still have their source's geometry: what the file's own rounding allows to add."""
    if not scene.options.inherits_codec or not scene.codec.rounds_vertices:
        return scene

    source = scene.graph.document
    draws = scene.draws
    scale = transforms.axis_lengths(world_matrices(scene)).max(axis=1, initial=0)
    record = read_record(source.json)
    if record and record.error_bound:
        # Our own grids are powers of two. A merged mesh holds small parts on finer ones than its size would call for.
        on_own_grid = ERROR_PER_STEP * own_grids(source)[draws.primitive] * scale
        tolerance = np.minimum(_tolerances(scene, record.error_bound), on_own_grid)
        scene = scene.with_rows(draws.every_row, stays_instanced=draws.instance >= 0)  # they bought a small file
    else:
        source_step = position_steps(source)[draws.primitive] * scale
        unseen = np.nanmax(source_step, initial=0) / FINER_THAN_INPUT
        gapless = ERROR_PER_STEP * _longest_side(*world_bounds(scene)) / INHERITED_SCENE_STEPS
        tolerance = np.minimum(source_step, min(unseen, gapless))
    return scene.with_rows(draws.every_row, tolerance=tolerance)


def chosen_tolerances(scene: Scene) -> Scene:
    """Once the geometry is final: what `--compress` and `--max-error` allow."""
    options = scene.options
    if not scene.codec.rounds_vertices or (options.inherits_codec and not options.max_error):
        return scene
    return scene.with_rows(scene.draws.every_row, tolerance=_tolerances(scene, options.max_error))


def _tolerances(scene: Scene, max_error: float) -> Array:
    """For each row: `max_error`, or the default grid's if that is 0, and less for a small part."""
    low, high = world_bounds(scene)
    scene_size = _longest_side(low, high)
    if not scene_size:
        return np.zeros(len(low))
    part_size = part_sizes(scene, low, high)
    in_scene = max_error or ERROR_PER_STEP * _default_steps(scene, scene_size)
    in_part = ERROR_PER_STEP * part_size / PART_STEPS
    return np.where(part_size > 0, np.minimum(in_scene, in_part), 0)


def _longest_side(low: Array, high: Array) -> float:
    """Of the box around these boxes."""
    is_finite = np.isfinite(high - low).all(axis=1)
    if not is_finite.any():
        return 0
    sides = high[is_finite].max(axis=0) - low[is_finite].min(axis=0)
    return float(sides.max())


def _default_steps(scene: Scene, scene_size: float) -> Array:
    """One for the whole scene, so that neighbours stay on one grid. But what is flush with a kept mesh stays so."""
    coarsest = float(power_below(np.asarray(scene_size / SCENE_STEPS)))
    layers = find_layers(scene, widest_gap=coarsest)
    both_are_rounded = (scene.draws.geometry[layers.rows] >= 0).all(axis=0)
    gaps_to_keep = layers.gaps[both_are_rounded & (layers.gaps >= coarsest / FINER_FOR_LAYERS)]
    step = gaps_to_keep.min(initial=coarsest / 2 ** _spare_bits(scene))
    steps = np.full(len(scene.draws), power_below(step))
    steps[layers.rows[:, ~both_are_rounded]] = coarsest / FINER_THAN_FLOATS
    return steps


def _spare_bits(scene: Scene) -> int:
    source = scene.graph.document
    image_bytes = sum(len(source.image_bytes(index)) for index in range(len(source.items("images"))))
    used = distinct(scene.draws.geometry[scene.draws.geometry >= 0])
    bytes_per_bit = BYTES_PER_BIT * scene.geometries.vertices[used].sum() + 1
    return min(int(SPARE_SHARE * image_bytes / bytes_per_bit), MOST_SPARE_BITS)
