"""The config file: where it is found, which value wins, and its errors."""

import json
from pathlib import Path

import pytest
from support.project import asset, write, yard

import meshbake

pytestmark = pytest.mark.usefixtures("cli")


def limits(path, **settings):
    return meshbake.check(path, **settings).files[0].limits


def test_the_nearest_config_above_the_input_is_used(cli, monkeypatch):
    asset("game/art/a.glb")
    write("meshbake.toml", "max-draws = 1")
    write("game/art/pyproject.toml", "[project]\ndependencies = ['meshbake']")
    assert limits("game/art/a.glb") == {"draws": 1}
    write(
        "game/pyproject.toml",
        "[tool.meshbake]\nmax-draws = 2\n[[tool.meshbake.override]]\nfiles = 'art'\nmax-materials = 7",
    )
    assert limits("game/art/*.glb") == {"draws": 2, "materials": 7}
    write("game/meshbake.toml", "\ufeffmax_draws = 3\r\n")
    assert limits("game") == {"draws": 3}
    assert cli("check game --config meshbake.toml")[0] == 1
    assert cli("check game --no-config")[0] == 2
    monkeypatch.chdir("game/art")
    assert limits("a.glb") == limits(yard().glb()) == {"draws": 3}


def test_inputs_under_two_configs_are_refused(cli):
    asset("a.glb")
    asset("phone/b.glb")
    write("meshbake.toml", "max-draws = 9")
    write("phone/meshbake.toml", "max-draws = 1")
    code, _, err = cli("check a.glb phone/b.glb")
    assert code == 2 and "meshbake.toml and phone/meshbake.toml" in err


def test_flags_beat_later_overrides_which_beat_earlier_ones_and_the_top():
    overrides = (
        "[[override]]\nfiles = 'x'\nmax-draws = 2\n[[override]]\nfiles = ['b.glb']\nmax-draws = 3\npreset = 'none'"
    )
    write("meshbake.toml", f"preset = 'phone'\nmax-draws = 1\n{overrides}")
    assert [limits(asset(name))["draws"] for name in ("a.glb", "x/a.glb", "x/b.glb", "x/b.baked.glb")] == [1, 2, 3, 3]
    assert limits("x/b.glb", max_draws=4) == {"draws": 4}
    assert limits("a.glb", preset="none") == {"draws": 1}


def test_lists_add_up_and_switches_can_be_undone(cli):
    asset("a.glb", 5)
    write("meshbake.toml", "keep = 'Crate0'\nbake = true\nmax-draws = 2")
    report = json.loads(cli("optimize a.glb --keep Crate1 --json")[1])
    assert report["lost_node_names"] == ["Crate2", "Crate3", "Crate4"]
    assert (cli("check a.glb")[0], cli("check a.glb --no-bake")[0]) == (0, 1)


@pytest.mark.parametrize(
    ("glob", "file", "matches"),
    [
        ("*.{glb,gltf}", "x/y/a.glb", True),
        ("x/*.glb", "x/y/a.glb", False),
        ("x/*.glb", "y/x/a.glb", False),
        ("x\\*.glb", "x/a.glb", True),
        ("x/", "y/x/a.glb", True),
        ("./x", "y/x/a.glb", False),
        ("x", "xx/a.glb", False),
        ("**/x/*.glb", "../public/x/a.glb", True),
        ("a.glb", "../public/a.glb", True),
        ("x/*.glb", "../x/a.glb", False),
    ],
)
def test_an_override_holds_for_the_files_that_its_glob_covers(glob, file, matches):
    config = write("game/meshbake.toml", f"max-draws = 1\n[[override]]\nfiles = '{glob}'\nmax-draws = 2")
    assert limits(asset(f"game/{file}"), config=config) == {"draws": 2 if matches else 1}


def test_paths_start_at_the_config(monkeypatch):
    asset("a [1]/art/a.glb")
    write("a [1]/src/main.ts", "find('Crate1')")
    write("a [1]/meshbake.toml", "keep-from = 'src/*.ts'\nbaseline = 'b.json'")
    monkeypatch.chdir("a [1]/art")
    Path("../.git").mkdir()
    assert meshbake.optimize("a.glb").report.lost_node_names == ["Crate0", "Crate2"]
    meshbake.check("a.glb", update_baseline=True)
    assert "art/a.glb" in Path("../b.json").read_text()


def test_a_glob_that_matches_nothing_in_the_project_is_pointed_out():
    asset("a.glb")
    asset("levels/b.glb")
    tables = "[[override]]\nfiles = 'levels'\n[[override]]\nfiles = 'levls'\n[[total]]\nfiles = 'dst'\nmax-draws = 1"
    write("meshbake.toml", f"max-draws = 9\n{tables}")
    assert [text.split()[3] for text in meshbake.check("a.glb").warnings] == ["levls", "dst"]


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("max-drws = 1", "Did you mean 'max-draws'"),
        ("[[override]]\nfiles = 'a'\nkep = 'b'", "number 1: 'kep' is not an option. Did you mean 'keep'"),
        ("[[overrides]]\nfiles = 'a'", "Did you mean 'override'"),
        ("[budget]\nmax-draws = 1", "no table 'budget'"),
        ("[[override]]\nmax-draws = 1", "needs the glob"),
        ("[[override]]\nfiles = 'a'\nexclude = 'b'", "whole project"),
        ("[[total]]\nfiles = 'a'", "takes limits"),
        ("max-download = 5 MB", "not valid TOML"),
        ("max-draws = true", "max-draws: Expected"),
        ("max-draws = 1\nmax_draws = 2", "set twice"),
        ("preset = 'tablet'", "Choose from none, phone, desktop"),
        ("version = 2", "Upgrade"),
        ("root = '..'", "outside the project"),
        ("baseline = '../b.json'", "outside the project"),
    ],
)
def test_a_faulty_config_is_told_in_one_line(cli, text, told):
    asset("a.glb")
    write("meshbake.toml", text)
    for command in ("check", "audit", "optimize"):
        code, _, err = cli(command, "a.glb")
        assert code == 2 and err.startswith("meshbake: meshbake.toml: ") and told in err and err.count("\n") == 1
