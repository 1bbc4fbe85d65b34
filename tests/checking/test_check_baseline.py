"""Growth against a baseline, and the file that holds it."""

import json
import shutil
from pathlib import Path

import pytest
from support.paths import SAMPLES
from support.project import asset, write

pytestmark = pytest.mark.usefixtures("cli")


def test_a_baseline_fails_growth_past_its_tolerance(cli):
    asset("a.glb", 20)
    assert cli("check a.glb --baseline b.json --update-baseline")[0] == 0
    asset("a.glb", 22)
    code, out, _ = cli("check a.glb --baseline b.json")
    assert code == 1 and "draw calls: 22 is 2 over the baseline of 20, with 5% allowed" in out
    assert cli("check a.glb --baseline b.json --tolerance 11%")[0] == 0
    asset("a.glb", 2)
    assert cli("check a.glb --baseline b.json --tolerance 0")[0] == 0


def test_a_baseline_is_the_same_from_any_folder_and_keeps_unseen_assets(cli, monkeypatch, tmp_path):
    asset("x/a.glb")
    asset("x/b.glb")
    asset("x/c.glb")
    cli("check x --baseline b.json --update-baseline")
    first = Path("b.json").read_text()
    monkeypatch.chdir("x")
    cli("check --baseline ../b.json --update-baseline", tmp_path / "x/b.glb")
    assert Path("../b.json").read_text() == first
    Path("c.glb").unlink()
    cli("check a.glb --baseline ../b.json --update-baseline")
    assert list(json.loads(Path("../b.json").read_text())["assets"]) == ["x/a.glb", "x/b.glb"]
    asset("new.glb")
    assert "No limit applies to new.glb" in cli("check . --baseline ../b.json")[1]
    assert cli("check new.glb --baseline ../b.json")[0] == 2


def test_a_baseline_of_version_1_stays_readable(cli):
    shutil.copy(SAMPLES / "baseline-1.json", "b.json")
    asset("assets/yard.glb")
    assert cli("check assets --baseline b.json")[0] == 0
    asset("assets/yard.glb", 4)
    assert cli("check assets --baseline b.json")[0] == 1


@pytest.mark.parametrize(
    ("text", "told"),
    [('{"version": 2}', "later meshbake"), ("<<<<<<< HEAD", "merge conflict"), ('{"name": "game"}', "is no baseline")],
)
def test_what_is_no_baseline_is_not_overwritten(cli, text, told):
    asset("a.glb")
    write("b.json", text)
    code, _, err = cli("check a.glb --baseline b.json --update-baseline")
    assert code == 2 and told in err and Path("b.json").read_text() == text
