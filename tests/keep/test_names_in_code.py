"""What a game's own code looks up is kept, with no option."""

import json
from pathlib import Path

import pytest
from shapes import box
from support.bake import Baked

import meshbake
from meshbake.keep.code import scripts

NAMES = ["Door", "Old Gate", "Tür", "Torch_0", "Torch_1", "Coin.001", "Coin.002", "BigSpike", "wheel_L", "P1", "Plane"]
TORCHES = {"Torch_0", "Torch_1"}
COINS = {"Coin.001", "Coin.002"}


@pytest.fixture
def game(b, tmp_path, monkeypatch):
    """Takes the project's files, and gives the plain bake of its level."""
    stone = b.material("Stone", [0.5, 0.5, 0.5, 1])
    for number, name in enumerate([*NAMES, "Rubble", "Rubble.001"]):
        b.part(name, box(), stone, at=[2 * number, 0, 0])
    b.part("Lamp", box(), b.material("HeadLight", [1, 1, 0, 1]), at=[0, 3, 0])
    monkeypatch.chdir(tmp_path)

    def bake(files, mark="package.json", **options):
        for name, text in ({mark: "{}"} | files).items():
            Path("game", name).parent.mkdir(parents=True, exist_ok=True)
            Path("game", name).write_bytes(text if isinstance(text, bytes) else text.encode())
        Path("game/assets").mkdir(exist_ok=True)
        return Baked(meshbake.optimize(b.save(Path("game/assets/level.glb")), verify=True, **options))

    return bake


def kept(out):
    nodes = {node["name"] for node in out["nodes"] if "mesh" in node and not node["name"].startswith("batch")}
    return (nodes - {"Lamp"}) | ({"HeadLight"} & set(out["asset"]["extras"]["meshbake"]["kept"].get("materials", ())))


@pytest.mark.parametrize(
    ("code", "names"),
    [
        ("scene.getObjectByName('Door')", {"Door"}),
        ("find('Old_Gate'); find(`Coin001`)", {"Old Gate", "Coin.001"}),
        ("find('T\\u00fcr')", {"Tür"}),
        ("nodes.Tür.visible = false", {"Tür"}),
        ("new VectorKeyframeTrack('Door.position', t, v)", {"Door"}),
        ("const n = gltf.nodes; use(n.Door.geometry, n?.Old_Gate, m.HeadLight)", {"Door", "Old Gate", "HeadLight"}),
        ("const {\n  Door,\n  Torch_1: torch,\n  P1 = null,\n} = nodes", {"Door", "Torch_1", "P1"}),
        ("const actions = { Door: open }; actions[part.name]()", {"Door"}),
        ("find(`Torch_${i}`)", TORCHES),
        ("find('Torch_' + i)", TORCHES),
        ("find(`P${i}`)", {"P1"}),
        ("find(size + 'Spike')", {"BigSpike"}),
        ("part.name.startsWith('Tor')", TORCHES),
        ("part.name.endsWith('_L')", {"wheel_L"}),
        ("part.name.includes('Spike')", {"BigSpike"}),
        ("part.name.indexOf('Spike') >= 0", {"BigSpike"}),
        ("part.name.toLowerCase().includes('spike')", {"BigSpike"}),
        ("const upper = part.name.toUpperCase()\nif (upper === 'DOOR') open()", {"Door"}),
        ("part.material.name.startsWith('Head') || part.material.name.includes('Torch')", {"HeadLight"}),
        ("/^coin\\.?\\d+$/i.test(part.name)", COINS),
        ("part.name.match(/(Spikes?|Door)$/)", {"BigSpike", "Door"}),
        ("new RegExp('^Torch_\\\\d+')", TORCHES),
        ("part.name.replace(/\\d+$/, '') === 'Coin'", COINS),
        ("['Big', 'whe'].some((start) => part.name.startsWith(start))", {"BigSpike", "wheel_L"}),
        ("switch (part.name.split('_')[0]) { case 'wheel': spin() }", {"wheel_L"}),
        ("const model = gltf.scene.children[1]", {"Door", "Old Gate"}),
        ("scene.getMeshByName('Old Gate_primitive1')", {"Old Gate"}),
        ("scene.getMeshByName(`Door_primitive${i}`)", {"Door"}),
        ("part.name.includes('_L')", {"wheel_L"}),
        ("part.name.slice(0, 3) === 'Big'", {"BigSpike"}),
        ("part.name.split('_').pop() === 'Gate'", {"Old Gate"}),
        ("const PREFIX = 'wheel_'; find(PREFIX + side)", {"wheel_L"}),
        ("const kind = 'wheel'; scene.getObjectByName(`${kind}_${side}`)", {"wheel_L"}),
        ("scene.traverse(({ name }) => ['Spike'].some((word) => name.includes(word)))", {"BigSpike"}),
        ("for (const key in { spike: 1 }) part.name.toLowerCase().includes(key)", {"BigSpike"}),
        ("const score = { Coin: 5 }[part.name.replace(/\\d+$/, '')]", COINS),
        ("const model = gltf.scene; model.children[0].visible = false", {"Door"}),
        ("scene.getObjectByName('Rubble')", {"Rubble"}),
        ("file.name.includes(query); show('Spike')", set()),
        ("/[a-z]/.test(part.name) || part.name.includes('e') || part.name.startsWith('D')", set()),
        ("style.width = `${width}px`; say('The Door creaks') // nodes.Door", set()),
        ("import Door from 'Door'; new THREE.Plane(); part.type === 'Plane'", set()),
        ("part.name.includes('spike')", set()),
    ],
)
def test_the_ways_in_which_javascript_names_a_part(game, code, names):
    assert kept(game({"src/main.js": code})) == names


@pytest.mark.parametrize(
    ("file", "code", "names"),
    [
        ("a.ts", "type Nodes = { P1: Mesh }; const door = <Mesh>nodes.Door!", {"Door"}),
        ("a.tsx", 'const A = () => <Part name="P1" geometry={nodes.Door.geometry}>It\'s</Part>', {"Door", "P1"}),
        ("a.html", "<p>Plane</p><script type=module>find('Door')</script><a-entity part='id: P1'>", {"Door", "P1"}),
        ("a.vue", '<template><Mesh :of="nodes.Door" /></template><script setup>find("P1")</script>', {"Door", "P1"}),
        ("a.svelte", "{#await gltf then g}<T.Mesh of={g.nodes.Door.geometry} at={[0, 1]} />{/await}", {"Door"}),
        ("a.gd", 'func f():\n\t$Level/Door.hide()\n\tget_node("Torch_%d" % i)\n', {"Door", *TORCHES}),
        ("a.gd", 'func f():\n\tfind_children("Coi*")\n\tname.to_lower().begins_with("big")\n', {"BigSpike", *COINS}),
        ("a.gd", "func f():\n\t$Level/Coin_001.hide()\n", {"Coin.001"}),
        ("a.tscn", '[node name="Coin_002" parent="Level"]\npath = NodePath("Door:position")', {"Coin.002", "Door"}),
        ("a.cs", 'GetNode<Node3D>("%Door");', {"Door"}),
        ("a.html", '<![x]><script type=importmap>{"a": "b", "c": "d"}</script><script>n.P1</script>', {"P1"}),
        ("a.svelte", "<T.Mesh on:click={() => hit(1)} of={$gltf.nodes.Door.geometry} />{n.P1}", {"Door", "P1"}),
        ("a.jsx", "<Merged meshes={nodes}>{(parts) => <parts.Door />}</Merged>", {"Door"}),
        ("three.js", "nodes.Door", {"Door"}),
        ("a.rs", 'fn f() { name.as_str().starts_with("Big"); format!("Torch_{i}"); }', {"BigSpike", *TORCHES}),
        ("a.rs", 'fn f() { gltf.named_nodes["Door"]; Regex::new(r"^Coin\\.\\d+"); }', {"Door", *COINS}),
    ],
)
def test_other_languages(game, file, code, names):
    mark = {"gd": "project.godot", "rs": "Cargo.toml"}.get(file[2:], "package.json")
    out = game({file: code}, mark)
    assert (kept(out), out.result.report.warnings) == (names, [])


def test_a_helper_in_one_file_takes_the_strings_of_another(game):
    helper = "export const all = (start) => parts.filter((part) => part.name.toLowerCase().startsWith(start))"
    assert kept(game({"find.js": helper, "level.js": "all('big')"})) == {"BigSpike"}


def test_what_is_not_the_games_own_code_is_left_out(game):
    lookup = "find('Door');"
    files = dict.fromkeys(["node_modules/x/a.js", "dist/a.js", "src/old/a.js", ".cache/a.js", "lib.min.js"], lookup)
    files |= {".gitignore": "dist/\n*.gen.js\n", "src/.gitignore": "old\n!keep.gen.js\n", "src/keep.gen.js": "n.P1"}
    files |= {"bundle.js": lookup * 1000, "runtime.js": f"// Written by `meshbake runtime` 0.1.0\n{lookup}"}
    files |= {"GLTFLoader.js": "class GLTFParser {}\n" + f"{lookup}\n" * 500, "three.module.js": f"{lookup}\n" * 9000}
    files |= {"index-3f2a.js": lookup * 9000 + "`" + "shader\n" * 4000 + "`", "lib/jsm/Sky.js": lookup}
    files |= {"lib/OBJLoader.js": "/** @three_import */\n" + f"{lookup}\n" * 500}
    assert kept(game(files)) == {"P1"}


def test_keep_from_replaces_the_project_and_a_switch_turns_it_off(game):
    files = {"a.js": "nodes.Door", "b.lua": "find('P1')"}
    assert kept(game(files, keep_from="game/*.lua")) == {"P1"}
    assert kept(game(files, read_code=False)) == set()


def test_a_scene_outside_the_project_is_baked_for_the_game_that_the_command_runs_in(b, game, monkeypatch):
    game({"a.js": "nodes.Door"})
    level = b.save(Path("level.glb").absolute())
    assert kept(Baked(meshbake.optimize(level))) == set()
    assert kept(Baked(meshbake.optimize(level, project="game"))) == {"Door"}
    monkeypatch.chdir("game")
    assert kept(Baked(meshbake.optimize(level))) == {"Door"}


def test_a_script_that_cannot_be_read_or_parsed_is_a_warning(game):
    out = game({"broken.js": "if (( { ` find('Door')", "wide.js": "find('P1')".encode("utf-16")})
    assert kept(out) == {"Door"}
    assert [warning.split()[0] for warning in out.result.report.warnings] == ["wide.js", "broken.js"]


def test_scripts_that_are_about_something_else_are_not_parsed(game, monkeypatch):
    parsed = []
    find_lookups = scripts.find_lookups
    monkeypatch.setattr(scripts, "find_lookups", lambda *script: parsed.append(script) or find_lookups(*script))
    files = {f"ui/{number}.js": f"export const label{number} = (x) => x.title + 'item';" for number in range(20)}
    assert kept(game(files | {"a.js": "nodes.Door"})) == {"Door"}
    assert len(parsed) == 1


def test_the_children_of_a_node_stay_where_the_code_goes_on_to_them(b, game):
    car = b.node("Car")
    for number in range(2):
        b.part(f"Piece{number}", box(), parent=car, at=[number, 5, 0])
    assert kept(game({"a.js": "nodes.Car.position.x = 1"})) == set()
    assert kept(game({"a.js": "scene.getObjectByName('Car').children[1]"})) == {"Piece0", "Piece1"}


@pytest.mark.parametrize(
    ("code", "stay"),
    [
        ("this.car = scene.getObjectByName('Car');\nspin(this.car.children[1])", True),
        ("const { Car: car } = nodes;\nfor (const piece of car.children) drop(piece)", True),
        ("if (part.name.startsWith('Car')) {\n  part.children.forEach(drop) }", True),
        ("load('level.glb', (gltf) => gltf.scene.children[14].children[1])", True),
        ("load('other.glb', (gltf) => gltf.scene.children[14].children[1])", False),
        ("const car = scene.getObjectByName('Car');\nmenu.children[1].remove()", False),
    ],
)
def test_children_are_followed_through_a_variable(b, game, code, stay):
    car = b.node("Car")
    for number in range(2):
        b.part(f"Piece{number}", box(), parent=car, at=[number, 5, 0])
    assert ("Piece1" in kept(game({"a.js": code}))) == stay


@pytest.mark.parametrize(
    ("file", "code", "stay"),
    [
        ("a.js", "for (const part of assets.levelModel.scene.children) plant(part.position)", True),
        ("a.js", "load('level.glb', (gltf) => new Fences(gltf.scene.children))", True),
        ("a.js", "const { meshes } = await load('level.glb'); meshes[12].dispose()", True),
        ("a.rs", 'fn f() { assets.load("level.glb#Mesh11/Primitive0"); }', True),
        ("a.js", "load('level.glb', (gltf) => gltf.scene.children.forEach((part) => shade(part.material)))", False),
        ("a.js", "load('level.glb', (gltf) => world.add(...gltf.scene.children))", False),
        ("a.js", "load('level.glb'); this.scene.children.forEach((part) => part.position.y++)", False),
        ("a.js", "for (const part of assets.fencesModel.scene.children) plant(part.position)", False),
    ],
)
def test_the_nodes_of_a_file_stay_where_the_code_takes_them_by_place(game, file, code, stay):
    assert ("Rubble" in kept(game({file: code}))) == stay


def test_an_unnamed_mesh_keeps_the_index_that_three_js_names_it_after(b, game):
    pair = b.mesh(b.primitive(box(), 0), b.primitive(box(2), 1))
    b.node("Pair", mesh=pair, at=[0, 7, 0])
    out = game({"a.jsx": f"<mesh geometry={{nodes.mesh_{pair}_1.geometry}} />"})
    assert [node["mesh"] for node in out["nodes"] if node["name"] == "Pair"] == [pair]


@pytest.mark.parametrize(
    ("file", "code"),
    [
        ("a.js", "(" * 200_000),
        ("a.js", "Plane" + ".x" * 60_000),
        ("a.js", "new RegExp('[" + "\\\\\\\\" * 100 + "')"),
        ("a.html", "<a " * 100_000),
    ],
    ids=["brackets", "chain", "class", "tags"],
)
def test_an_odd_file_does_not_stall_the_bake(game, file, code):
    assert "Door" in kept(
        game({file: f"<script>find('Door')</script>{code}" if "html" in file else f"find('Door');\n{code}"})
    )


def test_json_that_a_script_imports_is_read(game):
    files = {"src/a.js": "import items from '../items.json'", "items.json": '["Door"]', "report.json": '["P1"]'}
    assert kept(game(files)) == {"Door"}


def test_one_chinese_sign_is_a_word(b, game):
    b.part("大门左", box(), at=[0, 5, 0])
    assert kept(game({"a.js": "part.name.includes('门')"})) == {"大门左"}


def test_the_words_of_any_program_do_not_keep_what_an_exporter_numbered(b, game):
    b.part("Object_4", box(), at=[0, 5, 0])
    b.part("Mesh.001", box(), at=[0, 6, 0])
    assert kept(game({"a.js": "typeof key === 'object' && key.toLowerCase(); add('Mesh')"})) == set()


def test_a_primitive_keeps_the_number_that_three_js_gives_it(b, game):
    b.part("Cube.001", box(), at=[0, 7, 0])
    b.node("Chassis", mesh=b.mesh(b.primitive(box(), 0), b.primitive(box(2), 1), name="Cube.001"))
    assert kept(game({"a.jsx": "<mesh geometry={nodes.Cube001_2.geometry} />"})) == {"Cube.001", "Chassis"}


@pytest.mark.parametrize(
    "value", ["Door", ["x", "Door"], "x; Door", {"targets": [{"name": "Door"}]}, json.dumps(["Door", "x"])]
)
def test_a_name_in_the_files_own_extras_is_kept(b, game, value):
    b.node("Lever", extras={"opens": value, "lights": "HeadLight"})
    assert kept(game({})) == {"Door", "HeadLight"}
    assert kept(game({}, drop_data="opens")) == {"HeadLight"}


@pytest.mark.parametrize(("name", "draws"), [("level_collision.glb", 3), ("NavMesh.glb", 3), ("level.glb", 1)])
def test_a_file_that_is_named_as_a_collider_keeps_its_meshes(b, tmp_path, name, draws):
    for number in range(3):
        b.part(f"Cube{number}", box(), at=[2 * number, 0, 0])
    assert meshbake.optimize(b.save(tmp_path / name), verify=True).report.after.draws == draws


@pytest.mark.parametrize(
    ("file", "code", "names"),
    [
        ("a.js", "const pick = (p) => Object.keys(nodes).filter((k) => k.startsWith(p)); pick('Big')", {"BigSpike"}),
        ("a.js", "const k = 'Spike'; scene.traverse((o) => { const n = o.name; n.includes(k) })", {"BigSpike"}),
        ("a.js", "const r = new RegExp(['Spike'].join('|')); scene.traverse((o) => r.test(o.name))", {"BigSpike"}),
        ("a.js", "const table = { Door(part) {} }; table[part.name]()", {"Door"}),
        ("a.js", "scene.traverse((o) => ({ door: 1 })[o.name.toLowerCase()])", {"Door"}),
        ("a.js", "find(part.name + '_L')", {"wheel_L"}),
        ("a.js", "find(part.name.replace('Button', 'Spike'))", {"BigSpike"}),
        ("a.js", "find(['wheel', side].join('_'))", {"wheel_L"}),
        ("a.js", "/^P\\d+$/.test(part.name)", {"P1"}),
        ("a.js", "const [first, second] = gltf.scene.children", {"Door", "Old Gate"}),
        ("a.js", "gltf.scene.clone().children.at(1)", {"Door", "Old Gate"}),
        ("a.js", "const copy = SkeletonUtils.clone(gltf.scene); copy.children[0]", {"Door"}),
        ("a.js", "load(url, ({ scene: model }) => model.children[0])", {"Door"}),
        ("a.js", "keys[event.key.toLowerCase()] = true\nconst shapes = [{ type: 'coin' }, 'plane']", set()),
        ("a.js", "scene.getObjectByName(side + '_L')", {"wheel_L"}),
        ("a.js", "const table = { door: 1 }; table[part.name.toLowerCase()]", {"Door"}),
        ("a.js", "load('level.glb'); parts.push(gltf.scene.children[i])", {*NAMES, "Rubble", "Rubble.001"}),
        ("a.ts", "enum Part { Door, P1 = 3 }", {"Door", "P1"}),
        ("a.astro", "<script>use(nodes.Door)</script>", {"Door"}),
        ("a.html", '<a-entity hide="parts: Door,P1">', {"Door", "P1"}),
        ("a.svelte", '<Part name="Torch_{i}" />', TORCHES),
        ("a.gd", 'func f():\n\tif "Spike" in child.name:\n\t\tpass\n', {"BigSpike"}),
        ("a.cs", 'if (n.Name.Contains("spike")) GetNode($"Torch_{i}");', {"BigSpike", *TORCHES}),
        ("a.tres", 'tracks/0/path = NodePath("Level/Door:position")', {"Door"}),
        ("level.glb.import", '_subresources={"nodes": {"PATH:Door": {}}}', {"Door"}),
    ],
)
def test_lookups_that_take_a_detour(game, file, code, names):
    assert kept(game({file: code})) == names


@pytest.mark.parametrize("code", ["import p from '@/data/parts.json'", "require('./data/parts')"])
def test_json_is_found_through_an_alias_or_without_its_suffix(game, code):
    assert kept(game({"src/a.js": code, "src/data/parts.json": '["Door"]'})) == {"Door"}


@pytest.mark.parametrize(
    "code",
    [
        "const CAR = 'Car'; const car = scene.getObjectByName(CAR); car.children[1]",
        "const NAMES = { car: 'Car' }; const found = scene.getObjectByName(NAMES.car);\nfound.children[1]",
        "scene.traverse((o) => o.parent.name === 'Car')",
        "const { children } = scene.getObjectByName('Car')",
    ],
)
def test_children_that_are_reached_by_a_detour(b, game, code):
    car = b.node("Car")
    for number in range(2):
        b.part(f"Piece{number}", box(), parent=car, at=[number, 5, 0])
    assert kept(game({"a.js": code})) == {"Piece0", "Piece1"}


def test_every_copy_of_a_mesh_bears_the_names_of_its_primitives(b, game):
    mesh = b.mesh(b.primitive(box(), 0), b.primitive(box(2), 1), name="Cylinder")
    for number in range(3):
        b.node(f"Barrel{number}", mesh=mesh, at=[3 * number, 9, 0])
    assert kept(game({"a.js": "part.name === 'Cylinder_1'"})) == {"Barrel0", "Barrel1", "Barrel2"}
