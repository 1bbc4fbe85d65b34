import json
import subprocess
import sys

import pytest
from support import tools
from support.project import asset, write

import meshbake
from meshbake.web.three import NEEDED


@pytest.fixture
def bench(tmp_path, monkeypatch):
    tools.require(browser=True)
    monkeypatch.chdir(tmp_path)

    def run(*arguments, three=tools.FOLDER / "node_modules/three"):
        command = [sys.executable, "-c", "from meshbake.cli.main import run; run()", "bench", "--three", three]
        command += ["--frames", "12", "--size", "160x120", *arguments]
        return subprocess.run(command, capture_output=True, text=True, timeout=300)

    return run


def test_every_file_flies_the_path_of_the_first(bench):
    meshbake.tiers(asset("a.glb", 40), "dist", levels=["low", "high"])
    done = bench("a.glb", asset("longer.glb", 400), "a.glb", "dist/a.tiers.json", "--json")
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    source, longer, again, low, high = report["files"]
    assert report["gpu"] and (report["frames"], report["width"]) == (12, 160)
    assert source["most_draws"] == 40 and 0 < source["draws"] < 40  # from inside, some are culled
    assert source["triangles"] == pytest.approx(12 * source["draws"], abs=0.1)
    assert [again[key] for key in ("draws", "shadow_draws")] == [source[key] for key in ("draws", "shadow_draws")]
    assert 40 < longer["most_draws"] < 400  # a path of its own would have had it all in view
    assert (low["most_draws"], high["most_draws"], low["shadow_draws"]) == (1, 1, 0)
    assert 0 < high["shadow_draws"] < 3  # its three cascades take turns
    assert all(0 < each["low_fps"] <= each["mean_fps"] for each in report["files"])


def test_a_three_that_does_not_load_is_told_in_a_line(bench):
    for name in NEEDED:
        write(f"three/{name}", "")
    done = bench(asset("a.glb"), three="three")
    assert done.returncode == 2 and "--three" in done.stderr and done.stderr.count("\n") == 1


def test_a_browser_that_does_not_start_is_told_in_a_line(bench):
    write("browser", "#!/bin/sh\nexit 1\n").chmod(0o755)
    done = bench(asset("a.glb"), "--chromium", "./browser")
    assert done.returncode == 2 and "cannot be started" in done.stderr and done.stderr.count("\n") == 1
