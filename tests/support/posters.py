"""Textured quads, for the tests of atlases."""

import io

from PIL import Image
from shapes import quad

from . import tools
from .reader import Gltf
from .scenes import picture, row
from .surfaces import images

SAME_PICTURE = 0.2  # per cent of the pixels
UV = quad()["TEXCOORD_0"]


def sign(b, material, uv=UV, **more):
    """A quad of its own, above those that the scene has."""
    return row(b, material, shape=quad() | {"TEXCOORD_0": uv} | more, at=2 * len(b.doc.get("nodes", [])))


def poster(b, seed, size=32, **more):
    return b.material(f"Poster{seed}", texture=b.texture(picture(seed, size)), **more)


def encoded_texture(b, texels, kind, **how):
    file = io.BytesIO()
    Image.fromarray(texels).save(file, kind, **how)
    image = b.add("images", {"bufferView": b.view(file.getvalue()), "mimeType": f"image/{kind.lower()}"})
    if kind == "WEBP":
        b.use("EXT_texture_webp", required=True)
        return b.add("textures", {"extensions": {"EXT_texture_webp": {"source": image}}})
    return b.add("textures", {"source": image})


def passed_through(b, out):
    """The numbers of the source's images that the output still has."""
    source = Gltf(b.glb())
    return [i for i in range(len(source["images"])) if source.image(i) in images(out).values()]


def changed_percent(b, glb):
    """Of the pixels, when three.js draws the scene and its bake."""
    _, baked = tools.render(b.glb(), glb)
    return baked["changed_percent"]
