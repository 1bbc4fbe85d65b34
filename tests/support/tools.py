"""The Node programs of tests/browser: the Khronos validator, and three.js in Chromium."""

import atexit
import base64
import json
import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent.parent / "browser"
PACKAGES = ("gltf-validator", "playwright-core", "three")


def chromium():
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@cache
def missing(browser=False):
    if not shutil.which("node"):
        return "needs Node.js: install it, then run `npm install` in tests/browser"
    if not all((FOLDER / "node_modules" / name).is_dir() for name in PACKAGES):
        return "needs npm packages: run `npm install` in tests/browser"
    if browser and not chromium():
        return "needs Chromium on PATH: `apt-get install chromium`, or the like"
    return None


def require(browser=False):
    if why := missing(browser):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(why)


@cache
def started(script, *arguments):
    """One process per run of the tests. It ends when its input does."""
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


def render(*glbs, moved=()):
    """What three.js makes of each file: see page.js. Pictures are compared with those of the first."""
    return ask(started("render.mjs", chromium()), {"files": [encoded(glb) for glb in glbs], "moved": list(moved)})
