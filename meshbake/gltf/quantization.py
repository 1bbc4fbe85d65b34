"""The precision that a file's geometry has, and the precision that its textures need."""

import numpy as np

from ..support.arrays import Array, distinct, ints, lookup
from .document import Document
from .extensions import TRANSFORM, extension
from .formats import FLOAT
from .images import image_of, image_size
from .texture_slots import sampled_textures

# Draco does not tell its bits. The first of these whose grid holds every primitive is taken: 14 is the usual setting,
# and at 24 a grid is as fine as float32.
DRACO_BITS = (14, 16, 15, 13, 12, 11, 10, 9, 8, *range(17, 25))
ERROR_PER_STEP = 3**0.5 / 2  # the furthest that a point lies from a grid whose step is 1
SAMPLE = 64  # vertices of each primitive
COARSEST_UV = 2.0**-12  # even for a small texture or none, since a game may bring its own
STEPS_IN_A_TEXEL = 4  # of the material's largest texture, so that it does not visibly shift


def position_steps(document: Document) -> Array:
    """The quantization step of each primitive in its own space, or 0 where its positions are plain floats."""
    accessors = document.accessors
    position = document.primitives.position
    of_format = [
        0 if form.component == FLOAT else float(form.to_float(np.ones(1, form.dtype))[0]) for form in accessors.formats
    ]
    steps = np.array(of_format, float)[accessors.format_id]
    packed = ints(index for index in document.draco if not steps[index])
    if len(packed):
        steps[packed] = _draco_steps(document, packed)
    return lookup(steps, position, 0)


def own_grids(document: Document) -> Array:
    """For each primitive of a file that meshbake has rounded: the step of the finest grid in it."""
    position = document.primitives.position
    steps = np.zeros(len(document.accessors.items))
    for index in distinct(position[position >= 0]).tolist():
        steps[index] = grid_of(np.nan_to_num(document.accessors.floats(index), posinf=0, neginf=0))
    return lookup(steps, position, 0)


def _draco_steps(document: Document, ids: Array) -> Array:
    low, high = document.accessors.bounds(ids)
    size = np.nan_to_num((high - low).max(axis=1), posinf=0)[:, None, None]
    every = (document.accessors.read(index) for index in ids.tolist())
    points = np.array([values[np.arange(SAMPLE) * len(values) // SAMPLE] for values in every])
    rounding = 2.0**-22 * np.abs([low, high]).max(axis=(0, 2))[:, None, None]
    for bits in DRACO_BITS:
        step = size / (2**bits - 1)
        places = (points - low[:, None]) / step
        if not np.any(np.abs(places - np.rint(places)) * step > rounding):
            break
    return np.asarray(step[:, 0, 0])


def uv_steps(document: Document, materials: Array) -> Array:
    """For each of these materials, or -1: a power of two at which rounded UVs stay well within their texels."""
    steps = np.full(len(document.items("materials")) + 1, COARSEST_UV)
    for index in distinct(materials[materials >= 0]).tolist():
        for _, use in sampled_textures(document.json, index):
            if (image := image_of(document.json["textures"][use["index"]])) is not None:
                texels = max(image_size(document.image_bytes(image)))
                zoom = max(1, *map(abs, extension(use, TRANSFORM).get("scale", (1, 1))))
                steps[index] = min(steps[index], min(COARSEST_UV, 1 / (STEPS_IN_A_TEXEL * max(texels, 1))) / zoom)
    return power_below(steps)[materials]


def power_below(values: Array) -> Array:
    """The greatest power of two that is not more. Such grids nest, and float32 holds their points exactly."""
    return np.asarray(np.exp2(np.floor(np.log2(values) + 1e-9)))


def grid_of(values: Array) -> float:
    """The greatest power of two that all of these float32 values are multiples of."""
    mantissas, exponents = np.frexp(values[values != 0])
    whole = (mantissas * 2.0**24).astype(np.int32)
    return float(np.ldexp((whole & -whole).astype(np.float64), exponents - 24).min(initial=1))
