"""The audit names the code that holds a draw, and each offer gives what it says. Other commands find the same."""

import json
import shlex
from pathlib import Path

import pytest
from shapes import box
from support.folder_runs import statuses
from support.project import asset, write

import meshbake
from meshbake.project.watch import watched_files

LEVEL = "assets/level.glb"
CODE = """scene.getObjectByName('Door');
if (part.name.startsWith('toon')) paint(part);
if (part.name.toLowerCase().includes('spike')) hurt(part, part.userData.walkable);
"""


@pytest.fixture(autouse=True)
def game(b, cli):
    stone = b.material("Stone", [0.5, 0.5, 0.5, 1])
    names = [
        "Door",
        "Gate",
        "Rubble",
        "Wall",
        *(f"{stem}.00{n}" for stem in ("toonA", "toonB", "Spike") for n in (1, 2, 3)),
    ]
    for number, name in enumerate(names):
        b.part(name, box(), stone, at=[2 * number, 0, 0])
    for number in range(6):
        b.part(f"Tile{number}", box(), stone, at=[2 * number, 2, 0], extras={"walkable": number < 2})
        b.part(f"Prop{number}", box(), stone, at=[2 * number, 4, 0], extras={"opens": "Gate"})
    write("package.json", "{}")
    write("src/main.js", CODE)
    Path("assets").mkdir()
    b.save(Path(LEVEL))


def causes(report):
    return {cause.text: cause for reason in report.reasons for cause in reason.causes}


def test_each_held_draw_has_its_cause_in_text_on_the_page_and_in_the_viewer(cli):
    result = meshbake.optimize(LEVEL)
    expected = {
        "src/main.js:1 looks up Door": 1,
        "src/main.js:2 looks up toon*": 6,
        "src/main.js:3 looks up *spike*": 3,
        "named in the file's own extras": 1,
        "with walkable, which a script mentions": 6,
        "with opens, which no script mentions": 6,
    }
    assert {text: cause.draws for text, cause in causes(result.report).items()} == expected
    clicks = [draw.description for draw in result.explain_draws().values()]
    assert {text: sum(text in click for click in clicks) for text in expected} == expected
    out = cli(f"audit {LEVEL} --report page.html")[1]
    assert "src/main.js:2" in out and "Read 1 script " in out
    assert "src/main.js:2" in Path("page.html").read_text("utf-8")


def test_each_offer_saves_what_it_says(cli):
    audit = meshbake.audit(LEVEL)
    offers = [offer for cause in causes(audit).values() for offer in cause.offers]
    assert len(offers) == 6
    for offer in offers:
        report = json.loads(cli(f"optimize {LEVEL} --json --verify", *shlex.split(offer.flags))[1])
        assert audit.baked_draws - report["after"]["draws"] >= offer.saved > 0, offer
        assert meshbake.verify(LEVEL, "assets/level.baked.glb").same


def test_no_group_is_offered_to_code_that_builds_each_name():
    write("src/main.js", "scene.getObjectByName(`toonA${number}`)")
    assert causes(meshbake.audit(LEVEL))["src/main.js:1 looks up toonA*"].offers == []


def test_a_match_that_is_no_lookup_has_a_way_out():
    write("src/main.js", "scene.getObjectByName(`toonA${number}`)")
    (remedy,) = (reason.remedy for reason in meshbake.audit(LEVEL).reasons if reason.reason == "kept")
    assert "--keep-from" in remedy and "--no-read-code" in remedy


def test_an_offer_counts_a_batch_for_each_numbered_name_that_has_copies(b):
    for name in ("team_1", "team_1.001", "team_2", "team_2.001", "team_2.002"):
        b.part(name, box(), at=[len(b.doc["nodes"]), 6, 0])
    b.save(Path(LEVEL))
    write("src/main.js", "part.name.startsWith('team_')")
    audit = meshbake.audit(LEVEL)
    (offer,) = causes(audit)["src/main.js:1 looks up team_*"].offers
    assert offer.saved == audit.baked_draws - meshbake.audit(LEVEL, group=["team_*"]).baked_draws == 3


def test_verify_gives_one_difference_for_each_line_of_code():
    meshbake.optimize(LEVEL, "baked.glb", read_code=False)
    assert [difference.message for difference in meshbake.verify(LEVEL, "baked.glb").differences] == [
        "Door: src/main.js:1 looks this node up, but the bake has lost it",
        "toonA.001, toonA.002, toonA.003 and 3 more: src/main.js:2 looks these nodes up, but the bake has lost them",
        "Spike.001, Spike.002, Spike.003: src/main.js:3 looks these nodes up, but the bake has lost them",
    ]


def test_a_component_from_gltfjsx_is_told_how_to_be_made_again():
    asset("assets/crates.glb", 4)
    meshes = "".join(f"<mesh geometry={{nodes.Crate{number}.geometry}} />" for number in range(4))
    write("src/Crates.jsx", f"// https://github.com/pmndrs/gltfjsx\nconst Crates = () => <group>{meshes}</group>;")
    audit = meshbake.audit("assets/crates.glb")
    assert "gltfjsx wrote src/Crates.jsx, which names every mesh" in audit.reasons[0].remedy
    Path("src/Crates.jsx").unlink()
    assert meshbake.audit("assets/crates.glb").baked_draws < audit.baked_draws


@pytest.mark.parametrize("command", [f"audit {LEVEL}", "audit assets", f"optimize {LEVEL}", "optimize assets -o dist"])
def test_names_that_go_unchecked_are_said_to(cli, command):
    assert "unchecked" not in cli(command)[1]
    assert "unchecked" in cli(f"{command} --no-read-code")[1]


def test_an_edit_bakes_only_what_it_bears_on_and_the_rest_is_still_reported(cli):
    asset("assets/crates.glb")
    statuses()
    write("src/main.js", "\n" + CODE + "find('Crate1');")
    assert statuses() == {"crates.glb": "baked", "level.glb": "unchanged"}
    cached = meshbake.optimize_folder("assets", "dist").files[1]
    alone = meshbake.optimize(LEVEL).report
    assert (cached.reasons, cached.code, cached.lost_node_names) == (alone.reasons, alone.code, alone.lost_node_names)
    assert "src/main.js:3 looks up toon*" in cli("optimize assets -o dist")[1]
    assert Path.cwd().name not in Path("dist/.meshbake-cache.json").read_text()
    write("src/lever.js", "lever.userData.opens")
    assert statuses() == {"crates.glb": "unchanged", "level.glb": "baked"}
    assert Path("src/lever.js").absolute() in watched_files([Path("assets")], None, True, {})


def test_the_audit_of_a_folder_goes_on_past_a_bad_file(cli):
    write("assets/bad.glb", "no scene")
    code, out, err = cli("audit assets --json")
    assert (code, [each["file"] for each in json.loads(out)["files"]]) == (2, [LEVEL]) and "bad.glb" in err


def test_verify_and_check_know_what_the_code_looks_up_now(cli):
    draws = meshbake.optimize(LEVEL, "baked.glb").report.after.draws
    assert meshbake.verify(LEVEL, "baked.glb").same
    assert meshbake.check(LEVEL, bake=True, max_draws=999).files[0].figures["draws"] == draws
    write("src/more.js", "find('Wall')")
    (difference,) = meshbake.verify(LEVEL, "baked.glb").differences
    assert "Wall: src/more.js:1" in difference.message
    assert cli(f"verify {LEVEL} baked.glb --no-read-code")[0] == 0
    meshbake.optimize(LEVEL, "baked.glb", read_code=False)
    assert cli(f"verify {LEVEL} baked.glb")[0] == 1


@pytest.mark.parametrize(
    "command",
    [
        f"optimize {LEVEL} --parts src/main.js",
        f"optimize {LEVEL} --parts package.json",
        f"audit {LEVEL} --report index.html",
        "optimize assets -o dist --report index.html",
        "check assets --update-baseline --baseline package.json",
    ],
)
def test_what_was_read_of_the_game_is_never_replaced(cli, command):
    write("index.html", "<script>start()</script>")
    code, _, err = cli(f"{command} --force")
    assert code == 2 and "is an input" in err


def test_a_report_in_the_project_is_no_script(cli):
    assert [cli(f"audit {LEVEL} --report page.html")[0] for _ in range(2)] == [0, 0]
