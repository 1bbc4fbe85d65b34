"""Scenes and bakes that the tests of verify share."""

from builder import Builder
from shapes import quad

import meshbake

from .editing import Edited, differences


def accepted_bake(source, **options):
    """A bake that verify accepts, ready to be spoiled."""
    baked = Edited(meshbake.optimize(source.glb(), **options).to_bytes())
    assert differences(source, baked) == ""
    return baked


def one_part(shape=None, make_material=lambda b: None, **more):
    b = Builder()
    b.part("Part", shape or quad(), make_material(b), **more)
    return b
