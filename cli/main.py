"""Gathers the commands into one program, and turns errors into exit codes."""

import io
import os
import sys
from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import Annotated, NoReturn

import typer

from meshbake import MeshbakeError, MismatchError, __version__

from .console import complain
from .parsing import Command, Group, plain_errors
from .tuning import owns_process

# Each is the function of that name in the file of that name.
COMMANDS = ("optimize", "audit", "verify", "check", "tiers", "view", "bench", "runtime", "init")
EXIT_DIFFERENT = 1
EXIT_BAD_INPUT = 2


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"meshbake {__version__}")
        raise typer.Exit


def _program(
    version: Annotated[
        bool, typer.Option("--version", description="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Cut the draw calls of glTF scenes without changing the picture.

    Start with: meshbake optimize scene.glb
    """


def build_app(commands: Iterable[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(cls=Group, callback=_program, context_settings={"help_option_names": ["-h", "--help"]})
    for name in commands:
        module = import_module(f".{name}", __package__)
        app.command(cls=Command)(getattr(module, name))
    return app


def main(argv: Sequence[str] | None = None) -> int:
    """Runs a command line, and returns its exit code."""
    args = list(sys.argv[1:] if argv is None else argv)
    # Setting up a command takes time, so one that is named is set up alone.
    commands = args[:1] if args and args[0] in COMMANDS else COMMANDS
    try:
        with plain_errors():
            program = typer.main.get_command(build_app(commands))
            # On Windows, typer would expand a pattern such as Door* to the names of files.
            code = program.main(args, prog_name="meshbake", standalone_mode=False, windows_expand_args=False)
            sys.stdout.flush()
    except MismatchError as error:
        complain(*error.lines)
        return EXIT_DIFFERENT
    except MeshbakeError as error:
        complain(str(error))
        return EXIT_BAD_INPUT
    return code or 0


def run() -> NoReturn:
    """The `meshbake` program."""
    owns_process.set(True)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its threads take long to start, and our matrices are tiny
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    code = main()
    sys.stderr.flush()
    os._exit(code)  # freeing a large scene object by object takes longer than writing it
