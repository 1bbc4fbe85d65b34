"""Tells the work on one file which run over many files it belongs to."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import Context, ContextVar
from typing import TypeVar

Outcome = TypeVar("Outcome")
# The run's id. What all files need, such as the game's code, is read once and cached under it.
current_run = ContextVar("current_run", default="")


def new_run() -> str:
    """A fresh id."""
    return os.urandom(8).hex()


@contextmanager
def one_run() -> Iterator[str]:
    """Joins the current run, or else begins one. Gives its id."""
    token = current_run.set(current_run.get() or new_run())
    try:
        yield current_run.get()
    finally:
        current_run.reset(token)


def within(run: str, work: Callable[[], Outcome]) -> Outcome:
    """Does the work as a part of the run. It has no progress listener, so the run's own progress stays in view."""
    context = Context()
    context.run(current_run.set, run)
    return context.run(work)
