"""The command line: what it prints, writes and returns."""

import json
import re

import pytest
from meshbake.cli.main import main
from support.bake import VILLAGE
from support.command import run_capped
from support.reader import Gltf
from support.scenes import crates

import meshbake

COUNTS = ("draws", "shadow_draws", "triangles", "vertices", "materials", "gpu_bytes", "file_bytes")


@pytest.fixture(autouse=True)
def village(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "village.glb").write_bytes(VILLAGE.read_bytes())
    return tmp_path / "village.glb"


@pytest.fixture
def run(capsys):
    def succeed(*arguments):
        assert main(list(arguments)) == 0
        return capsys.readouterr().out

    return succeed


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_optimize_writes_beside_the_input_and_prints_the_audit(run, village):
    text = run("optimize", "village.glb")
    result = meshbake.optimize(village)
    assert files(village.parent) == {"village.glb": VILLAGE.read_bytes(), "village.baked.glb": result.to_bytes()}
    report = result.report
    flowing = " ".join(text.split())
    assert re.search(rf"(?i)draw calls\D+{report.before.draws}\D+{report.after.draws}\b", text)
    for word in ("shadow", "triangles", "vertices", "materials", "gpu memory", "file size"):
        assert word in text.lower()
    assert report.reasons[0].examples[0] in flowing
    assert f"{len(report.lost_node_names)} node" in flowing


@pytest.mark.parametrize("command", ["optimize", "audit"])
def test_the_audit_reads_well_in_a_plain_log(run, b, tmp_path, command):
    crates(b, b.material("Glass", alphaMode="BLEND"), name="VeryLongName" * 10)
    b.save(tmp_path / "long.glb")
    for name in ("village.glb", "long.glb"):
        text = run(command, name)
        assert 20 < max(map(len, text.splitlines())) <= 80
        assert "\x1b" not in text


def test_names_print_on_a_console_without_unicode(b, tmp_path):
    crates(b, b.material("Glass", alphaMode="BLEND"), name="窓")
    done = run_capped("optimize", b.save(tmp_path / "in.glb"), cwd=tmp_path, PYTHONIOENCODING="ascii")
    assert (done.returncode, done.stderr) == (0, "")


def assert_same_reasons(printed, reasons):
    fields = ("reason", "draws", "description", "remedy")
    for shown, reason in zip(printed, reasons, strict=True):
        assert shown == {name: getattr(reason, name) for name in fields} | {"examples": reason.examples, "causes": []}


def test_optimize_json_is_the_report(run, village):
    printed = json.loads(run("optimize", "village.glb", "--json"))
    report = meshbake.optimize(village).report
    assert printed["version"]
    for side in ("before", "after"):
        assert [printed[side][name] for name in COUNTS] == [getattr(getattr(report, side), name) for name in COUNTS]
    for name in ("lost_node_names", "lost_material_names", "warnings"):
        assert printed[name] == list(getattr(report, name))
    assert_same_reasons(printed["reasons"], report.reasons)


def test_audit_json_has_its_counts_at_the_top_and_writes_nothing(run, village):
    printed = json.loads(run("audit", "village.glb", "--json"))
    audit = meshbake.audit(village)
    assert printed["version"]
    assert [printed[name] for name in COUNTS] == [getattr(audit, name) for name in COUNTS]
    assert_same_reasons(printed["reasons"], audit.reasons)
    assert list(files(village.parent)) == ["village.glb"]


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("--keep Door.001 --keep Door.002", {"keep": ["Door.001", "Door.002"]}),
        ("--keep-tree Fence.001 --keep-material Teal", {"keep_tree": ["Fence.001"], "keep_material": ["Teal"]}),
        ("--keep-from *.js --drop-data team", {"keep_from": ["*.js"], "drop_data": ["team"]}),
        ("--no-cast Woods --no-receive Roof*", {"no_cast": ["Woods"], "no_receive": ["Roof*"]}),
        ("--render-order Sign*=2 --merge-only Oak*", {"render_order": ["Sign*=2"], "merge_only": ["Oak*"]}),
        ("--max-vertices 2000 --cell-size 30.5", {"max_vertices": 2000, "cell_size": 30.5}),
        ("--no-instancing --colliders Step*", {"instancing": False, "colliders": ["Step*"]}),
        ("--engine godot --draw-cost 5000", {"engine": "godot", "draw_cost": 5000}),
        ("--addon-keys team --root .", {"addon_keys": ["team"], "root": "."}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_flag_is_the_option_of_that_name(run, village, tmp_path, flags, options):
    (tmp_path / "game.js").write_text("open('Door003')")
    run("optimize", "village.glb", "-o", "out.glb", *flags.split())
    assert (tmp_path / "out.glb").read_bytes() == meshbake.optimize(village, **options).to_bytes()


def test_the_suffix_of_the_output_picks_the_format(run, tmp_path):
    run("optimize", "village.glb", "-o", "out.gltf")
    assert "Rotor" in Gltf(tmp_path / "out.gltf").names()


def test_equal_input_gives_equal_bytes_in_any_process(tmp_path):
    for seed in "12":
        flags = ["--keep", "Door*", "--keep-material", "S*", "-o", f"{seed}.glb"]
        assert run_capped("optimize", "village.glb", *flags, cwd=tmp_path, PYTHONHASHSEED=seed).returncode == 0
    assert (tmp_path / "1.glb").read_bytes() == (tmp_path / "2.glb").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        ("optimize absent.glb", "absent.glb"),
        ("audit absent.glb", "absent.glb"),
        ("optimize notes.glb", "notes.glb"),
        ("optimize village.glb -o village.glb", "village.glb"),
        ("optimize village.glb -o link.glb", "link.glb"),
        ("optimize village.glb -o notes.glb/out.glb", "notes.glb"),
        ("optimize village.glb -o notes.glb --keep Rotr", "Rotor"),
        ("optimize village.glb --render-order Rotor", "--render-order"),
        ("optimize village.glb --max-vertices 2", "--max-vertices"),
        ("optimize village.glb --cell-size -1", "--cell-size"),
    ],
)
def test_bad_input_exits_2_in_a_line_or_two_and_changes_no_file(village, tmp_path, arguments, told):
    (tmp_path / "notes.glb").write_text("These are notes, not a scene.")
    (tmp_path / "link.glb").symlink_to(village)
    before = files(tmp_path)
    done = run_capped(*arguments.split(), cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert told in done.stderr
    assert len(done.stderr.splitlines()) <= 2
    assert files(tmp_path) == before


def test_an_unknown_option_of_the_api_is_an_error(village):
    with pytest.raises(meshbake.MeshbakeError, match="kep"):
        meshbake.optimize(village, kep=["Door"])
