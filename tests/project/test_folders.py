"""Folder runs: which files are sources, and where their outputs go."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.folder_runs import statuses
from support.project import asset, files_in, split_asset, write

import meshbake
from meshbake import api
from meshbake.keep.code import scripts
from meshbake.project import cache

pytestmark = pytest.mark.usefixtures("cli")


@pytest.mark.parametrize("command", ["optimize assets -o dist", "audit assets"])
def test_one_draw_is_singular(cli, command):
    asset("assets/a.glb", 1)
    out = cli(command)[1]
    assert "1 -> 1 draw" in out and "1 draws" not in out


def test_the_tree_is_mirrored_past_a_bad_file_with_the_bytes_of_single_bakes(cli):
    asset("assets/a.glb")
    split_asset("assets/x/b.gltf", "b.bin")
    write("assets/bad.glb", "no")
    write("assets/c.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    code, out, err = cli("optimize assets -o dist --jobs 2 --verify")
    assert (code, files_in("dist")) == (2, ["a.glb", "c.glb", "x/b.glb"])
    assert "3 baked, 1 failed: 7 -> 3 draws" in out and err.startswith("meshbake: assets/bad.glb: ")
    assert Path("dist/x/b.glb").read_bytes() == meshbake.optimize("assets/x/b.gltf").to_bytes()
    report = json.loads(cli("optimize assets -o dist --verify --json")[1])
    assert [each["status"] for each in report["files"]] == ["unchanged", "failed", "unchanged", "unchanged"]


def test_a_fault_of_our_own_costs_one_file(monkeypatch):
    asset("assets/a.glb")
    asset("assets/b.glb")
    bake = api.bake
    monkeypatch.setattr(api, "bake", lambda file, *rest: 1 / 0 if file.stem == "a" else bake(file, *rest))
    assert statuses() == {"a.glb": "failed", "b.glb": "baked"}


def test_any_executor_does_the_work():
    asset("assets/a.glb")
    asset("assets/b.glb")
    started = []
    with ThreadPoolExecutor(1, initializer=lambda: started.append(True)) as executor:
        assert meshbake.optimize_folder("assets", "dist", executor=executor).ok
        assert executor.submit(int).result() == 0, "it is the caller's to shut down"
    assert started and files_in("dist") == ["a.glb", "b.glb"]


@pytest.mark.parametrize(
    ("command", "written"),
    [
        ("assets/x/a.glb -o dist", ["a.glb"]),
        ("assets/**/*.glb -o dist", ["x/a.glb"]),
        ("assets assets/x/a.glb -o dist/", ["x/a.glb"]),
    ],
)
def test_where_the_mirror_starts(cli, command, written):
    asset("assets/x/a.glb")
    assert cli(f"optimize {command}")[0] == 0 and files_in("dist") == written


@pytest.mark.parametrize("output", [None, "dist", "assets/out"])
@pytest.mark.parametrize("inputs", [lambda: ".", lambda: "**/*.glb", lambda: sorted(Path().rglob("*.glb"))])
def test_outputs_are_never_inputs_even_without_the_cache(inputs, output):
    asset("assets/a.glb")
    asset("assets/x/b.glb")
    statuses(inputs(), output)
    first = files_in(".")
    next(Path().rglob(cache.CACHE_NAME)).unlink()
    assert statuses(inputs(), output) == {"a.glb": "baked", "b.glb": "baked"}
    assert files_in(".") == first


def test_the_outputs_of_another_run_are_no_inputs(cli):
    asset("assets/a.glb")
    statuses()
    assert [each.file for each in meshbake.optimize_folder(".", "other").files] == ["assets/a.glb"]
    code, _, err = cli("optimize dist -o assets")
    assert code == 2 and "only outputs" in err


@pytest.mark.parametrize(
    "command",
    ["assets -o assets", "assets -o link", "assets -o assets/x", "assets/x -o assets", "assets/x b -o assets"],
)
def test_no_source_is_overwritten(cli, command):
    sources = {file: file.read_bytes() for file in map(asset, ("assets/a.glb", "assets/x/a.glb", "b/b.glb"))}
    Path("link").symlink_to("assets")
    assert cli(f"optimize {command}")[0] == 2
    assert {file: file.read_bytes() for file in sources} == sources


@pytest.mark.parametrize("output", [None, "dist"])
def test_two_inputs_never_share_an_output(output):
    asset("assets/a.glb")
    split_asset("assets/A.gltf", "a.bin")
    asset("assets/b.glb")
    assert statuses(output=output) == {"a.glb": "failed", "A.gltf": "failed", "b.glb": "baked"}


def test_replacing_the_bake_of_another_source_is_pointed_out():
    asset("one/a.glb", 2)
    asset("two/a.glb", 3)
    statuses("one")
    assert "another file" in meshbake.optimize_folder("two", "dist").warnings[0]


def test_a_pattern_must_match_in_some_file_cached_or_not(cli):
    asset("assets/a.glb")
    asset("assets/b.glb", node="Door")
    for _ in range(2):
        assert cli("optimize assets -o dist --jobs 1 --keep Door1")[0] == 0
        code, _, err = cli("optimize assets -o other --jobs 1 --keep Dor1")
        assert code == 2 and "Did you mean 'Door1'" in err


def test_the_games_code_is_not_read_again_for_each_file(monkeypatch):
    for number in range(6):
        asset(f"assets/{number}.glb")
    write("main.ts", "'Crate1'")
    searches = []
    code_files = scripts.matching_files
    monkeypatch.setattr(scripts, "matching_files", lambda glob: searches.append(glob) or code_files(glob))
    statuses(keep_from="*.ts")
    meshbake.check("assets", bake=True, keep_from="*.ts", max_draws=9)
    assert len(searches) == 2  # once for each run


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_file_name_need_not_be_utf_8(cli):
    asset(os.fsdecode(b"assets/caf\xe9.glb"))
    assert cli("optimize assets -o dist")[0] == cli("init")[0] == 0
    assert cli("check dist --baseline b.json --update-baseline")[0] == 0
