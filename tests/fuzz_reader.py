"""Small valid files, and ways to damage them. As a script, a coverage-guided fuzzer:

pip install atheris && python tests/fuzz_reader.py -max_total_time=300 -rss_limit_mb=2000 -timeout=20
"""

import io
import json
import struct
import sys
import tempfile
from functools import cache
from pathlib import Path
from random import Random

import DracoPy
import meshopt
import numpy as np
from PIL import Image

sys.path.insert(0, str(Path(__file__).parent.parent / "fixtures"))

from builder import VERTICES, Builder, turn
from shapes import box, quad, terrain
from support.scenes import crates, lamp, morphed_mesh, pixels, pointer, skinned

LAND = terrain(5, 4, 0.5)
ODD_VALUES = [
    *(None, True, "", "x", "VEC2", "MAT3", "SCALAR", "BLEND", "CUBICSPLINE", "weights", "/nodes/1/x", "TRIANGLES"),
    *(-1, 0, 1, 2, 3, 4, 5, 6, 7, 12, 255, 65536, 2**32, 2**64, 10**400, 0.5, 1e-40, 1e39, -1e308),
    *(5120, 5121, 5122, 5123, 5125, 5126, [], {}, [0], [[]], [{}], [0, 0, 0], [0, 0, 0, 0], {"index": 0}),
]
ODD_BYTES = [
    b"\0",
    b"\xff",
    b"\x7f",
    b"\xff\xff\xff\x7f",
    b"\0\0\xc0\x7f",
    b"\0\0\x80\x7f",
    b"-",
    b"9",
    b" ",
    b"\n",
    b"/",
]


def image_bytes(kind, seed=0):
    """A 4 x 4 image in one of Pillow's formats, or the header of a KTX2 one."""
    if kind == "KTX2":
        return b"\xabKTX 20\xbb\r\n\x1a\n" + struct.pack("<9I", 0, 1, 4, 4, 0, 0, 1, 1, 0) + bytes([seed] * 32)
    Image.fromarray(pixels(seed).astype("u1")).save(file := io.BytesIO(), kind)
    return file.getvalue()


def draco_primitive(b, shape, **encoding):
    """Attributes other than POSITION are stored as generic ones."""
    names = [name for name in shape if name not in ("POSITION", "indices")]
    extra = {10 + i: shape[name].astype("f4") for i, name in enumerate(names)}
    faces = shape["indices"].reshape(-1, 3) if "indices" in shape else None
    data = DracoPy.encode(shape["POSITION"], faces, quantization_bits=20, generic_attributes=extra, **encoding)
    position = next(a["unique_id"] for a in DracoPy.decode(data).attributes if a["unique_id"] not in extra)
    ids = {"POSITION": position} | dict(zip(names, extra, strict=True))
    primitive = b.primitive(shape, extensions={"KHR_draco_mesh_compression": {"attributes": ids}})
    for index in [*primitive["attributes"].values(), *([primitive["indices"]] if faces is not None else [])]:
        del b.doc["accessors"][index]["bufferView"]
    primitive["extensions"]["KHR_draco_mesh_compression"]["bufferView"] = b.view(data)
    return primitive


def _draco(b):
    ways = [(LAND, {}), (LAND, {"preserve_order": True}), (LAND, {"compression_level": 10, "create_metadata": True})]
    for i, (shape, encoding) in enumerate([*ways, ({"POSITION": LAND["POSITION"]}, {})]):
        b.node(f"Land{i}", mesh=b.mesh(draco_primitive(b, shape, **encoding)))


def _meshopt(b):
    primitive = b.primitive(LAND)
    normals = meshopt.encode_filter_oct(np.column_stack([LAND["NORMAL"], np.zeros(20)]), 8, 16)
    for index, rows, mode, name in [
        (
            primitive["attributes"]["POSITION"],
            meshopt.encode_filter_exp(LAND["POSITION"], 23),
            "ATTRIBUTES",
            "EXPONENTIAL",
        ),
        (primitive["attributes"]["NORMAL"], normals, "ATTRIBUTES", "OCTAHEDRAL"),
        (primitive["indices"], LAND["indices"].astype("u2"), "TRIANGLES", "NONE"),
    ]:
        packed = b.append(meshopt.encode_gltf_buffer(rows, mode, 0))
        packed |= {"byteStride": rows[0].nbytes, "count": len(rows), "mode": mode, "filter": name}
        view = {"buffer": 1, "byteLength": rows.nbytes, "extensions": {"EXT_meshopt_compression": packed}}
        view |= {"byteStride": rows[0].nbytes} if mode == "ATTRIBUTES" else {}
        b.doc["bufferViews"][b.doc["accessors"][index]["bufferView"]] = view
    b.doc["accessors"][primitive["attributes"]["NORMAL"]].update(componentType=5122, normalized=True)
    b.doc["buffers"] = [{}, {"byteLength": 999, "extensions": {"EXT_meshopt_compression": {"fallback": True}}}]
    mesh = b.mesh(primitive)
    b.node("West", mesh=mesh)
    b.node("East", at=[3, 0, 0], mesh=mesh)


def _rig(b):
    hip, _ = skinned(b, box(2, 1, 1), b.material("Skin"))
    crates(b, parent=hip, count=2)
    face = b.node("Face", mesh=morphed_mesh(b, quad()), weights=[1, 0])
    b.animate(face, "weights", [[0, 1], [1, 0]])
    places = b.view(bytes([1, 2]))
    values = b.view(np.ones((2, 3), "f4").tobytes())
    sparse = {"count": 2, "indices": {"bufferView": places, "componentType": 5121}, "values": {"bufferView": values}}
    target = b.add("accessors", {"componentType": 5126, "type": "VEC3", "count": 4, "sparse": sparse})
    b.doc["meshes"][-1]["primitives"][0]["targets"][0]["NORMAL"] = target


def _instances(b):
    for name, extras in (("Rocks", {"castShadow": False}), ("Kept", {"meshbake": "keep"})):
        node = b.part(name, box(), b.material(name), scale=[1, 2, 1], extras=extras)
        b.instances(node, TRANSLATION=np.eye(3), ROTATION=[turn(1)] * 3, SCALE=np.ones((3, 3)), _COLOR_0=np.eye(3))
    for mode in range(7):
        b.node(f"Mode{mode}", mesh=b.mesh(b.primitive(quad(), mode=mode)), matrix=np.diag([1, 1, -1, 1]))


def _looks(b):
    sampler = b.add("samplers", {"wrapS": 33071, "magFilter": 9728})
    for i, kind in enumerate(["PNG", "JPEG", "WEBP", "AVIF", "KTX2"]):
        image = b.add("images", {"name": kind, "bufferView": b.view(image_bytes(kind))})
        use = {"index": b.add("textures", {"source": image, "sampler": sampler}), "texCoord": 0}
        moved = use | {"extensions": {"KHR_texture_transform": {"offset": [0.5, 0], "scale": [2, 2]}}}
        material = b.material(kind, texture=use["index"], **[{}, {}, {"normalTexture": moved}][i % 3])
        b.part(kind, quad() | {"TANGENT": np.tile([1.0, 0, 0, 1], (4, 1)), "COLOR_0": np.ones((4, 3))}, material)
    glass = {"KHR_materials_transmission": {"transmissionFactor": 1}, "KHR_materials_volume": {"thicknessFactor": 1}}
    crates(b, b.material("Glass", alphaMode="BLEND", doubleSided=True, extensions=glass), count=1)
    crates(b, b.material("Red", (1, 0, 0), emissiveFactor=[1, 0, 0]), count=1)


def _extensions(b):
    red = b.material("Red", (1, 0, 0))
    blue = b.material("Blue", (0, 0, 1))
    variants = {"KHR_materials_variants": {"mappings": [{"material": blue, "variants": [0]}]}}
    b.node("Car", mesh=b.mesh(b.primitive(quad(), red, extensions=variants)))
    b.node("Lamp", extensions=lamp(b), camera=b.add("cameras", {"type": "perspective", "perspective": {"yfov": 1}}))
    b.doc["extensions"]["KHR_materials_variants"] = {"variants": [{"name": "Blue"}]}
    crates(b, red, b.node("Hidden", extensions={"KHR_node_visibility": {"visible": False}}), count=2)
    far = b.add("nodes", {"name": "Far", "mesh": 1})
    b.part("Near", quad(), blue, extensions={"MSFT_lod": {"ids": [far]}}, extras={"renderOrder": 1})
    b.channel(pointer("/materials/0/emissiveFactor"), np.eye(3))
    b.add("scenes", {"nodes": [0]})
    b.doc["asset"]["extras"] = {"meshbake": {"version": 1, "options": {"keep": ["Car"]}, "kept": {"nodes": ["Car"]}}}


def _unknown(b):
    crates(b, count=2)
    shadow = {"MOZ_hubs_components": {"shadow": {"cast": False}}}
    b.part("Sign", quad(), b.material("Sign", texture=b.texture(pixels(0))), extensions=shadow)
    b.node("Sensor", extensions={"ACME_sensor": {"data": b.accessor(np.eye(3), VERTICES)}})


SCENES = {make.__name__[1:]: make for make in (_draco, _meshopt, _rig, _instances, _looks, _extensions, _unknown)}
PLY_HEADER = (
    "ply\nformat {} 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty float z\n"
    "element face 2\nproperty list uchar int vertex_indices\nend_header\n"
)
FOREIGN = {
    "a.obj": b"v 0 0 0\nv 2 0 0\nv 1 1 0\nv 1 3 0\nvt 0 1\nvn 0 0 1\nusemtl M\nf 2/1/1 3/1/1 4/1/1 1/1/1\nl -1 -2\n",
    "a.stl": b"solid A\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendsolid\n",
    "b.stl": bytes(80) + struct.pack("<I12fH", 1, *range(12), 0),
    "a.ply": PLY_HEADER.format("ascii").encode() + b"0 0 0\n1 0 0\n1 1 0\n0 1 0\n3 0 1 2\n4 0 1 2 3\n",
    "b.ply": PLY_HEADER.format("binary_little_endian").encode()
    + struct.pack("<12fB3iB4i", *range(12), 3, 0, 1, 2, 4, 0, 1, 2, 3),
}


@cache
def _built(name):
    SCENES[name](b := Builder())
    return json.dumps(b.doc), bytes(b.blob)


def scene(name):
    b = Builder()
    (text, blob) = _built(name)
    b.doc = json.loads(text)
    b.blob = bytearray(blob)
    return b


def _slots(holder):
    for key in holder if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from _slots(holder[key])


def with_damaged_json(name, random):
    b = scene(name)
    buffers = b.doc.pop("buffers", [{}])  # the builder fills in the first
    for _ in range(random.choice([1, 1, 2, 3])):
        slots = list(_slots(b.doc))
        (holder, key) = random.choice(slots)
        (other, other_key) = random.choice(slots)
        way = random.choice(["delete", "odd", "odd", "near", "near", "copy"])
        if way == "delete":
            del holder[key]
        elif way == "near" and type(holder[key]) is int:
            holder[key] = abs(holder[key] + random.choice([-3, -2, -1, 1, 2, -holder[key]]))
        elif way == "copy" and isinstance(holder, dict) and isinstance(other, dict):
            holder[other_key] = json.loads(json.dumps(other[other_key]))
        else:
            holder[key] = json.loads(json.dumps(random.choice(ODD_VALUES)))
    b.doc["buffers"] = buffers
    return b.glb()


def damaged(data, random):
    data = bytearray(data)
    for _ in range(random.choice([1, 1, 2, 8])):
        at = random.choice(range(len(data)))
        patch = random.choice([*ODD_BYTES, *[bytes([random.choice(range(256))])] * 8])
        data[at : at + len(patch)] = patch[: len(data) - at]
    return bytes(data)


def with_damaged_view(name, random):
    b = scene(name)
    views = [view.get("extensions", {}).get("EXT_meshopt_compression", view) for view in b.doc["bufferViews"]]
    used = [
        p["extensions"]["KHR_draco_mesh_compression"]
        for m in b.doc["meshes"]
        for p in m["primitives"]
        if name == "draco"
    ]
    view = random.choice([views[draco["bufferView"]] for draco in used] or views)
    span = slice(view["byteOffset"], view["byteOffset"] + view["byteLength"])
    b.blob[span] = damaged(b.blob[span], random)
    return b.glb()


def with_damaged_file(name, random):
    data = FOREIGN[name] if name in FOREIGN else scene(name).glb()
    return data[: random.choice(range(len(data)))] if random.choice(range(4)) == 0 else damaged(data, random)


DAMAGES = [with_damaged_json, with_damaged_view, with_damaged_file]


def goes_through(source, folder, engine="three"):
    """Whether a file bakes. It may be refused with a MeshbakeError, but its bake may not."""
    import meshbake

    try:
        result = meshbake.optimize(source, engine=engine)
    except meshbake.MeshbakeError:
        return False
    result.save(folder / "out.gltf")
    assert meshbake.audit(result.to_bytes(), engine=engine).draws == result.report.after.draws
    return True


def fuzz():
    import atheris

    with atheris.instrument_imports(include=["meshbake"]):
        import meshbake.api
        import meshbake.inputs.formats.convert  # noqa: F401

    class Choices(Random):
        """Lets the fuzzer's bytes make each choice."""

        def choice(self, options):
            return options[self.provider.ConsumeIntInRange(0, len(options) - 1)]

    def one_input(data):
        random = Choices()
        random.provider = atheris.FuzzedDataProvider(data)
        name = random.choice([*SCENES, *FOREIGN])
        source = folder / (name if name in FOREIGN else "in.glb")
        source.write_bytes((with_damaged_file if name in FOREIGN else random.choice(DAMAGES))(name, random))
        goes_through(source, folder, random.choice(["three", "godot"]))

    folder = Path(tempfile.mkdtemp(prefix="meshbake-fuzz-"))
    print(f"The last input stays in {folder}")
    atheris.Setup(sys.argv, one_input)
    atheris.Fuzz()


if __name__ == "__main__":
    fuzz()
