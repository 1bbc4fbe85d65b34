"""What each engine's glTF loader reads."""

from typing import Literal, NamedTuple

EngineName = Literal["three", "babylon", "playcanvas", "godot", "bevy"]


class Engine(NamedTuple):
    instancing: bool = True
    instance_colors: bool = True
    quantization: bool = True
    uv_sets: int = 2  # that a texture can sample
    joints: int = 4096  # in one skin
    derives_normals: bool = False  # a mesh without them is shaded flat, as the specification asks
    khr_meshopt: bool = False  # it reads the newer and smaller form of meshopt compression
    avif: bool = False
    rgba_blends: bool = False  # four-component vertex colours switch vertex alpha on


PLAINEST = Engine(instancing=False, instance_colors=False, quantization=False)
ENGINES: dict[EngineName, Engine] = {
    "three": Engine(uv_sets=4, derives_normals=True, khr_meshopt=True, avif=True),
    "babylon": Engine(uv_sets=6, avif=True, rgba_blends=True),
    "playcanvas": Engine(instance_colors=False),
    "godot": PLAINEST,
    "bevy": PLAINEST._replace(joints=256),
}
