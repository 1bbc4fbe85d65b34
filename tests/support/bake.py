"""Bakes a scene, and holds the result to what every bake promises."""

from pathlib import Path

import meshbake

from . import tools
from .compare import TEXEL, assert_same
from .oracle import counts
from .reader import Gltf

VILLAGE = Path(__file__).parents[2] / "fixtures" / "village.glb"


class Baked(Gltf):
    def __init__(self, result):
        self.glb = result.to_bytes()
        self.report = result.report
        self.result = result
        self.draws = self.report.after.draws
        super().__init__(self.glb)


def glb_of(scene):
    return scene if isinstance(scene, bytes) else scene.glb()


def bake(scene, like=None, moved=(), tolerance=1e-4, texel=TEXEL, **options):
    """`scene` is a Builder, GLB bytes or a path. The output must draw as `like` does, which defaults to the scene."""
    source = scene if isinstance(scene, Path) else glb_of(scene)
    reference = source if like is None else glb_of(like)
    out = Baked(meshbake.optimize(source, **options))
    expected = Gltf(reference)

    states = [{"scene": scene} for scene in range(len(expected["scenes"]))]
    states += [{"time": 1.3}] * bool(expected["animations"]) + [{"moved": moved}] * bool(moved)
    engine = out.report.engine
    allowed = {"pruned": options.get("prune_attributes", False), "color_palettes": engine in ("godot", "playcanvas")}
    for state in states:
        assert_same(expected, out, tolerance, texel, **allowed, **state)
    assert not meshbake.verify(source, out.glb, root=options.get("root")).differences

    if engine != "babylon":  # its counts are held to the engine itself, in tests/browser
        assert out.report.before.draws == counts(expected, engine)["draws"]
        assert {"draws": out.draws, "shadow_draws": out.report.after.shadow_draws} == counts(out, engine)
    assert sum(reason.draws for reason in out.report.reasons) == out.draws
    for primitive in out.primitives():
        if "indices" in primitive:
            indices = out.stored(primitive["indices"])
            assert indices.max() < 256**indices.itemsize - 1, "the largest index means primitive restart"
    # Without Node, tests/browser says that this check is off.
    if not tools.missing() and (errors := tools.validator_errors(out.glb)):
        assert errors.keys() <= tools.validator_errors(reference).keys(), errors
    return out
