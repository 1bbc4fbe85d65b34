import pytest
from meshbake.cli.main import main
from support.bake import VILLAGE


@pytest.fixture(scope="session")
def village_tiers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiers")
    assert main(["tiers", str(VILLAGE), "-o", str(folder), "--parts"]) == 0
    return folder
