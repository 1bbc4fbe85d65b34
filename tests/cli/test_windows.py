"""What differs on Windows, as far as it can be played elsewhere."""

import concurrent.futures
import io
import sys
from types import SimpleNamespace

import pytest
from meshbake.cli.main import main
from support.project import asset, write

import meshbake
from meshbake.project import process_pool

pytestmark = pytest.mark.usefixtures("cli")


@pytest.mark.parametrize("glob", [r"src\**\*.ts", r".\src\[[]id]\*.ts", r"src\{menu,x}\*.ts", r"src/\[id\]/*.ts"])
def test_keep_from_takes_backslashes(glob):
    asset("assets/a.glb")
    write("src/[id]/main.ts", "'Crate1'")
    write("src/menu/main.ts", "'Crate1'")
    assert meshbake.optimize("assets/a.glb", keep_from=glob).report.after.draws == 2
    assert meshbake.optimize_folder("assets", keep_from=glob).files[0].after.draws == 2


@pytest.mark.parametrize("project", ["my-game (2)", "game [old]", "{a,b}"])
def test_also_in_a_project_with_marks_in_its_name(project, monkeypatch):
    asset(f"{project}/a.glb")
    write(f"{project}/src/ui/main.ts", "'Crate1'")
    monkeypatch.chdir(project)
    assert meshbake.optimize_folder(".", keep_from=r"src\**\*.ts").files[0].after.draws == 2


def test_exclude_takes_backslashes_before_braces():
    asset("assets/a.glb")
    asset("assets/old/b.glb")
    assert len(meshbake.optimize_folder("assets", exclude=r"assets\{old,new}").files) == 1


def test_no_more_workers_start_than_windows_can_wait_for(monkeypatch):
    def start(workers, **_):
        raise InterruptedError(workers)

    monkeypatch.setattr(concurrent.futures, "ProcessPoolExecutor", start)
    monkeypatch.setattr(process_pool, "sys", SimpleNamespace(platform="win32"), raising=False)
    with pytest.raises(InterruptedError, match=r"^61$"):
        next(process_pool.in_processes([None] * 200, 128))


@pytest.mark.parametrize("form", ["github", "markdown"])
def test_programs_get_utf_8_in_a_pipe_with_a_code_page(form, monkeypatch):
    asset("café-城.glb")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(pipe := io.BytesIO(), "cp1252", "backslashreplace"))
    assert main(["check", ".", "--max-draws", "1", "--format", form]) == 1
    assert "café-城.glb".encode() in pipe.getvalue()
