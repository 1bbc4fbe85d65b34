"""One file's turn in a run over many."""

import os
from collections.abc import Callable
from contextvars import Context, ContextVar
from typing import TypeVar

Outcome = TypeVar("Outcome")
current_run = ContextVar("current_run", default="")  # what all files need, such as the game's code, is read once a run


def new_run() -> str:
    return os.urandom(8).hex()


def within(run: str, work: Callable[[], Outcome]) -> Outcome:
    """In a context of its own, so that the progress shown is that of the whole run."""
    context = Context()
    context.run(current_run.set, run)
    return context.run(work)
