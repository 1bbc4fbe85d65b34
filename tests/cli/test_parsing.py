"""How a command line is read: spellings, usage errors, help and completion."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest
from meshbake.cli.check import ReportFormat
from meshbake.cli.main import COMMANDS
from support.command import run_capped
from support.project import asset, write

import meshbake
from meshbake.report.check import FORMATS


@pytest.fixture
def keywords(cli, monkeypatch):
    """What `meshbake audit` passes to the API for these flags."""

    def raise_keywords(_, camera, **given):
        raise LookupError(given)

    def parse(flags):
        with pytest.raises(LookupError) as raised:
            cli(f"audit a.glb {flags}")
        return {name: value for name, value in raised.value.args[0].items() if (name, value) != ("config", True)}

    monkeypatch.setattr(meshbake, "audit", raise_keywords)
    write("other.toml", "")
    return parse


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", {}),
        ("--keep A --keep=B*", {"keep": ["A", "B*"]}),
        ("--keep=--json", {"keep": ["--json"]}),
        ("--cell-size 1 --cell-size -2", {"cell_size": "-2"}),
        ("--max-vertices 65535", {"max_vertices": "65535"}),
        ("--no-fold --rig", {"fold": False, "rig": True}),
        ("--fold --no-rig", {"fold": True, "rig": False}),
        ("--fold --no-fold --rig --no-rig", {"fold": False, "rig": False}),
        ("--config other.toml --no-config", {"config": False}),
        ("--no-config --config other.toml", {"config": "other.toml"}),
    ],
)
def test_only_what_was_typed_reaches_the_api_and_the_later_flag_wins(keywords, flags, expected):
    assert keywords(flags) == expected


@pytest.mark.parametrize("flag", ["-o b.glb", "-ob.glb", "-o=b.glb", "--output b.glb", "--output=b.glb"])
def test_each_spelling_of_the_output(cli, flag):
    assert cli(f"optimize {asset('a.glb')} {flag}")[0] == 0
    assert Path("b.glb").is_file()


@pytest.mark.parametrize(("flags", "start"), [("--format junit --json", "{"), ("--json --format junit", "<")])
def test_the_later_format_wins(cli, flags, start):
    assert cli(f"check {asset('a.glb')} --max-draws 9 {flags}")[1].startswith(start)


def test_check_offers_every_format():
    assert set(get_args(ReportFormat)) == set(FORMATS)


@pytest.mark.parametrize(
    ("line", "told"),
    [
        ("", "Missing command"),
        ("optimise a.glb", "'optimize'"),
        ("optimize", "IN"),
        ("optimize a.glb --kep Door", "--keep"),
        ("optimize a.glb --keep-t Door", "--keep-tree"),
        ("optimize a.glb -o --json", "'-o' requires an argument"),
        ("optimize a.glb --jobs many", "--jobs"),
        ("check a.glb --format [red]x[/red]", "--format"),
        ("verify a.glb b.glb [bold]b[/nothing]", "[bold]b[/nothing]"),
        ("tiers a.glb", "--output"),
    ],
)
def test_bad_usage_exits_2_with_one_plain_line(cli, line, told):
    code, out, err = cli(line)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert told in err and err.endswith("--help`.\n")


def test_ctrl_c_exits_2(cli, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(meshbake, "audit", interrupt)
    assert cli("audit a.glb") == (2, "", "meshbake: interrupted. No output was left half written.\n")


@pytest.mark.parametrize("is_unbuffered", ["", "1"])
def test_a_closed_pipe_exits_2_with_one_line(tmp_path, is_unbuffered):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-c", "from meshbake.cli.main import run; run()", "audit", asset(tmp_path / "a.glb")]
    environment = os.environ | {"PYTHONUNBUFFERED": is_unbuffered}
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, env=environment, text=True, timeout=60)
    os.close(writer)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "cannot print the report" in done.stderr


def test_version(cli):
    assert cli("--version") == (0, f"meshbake {meshbake.__version__}\n", "")


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_fits_80_columns_and_cuts_nothing_off(cli, monkeypatch, command):
    monkeypatch.setenv("COLUMNS", "80")
    code, out, _ = cli(f"{command} -h")
    assert code == 0 and "Usage" in out
    assert max(len(line) for line in out.splitlines()) <= 80
    assert "…" not in out


def test_help_shows_the_common_options_first_and_the_defaults(cli):
    out = cli("optimize --help")[1]
    assert out.index("--compress") < out.index("--max-vertices") < out.index("default: 65535")


def test_a_bake_loads_neither_rich_nor_pydantic_and_keeps_the_callers_collector(tmp_path):
    script = "import gc, sys; from meshbake.cli.main import main; main(); print(gc.isenabled(), *sys.modules)"
    command = [sys.executable, "-c", script, "optimize", asset(tmp_path / "a.glb"), "--keep", "*", "--no-config"]
    is_collecting, *modules = subprocess.check_output(command, text=True).splitlines()[-1].split()
    assert is_collecting == "True" and "meshbake.pipeline" in modules
    assert not {"rich", "pydantic"} & set(modules)


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("meshbake opt", ["optimize"]),
        ("meshbake optimize a.glb --keep-t", ["--keep-tree"]),
        ("meshbake optimize a.glb --compress dr", ["draco"]),
        ("meshbake check a.glb --format ju", ["junit"]),
    ],
)
def test_bash_completes_commands_flags_and_choices(tmp_path, line, offered):
    script = run_capped(cwd=tmp_path, _MESHBAKE_COMPLETE="source_bash").stdout
    program = Path(sys.executable).with_name("meshbake")
    press_tab = f"COMP_WORDS=({line}); COMP_CWORD={line.count(' ')}; _meshbake_completion '{program}'"
    command = ["bash", "-c", f'{script}\n{press_tab}; echo "${{COMPREPLY[@]}}"']
    assert subprocess.check_output(command, cwd=tmp_path, text=True, timeout=60).split() == offered
