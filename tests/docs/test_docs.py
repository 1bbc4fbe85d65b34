import re
import shutil

import pytest
from meshbake.cli.main import build_parser, main
from support.paths import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.fixture
def clone(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "fixtures", tmp_path / "fixtures")
    monkeypatch.chdir(tmp_path)


def test_the_readme_shows_the_audit_that_its_command_prints(clone, capsys):
    assert main(["optimize", "fixtures/village.glb"]) == 0

    def without_sizes(text):  # they follow the versions of the image codecs
        return [line for line in text.replace("\\", "/").splitlines() if "file size" not in line]

    assert without_sizes(capsys.readouterr().out) == without_sizes(blocks(ROOT / "README.md", "text")[0])


@pytest.mark.parametrize("example", [example for page in PAGES for example in blocks(page, "python")])
def test_python_examples_run(example, clone, capsys):
    exec(example, {})
    assert capsys.readouterr().out


def test_every_flag_is_documented(capsys):
    commands = re.findall(r"^    (\w+) ", build_parser().format_help(), re.MULTILINE)
    assert "optimize" in commands
    for command in commands:
        with pytest.raises(SystemExit):
            main([command, "--help"])
    flags = set(re.findall(r"--[a-z-]*[a-z]\b(?!-)", capsys.readouterr().out)) - {"--help", "--output"}
    documented = set(re.findall(r"--[a-z-]+", "".join(page.read_text() for page in PAGES)))
    assert flags - documented == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
