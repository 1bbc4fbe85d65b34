"""The example game of the docs."""

import shutil
from pathlib import Path

import pytest
from support.bake import VILLAGE
from support.site import Site

GAME = Path(__file__).parents[2] / "docs" / "game"
STATUS = "document.querySelector('#status').textContent"
READY = "await until(() => !document.querySelector('#play').disabled);"
# Plays until a lower level is queued. `win` then clicks on every door.
SLOW_ROUND = f"""
    const THREE = await import('three');
    let eye;
    THREE.Scene.prototype.onBeforeRender = (renderer, scene, camera) => (eye = camera);
    {READY}
    document.querySelector('#play').click();
    await play(130, () => 100);

    const {{ GLTFLoader }} = await import('three/addons/loaders/GLTFLoader.js');
    const win = async () => (await new GLTFLoader().loadAsync('village.glb')).scene.traverse((object) => {{
      if (!object.name.startsWith('Door')) return;
      const {{ x, y }} = object.getWorldPosition(new THREE.Vector3()).project(eye);
      const at = {{ clientX: ((1 + x) * innerWidth) / 2, clientY: ((1 - y) * innerHeight) / 2 }};
      document.querySelector('canvas').dispatchEvent(new MouseEvent('click', at));
    }});"""


@pytest.fixture
def site(village_tiers, tmp_path):
    shutil.copytree(village_tiers, tmp_path / "assets")
    shutil.copy(VILLAGE, tmp_path)  # it tells where the doors are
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
    before, after = site.open("index.html").run(f"""
        {SLOW_ROUND}
        const before = {STATUS};
        await win();
        await until(() => {STATUS} !== before);
        {READY}
        return [before, {STATUS}];""")
    assert (before, after) == ("high, pixel ratio 0.60", "medium, pixel ratio 1.00")


def test_it_goes_on_and_says_so_when_levels_fail(site):
    for name in ("basic", "low", "medium"):
        (site.folder / "assets" / f"village.{name}.glb").unlink()
    after_round, after_choice = site.open("index.html").run(f"""
        {SLOW_ROUND}
        const [trouble, menu] = document.querySelectorAll('#trouble, #quality');
        const state = () => [{STATUS}.split(',')[0], menu.value, trouble.textContent];
        await win();
        {READY}
        const afterRound = state();
        menu.value = 'low';
        await menu.onchange();
        return [afterRound, state()];""")
    assert after_round == after_choice == ["high", "auto", "A quality level could not be loaded"]
    assert not [text for text in site.complaints if text.startswith("Error")]  # none is uncaught


def test_play_does_not_wait_for_a_download_that_hangs(site):
    waiting, playing, cancelled = site.open("index.html").run(f"""
        {SLOW_ROUND}
        const {{ fetch }} = window;
        let hanging;
        window.fetch = (url, how) => (/medium.glb/.test(url) ? new Promise(() => (hanging = how)) : fetch(url, how));
        await win();
        {READY}
        const waiting = document.querySelector('#download').textContent;
        document.querySelector('#play').click();
        await new Promise((resolve) => setTimeout(resolve));
        return [waiting, document.querySelector('#message').textContent, hanging.signal.aborted];""")
    assert (waiting, playing, cancelled) == ("Loading medium: 0%", "Click on 3 doors", True)


def test_it_says_so_when_no_level_loads(site):
    for level in site.folder.glob("assets/*.glb"):
        level.unlink()
    site.open("index.html").run("await until(() => document.querySelector('#trouble').textContent.includes('Reload'))")
    assert len(site.fetched(".glb")) == 5
