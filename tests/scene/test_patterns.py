"""Patterns on names and paths, and names read from a game's code."""

import pytest
from shapes import box
from support.bake import bake
from support.scenes import RED, crates

import meshbake

PARTS = {
    "Door.001": "Town/Inn",
    "Door.002": "Town/Inn/Cellar",
    "Door.003": "Town/Mill",
    "Old Gate": "Town",
    "Trapdoor": "Inn",
    "Slot[1]": "Inn",
}


@pytest.fixture
def town(b):
    wood = b.material("Wood", RED)
    groups = {"": None}
    crates(b, wood)
    crates(b, b.material("Banner", RED), name="Flag")
    for i, (name, path) in enumerate(PARTS.items()):
        if path not in groups:
            above, _, last = path.rpartition("/")
            if above not in groups:
                groups[above] = b.node(above)
            groups[path] = b.node(last, groups[above])
        b.part(name, box(), wood, groups[path], at=[2 * i, 0, 0])
    return b


def kept(out):
    return {name for name in PARTS if name in out.names() and out.primitives(out.named(name))}


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("Door.001", {"Door.001"}),
        ("Door001", {"Door.001"}),
        ("Old_Gate", {"Old Gate"}),
        ("Door*", {"Door.001", "Door.002", "Door.003"}),
        ("Door.00?", {"Door.001", "Door.002", "Door.003"}),
        ("Door.00[13]", {"Door.001", "Door.003"}),
        ("Slot[1]", {"Slot[1]"}),
        ("Mill/Door*", {"Door.003"}),
        ("Mill/Door003", {"Door.003"}),
        ("Town/*/Door*", {"Door.001", "Door.003"}),
        ("Town/**/Door*", {"Door.001", "Door.002", "Door.003"}),
        ("Town/Inn/**", {"Door.001", "Door.002"}),
        ("/Town/**/**/Cellar/*", {"Door.002"}),
        ("Inn/*oor*", {"Door.001", "Trapdoor"}),
        ("/Inn/*oor*", {"Trapdoor"}),
        ("*", set(PARTS)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_pattern_keeps_what_it_matches(town, pattern, names):
    assert kept(bake(town, keep=[pattern])) == names


@pytest.mark.parametrize(
    ("option", "pattern", "near"),
    [
        ("keep", "Trapdoo", "Trapdoor"),
        ("keep", "/Mill/Door.003", "Door.002"),
        ("keep_tree", "Celar", "Cellar"),
        ("keep_material", "Baner", "Banner"),
        ("no_cast", "Celar", "Cellar"),
        ("no_receive", "Baner", "Banner"),
        ("render_order", "Celar=1", "Cellar"),
        ("merge_only", "Celar", "Cellar"),
    ],
)
def test_a_pattern_that_matches_nothing_is_an_error_with_near_names(town, option, pattern, near):
    with pytest.raises(meshbake.MeshbakeError, match=near):
        meshbake.optimize(town.glb(), **{option: [pattern]})


def test_a_rule_for_what_is_below_a_node_spares_that_node(b):
    b.part("Chimney", box(), parent=b.part("House", box()), at=[0, 1, 0])
    assert meshbake.optimize(b.glb(), no_cast=["House/**"], verify=True).report.after.shadow_draws == 1


def test_only_the_first_of_many_misses_are_given_near_names(town, tmp_path, monkeypatch):
    monkeypatch.setattr("meshbake.scene.patterns.MOST_SEARCHED", 1)
    (tmp_path / "meshbake.toml").write_text('keep = ["Trapdoo", "Celar"]')
    first, second = meshbake.audit(town.save(tmp_path / "town.glb")).warnings
    assert first.endswith("'Trapdoor'?") and second.endswith("Check the spelling, or leave it out.")


def test_a_bare_star_may_match_nothing(b):
    crates(b)
    assert bake(b, drop_data=["*"], keep_material=["*"]).draws == 1


def test_earlier_namesakes_of_a_kept_node_stay_as_empties(b):
    for i, name in enumerate(["Barn", "Shed", "Inn"]):
        b.part("Door", box(), parent=b.node(name, at=[2 * i, 0, 0]))
    out = bake(b, keep=["Inn/Door"])
    assert out.draws == 2
    assert ["mesh" in node for node in out["nodes"] if node.get("name") == "Door"] == [False, False, True]


@pytest.fixture
def code(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "src" / "levels").mkdir(parents=True)
    return tmp_path / "src"


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("find('Door.001')", {"Door.001"}),
        ('find("Door002"), find(`Old_Gate`)', {"Door.002", "Old Gate"}),
        ("// the inn's door\nfind('Trapdoor')", {"Trapdoor"}),
        ("""say("it's open"); find('Trapdoor')""", {"Trapdoor"}),
        ("const Trapdoor = find('Door.003')", {"Door.003"}),
        ("glob('Door*'); say('The Trapdoor creaks'); find('Slot[1]')", {"Slot[1]"}),
    ],
)
def test_keep_from_keeps_names_that_stand_as_string_literals(town, code, line, names):
    (code / "levels" / "town.ts").write_text(line)
    (code / "notes.md").write_text("'Old Gate'")
    assert kept(bake(town, keep_from=["src/**/*.ts"])) == names


def test_keep_from_keeps_materials_and_reads_any_encoding(town, code):
    (code / "main.ts").write_bytes("// café\nmaterials['Banner']".encode("latin-1"))
    out = bake(town, keep_from=["src/**/*.ts"])
    assert (out.draws, sorted(out.names("materials"))) == (2, ["Banner", "Wood"])


def test_keep_from_without_files_is_an_error(town, code):
    with pytest.raises(meshbake.MeshbakeError, match=r"src/\*\.gd"):
        meshbake.optimize(town.glb(), keep_from=["src/*.gd"])
