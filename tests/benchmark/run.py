"""Times whole processes, taking turns, and prints medians as a Markdown table. Needs Linux or macOS.

python tests/benchmark/run.py [SCENE | FILE ...] [--peer 'NAME=COMMAND'] [--job NAME]

A peer's command holds {in} and {out}. Without peers, it runs each of meshbake's commands.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).parents[2] / "fixtures"))

OPTIMIZE = "meshbake optimize {in} -o {out} --no-config"
JOBS = {
    "optimize": OPTIMIZE,
    "audit": "meshbake audit {in} --no-config",
    "check": "meshbake check {in} --max-draws 10M --no-config",
    "--verify": f"{OPTIMIZE} --verify",
    "--rig": f"{OPTIMIZE} --rig --blend merge",
    "meshopt": f"{OPTIMIZE} --compress meshopt",
    "draco": f"{OPTIMIZE} --compress draco",
    "tiers": "meshbake tiers {in} -o {out}.tiers --no-config",
}
MEMORY_UNIT = 1 if sys.platform == "darwin" else 1024


def make(name, path, seed, scale):
    import numpy as np
    from builder import Builder
    from scenes import SCENES

    SCENES[name](b := Builder(), np.random.default_rng(seed), scale)
    return b.save(path)


def timed(command, source, out):
    """Seconds and peak bytes."""
    words = [word.format_map({"in": source, "out": out}) for word in shlex.split(command)]
    began = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(words, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"failed: {shlex.join(words)}")
    return time.perf_counter() - began, usage.ru_maxrss * MEMORY_UNIT


def draws(file):
    printed = subprocess.check_output(["meshbake", "check", file, "--max-draws", "10M", "--json", "--no-config"])
    return json.loads(printed)["files"][0]["figures"]["draws"]


def row(source, commands, runs, folder):
    samples = {name: [] for name in commands}
    outputs = {name: folder / f"{i}.glb" for i, name in enumerate(commands)}
    for _ in range(runs):
        for name, command in commands.items():
            outputs[name].unlink(missing_ok=True)
            samples[name].append(timed(command, source, outputs[name]))
    for name, found in samples.items():
        left = f", {draws(outputs[name]):,} draws" if outputs[name].exists() else ""
        yield f"{median(seconds for seconds, _ in found):.2f} s, {max(peak for _, peak in found) / 1e6:,.0f} MB{left}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scenes", nargs="*", default=["town", "city", "hills", "forest"])
    parser.add_argument("--peer", action="append", default=[], help="time this beside `meshbake optimize`")
    parser.add_argument("--job", action="append", default=[], choices=JOBS, help="time only these of meshbake's")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    jobs = arguments.job or (["optimize"] if arguments.peer else JOBS)
    commands = {name: JOBS[name] for name in jobs} | dict(peer.split("=", 1) for peer in arguments.peer)
    print("| scene | draws |", " | ".join(commands), "|\n|---|---|" + "---|" * len(commands))
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.scenes:
            source = Path(name)
            if not source.suffix:
                with ProcessPoolExecutor(1) as maker:  # a child's peak memory starts from this process's own
                    source = maker.submit(make, name, Path(folder, "in.glb"), arguments.seed, arguments.scale).result()
            cells = row(source, commands, arguments.runs, Path(folder))
            print(f"| {Path(name).stem} | {draws(source):,} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
