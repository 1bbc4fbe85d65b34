import http.client
import json
import signal
import socket
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from support.command import run_capped
from support.project import asset, split_asset, write
from support.tools import FOLDER

import meshbake
from meshbake.web import server
from meshbake.web.three import CDN, NEEDED, find_three
from meshbake.web.view import view_routes

pytestmark = pytest.mark.usefixtures("cli")


def get(address, path, host=None):
    with closing(http.client.HTTPConnection(urlsplit(address).netloc, timeout=60)) as connection:
        connection.request("GET", path, headers={} if host is None else {"Host": host})
        response = connection.getresponse()
        return response.status, response.read()


def fetch(address, path):
    status, content = get(address, f"/{path}")
    assert status == 200
    return content


@contextmanager
def viewing(source, baked=None, **settings):
    routes = view_routes(Path(source), baked and Path(baked), find_three(None), settings)
    with server.serving(routes) as address:
        yield address, json.loads(fetch(address, "setup.json"))


def mock_three(folder="node_modules/three"):
    for name in (*NEEDED, "package.json"):
        write(f"{folder}/{name}", f"// {folder}")


def explanation(*files, **settings):
    with viewing(*files, **settings) as (address, setup):
        return json.loads(fetch(address, setup["bakes"][0]["explanation"]))


def test_it_serves_the_source_as_it_is_and_a_bake_from_memory():
    with viewing(asset("a.glb"), keep=["Crate1"]) as (address, setup):
        assert fetch(address, setup["source"]["file"]) == Path("a.glb").read_bytes()
        assert fetch(address, setup["bakes"][0]["file"]) == meshbake.optimize("a.glb", keep=["Crate1"]).to_bytes()
    assert list(Path().iterdir()) == [Path("a.glb")]


def test_it_serves_side_files_and_nothing_else():
    split_asset("levels/a.gltf", "../shared/a.bin")
    write("levels/notes.txt", "private")
    mock_three()
    with viewing("levels/a.gltf") as (address, setup):
        assert fetch(address, setup["source"]["sideFiles"]["../shared/a.bin"]) == Path("shared/a.bin").read_bytes()
        assert fetch(address, "runtime/flags.js") and fetch(address, "three/build/three.module.js")
        others = "levels/notes.txt files/notes.txt files/ files/99 server.py viewer/../server.py three/package.json"
        others += " three/../../levels/notes.txt three/%2e%2e/%2e%2e/levels/notes.txt"
        assert {get(address, f"/{path}")[0] for path in others.split()} == {404}


def test_it_answers_only_under_its_own_name():
    with viewing(asset("a.glb")) as (address, _):
        port = urlsplit(address).port
        assert {get(address, "/", host)[0] for host in (f"localhost:{port}", f"127.0.0.1:{port}")} == {200}
        foreign = (f"game.test:{port}", "localhost.game.test", f"localhost:{port}@game.test", "")
        assert {get(address, "/setup.json", host)[0] for host in foreign} == {403}


def test_it_listens_on_loopback(monkeypatch):
    bound = []
    listen = server.Server.server_activate
    monkeypatch.setattr(server.Server, "server_activate", lambda it: (bound.append(it.server_address[0]), listen(it)))
    with server.serving({}):
        assert bound == ["127.0.0.1"]


def test_three_is_the_one_named_else_the_nearest_else_a_pinned_one(monkeypatch):
    with viewing(asset("a.glb")) as (address, _):
        assert f'"three": "{CDN}build/three.module.js"' in fetch(address, "").decode()
    assert CDN.endswith(f"/three@{json.loads((FOLDER / 'package.json').read_text())['dependencies']['three']}/")
    mock_three()
    mock_three("game/vendor")
    monkeypatch.chdir("game")
    with viewing("../a.glb") as (address, _):
        assert b"https:" not in fetch(address, "") and b"node_modules" in fetch(address, f"three/{NEEDED[0]}")
    assert find_three(Path("vendor")).routes[f"/three/{NEEDED[0]}"].content() == b"// game/vendor"


def test_a_saved_bake_is_explained_by_the_options_that_it_recorded():
    meshbake.optimize(asset("a.glb"), "b.glb", keep=["Crate1"], compress="meshopt")
    found = explanation("a.glb", "b.glb")
    assert sorted(why[:12] for why, _ in found["reasons"].values()) == ["kept by name", "one for each"]
    assert len(found["parts"]["parts"]) == 3


def test_the_bake_of_another_source_is_not_explained():
    meshbake.optimize(asset("other.glb", 4), "b.glb")
    found = explanation(asset("a.glb"), "b.glb")
    assert found == explanation("a.glb", "other.glb")
    assert (found["parts"], found["reasons"]) == (None, {})


def test_a_manifest_has_its_levels_with_or_without_the_source():
    meshbake.tiers(asset("a.glb"), "dist", levels=["low", "high"], parts=True)
    with viewing("dist/a.tiers.json") as (_, setup):
        assert [each["level"] for each in (setup["source"], *setup["bakes"])] == ["high", "low", "high"]
    alone = explanation("dist/a.tiers.json")
    with_source = explanation("a.glb", "dist/a.tiers.json")
    assert alone["parts"] and alone["parts"] == with_source["parts"] and with_source["reasons"] and not alone["reasons"]
    assert "SOURCE MANIFEST" in alone["unknown"] and "BAKED" not in alone["unknown"]


def test_other_formats_are_served_as_glb():
    with viewing(write("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")) as (address, setup):
        assert meshbake.audit(fetch(address, setup["source"]["file"])).triangles == 1


def test_only_a_typed_pattern_has_to_match():
    write("meshbake.toml", "keep = ['Door']")
    assert explanation(asset("a.glb"))["reasons"]
    with pytest.raises(meshbake.MeshbakeError, match="Did you mean 'Crate1'"):
        explanation("a.glb", keep=["Crat1"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing.glb", "missing.glb: cannot be read"),
        ("a.glb notes.txt", "notes.txt: is not a glTF file"),
        ("a.glb other.json", "other.json: is no tiers manifest"),
        ("dist/a.tiers.json a.glb", "Name the source first"),
        ("a.glb dist/a.tiers.json", "a.low.parts.json: is no part map"),
        ("a.glb --three dist", "--three dist: is not the three package"),
        ("a.glb --port 70000", "--port 70000: cannot be used"),
    ],
)
def test_bad_input_is_told_in_a_line(arguments, message):
    meshbake.tiers(asset("a.glb"), "dist", levels=["low"], parts=True)
    write("notes.txt", "private")
    write("other.json", "{}")
    write("dist/a.low.parts.json", '{"private": 1}')
    done = run_capped("view", "--no-open", *arguments.split(), cwd=".")
    assert (done.returncode, done.stdout) == (2, "") and message in done.stderr and done.stderr.count("\n") == 1


def test_a_port_that_is_taken_is_told():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run_capped("view", asset("a.glb"), "--no-open", "--port", taken.getsockname()[1], cwd=".")
    assert done.returncode == 2 and "Choose another" in done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_the_command_prints_its_address_and_ends_well_on_ctrl_c():
    script = "import signal; signal.signal(2, signal.default_int_handler); from meshbake.cli.main import run; run()"
    command = [sys.executable, "-c", script, "view", asset("a.glb"), "--no-open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert b"<title>meshbake view" in fetch(process.stdout.readline().strip(), "")
        finally:
            process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1] == "" and process.returncode == 0
