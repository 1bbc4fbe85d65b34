"""What the runtime decides without a browser, and the files that `meshbake runtime` writes."""

import json
import re
import subprocess

import pytest
from meshbake.cli.main import main
from support import tools
from support.command import run_capped


def node(*arguments):
    tools.require()
    return subprocess.run(["node", *arguments], cwd=tools.FOLDER, capture_output=True, text=True, timeout=300)


@pytest.mark.parametrize("file", ["controller.test.mjs", "choice.test.mjs", "downloads.test.mjs"])
def test_in_node(file):
    run = node("--test", "--test-reporter=tap", file)
    assert run.returncode == 0, run.stdout + run.stderr
    assert int(re.search(r"^# pass (\d+)", run.stdout, re.MULTILINE)[1]) > 1  # a file without tests counts as one


def test_the_runtime_imports_only_itself_and_three(tmp_path, capsys):
    assert main(["runtime", "-o", str(tmp_path / "src" / "meshbake")]) == 0
    assert "index.js" in capsys.readouterr().out
    files = list((tmp_path / "src" / "meshbake").iterdir())
    imported = {name for file in files for name in re.findall(r"""(?:from |import\()['"](.*?)['"]""", file.read_text())}
    assert {name.split("/")[0] for name in imported} == {".", "three"}
    assert {name[2:] for name in imported if name[0] == "."} <= {file.name for file in files}


def test_the_declarations_type_a_game(tmp_path):
    assert main(["runtime", "-o", str(tmp_path / "meshbake")]) == 0
    (tmp_path / "game.ts").write_text("""
        import * as THREE from 'three';
        import { loadTiers, worldTriangles, type Part } from './meshbake/index.js';
        const view = { renderer: new THREE.WebGLRenderer(), scene: new THREE.Scene() };
        const tiers = await loadTiers('a.json', { ...view, camera: new THREE.PerspectiveCamera(), lowest: 'low' });
        export const found: [Part | null, Float32Array] = [tiers.partOf(undefined), worldTriangles(tiers.gltf.scene)];
        tiers.setLevel('shiny');
    """)
    options = {"allowJs": False, "checkJs": False}
    config = {"extends": str(tools.FOLDER / "tsconfig.json"), "compilerOptions": options, "include": ["game.ts"]}
    (tmp_path / "tsconfig.json").write_text(json.dumps(config))
    errors = node("node_modules/typescript/bin/tsc", "--project", tmp_path).stdout.splitlines()
    assert len(errors) == 1 and "shiny" in errors[0], errors


def test_it_replaces_an_earlier_runtime_but_no_file_of_the_game(tmp_path):
    assert main(["runtime", "-o", str(tmp_path)]) == main(["runtime", "-o", str(tmp_path)]) == 0
    (tmp_path / "index.js").write_text("mine")
    (tmp_path / "flags.js").unlink()
    run = run_capped("runtime", "-o", ".", cwd=tmp_path)
    assert run.returncode == 2 and "index.js: is no runtime that meshbake wrote" in run.stderr
    assert (tmp_path / "index.js").read_text() == "mine" and not (tmp_path / "flags.js").exists()


@pytest.mark.parametrize("output", ["", "file", "file/inside"])
def test_an_output_that_is_no_folder_is_refused(tmp_path, output):
    (tmp_path / "file").touch()
    run = run_capped("runtime", "-o", output, cwd=tmp_path)
    assert run.returncode == 2 and len(run.stderr.splitlines()) == 1
    assert [file.name for file in tmp_path.iterdir()] == ["file"]
