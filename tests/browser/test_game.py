"""The example game of the docs."""

import shutil
from pathlib import Path

import pytest
from support.bake import VILLAGE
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
        const ms = () => ({STATUS}.startsWith('low') ? 1000 / 60 : 100);
        await play(600, ms, () => 'calibrated' in document.body.dataset);
    """)
    assert site.fetched(".glb") == ["village.high.glb", "village.medium.glb", "village.low.glb"]
    assert site.open(address).run(f"{READY} return {STATUS}") == "low, pixel ratio 1.00"
    assert site.fetched(".glb") == ["village.low.glb"]
    assert site.run("return frame()") > 0 and site.complaints == []


def test_a_round_can_be_won_and_its_end_loads_the_queued_level(site):
    shutil.copy(VILLAGE, site.folder)  # it tells where the doors are
    before, after = site.open("index.html").run(f"""
        const THREE = await import('three');
        let eye;
        THREE.Scene.prototype.onBeforeRender = (renderer, scene, camera) => (eye = camera);
        {READY}
        document.querySelector('#play').click();
        await play(130, () => 100);
        const before = {STATUS};

        const {{ GLTFLoader }} = await import('three/addons/loaders/GLTFLoader.js');
        (await new GLTFLoader().loadAsync('village.glb')).scene.traverse((object) => {{
          if (!object.name.startsWith('Door')) return;
          const {{ x, y }} = object.getWorldPosition(new THREE.Vector3()).project(eye);
          const at = {{ clientX: ((1 + x) * innerWidth) / 2, clientY: ((1 - y) * innerHeight) / 2 }};
          document.querySelector('canvas').dispatchEvent(new MouseEvent('click', at));
        }});
        if (document.querySelector('#message').textContent.endsWith('3 of 3 doors')) {READY}
        return [before, {STATUS}];""")
    assert (before, after) == ("high, pixel ratio 0.60", "medium, pixel ratio 1.00")
