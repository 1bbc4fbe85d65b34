"""The report page on a phone."""

import pytest
from meshbake.cli.main import main
from support.bake import VILLAGE
from support.site import Site

WIDTH, HEIGHT = 390, 664
MEASURE = """
const box = (element) => element.getBoundingClientRect();
return {
  right: Math.max(...[...document.querySelectorAll('td, p, .tile, figure')].map((each) => box(each).right)),
  remedy: box(document.querySelector('.failure')).bottom,
};
"""


@pytest.mark.parametrize("command", ["optimize -o a.glb", "audit", "check"])
def test_nothing_runs_off_the_side_and_the_remedy_is_on_the_first_screen(tmp_path, monkeypatch, command):
    site = Site(tmp_path, size=(WIDTH, HEIGHT))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "meshbake.toml").write_text("max-draws = 10")
    main([*command.split(), str(VILLAGE), "--config", "meshbake.toml", "--report", "r.html"])
    found = site.open("r.html").run(MEASURE)
    assert found["right"] <= WIDTH and found["remedy"] <= HEIGHT
