"""Folder runs as real processes: workers that die, Ctrl-C, the watch, a terminal and Dask."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from support.project import asset, files_in, split_asset, write

import meshbake

pytestmark = [pytest.mark.usefixtures("cli"), pytest.mark.skipif(sys.platform != "linux", reason="signals and /proc")]

# A worker that gets slow*.glb leaves its id in `stuck` and waits there, for as long as `hold` exists.
STALLING = """
import os, time
from pathlib import Path
from meshbake import api

def stall(source, *rest, bake=api.bake, home=Path.cwd()):
    if source.stem == "fatal":
        os._exit(9)
    if source.stem.startswith("slow") and (home / "hold").exists():
        (home / "stuck" / str(os.getpid())).touch()
        while (home / "hold").exists():
            time.sleep(0.02)
    return bake(source, *rest)

api.bake = stall
"""
COMMAND = """
import multiprocessing, signal
multiprocessing.set_start_method("fork")
signal.signal(signal.SIGINT, signal.default_int_handler)
from meshbake.cli.main import run
run()
"""


def until(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def stuck():
    return [int(file.name) for file in Path("stuck").iterdir()]


def is_running(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


@contextmanager
def started(arguments, script=STALLING + COMMAND, **streams):
    Path("stuck").mkdir(exist_ok=True)
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    command = [sys.executable, "-c", script, *arguments.split()]
    with subprocess.Popen(command, text=True, start_new_session=True, **streams) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture
def library(cli):
    write("hold", "")
    return [asset(f"assets/{name}.glb", count).name for name, count in (("a", 4), ("b", 2), ("c", 2), ("slow", 3))]


def test_the_files_of_a_killed_worker_are_baked_by_another(library):
    with started("optimize assets -o dist --jobs 2") as process:
        os.kill(until(stuck)[0], signal.SIGKILL)
        Path("hold").unlink()
        assert process.communicate(timeout=60)[1] == ""
    assert (process.returncode, files_in("dist")) == (0, library)


def test_a_file_that_kills_every_worker_fails_alone(library):
    Path("hold").unlink()
    asset("assets/fatal.glb", 9)
    with started("optimize assets -o dist --jobs 2") as process:
        assert process.communicate(timeout=60)[1].startswith("meshbake: assets/fatal.glb: its worker failed")
    assert (process.returncode, files_in("dist")) == (2, library)


@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_stops_at_once_and_what_was_done_is_cached(library, jobs):
    for number in range(5):
        asset(f"assets/slow{number}.glb", 3)
    with started(f"optimize assets -o dist --jobs {jobs}") as process:
        until(lambda: len(stuck()) == jobs)
        time.sleep(0.2)
        os.killpg(process.pid, signal.SIGINT)
        assert process.communicate(timeout=60)[1] == "meshbake: interrupted. No output was left half written.\n"
    assert sorted(file.name for file in Path("dist").iterdir()) == [".meshbake-cache.json", "a.glb"]


def test_workers_end_with_their_parent(library):
    asset("assets/slow2.glb")
    with started("optimize assets -o dist --jobs 2") as process:
        until(lambda: len(stuck()) == 2)
        process.kill()
        assert until(lambda: not any(map(is_running, stuck())))


def test_a_terminal_shows_progress_and_is_left_clean(library, monkeypatch):
    import pty

    monkeypatch.setenv("TERM", "xterm")
    reader, terminal = pty.openpty()
    os.set_blocking(reader, False)
    shown = bytearray()

    def shows(text):
        with suppress(BlockingIOError):
            shown.extend(os.read(reader, 1 << 16))
        return text in shown

    with started("optimize assets -o dist --jobs 2", stdout=terminal, stderr=terminal):
        until(lambda: shows(b"3 of 4 files"))
        Path("hold").unlink()
        until(lambda: shows(b"4 baked"))
    os.close(reader)
    os.close(terminal)
    assert shown.rpartition(b" \r")[2].startswith(b"dist/a.glb") and b"\x1b" not in shown


@pytest.mark.parametrize("arguments", [". -o dist", "a.gltf -o dist/a.glb"])
def test_the_watch_bakes_on_every_save_and_outlives_errors(arguments):
    split_asset("a.gltf", "a.bin")
    write("main.ts", "")
    good = Path("a.bin").read_bytes()
    output = Path("dist/a.glb")
    log = Path("log.txt")

    def after(save):
        rounds = log.read_text().count("Watching")
        save()
        until(lambda: log.read_text().count("Watching") > rounds)
        return meshbake.audit(output, config=False).draws

    with log.open("w") as file, started(f"optimize {arguments} --watch", stdout=file, stderr=file) as process:
        until(lambda: "Watching" in log.read_text())
        assert after(lambda: write("meshbake.toml", "keep = 'Crate0'\nkeep-from = '*.ts'")) == 2
        assert after(lambda: write("main.ts", "'Crate1'")) == 3
        assert after(lambda: write("a.bin", good[:300])) == 3 and "a.bin" in log.read_text()
        assert after(lambda: write("a.bin", good)) == 3
        assert after(lambda: write("a.gltf", Path("a.gltf").read_text().replace("Crate1", "Box"))) == 2
        time.sleep(0.8)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
    assert log.read_text().count("Watching") == 6, "its own log and outputs are no saves"


def test_a_dask_cluster_outlives_a_killed_worker(library):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    # Even without a dashboard, the scheduler serves HTTP, by default on every interface.
    http = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, scheduler_kwargs=http, **local) as cluster:
        with distributed.Client(cluster) as client:
            client.run(exec, STALLING, {})
            client.run(os.chdir, "/")
            workers = client.run(os.getpid).values()
        with started(f"optimize assets -o dist --json --scheduler {cluster.scheduler_address}", COMMAND) as process:
            [pid] = until(stuck)
            assert pid in workers
            os.kill(pid, signal.SIGKILL)
            Path("hold").unlink()
            report = json.loads(process.communicate(timeout=60)[0])
    assert (process.returncode, [each["status"] for each in report["files"]]) == (0, ["baked"] * 4)
    assert Path("dist/slow.glb").read_bytes() == meshbake.optimize("assets/slow.glb").to_bytes()


def test_without_dask_the_scheduler_flag_says_what_to_install(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    code, _, err = cli("optimize . --scheduler nowhere")
    assert code == 2 and "dask[distributed]" in err
