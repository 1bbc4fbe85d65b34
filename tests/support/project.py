"""A project folder to run commands in."""

import json
from pathlib import Path

import pytest
from builder import Builder
from meshbake.cli.main import main

from .scenes import RED, crates


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command in an empty folder. Returns its exit code, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        words = arguments[0].split() + [str(word) for word in arguments[1:]]
        return main(words), *capsys.readouterr()

    return run


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def yard(count=3, name="Crate"):
    """`count` draws of 12 triangles each, which bake into one."""
    b = Builder()
    crates(b, b.material("Wood", RED), count=count, name=name)
    return b


def asset(name, count=3, node="Crate"):
    return write(name, yard(count, node).glb())


def split_asset(name, binary, count=3):
    """A .gltf, and its buffer in the side file `binary`."""
    b = yard(count)
    write(Path(name).parent / binary, bytes(b.blob))
    return write(name, json.dumps(b.doc | {"buffers": [{"uri": binary, "byteLength": len(b.blob)}]}))


def files_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("[!.]*") if path.is_file())
