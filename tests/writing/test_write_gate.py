"""What an output may replace."""

import json
import os
import shutil
import signal
import struct
import subprocess
import sys
from pathlib import Path

import pytest
from builder import Builder
from shapes import quad
from support.paths import SAMPLES
from support.project import asset, files_in, split_asset, write
from support.scenes import pixels

import meshbake
from meshbake import MeshbakeError, pipeline
from meshbake.gltf.write import glb_pieces
from meshbake.project.cache import Cache, file_digest

pytestmark = pytest.mark.usefixtures("cli")
RELEASED = SAMPLES / "without-checksums"
TIERS = "tiers a.glb -o . --levels ultra --parts"


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def textured_asset(name, seed=0):
    b = Builder()
    b.part("Sign", quad(), b.material("Sign", texture=b.texture(pixels(seed))))
    b.doc["images"][0]["name"] = "wood"
    return write(name, b.glb())


def edit(name, old, new):
    data = Path(name).read_bytes()
    assert old in data
    write(name, data.replace(old, new, 1))


def flip_last_byte(name):
    data = Path(name).read_bytes()
    write(name, data[:-1] + bytes([data[-1] ^ 1]))


def save_again(name, spell=json.dumps):
    """As a tool that keeps `asset` does."""
    data = Path(name).read_bytes()
    end = 20 + struct.unpack_from("<I", data, 12)[0]
    write(name, b"".join(glb_pieces(spell(json.loads(data[20:end])).encode(), [data[end + 8 :]])))


def as_javascript(value):
    return json.dumps(value, separators=(",", ":")).replace('"error_bound":0.0', '"error_bound":0')


@pytest.fixture
def refuses(cli, monkeypatch):
    """Asserts that the command fails before any bake, and changes nothing. Returns the message."""

    def run(command):
        before = snapshot()
        with monkeypatch.context() as patch:
            patch.setattr(pipeline, "prepare", lambda *_: pytest.fail("the work has started"))
            code, _, err = cli(command)
        assert code == 2 and snapshot() == before
        return err

    return run


TAKEN_PLACES = [
    ("optimize a.glb", "a.baked.glb"),
    ("optimize a.glb -o public", "public/a.glb"),
    ("optimize . -o out", "out/a.glb"),
    ("optimize a.glb -o level.gltf", "level.bin"),
    ("optimize a.glb --parts hero.glb", "hero.glb"),
    ("optimize a.glb --parts src/main.ts", "src/main.ts"),
    ("optimize a.glb --report index.html", "index.html"),
    ("audit a.glb --report index.html", "index.html"),
    ("check a.glb --max-draws 9 --report index.html", "index.html"),
    ("check a.glb --update-baseline --baseline data.json", "data.json"),
    (TIERS, "a.ultra.glb"),
    (TIERS, "a.ultra.parts.json"),
    (TIERS, "a.tiers.json"),
    ("runtime -o src", "src/index.js"),
    ("init", "meshbake.toml"),
]


@pytest.mark.parametrize(("command", "name"), TAKEN_PLACES)
def test_a_file_of_the_user_is_replaced_only_by_force(cli, refuses, command, name):
    asset("a.glb")
    mine = (asset(name, 5) if name.endswith(".glb") else write(name, '{"version": 1}')).read_bytes()
    err = refuses(command)
    assert name in err and "--force" in err
    assert cli(f"{command} --force")[0] == 0 and Path(name).read_bytes() != mine


@pytest.mark.parametrize(("command", "name"), TAKEN_PLACES)
def test_an_empty_file_and_then_our_own_are_replaced(cli, command, name):
    asset("a.glb")
    write(name, "")
    assert cli(command)[0] == 0 and Path(name).read_bytes()
    asset("a.glb", 4)
    assert cli(command)[0] == (2 if command == "init" else 0)


def test_the_file_that_is_named_is_replaced(cli):
    asset("a.glb")
    asset("b.glb", 5)
    assert cli("optimize a.glb -o b.glb")[0] == 0 and meshbake.audit("b.glb").draws == 1


@pytest.mark.parametrize("name", ["hero.glb", "a.tiers.json", "base.json"])
def test_an_output_replaces_only_its_own_kind(cli, refuses, name):
    meshbake.optimize(asset("a.glb"), "hero.glb")
    cli(TIERS)
    cli("check a.glb --baseline base.json --update-baseline")
    assert "is no part map" in refuses(f"optimize a.glb --parts {name}")
    with pytest.raises(MeshbakeError, match="is no report"):
        meshbake.audit("a.glb").save(name)


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
@pytest.mark.parametrize("name", ["a.gltf", "data.bin", "meshbake.toml", "main.ts", "menu.ts"])
def test_what_the_run_reads_is_never_replaced(refuses, name, link):
    split_asset("a.gltf", "data.bin")
    write("main.ts", "'Crate1'")
    write("menu.ts", "")
    write("meshbake.toml", "keep-from = 'menu.ts'")
    if link:
        link(name, "other")
    assert "is an input" in refuses(f"optimize a.gltf --keep-from main.* --force --parts {'other' if link else name}")


@pytest.mark.parametrize(
    "command",
    [
        "optimize a.ultra.glb -o new/../a.ultra.glb",
        "optimize a.glb -o a.ultra.glb",
        "tiers a.glb -o . --levels ultra",
        "check a.glb --update-baseline --baseline a.ultra.glb",
    ],
)
def test_a_source_under_another_name_is_never_replaced(refuses, command):
    Path("a.glb").symlink_to(asset("a.ultra.glb"))
    assert "is an input" in refuses(f"{command} --force")


def test_the_side_file_of_another_source_is_never_replaced(cli):
    asset("assets/a.glb")
    split_asset("assets/b.gltf", "../dist/a.glb")
    buffer = Path("dist/a.glb").read_bytes()
    code, _, err = cli("optimize assets -o dist --force --jobs 1")
    assert code == 2 and "is an input" in err and Path("dist/a.glb").read_bytes() == buffer


def test_the_materials_of_an_obj_are_never_replaced(cli):
    write("a.obj", "mtllib a.mtl\nusemtl Red\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    write("a.mtl", "newmtl Red\n")
    before = snapshot()
    assert "is an input" in cli("optimize a.obj --parts a.mtl --force")[2] and snapshot() == before


def test_two_outputs_never_share_a_name_in_any_case(refuses):
    asset("a.glb")
    assert "two outputs" in refuses("optimize a.glb -o out.glb --parts OUT.GLB --force")


EDITS = {
    "a name": lambda name: edit(name, b"Wood", b"Teak"),
    "the geometry": flip_last_byte,
    "saved by another tool": lambda name: save_again(name, as_javascript),
    "another file": lambda name: asset(name, 7),
}


@pytest.mark.parametrize("what", EDITS)
@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("optimize assets/a.glb", "assets/a.baked.glb"),
        ("optimize assets -o assets/out", "assets/out/a.glb"),
        ("tiers assets/a.glb -o . --levels ultra", "a.ultra.glb"),
    ],
)
def test_a_bake_that_was_changed_is_the_users(cli, refuses, command, output, what):
    asset("assets/a.glb")
    assert cli(command)[0] == 0
    EDITS[what](output)
    assert "--force" in refuses(command)


def test_an_edited_bake_beside_its_source_is_no_second_source(cli, refuses):
    asset("assets/a.glb")
    cli("optimize assets")
    edit("assets/a.baked.glb", b"Wood", b"Teak")
    assert "replace it with --force" in refuses("optimize assets")
    assert cli("optimize assets --force")[0] == 0 and files_in("assets") == ["a.baked.glb", "a.glb"]


@pytest.mark.parametrize("name", ["level.bin", "level.textures/wood.png"])
def test_a_side_file_that_was_changed_is_the_users(cli, refuses, name):
    for seed in range(2):
        assert cli("optimize -o level.gltf", textured_asset("a.glb", seed))[0] == 0
    flip_last_byte(name)
    assert name in refuses("optimize a.glb -o level.gltf")


def test_an_image_of_the_user_is_not_replaced(cli):
    textured_asset("a.glb")
    write("level.textures/wood.png", "mine")
    before = snapshot()
    assert "--force" in cli("optimize a.glb -o level.gltf")[2] and snapshot() == before


def test_an_edited_manifest_is_the_users_but_line_ends_are_no_edit(cli, refuses):
    asset("a.glb")
    cli(TIERS)
    write("a.tiers.json", Path("a.tiers.json").read_bytes().replace(b"\n", b"\r\n"))
    assert cli(TIERS)[0] == 0
    edit("a.tiers.json", b'"full"', b'"lite"')
    assert "a.tiers.json" in refuses(TIERS)


def test_a_file_that_appears_during_the_bake_is_not_replaced(cli, monkeypatch):
    prepare = pipeline.prepare
    monkeypatch.setattr(pipeline, "prepare", lambda *given: write("a.baked.glb", "mine") and prepare(*given))
    assert cli("optimize", asset("a.glb"))[0] == 2 and Path("a.baked.glb").read_text() == "mine"


def test_an_artists_file_with_the_name_of_a_bake_is_a_source(cli):
    asset("assets/room.glb")
    lit = asset("assets/room.baked.glb", 5).read_bytes()
    assert cli("optimize assets -o dist --jobs 1")[0] == 0 and files_in("dist") == ["room.baked.glb", "room.glb"]
    assert len(meshbake.check("assets", max_draws=9).files) == 2
    for flags in ("", "--force"):
        assert cli(f"optimize assets --jobs 1 {flags}")[0] == 2
        assert Path("assets/room.baked.glb").read_bytes() == lit


def test_bakes_of_any_name_are_no_sources(cli):
    asset("a.glb")
    cli(TIERS)
    cli("optimize a.glb -o final.gltf")
    cli("optimize a.glb -o edited.glb")
    edit("edited.glb", b"Wood", b"Teak")
    report = meshbake.optimize_folder(".", "dist", jobs=1)
    assert [each.file for each in report.files] == ["a.glb", "edited.glb"]
    assert report.warnings == ["final.gltf is a bake, so it was left out. Bake it alone, with -o NAME.glb."]
    assert meshbake.optimize_folder("final.gltf", "dist").files[0].status == "baked"


def test_swapped_arguments_cost_no_source(cli, refuses):
    asset("assets/a.glb")
    cli("optimize assets -o dist")
    Path("dist/.meshbake-cache.json").unlink()
    assert "only outputs" in refuses("optimize dist -o assets")
    assert "--force" in refuses("optimize dist/a.glb -o assets")


def test_python_has_the_same_gate():
    asset("a.glb")
    write("main.ts", "'Crate1'")
    write("notes.json", "{}")
    result = meshbake.optimize("a.glb", keep_from="*.ts")
    for save in (
        lambda name, **flags: meshbake.optimize("a.glb", "b.glb", parts=name, **flags),
        lambda name, **flags: result.save("b.glb", name, **flags),
        result.report.save,
    ):
        write("notes.json", "{}")
        with pytest.raises(MeshbakeError, match="force=True"):
            save("notes.json")
        save("notes.json", force=True)
        assert Path("notes.json").read_text() != "{}"
        with pytest.raises(MeshbakeError, match="is an input"):
            save("a.glb", force=True)
    with pytest.raises(MeshbakeError, match="is an input"):
        result.save("b.glb", "main.ts", force=True)


EARLY_COMMANDS = [
    "optimize a.glb --parts a.parts.json",
    "optimize a.glb -o level.gltf",
    "optimize a.glb -o dist",
    TIERS,
]


@pytest.mark.parametrize("command", EARLY_COMMANDS)
def test_outputs_without_checksums_are_rebuilt(cli, command):
    shutil.copytree(RELEASED, ".", dirs_exist_ok=True)
    textured_asset("a.glb", seed=1)
    before = snapshot()
    assert cli(command)[0] == 0 and snapshot() != before


@pytest.mark.parametrize(
    ("command", "change"),
    [
        ("optimize a.glb", lambda: save_again("a.baked.glb")),
        ("optimize a.glb", lambda: save_again("a.baked.glb", as_javascript)),
        ("optimize a.glb", lambda: edit("a.baked.glb", b"meshbake 0", b"Sculptor 0")),
        ("optimize a.glb -o level.gltf", lambda: write("level.bin", "mine")),
        ("optimize a.glb -o dist", lambda: flip_last_byte("dist/a.glb")),
    ],
)
def test_outputs_without_checksums_are_the_users_once_they_were_changed(refuses, command, change):
    shutil.copytree(RELEASED, ".", dirs_exist_ok=True)
    textured_asset("a.glb")
    change()
    assert "--force" in refuses(command)


def test_outputs_of_an_earlier_release_are_baked_again():
    shutil.copytree(RELEASED, ".", dirs_exist_ok=True)
    textured_asset("a.glb")
    assert file_digest(Path("a.glb")) == Cache(Path("dist")).entry(Path("dist/a.glb")).source
    assert [meshbake.optimize_folder("a.glb", "dist").files[0].status for _ in range(2)] == ["baked", "unchanged"]
    assert b"meshbake 0.1.0" not in Path("dist/a.glb").read_bytes()


def test_force_bakes_again_what_is_up_to_date():
    asset("assets/a.glb")
    runs = [meshbake.optimize_folder("assets", "dist", force=force) for force in (False, False, True)]
    assert [run.files[0].status for run in runs] == ["baked", "unchanged", "baked"]


def test_an_output_that_is_named_beside_its_source_is_not_left_out_in_silence(cli):
    cli("optimize", asset("assets/a.glb"))
    report = meshbake.optimize_folder(["assets/a.glb", "assets/a.baked.glb"], "dist")
    assert report.warnings == ["assets/a.baked.glb is a bake, so it was left out. Bake it alone, with -o NAME.glb."]
    assert cli("optimize assets/a.baked.glb -o dist/again.glb")[0] == 0 and len(list(Path("dist").glob("*.glb"))) == 2


STOPS_BEFORE_RENAMING = """
import pathlib, sys
from meshbake.cli.main import main
pathlib.Path.replace = lambda *_: (print(flush=True), sys.stdin.read())
main(sys.argv[1:])
"""


@pytest.mark.skipif(sys.platform == "win32", reason="there, drafts go by their age")
@pytest.mark.parametrize("later", ["optimize a.glb -o out/b.glb", "optimize a.glb -o out"])
def test_drafts_are_cleared_once_their_run_is_dead(cli, later):
    asset("a.glb")
    write("out/.notes.meshbake", "mine")
    command = [sys.executable, "-c", STOPS_BEFORE_RENAMING, "tiers", "a.glb", "-o", "out", "--levels", "ultra"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        run.stdout.readline()
        assert cli(later)[0] == 0 and len(list(Path("out").glob(".*.meshbake"))) == 3
        run.send_signal(signal.SIGKILL)
    assert cli(later)[0] == 0 and list(Path("out").glob(".*.meshbake")) == [Path("out/.notes.meshbake")]
