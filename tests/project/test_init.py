"""`meshbake init`: the first config of a project."""

import tomllib
from pathlib import Path

import pytest
from support.project import asset, write

import meshbake
from meshbake import MeshbakeError

pytestmark = pytest.mark.usefixtures("cli")


def test_init_writes_a_config_that_the_project_passes_but_cannot_outgrow(cli):
    write("src/main.ts", " ".join(f"'Crate{number}'" for number in range(400)))
    write("package.json", "{}")
    odd = "assets/l'été [1] {a,b}.glb"
    asset(odd, 160)
    asset("assets/a/same.glb", 200)
    asset("assets/b/same.glb", 160)
    asset("assets/small.glb")
    assert cli("init")[0] == cli("optimize assets -o dist --jobs 1")[0] == 0
    config = tomllib.loads(Path("meshbake.toml").read_text("utf-8"))
    assert (config["preset"], "keep-from" in config, len(config["override"])) == ("phone", False, 2)
    assert cli("check dist") == (0, "4 files checked: all within budget.\n", "")
    asset(odd, 190)
    assert cli("check --bake", odd)[0] == 1


def test_init_passes_over_outputs_and_bad_files(cli):
    asset("assets/a.glb")
    cli("optimize assets -o dist")
    write("assets/bad.glb", "")
    text = meshbake.init().read_text()
    assert '"assets/a.glb": 6 draws a frame' in text and '"assets/bad.glb": cannot be read' in text
    assert "dist/" not in text


@pytest.mark.parametrize("name", ["meshbake.toml", "pyproject.toml"])
def test_init_never_replaces_or_hides_a_config(name):
    write(name, "[tool.meshbake]\nmax-draws = 1")
    with pytest.raises(MeshbakeError, match="already holds a config"):
        meshbake.init()
