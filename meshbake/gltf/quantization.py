"""The precision that a file's geometry has, and the precision that its textures need."""

import numpy as np

from ..support.arrays import Array, distinct, ints, lookup
from .document import Document
from .extensions import TRANSFORM, extension
from .formats import FLOAT, Format
from .images import image_of, image_size
from .schema import Json
from .texture_slots import sampled_textures

# Draco does not tell its bits. The first of these whose grid holds every primitive is taken: 14 is the usual setting,
# and at 24 a grid is as fine as float32.
DRACO_BITS = (14, 16, 15, 13, 12, 11, 10, 9, 8, *range(17, 25))
ERROR_PER_STEP = 3**0.5 / 2  # the furthest that a point lies from a grid whose step is 1
SAMPLE = 64  # vertices of each primitive, on which a grid is tried
FLOAT_SLACK = 2.0**-22  # of the largest coordinate: what decoding in float32 may be off by
MANTISSA_BITS = 24  # of float32
COARSEST_UV_STEP = 2.0**-12  # even for a small texture or none, since a game may bring its own
STEPS_IN_A_TEXEL = 4  # of the material's largest texture, so that it does not visibly shift


def position_steps(document: Document) -> Array:
    """The quantization step of each primitive in its own space, or 0 where its positions are plain floats."""
    accessors = document.accessors
    steps = np.array([_format_step(form) for form in accessors.formats], float)[accessors.format_id]
    from_draco = ints(index for index in document.draco if not steps[index])
    if len(from_draco):
        steps[from_draco] = _draco_steps(document, from_draco)
    return lookup(steps, document.primitives.position, 0)


def own_grids(document: Document) -> Array:
    """For each primitive of a file that meshbake has rounded: the step of the finest grid in it."""
    position = document.primitives.position
    steps = np.zeros(len(document.accessors.items))
    for index in distinct(position[position >= 0]).tolist():
        steps[index] = grid_of(np.nan_to_num(document.accessors.floats(index), posinf=0, neginf=0))
    return lookup(steps, position, 0)


def uv_steps(document: Document, materials: Array) -> Array:
    """For each of these materials, or -1: a power of two at which rounded UVs stay well within their texels."""
    steps = np.full(len(document.items("materials")) + 1, COARSEST_UV_STEP)
    for material in distinct(materials[materials >= 0]).tolist():
        for _, use in sampled_textures(document.json, material):
            steps[material] = min(steps[material], _uv_step(document, use))
    return power_below(steps)[materials]


def power_below(values: Array) -> Array:
    """The greatest power of two that is not more. Such grids nest, and float32 holds their points exactly."""
    exponents = np.floor(np.log2(values) + 1e-9)  # a power of two that was rounded down still counts
    return np.asarray(np.exp2(exponents))


def grid_of(values: Array) -> float:
    """The greatest power of two, up to 1, that all of these float32 values are multiples of."""
    fractions, exponents = np.frexp(values[values != 0])
    mantissas = (fractions * 2.0**MANTISSA_BITS).astype(np.int32)
    lowest_bits = (mantissas & -mantissas).astype(np.float64)
    return float(np.ldexp(lowest_bits, exponents - MANTISSA_BITS).min(initial=1))


def _format_step(form: Format) -> float:
    """What the integer 1 stands for."""
    return 0 if form.component == FLOAT else float(form.to_float(np.ones((), form.dtype)))


def _draco_steps(document: Document, ids: Array) -> Array:
    """Draco lays its grid over the longest side of each primitive's box."""
    low, high = document.accessors.bounds(ids)
    size = np.nan_to_num((high - low).max(axis=1), posinf=0)
    points = np.array([_sample(document.accessors.read(index)) for index in ids.tolist()])  # (N, SAMPLE, 3)
    float_error = FLOAT_SLACK * np.abs([low, high]).max(axis=(0, 2))
    for bits in DRACO_BITS:
        step = size / (2**bits - 1)
        in_steps = (points - low[:, None]) / step[:, None, None]
        off_grid = np.abs(in_steps - np.rint(in_steps)) * step[:, None, None]
        if not np.any(off_grid > float_error[:, None, None]):
            break
    return np.asarray(step)


def _sample(values: Array) -> Array:
    return values[np.arange(SAMPLE) * len(values) // SAMPLE]


def _uv_step(document: Document, use: Json) -> float:
    image = image_of(document.json["textures"][use["index"]])
    if image is None:
        return COARSEST_UV_STEP
    texels = max(*image_size(document.image_bytes(image)), 1)
    scale_u, scale_v = extension(use, TRANSFORM).get("scale", (1, 1))
    repeats: float = max(abs(scale_u), abs(scale_v), 1)
    return min(COARSEST_UV_STEP, 1 / (STEPS_IN_A_TEXEL * texels)) / repeats
