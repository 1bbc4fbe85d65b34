"""Parts and shadows may be missing only where a rule lets them."""

import numpy as np
import pytest
from builder import Builder
from shapes import box, terrain
from support.editing import differences, recorded, verdict_on
from support.scenes import ball
from support.verifying import one_part


def field(count, shape=None, **more):
    b = Builder()
    top = b.node("Field")
    for step in range(count):
        b.part("Tuft", shape or box(), parent=top, at=[2 * step, 0, 0], **more)
    return b


@pytest.mark.parametrize("simplify", [0, 0.01])
def test_thinning_takes_only_its_share(simplify):
    options = {"scatter": ["Field"], "thin": 0.5, "simplify": simplify}
    source = field(40, ball(0.5, 6))
    assert not differences(source, recorded(field(20, ball(0.5, 6)), **options))
    assert "30 of 40 pieces" in differences(source, recorded(field(10, ball(0.5, 6)), **options))


@pytest.mark.parametrize("shape", [box(), ball(0.5, 8)])
def test_a_part_is_left_out_whole_or_not_at_all(shape):
    half = shape | {"indices": shape["indices"][: len(shape["indices"]) // 6 * 3]}
    assert differences(one_part(shape), recorded(one_part(half), drop=["Part"], simplify=0.01))


def test_a_part_that_is_left_out_may_coincide_with_one_that_stays(b):
    for name in ("Copy", "Part", "Copy"):
        b.part(name, box())
    assert not differences(b, recorded(one_part(box()), drop=["Copy"]))


def test_what_is_left_out_does_not_keep_a_crowd_within_the_bound_from_pairing_up(b):
    rng = np.random.default_rng(0)
    crumbs = rng.uniform(0, 0.03, (9000, 3))
    b.part("Grass", terrain(190, 190))
    baked = Builder()
    for scene, points in ((b, crumbs), (baked, crumbs + rng.uniform(-0.004, 0.004, crumbs.shape))):
        scene.part("Crumbs", {"POSITION": points})
    assert not differences(b, recorded(baked, error_bound=0.004, scatter=["Grass"], thin=0.5))


@pytest.mark.parametrize(
    ("more", "options", "same"),
    [
        ({}, {"drop_smaller": 1.1}, True),
        ({}, {"drop_smaller": 0.9}, False),
        ({}, {"drop": ["Tu*"]}, True),
        ({}, {"drop": ["Other"]}, False),
        ({"extras": {"meshbakeLevel": "high"}}, {"level": "medium"}, True),
        ({"extras": {"meshbakeLevel": "medium"}}, {"level": "medium"}, False),
    ],
)
def test_only_what_a_rule_drops_may_be_missing(more, options, same):
    assert verdict_on(field(2, **more), recorded(field(1, **more), **options)).same == same


@pytest.mark.parametrize(("extras", "size", "same"), [({}, 1.1, True), ({}, 0.9, False), ({"castShadow": 1}, 2, False)])
def test_only_a_tiny_part_may_stop_casting(extras, size, same):
    baked = recorded(one_part(box(), extras={"castShadow": False}), min_caster_size=size)
    assert verdict_on(one_part(box(), extras=extras), baked).same == same


def test_a_shadow_may_go_only_for_a_disc():
    baked = recorded(one_part(box(), extras={"castShadow": False}), blob_shadows=["Part"])
    assert "castShadow" in differences(one_part(box()), baked)
