import sys

import pytest
from msgspec.structs import replace
from support.command import run_capped
from support.project import asset, write

from meshbake.web.bench_report import SOFTWARE_RENDERER, BenchReport, FrameSample, render_bench, summarize
from meshbake.web.three import NEEDED


def test_rates_are_frames_over_time_and_the_low_is_of_the_slowest_hundredth():
    frames = [FrameSample(10, 4, 1, 100)] * 196 + [FrameSample(time, 54, 1, 100) for time in (50, 90, 100, 300)]
    flight = summarize("a.glb", frames)
    assert (flight.mean_fps, flight.low_fps, flight.slow_frames) == (80, 5, 3)
    assert (flight.draws, flight.most_draws, flight.shadow_draws, flight.triangles) == (5, 54, 1, 100)


def test_the_table_names_the_gpu_warns_only_of_software_and_keeps_names_text():
    flight = summarize("levels/" * 9 + "a\x1b[2J.glb", [FrameSample(20, 1200, 3, 4_000_000)])
    report = BenchReport(gpu="Mali-G52\x1b", is_software=False, width=8, height=6, frames=1, files=[flight])
    text = render_bench(report)
    assert text.startswith("GPU: Mali-G52\\x1b\n") and "\x1b" not in text and "mean little" not in text
    assert text.splitlines()[-1].split()[1:] == ["1,200", "3", "4,000,000", "50.0", "50.0", "0"]
    assert max(map(len, text.splitlines())) <= 80 and "mean little" in render_bench(replace(report, is_software=True))


def test_software_renderers_are_known_by_name():
    names = ["llvmpipe (LLVM 15)", "ANGLE (Microsoft Basic Render Driver)", "ANGLE (Apple M2)", "Adreno (TM) 610"]
    assert [bool(SOFTWARE_RENDERER.search(name)) for name in names] == [True, True, False, False]


def test_without_playwright_it_says_what_to_install(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "playwright.sync_api", None)
    code, _, err = cli("bench", asset("a.glb"))
    assert code == 2 and "pip install playwright" in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.glb missing.glb", "missing.glb: cannot be read"),
        ("a.glb --frames 0", "--frames: is 0"),
        ("a.glb --size 640", "write it like 1280x720"),
        ("a.glb --size 9000x9000", "sides up to 8192"),
        ("a.glb --chromium ./nowhere", "--chromium ./nowhere: is no program"),
    ],
)
def test_bad_input_is_told_before_a_browser_starts(tmp_path, arguments, message):
    asset(tmp_path / "a.glb")
    for name in NEEDED:
        write(tmp_path / "three" / name, "")
    done = run_capped("bench", "--three", "three", *arguments.split(), cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "") and message in done.stderr and done.stderr.count("\n") == 1
