"""The Node programs of tests/browser: the Khronos validator, and the engines in Chromium."""

import atexit
import base64
import json
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent.parent / "browser"
INSTALLED = FOLDER / "node_modules" / ".installed-from.json"  # a copy of the package.json that npm was run on
OLDEST_NODE = 18


def chromium():
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@cache
def install_packages():
    """Runs npm unless its packages are up to date. Returns why they cannot be had, or None."""
    node = shutil.which("node")
    npm = shutil.which("npm")
    if not node or not npm:
        return "needs Node.js and npm on PATH"
    version = subprocess.run([node, "--print", "parseInt(process.versions.node)"], capture_output=True, text=True)
    if int(version.stdout or 0) < OLDEST_NODE:
        return f"needs Node.js {OLDEST_NODE} or later"
    wanted = (FOLDER / "package.json").read_bytes()
    if INSTALLED.exists() and INSTALLED.read_bytes() == wanted:
        return None
    INSTALLED.unlink(missing_ok=True)  # an install that fails may leave any mixture
    command = [npm, "install", "--include=dev", "--no-audit", "--no-fund", "--no-package-lock", "--loglevel=error"]
    ran = subprocess.run(command, cwd=FOLDER, capture_output=True, text=True)
    if ran.returncode:
        return f"needs the npm packages of tests/browser, and `npm install` failed there: {ran.stderr.strip():.200}"
    INSTALLED.write_bytes(wanted)
    return None


def missing(browser=False):
    if why := install_packages():
        return why
    if browser and not chromium():
        return "needs Chromium on PATH: `apt-get install chromium`, or the like"
    return None


def require(browser=False):
    if why := missing(browser):
        pytest.skip(why)


@cache
def started(script, *arguments):
    """One process per run of the tests. It ends when its input does."""
    require()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    process = subprocess.Popen(["node", FOLDER / script, *arguments], text=True, **pipes)
    atexit.register(process.communicate)
    return process


def ask(process, question):
    print(json.dumps(question), file=process.stdin, flush=True)
    line = process.stdout.readline()
    assert line, f"{process.args[1].name} ended early"
    answer = json.loads(line)
    assert "failure" not in answer, answer["failure"]
    return answer


def encoded(glb):
    return base64.b64encode(glb).decode()


def validator_errors(source):
    """{code: where and what} for GLB bytes or the path of a .gltf."""
    question = {"glb": encoded(source)} if isinstance(source, bytes) else {"path": str(source)}
    return ask(started("validate.mjs"), question)


def render(*glbs, moved=(), package="three"):
    """What the engine of this npm package makes of each file: see page.js and engines/page.js.

    Pictures are compared with those of the first.
    """
    require(browser=True)
    job = {"files": [encoded(glb) for glb in glbs], "moved": list(moved)}
    return ask(started("render.mjs", chromium(), package), job)
