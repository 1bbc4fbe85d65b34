"""The way from installing to a checked build, run in a shell as the manual has it."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from support.bake import VILLAGE
from support.manual import DOCS, blocks
from support.paths import ROOT
from support.project import asset, files_in, write

needs_bash = pytest.mark.skipif(
    os.name != "posix" or not all(map(shutil.which, ("bash", "git"))), reason="the examples need bash and git"
)


def bash(script, **environment):
    clean = {
        key: value for key, value in os.environ.items() if not key.startswith(("GIT_", "PRE_COMMIT", "PYTHONPATH"))
    }
    clean |= {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}", "GIT_CONFIG_GLOBAL": os.devnull}
    clean |= {f"GIT_{who}_{what}": "a@example.com" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.run(["bash", "-ec", script], env=clean | environment, text=True, timeout=900, **streams)


@needs_bash
def test_getting_started_and_the_hook_end_in_a_refused_commit(cli, tmp_path):
    """With real pip and pre-commit, so it needs a package index. The repository is a copy of the files as they are."""
    for name in ("meshbake", "cli"):
        shutil.copytree(ROOT / name, f"origin/{name}", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml"):
        shutil.copy(ROOT / name, "origin")
    asset("game/assets/cube.glb", 1)
    shutil.copy(VILLAGE, "game/assets")
    hook_config = blocks(DOCS / "ci.md", "yaml")[0]
    steps = [
        "(cd origin && git init -b main && git add . && git commit -m Start)",
        "cd game && git init",
        *blocks(DOCS / "getting-started.md", "sh"),
        f"echo {shlex.quote(hook_config)} > .pre-commit-config.yaml",
        *blocks(DOCS / "ci.md", "sh"),
    ]
    script = "\n".join(steps).replace("REPOSITORY", (tmp_path / "origin").as_uri())
    done = bash(script, PRE_COMMIT_HOME=str(tmp_path / "hooks"))
    assert done.returncode == 1, done.stdout
    assert "assets/boss.glb\n  triangles: 12 is 11 over the limit of 1" in done.stdout
    assert bash("git -C game log --format=%s").stdout == "Hold assets to a budget\n"


@needs_bash
@pytest.mark.parametrize("most", [36, 35])
def test_the_ci_recipes_and_the_npm_script(cli, most):
    asset("assets/a.glb")
    write("meshbake.toml", f"max-triangles = {most}")
    _, github, gitlab = (yaml.safe_load(text) for text in blocks(DOCS / "ci.md", "yaml"))
    commands = [step["run"] for step in github["jobs"]["budget"]["steps"] if "run" in step] + gitlab["assets"]["script"]
    commands.append(json.loads(blocks(DOCS / "getting-started.md", "json")[0])["scripts"]["prebuild"])
    for command in (command for command in commands if not command.startswith("pip ")):
        done = bash(command, GITHUB_STEP_SUMMARY="summary.md")
        assert done.returncode == ("check" in command and most < 36), done.stdout
    suite = ElementTree.parse(gitlab["assets"]["artifacts"]["reports"]["junit"]).getroot()[0]
    assert suite.get("failures") == str(36 - most)
    assert "`dist/a.glb`" in Path("summary.md").read_text() and files_in("public") == ["models/a.glb"]
