import base64
import io
import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from builder import Builder
from PIL import Image
from shapes import box, polygon
from support.bake import VILLAGE
from support.project import asset, files_in, split_asset, write, yard
from support.scenes import RED, crates, grove, heavy_mesh

from meshbake.report.page.sections import MOST_SCENES

HOSTILE = '<script>alert(1)</script>"&\x1b\u202e'


def page(name="r.html"):
    """Strictly parsed, so that text which leaks into the markup is an error."""
    text = Path(name).read_text(encoding="utf-8")
    return ElementTree.fromstring(text[text.index("<html") : text.index("<head>")] + text[text.index("<body>") :])


def words(element):
    return " ".join(" ".join(element.itertext()).split())


def rows(root, heading):
    (card,) = (each for each in root.iter("section") if each.find("h3").text.startswith(heading))
    return [[words(cell) for cell in row] for row in card.findall(".//tbody/tr")]


def pictures(root):
    encoded = (image.get("href").partition(",")[2] for image in root.iter("image"))
    return [np.asarray(Image.open(io.BytesIO(base64.b64decode(text)))) for text in encoded]


def floor(side=2):
    return polygon(np.array([(-1, 0, -1), (-1, 0, 1), (1, 0, 1), (1, 0, -1)]) * side / 2)


def test_the_page_of_a_bake_has_the_figures_of_its_json(cli):
    code, out, _ = cli("optimize --json -o out.glb --report r.html", VILLAGE)
    report = json.loads(out)
    root = page()
    before = report["before"]["draws"]
    after = report["after"]["draws"]
    tile = root.find(".//div[@class='tile draws']")
    assert code == 0 and words(tile).endswith(f"before {before} after {after}")
    assert [bar.get("width") for bar in tile.iter("rect")] == ["100.0%", f"{100 * after / before:.1f}%"]
    assert [(int(row[0]), row[3]) for row in rows(root, "What holds")] == [
        (each["draws"], each["remedy"]) for each in report["reasons"]
    ]
    triangles = [int(row[2].replace(",", "")) for row in rows(root, "The heaviest")]
    assert triangles == sorted(triangles, reverse=True) and sum(triangles) > 0.9 * report["after"]["triangles"]


def test_the_page_needs_nothing_else_and_is_the_same_each_time(cli):
    cli("audit --report r.html", VILLAGE)
    first = Path("r.html").read_text(encoding="utf-8")
    assert cli("audit --report r.html", VILLAGE)[0] == 0 and Path("r.html").read_text(encoding="utf-8") == first
    links = [value for each in page().iter() for key, value in each.items() if key in ("href", "src")]
    assert links and all(link.startswith("data:image/png") for link in links)
    assert not [text for text in ("<script", "url(", "@import", "://") if text in first]
    assert files_in(".") == ["r.html"]


def test_each_heavy_draw_has_its_own_reason_and_parts(cli, b):
    crates(b, b.material("Wood", RED), count=5)
    b.part("Door", box(), at=(0, 0, 4))
    grove(b, heavy_mesh(b, b.material("Leaf")))
    cli("optimize --keep Door --no-fold --report r.html", write("a.glb", b.glb()))
    trees, wood, door = rows(page(), "The heaviest")
    assert "100 instances" in trees[1] and "material Leaf" in trees[1]
    assert "5 parts: Crate" in wood[1] and wood[2] == "60" and wood[-1].startswith("one for each material")
    assert (door[1], door[-1]) == ("Door", "kept by name")


def test_copies_for_an_engine_without_instancing_are_explained(cli, b):
    grove(b, heavy_mesh(b))
    assert cli("optimize --engine godot --report r.html", write("a.glb", b.glb()))[0] == 0
    assert {row[-1] for row in rows(page(), "The heaviest")} == {
        "repeated props as plain nodes, for the engine to batch"
    }


def test_the_maps_show_the_same_ground_in_a_colour_for_each_draw(cli, b):
    for number in range(4):
        b.part(f"Tile{number}", floor(), at=(3 * number, 0, 0))
    cli("optimize --report r.html", write("a.glb", b.glb()))
    before, after = pictures(page())
    assert np.array_equal(before[..., 3], after[..., 3])
    common = [np.unique(each[each[..., 3] > 0], axis=0, return_counts=True)[1] > 2000 for each in (before, after)]
    assert [each.sum() for each in common] == [4, 1]


def odd_scene(kind):
    b = Builder()
    if kind == "lines":
        b.node("Wire", mesh=b.mesh(b.primitive(box(), mode=1)))
    elif kind != "empty":
        b.part("Odd", box(), scale={"a point": (0, 0, 0), "a wall": (1, 1, 0), "huge": (1e30,) * 3}[kind])
    return b


@pytest.mark.parametrize("kind", ["empty", "lines", "a point", "a wall", "huge"])
def test_scenes_with_nothing_to_map_get_a_page(cli, kind):
    assert cli("audit --report r.html", write("a.glb", odd_scene(kind).glb()))[0] == 0
    assert rows(page(), "Budget") and "nan" not in words(page())


@pytest.mark.parametrize("command", ["optimize", "audit", "check --max-draws 1", "optimize -o dist/"])
def test_names_stay_text(cli, command):
    b = Builder()
    crates(b, b.material(HOSTILE), name=HOSTILE)
    assert cli(f"{command} --report r.html", write("a&lt;'.glb", b.glb()))[0] in (0, 1)
    root = page()
    assert not list(root.iter("script")) and '<script>alert(1)</script>"&\\x1b\\u202e' in words(root)
    assert "a&lt;'.glb" in words(root)


def test_the_budget_is_the_configs_or_else_the_presets(cli):
    cli("audit --cascades 3 --report r.html", asset("a.glb", 100))
    assert ["draws per frame phone", "", "400", "300", "100 over"] in rows(page(), "Budget")
    write("meshbake.toml", "max-draws = 5")
    cli("optimize a.glb --report r.html")
    assert rows(page(), "Budget") == [["draw calls", "", "1", "5", "4 to spare"]]


def test_a_check_shows_failures_first_and_keeps_its_exit_code(cli):
    asset("assets/a.glb", 2)
    asset("assets/b.glb", 9)
    write("meshbake.toml", "[[total]]\nfiles = 'assets/*'\nmax-draws = 100")
    assert cli("check assets --max-draws 5 --report r.html") == cli("check assets --max-draws 5")
    assert cli("check assets --max-draws 5 --report r.html")[0] == 1
    root = page()
    assert [row[0::2] for row in rows(root, "Files")] == [["over", "9 / 5"], ["ok", "2 / 5"], ["ok", "11 / 100"]]
    worst = root.find(".//article")
    assert rows(worst, "Budget") == [["draw calls", "", "9", "5", "4 over"]] and "mend:" in words(worst)
    assert len(rows(worst, "The heaviest draws, as it is")) == 9


def test_a_check_of_a_manifest_has_each_level(cli):
    cli("tiers -o dist --levels low,high", asset("a.glb"))
    assert cli("check dist/a.tiers.json --report r.html")[0] == 0
    assert sorted(Path(row[1]).name for row in rows(page(), "Files")) == ["a.high.glb", "a.low.glb"]
    assert len(pictures(page())) == 4


def test_a_folder_lists_every_file_cached_or_broken_and_maps_the_heaviest(cli):
    for number in range(MOST_SCENES + 1):
        asset(f"assets/{number}.glb")
    asset("assets/z.glb", 4, "Wall-colonly")
    write("assets/broken.glb", "nothing")
    for _ in range(2):
        assert cli("optimize assets -o dist --jobs 1 --report r.html")[0] == 2
        root = page()
        listed = rows(root, "Files")
        assert len(listed) == MOST_SCENES + 2 and Path(listed[0][0]).name == "z.glb" and listed[1][2:4] == ["3", "1"]
        assert len(pictures(root)) == 2 * MOST_SCENES and "broken.glb: is not a glTF file" in words(root)
        assert [a.get("href") for a in root.iter("a")] == [f"#{each.get('id')}" for each in root.iter("article")]


@pytest.mark.parametrize("target", ["a.glb", "a.gltf", "data.html", "index.html", "folder.html"])
def test_nothing_but_a_report_is_replaced_and_the_work_does_not_start(cli, target):
    split_asset("a.gltf", "data.html")
    write("index.html", "<!doctype html>A game")
    Path("folder.html").mkdir()
    before = {name: Path(name).read_bytes() for name in files_in(".")}
    code, out, err = cli("optimize a.gltf --report", target)
    assert (code, out) == (2, "") and err.startswith(f"meshbake: --report {target}: ") and err.count("\n") == 1
    assert {name: Path(name).read_bytes() for name in files_in(".")} == before


def test_the_report_does_not_replace_the_part_map(cli):
    code, _, err = cli("optimize --parts r.html --report r.html", asset("a.glb"))
    assert code == 2 and "two outputs" in err and not Path("r.html").exists()


def test_an_input_that_looks_like_a_report_is_still_an_input(cli):
    cli("audit --report r.html", asset("a.glb"))
    size = Path("r.html").stat().st_size
    write("b.gltf", json.dumps({"asset": {"version": "2.0"}, "buffers": [{"uri": "r.html", "byteLength": size}]}))
    code, _, err = cli("audit b.gltf --report r.html")
    assert code == 2 and "inputs are never overwritten" in err and Path("r.html").stat().st_size == size


def test_without_the_flag_nothing_of_the_page_or_the_viewer_is_imported(tmp_path):
    script = "import sys; from meshbake.cli.main import main; main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", script, "optimize", write(tmp_path / "a.glb", yard().glb())]
    modules = subprocess.check_output(command, cwd=tmp_path, text=True).split()
    assert "meshbake.pipeline" in modules
    assert not [name for name in modules if name.startswith(("meshbake.report.page", "meshbake.web", "http.server"))]
