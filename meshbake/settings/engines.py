"""What each engine's glTF loader reads, and how its renderer draws it. No other file knows an engine by name.

To add an engine, write its record and give it a line in `ENGINES`. `--engine`, its help, the search of package.json,
the audit and verify all follow from that.

three.js, Babylon.js and PlayCanvas are run by the tests. What is said of Godot and Bevy comes from their sources.
"""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

Release = tuple[int, int]  # the major and minor version of the npm package
WITH_RELEASE = re.compile(r"(?P<name>\w+)@(?P<major>[0-9]{1,4})\.(?P<minor>[0-9]{1,4})(\.[0-9]+)?")


class Engine(NamedTuple):
    """An engine at its latest release. A record states only where it differs from these defaults."""

    title: str
    packages: tuple[str, ...] = ()  # on npm; they share the engine's version
    earlier: Mapping[Release, dict[str, Any]] = {}  # the fields that were different before each release
    extensions_since: Mapping[str, Release] = {}  # the first release that reads each extension
    release_name: str = ""  # a format for the major and minor version, if audits name the oldest release

    # What it reads
    instancing: bool = True
    instance_colors: bool = True
    quantization: bool = True  # without it, no codec is written
    meshopt: bool = True
    khr_meshopt: bool = False
    webp: bool = True
    avif: bool = False
    uv_sets: int = 2  # that any texture can sample
    instanced_uv_sets: int = 8  # in an instanced draw, whose matrices may take the places of the last ones
    joints: int = 4096  # in one skin
    hides_nodes: bool = False  # it obeys KHR_node_visibility
    reads_suffixes: bool = False  # its importer converts nodes and materials by the ends of their names

    # How it shades
    derives_normals: bool = False  # a mesh without them is shaded flat, as the specification asks
    rgba_blends: bool = False  # four-component vertex colours switch vertex alpha on
    vertex_colors: bool = True  # they multiply the base colour as its factor does
    vertex_alpha: bool = True
    tints_specular: bool = False  # under KHR_materials_specular, vertex colours multiply the highlight too
    emissive_maps: bool = True  # an emissive texture is multiplied by both its factor and its strength
    specular_maps: bool = True

    # How it draws
    culls_instances: bool = True  # it skips an instanced draw that is out of view
    instances_shared_meshes: bool = False  # nodes that share a rigid mesh are one draw
    draws_backs_apart: bool = False  # of double-sided surfaces that are blended or transmissive
    redraws_for_transmission: bool = False  # all that is opaque, into the picture that glass looks through
    redraws_blended: bool = False  # and all that is blended too

    def at(self, release: Release) -> "Engine":
        """As it was in that release."""
        engine = self
        for changed_in in sorted(self.earlier, reverse=True):
            if release < changed_in:
                engine = engine._replace(**self.earlier[changed_in])
        return engine


class Engines(dict[str, Engine]):
    """By name. `NAME@MAJOR.MINOR` gives the engine as it was in that release."""

    def __missing__(self, spelled: str) -> Engine:
        found = WITH_RELEASE.fullmatch(spelled)
        engine = self.get(found["name"]) if found else None
        if not (found and engine and engine.packages):  # releases are known only of the engines on npm
            raise KeyError(spelled)
        return engine.at((int(found["major"]), int(found["minor"])))


THREE = Engine(
    "three.js",
    packages=("three", "super-three"),
    khr_meshopt=True,
    avif=True,
    uv_sets=4,
    derives_normals=True,
    draws_backs_apart=True,
    redraws_for_transmission=True,
    release_name="r{1}",
    earlier={
        (0, 183): {"khr_meshopt": False},
        (0, 158): {"instance_colors": False},
        (0, 152): {"uv_sets": 2},
        (0, 151): {"uv_sets": 1},
        (0, 150): {"avif": False},
        (0, 146): {"instancing": False},
        (0, 140): {"emissive_maps": False},
        (0, 131): {"specular_maps": False},
        (0, 127): {"vertex_alpha": False},
        (0, 122): {"meshopt": False, "webp": False},
    },
    extensions_since={
        "KHR_meshopt_compression": (0, 183),
        "KHR_materials_anisotropy": (0, 153),
        "EXT_texture_avif": (0, 150),
        "EXT_mesh_gpu_instancing": (0, 146),
        "KHR_materials_emissive_strength": (0, 140),
        "KHR_materials_ior": (0, 131),
        "KHR_materials_specular": (0, 131),
        "KHR_materials_volume": (0, 131),
        "EXT_meshopt_compression": (0, 122),
        "EXT_texture_webp": (0, 122),
    },
)
BABYLON = Engine(
    "Babylon.js",
    packages=("@babylonjs/core", "@babylonjs/loaders", "babylonjs"),
    avif=True,
    uv_sets=6,
    hides_nodes=True,
    rgba_blends=True,
    instances_shared_meshes=True,
    redraws_for_transmission=True,
    redraws_blended=True,
    earlier={(9, 0): {"instance_colors": False}},
)
PLAYCANVAS = Engine(
    "PlayCanvas",
    packages=("playcanvas",),
    instance_colors=False,
    khr_meshopt=True,
    uv_sets=8,
    instanced_uv_sets=6,
    vertex_alpha=False,
    tints_specular=True,
    culls_instances=False,
    earlier={
        (2, 24): {"meshopt": False, "khr_meshopt": False},
        (2, 23): {"uv_sets": 2},
        (2, 2): {"instancing": False},
    },
)
# One that reads no extension for geometry.
PLAINEST = Engine("any engine", instancing=False, instance_colors=False, quantization=False, specular_maps=False)
GODOT = PLAINEST._replace(
    title="Godot",
    uv_sets=1,
    reads_suffixes=True,
    vertex_colors=False,  # its web renderer takes them for sRGB
    vertex_alpha=False,
    emissive_maps=False,  # up to 4.5, a texture switches the factor off
)
BEVY = PLAINEST._replace(title="Bevy", webp=False, joints=256)

ENGINES = Engines(
    three=THREE,
    babylon=BABYLON,
    playcanvas=PLAYCANVAS,
    godot=GODOT,
    bevy=BEVY,
)
DEFAULT_ENGINE = "three"
