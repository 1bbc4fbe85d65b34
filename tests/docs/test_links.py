"""The links between the pages resolve."""

import re

import pytest
from support.manual import PAGES, README


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\]\(docs/([\w-]+\.md)\)", README.read_text()))
    assert listed == {page.name for page in PAGES if page != README}


def test_the_names_in_the_prose_of_the_development_page_are_in_the_code():
    page = (README.parent / "docs" / "development.md").read_text()
    prose = re.sub(r"(?s)```.*?```", "", page)
    functions = set(re.findall(r"`(?:[\w.]+\.)?(\w+)\(", prose))
    files = [*README.parent.glob("meshbake/**/*.py"), *README.parent.glob("tests/support/*.py")]
    defined = {name for file in files for name in re.findall(r"(?:def|class) (\w+)", file.read_text())}
    assert functions
    assert functions <= defined
