"""Settings as people mistype them, and as an object."""

import pytest
from support.project import asset, write

import meshbake
from meshbake import MeshbakeError, Options

pytestmark = pytest.mark.usefixtures("cli")


@pytest.mark.parametrize(
    ("flag", "told"),
    [
        ("--simplify 50%", "no share of the triangles, but a distance"),
        ("--max-error 1mm", "a distance in the scene's units"),
        ("--drop-smaller 10cm", "a distance in the scene's units"),
        ("--thin 50%", "a half as 0.5"),
        ("--thin 50", "the share of the scatter"),
        ("--texture-size 50%", "longest side"),
    ],
)
def test_a_number_with_a_unit_is_told_what_it_means(cli, flag, told):
    code, _, err = cli(f"optimize {asset('a.glb')} {flag}")
    assert code == 2 and told in err and flag.split()[0] in err


@pytest.mark.parametrize(("version", "told"), [('"1"', "without quotes"), ("0", "version = 1"), ("2", "Upgrade")])
def test_only_a_later_config_advises_an_upgrade(cli, version, told):
    write("meshbake.toml", f"version = {version}")
    err = cli("audit", asset("a.glb"))[2]
    assert told in err and ("Upgrade" in err) == (version == "2")


def test_every_call_takes_an_options():
    source = asset("assets/a.glb")
    options = Options(keep="Crate1")
    assert meshbake.optimize(source, options=options).report.after.draws == 2
    assert meshbake.audit(source, options=options).baked_draws == 2
    assert meshbake.optimize_folder("assets", "dist", options=options).files[0].after.draws == 2
    assert meshbake.tiers(source, "levels", levels=["ultra"], options=options).reports["ultra"].after.draws == 2
    assert meshbake.optimize(source, options=options, keep="*").report.after.draws == 3
    with pytest.raises(MeshbakeError, match="options="):
        meshbake.optimize(source, options)


@pytest.mark.parametrize("fields", [{"thin": 7}, {"simplify": "50%"}, {"engine": "unity"}, {"max_vertices": -1}])
def test_an_options_checks_its_fields(fields):
    with pytest.raises(MeshbakeError, match=next(iter(fields)).replace("_", "-")):
        Options(**fields)
