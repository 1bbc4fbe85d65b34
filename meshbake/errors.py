from collections.abc import Iterable


class MeshbakeError(Exception):
    """Bad input or usage. The message names the place and the mend."""


class MismatchError(MeshbakeError):
    """A bake that was to be verified does not draw what its source draws."""

    def __init__(self, lines: list[str]) -> None:
        super().__init__(lines)
        self.lines = lines

    def __str__(self) -> str:
        return "\n".join(self.lines)


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the known words nearest to a mistyped one, or nothing."""
    import difflib

    by_lowercase = {name.lower(): name for name in known}
    near = difflib.get_close_matches(word.lower(), by_lowercase, cutoff=0.5)
    return f" Did you mean {' or '.join(repr(by_lowercase[name]) for name in near)}?" if near else ""
