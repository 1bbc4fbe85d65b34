import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

SCENES = ["town", "hills", "forest", "materials", "chain", "channels", "instances", "textures"]


@pytest.mark.skipif(sys.platform == "win32", reason="it reads peak memory through wait4")
def test_the_benchmark_runs_and_prints_a_row_for_each_scene():
    script = Path(__file__).parent / "run.py"
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    command = [sys.executable, script, *SCENES, "--runs", "1", "--scale", "0.03", "--job", "optimize"]
    printed = subprocess.check_output(command, env=os.environ | {"PATH": path}, text=True, timeout=300)
    assert re.findall(r"^\| (\w+) \| [\d,]+ \| [\d.]+ s, .* draws \|$", printed, re.MULTILINE) == SCENES
