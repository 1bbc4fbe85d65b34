"""What a folder run bakes again, and what it takes from its cache."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.folder_runs import statuses
from support.project import asset, split_asset, write

from meshbake.project import cache

pytestmark = pytest.mark.usefixtures("cli")


def relink():
    Path("assets/link.bin").unlink()
    Path("assets/link.bin").symlink_to("new.bin")


def edit_in_place():
    """With the size and the time that it had."""
    stat = Path("assets/old.bin").stat()
    shutil.copy("assets/new.bin", "assets/old.bin")
    os.utime("assets/old.bin", ns=(stat.st_atime_ns, stat.st_mtime_ns))


CHANGES = {
    "source": (lambda: write("assets/a.gltf", Path("assets/a.gltf").read_text() + " "), ["a.gltf"]),
    "side file": (edit_in_place, ["a.gltf"]),
    "link": (relink, ["a.gltf"]),
    "emptied output": (lambda: write("dist/b.glb", ""), ["b.glb"]),
    "deleted output": (lambda: Path("dist/b.glb").unlink(), ["b.glb"]),
    "override": (lambda: write("meshbake.toml", "[[override]]\nfiles = 'b.glb'\nfold = false"), ["b.glb"]),
    "kept name": (lambda: write("main.ts", "'Crate2'"), ["a.gltf", "b.glb"]),
    "broken cache": (lambda: write(f"dist/{cache.CACHE_NAME}", "{"), ["a.gltf", "b.glb"]),
    "other code": (lambda: write("main.ts", "find('Crate1');"), []),
    "budget": (lambda: write("meshbake.toml", "max-draws = 1"), []),
    "time": (lambda: os.utime("assets/b.glb", (0, 0)), []),
}


@pytest.mark.parametrize("what", CHANGES)
def test_the_cache_bakes_again_what_a_change_touches(what):
    split_asset("assets/a.gltf", "link.bin")
    asset("assets/b.glb")
    write("main.ts", "'Crate1'")
    data = Path("assets/link.bin").rename("assets/old.bin").read_bytes()
    write("assets/new.bin", bytes(4) + data[4:])
    Path("assets/link.bin").symlink_to("old.bin")
    statuses(keep_from="*.ts")
    change, touched = CHANGES[what]
    change()
    assert statuses(keep_from="*.ts") == {
        name: "baked" if name in touched else "unchanged" for name in ("a.gltf", "b.glb")
    }


def test_another_version_bakes_again(monkeypatch):
    asset("assets/a.glb")
    statuses()
    monkeypatch.setattr(cache, "VERSION", "99")
    assert statuses() == {"a.glb": "baked"}


def test_the_cache_moves_with_the_project_and_a_hit_loads_no_numpy(tmp_path):
    split_asset("here/assets/a.gltf", "../shared/a.bin")
    write("here/src/main.ts", "'Crate1'")
    write("here/meshbake.toml", "keep-from = 'src/*.ts'\nroot = '.'\n[[override]]\nfiles = 'a.gltf'\nfold = false")
    statuses(tmp_path / "here/assets", tmp_path / "here/dist")
    assert not [file for file in Path("here/dist").iterdir() if tmp_path.name.encode() in file.read_bytes()]
    Path("here").rename("there")
    script = "import sys; from meshbake.cli.main import main; main(sys.argv[1:]); print('numpy' in sys.modules)"
    out = subprocess.check_output([sys.executable, "-c", script, "optimize", "assets", "-o", "dist"], cwd="there")
    assert out.decode().startswith("1 unchanged: 3 -> 2 draws") and out.decode().endswith("False\n")
