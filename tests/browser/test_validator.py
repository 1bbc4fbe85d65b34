"""The Khronos validator. Where it is installed, `support.bake` also runs it on the output of every other test."""

import pytest
from shapes import triangle
from support import tools
from support.bake import VILLAGE
from support.random_scene import random_scene

import meshbake


@pytest.fixture(autouse=True)
def validator():
    tools.require()


def test_the_inputs_are_valid():
    for glb in [VILLAGE.read_bytes(), *(random_scene(seed)[0].glb() for seed in range(5))]:
        assert tools.validator_errors(glb) == {}


@pytest.mark.parametrize("name", ["village.glb", "my village.gltf"])
@pytest.mark.parametrize("options", [{}, {"engine": "godot"}, {"max_vertices": 300, "cell_size": 20}], ids=str)
def test_the_baked_village_is_valid(tmp_path, name, options):
    meshbake.optimize(VILLAGE, tmp_path / name, **options)
    assert tools.validator_errors(tmp_path / name) == {}


def test_the_validator_can_fail(b):
    b.part("Broken", triangle() | {"indices": [0, 1, 3]})
    assert "ACCESSOR_INDEX_OOB" in tools.validator_errors(b.glb())
