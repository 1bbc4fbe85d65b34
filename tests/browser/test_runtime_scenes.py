"""Flags, parts and world triangles, as the runtime finds them in real bakes."""

import json

import numpy as np
import pytest
from builder import Builder
from shapes import box, terrain
from support.bake import VILLAGE
from support.oracle import drawing, walk
from support.reader import Gltf
from support.scenes import BLUE, RED, crates, grove, heavy_mesh, lamp, morphed_mesh, skinned
from support.site import Site

import meshbake

CODECS = ["none", "meshopt", "draco"]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return Site(tmp_path_factory.mktemp("site")).open()


def load(site, glb):
    (site.folder / "scene.glb").write_bytes(glb)
    site.run("window.gltf = await loader.loadAsync('scene.glb'); gltf.scene.updateMatrixWorld()")


def load_baked(site, source, **options):
    meshbake.optimize(source, site.folder / "baked.glb", parts=site.folder / "parts.json", **options)
    load(site, (site.folder / "baked.glb").read_bytes())
    return json.loads((site.folder / "parts.json").read_text())


def flagged():
    """Flags in every place and spelling, on meshes of every kind that the loader makes."""
    b = Builder()
    b.doc["scenes"][0]["extras"] = {"renderOrder": 9}
    top = b.node("Top", extras={"castShadows": 0.0})
    crates(b, parent=top)
    crates(b, parent=top, name="Caster", extras={"castShadow": 1, "renderOrder": -2})
    crates(b, name="Hubs", extensions={"MOZ_hubs_components": {"shadow": {"cast": True, "receive": False}}})
    shared = b.primitive(box(), b.material("Red", RED))
    pair = b.mesh(shared | {"extras": {"renderOrder": 3}}, shared, extras={"receiveShadow": False, "renderOrder": 4})
    b.node("Pair", top, mesh=pair)
    b.node("Lit", mesh=pair, extensions=lamp(b), extras={"renderOrder": 5})
    b.instances(b.node("Copies", mesh=pair, extras={"castShadow": False}), TRANSLATION=np.eye(3))
    b.node("Wire", top, mesh=b.mesh(b.primitive(box(), mode=1, extras={"renderOrder": 6})))
    grove(b, heavy_mesh(b), extras={"receiveShadow": False})
    b.doc["scenes"].append({"nodes": [top]})
    return b.glb()


@pytest.mark.parametrize("source", [flagged(), VILLAGE.read_bytes()], ids=["every place", "village"])
@pytest.mark.parametrize("baked", [False, True])
def test_flags_are_applied(site, source, baked):
    glb = meshbake.optimize(source).to_bytes() if baked else source
    load(site, glb)
    found = site.run("""
        applyFlags(gltf);
        return gltf.scenes.map((root) => drawnIn(root).map((o) => [o.castShadow, o.receiveShadow, o.renderOrder]));""")
    for scene, flags in enumerate(found):
        assert flags == [[of["cast"], of["receive"], of["order"]] for _, _, of in walk(Gltf(glb), scene)]
    assert len({tuple(flags) for flags in found[0]}) >= 3


def test_flags_are_applied_to_a_clone(site):
    load_baked(site, VILLAGE)
    whole, clone = site.run("""
        const clone = gltf.scene.clone();
        applyFlags(gltf);
        applyFlags(clone);
        return [gltf.scene, clone].map((root) => drawnIn(root).map((o) => [o.castShadow, o.renderOrder]));""")
    assert clone == whole and [False, 1] in clone


def yard():
    """Merged, instanced, mirrored, two-material and moving parts, no two of them over one spot."""
    b, spots = Builder(), {}
    red = b.material("Red", RED)
    blue = b.material("Blue", BLUE, doubleSided=True)
    twin = b.mesh(b.primitive(box(), red), b.primitive(box(0.5, 2, 0.5), blue))
    heavy = b.mesh(b.primitive(terrain(20, 20, 0.05), red))
    cart = b.node("Cart")
    b.animate(cart, "translation", [[0, 0, 0], [1, 0, 0]])
    for i in range(150):
        mesh = heavy if i >= 30 else twin if i % 3 else b.mesh(b.primitive(box(1, 1 + i / 9, 1), red))
        at = [4 * (i % 12), 0, 4 * (i // 12)]
        sign = -1 if i % 7 == 0 else 1
        b.node(f"<b>Part {i}", cart if i % 10 == 1 else None, at, mesh=mesh, scale=[sign, 1, 1], extras={"price": i})
        spots[f"<b>Part {i}"] = [at[0] + 0.11 * sign, at[2] + 0.17]
    return b, spots


PICK = """
    const partOf = partFinder(gltf, given.parts);
    const raycaster = new THREE.Raycaster();
    raycaster.params.Line.threshold = raycaster.params.Points.threshold = 0.05;
    return given.spots.map(([x, z]) => {
      raycaster.set(new THREE.Vector3(x, 50, z), new THREE.Vector3(0, -1, 0));
      return partOf(raycaster.intersectObject(gltf.scene)[0]);
    });"""


@pytest.mark.parametrize("options", [{"compress": codec} for codec in CODECS] + [{"engine": "godot"}], ids=str)
def test_a_hit_names_its_part(site, options):
    b, spots = yard()
    parts = load_baked(site, b.glb(), drop_data=["price"], **options)
    assert any("instances" in holder for holder in parts["holders"]) == ("engine" not in options)
    assert any(len(holder.get("ranges", [])) > 5 for holder in parts["holders"])
    *found, sky = site.run(PICK, parts=parts, spots=[*spots.values(), [-99, 0]])
    assert [(part["name"], part["extras"]["price"]) for part in found] == [(name, i) for i, name in enumerate(spots)]
    assert sky is None


@pytest.mark.parametrize("mode", [0, 1])
def test_a_hit_on_a_point_or_line_names_its_part(site, b, mode):
    for i in range(5):
        ends = {"POSITION": np.array([[0, 0, 0], [0, 0, 1 + i]], "f4")}
        b.node(f"Wire{i}", at=[i, 0, 0], mesh=b.mesh(b.primitive(ends, mode=mode)))
    parts = load_baked(site, b.glb())
    assert len(parts["holders"]) == 1
    found = site.run(PICK, parts=parts, spots=[[i, 1 + i] for i in range(5)])
    assert [part["name"] for part in found] == [f"Wire{i}" for i in range(5)]


@pytest.mark.parametrize("keep", [[], ["Pegs"]])
def test_a_hit_names_the_instance_of_the_source(site, b, keep):
    b.instances(b.part("Pegs", box()), TRANSLATION=[[3.0 * i, 0, 0] for i in range(4)])
    found = site.run(PICK, parts=load_baked(site, b.glb(), keep=keep), spots=[[3 * i + 0.1, 0.2] for i in range(4)])
    assert [part["name"] for part in found] == ["Pegs"] * 4
    assert [part.get("instance") for part in found] == ([None] * 4 if keep else [0, 1, 2, 3])


def test_the_games_own_objects_are_no_parts_and_a_wrong_map_is_refused(site, b):
    crates(b)
    other = load_baked(site, VILLAGE)
    parts = load_baked(site, b.glb())
    site.run("gltf.scene.children[0].add(new THREE.Mesh(new THREE.BoxGeometry(40, 40, 40)))")
    assert site.run(PICK, parts=parts, spots=[[0.1, -3]]) == [None]
    for wrong, words in ((other, "of another bake"), ({}, "no part map"), (parts | {"version": 2}, "has version 2")):
        assert words in site.run("return failure(() => partFinder(gltf, given.wrong))", wrong=wrong)


def summary(triangles):
    """Middle and outward normal of each triangle, in no order."""
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    return np.hstack([triangles.mean(1), normals / np.linalg.norm(normals, axis=1, keepdims=True) / 10])


@pytest.mark.parametrize("codec", CODECS)
def test_world_triangles_are_those_of_the_source(site, b, codec):
    crates(b, scale=[-1, 1, 2])
    bush = b.mesh(b.primitive(terrain(3, 3, 0.3)))
    grove(b, bush, 30)
    grove(b, bush, 30, b.node("Mirror", at=[-4, 0, 0], scale=[-1, 1, 1]))
    skinned(b, terrain(3, 3))
    b.node("Face", at=[0, 5, 0], mesh=morphed_mesh(b, box()))
    b.node("Wire", mesh=b.mesh(b.primitive(box(), mode=1)))
    load_baked(site, b.glb(), compress=codec, draw_cost=1000)
    assert site.run("return drawnIn(gltf.scene).some((mesh) => mesh.count > 1)")

    found = site.run("gltf.scene.position.y = 7; return [...worldTriangles(gltf.scene)]")
    faces = [piece["POSITION"] for piece in drawing(Gltf(b.glb())).values() if piece["POSITION"].shape[1] == 3]
    wanted = summary(np.concatenate(faces) + np.array([0, 7, 0]))
    found = summary(np.reshape(found, (-1, 3, 3)))
    apart = np.abs(wanted[:, None] - found).max(2)
    assert len(found) == len(wanted) and max(apart.min(0).max(), apart.min(1).max()) < 0.01


def test_an_octree_of_them_collides_with_instances(site, b):
    grove(b, b.mesh(b.primitive(box())), 30)
    b.part("Floor-colonly", box(50, 1, 50), at=[0, -5, 0])
    load_baked(site, b.glb(), draw_cost=100)
    heights = site.run("""
        const { Octree } = await import('three/addons/math/Octree.js');
        const corners = new THREE.BufferAttribute(worldTriangles(gltf.scene, (mesh) => mesh.isInstancedMesh), 3);
        const geometry = new THREE.BufferGeometry().setAttribute('position', corners);
        const octree = new Octree().fromGraphNode(new THREE.Mesh(geometry));
        const down = (x) => new THREE.Ray(new THREE.Vector3(x, 9, 4.1), new THREE.Vector3(0, -1, 0));
        return [18.1, 22].map((x) => octree.rayIntersect(down(x))?.position?.y ?? null);""")
    assert heights == [pytest.approx(0.5), None]
