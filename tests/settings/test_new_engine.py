"""A new engine is one record and one line in `ENGINES`: everything else follows from those."""

import subprocess
import sys

import pytest
from shapes import box
from support.bake import Baked
from support.editing import Edited
from support.engine_scenes import hidden_crate
from support.scenes import grove, heavy_mesh

import meshbake
from meshbake.settings.engines import ENGINES, Engine

TOY = Engine(
    "Toy Engine",
    packages=("toy-engine",),
    quantization=False,
    hides_nodes=True,
    reads_suffixes=True,
    earlier={(2, 0): {"instancing": False}},
)


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(ENGINES, "toy", TOY)


@pytest.mark.parametrize(("engine", "instances", "draws"), [("toy", [10], 1), ("toy@1.9", [], 10)])
def test_a_bake_holds_only_what_it_reads(b, engine, instances, draws):
    grove(b, heavy_mesh(b), 10)
    out = Baked(meshbake.optimize(b.glb(), engine=engine, draw_cost=1000, verify=True))
    assert (out.instance_counts(), out.draws) == (instances, draws)


def test_what_it_cannot_read_is_refused():
    with pytest.raises(meshbake.MeshbakeError, match="toy cannot read it"):
        meshbake.Options(engine="toy", compress="meshopt")


def test_the_audit_counts_as_it_draws(b):
    glb = hidden_crate(b).glb()
    assert meshbake.audit(glb).draws == 2
    assert meshbake.audit(glb, engine="toy").draws == 1


def test_verify_holds_a_bake_to_the_record(b):
    b.part("Cart_wheel", box())
    b.part("Cart", box(2, 1, 1), at=[3, 0, 0])
    merged = Edited(meshbake.optimize(b.glb()).to_bytes())
    assert not meshbake.verify(b.glb(), merged.glb()).differences
    merged.doc["asset"]["extras"]["meshbake"]["options"]["engine"] = "toy"
    assert "Cart_wheel" in meshbake.verify(b.glb(), merged.glb()).differences[0].message


def test_it_is_found_in_package_json(b, tmp_path):
    (tmp_path / "package.json").write_text('{"dependencies": {"toy-engine": "^1.4.0"}}')
    assert meshbake.audit(hidden_crate(b).save(tmp_path / "crates.glb")).engine == "toy@1.4"


def test_the_error_for_an_unknown_engine_lists_it():
    with pytest.raises(meshbake.MeshbakeError, match=r"Choose from .*toy"):
        meshbake.Options(engine="tyo")


def test_the_help_lists_it():
    """In a process of its own, since the options are declared once, on import."""
    program = """
from meshbake.settings.engines import ENGINES, Engine
ENGINES["toybox"] = Engine("Toybox")
from meshbake.cli.main import run
run()
"""
    shown = subprocess.run([sys.executable, "-c", program, "optimize", "--help"], capture_output=True, text=True)
    assert "toybox" in shown.stdout, shown.stderr
