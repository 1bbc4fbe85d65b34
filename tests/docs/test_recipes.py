"""The recipes of the development page, carried out on a copy of the source."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.manual import DOCS, blocks_in
from support.paths import ROOT

RUN_THE_COPY = "import sys; from meshbake.cli.main import main; sys.exit(main(sys.argv[1:]))"


def section(heading):
    page = (DOCS / "development.md").read_text(encoding="utf-8")
    return page.split(f"\n## {heading}\n")[1].split("\n## ")[0]


def create_file(block):
    """The block's first line is a comment with the path."""
    comment, _, code = block.partition("\n")
    Path(comment.removeprefix("# ")).write_text(code)


def apply_diff(block):
    for hunk in re.split("^--- ", block, flags=re.MULTILINE)[1:]:
        name, *lines = hunk.splitlines(keepends=True)
        before = "".join(line[1:] for line in lines if line[0] != "+")
        after = "".join(line[1:] for line in lines if line[0] != "-")
        file = Path(name.strip())
        code = file.read_text(encoding="utf-8")
        assert code.count(before) == 1, f"{file} must have this once: {before}"
        file.write_text(code.replace(before, after), encoding="utf-8")


@pytest.fixture
def source_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder, copy in {"meshbake": "meshbake", "cli": "meshbake/cli", "fixtures": "fixtures"}.items():
        shutil.copytree(ROOT / folder, copy, ignore=shutil.ignore_patterns("*.baked.*"))


@pytest.mark.parametrize(
    ("heading", "effect"),
    [
        ("Add a pass", "--snap: vertices moved by at most"),
        ("Add a pass on materials", "--darken: base colours lost 10%"),
        ("Add a codec", "stored with smooth"),
        ("Add an engine", "In Tiny (--engine tiny)"),
    ],
)
def test_a_recipe_works_as_written(heading, effect, source_copy):
    recipe = section(heading)
    for block in blocks_in(recipe, "python"):
        create_file(block)
    for block in blocks_in(recipe, "diff"):
        apply_diff(block)
    (command,) = blocks_in(recipe, "sh")
    arguments = shlex.split(command)[1:]

    done = subprocess.run([sys.executable, "-c", RUN_THE_COPY, *arguments], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    assert effect in done.stdout
    assert "Verified" in done.stdout
