"""Seeded scene graphs with mirrors, shear, nesting, flags, keeps and animation."""

import numpy as np
from builder import Builder, turn
from shapes import box, quad, terrain, triangle

from .scenes import BLUE, RED, applied, picture, pixels

FLAG_VALUES = {"castShadow": [False, True], "receiveShadow": [0, 1], "renderOrder": [0, 1, -2]}


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def flags(rng, chance):
    extras = {name: pick(rng, values) for name, values in FLAG_VALUES.items() if rng.random() < chance}
    return {"extras": extras} if extras else {}


def placement(rng):
    """A stretched parent over a turned child makes shear."""
    scale = pick(rng, [np.ones(3), np.full(3, rng.uniform(0.6, 1.5)), rng.uniform(0.6, 1.5, 3)])
    mirror = pick(rng, [[1, 1, 1]] * 4 + [[-1, 1, 1], [1, 1, -1], [-1, -1, 1]])
    whole = {"translation": rng.uniform(-4, 4, 3), "rotation": turn(rng.uniform(0, 6), rng.normal(size=3))}
    return {key: value for key, value in (whole | {"scale": scale * mirror}).items() if rng.random() < 0.8}


def primitive(b, rng, materials):
    bumpy = quad(1, 2) | {"TANGENT": np.tile([1.0, 0, 0, pick(rng, [1, -1])], (4, 1))}
    shape, choices, more = pick(
        rng,
        [
            (box(*rng.uniform(0.3, 1.5, 3)), materials["plain"], {}),
            (terrain(5, 6, 0.3), materials["plain"], {}),
            (triangle() | {"COLOR_0": rng.random((3, pick(rng, [3, 4])))}, materials["plain"], {}),
            ({"POSITION": rng.random((6, 3))}, materials["plain"], {"mode": int(rng.integers(7))}),
            (quad() | {"_WIND": rng.random(4)}, materials["plain"] + materials["textured"][:1], {}),
            (bumpy, materials["textured"], {}),
        ],
    )
    return b.primitive(shape, pick(rng, choices), **more, **flags(rng, 0.04))


def more_materials(b, rng):
    """Flat and textured ones, for palettes and atlases."""

    def look():
        glow = {"emissiveFactor": rng.random(3).tolist()} if rng.random() < 0.3 else {}
        return {"color": rng.random(3) ** 3, "roughness": pick(rng, [0.2, 0.8, 1])} | glow

    def texture():
        sampler = b.add("samplers", {"wrapS": pick(rng, [10497, 33071, 33648])})
        return b.texture(picture(rng.integers(1000), pick(rng, [8, 20, 32])), sampler=sampler)

    def maps():
        return {slot: {"index": texture()} for slot in ("emissiveTexture", "occlusionTexture") if rng.random() < 0.2}

    return {
        "plain": [b.material("Flat", **look()) for _ in range(8)]
        + [b.material("Fog", rng.random(4), alphaMode="BLEND")],
        "textured": [b.material("Poster", texture=texture(), **look(), **maps()) for _ in range(6)],
    }


def more_meshes(b, rng, materials):
    """Textured quads whose UVs lie in some tile or span several, and copies with their transforms applied."""
    uvs = [quad()["TEXCOORD_0"] * pick(rng, [0.4, 1, 1, 3]) + rng.integers(-1, 2, 2) for _ in range(5)]
    signs = [b.primitive(quad() | {"TEXCOORD_0": uv}, pick(rng, materials["textured"])) for uv in uvs]
    rocks = [b.primitive(applied(terrain(7, 7, 0.3), **placement(rng)), materials["plain"][0]) for _ in range(5)]
    return [b.mesh(each) for each in signs + rocks]


def random_scene(seed, size=40, rich=False):
    """A Builder, the options to bake it with, and the names of the nodes that a game may move.

    A `rich` scene has more materials, meshes and clips.
    """
    b = Builder()
    rng = np.random.default_rng(seed)
    texture = b.texture(pixels(seed))
    plain = [b.material("Red", RED), b.material("Blue", BLUE), b.material("Sheet", RED, doubleSided=True)]
    materials = {
        "plain": [*plain, *plain, None, b.material("Glass", [*BLUE, 0.5], alphaMode="BLEND")],
        "textured": [b.material("Sign", texture=texture), b.material("Bumps", normalTexture={"index": texture})],
    }
    if rich:
        materials = {kind: materials[kind] + more for kind, more in more_materials(b, rng).items()}
    meshes = [
        b.mesh(*(primitive(b, rng, materials) for _ in range(pick(rng, [1, 1, 2]))), **flags(rng, 0.08))
        for _ in range(6)
    ]
    meshes += more_meshes(b, rng, materials) if rich else []
    options = {"keep": [], "keep_tree": []}
    movable = []
    for index in range(size):
        name = f"N{index}"
        more = placement(rng) | flags(rng, 0.06)
        if rng.random() < 0.8:
            more["mesh"] = pick(rng, meshes)
        b.node(name, pick(rng, [None, pick(rng, range(index))]) if index else None, **more)
        match pick(rng, [4, 5]) if rich and rng.random() < 0.15 else rng.integers(40):
            case 0 | 1:
                options["keep"].append(name)
            case 2:
                options["keep_tree"].append(name)
            case 3:
                b.doc["nodes"][index].setdefault("extras", {})["health"] = 3
            case 4:
                b.animate(index, "translation", rng.uniform(-3, 3, (3, 3)))
            case 5:
                b.animate(index, "rotation", [turn(a, (1, 2, 3)) for a in (0, 1, 2)])
            case 6:
                b.animate(index, "scale", rng.uniform(0.5, 1.5, (2, 3)))
            case 7 if "mesh" in more and all(
                p.get("mode", 4) == 4 for p in b.doc["meshes"][more["mesh"]]["primitives"]
            ):
                b.instances(index, TRANSLATION=rng.uniform(-3, 3, (3, 3)), _COLOR_0=rng.random((3, 3)))
                continue
            case _:
                continue
        movable.append(name)
    return b, options, movable
