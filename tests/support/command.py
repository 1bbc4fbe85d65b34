"""Runs the command line."""

import os
import subprocess
import sys

CAPPED = """
import sys
if sys.platform == "linux":
    import resource
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
from meshbake.cli.main import run
run()
"""


def run_capped(*arguments, cwd, **environment):
    """In a process of its own, with bounded memory and time."""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"} | environment
    command = [sys.executable, "-c", CAPPED, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=60)
