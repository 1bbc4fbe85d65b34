"""A new codec is one file and one line, and what a codec says about itself is true."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest
from shapes import terrain
from support.bake import VILLAGE
from support.reader import Gltf

import meshbake
from meshbake.codecs import CODECS, load_codec
from meshbake.gltf.formats import SHORT
from meshbake.gltf.read import read
from meshbake.scene.cost import CostModel

NEW_FILE = """
from meshbake.codecs.codec import Codec, Encoded

class Smooth(Codec):
    name = "smooth"
    extension = "KHR_mesh_quantization"
    decoder = "Smooth"

    def store_directions(self, directions, bits):
        return super().store_directions(directions, bits=16)

    def encode(self, encoding):
        signed = encoding.document.draft(extras={"batches": len(encoding.batches().node)})
        return Encoded(signed, signed)
"""
WITH_NEW_LINE = """
import sys
from meshbake.codecs import CODECS, Registration
CODECS["smooth"] = Registration("smooth:Smooth")

from meshbake.cli.main import main
code = main(sys.argv[1:])
print("numpy" in sys.modules, file=sys.stderr)
sys.exit(code)
"""


@pytest.fixture
def with_new_codec(tmp_path):
    """Runs the command line in a process where the codec is registered."""
    (tmp_path / "smooth.py").write_text(NEW_FILE)

    def run(*arguments):
        command = [sys.executable, "-c", WITH_NEW_LINE, *map(str, arguments)]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", timeout=60)

    return run


def test_the_help_lists_a_new_codec_without_importing_numpy(with_new_codec):
    done = with_new_codec("optimize", "--help")
    assert "smooth" in done.stdout
    assert done.stderr.strip() == "False"


def test_a_new_codec_bakes_and_is_reported(with_new_codec, tmp_path):
    done = with_new_codec("optimize", VILLAGE, "-o", "out.glb", "--compress", "smooth", "--json")
    report = json.loads(done.stdout)
    assert report["compression"]["codec"] == "smooth"
    assert report["needs"]["decoders"] == ["Smooth"]
    out = Gltf((tmp_path / "out.glb").read_bytes())
    assert out["extras"] == {"batches": report["after"]["draws"]}
    normals = [out["accessors"][primitive["attributes"]["NORMAL"]] for primitive in out.primitives()]
    assert SHORT in {accessor["componentType"] for accessor in normals}


def test_a_new_codec_is_refused_for_an_engine_that_cannot_read_it(with_new_codec):
    done = with_new_codec("optimize", VILLAGE, "-o", "out.glb", "--compress", "smooth", "--engine", "godot")
    assert done.returncode == 2
    assert "--compress smooth: godot cannot read it" in done.stderr


@pytest.mark.parametrize("name", CODECS)
def test_the_estimate_is_within_a_factor_of_two(b, name):
    b.part("Hills", terrain(60, 60))
    source = read(b.glb()).primitives
    formats = source.attribute_sets[0].formats
    estimate = load_codec(name).estimate_bytes(formats, source.vertices[0], source.corners[0])
    size = len(meshbake.optimize(b.glb(), compress=name).to_bytes())
    assert estimate / 2 < size < estimate * 2


def test_only_a_codec_that_shrinks_the_download_asks_for_a_small_one():
    compressing = [name for name in ("auto", *CODECS) if meshbake.Options(compress=name).is_compressing]
    assert {"meshopt", "meshopt-khr", "draco"} <= set(compressing)
    assert not {"auto", "none", "quantize"} & set(compressing)


def test_the_cost_model_prices_stored_geometry_by_the_codecs_estimate():
    def price(codec):
        cost = replace(CostModel.from_options(meshbake.Options(compress=codec)), stored_byte=1)
        return -cost.gain(buffer_bytes=1000)

    assert 1000 < price("draco") < price("meshopt") < price("none") == 2000
