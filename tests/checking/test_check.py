import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from shapes import box, terrain
from support.bake import VILLAGE
from support.project import asset, split_asset, write, yard

import meshbake
from meshbake import MeshbakeError

pytestmark = pytest.mark.usefixtures("cli")


def checked_files(*arguments, **settings):
    return [each.file for each in meshbake.check(*arguments, max_draws=100, **settings).files]


def test_the_village_fails_and_its_bake_passes(cli):
    shutil.copy(VILLAGE, ".")
    code, out, _ = cli("check village.glb --max-draws 300")
    assert code == 1
    assert "draw calls: 461 is 161 over the limit of 300" in out
    assert "nodes): " in out and "`meshbake optimize` brings it to" in out
    cli("optimize village.glb")
    for path in ("village.baked.glb", "."):
        assert cli("check --max-draws 300", path) == (0, "1 file checked: all within budget.\n", "")
    assert cli("check village.glb --max-draws 300")[0] == 1


@pytest.mark.parametrize(
    ("flag", "value", "costliest"),
    [
        ("draws", 4, "Crate* (3 nodes)"),
        ("shadow-draws", 3, "Crate* (3 nodes)"),
        ("frame-draws", 7, "Crate* (3 nodes)"),
        ("triangles", 36 + len(np.ravel(terrain(20, 20)["indices"])) // 3, "Ground"),
        ("primitive-vertices", len(terrain(20, 20)["POSITION"]), "Ground"),
        ("materials", 2, "Crate* (3 nodes)"),
        ("texture-size", 128, "images[0]"),
        ("gpu-memory", "gpu_bytes", "images[0]"),
        ("download", "file_bytes", "Ground"),
    ],
)
def test_each_limit_passes_at_its_figure_and_fails_below(cli, flag, value, costliest):
    b = yard()
    grass = b.material("Grass", texture=b.texture(np.zeros((64, 128, 3))))
    b.part("Ground", terrain(20, 20), grass, extras={"castShadow": False})
    write("a.glb", b.glb())
    value = getattr(meshbake.audit("a.glb"), value) if isinstance(value, str) else value
    assert cli(f"check a.glb --max-{flag} {value}")[0] == 0
    code, out, _ = cli(f"check a.glb --json --max-{flag} {value - 1}")
    [failure] = json.loads(out)["files"][0]["failures"]
    assert (code, failure["value"], failure["limit"], failure["costs"][0]["name"]) == (1, value, value - 1, costliest)
    assert failure["mend"].strip(". ")


def test_download_size_includes_side_files():
    file = split_asset("a.gltf", "a.bin")
    total = file.stat().st_size + Path("a.bin").stat().st_size
    assert meshbake.check(file, max_download=total).ok
    assert not meshbake.check(file, max_download=total - 1).ok


def test_a_required_node_must_be_in_a_scene(cli):
    b = yard()
    b.add("nodes", {"name": "Orphan"})
    write("a.glb", b.glb())
    assert cli("check a.glb --require Crate1 --require Cr*")[0] == 0
    assert cli("check a.glb --require Orphan")[0] == 1
    assert "Did you mean" in cli("check a.glb --require Crat1")[1].replace("\n" + " " * 10, " ")
    assert cli("check a.glb --require Crate1 --bake")[0] == 1


@pytest.mark.parametrize(
    ("settings", "limits"),
    [
        ({"preset": "phone"}, {"frame_draws": 300, "file_bytes": 5_000_000}),
        ({"preset": "desktop", "max_download": "none"}, {"frame_draws": 1500}),
        ({"preset": "phone", "max_frame_draws": 9}, {"frame_draws": 9, "file_bytes": 5_000_000}),
        *(({"max_triangles": text}, {"triangles": 1500}) for text in ("1500", "1,500", "1 500", "1.5k", "1_500")),
        *(({"max_download": text}, {"file_bytes": 1_500_000}) for text in ("1.5MB", "1.5 mb", "1,500 kB", "1.5M")),
        ({"max_download": "1.5\N{NO-BREAK SPACE}MiB"}, {"file_bytes": 3 << 19}),
    ],
)
def test_presets_and_amounts(settings, limits):
    assert meshbake.check(yard().glb(), **settings).files[0].limits == limits


@pytest.mark.parametrize("text", ["1,5 MB", "0,500 MB", "1.500", "5 parsecs", "-1", "", "nan", "9" * 30, -1, True])
def test_an_unclear_amount_is_refused(text):
    with pytest.raises(MeshbakeError, match=r"^--max-download: "):
        meshbake.check(yard().glb(), max_download=text)


@pytest.mark.parametrize(
    ("flags", "passes"),
    [
        ("", 1),
        ("--directional-lights 0", 0),
        ("--directional-lights 2 --cascades 3 --spot-lights 2 --point-lights 1", 14),
    ],
)
def test_the_frame_model(cli, flags, passes):
    asset("a.glb")
    report = json.loads(cli(f"check a.glb --json --preset phone {flags}")[1])
    audit = json.loads(cli(f"audit a.glb --json {flags}")[1])
    assert report["files"][0]["figures"]["frame_draws"] == audit["frame_draws"] == 3 + 3 * passes


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["a.glb"], "no limit is set"),
        (["a.glb", "--preset", "none"], "no limit is set"),
        (["missing.glb", "--max-draws", "9"], "missing.glb: cannot be read"),
        (["empty", "--max-draws", "9"], "empty: holds no .glb or .gltf"),
        (["a.glb", "empty", "--max-draws", "9"], "empty: holds no"),
        (["a.glb", "*.gltf", "--max-draws", "9"], "*.gltf: matches no"),
        ([".", "--exclude", "a.glb", "--max-draws", "9"], "what is excluded"),
        (["", "--max-draws", "9"], "a path is empty"),
        (["a.glb", "--baseline", "b.json"], "no such baseline"),
        (["a.glb", "--update-baseline"], "--baseline FILE"),
    ],
)
def test_it_never_passes_on_nothing(cli, arguments, told):
    asset("a.glb")
    Path("empty").mkdir()
    code, out, err = cli("check", *arguments)
    assert code == 2 and told in err and "within budget" not in out


def test_an_unreadable_file_does_not_hide_the_others(cli):
    write("a.glb", "version https://git-lfs.github.com/spec/v1\n")
    asset("b.glb")
    code, out, err = cli("check . --max-draws 1")
    assert code == 2 and "1 over budget, 1 unreadable" in out and "a.glb" in err


def test_a_file_that_draws_nothing_is_pointed_out(b):
    assert meshbake.check(b.glb(), max_draws=1).warnings == ["<bytes> draws nothing in its default scene."]


def test_what_is_searched():
    for name in ("a.glb", "b/B.GLB", "drafts/c.glb", "node_modules/d.glb", ".hidden/e.glb"):
        asset(name)
    meshbake.optimize("a.glb", "a.baked.glb")
    write("b/notes.txt", "")
    Path("b/up").symlink_to("..")
    assert checked_files(".", exclude="drafts") == ["a.baked.glb", "b/B.GLB"]
    assert checked_files("**/*.glb", exclude="drafts") == ["a.baked.glb"]
    assert checked_files(["b", "b/B.GLB"]) == ["b/B.GLB"]


def test_bake_checks_the_source_and_not_its_old_bake(cli):
    meshbake.optimize(asset("a.glb"), "a.baked.glb")
    asset("a.glb", 9)
    assert cli("check . --max-triangles 36")[0] == 0
    assert cli("check . --max-triangles 36 --bake")[0] == 1
    assert cli("check . --max-draws 1 --bake")[0] == 0


def test_a_bake_that_cannot_run_does_not_hide_a_failure(cli):
    asset("a.glb")
    write("meshbake.toml", "keep-from = 'src/*.ts'\nmax-draws = 1")
    assert cli("check a.glb")[0] == 1


def test_a_total_covers_files_that_were_not_named(cli):
    asset("props/a.glb", 3)
    asset("props/b.glb", 4)
    asset("level.glb", 9)
    meshbake.optimize(asset("props/b.baked.glb", 2).read_bytes(), "props/b.baked.glb", keep="*")
    write("meshbake.toml", "[[total]]\nfiles = 'props'\nmax-draws = 4\nmax-primitive-vertices = 99")
    total = meshbake.check("props/a.glb").files[-1]
    assert (total.is_total, total.figures["draws"], total.figures["largest_primitive"]) == (
        True,
        5,
        len(box()["POSITION"]),
    )
    assert [cost.name for cost in total.failures[0].costs] == ["props/a.glb", "props/b.baked.glb"]
    assert cli("check props")[0] == 1
    assert cli("check level.glb")[0] == 2
    write("props/c.glb", "broken")
    assert cli("check props/a.glb")[0] == 2


def test_a_total_counts_a_shared_side_file_once_and_sees_hidden_folders():
    split_asset(".out/a.gltf", "all.bin")
    split_asset(".out/b.gltf", "all.bin")
    asset("other/c.glb")
    write("meshbake.toml", "[[total]]\nfiles = '.out'\nmax-download = '1 MB'")
    size = sum(file.stat().st_size for file in Path(".out").iterdir())
    assert meshbake.check(".out").files[-1].figures["file_bytes"] == size
