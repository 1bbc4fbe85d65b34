"""The command that a missed budget names is run as it stands, and must give the figure that was promised."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from shapes import box, quad, terrain
from support.bake import VILLAGE
from support.project import asset, write
from support.scenes import RED, crates, forklift, noisy

import meshbake
from meshbake.settings.budgets import MEASURES, figure
from meshbake.settings.engines import ENGINES
from meshbake.settings.fields import flag_name

PROMISE = re.compile(r"`meshbake (optimize[^`]*)` brings it to (\d[\d,.]*\d?(?: [kMG]?B)?)")


@pytest.fixture
def town(b):
    forklift(b)
    crates(b, b.material("Glass", [*RED, 0.5], alphaMode="BLEND"))
    b.part("Land", terrain(40, 40) | {"_HEAT": np.arange(1600.0)})
    b.part("Sign", quad(), b.material("Sign", texture=b.texture(noisy(0, 256)), doubleSided=True))
    b.part("Post", box(), b.material("Varnish", extensions={"KHR_materials_clearcoat": {"clearcoatFactor": 1}}))
    return b


def checked(cli, file, name, limit):
    return json.loads(cli(f"check {file} --json {flag_name(MEASURES[name].limit)} {limit}")[1])["files"][0]


def follow(cli, mend, file):
    """Returns the promised figure. The result is mended.glb."""
    command, promised = PROMISE.search(mend).groups()
    words = shlex.split(command)
    assert cli(*words, *([] if str(file) in words else [file]), "-o", "mended.glb")[0] == 0
    return promised.rstrip(".,")


@pytest.mark.parametrize("name", MEASURES)
def test_the_command_meets_each_budget_that_the_bake_missed(cli, town, name):
    meshbake.optimize(town.glb(), "baked.glb")
    limit = int(0.85 * checked(cli, "baked.glb", name, 10**9)["figures"][name])
    (failure,) = checked(cli, "baked.glb", name, limit)["failures"]
    promised = follow(cli, failure["mend"], "baked.glb")
    mended = checked(cli, "mended.glb", name, limit)
    assert (mended["failures"], figure(name, mended["figures"][name])) == ([], promised)


def test_a_download_is_compressed_before_anything_is_lost(cli, b):
    b.part("Land", terrain(60, 60))
    (failure,) = checked(cli, write("a.glb", b.glb()), "file_bytes", len(b.glb()) // 2)["failures"]
    assert PROMISE.search(failure["mend"])[1] == "optimize --compress meshopt"


@pytest.mark.parametrize("engine", ENGINES)
def test_advice_on_a_bake_fits_the_engine_that_it_was_made_for(cli, b, engine):
    b.part("Land", terrain(40, 40))
    b.part("Sign", quad(), b.material("Sign", texture=b.texture(noisy(0, 256))))
    size = meshbake.optimize(b.glb(), "a.glb", engine=engine).report.after.file_bytes
    (failure,) = checked(cli, "a.glb", "file_bytes", size // 5)["failures"]
    follow(cli, failure["mend"], "a.glb")
    mended = Path("mended.glb").read_bytes()
    assert len(mended) < size and b"KHR_meshopt" not in mended
    assert (b"EXT_texture_webp" in mended) == ENGINES[engine].webp
    assert (b"EXT_meshopt" in mended) == (ENGINES[engine].quantization and ENGINES[engine].meshopt)


def test_advice_on_a_level_runs_as_printed_and_says_what_it_measured(cli, b):
    b.part("Land", terrain(40, 40) | {"_HEAT": np.arange(1600.0)})
    b.part("Sign", quad(), b.material("Sign", texture=b.texture(noisy(0, 512))))
    source = write("my town.glb", b.glb())
    level = "out/my town.high.glb"
    meshbake.tiers(source, "out", levels=["high"])
    limit = int(0.7 * Path(level).stat().st_size)
    (failure,) = meshbake.check("out", max_download=limit).files[0].failures
    command, promised = PROMISE.search(failure.mend).groups()
    assert "--compress" not in command and "bakes this bake again" in failure.mend
    assert cli(*shlex.split(command))[0] == 0
    assert figure("file_bytes", Path("out/my town.high.baked.glb").stat().st_size) == promised


def test_a_step_does_not_break_a_limit_that_held(b):
    b.part("Land", terrain(30, 30))
    limits = {"max_draws": 1, "max_vertices": 200, "bake": True}
    (free,) = meshbake.check(b.glb(), **limits).files[0].failures
    (bound,) = meshbake.check(b.glb(), **limits, max_primitive_vertices=200).files[0].failures
    assert PROMISE.search(free.mend)[1].endswith("--max-vertices 0") and not PROMISE.search(bound.mend)


def test_the_command_fixes_a_limit_that_the_bake_itself_would_break(cli):
    limits = "--max-draws 100 --max-download 300kB"
    assert meshbake.optimize(VILLAGE).report.after.file_bytes > 300_000
    (failure,) = json.loads(cli(f"check --json {limits}", VILLAGE)[1])["files"][0]["failures"]
    follow(cli, failure["mend"], VILLAGE)
    assert cli(f"check mended.glb {limits}")[0] == 0


def test_what_no_option_may_do_is_left_to_the_audits_advice(b):
    crates(b, extras={"gold": 5})
    (failure,) = meshbake.check(b.glb(), max_draws=1).files[0].failures
    assert not PROMISE.search(failure.mend) and meshbake.audit(b.glb()).reasons[0].remedy in failure.mend


def test_a_total_names_the_file_to_fix(cli):
    asset("assets/a.glb", 2)
    asset("assets/b.glb", 9)
    write("meshbake.toml", "[[total]]\nfiles = 'assets/*'\nmax-draws = 8")
    (failure,) = meshbake.check("assets").files[-1].failures
    follow(cli, failure.mend, file := re.match(r"In (.*?): ", failure.mend)[1])
    Path("mended.glb").replace(file)
    assert meshbake.check("assets").ok


def test_a_required_node_is_there_once_it_is_kept(cli):
    (failure,) = meshbake.check(asset("a.glb"), require="Crate1", bake=True).files[0].failures
    cli("optimize a.glb -o b.glb", *re.search(r"--keep \w+", failure.mend)[0].split())
    assert meshbake.check("b.glb", require="Crate1").ok


@pytest.mark.parametrize(
    "command", ["optimize --keep Post", "audit --keep Post", "check", "optimize -o dist/ --jobs 1"]
)
def test_a_page_starts_with_the_verdict_and_a_remedy_that_works(cli, town, command):
    write("meshbake.toml", "max-draws = 8")
    cli(f"{command} --report r.html", write("a.glb", town.glb()))
    page = Path("r.html").read_text(encoding="utf-8").partition("<body>")[2]
    assert page.index('class="verdict bad"') < page.index("<code>") < page.index('class="tiles"')
    words = shlex.split(re.search("<code>meshbake (.*?)</code>", page)[1])
    assert ("Post" in words) == ("Post" in command)
    cli(*words, "a.glb", "-o", "mended.glb")
    assert cli("check mended.glb")[0] == 0
