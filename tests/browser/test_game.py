"""The example game of the docs."""

import shutil
from pathlib import Path

import pytest
from support.site import Site

GAME = Path(__file__).parents[2] / "docs" / "game"
STATUS = "document.querySelector('#status').textContent"
READY = "await until(() => !document.querySelector('#play').disabled);"


@pytest.fixture
def site(village_tiers, tmp_path):
    shutil.copytree(village_tiers, tmp_path / "assets")
    for name in ("index.html", "game.js"):
        shutil.copy(GAME / name, tmp_path)
    return Site(tmp_path, gpu="NVIDIA GeForce RTX 3060", size=(640, 400))


@pytest.mark.parametrize("address", ["index.html", "index.html?webgpu"])
def test_it_steps_down_under_slow_frames_and_starts_there_after_a_reload(site, address):
    site.open(address).run(f"""
        {READY}
        await play(600, () => ({STATUS}.startsWith('low') ? 1000 / 60 : 100), () => 'calibrated' in document.body.dataset);
    """)
    assert site.fetched(".glb") == ["village.high.glb", "village.medium.glb", "village.low.glb"]
    assert site.open(address).run(f"{READY} return {STATUS}") == "low, pixel ratio 1.00"
    assert site.fetched(".glb") == ["village.low.glb"]
    assert site.run("return frame()") > 0 and site.complaints == []
