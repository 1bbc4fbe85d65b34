"""Picks the command, and turns errors into exit codes."""

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from meshbake import MeshbakeError, MismatchError, __version__

from . import audit, bench, check, init, optimize, runtime, tiers, verify, view
from .console import complain

COMMANDS = {
    "optimize": optimize,
    "audit": audit,
    "verify": verify,
    "check": check,
    "tiers": tiers,
    "view": view,
    "bench": bench,
    "runtime": runtime,
    "init": init,
}
DIFFERENT, BAD_INPUT = 1, 2
TRIM_THRESHOLD = -1
MMAP_THRESHOLD = -3


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise MeshbakeError(f"{message}. See `{self.prog} --help`.")


def build_parser() -> argparse.ArgumentParser:
    parser = Parser(prog="meshbake", description="Cut the draw calls of glTF scenes.", allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"meshbake {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, command in COMMANDS.items():
        subparser = commands.add_parser(name, help=command.__doc__, description=command.__doc__, allow_abbrev=False)
        command.configure(subparser)
        subparser.set_defaults(run=command.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    try:
        arguments = build_parser().parse_args(argv)
        code: int = arguments.run(arguments)
        sys.stdout.flush()
        return code
    except MismatchError as error:
        complain(*error.lines)
        return DIFFERENT
    except MeshbakeError as error:
        problem = str(error)
    except KeyboardInterrupt:
        problem = "interrupted. No output was left half written."
    except OSError as error:  # the library wraps its own, so this is a closed pipe or a full disk under stdout
        problem = f"cannot print the report: {error.strerror}."
    complain(problem)
    return BAD_INPUT


def _reuse_freed_memory() -> None:
    """glibc hands each large array back to the kernel, and the next one pays for its pages again."""
    import ctypes

    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(MMAP_THRESHOLD, 2**25)
        mallopt(TRIM_THRESHOLD, 2**28)


def run() -> NoReturn:
    """The process, which has one job to do and may skip what would only slow it down."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its threads take long to start, and our matrices are tiny
    gc.disable()
    if sys.platform == "linux":
        _reuse_freed_memory()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    code = main()
    sys.stderr.flush()
    os._exit(code)  # freeing a large scene object by object takes longer than writing it
