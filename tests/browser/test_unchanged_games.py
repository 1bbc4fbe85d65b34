"""Games that know nothing of meshbake play the same on a plain bake as on its source."""

import shutil
import subprocess

import numpy as np
import pytest
from builder import Builder, turn
from meshbake.cli.main import main
from shapes import box
from support import tools
from support.site import Site

PAGE = """<!doctype html><link rel="icon" href="data:,">
<body style="margin: 0"><main style="height: 100vh"></main><script src="game.js"></script>"""
CHANGED = 12  # a pixel has changed when a channel is off by more than this, of 255
ROCKS = 20


def level():
    b = Builder()
    stone = b.material("Stone", [0.5, 0.5, 0.5])
    paint = b.material("Body Paint", [0.8, 0.1, 0.1])
    light = b.material("HeadLight", [0.9, 0.9, 0.2])
    b.part("Pond", box(6, 0.2, 3), b.material("Water", [0.1, 0.1, 0.9]), at=[4, 0, 4])
    for number in range(ROCKS):
        b.part(f"Rock.{number:03}", box(0.6, 1 + number / 20, 0.6), stone, at=[number - 10, 0, -5])

    b.part("Cube.001", box(), stone, at=[-7, 0, 3])  # three.js numbers the primitives of the chassis after it
    chassis = b.mesh(b.primitive(box(3, 1, 2), paint), b.primitive(box(1, 2, 1), light), name="Cube.001")
    b.node("Chassis", mesh=chassis, at=[-3, 0, 2], rotation=turn(0.4))
    names = "Wheel Wheel.001 Torch_0 Torch_1 Torch_2 Coin Coin Coin.001 BigSpike tintRed tintGreen Gate"
    for number, name in enumerate(names.split()):
        b.part(name, box(0.8, 0.8, 0.8), stone, at=[1.3 * number - 7, 0, -1], rotation=turn(number))
    b.part("Lever", box(0.3, 2, 0.3), stone, at=[7, 0, 1], extras={"opens": "Gate"})
    mill = b.node("Old Mill", at=[0, 2, -3])
    for number in range(3):
        b.part(f"Plank{number}", box(2, 0.4, 0.2), paint, parent=mill, at=[0, number, 0])
    return b


def built(game, folder):
    """The game as a project with its level, two bakes of that, and a bundle beside its sources."""
    sources = tools.FOLDER / "games"
    shutil.copytree(sources / game, folder / "src" / game)
    shutil.copy(sources / "stage.js", folder / "src")
    (folder / "package.json").write_text("{}")
    (folder / "index.html").write_text(PAGE)
    bundler = tools.FOLDER / "node_modules" / ".bin" / "esbuild"
    flags = ["--bundle", "--minify", "--jsx=automatic", "--log-level=error", f"--outfile={folder / 'game.js'}"]
    subprocess.run([bundler, *sources.glob(f"{game}/main.*"), *flags], check=True)

    assets = folder / "assets"
    assets.mkdir()
    level().save(assets / "level.glb")
    assert main(["optimize", str(assets), "-o", str(folder / "baked")]) == 0
    assert main(["optimize", str(assets), "-o", str(folder / "unread"), "--no-read-code"]) == 0
    return Site(folder, size=(160, 120))


def played(site, assets):
    return site.open(f"index.html?from={assets}").run("await until(() => window.outcome); return outcome")


def changed_share(one, other):
    difference = np.abs(np.subtract(one["pixels"], other["pixels"])).reshape(-1, 4)
    return (difference.max(axis=1) > CHANGED).mean()


@pytest.mark.parametrize(
    ("game", "counts"),
    [
        ("fiber", {"torches": 3, "wheels": 2, "body": 2}),
        ("plain", {"coins": 3, "traps": 1, "tinted": 2, "doors": 2, "sails": 2}),
    ],
)
def test_a_game_plays_the_same_on_a_plain_bake_and_breaks_if_its_code_is_not_read(tmp_path, game, counts):
    tools.require(browser=True)
    site = built(game, tmp_path)
    source = played(site, "assets")
    assert {role: len(objects) for role, objects in source["found"].items()} == counts

    baked = played(site, "baked")
    assert baked["found"] == source["found"]
    assert changed_share(baked, source) < 0.002
    assert baked["draws"] <= source["draws"] - ROCKS + 1

    unread = played(site, "unread")
    if game == "fiber":
        assert "TypeError" in unread["error"]
    else:
        assert unread["found"]["coins"] == []
        assert changed_share(unread, source) > 0.02
