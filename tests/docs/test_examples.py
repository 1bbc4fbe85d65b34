"""The manual's commands, scripts and configs, run as they are written."""

import json
import shlex
import shutil
from pathlib import Path

import pytest
from meshbake.cli.main import main
from support.bake import VILLAGE
from support.manual import DOCS, PAGES, README, blocks
from support.paths import ROOT
from support.project import asset, write

import meshbake

USER_PAGES = [page for page in PAGES if page.name != "development.md"]  # its recipes change meshbake itself
IN_A_BROWSER = ("meshbake view ", "meshbake bench ")  # which have tests of their own


def examples(language):
    return [pytest.param(text, id=page.stem) for page in USER_PAGES for text in blocks(page, language)]


def commands(page):
    lines = "".join(blocks(page, "sh")).splitlines()
    return [line for line in lines if line.startswith("meshbake ") and not line.startswith(IN_A_BROWSER)]


@pytest.fixture
def clone(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "fixtures", tmp_path / "fixtures", ignore=shutil.ignore_patterns("*.baked.*"))
    monkeypatch.chdir(tmp_path)


def test_the_readme_shows_the_audit_that_its_command_prints(clone, capsys):
    assert main(["optimize", "fixtures/village.glb"]) == 0

    def without_sizes(text):  # they follow the versions of the image codecs
        return [line for line in text.replace("\\", "/").splitlines() if "file size" not in line]

    assert without_sizes(capsys.readouterr().out) == without_sizes(blocks(README, "text")[0])


@pytest.mark.parametrize("page", [page for page in USER_PAGES if commands(page)], ids=lambda page: page.stem)
def test_the_commands_of_a_page_succeed_in_order(page, clone):
    write("assets/village.glb", VILLAGE.read_bytes())
    write("src/main.ts", "scene.getObjectByName('Tower');")
    for command in commands(page):
        assert main(shlex.split(command)[1:]) == 0, command


@pytest.mark.parametrize("example", examples("console"))
def test_console_examples_print_what_they_show(example, cli):
    write("fixtures/village.glb", VILLAGE.read_bytes())
    for step in example.split("$ meshbake ")[1:]:
        command, _, shown = step.partition("\n")
        exit_code = 1 if "over budget" in shown else 0
        assert cli(command) == (exit_code, shown, "")


@pytest.mark.parametrize("example", examples("python"))
def test_python_examples_run(example, clone, capsys):
    exec(example, {})
    assert capsys.readouterr().out


def test_the_config_example_does_what_it_says(cli):
    write("meshbake.toml", blocks(DOCS / "getting-started.md", "toml")[0])
    write("src/main.ts", "'Crate1'")
    asset("assets/levels/one.glb", node="Door")
    asset("assets/props/crate.glb")
    write("assets/drafts/a.glb", "")
    assert cli("optimize assets -o dist --jobs 1")[0] == 0
    report = meshbake.check("dist")
    level, prop, total = report.files
    assert [each.limits["file_bytes"] for each in (level, prop, total)] == [8e6, 5e6, 20e6]
    assert [level.figures["frame_draws"], prop.figures["frame_draws"], report.warnings] == [9, 6, []]
    assert [failure.message for failure in level.failures] == ["no node is named 'Spawn'"]


def test_the_tiers_example_does_what_it_says(cli):
    write("meshbake.toml", blocks(DOCS / "tiers.md", "toml")[0])
    asset("yard.glb", node="Fence")
    assert cli("tiers yard.glb -o dist")[0] == 0
    basic, medium, ultra = json.loads(Path("dist/yard.tiers.json").read_text())["levels"]
    assert [level["audit"]["triangles"] for level in (basic, medium, ultra)] == [0, 36, 36]
    assert basic["render"]["pixel_ratio_cap"] == 0.8
    assert b"EXT_meshopt_compression" in Path("dist", ultra["file"]).read_bytes()
