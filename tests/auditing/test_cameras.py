import numpy as np
from builder import turn
from shapes import box
from support import tools
from support.project import asset, write

import meshbake

LENSES = [
    {"type": "perspective", "perspective": {"yfov": 0.8, "aspectRatio": 1.5, "znear": 2, "zfar": 25}},
    {"type": "perspective", "perspective": {"yfov": 1.5, "aspectRatio": 0.5, "znear": 0.1}},
    {"type": "orthographic", "orthographic": {"xmag": 12, "ymag": 4, "znear": 0, "zfar": 20}},
]


def test_cameras_see_what_three_js_does_not_cull(b):
    tools.require()
    random = np.random.default_rng(1)
    mesh = b.mesh(b.primitive(box(1, 2, 3)))

    def pose(reach):
        return {"at": random.uniform(-reach, reach, 3), "rotation": turn(random.uniform(0, 6), random.normal(size=3))}

    for number in range(300):
        b.node(f"Box{number}", mesh=mesh, scale=random.uniform(0.3, 2, 3), **pose(20))
    for number in range(20):
        b.instances(b.node(f"Pair{number}", mesh=mesh, **pose(20)), TRANSLATION=random.uniform(-5, 5, (2, 3)))
    for number in range(12):
        rig = b.node(f"Rig{number}", scale=[1 + number % 2] * 3, **pose(5))
        b.node(f"Camera{number}", rig, camera=b.add("cameras", LENSES[number % 3]), **pose(2))
    views = meshbake.audit(b.glb(), camera=True).cameras
    expected = tools.ask(tools.started("cull.mjs"), {"glb": tools.encoded(b.glb())})
    assert {view.camera: [view.draws, view.triangles] for view in views} == expected
    assert all(0 < view.draws < 160 for view in views)


def test_the_command_lists_each_camera_or_says_what_is_amiss(cli, b):
    for name, z in (("Ahead", -10), ("Behind", 10), ("Beyond", -40)):
        b.part(name, box(), at=[0, 0, z])
    b.node("Eye", camera=b.add("cameras", LENSES[0]))
    assert ["Eye", "1", "12"] in map(str.split, cli("audit --camera", write("a.glb", b.glb()))[1].splitlines())
    assert "has no camera" in cli("audit --camera", asset("none.glb"))[1]
    b.doc["cameras"] = [{"type": "perspective"}]
    code, _, err = cli("audit --camera", write("a.glb", b.glb()))
    assert code == 2 and "cameras[0]" in err
