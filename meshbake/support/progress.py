"""Tells a listener, if there is one, what is being worked on. The library itself never prints."""

from collections.abc import Callable
from contextvars import ContextVar

listener: ContextVar[Callable[[str], None] | None] = ContextVar("listener", default=None)


def stage(text: str) -> None:
    """Announces the step that begins now."""
    if tell := listener.get():
        tell(text)
