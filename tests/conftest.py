import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent.parent / "fixtures"))
pytest.register_assert_rewrite("support")
pytest_plugins = ["support.project"]


@pytest.fixture
def b():
    from builder import Builder

    return Builder()
