"""URIs: how they may be spelled, where they may lead, and what is never copied out."""

import base64
import json
import socket
import unicodedata
from urllib.parse import quote

import pytest
from fuzz_reader import image_bytes
from shapes import quad
from support.bake import Baked
from support.reader import Gltf

import meshbake

PNG = image_bytes("PNG")


def signs(b, path, *uris, files=None):
    """Saves a GLB with one sign for each image URI, and files beside it."""
    for i, uri in enumerate(uris):
        texture = b.add("textures", {"source": b.add("images", {"uri": uri})})
        b.part(
            f"Sign{i}", quad(), b.material(f"Sign{i}", texture=texture), at=[2 * i, 0, 0], extras={"meshbake": "keep"}
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    for name, data in (files or {}).items():
        (path.parent / name).parent.mkdir(parents=True, exist_ok=True)
        (path.parent / name).write_bytes(data)
    return b.save(path)


@pytest.mark.parametrize(
    ("uri", "name"),
    [
        ("old%20wood.png", "old wood.png"),
        ("old wood.png", "old wood.png"),
        ("100%.png", "100%.png"),
        ("50%25.png", "50%25.png"),
        ("a+b#1.png", "a+b#1.png"),
        ("maps\\wood.png", "maps/wood.png"),
        (".%5Cmaps%5Cwood.png", "maps/wood.png"),
        ("ch%C3%AAne.png", "chêne.png"),
        ("木.png", "木.png"),
        (unicodedata.normalize("NFD", "chêne.png"), "chêne.png"),
        ("wood.jpg", "wood.jpg"),
        ("data:image/png;base64," + base64.b64encode(PNG).decode().rstrip("="), "unused"),
        ("data:;base64," + base64.encodebytes(PNG).decode(), "unused"),
        ("data:image/png," + quote(PNG), "unused"),
    ],
    ids=lambda text: text[:24],
)
def test_each_spelling_finds_its_image(b, tmp_path, uri, name):
    out = Baked(meshbake.optimize(signs(b, tmp_path / "a.glb", uri, files={name: PNG})))
    assert (out.image(0), out["images"][0]["mimeType"]) == (PNG, "image/png")


def test_output_is_escaped_in_the_json_and_plain_on_disk_and_namesakes_are_both_kept(b, tmp_path):
    names = ["a/wood.png", "b/wood.png", "c/WOOD.png", "vieux chêne 100%.png"]
    files = {name: image_bytes("PNG", seed) for seed, name in enumerate(names)}
    source = signs(b, tmp_path / "a.glb", *files, files=files)
    meshbake.optimize(source, tmp_path / "out" / "b.gltf")
    out = Gltf(tmp_path / "out" / "b.gltf")
    assert [out.image(i) for i in range(4)] == list(files.values())
    assert out["images"][3]["uri"] == "b.textures/vieux%20ch%C3%AAne%20100%25.png"
    assert len({path.name.lower() for path in (tmp_path / "out" / "b.textures").iterdir()}) == 4


@pytest.mark.parametrize(
    ("name", "file"), [("aux.png", "_aux.png"), ("a:b?\x1b", "a_b__.png"), ("😀" * 99, "😀" * 50 + ".png")]
)
def test_image_files_get_names_that_every_system_allows(b, tmp_path, name, file):
    signs(b, tmp_path / "a.glb", "a.png", files={"a.png": PNG})
    b.doc["images"][0]["name"] = name
    meshbake.optimize(b.save(tmp_path / "a.glb"), tmp_path / "b.gltf")
    assert (tmp_path / "b.textures" / file).read_bytes() == PNG


@pytest.mark.parametrize("project", ["git", "current folder", "root"])
def test_textures_above_the_file_are_read_within_the_project(b, tmp_path, monkeypatch, project):
    source = signs(b, tmp_path / "levels" / "a.glb", "../textures/wood.png", files={"../textures/wood.png": PNG})
    with pytest.raises(meshbake.MeshbakeError, match=r"images\[0\]\.uri: '\.\./textures/wood\.png'.*--root"):
        meshbake.optimize(source)
    if project == "git":
        (tmp_path / ".git").mkdir()
    if project == "current folder":
        monkeypatch.chdir(tmp_path)
    assert Baked(meshbake.optimize(source, root=tmp_path if project == "root" else "")).image(0) == PNG


@pytest.mark.parametrize("uri", ["{}", "file://{}", "%2Fa.png", "C:\\maps\\a.png", "\\\\host.invalid\\a.png"])
def test_absolute_paths_are_not_followed_even_within_the_project(b, tmp_path, uri):
    source = signs(b, tmp_path / "a.glb", uri.format((tmp_path / "a.png").as_posix()), files={"a.png": PNG})
    with pytest.raises(meshbake.MeshbakeError, match=r"images\[0\]\.uri: .*a\.png.*give a relative URI"):
        meshbake.optimize(source)


def test_a_url_is_not_fetched(b, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.png"
        with pytest.raises(meshbake.MeshbakeError, match=f"{url}.*never followed"):
            meshbake.optimize(signs(b, tmp_path / "a.glb", url))
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize("uri", ["link.png", "%2E%2E/outside.png", "..\\outside.png"])
def test_no_spelling_or_link_leaves_the_project(b, tmp_path, uri):
    source = signs(b, tmp_path / "project" / "a.glb", uri, files={"../outside.png": PNG})
    (source.parent / "link.png").symlink_to(tmp_path / "outside.png")
    with pytest.raises(meshbake.MeshbakeError, match="outside the project"):
        meshbake.optimize(source)


@pytest.mark.parametrize(
    ("uri", "data", "told"),
    [
        ("wood.png", b"Notes on the level", "'wood.png' is no PNG"),
        ("wood.png", b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("wood.png", b"<!DOCTYPE html>", "web page"),
        ("wood.png", PNG[:-20], "'wood.png' is cut off"),
        ("wood.png", PNG[:20], "damaged image"),
        ("wod.png", PNG, "'wod.png' is missing. Did you mean 'wood.png'"),
        ("a\0.png", PNG, "cannot read"),
        ("data:image/png;base64,A", PNG, "base64"),
    ],
    ids=range(8),
)
def test_a_texture_that_is_missing_or_no_image_is_named(b, tmp_path, uri, data, told):
    with pytest.raises(meshbake.MeshbakeError, match=rf"a\.glb: images\[0\]\.uri.*{told}"):
        meshbake.optimize(signs(b, tmp_path / "a.glb", uri, files={"wood.png": data}))


def test_a_file_that_is_no_image_is_not_embedded_even_if_nothing_samples_it(b, tmp_path):
    b.add("images", {"uri": "notes.txt"})
    with pytest.raises(meshbake.MeshbakeError, match=r"'notes\.txt' is no PNG"):
        meshbake.optimize(signs(b, tmp_path / "a.glb", files={"notes.txt": b"Notes on the level"}))


def with_bin(b, folder, data):
    (folder / "a.bin").write_bytes(data)
    (folder / "a.gltf").write_text(json.dumps(b.doc | {"buffers": [{"byteLength": len(b.blob), "uri": "a.bin"}]}))
    return folder / "a.gltf"


@pytest.mark.parametrize("extensions", [{}, {"ACME_sensor": {}}])
def test_bytes_that_nothing_references_are_not_copied(b, tmp_path, extensions):
    b.append(b"PRIVATE")
    b.part("Sign", quad(), extras={"meshbake": "keep"}, extensions=extensions)
    if not extensions:  # an unknown extension may point at any view
        b.view(b"PRIVATE")
    out = Baked(meshbake.optimize(with_bin(b, tmp_path, b.blob + b"PRIVATE")))
    assert b"PRIVATE" not in out.glb
    assert out.vertex_counts() == [4]


@pytest.mark.parametrize(
    ("data", "told"),
    [(bytes(50), "has 50 of .* cut off"), (b"version https://git-lfs.github.com/spec/v1", "is a Git LFS")],
)
def test_a_bad_bin_is_named(b, tmp_path, data, told):
    b.part("Sign", quad())
    with pytest.raises(meshbake.MeshbakeError, match=rf"buffers\[0\]\.uri: 'a\.bin' {told}"):
        meshbake.optimize(with_bin(b, tmp_path, data))


def test_images_that_share_a_uri_stay_one(b, tmp_path):
    color, data = (b.add("textures", {"source": b.add("images", {"uri": "wall.png"})}) for _ in range(2))
    b.part("Wall", quad(), b.material("Wall", texture=color, occlusionTexture={"index": data}))
    (tmp_path / "wall.png").write_bytes(PNG)
    out = Baked(meshbake.optimize(b.save(tmp_path / "wall.glb"), verify=True))
    assert len({image["bufferView"] for image in out["images"]}) == 1
