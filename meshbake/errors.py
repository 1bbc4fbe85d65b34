"""The errors that users see."""

from collections.abc import Iterable


class MeshbakeError(Exception):
    """Bad input or usage. The message says where the problem is, and what to do about it. Each argument is a line."""

    @property
    def lines(self) -> list[str]:
        return list(self.args)

    def __str__(self) -> str:
        return "\n".join(self.lines)


class MismatchError(MeshbakeError):
    """A bake that was to be verified does not draw what its source draws."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the known words nearest to a mistyped one, or nothing."""
    import difflib

    by_lowercase = {name.lower(): name for name in known}
    near = difflib.get_close_matches(word.lower(), by_lowercase, cutoff=0.5)
    if not near:
        return ""
    names = " or ".join(repr(by_lowercase[name]) for name in near)
    return f" Did you mean {names}?"
