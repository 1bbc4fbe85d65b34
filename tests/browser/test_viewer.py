import json
import struct
from contextlib import ExitStack
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from builder import turn
from meshbake.cli.main import main
from playwright.sync_api import sync_playwright
from shapes import box, quad
from support import tools
from support.bake import VILLAGE
from support.project import asset, write, yard
from support.viewer import Viewer, changed

import meshbake
from meshbake.settings.units import format_bytes
from meshbake.web.server import serving
from meshbake.web.three import NEEDED, find_three
from meshbake.web.view import view_routes

HOSTILE = "<img src=x onerror=alert(1)>.001"


@pytest.fixture(scope="module")
def browser():
    tools.require(browser=True)
    with sync_playwright() as playwright:
        flags = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
        yield playwright.chromium.launch(executable_path=tools.chromium(), args=flags)


@pytest.fixture
def view(browser, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ExitStack() as stack:

        def start(source, baked=None, three=tools.FOLDER / "node_modules/three", **settings):
            routes = view_routes(Path(source), baked and Path(baked), find_three(three), settings)
            address = stack.enter_context(serving(routes))
            return Viewer(stack.enter_context(browser.new_page(viewport={"width": 802, "height": 480})), address)

        yield start


def share_of_red(picture):
    return (picture[..., 0] > 2 * picture[..., 1:].max(axis=2)).mean()


def test_the_village_has_the_audits_counts_and_one_picture_on_both_sides(view):
    viewer = view(VILLAGE)
    report = meshbake.optimize(VILLAGE).report
    assert viewer.counts() == [[c.draws, c.shadow_draws, c.triangles] for c in (report.before, report.after)]
    left, right = viewer.pictures()
    assert changed(left, right) < 0.002 and changed(left, left[:1, :1]) > 0.1
    assert viewer.page.locator("#level").is_hidden() and viewer.errors == []


def test_either_side_steers_both_cameras_and_the_counts_follow(view):
    viewer = view(asset("a.glb", 30))
    first = latest = viewer.pictures()[0]
    for side in ("source", "baked"):
        x, y = viewer.point(side)
        viewer.page.mouse.move(x, y), viewer.page.mouse.down(), viewer.page.mouse.move(x + 30, y + 20)
        viewer.page.mouse.up()
        left, right = viewer.pictures()
        assert changed(left, right) < 0.001 < changed(left, latest)
        assert viewer.page.locator("#source dl").is_hidden()  # a drag is no click
        latest = left
    viewer.page.mouse.wheel(0, -3000)
    viewer.page.wait_for_function("document.querySelector('.draws').textContent !== '30'")
    viewer.page.click("#reset")
    assert viewer.counts()[0][0] == 30 and changed(viewer.pictures()[0], first) == 0


def test_each_draw_gets_a_colour_and_the_counts_stay(view, b):
    glass = b.material("Glass", extensions={"KHR_materials_transmission": {"transmissionFactor": 1}})
    b.part("Pane", box(0.1, 0.1, 0.1), glass, at=(0, 0.7, 0))
    for number in range(4):
        b.part("Crate", box(), b.material(f"Paint{number}", (1, number / 3, 0)), at=(1.2 * number, 0, 0))
    viewer = view(write("a.glb", b.glb()))
    counts = viewer.counts()
    plain = viewer.pictures()
    viewer.page.check("#colours")

    def hues(picture):
        red, green, blue = picture[np.any(picture != picture[0, 0], axis=2)].T
        angle = np.arctan2(3**0.5 * (green - blue), 2 * red - green - blue)
        return (np.histogram(angle, 8, (-np.pi, np.pi))[0] > 0.1 * len(angle)).sum()

    assert [hues(picture) for picture in viewer.pictures()] == [4, 1]
    assert viewer.counts() == counts and counts[0][0] == 9
    viewer.page.uncheck("#colours")
    assert changed(viewer.pictures()[1], plain[1]) == 0 and viewer.errors == []


def test_a_click_names_the_part_and_its_reason_as_text(view, b):
    for number, name in enumerate(("Left", HOSTILE, "Right")):
        b.part(name, box(), at=(2 * number, 0, 0))
    viewer = view(write("a.glb", b.glb()))
    counts = viewer.counts()
    plain = viewer.pictures()
    source, baked = viewer.click("baked")
    assert source == {"Part": HOSTILE, "Draw call": "12 triangles"} and baked["Part"] == HOSTILE
    assert baked["Draw call"].endswith("3 parts, 36 triangles") and "for each material" in baked["Why its own"]
    one, three = map(changed, viewer.pictures(), plain)
    assert 0 < 2 * one < three and viewer.counts() == counts
    assert viewer.click("source", 0.95, 0.05) == [{}, {}] and changed(viewer.pictures()[1], plain[1]) == 0
    assert view("a.glb", keep=["<img*"]).click("source")[1]["Why its own"] == "kept by name"
    assert view("a.glb", "a.glb").click("source")[1]["Why its own"].startswith("not known")
    assert viewer.page.locator("img").count() == 0 and viewer.errors == []


def test_clips_play_in_step_and_pause(view, b):
    b.part("Floor", box(3, 0.1, 3))
    b.channel({"node": b.part("Lift", box()), "path": "translation"}, [(1, 0.5, 0), (1, 0.5, 1)], seconds=1000)
    viewer = view(write("a.glb", b.glb()))
    rest = viewer.pictures()[0]
    viewer.page.click("#play"), viewer.frames(3), viewer.page.click("text=Pause")
    left, right = viewer.pictures()
    assert changed(left, right) < 0.001 and changed(left, rest) > 0.01
    viewer.page.select_option("#clip", "none")
    assert changed(viewer.pictures()[1], rest) < 0.001


def test_the_night_is_dark_but_unlit_things_gain_from_the_exposure(view, b):
    b.part("Sign", box(), b.material("Glow", (0.2, 0.2, 0.2), extensions={"KHR_materials_unlit": {}}))
    viewer = view(write("a.glb", b.glb()))
    day = viewer.pictures()[1]
    viewer.page.fill("#night", "1")
    night = viewer.pictures()[1]
    middle = tuple(side // 2 for side in day.shape[:2])
    assert night[0, 0].max() < 50 < 180 < day[0, 0].min() and night[middle].min() > 1.25 * day[middle].max()


def test_the_level_switch_applies_each_levels_file_and_settings(view, village_tiers):
    manifest = village_tiers / "village.tiers.json"
    viewer = view(VILLAGE, manifest)
    levels = json.loads(manifest.read_text())["levels"]
    assert viewer.rest().page.locator("#level option").all_text_contents() == [level["name"] for level in levels]
    viewer.page.check("#colours")
    for level in (levels[-1], levels[0]):
        viewer.page.select_option("#level", label=level["name"])
        draws, shadow_draws, triangles = viewer.counts()[1]
        assert (draws, triangles) == (level["audit"]["draws"], level["audit"]["triangles"])
        assert bool(shadow_draws) == bool(level["render"]["shadow_cascades"])
        source, baked = viewer.click("baked", 0.5, 0.7)
        assert {"Part", "To get fewer"} <= baked.keys()
        if level is levels[-1]:  # a simplified tree may let the ray pass
            assert source["Part"] == baked["Part"]
    assert "lite materials" in viewer.page.inner_text("#baked h2") and viewer.errors == []


def size_in_words(figures):
    return f"{format_bytes(figures.file_bytes)} file · {format_bytes(figures.gpu_bytes)} GPU memory"


def test_triangles_and_sizes_are_the_audits_where_parts_are_drawn_twice(view, b):
    b.part("Leaf", quad(), b.material("Leaf", (0, 1, 0, 0.5), alphaMode="BLEND", doubleSided=True))
    glass = b.material("Glass", extensions={"KHR_materials_transmission": {"transmissionFactor": 1}})
    b.part("Pane", box(), glass, at=(2, 0, 0))
    b.instances(b.part("Crates", box()), TRANSLATION=[(4.0, 0, 0), (6, 0, 0)])
    viewer = view(write("a.glb", b.glb()))
    report = meshbake.optimize("a.glb").report
    assert [side[2] for side in viewer.counts()] == [report.before.triangles, report.after.triangles] == [38, 38]
    sizes = viewer.page.locator("section .size").all_text_contents()
    assert sizes == [size_in_words(report.before), size_in_words(report.after)]


@pytest.mark.parametrize("mode", ["MASK", "BLEND"])
def test_a_click_passes_through_the_clear_part_of_a_leaf(view, b, mode):
    """Two leaves of one draw and a wall face the camera. The near leaf has a hole, and the far one a smaller."""
    pixels = np.full((64, 64, 4), 255)
    pixels[16:48, 16:48, 3] = 0
    leaf = b.material("Leaf", texture=b.texture(pixels), alphaMode=mode)
    upright = b.node("Turn", rotation=turn(0.6))
    facing = b.node("Tilt", upright, rotation=turn(-0.57, (1, 0, 0)))
    b.part("Near", quad(8, 8), leaf, facing, at=(0, 0, 0.2))
    b.part("Far", quad(4, 4), leaf, facing)
    b.part("Wall", quad(8, 8), None, facing, at=(0, 0, -0.2))
    viewer = view(write("a.glb", b.glb()), blend="merge")
    assert viewer.counts()[1][0] == 2
    before = viewer.pictures()[1]
    hits = [[side["Part"] for side in viewer.click("baked", x, 0.5)] for x in (0.5, 0.63, 0.76)]
    assert hits == [["Wall", "Wall"], ["Far", "Far"], ["Near", "Near"]]
    viewer.click("baked", 0.98, 0.02)
    assert changed(viewer.pictures()[1], before) == 0 and viewer.errors == []


def test_the_first_scroll_zooms_to_the_pointer(view, b):
    b.part("Floor", box(20, 0.1, 20))
    b.part("Spot", box(), b.material("Red", (1, 0, 0)), at=(8, 0.5, -3))
    viewer = view(write("a.glb", b.glb()))
    viewer.page.set_viewport_size({"width": 1400, "height": 480})

    def spot():
        picture = viewer.pictures()[0]
        places = np.argwhere(picture[..., 0] > 2 * picture[..., 1:].max(axis=2))
        return len(places), places.mean(axis=0)[::-1] / picture.shape[1::-1]

    area, place = spot()
    viewer.page.mouse.move(*viewer.point("source", *place))
    viewer.page.mouse.wheel(0, -1000)
    closer_area, closer_place = spot()
    assert closer_place == pytest.approx(place, abs=0.01) and closer_area > 2 * area


def test_levels_that_fail_or_hang_leave_the_viewer_usable(view):
    assert main(["tiers", str(asset("a.glb")), "-o", ".", "--levels", "low,high,ultra"]) == 0
    viewer = view("a.glb", "a.tiers.json").rest()
    page = viewer.page
    low, _, ultra = (bake["file"] for bake in page.evaluate("fetch('setup.json').then((r) => r.json())")["bakes"])
    page.route(f"**/{low}", lambda route: route.fulfill(status=404))
    page.route(f"**/{ultra}", lambda route: None)

    def shown():
        return page.inner_text("#level :checked"), page.inner_text("#baked h2").split(" · ")[1]

    page.reload()
    page.wait_for_selector("nav:not([inert])")
    assert page.inner_text("#message").startswith("a.low.glb cannot be shown") and shown() == ("high", "high")
    page.keyboard.press("Escape")
    viewer.rest()
    page.select_option("#level", label="ultra")
    page.select_option("#level", label="low (failed)")
    page.click("#close")
    viewer.rest()
    assert shown() == ("high", "high") and page.locator("#notice").is_hidden()
    assert page.inner_text("#baked .size") == size_in_words(meshbake.audit("a.high.glb"))


@pytest.mark.parametrize("size", [(390, 844), (844, 390)])
def test_on_a_phone_no_panel_covers_the_picture(view, size):
    viewer = view(asset("a.glb", 1))
    viewer.page.set_viewport_size({"width": size[0], "height": size[1]})
    assert all(viewer.click("baked"))
    pictures, panels = (
        viewer.page.locator(selector).evaluate_all("(all) => all.map((each) => each.getBoundingClientRect().toJSON())")
        for selector in ("canvas", "header, dl")
    )
    for panel, picture in product(panels, pictures):
        width = min(panel["right"], picture["right"]) - max(panel["left"], picture["left"])
        height = min(panel["bottom"], picture["bottom"]) - max(panel["top"], picture["top"])
        assert min(width, height) <= 0
    assert pictures[0]["height"] == pictures[1]["height"] > 200  # or a click would aim elsewhere on each
    assert viewer.page.evaluate("document.documentElement.scrollWidth") <= size[0]


@pytest.mark.parametrize("codec", ["draco", "meshopt"])
def test_compressed_files_load(view, codec):
    meshbake.optimize(asset("a.glb"), "b.glb", compress=codec)
    viewer = view("a.glb", "b.glb")
    left, right = viewer.pictures()
    assert codec.encode() in Path("b.glb").read_bytes() and share_of_red(right) > 0.01 and changed(left, right) < 0.002


def red_ktx2():
    """One UASTC block of one colour, so that the transcoder has to run."""
    block = (0x17 | 0xFF0000FF << 5).to_bytes(16, "little")
    layout = struct.pack(
        "<IIHH4B4B8BHBB4BII", 44, 0, 2, 40, 166, 1, 2, 0, 3, 3, 0, 0, 16, *[0] * 7, 0, 127, 0, *[0] * 4, 0, 2**32 - 1
    )
    header = struct.pack("<9I4I2Q3Q", 0, 1, 4, 4, 0, 0, 1, 1, 0, 104, len(layout), 0, 0, 0, 0, 160, 16, 16)
    return (b"\xabKTX 20\xbb\r\n\x1a\n" + header + layout).ljust(160, b"\0") + block


def test_ktx2_and_side_files_with_awkward_names_load(view, b):
    b.use("KHR_texture_basisu", required=True)
    image = b.add("images", {"uri": "..\\maps\\red%20%231.ktx2"})
    texture = b.add("textures", {"extensions": {"KHR_texture_basisu": {"source": image}}})
    b.part("Crate", box(), b.material("Paint", texture=texture))
    write("maps/red #1.ktx2", red_ktx2()), write("levels/e\u0301 b.bin", bytes(b.blob))
    buffers = [{"uri": "e\u0301 b.bin", "byteLength": len(b.blob)}]
    viewer = view(write("levels/a.gltf", json.dumps(b.doc | {"buffers": buffers})))
    assert viewer.rest().errors == [] and min(map(share_of_red, viewer.pictures())) > 0.1


def test_hidden_nodes_are_drawn_as_three_draws_them_and_a_file_without_a_scene_is_empty(view):
    b = yard()
    b.doc["nodes"][0]["extensions"] = {"KHR_node_visibility": {"visible": False}}
    viewer = view(write("a.glb", b.glb()), write("b.gltf", '{"asset": {"version": "2.0"}}'))
    assert [side[0] for side in viewer.counts()] == [3, 0]


def test_without_three_the_page_says_what_to_do(view):
    for name in NEEDED:
        write(f"three/{name}", "")
    page = view(asset("a.glb"), three=Path("three")).page
    page.wait_for_selector("#message:has-text('npm install three')")
    assert page.locator("canvas").count() == 0
