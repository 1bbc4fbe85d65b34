"""The oracle sees each kind of fault, and overlooks what cannot be seen."""

import numpy as np
import pytest
from builder import Builder, turn
from shapes import join, quad, triangle
from support.compare import assert_same
from support.editing import Edited
from support.oracle import drawing
from support.reader import Gltf
from support.scenes import BLUE, RED, morphed_mesh, picture, pixels, row, skinned

import meshbake

SHAPE = quad() | {"TANGENT": np.tile([1.0, 0, 0, 1], (4, 1)), "_WIND": np.arange(4.0)}


def scene(shape=None, material=None, node=None, image=0):
    b = Builder()
    paint = b.material("Paint", **{"color": RED, "texture": b.texture(pixels(image))} | (material or {}))
    b.part("Part", {k: v for k, v in (SHAPE | (shape or {})).items() if v is not None}, paint, **node or {})
    return Gltf(b.glb())


FAULTS = {
    "shifted": {"node": {"at": [0, 0.001, 0]}},
    "inside out": {"shape": {"indices": [0, 2, 1, 0, 3, 2]}},
    "face lost": {"shape": {"indices": [0, 1, 2]}},
    "one face twice": {"shape": {"indices": [0, 1, 2, 0, 1, 2]}},
    "normal turned": {"shape": {"NORMAL": np.tile([0, 0.01, 1], (4, 1))}},
    "normals lost": {"shape": {"NORMAL": None}},
    "handedness": {"shape": {"TANGENT": np.tile([1.0, 0, 0, -1], (4, 1))}},
    "uv": {"shape": {"TEXCOORD_0": SHAPE["TEXCOORD_0"] + 1e-4}},
    "custom attribute": {"shape": {"_WIND": np.zeros(4)}},
    "vertex colour": {"shape": {"COLOR_0": np.full((4, 3), 0.95)}},
    "colour": {"material": {"color": BLUE}},
    "roughness": {"material": {"roughness": 0.7}},
    "sides": {"material": {"doubleSided": True}},
    "image": {"image": 1},
    "cast": {"node": {"extras": {"castShadow": False}}},
    "receive": {"node": {"extras": {"receiveShadows": 0}}},
    "order": {"node": {"extras": {"renderOrder": 1}}},
}


@pytest.mark.parametrize("fault", FAULTS)
def test_it_sees(fault):
    with pytest.raises(AssertionError, match=r"looks differ|lost or gained|not drawn"):
        assert_same(scene(), scene(**FAULTS[fault]))


def edit_uvs(number, change):
    return lambda out: out.change(out.doc["meshes"][0]["primitives"][0]["attributes"], f"TEXCOORD_{number}", change)


def edit_material(**values):
    return lambda out: out.doc["materials"][0].update(values)


PACKED_FAULTS = {
    "half a texel off": edit_uvs(0, lambda uv: uv + 0.004),
    "lightmap moved": edit_uvs(1, lambda uv: uv + 1e-4),
    "swatches swapped": edit_uvs(2, lambda uv: uv[::-1]),
    "dimmer": edit_material(emissiveFactor=[0.9, 0.9, 0.9]),
    "no glow map": lambda out: out.doc["materials"][0].pop("emissiveTexture"),
}


@pytest.mark.parametrize("fault", PACKED_FAULTS)
def test_it_sees_into_atlases_and_palettes(b, fault):
    posters = [
        b.material("Poster", RED, seed / 2, b.texture(picture(seed)), emissiveFactor=[seed, 0, 0.5]) for seed in (0, 1)
    ]
    row(b, *posters, shape=quad() | {"TEXCOORD_1": quad()["TEXCOORD_0"] / 2})
    out = Edited(meshbake.optimize(b.glb()).to_bytes())
    assert_same(Gltf(b.glb()), Gltf(out.glb()))
    PACKED_FAULTS[fault](out)
    with pytest.raises(AssertionError, match="not drawn"):
        assert_same(Gltf(b.glb()), Gltf(out.glb()))


def test_it_sees_a_palette_that_takes_the_place_of_a_lightmap():
    def painted(roughness, **more):
        b = Builder()
        b.part("Wall", quad(), b.material("Paint", roughness=roughness))
        b.doc["materials"][0]["pbrMetallicRoughness"] |= {
            slot: {"index": b.texture(np.full((1, 1, 3), 204)), "texCoord": number} for slot, number in more.items()
        }
        return Gltf(b.glb())

    with pytest.raises(AssertionError, match="not drawn"):
        assert_same(painted(0.8), painted(1, metallicRoughnessTexture=0))
    assert_same(painted(0.8), painted(1, metallicRoughnessTexture=1))


def test_it_overlooks_order_and_where_a_colour_is_stored():
    other = scene({"indices": [3, 0, 2, 1, 2, 0], "COLOR_0": np.tile(RED, (4, 1))}, {"color": (1, 1, 1)})
    assert_same(scene(), other)


def test_it_places_a_mirrored_triangle_as_worked_out_by_hand(b):
    flat = {"POSITION": np.array([[0.0, 0, 0], [1, 0, 0], [0, 1, 0]]), "NORMAL": np.tile([0.0, 0, 1], (3, 1))}
    b.part("Part", flat, parent=b.node("Parent", at=[5, 0, 0], rotation=turn(np.pi / 2)), scale=[-2, 1, 1])
    (faces,) = drawing(Gltf(b.glb())).values()
    np.testing.assert_allclose(faces["POSITION"], [[[5, 1, 0], [5, 0, 2], [5, 0, 0]]], atol=1e-9)
    np.testing.assert_allclose(faces["NORMAL"], [[[1, 0, 0]] * 3], atol=1e-9)


def test_it_sees_a_mirrored_instance_as_inside_out():
    a, b = Builder(), Builder()
    a.part("Part", triangle(), scale=[-1, 1, 1])
    b.instances(b.part("Part", triangle()), SCALE=[[-1, 1, 1]])
    with pytest.raises(AssertionError, match="not drawn"):
        assert_same(Gltf(a.glb()), Gltf(b.glb()))


@pytest.mark.parametrize("state", [{"time": 1}, {"moved": ["Door"]}])
def test_it_sees_a_part_left_behind_by_its_parent(state):
    files = []
    for attached in (True, False):
        b = Builder()
        door = b.node("Door")
        b.animate(door, "translation", [[0, 0, 0], [1, 0, 0]])
        b.part("Handle", triangle(), parent=door if attached else None)
        files.append(Gltf(b.glb()))
    assert_same(*files)
    with pytest.raises(AssertionError, match="not drawn"):
        assert_same(*files, **state)


def test_it_sees_a_skin_bound_to_the_wrong_joint(b):
    hip, _ = skinned(b, quad())
    good = Gltf(b.glb())
    b.doc["animations"][0]["channels"][0]["target"]["node"] = hip
    with pytest.raises(AssertionError, match="not drawn"):
        assert_same(good, Gltf(b.glb()), time=1)


def test_it_sees_morph_weights(b):
    b.node("Face", mesh=morphed_mesh(b, quad()))
    good = Gltf(b.glb())
    b.doc["nodes"][0]["weights"] = [0.25, 0.4]
    with pytest.raises(AssertionError, match="not drawn"):
        assert_same(good, Gltf(b.glb()))


def test_it_pairs_faces_that_lie_in_one_place_one_to_one():
    def stack(*greys):
        b = Builder()
        b.part("Stack", join(*(triangle() | {"COLOR_0": np.full((3, 3), grey)} for grey in greys)))
        return Gltf(b.glb())

    assert_same(stack(0.1, 0.1, 0.9), stack(0.9, 0.1, 0.1))
    with pytest.raises(AssertionError, match="not drawn"):
        assert_same(stack(0.1, 0.1, 0.9), stack(0.9, 0.9, 0.1))
