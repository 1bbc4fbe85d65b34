"""Without `--engine`, the game's package.json says what to bake for."""

import json

import pytest
from support.bake import bake
from support.engine_scenes import hidden_crate, tinted_props
from support.reader import instancing

import meshbake


def has_instance_colors(out):
    return any("_COLOR_0" in instancing(node) for node in out.instanced())


@pytest.mark.parametrize(
    ("manifest", "engine"),
    [
        ({"dependencies": {"three": "^0.150.1"}}, "three@0.150"),
        ({"dependencies": {"three": "^0.188.0"}}, "three"),
        ({"dependencies": {"three": "npm:super-three@0.147.1"}}, "three@0.147"),
        ({"dependencies": {"three": "latest"}}, "three@0.155"),
        ({"peerDependencies": {"three": ">=0.120"}}, "three@0.155"),
        ({"devDependencies": {"@babylonjs/core": "~9.28.0"}}, "babylon"),
        ({"dependencies": {"playcanvas": "2.24.3"}, "devDependencies": {"three": "0.150.0"}}, "playcanvas"),
        ({"dependencies": {"vite": "7.0.0"}}, "three"),
        ({"dependencies": ["playcanvas"]}, "three"),
        ("{ cut off", "three"),
    ],
    ids=str,
)
def test_the_default_engine_is_that_of_the_games_package_json(b, tmp_path, manifest, engine):
    for folder in (".git", "assets", "node_modules/three"):
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
    (tmp_path / "package.json").write_text(manifest if isinstance(manifest, str) else json.dumps(manifest))
    (tmp_path / "node_modules/three/package.json").write_text('{"version": "0.155.0"}')
    (tmp_path / "assets/package.json").write_text('{"type": "module"}')
    assert meshbake.audit(hidden_crate(b).save(tmp_path / "assets/crates.glb")).engine == engine


def test_a_game_on_an_old_three_gets_no_instance_colours_unless_it_names_an_engine(b, tmp_path):
    (tmp_path / "package.json").write_text('{"dependencies": {"three": "0.157.0"}}')
    source = tinted_props(b).save(tmp_path / "props.glb")
    assert not has_instance_colors(bake(source, like=b))
    assert has_instance_colors(bake(source, like=b, engine="three"))
    (tmp_path / "meshbake.toml").write_text("engine = 'three'")
    assert has_instance_colors(bake(source, like=b))
