"""Filters over whole RGBA images, whose results a scaled, converted or packed texture is held against."""

from itertools import product

import numpy as np

from ...support.arrays import Array

CLAMP = 33071
MIRROR = 33648
PADDING = {CLAMP: "edge", MIRROR: "symmetric"}
FIRST_SMALL_LEVEL = 4  # from this mip level on, a sample may reach across an atlas's gutter
TIE = 1e-3  # of a texel: a place so near a border may be rounded to either side
DETAIL_RADIUS = 3  # in texels: of the blur that detail stands out from
CONTRAST_RADIUS = 7  # in texels: a codec's block of 8 lies within it
CONTRAST_STEPS = (1, 2, 4, 7)  # each widens the window, until it spans twice that radius


def to_linear(values: Array) -> Array:
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


def to_srgb(values: Array) -> Array:
    return np.where(values <= 0.0031308, values * 12.92, 1.055 * np.abs(values) ** (1 / 2.4) - 0.055)


def scaled_range(pixels: Array, width: int, height: int, roles: set[str]) -> Array:
    """The least and the greatest value that each texel may have once an image is scaled down: (2, H, W, 4).

    How texels are averaged depends on what they hold, and one image may have several roles: "colour" is averaged
    in linear light, by "opacity" where it has one; "normals" get their length back; "blocks" are not averaged.
    """
    old_height, old_width = pixels.shape[:2]
    first_rows = _texels_at(np.arange(height) * old_height / height + 0.5)
    first_columns = _texels_at(np.arange(width) * old_width / width + 0.5)
    images = []
    for rows, columns in product(first_rows, first_columns):
        images += _averages(pixels, rows, columns, roles)
    if "blocks" in roles:
        middle_rows = _texels_at((np.arange(height) + 0.5) * old_height / height)
        middle_columns = _texels_at((np.arange(width) + 0.5) * old_width / width)
        images += [pixels[np.ix_(rows, columns)] for rows, columns in product(middle_rows, middle_columns)]
    return np.stack([np.min(images, axis=0), np.max(images, axis=0)])


def _texels_at(places: Array) -> list[Array]:
    """The texels at these places. One on the border of two may be taken for either."""
    down = np.floor(places - TIE).astype(int)
    up = np.floor(places + TIE).astype(int)
    return [down] if np.array_equal(down, up) else [down, up]


def _averages(pixels: Array, rows: Array, columns: Array, roles: set[str]) -> list[Array]:
    """One image for each way to average the boxes that start at these rows and columns."""
    areas = np.outer(np.diff(rows, append=pixels.shape[0]), np.diff(columns, append=pixels.shape[1])).clip(1)

    def mean(plane: Array) -> Array:
        return np.asarray(np.add.reduceat(np.add.reduceat(plane, columns, axis=1), rows) / areas, np.float32)

    levels = np.linspace(0, 1, 256, dtype=np.float32)
    alpha = mean(levels[pixels[..., 3]])
    colours: list[Array] = []
    for in_light in (False, True) if "colour" in roles else (False,):
        table = to_linear(levels) if in_light else levels
        means = [np.dstack([mean(table[pixels[..., channel]]) for channel in range(3)])]
        if "opacity" in roles and alpha.min() < 1:
            weight = levels[pixels[..., 3]] + np.float32(1e-6)
            weighted = np.dstack([mean(table[pixels[..., channel]] * weight) for channel in range(3)])
            means.append(weighted / mean(weight)[..., None])
        colours += [to_srgb(colour) if in_light else colour for colour in means]
    if "normals" in roles:
        vectors = 2 * colours[0] - 1
        colours.append(0.5 + 0.5 * vectors / np.linalg.norm(vectors, axis=2, keepdims=True).clip(1e-6))
    return [np.rint(255 * np.dstack([colour, alpha]).clip(0, 1)).astype(np.uint8) for colour in colours]


def blurred(pixels: Array, radius: int, wrap: tuple[int, int]) -> Array:
    """The mean of the square around each texel, and as far as `radius` beyond each edge, where a clamp evens out."""
    from PIL import Image, ImageFilter

    image = Image.fromarray(_padded(pixels, 2 * radius, wrap)).filter(ImageFilter.BoxBlur(radius))
    return np.asarray(image)[radius:-radius, radius:-radius]


def thumbnail(pixels: Array) -> Array:
    """The first small mip level."""
    from PIL import Image

    height = max(pixels.shape[0] >> FIRST_SMALL_LEVEL, 1)
    width = max(pixels.shape[1] >> FIRST_SMALL_LEVEL, 1)
    planes = (Image.fromarray(pixels[..., channel]) for channel in range(4))  # as RGBA, alpha would weigh them
    return np.dstack([np.asarray(plane.resize((width, height), Image.Resampling.BOX)) for plane in planes])


def halved(pixels: Array, times: int, srgb: bool) -> Array:
    """A later mip level. A GPU filters colour in linear light."""
    values = pixels / 255
    if srgb:
        values[..., :3] = to_linear(values[..., :3])
    for _ in range(times):
        values = _half_the_rows(_half_the_rows(values).swapaxes(0, 1)).swapaxes(0, 1)
    if srgb:
        values[..., :3] = to_srgb(values[..., :3])
    return np.asarray(np.rint(255 * values), np.uint8)


def _half_the_rows(values: Array) -> Array:
    """Each is blended from the two at its centre."""
    count = max(len(values) // 2, 1)
    place = (np.arange(count) + 0.5) * len(values) / count - 0.5
    above = place.astype(int)
    share = (place - above)[:, None, None]
    return np.asarray((1 - share) * values[above] + share * values[np.minimum(above + 1, len(values) - 1)])


def contrast(least: Array, greatest: Array, wrap: tuple[int, int]) -> Array:
    """The widest range of detail that any channel has around each texel: (height, width). A gradient is no detail."""

    def detail(pixels: Array) -> Array:
        smooth = blurred(pixels, DETAIL_RADIUS, wrap)[DETAIL_RADIUS:-DETAIL_RADIUS, DETAIL_RADIUS:-DETAIL_RADIUS]
        return _padded(pixels.astype(np.int16) - smooth, CONTRAST_RADIUS, wrap)

    is_exact = least is greatest
    least = detail(least)
    greatest = least if is_exact else detail(greatest)
    for step in CONTRAST_STEPS:
        least = np.minimum(least[step:], least[:-step])
        least = np.minimum(least[:, step:], least[:, :-step])
        greatest = np.maximum(greatest[step:], greatest[:-step])
        greatest = np.maximum(greatest[:, step:], greatest[:, :-step])
    return np.asarray((greatest - least).max(axis=2).clip(0, 255), np.uint8)


def _padded(pixels: Array, margin: int, wrap: tuple[int, int]) -> Array:
    """With what a sampler reads beyond the edges."""
    across = PADDING.get(wrap[0], "wrap")
    down = PADDING.get(wrap[1], "wrap")
    pixels = np.pad(pixels, [(0, 0), (margin, margin), (0, 0)], across)  # type: ignore[call-overload]
    return np.asarray(np.pad(pixels, [(margin, margin), (0, 0), (0, 0)], down))  # type: ignore[call-overload]
