import pytest
from support.bake import VILLAGE

from meshbake.cli.main import main


@pytest.fixture(scope="session")
def village_tiers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiers")
    assert main(["tiers", str(VILLAGE), "-o", str(folder), "--parts"]) == 0
    return folder
