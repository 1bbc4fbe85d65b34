"""A damaged file bakes or raises MeshbakeError, and nothing else."""

from random import Random

import pytest
from fuzz_reader import DAMAGES, FOREIGN, SCENES, goes_through, scene, with_damaged_file

import meshbake


def audits(source):
    try:
        meshbake.audit(source)
    except meshbake.MeshbakeError:
        return False
    return True


@pytest.mark.parametrize("name", SCENES)
def test_damaged_gltf(name, tmp_path):
    assert goes_through(scene(name).glb(), tmp_path)
    outcomes = set()
    for seed in range(60):
        data = DAMAGES[max(seed % 5 - 2, 0)](name, Random(seed))
        outcomes.add(baked := goes_through(data, tmp_path, ["three", "godot"][seed % 2]))
        assert audits(data) or not baked, seed
    assert outcomes == {True, False}


@pytest.mark.parametrize("name", FOREIGN)
def test_damaged_obj_stl_and_ply(name, tmp_path, caplog):
    (tmp_path / name).write_bytes(FOREIGN[name])
    outcomes = {goes_through(tmp_path / name, tmp_path)}
    for seed in range(60):
        (tmp_path / name).write_bytes(with_damaged_file(name, Random(seed)))
        outcomes.add(goes_through(tmp_path / name, tmp_path))
    assert outcomes == {True, False}
    assert not caplog.text, "trimesh's log would reach stderr"
