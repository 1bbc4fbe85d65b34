"""Seeded scenes that each strain one part of a bake. `scale` multiplies their size."""

import math

from builder import turn
from shapes import box, lathe, quad, terrain


def spots(rng, count, spacing):
    return rng.uniform(0, spacing * math.sqrt(count), (count, 3)) * [1, 0, 1]


def sized(shape, size):
    return shape | {"POSITION": shape["POSITION"] * size}


def paints(b, rng, count):
    return [b.material(f"Paint{i}", rng.uniform(0.05, 0.9, 3), rng.choice([0.4, 0.8])) for i in range(count)]


def tree(b, rng, sides):
    bark, leaves = paints(b, rng, 2)
    crown = lathe([(0.2, 1), (1.2, 1.6), (1.1, 2.6), (0.5, 3.5), (0.05, 4)], sides, rng)
    return b.mesh(b.primitive(box(0.3, 2, 0.3), bark), b.primitive(crown, leaves))


def town(b, rng, scale):
    """25 blocks of 80 draws: parts of their own, repeated props, glass, and a cart that moves."""
    colors = paints(b, rng, 24)
    cube = box()
    oak = tree(b, rng, 24)
    glass = b.material("Glass", [0.5, 0.7, 0.9, 0.4], alphaMode="BLEND")
    post = b.mesh(b.primitive(box(0.1, 1, 0.1), colors[0]))
    for number, place in enumerate(spots(rng, round(25 * scale), 24)):
        block = b.node(f"Block{number}", at=place, rotation=turn(rng.uniform(0, 6)))
        cart = b.node(f"Cart{number}", block)
        b.animate(cart, "translation", [[-8, 0, 9], [8, 0, 9]])
        for i in range(46):
            material = glass if i < 2 else int(rng.choice(colors))
            parent = cart if i >= 40 else block
            b.part(f"Part{number}_{i}", sized(cube, rng.uniform(0.2, 3, 3)), material, parent, at=rng.uniform(0, 5, 3))
        for i in range(22):
            b.node(f"Post{number}_{i}", block, [i - 11, 0.5, -11], mesh=post)
        for i in range(6):
            b.node(f"Tree{number}_{i}", block, [3 * i - 9, 0, -8], mesh=oak)


def city(b, rng, scale):
    town(b, rng, 25 * scale)


def hills(b, rng, scale):
    """Two million triangles in 500 distinct meshes."""
    (stone,) = paints(b, rng, 1)
    for number, place in enumerate(spots(rng, round(500 * scale), 5)):
        b.part(f"Hill{number}", sized(terrain(*rng.integers(25, 68, 2)), rng.uniform(0.5, 2, 3)), stone, at=place)


def forest(b, rng, scale):
    kinds = [tree(b, rng, sides) for sides in (6, 8, 10)]
    for number, place in enumerate(spots(rng, round(20_000 * scale), 4)):
        b.node(f"Tree{number}", at=place, mesh=kinds[number % 3], rotation=turn(rng.uniform(0, 6)))


def materials(b, rng, scale):
    """100,000 nodes with a material each."""
    primitive = b.primitive(box())
    for number, place in enumerate(spots(rng, round(100_000 * scale), 2)):
        material = b.material(f"Paint{number}", rng.uniform(0, 1, 3), rng.uniform(0.2, 1))
        b.node(f"Box{number}", at=place, mesh=b.mesh(primitive | {"material": material}))


def chain(b, rng, scale):
    """A hierarchy 100,000 deep."""
    parent = None
    mesh = b.mesh(b.primitive(box()))
    for number in range(round(100_000 * scale)):
        parent = b.node(f"Link{number}", parent, rng.uniform(-1, 1, 3), mesh=mesh)


def channels(b, rng, scale):
    """10,000 animated parts."""
    meshes = [b.mesh(b.primitive(box(), paint)) for paint in paints(b, rng, 8)]
    for number, place in enumerate(spots(rng, round(10_000 * scale), 3)):
        b.animate(b.node(f"Box{number}", at=place, mesh=meshes[number % 8]), "rotation", [turn(0), turn(2)])


def instances(b, rng, scale):
    """A million instances on one node."""
    field = b.node("Grass", mesh=b.mesh(b.primitive(lathe([(0.1, 0), (0.01, 0.5)], 4))))
    b.instances(field, TRANSLATION=spots(rng, round(1_000_000 * scale), 0.5))


def textures(b, rng, scale):
    """200 signs, each with a texture of 256 by 256 pixels."""
    for number, place in enumerate(spots(rng, round(200 * scale), 3)):
        pixels = rng.integers(0, 256, (32, 32, 3)).repeat(8, 0).repeat(8, 1)
        b.part(f"Sign{number}", quad(), b.material(f"Sign{number}", texture=b.texture(pixels)), at=place)


SCENES = {make.__name__: make for make in (town, city, hills, forest, materials, chain, channels, instances, textures)}
