"""The loader of tiers, in Chromium on a made-up clock."""

import json
import shutil

import pytest
from meshbake.cli.main import main
from shapes import box, quad
from support.scenes import BLUE, RED, lamp, picture
from support.site import Site

RTX = "NVIDIA GeForce RTX 3060"
UNKNOWN = "Acme 9000"
RENDERERS = pytest.mark.parametrize("kind", ["webgl", "webgpu"])
# Frames take 100 ms above the given level.
CALIBRATE = """
    let done = false;
    tiers.calibrate().then(() => (done = true));
    const holds = () => tiers.levels.indexOf(tiers.level) <= tiers.levels.findIndex(({ name }) => name === given.holds);
    return await play(600, () => (holds() ? 1000 / 60 : 100), () => done);"""


@pytest.fixture
def folder(village_tiers, tmp_path):
    shutil.copytree(village_tiers, tmp_path, dirs_exist_ok=True)
    return tmp_path


def manifest(folder):
    return json.loads((folder / "village.tiers.json").read_text())


def started(site, kind="webgl", address="harness.html", **options):
    site.open(address).run("await setUp(given.kind); await start(given.options)", kind=kind, options=options)
    return site


def state(site):
    return tuple(site.run("return [tiers.level.name, tiers.automatic]"))


@RENDERERS
def test_each_level_gets_its_settings(folder, kind):
    site = started(Site(folder, size=(80, 60), pixel_ratio=3), kind, level="basic")
    for level in manifest(folder)["levels"]:
        render = level["render"]
        audit = level["audit"]
        seen = site.run(
            """
            await tiers.setLevel(given.name);
            const meshes = drawnIn(tiers.gltf.scene);
            const materials = [...new Set(meshes.map(({ material }) => material.type))];
            for (const mesh of meshes) mesh.frustumCulled = false;
            window.dryRun = true;
            const draws = Array.from({ length: 14 }, () => frame()).slice(2).reduce((a, b) => a + b) / 12;
            const maps = [];
            scene.traverse((light) => light.shadow?.map && maps.push(light.shadow.map.width));
            return { materials, draws, maps, width: renderer.domElement.width, far: [camera.far, scene.fog.far] };""",
            name=level["name"],
        )
        assert seen["materials"] == ["MeshLambertMaterial" if render["materials"] == "lite" else "MeshStandardMaterial"]
        assert seen["width"] == 80 * render["pixel_ratio_cap"]
        assert seen["far"] == pytest.approx([200 * render["draw_distance_scale"]] * 2)
        assert seen["maps"] == [render["shadow_map_size"]] * render["shadow_cascades"]
        shadow_draws = audit["shadow_draws"] * render["shadow_cascades"] / render["shadow_reuse_frames"]
        output_pass = kind == "webgpu"
        assert seen["draws"] == pytest.approx(audit["draws"] + shadow_draws + output_pass)
    assert bool(site.fetched("three.webgpu.js")) == (kind == "webgpu")
    assert site.complaints == []


@RENDERERS
@pytest.mark.parametrize("cascades", [True, False])
def test_shadows_darken_the_first_frame_and_follow_the_sun(folder, kind, cascades):
    site = started(Site(folder), kind, level="low", cascades=cascades)
    shaded, settled, moved, back = site.run("""
        const ball = new THREE.Mesh(new THREE.SphereGeometry(5), new THREE.MeshStandardMaterial({ color: 0x777777 }));
        scene.add(ball.translateX(-6).translateY(12).translateZ(6));
        const plain = picture();
        await tiers.setLevel('medium');
        const [first, , , later] = [picture(), frame(), frame(), picture()];
        sun.position.x *= -1;
        const [, , turned] = [frame(), frame(), picture()];
        await tiers.setLevel('low');
        const plainTurned = picture();
        sun.position.x *= -1;
        return [compare(plain, first), compare(first, later), compare(plainTurned, turned), compare(plain, picture())];
    """)
    # A material that took each cascade for a sun, as the game's ball might, would be much brighter.
    for change in (shaded, moved):
        assert change["darker"] > 5 and change["brighter"] < 1
    assert sum(settled.values()) < 1
    assert back == {"darker": 0, "brighter": 0}
    assert site.complaints == []


@RENDERERS
def test_a_reused_shadow_map_stays_on_the_ground_as_the_camera_moves(folder, kind):
    changes = started(Site(folder), kind, level="medium").run("""
        [frame(), frame(), frame()];
        camera.position.x += 3;
        const [first, second, third] = [picture(), picture(), picture()];
        return [compare(first, third), compare(second, third)];""")
    assert all(sum(change.values()) < 0.5 for change in changes)


@RENDERERS
def test_lambert_keeps_the_look_of_a_scene_without_normals(b, tmp_path, kind):
    bare = {name: values for name, values in box(12, 12, 12).items() if name != "NORMAL"}
    b.part("Block", bare, b.material("Block", RED, 1), at=[-9, 0, 4])
    b.part("Poster", quad(14, 14), b.material("Poster", texture=b.texture(picture(1)), roughness=1), at=[8, 0, -4])
    b.part("Pane", quad(9, 9), b.material("Pane", [*BLUE, 0.5], 1, alphaMode="BLEND"), at=[9, 2, 2])
    b.part("Glow", box(4, 4, 4), b.material("Glow", (0, 0, 0), 1, emissiveFactor=[1, 1, 0]), at=[0, 9, 0])
    source = b.save(tmp_path / "village.glb")
    assert main(["tiers", str(source), "-o", str(tmp_path), "--levels", "basic,ultra", "--no-cast", "*"]) == 0
    lit, change, flat = started(Site(tmp_path), kind, level="ultra").run("""
        const full = picture();
        await tiers.setLevel('basic');
        const bare = drawnIn(scene).filter(({ geometry }) => !geometry.attributes.normal);
        const flat = bare.map(({ material }) => material.isMeshLambertMaterial && material.flatShading);
        return [compare(full.map(() => 0), full).brighter, compare(full, picture()), flat];""")
    assert lit > 20 and sum(change.values()) < 0.5
    assert flat and all(flat)


def test_a_draco_level_loads_and_its_own_sun_casts(b, tmp_path):
    b.part("Floor", box(60, 1, 60))
    b.part("Roof", box(12, 1, 12), b.material("Red", RED), at=[0, 8, 0])
    b.node("Sun", rotation=[-0.7071068, 0, 0, 0.7071068], extensions=lamp(b, type="directional", intensity=3))
    source = b.save(tmp_path / "village.glb")
    assert main(["tiers", str(source), "-o", str(tmp_path), "--levels", "medium", "--compress", "draco"]) == 0
    site = Site(tmp_path).open()
    change = site.run("""
        await setUp();
        scene.remove(sun);
        await start();
        const shaded = picture();
        drawnIn(scene).forEach((mesh) => (mesh.receiveShadow = false));
        return compare(picture(), shaded);""")
    assert change["darker"] > 2 and site.fetched(".wasm") and site.complaints == []
    assert "`meshbake tiers --parts`" in site.run("return failure(() => tiers.partOf())")


@RENDERERS
@pytest.mark.parametrize(("gpu", "level"), [("", "low"), (RTX, "high")], ids=["the real software renderer", "RTX"])
def test_the_first_guess_is_the_only_level_fetched(folder, kind, gpu, level):
    assert started(Site(folder, gpu), kind).fetched(".glb") == [f"village.{level}.glb"]


def test_calibration_steps_down_no_further_than_allowed_and_is_remembered(folder):
    site = started(Site(folder, RTX), lowest="low")
    site.run(CALIBRATE, holds="basic")
    assert site.run("return changes") == ["start high", "calibration medium", "calibration low"]
    assert started(site).fetched(".glb") == ["village.low.glb"]
    assert site.run(CALIBRATE, holds="basic") < 0.5
    site.open().run("window.gpuName = given.gpu; await setUp(); await start()", gpu=UNKNOWN)
    assert state(site) == ("medium", True)


def test_in_play_only_the_resolution_changes_until_a_calm_moment(folder):
    site = started(Site(folder, UNKNOWN))
    assert site.run("return tiers.calm()") is False
    site.run("await play(30, () => 100)")
    assert site.run("return [changes, renderer.getPixelRatio(), tiers.queued]") == [
        ["start medium", *["resolution medium"] * 5],
        pytest.approx(0.6),
        True,
    ]
    assert site.run("return Promise.all([tiers.calm(), tiers.calm()])") == [True, False]
    assert site.run("return [changes.at(-1), renderer.getPixelRatio(), tiers.queued]") == ["calm low", 1, False]
    assert state(started(site)) == ("low", True)


def test_a_hidden_tab_and_a_stopped_calibration_change_no_level(folder):
    changes = started(Site(folder, UNKNOWN)).run("""
        const calibration = tiers.calibrate();
        Object.defineProperty(document, 'hidden', { value: true, configurable: true });
        await play(10, () => 100);
        delete document.hidden;
        await play(3, () => 100);
        await Promise.all([tiers.stopCalibrating(), calibration]);
        await play(6, () => 100);
        return changes;""")
    assert changes == ["start medium", "resolution medium"]


def test_the_address_and_the_manual_setting_switch_adapting_off(folder):
    site = started(Site(folder, UNKNOWN), address="harness.html?quality=low")
    site.run("await tiers.calibrate(); await play(10, () => 100)")
    assert site.run("return changes") == ["start low"]
    assert state(started(site)) == ("medium", True)
    site.run("await Promise.all([tiers.calibrate(), tiers.setLevel('high'), tiers.setLevel('low')])")
    site.run("await play(10, () => 100)")
    assert site.run("return changes") == ["start medium", "manual low"]
    assert state(started(site)) == ("low", False)
    site.run("await tiers.setLevel('auto')")
    assert state(site) == state(started(site)) == ("medium", True)


def test_it_works_when_storage_is_blocked(folder):
    blocked = "Object.defineProperty(window, 'localStorage', { get() { throw new DOMException('Access denied'); } })"
    site = started(Site(folder, UNKNOWN, script=blocked))
    site.run(CALIBRATE, holds="low")
    assert state(site) == ("low", True)
    assert state(started(site)) == ("medium", True) and site.complaints == []


@RENDERERS
def test_changes_of_level_leak_nothing_and_dispose_gives_all_back(folder, kind):
    site = Site(folder, size=(80, 60), pixel_ratio=2).open()
    before, after, once, twice = site.run(
        """
        await setUp(given.kind);
        const settings = () => [
          scene.children.length, sun.layers.mask, Math.round(camera.far),
          renderer.getPixelRatio(), renderer.shadowMap.enabled,
        ];
        const before = settings();
        await start({ level: 'low' });
        window.dryRun = true;
        const held = [];
        for (const name of ['medium', 'low', 'medium', 'low', 'medium']) {
          await tiers.setLevel(name);
          frame();
          held.push([renderer.info.memory.geometries, renderer.info.memory.textures, scene.children.length]);
        }
        const late = tiers.setLevel('high');
        tiers.dispose();
        await late;
        return [before, settings(), held[1], held[3]];""",
        kind=kind,
    )
    assert before == after and once == twice


def test_a_second_manifest_waits_for_the_first_and_a_failed_start_leaves_nothing(folder):
    page = Site(folder).open()
    refusal, while_shown, after = page.run("""
        await setUp();
        const state = () => [camera.far, scene.fog.far, scene.children.length, sun.layers.mask];
        await failure(() => start({ level: 'high', onQualityChanged: () => null.name }));
        await start({ level: 'basic' });
        const found = [await failure(() => start({ level: 'high' })), state()];
        tiers.dispose();
        await start({ level: 'high' });
        tiers.dispose();
        return [...found, state()];""")
    assert "dispose() first" in refusal
    assert (while_shown, after) == ([150, 150, 3, 1], [200, 200, 2, 1])


def test_a_fog_that_the_game_sets_later_is_scaled_from_its_own_distance(folder):
    far = (
        Site(folder)
        .open()
        .run("""
        await setUp();
        await start({ level: 'basic' });
        scene.fog = new THREE.Fog(0, 50, 100);
        await tiers.setLevel('high');
        return scene.fog.far;""")
    )
    assert far == 125


def test_the_environment_shows_only_on_levels_with_reflections(folder):
    site = Site(folder).open()
    shown = site.run("""
        await setUp();
        const environment = new THREE.Texture();
        await start({ level: 'medium', environment });
        const before = scene.environment === environment;
        await tiers.setLevel('low');
        return [before, scene.environment];""")
    assert shown == [True, None]


def test_a_level_that_fails_to_load_leaves_the_old_one(folder):
    (folder / "village.basic.glb").write_bytes(b"glTF and no more")
    site = started(Site(folder))
    assert "village.basic.glb cannot be loaded" in site.run("return failure(() => tiers.setLevel('basic'))")
    assert state(site) == ("low", True) and site.run("return frame()") > 0


def test_odd_file_names_are_found_beside_the_manifest(folder):
    levels = manifest(folder)["levels"][:1]
    (folder / "far").mkdir()
    (folder / levels[0]["file"]).rename(folder / "far" / "50% #1?.glb")
    levels[0] |= {"file": "50% #1?.glb", "parts": ""}
    (folder / "far" / "a.json").write_text(json.dumps({"version": 1, "levels": levels}))
    site = Site(folder).open()
    site.run("await setUp(); await start({ loader: loader.setPath('elsewhere/') }, 'far/a.json')")
    assert state(site) == ("basic", True)


def test_bad_manifests_and_options_say_what_to_mend(folder):
    site = Site(folder).open()
    good = manifest(folder)
    site.run("await setUp()")
    capless = good["levels"][0] | {"render": good["levels"][0]["render"] | {"pixel_ratio_cap": 0}}
    for text, options, words in [
        (None, {}, "HTTP 404"),
        ("<html>", {}, "is not JSON"),
        ("null", {}, "is no tiers manifest"),
        (good | {"version": 2}, {}, "Write the runtime again"),
        (good | {"levels": good["levels"][::-1]}, {}, "levels[1].name"),
        (good | {"levels": [capless]}, {}, "levels[0].render.pixel_ratio_cap"),
        (good, {"camera": None}, "needs the option `camera`"),
        (good, {"minScale": 2}, "`minScale` must be"),
        (good, {"level": "shiny"}, "which is no level"),
    ]:
        if text:
            (folder / "bad.json").write_text(text if isinstance(text, str) else json.dumps(text))
        assert words in site.run("return failure(() => start(given.options, 'bad.json'))", options=options)
