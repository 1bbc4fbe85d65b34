"""OBJ, STL and PLY."""

import io
import struct

import numpy as np
import pytest
from fuzz_reader import FOREIGN, image_bytes
from PIL import Image
from support.bake import Baked
from support.oracle import corners
from support.scenes import pixels

import meshbake

SQUARE = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n"
POINTS = [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]]
ELL = [[2, 0, 0], [2, 1, 0], [1, 1, 0], [1, 2, 0], [0, 2, 0], [0, 0, 0]]  # a fan from its first corner leaves it
GREY = 0.2159  # 128 in sRGB


@pytest.fixture
def load(tmp_path):
    def load(name, data, **beside):
        """Bakes a file with every node kept. In the names of files beside it, _ stands for a dot."""
        for file, content in {name: data, **{key.replace("_", "."): v for key, v in beside.items()}}.items():
            (tmp_path / file).parent.mkdir(exist_ok=True)
            (tmp_path / file).write_bytes(content.encode() if isinstance(content, str) else content)
        return Baked(meshbake.optimize(tmp_path / name, keep="*"))

    return load


def drawn(out, attribute="POSITION", primitive=None):
    """(elements, corners, width)"""
    primitive = primitive or out.primitives()[0]
    return out.values(primitive["attributes"][attribute])[corners(out, primitive)]


def areas(triangles):
    return np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]) / 2


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_obj_corners_keep_their_uvs_and_normals(load, newline):
    text = f"\ufeff# a comment\\\n{SQUARE}vt 0 0.25\nvt 0.5 1 0\nvn 0 0 2\n\tf 1/1/1  2/2/1 \\\n3/1/1 # one face"
    out = load("a.OBJ", text.replace("\n", newline))
    assert drawn(out).tolist() == [POINTS[:3]]
    assert drawn(out, "TEXCOORD_0").tolist() == [[[0, 0.75], [0.5, 0], [0, 0.75]]]
    assert drawn(out, "NORMAL").tolist() == [[[0, 0, 1]] * 3]


def test_obj_negative_indices_count_from_where_they_stand(load):
    out = load("a.obj", f"o A\n{SQUARE}f -4 -3 -2\no B b\nv 5 5 5\nf -1 -2 1\n")
    assert drawn(out, primitive=out.primitives(out.named("A"))[0]).tolist() == [POINTS[:3]]
    assert drawn(out, primitive=out.primitives(out.named("B b"))[0]).tolist() == [[[5, 5, 5], POINTS[3], POINTS[0]]]


@pytest.mark.parametrize(
    ("first", "second", "names"),
    [
        ("", "", ["a"]),
        ("g A", "g B", ["A", "B"]),
        ("o A\ng mesh", "o B", ["A", "B"]),
        ("o House\ng Wall", "g Wall-col", ["Wall", "Wall-col"]),
    ],
)
def test_obj_objects_and_groups_become_nodes(load, first, second, names):
    assert load("a.obj", f"{SQUARE}{first}\nf 1 2 3\n{second}\nf 1 3 4\n").names() == names


@pytest.mark.parametrize("face", ["1/1 2/2 3/3", "1//1 2//1 3//1", "1// 2// 3//", "1/ 2/ 3/"])
def test_obj_faces_that_name_lists_which_were_not_written(load, face):
    assert drawn(load("a.obj", f"{SQUARE}f {face}\n")).tolist() == [POINTS[:3]]


@pytest.mark.parametrize("axes", [[0, 1, 2], [1, 0, 2], [2, 0, 1], [1, 2, 0]])
def test_a_concave_polygon_is_covered_exactly(load, axes):
    points = np.array(ELL)[:, axes]
    out = load("a.obj", "".join(f"v {x} {y} {z}\n" for x, y, z in points) + "f 1 2 3 4 5 6\n")
    normal = np.cross(points[0], points[4]) / 4
    assert (areas(drawn(out)) @ normal).min() >= 0
    assert (areas(drawn(out)) @ normal).sum() == 3


def test_obj_lines_points_and_faces_of_several_forms(load):
    out = load("a.obj", f"{SQUARE}vn 0 0 1\nf 1 2 3\nf 1//1 3//1 4//1\nl 1 2 4\np 3 4\n")
    a, b, c, d = POINTS
    found = [drawn(out, primitive=primitive).tolist() for primitive in out.primitives()]
    assert found == [[[a, b, c]], [[a, c, d]], [[a, b], [b, d]], [[c], [d]]]


def test_obj_vertex_colours_turn_linear_and_missing_ones_are_white(load):
    out = load("a.obj", "v 0 0 0 1\nv 1 0 0 1 0 0.502\nv 0 1 0\nf 1 2 3\n")
    assert np.allclose(drawn(out, "COLOR_0"), [[1, 1, 1], [1, 0, GREY], [1, 1, 1]], atol=1e-3)


def test_an_obj_without_faces_is_a_point_cloud(load):
    assert drawn(load("a.obj", SQUARE))[:, 0].tolist() == POINTS


def test_obj_materials(load):
    mtl = "newmtl Red paint\nKd 0.8 0 0 # red\nNs 250\nKe 0 1 0\nnewmtl Glass\n\tKd 0.5\nd 0.25\nPm 1\n"
    text = f"mtllib my house.mtl\n{SQUARE}usemtl Red paint\nf 1 2 3\nusemtl Glass\nf 1 3 4\nusemtl Red paint\nf 2 3 4\n"
    out = load("a.obj", text, **{"my house_mtl": mtl})
    assert [(out.names("materials")[p["material"]], len(corners(out, p))) for p in out.primitives()] == [
        ("Red paint", 2),
        ("Glass", 1),
    ]
    red, glass = out["materials"]
    assert red["pbrMetallicRoughness"] == {
        "baseColorFactor": [0.8, 0, 0, 1],
        "metallicFactor": 0,
        "roughnessFactor": 0.5,
    }
    assert (red["emissiveFactor"], red.get("alphaMode"), glass["alphaMode"]) == ([0, 1, 0], None, "BLEND")
    assert glass["pbrMetallicRoughness"]["baseColorFactor"] == [0.5, 0.5, 0.5, 0.25]


TEXTURED = f"mtllib a.mtl\n{SQUARE}vt 0 0\nusemtl M\nf 1/1 2/1 3/1\n"


@pytest.mark.parametrize("kind", ["PNG", "TGA", "BMP"])
def test_obj_textures_lie_beside_their_mtl(load, kind):
    files = {"mats/a_mtl": "newmtl M\nmap_Kd -s 2 4 1 ..\\maps\\old wood.img\n", "maps/old wood_img": image_bytes(kind)}
    out = load("a.obj", TEXTURED.replace("a.mtl", "mats/a.mtl"), **files)
    use = out["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"]
    assert use["extensions"] == {"KHR_texture_transform": {"offset": [0, -3], "scale": [2, 4]}}
    assert np.array_equal(Image.open(io.BytesIO(out.image(0)), formats=["PNG"]), pixels(0))


@pytest.mark.parametrize(("color", "is_normal_map"), [((128, 128, 255), True), ((90, 90, 90), False)])
def test_a_bump_map_is_used_only_if_it_holds_normals(load, color, is_normal_map):
    Image.new("RGB", (2, 2), color).save(png := io.BytesIO(), "PNG")
    out = load("a.obj", TEXTURED, a_mtl="newmtl M\nmap_Bump -bm 1.0 n.png\n", n_png=png.getvalue())
    assert ("normalTexture" in out["materials"][0]) == is_normal_map
    assert len(out["images"]) == is_normal_map


@pytest.mark.parametrize(
    ("mtl", "told"),
    [
        (None, "line 1, mtllib: 'a.mtl' is missing"),
        ("version https://git-lfs.github.com", "Git LFS"),
        ("newmtl M\nKd 0,5 0,5 0,5", "decimal comma"),
        ("newmtl M\nmap_Kd gone.png", "'gone.png' is missing"),
        ("newmtl M\nmap_Kd a.obj", "'a.obj' is no image"),
        ("newmtl M\nmap_Kd ../wood.png", "outside the project"),
        ("newmtl M\nmap_Kd C:\\wood.png", "absolute path"),
        ("newmtl M\nmap_Kd /wood.png", "absolute path"),
    ],
)
def test_bad_obj_side_files(load, mtl, told):
    with pytest.raises(meshbake.MeshbakeError, match=f"a.obj: .*{told}"):
        load("a.obj", TEXTURED, **{"a_mtl": mtl} if mtl else {})


@pytest.mark.parametrize(
    "line", ["f 1 2 5", "f 0 1 2", "f -5 1 2", "f 1/2 2/1 3/1", "f 1/1 2 3", "f 1 2", "f a b c", "v 1 2", "v 0,5 1 1"]
)
def test_a_bad_obj_line_is_named(load, line):
    with pytest.raises(meshbake.MeshbakeError, match=r"a\.obj: line 7: "):
        load("a.obj", f"{SQUARE}vt 0 0\nf 1 2 3\n{line}")


TEXT_STL = FOREIGN["a.stl"]
BINARY_STL = b"solid by a careless exporter".ljust(80) + struct.pack("<I12fH", 1, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0)


@pytest.mark.parametrize(
    "data",
    [
        TEXT_STL,
        TEXT_STL.upper().replace(b"\n", b"\r\n"),
        TEXT_STL.replace(b"normal 0 0 1", b"normal -1.#IND -1.#IND -1.#IND"),
        BINARY_STL,
        BINARY_STL + b"\r\n",
    ],
    ids=range(5),
)
def test_stl(load, caplog, data):
    out = load("a.stl", data)
    assert drawn(out).tolist() == [[[0, 0, 0], [1, 0, 0], [0, 1, 0]]]
    assert (list(out.primitives()[0]["attributes"]), caplog.text) == (["POSITION"], "")


def test_each_solid_is_a_node(load):
    assert load("a.stl", TEXT_STL + TEXT_STL.replace(b"solid A", b"solid B")).names() == ["A", "B"]


def ply(encoding, vertex, vertices, face="", faces=(), comment="a comment"):
    """`vertex` and `face` list properties between commas. Rows are (struct layout, values)."""
    header = ["ply", f"format {encoding} 1.0", f"comment {comment}"]
    for name, properties, rows in (("vertex", vertex, vertices), ("face", face, faces)):
        header += [f"element {name} {len(rows)}", *(f"property {p}" for p in properties.split(", ") if p)]
    order = ">" if "big" in encoding else "<"
    body = [
        " ".join(map(str, row)).encode() + b"\n" if encoding == "ascii" else struct.pack(order + layout, *row)
        for layout, row in [*vertices, *faces]
    ]
    return "\n".join([*header, "end_header\n"]).encode() + b"".join(body)


XYZ = "float x, float y, float z"
RGB = "uchar red, uchar green, uchar blue"
LIST = "list uchar int vertex_indices"
ENCODINGS = ["ascii", "binary_little_endian", "binary_big_endian"]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize(
    "faces", [[[0, 1, 2]], [[5, 2, 3, 4], [5, 0, 1, 2]], [[0, 1, 2, 3, 4, 5], [2, 1, 3]], [[5, 0, 1, 2], [2, 3, 4]] * 2]
)
def test_ply_polygons_keep_their_normals_uvs_and_colours(load, encoding, faces):
    vertices = [("8f3B", [x, y, z, 0, 0, 1, x / 2, y / 2, 128, 255 * (x == 2), 0]) for x, y, z in ELL]
    rows = [(f"B{len(face)}i", [len(face), *face]) for face in faces]
    out = load(
        "a.ply", ply(encoding, f"{XYZ}, float nx, float ny, float nz, float s, float t, {RGB}", vertices, LIST, rows)
    )
    positions = drawn(out)
    outlines = [np.array(ELL)[face] for face in faces]
    assert np.abs(areas(positions)).sum() == sum(np.cross(o, np.roll(o, -1, 0))[:, 2].sum() / 2 for o in outlines)
    assert np.all(drawn(out, "NORMAL") == [0, 0, 1])
    assert np.array_equal(drawn(out, "TEXCOORD_0"), positions[..., :2] * [0.5, -0.5] + [0, 1])
    assert np.allclose(drawn(out, "COLOR_0"), (positions[..., :1] == 2) * [0, 1, 0] + np.array([GREY, 0, 0]), atol=1e-3)


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("count", [1, 2])
def test_ply_colours_and_uvs_of_faces(load, encoding, count):
    uvs = [0, 0, 1, 0, 1, 0.25]
    rows = [("B3iB6f3B", [3, 0, 1 + i, 2 + i, 6, *uvs, 255 * i, 0, 255]) for i in range(count)]
    face = f"{LIST}, list uchar float texcoord, {RGB}"
    data = ply(encoding, XYZ, [("3f", point) for point in POINTS], face, rows, "TextureFile wood.png")
    out = load("a.ply", data, wood_png=image_bytes("PNG"))
    assert drawn(out).tolist() == [POINTS[:3], [POINTS[0], *POINTS[2:]]][:count]
    assert drawn(out, "TEXCOORD_0").tolist() == [[[0, 1], [1, 1], [1, 0.75]]] * count
    assert drawn(out, "COLOR_0").tolist() == [[[i, 0, 1]] * 3 for i in range(count)]
    assert out.image(0) == image_bytes("PNG")


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_ply_without_faces_is_a_point_cloud(load, encoding):
    out = load("a.ply", ply(encoding, XYZ, [("3f", point) for point in POINTS]) + b"\n")
    assert drawn(out)[:, 0].tolist() == POINTS


@pytest.mark.parametrize("name", ["a.stl", "b.stl", "a.ply", "b.ply"])
def test_an_stl_or_ply_cut_off_anywhere_is_refused(load, name):
    for size in range(len(FOREIGN[name]) - name.startswith("a")):
        with pytest.raises(meshbake.MeshbakeError, match=r"cut off|is empty|is not an? \w+ file|values"):
            load(name, FOREIGN[name][:size])


@pytest.mark.parametrize(
    ("name", "data", "told"),
    [
        ("a.obj", b"Shopping list", "holds no OBJ geometry"),
        ("a.stl", TEXT_STL + TEXT_STL[:-20], "cut off"),
        ("a.stl", TEXT_STL.replace(b"vertex 1", b"vertex 1,5"), "line 5: .*decimal comma"),
        ("a.stl", BINARY_STL + bytes(50), "more than the 1 triangles"),
        ("a.ply", FOREIGN["a.ply"].replace(b"3 0 1 2", b"3 0 1 -1"), "vertex -1"),
        ("a.ply", FOREIGN["a.ply"].replace(b"1 1 0", b"1,5 1 0"), "decimal comma"),
        ("a.ply", FOREIGN["b.ply"].replace(b"vertex 4", b"vertex 4000000000000"), "cut off"),
        ("a.ply", FOREIGN["a.ply"].replace(b"property list", b"proprety list"), "line 8: .*no PLY header line"),
    ],
    ids=range(8),
)
def test_the_cause_is_named(load, name, data, told):
    with pytest.raises(meshbake.MeshbakeError, match=f"{name}: .*{told}"):
        load(name, data)


def test_mtl_options_clamp_a_texture_and_scale_a_normal_map(load):
    Image.new("RGB", (4, 4), (128, 128, 255)).save(png := io.BytesIO(), "PNG")
    out = load("a.obj", TEXTURED, a_mtl="newmtl M\nmap_Kd -clamp on n.png\nbump -bm 0.5 n.png\n", n_png=png.getvalue())
    (material,) = out["materials"]
    clamped = out["textures"][material["pbrMetallicRoughness"]["baseColorTexture"]["index"]]
    assert out["samplers"][clamped["sampler"]] == {"wrapS": 33071, "wrapT": 33071}
    assert "sampler" not in out["textures"][material["normalTexture"]["index"]]
    assert material["normalTexture"]["scale"] == 0.5
