import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.project import asset, files_in, split_asset, write

import meshbake
from meshbake import api
from meshbake.keep import names_in_code
from meshbake.project import cache

pytestmark = pytest.mark.usefixtures("cli")


def statuses(inputs="assets", output="dist", **options):
    report = meshbake.optimize_folder(inputs, output, jobs=1, **options)
    return {Path(outcome.file).name: outcome.status for outcome in report.files}


def test_the_tree_is_mirrored_past_a_bad_file_with_the_bytes_of_single_bakes(cli):
    asset("assets/a.glb"), split_asset("assets/x/b.gltf", "b.bin"), write("assets/bad.glb", "no")
    write("assets/c.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    code, out, err = cli("optimize assets -o dist --jobs 2 --verify")
    assert (code, files_in("dist")) == (2, ["a.glb", "c.glb", "x/b.glb"])
    assert "3 baked, 1 failed: 7 -> 3 draws" in out and err.startswith("meshbake: assets/bad.glb: ")
    assert Path("dist/x/b.glb").read_bytes() == meshbake.optimize("assets/x/b.gltf").to_bytes()
    report = json.loads(cli("optimize assets -o dist --verify --json")[1])
    assert [each["status"] for each in report["files"]] == ["unchanged", "failed", "unchanged", "unchanged"]


def test_a_fault_of_our_own_costs_one_file(monkeypatch):
    asset("assets/a.glb"), asset("assets/b.glb")
    bake = api.bake
    monkeypatch.setattr(api, "bake", lambda file, *rest: 1 / 0 if file.stem == "a" else bake(file, *rest))
    assert statuses() == {"a.glb": "failed", "b.glb": "baked"}


def test_any_executor_does_the_work():
    asset("assets/a.glb"), asset("assets/b.glb")
    started = []
    with ThreadPoolExecutor(1, initializer=lambda: started.append(True)) as executor:
        assert meshbake.optimize_folder("assets", "dist", executor=executor).ok
        assert executor.submit(int).result() == 0, "it is the caller's to shut down"
    assert started and files_in("dist") == ["a.glb", "b.glb"]


@pytest.mark.parametrize(
    ("command", "written"),
    [
        ("assets/x/a.glb -o dist", ["a.glb"]),
        ("assets/**/*.glb -o dist", ["x/a.glb"]),
        ("assets assets/x/a.glb -o dist/", ["x/a.glb"]),
    ],
)
def test_where_the_mirror_starts(cli, command, written):
    asset("assets/x/a.glb")
    assert cli(f"optimize {command}")[0] == 0 and files_in("dist") == written


@pytest.mark.parametrize("output", [None, "dist", "assets/out"])
@pytest.mark.parametrize("inputs", [lambda: ".", lambda: "**/*.glb", lambda: sorted(Path().rglob("*.glb"))])
def test_outputs_are_never_inputs_even_without_the_cache(inputs, output):
    asset("assets/a.glb"), asset("assets/x/b.glb")
    statuses(inputs(), output)
    first = files_in(".")
    next(Path().rglob(cache.CACHE_NAME)).unlink()
    assert statuses(inputs(), output) == {"a.glb": "baked", "b.glb": "baked"}
    assert files_in(".") == first


def test_the_outputs_of_another_run_are_no_inputs(cli):
    asset("assets/a.glb")
    statuses()
    assert [each.file for each in meshbake.optimize_folder(".", "other").files] == ["assets/a.glb"]
    code, _, err = cli("optimize dist -o assets")
    assert code == 2 and "only outputs" in err


@pytest.mark.parametrize(
    "command",
    ["assets -o assets", "assets -o link", "assets -o assets/x", "assets/x -o assets", "assets/x b -o assets"],
)
def test_no_source_is_overwritten(cli, command):
    sources = {file: file.read_bytes() for file in map(asset, ("assets/a.glb", "assets/x/a.glb", "b/b.glb"))}
    Path("link").symlink_to("assets")
    assert cli(f"optimize {command}")[0] == 2
    assert {file: file.read_bytes() for file in sources} == sources


@pytest.mark.parametrize("output", [None, "dist"])
def test_two_inputs_never_share_an_output(output):
    asset("assets/a.glb"), split_asset("assets/A.gltf", "a.bin"), asset("assets/b.glb")
    assert statuses(output=output) == {"a.glb": "failed", "A.gltf": "failed", "b.glb": "baked"}


def test_replacing_the_bake_of_another_source_is_pointed_out():
    asset("one/a.glb", 2), asset("two/a.glb", 3)
    statuses("one")
    assert "another file" in meshbake.optimize_folder("two", "dist").warnings[0]


def relink():
    Path("assets/link.bin").unlink()
    Path("assets/link.bin").symlink_to("new.bin")


def edit_in_place():
    """With the size and the time that it had."""
    stat = Path("assets/old.bin").stat()
    shutil.copy("assets/new.bin", "assets/old.bin")
    os.utime("assets/old.bin", ns=(stat.st_atime_ns, stat.st_mtime_ns))


CHANGES = {
    "source": (lambda: write("assets/a.gltf", Path("assets/a.gltf").read_text() + " "), ["a.gltf"]),
    "side file": (edit_in_place, ["a.gltf"]),
    "link": (relink, ["a.gltf"]),
    "emptied output": (lambda: write("dist/b.glb", ""), ["b.glb"]),
    "deleted output": (lambda: Path("dist/b.glb").unlink(), ["b.glb"]),
    "override": (lambda: write("meshbake.toml", "[[override]]\nfiles = 'b.glb'\nfold = false"), ["b.glb"]),
    "kept name": (lambda: write("main.ts", "'Crate2'"), ["a.gltf", "b.glb"]),
    "broken cache": (lambda: write(f"dist/{cache.CACHE_NAME}", "{"), ["a.gltf", "b.glb"]),
    "other code": (lambda: write("main.ts", "find('Crate1');"), []),
    "budget": (lambda: write("meshbake.toml", "max-draws = 1"), []),
    "time": (lambda: os.utime("assets/b.glb", (0, 0)), []),
}


@pytest.mark.parametrize("what", CHANGES)
def test_the_cache_bakes_again_what_a_change_touches(what):
    split_asset("assets/a.gltf", "link.bin"), asset("assets/b.glb"), write("main.ts", "'Crate1'")
    data = Path("assets/link.bin").rename("assets/old.bin").read_bytes()
    write("assets/new.bin", bytes(4) + data[4:])
    Path("assets/link.bin").symlink_to("old.bin")
    statuses(keep_from="*.ts")
    change, touched = CHANGES[what]
    change()
    assert statuses(keep_from="*.ts") == {
        name: "baked" if name in touched else "unchanged" for name in ("a.gltf", "b.glb")
    }


def test_another_version_bakes_again(monkeypatch):
    asset("assets/a.glb")
    statuses()
    monkeypatch.setattr(cache, "VERSION", "99")
    assert statuses() == {"a.glb": "baked"}


def test_the_cache_moves_with_the_project_and_a_hit_loads_no_numpy(tmp_path):
    split_asset("here/assets/a.gltf", "../shared/a.bin"), write("here/src/main.ts", "'Crate1'")
    write("here/meshbake.toml", "keep-from = 'src/*.ts'\nroot = '.'\n[[override]]\nfiles = 'a.gltf'\nfold = false")
    statuses(tmp_path / "here/assets", tmp_path / "here/dist")
    assert not [file for file in Path("here/dist").iterdir() if tmp_path.name.encode() in file.read_bytes()]
    Path("here").rename("there")
    script = "import sys; from meshbake.cli.main import main; main(sys.argv[1:]); print('numpy' in sys.modules)"
    out = subprocess.check_output([sys.executable, "-c", script, "optimize", "assets", "-o", "dist"], cwd="there")
    assert out.decode().splitlines() == ["1 unchanged: 3 -> 2 draws", "False"]


def test_a_pattern_must_match_in_some_file_cached_or_not(cli):
    asset("assets/a.glb"), asset("assets/b.glb", node="Door")
    for _ in range(2):
        assert cli("optimize assets -o dist --jobs 1 --keep Door1")[0] == 0
        code, _, err = cli("optimize assets -o other --jobs 1 --keep Dor1")
        assert code == 2 and "Did you mean 'Door1'" in err


def test_the_games_code_is_not_read_again_for_each_file(monkeypatch):
    for number in range(6):
        asset(f"assets/{number}.glb")
    write("main.ts", "'Crate1'")
    searches = []
    code_files = names_in_code.code_files
    monkeypatch.setattr(names_in_code, "code_files", lambda glob: searches.append(glob) or code_files(glob))
    statuses(keep_from="*.ts")
    meshbake.check("assets", bake=True, keep_from="*.ts", max_draws=9)
    assert len(searches) == 3


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_utf_8(cli):
    asset(os.fsdecode(b"assets/caf\xe9.glb"))
    assert cli("optimize assets -o dist")[0] == cli("init")[0] == 0
    assert cli("check dist --baseline b.json --update-baseline")[0] == 0
