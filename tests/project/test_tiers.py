"""`meshbake tiers`, and `meshbake check` on its manifest."""

import json
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from builder import Builder
from shapes import box, quad
from support import tools
from support.codecs import DRACO, unpacked
from support.oracle import counts
from support.paths import ROOT, SAMPLES
from support.project import files_in, write
from support.reader import Gltf
from support.scenes import RED, ball, forklift, noisy

import meshbake

LEVELS = ["basic", "low", "medium", "high", "ultra"]


def town():
    b = Builder()
    forklift(b)
    b.part("Dome", ball(1, 48), b.material("Dome", RED), at=[0, 0, -9])
    b.part("Door", box(), at=[4, 0, 0], extras={"meshbake": "keep", "castShadow": True})
    b.part("Lamp", box(), at=[6, 0, 0], extras={"meshbakeLevel": "medium"})
    maps = {"texture": b.texture(noisy(0, 520)[:8]), "normalTexture": {"index": b.texture(noisy(1))}}
    b.part("Sign", quad(), b.material("Sign", doubleSided=True, **maps), at=[0, 4, 0])
    return b.glb()


@pytest.fixture(scope="module")
def default_levels(tmp_path_factory):
    """The manifest's entries, each with its file's `glb`."""
    folder = tmp_path_factory.mktemp("tiers")
    meshbake.tiers(town(), folder, name="town", config=False)
    assert files_in(folder) == sorted(["town.tiers.json", *(f"town.{level}.glb" for level in LEVELS)])
    manifest = json.loads((folder / "town.tiers.json").read_text())
    assert manifest["version"] == 1
    return [entry | {"glb": (folder / entry["file"]).read_bytes()} for entry in manifest["levels"]]


@pytest.fixture
def tiers(cli):
    """Runs the command under this config. Returns the manifest's entries by name."""

    def run(config="", flags=""):
        write("meshbake.toml", config)
        assert cli(f"tiers -o out {flags}", write("town.glb", town()))[::2] == (0, "")
        return {entry["name"]: entry for entry in json.loads(Path("out/town.tiers.json").read_text())["levels"]}

    return run


def checked(cli, arguments="out/town.tiers.json"):
    code, out, _ = cli(f"check --json {arguments}")
    return code, {each["file"].split(".")[-2]: each for each in json.loads(out)["files"]}


def test_each_level_has_its_built_in_render_settings(default_levels):
    keys = "materials shadow_cascades shadow_map_size shadow_distance draw_distance_scale pixel_ratio_cap"
    assert {entry["name"]: [entry["render"][key] for key in keys.split()] for entry in default_levels} == {
        "basic": ["lite", 0, 0, 0, 0.75, 1],
        "low": ["lite", 0, 0, 0, 0.825, 1],
        "medium": ["full", 2, 1024, 200, 1, 1.5],
        "high": ["full", 3, 2048, 400, 1.25, 2],
        "ultra": ["full", 4, 4096, 600, 1.5, 2],
    }


def test_each_file_is_valid_and_as_its_entry_says(default_levels):
    for entry in default_levels:
        gltf = Gltf(unpacked(entry["glb"]))
        audit = entry["audit"]
        assert counts(gltf) == {"draws": audit["draws"], "shadow_draws": audit["shadow_draws"]}
        assert audit["file_bytes"] == len(entry["glb"])
        assert bool(audit["shadow_draws"]) == bool(entry["render"]["shadow_cascades"])
        assert any("normalTexture" in each for each in gltf["materials"]) == (entry["render"]["materials"] == "full")
        assert (gltf.names("animations"), gltf.path("Fork"), gltf.path("Door")) == (["Work"], "Body/Fork", "Door")
        assert tools.validator_errors(entry["glb"]) == {}
        assert meshbake.verify(town(), entry["glb"]).same


def test_ultra_is_the_plain_bake_and_each_level_below_is_lighter(default_levels):
    assert default_levels[-1]["glb"] == meshbake.optimize(town(), config=False).to_bytes()
    triangles = [entry["audit"]["triangles"] for entry in default_levels]
    assert triangles == sorted(set(triangles)) and triangles[0] < triangles[-1] / 3
    assert [entry["audit"]["largest_texture"] for entry in default_levels] == [512, 520, 520, 520, 520]
    for entry in default_levels[:-1]:
        assert {"EXT_meshopt_compression", "EXT_texture_webp"} <= set(Gltf(entry["glb"])["extensionsRequired"])


def test_a_draco_source_gives_draco_levels(tmp_path):
    meshbake.tiers(meshbake.optimize(town(), compress="draco"), tmp_path, name="town", levels=["low"])
    assert DRACO in Gltf((tmp_path / "town.low.glb").read_bytes())["extensionsRequired"]


@pytest.mark.parametrize("config", ["engine = 'godot'", "[tiers.low]\nengine = 'godot'"])
def test_an_engine_without_decoders_gets_plain_files(tiers, config):
    tiers(config, "--levels low")
    assert Gltf(Path("out/town.low.glb").read_bytes())["extensionsRequired"] == []


def test_the_config_changes_a_field_and_leaves_the_rest(tiers, default_levels):
    found = tiers("[tiers]\nlevels = ['high', 'basic']\n[tiers.basic]\nshadow-cascades = 1\nsimplify = 0")
    assert list(found) == ["basic", "high"] and len(files_in("out")) == 3
    changed = {key for key, value in found["basic"]["render"].items() if value != default_levels[0]["render"][key]}
    assert changed == {"shadow_cascades", "shadow_map_size", "shadow_distance"}
    assert found["basic"]["audit"]["shadow_draws"] > 0
    assert found["basic"]["audit"]["triangles"] == default_levels[-1]["audit"]["triangles"] - 12
    assert Path("out/town.high.glb").read_bytes() == default_levels[3]["glb"]


def test_flags_beat_the_config_and_no_level_is_heavier_than_the_project(tiers):
    found = tiers("texture-size = 100\n[tiers]\nlevels = 'low'", "--levels high --lite-materials --parts")
    assert (found["high"]["audit"]["largest_texture"], found["high"]["render"]["materials"]) == (100, "lite")
    assert files_in("out") == ["town.high.glb", found["high"]["parts"], "town.tiers.json"]


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ("tiers = 3", "must be a table"),
        ("[tiers]\nlevels = ['lo']", "no level 'lo'"),
        ("[tiers.epic]\nsimplify = 1", "no level 'epic'"),
        ("[tiers.low]\ncascades = 2", "'shadow-cascades'"),
        ("[tiers.low]\nshadow-cascades = 9", "0 to 4"),
        ("[tiers.high]\ndrop = 'Dom'", "'Dome'"),
    ],
)
def test_a_bad_config_is_told_in_a_line_and_nothing_is_written(cli, config, words):
    write("meshbake.toml", config)
    code, _, error = cli("tiers -o out --levels basic,high", write("town.glb", town()))
    assert (code, error.count("\n"), words in error, Path("out").exists()) == (2, 1, True, False)


def test_without_the_extra_it_stops_with_the_install_command(tmp_path):
    write(tmp_path / "hidden" / "meshoptimizer.py", "raise ImportError")
    command = [sys.executable, "-c", "from meshbake.cli.main import run; run()", "tiers", "-o", tmp_path / "out"]
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "hidden")}
    source = write(tmp_path / "town.glb", town())
    done = subprocess.run([*command, source], cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=60)
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    assert (done.returncode, (tmp_path / "out").exists()) == (2, False)
    assert re.findall(r'-m pip install "(.*)"', done.stderr) == extras["simplify"]


@pytest.mark.parametrize("named", ["out/town.tiers.json", "out", "out/*.tiers.json"])
def test_check_holds_each_level_to_its_own_budget_with_its_own_shadow_passes(tiers, cli, named):
    entries = tiers("cascades = 3\n[tiers.low]\nmax-draws = 2", "--levels basic,low,medium,ultra")
    code, files = checked(cli, named)
    assert (code, [name for name, each in files.items() if each["failures"]]) == (1, ["low"])
    assert [files[name]["limits"].get("frame_draws") for name in entries] == [300, None, 300, 1500]
    for (name, entry), passes in zip(entries.items(), (0, 0, 2, 4), strict=True):
        assert (
            files[name]["figures"]["frame_draws"] == entry["audit"]["draws"] + passes * entry["audit"]["shadow_draws"]
        )


@pytest.fixture
def stored(cli):
    """The manifest of format version 1, with a stand-in for each of its files."""
    manifest = json.loads((SAMPLES / "town-1.tiers.json").read_text())
    for entry in manifest["levels"]:
        write(f"out/{entry['file']}", town())
    return manifest


def test_a_version_1_manifest_opens_and_the_files_are_measured_afresh(stored, cli):
    write("out/town.tiers.json", json.dumps(stored))
    code, files = checked(cli)
    assert (code, list(files)) == (0, LEVELS)
    assert [each["figures"]["frame_draws"] for each in files.values()] == [10, 10, 30, 40, 50]


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda manifest: manifest.update(version=2), "Upgrade"),
        (lambda manifest: manifest.update(levels=[]), "no levels"),
        (lambda manifest: manifest.pop("levels"), "no tiers manifest"),
        (lambda manifest: manifest["levels"][0].update(file="../town.glb"), "beside it"),
        (lambda manifest: manifest["levels"][0].update(file="gone.glb"), "gone.glb"),
        (lambda manifest: manifest["levels"][0].update(file="town.low.glb"), "two levels"),
        (lambda manifest: manifest["levels"][2]["render"].update(shadow_cascades=-3), "shadow_cascades"),
    ],
)
def test_a_bad_manifest_is_told_in_a_line(stored, cli, edit, words):
    edit(stored)
    code, _, error = cli("check", write("out/town.tiers.json", json.dumps(stored)))
    assert (code, error.count("\n"), words in error) == (2, 1, True)


def test_an_engine_release_without_the_usual_codec_gets_another(cli):
    write("town.glb", town())
    assert cli("tiers town.glb -o out --engine playcanvas@1.70 --levels high")[0] == 0
    meshbake.optimize("town.glb", "packed.glb", compress="meshopt")
    assert cli("optimize packed.glb -o old.glb --engine three@0.120")[0] == 0
    assert not any(b"_meshopt_" in Path(file).read_bytes() for file in ("out/town.high.glb", "old.glb"))
