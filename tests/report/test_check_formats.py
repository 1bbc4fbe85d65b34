import json
import re
from xml.etree import ElementTree

import jsonschema
import msgspec
import pytest
from support.paths import ROOT
from support.project import asset, write

from meshbake import CheckReport

SCHEMA = json.loads((ROOT / "docs" / "check.schema.json").read_text())
NASTY = "`<b>@all|\x1b[2J\n::error::x ##[error]\ufffe"


@pytest.fixture
def report(cli):
    asset("fine.glb", 1)
    asset("over, 5%.glb", 3, NASTY)
    write("broken.glb", "")
    write("meshbake.toml", "max-draws = 2\n[[total]]\nfiles = 'fine.glb'\nmax-triangles = 1")

    def run(form):
        code, out, _ = cli("check . --format", form)
        assert code == 2 and "\x1b" not in out
        return out

    return run


def test_json_follows_the_published_schema(report):
    found = json.loads(report("json"))
    jsonschema.validate(found, SCHEMA)
    assert (found["version"], found["ok"], len(found["files"])) == (1, False, 4)
    assert msgspec.json.schema(CheckReport) == SCHEMA


def test_junit_has_a_case_for_each_file_and_total(report):
    [suite] = ElementTree.fromstring(report("junit"))
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["4", "2", "1"]
    assert {case.get("name"): [child.tag for child in case] for case in suite} == {
        "broken.glb": ["error"],
        "fine.glb": [],
        "over, 5%.glb": ["failure"],
        "the sum of fine.glb": ["failure"],
    }


def test_github_gets_one_command_for_each_problem(report):
    out = report("github")
    assert [line.split("::")[1] for line in out.splitlines()[:-1]] == [
        "error file=broken.glb,title=broken.glb",
        "error file=over%2C 5%25.glb,title=over%2C 5%25.glb",
        "error title=the sum of fine.glb",
    ]
    assert "##[" not in out


def test_markdown_keeps_names_in_code_spans(report):
    out = report("markdown")
    assert "| **over** | `over, 5%.glb` | **3** / 2 | 36 |" in out
    assert "@all" in out and not re.search("@all|<b>", re.sub("`[^`\n]*`", "", out))


def test_markdown_is_short_and_shows_changes_first(cli):
    for number in range(60):
        asset(f"{number:02}.glb")
    cli("check . --baseline b.json --update-baseline")
    asset("59.glb", 2)
    lines = cli("check . --baseline b.json --format markdown")[1].splitlines()
    assert lines[4].startswith("| ok | `59.glb` | 2 (-1) |") and lines[-1] == "And 10 more."


def test_no_name_starts_a_ci_command_however_the_text_wraps(cli, report):
    out = report("text")
    for length in range(60, 85):
        out += cli("check fine.glb --require", "x" * length + "::error::x")[1]
    assert "error::x" in out and not re.search(r"^\s*::|##\[", out, re.MULTILINE)
