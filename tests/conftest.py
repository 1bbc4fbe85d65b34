import os
import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent.parent / "fixtures"))
pytest.register_assert_rewrite("support")
pytest_plugins = ["support.project"]


def pytest_sessionstart():
    """Once, and before any parallel worker starts."""
    from support import tools

    tools.install_packages()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs all that the tests use, so a skip there would hide something."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"{report.longrepr[-1]}. No test may skip while CI is set."
    return report


@pytest.fixture
def b():
    from builder import Builder

    return Builder()
