"""Scenes that engines read or draw in different ways."""

import numpy as np
from shapes import box, terrain

from .scenes import BLUE, RED, ball, row

GREEN = (0.1, 0.6, 0.1)
COLORS = (RED, BLUE, GREEN)
SPECULAR = "KHR_materials_specular"


def tinted_props(b):
    """Copies of a heavy mesh in three colours, which three.js draws with instance colours."""
    primitive = b.primitive(terrain(20, 20, 0.05))
    materials = [b.material(f"Paint{i}", color) for i, color in enumerate(COLORS)]
    meshes = [b.mesh(primitive | {"material": material}) for material in materials]
    for i in range(120):
        b.node(f"Prop{i}", at=[1.1 * (i % 12), 0, 1.1 * (i // 12)], mesh=meshes[i % 3])
    return b


def shiny_balls(b, *extensions):
    """One of each colour, with these extensions."""
    materials = [
        b.material(f"Shiny{i}", np.multiply(color, 0.2), 0.4, extensions=own)
        for i, (color, own) in enumerate(zip(COLORS, extensions, strict=True))
    ]
    row(b, *materials, shape=ball())
    return b


def with_uv_sets(shape, count):
    return shape | {f"TEXCOORD_{number}": shape["POSITION"][:, :2] for number in range(count)}


def rough_and_smooth(b, uv_sets):
    """Only a palette unites these, on the first set that is free."""
    materials = [b.material(f"Finish{i}", RED, roughness) for i, roughness in enumerate((0.25, 1))]
    row(b, *materials, shape=with_uv_sets(ball(), uv_sets))
    return b


def colored_instances(b, material=None, **more):
    """Six instances in two colours, on the node Crowd."""
    crowd = b.part("Crowd", box(), b.material("Cloth") if material is None else material, **more)
    b.instances(crowd, TRANSLATION=[[2 * i, 0, 0] for i in range(6)], _COLOR_0=[RED, BLUE] * 3)
    return b


def hidden_crate(b):
    """Two crates, of which KHR_node_visibility hides one."""
    b.part("Shown", box(), b.material("Wood", RED))
    hidden = b.node("Hidden", at=[2, 0, 0], extensions={"KHR_node_visibility": {"visible": False}})
    b.part("Inside", box(1, 2, 1), 0, hidden)
    return b
